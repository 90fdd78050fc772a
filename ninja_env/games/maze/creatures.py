"""The ninja and its enemies."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine import Enemy, Player


@mypyc_attr(allow_interpreted_subclasses=True)
class Ninja(Player):
    """The hero of the maze."""

    name: ClassVar[str] = "ninja"
    sprite: ClassVar[str] = "ninja"
    base_health: ClassVar[int] = 18
    base_attack: ClassVar[int] = 2


@mypyc_attr(allow_interpreted_subclasses=True)
class Guard(Enemy):
    """As fast as the ninja, so it never lands a blow on one who keeps running."""

    name: ClassVar[str] = "guard"
    sign: ClassVar[str] = "g"
    sprite: ClassVar[str] = "guard"
    base_health: ClassVar[int] = 4
    base_attack: ClassVar[int] = 2


@mypyc_attr(allow_interpreted_subclasses=True)
class Hound(Enemy):
    """Too fast to outrun, but one hit kills it."""

    name: ClassVar[str] = "hound"
    sign: ClassVar[str] = "h"
    sprite: ClassVar[str] = "hound"
    base_health: ClassVar[int] = 2
    base_attack: ClassVar[int] = 1
    speed: ClassVar[float] = 2.0


@mypyc_attr(allow_interpreted_subclasses=True)
class Brute(Enemy):
    """Tough and hits hard, but rests every other turn: strike then, and step back."""

    name: ClassVar[str] = "brute"
    sign: ClassVar[str] = "B"
    sprite: ClassVar[str] = "brute"
    base_health: ClassVar[int] = 6
    base_attack: ClassVar[int] = 6
    speed: ClassVar[float] = 0.5
