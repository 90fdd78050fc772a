"""The terrain of the depths."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import Creature, FloorTile, StairsTile, WallTile
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Poison, Soaked, WetTile
from ninja_env.games.depths.hero import Hero

_DEW_CHANCE: Final = 0.25


@mypyc_attr(allow_interpreted_subclasses=True)
class Door(FloorTile):
    """Anyone can pass, but nobody sees through it."""

    name: ClassVar[str] = "door"
    sign: ClassVar[str] = "+"
    sprite: ClassVar[str] = "door"
    opaque: ClassVar[bool] = True


@mypyc_attr(allow_interpreted_subclasses=True)
class Water(WetTile):
    """Soaks whoever wades in: slower and noisier, but safe from fire."""

    name: ClassVar[str] = "water"
    sign: ClassVar[str] = "~"
    sprite: ClassVar[str] = "water"

    def on_enter(self, creature: Creature) -> None:
        Soaked().start(creature)
        if isinstance(creature, Hero):
            creature.achieve(achievements.WADE)


@mypyc_attr(allow_interpreted_subclasses=True)
class Grass(FloorTile):
    """Tall enough to hide behind. A step flattens it, and its dew may heal a little."""

    name: ClassVar[str] = "grass"
    sprite: ClassVar[str] = "grass"
    opaque: ClassVar[bool] = True
    sign: ClassVar[str] = '"'

    def on_enter(self, creature: Creature) -> None:
        dungeon = self.dungeon
        dungeon.remove(self)
        if dungeon.dice.chance(_DEW_CHANCE):
            creature.heal(1)


@mypyc_attr(allow_interpreted_subclasses=True)
class Vent(FloorTile):
    """Poisons whoever steps on it."""

    name: ClassVar[str] = "vent"
    sign: ClassVar[str] = ":"
    sprite: ClassVar[str] = "vent"

    def on_enter(self, creature: Creature) -> None:
        Poison().start(creature)


@mypyc_attr(allow_interpreted_subclasses=True)
class Shelf(WallTile):
    """Old books, too mouldy to read."""

    name: ClassVar[str] = "shelf"
    sign: ClassVar[str] = "|"
    sprite: ClassVar[str] = "shelf"


@mypyc_attr(allow_interpreted_subclasses=True)
class Stairs(StairsTile):
    """The way down. There is no way back."""

    name: ClassVar[str] = "stairs"

    def on_enter(self, creature: Creature) -> None:
        self.update()  # A hasted ninja could be gone again before the tile's own turn.


@mypyc_attr(allow_interpreted_subclasses=True)
class SealedStairs(FloorTile):
    """They stay shut while the floor's boss lives."""

    name: ClassVar[str] = "sealed stairs"
    sign: ClassVar[str] = "_"
    sprite: ClassVar[str] = "sealed_stairs"
