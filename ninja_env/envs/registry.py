"""The table of registered ids."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym

from ninja_env.engine.checks import known_names
from ninja_env.engine.game import Game
from ninja_env.games.maze import MazeGame

DEFAULT_ID = "Ninja/Maze-v0"


@dataclass(frozen=True)
class Preset:
    """An id: a game, and the defaults that set it apart from that game's other ids."""

    id: str
    summary: str
    game: type[Game]
    max_episode_steps: int
    view: int | str = 9
    rules: Mapping[str, Any] = field(default_factory=dict)

    @property
    def rule_names(self) -> list[str]:
        """The keywords that set its game's rules."""
        rules_class: Any = self.game.rules_class
        return list(rules_class().keywords)


PRESETS = {
    preset.id: preset
    for preset in (
        Preset(DEFAULT_ID, "Cross one 15x15 maze", MazeGame, 200),
        Preset(
            "Ninja/Timed-v0",
            "The maze with enemies on a timer",
            MazeGame,
            300,
            rules={"enemy_timer_ms": 300},
        ),
    )
}


def find_preset(env_id: str) -> Preset:
    """The preset of an id, which may carry Gymnasium's ``ninja_env:`` prefix."""
    name = str(env_id).removeprefix("ninja_env:")
    known_names("environment", [name], PRESETS)
    return PRESETS[name]


def register_presets() -> None:
    """Tell Gymnasium about every id."""
    for preset in PRESETS.values():
        if preset.id not in gym.registry:
            gym.register(
                preset.id,
                entry_point="ninja_env.envs.env:NinjaEnv",
                vector_entry_point="ninja_env.envs.vector:NinjaVectorEnv",
                max_episode_steps=preset.max_episode_steps,
                kwargs={"preset": preset.id},
            )
