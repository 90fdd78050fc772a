"""The maze in fog: larger, and known only as far as the ninja has seen."""

from __future__ import annotations

from typing import Any, ClassVar, cast

from mypy_extensions import mypyc_attr

from ninja_env.engine import (
    MAX_SIGHT,
    SIGHT_MARKS,
    RewardTable,
    Rules,
    StatSheet,
    Status,
    east_of,
    south_of,
    whole_number,
)
from ninja_env.games.maze.cast import Cast
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.rewards import REWARDS
from ninja_env.games.maze.rules import MazeRules


@mypyc_attr(allow_interpreted_subclasses=True)
class FogRules(MazeRules):
    """A maze's keywords, and how far the ninja sees."""

    # A search covers most of the maze, so it meets far more of what is in it.
    crowding: ClassVar[float] = 0.4

    def __init__(self, *, size: Any = 31, sight: Any = 8, **maze: Any) -> None:
        super().__init__(size=size, **maze)
        self.sight = whole_number("sight", sight, 1, MAX_SIGHT)
        self.keywords["sight"] = self.sight


@mypyc_attr(allow_interpreted_subclasses=True)
class FogGame(MazeGame):
    """Find the exit by sight alone."""

    title: ClassVar[str] = "Ninja Fog"
    aim: ClassVar[str] = "Find the red gate. There is no compass."
    rules_class: ClassVar[type[Rules]] = FogRules
    # At the maze's weights, exploring the rest of the map would pay more than winning.
    reward_table: ClassVar[RewardTable] = RewardTable(
        REWARDS, {"explore": 0.002, "step": -0.0002, "damage": -0.005}
    )

    def _full_cast(self) -> Cast:
        return self.spawns.changed(marks=(*self.spawns.marks, *SIGHT_MARKS))

    def _sight_radius(self) -> int:
        return cast(FogRules, self.rules).sight

    def _report_bearings(self, sheet: StatSheet) -> None:
        heading = self.dungeon.player.intent
        sheet.put("heading_east", float(east_of(heading)))
        sheet.put("heading_south", float(south_of(heading)))

    def status(self) -> Status:
        status = super().status()
        status.goal = None
        return status
