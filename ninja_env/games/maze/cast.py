"""Who and what spawns in a maze."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mypy_extensions import mypyc_attr

from ninja_env.engine import (
    Constant,
    DungeonElement,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Player,
    SettingError,
    Tile,
    TrapTile,
    WallTile,
)
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.items import Armour, Blade, Potion


@mypyc_attr(allow_interpreted_subclasses=True)
class Cast(Constant):
    """The pieces that spawn in a maze, by role. A class listed twice spawns twice as often.

    A role with no classes spawns nothing, whatever the keywords' count for it.
    """

    def __init__(
        self,
        *,
        player: type[Player] = Ninja,
        traps: Sequence[type[Tile]] = (TrapTile,),
        enemies: Sequence[type[Enemy]] = (Guard, Hound, Brute),
        items: Sequence[type[Item]] = (Potion, Blade, Armour),
        exit_tile: type[ExitTile] = ExitTile,
        marks: Sequence[str] = (),
    ) -> None:
        _check_role("player", [player], Player)
        _check_role("traps", traps, Tile)
        _check_role("enemies", enemies, Enemy)
        _check_role("items", items, Item)
        _check_role("exit_tile", [exit_tile], ExitTile)
        self.player = player
        self.exit_tile = exit_tile
        self.marks = tuple(marks)
        self.traps = tuple(traps)
        self.enemies = tuple(enemies)
        self.items = tuple(items)

    def pieces(self) -> tuple[type[DungeonElement], ...]:
        """The same classes as `Game.pieces` lists them."""
        return (self.exit_tile, *self.traps, self.player, *self.enemies, *self.items)

    def changed(self, **roles: Any) -> Cast:
        """A copy of this cast, with other classes in some roles."""
        names = ("player", "traps", "enemies", "items", "exit_tile", "marks")
        return Cast(**{**{name: getattr(self, name) for name in names}, **roles})


def cast_of(pieces: Sequence[Any]) -> Cast:
    """The roles of a game's pieces, each repeated as often as its ``frequency``."""
    exits = [kind for kind in pieces if issubclass(kind, ExitTile)]
    players = [kind for kind in pieces if issubclass(kind, Player)]
    spawned = [kind for kind in pieces if kind not in exits for _ in range(kind.frequency)]
    return Cast(
        player=players[0] if players else Player,
        exit_tile=exits[0] if exits else ExitTile,
        traps=[kind for kind in spawned if issubclass(kind, Tile) and not _is_plain(kind)],
        enemies=[kind for kind in spawned if issubclass(kind, Enemy)],
        items=[kind for kind in spawned if issubclass(kind, Item)],
    )


def _is_plain(kind: Any) -> bool:
    return kind is WallTile or kind is FloorTile


def _check_role(role: str, kinds: Sequence[Any], base: Any) -> None:
    for kind in kinds:
        if not (isinstance(kind, type) and issubclass(kind, base)):
            raise SettingError(f"{role} has {kind!r}: use a subclass of {base.__name__}.")
