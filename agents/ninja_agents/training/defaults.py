"""Each id's own training options. They were tuned on the validation split."""

from __future__ import annotations

from typing import Any

from ninja_env.envs import PRESETS, Preset

_MAZE = {"steps": 24_000_000}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "Ninja/Maze-v0": _MAZE,
    "Ninja/Timed-v0": {},
    "Ninja/Tiny-v0": {"gamma": 0.99, "ent_coef": 0.01},
    "Ninja/Fog-v0": {"gamma": 0.99, "gae_lambda": 0.85, "ent_coef": 0.01},
    "Ninja/Campaign-v0": {
        "gamma": 0.99,
        "ent_coef": 0.01,
        "settings": {"rewards": {"pickup": 0.2, "damage": -0.04, "explore": 0.002}},
    },
    "Ninja/Arena-v0": {"gamma": 0.97},
    "Ninja/Depths-v0": {
        "algorithm": "maskable",
        "gamma": 0.99,
        "gae_lambda": 0.85,
        "ent_coef": 0.02,
        "validation_episodes": 32,
        "settings": {"rewards": {"explore": 0.006}},
    },
}


def defaults_of(preset: Preset) -> dict[str, Any]:
    """Return the options in which an id differs from the usual ones.

    A user's id starts from those of the nearest of our games, but keeps its own rewards.
    """
    if preset.id in _DEFAULTS:
        return _DEFAULTS[preset.id]
    related = (
        name for game in preset.game.__mro__ for name in _DEFAULTS if PRESETS[name].game is game
    )
    inherited = _DEFAULTS.get(next(related, ""), {})
    return {**inherited, "settings": {}, **preset.training}
