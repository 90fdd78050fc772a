"""Who and what spawns in a maze."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from mypy_extensions import mypyc_attr

from ninja_env.engine import (
    TRAIL_MARKS,
    Constant,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Kinds,
    Player,
    Tile,
    TrapTile,
    WallTile,
    check_subclasses,
)
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.items import Armour, Blade, Potion


@mypyc_attr(allow_interpreted_subclasses=True)
class Cast(Constant):
    """The kinds of a maze game, by role. A kind listed twice spawns twice as often.

    A role with no kinds spawns nothing, whatever the rules' count for it.

    Attributes:
        kinds: The table that these make, which fixes the observation's planes.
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
        check_subclasses("player", [player], Player)
        check_subclasses("traps", traps, Tile)
        check_subclasses("enemies", enemies, Enemy)
        check_subclasses("items", items, Item)
        check_subclasses("exit_tile", [exit_tile], ExitTile)
        self.player = player
        self.exit_tile = exit_tile
        self.marks = tuple(marks)
        self.traps = tuple(traps)
        self.enemies = tuple(enemies)
        self.items = tuple(items)
        self.kinds = Kinds(
            [WallTile, FloorTile, exit_tile, *traps, player, *enemies, *items],
            ["wounded", "resting", *TRAIL_MARKS, *marks],
        )

    def changed(self, **roles: Any) -> Cast:
        """The same cast, but for these keywords."""
        names = ("player", "traps", "enemies", "items", "exit_tile", "marks")
        return Cast(**{**{name: getattr(self, name) for name in names}, **roles})
