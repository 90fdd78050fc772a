"""The maze in fog: larger, and known only as far as the ninja has seen."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

from ninja_env.engine import Keyword, StatSheet, Status, offset
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.keywords import STEPS_A_SIDE, MazeSize, steps_to_cross


class FogGame(MazeGame):
    """Find the exit by sight alone."""

    title: ClassVar[str] = "Ninja Fog"
    aim: ClassVar[str] = "Find the exit. There is no compass."
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "size": MazeSize(31),
        "sight": Keyword(8, 1, 64),
    }
    # At the maze's weights, exploring the rest of the map would pay more than winning.
    rewards: ClassVar[Mapping[str, float]] = {"explore": 0.002, "step": -0.0002, "damage": -0.005}
    baselines: ClassVar[Mapping[str, Any]] = {"explorer": "ninja_agents.baselines:Explorer"}
    training: ClassVar[Mapping[str, Any]] = {
        **{"batch_size": 8192, "gamma": 0.993, "gae_lambda": 0.85, "ent_coef": 0.01},
        "settings": {"rewards": {"explore": 0.004, "death": -0.5, "step": 0}},
    }
    symmetries: ClassVar[Mapping[str, Any]] = {"goal": None, "heading": "heading"}
    # A search covers most of the maze, so it meets far more of what is in it.
    crowding: ClassVar[float] = 0.4

    def max_steps(self) -> int:
        side = steps_to_cross(self.rules) // STEPS_A_SIDE
        # A search takes steps in proportion to the area, which a text level has counted already.
        return max(
            super().max_steps(), 2 * STEPS_A_SIDE * side if self.rules.texts else side * side
        )

    def _report_bearings(self, sheet: StatSheet) -> None:
        east, south = offset(self.dungeon.player.intent)
        sheet.put("heading_east", float(east))
        sheet.put("heading_south", float(south))

    def status(self) -> Status:
        status = super().status()
        status.goal = None
        return status
