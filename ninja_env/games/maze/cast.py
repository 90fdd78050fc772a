"""Who and what spawns in a maze."""

from __future__ import annotations

from collections.abc import Sequence

from mypy_extensions import mypyc_attr

from ninja_env.engine.copying import Constant
from ninja_env.engine.enemy import Enemy
from ninja_env.engine.item import Item
from ninja_env.engine.kinds import Kinds
from ninja_env.engine.player import Player
from ninja_env.engine.tiles import ExitTile, FloorTile, Tile, TrapTile, WallTile
from ninja_env.engine.trail import TRAIL_MARKS
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.items import Armour, Blade, Potion


@mypyc_attr(allow_interpreted_subclasses=True)
class Cast(Constant):
    """The kinds of a maze game, by role. A kind listed twice spawns twice as often.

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
    ) -> None:
        self.player = player
        self.traps = tuple(traps)
        self.enemies = tuple(enemies)
        self.items = tuple(items)
        self.kinds = Kinds(
            [WallTile, FloorTile, ExitTile, *traps, player, *enemies, *items],
            ["wounded", "resting", *TRAIL_MARKS],
        )
