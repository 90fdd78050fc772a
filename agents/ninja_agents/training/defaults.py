"""Each id's own training options."""

from __future__ import annotations

from typing import Any

from ninja_env.envs import PRESETS, Preset

_DEFAULTS: dict[str, dict[str, Any]] = {
    "Ninja/Maze-v0": {},
    "Ninja/Timed-v0": {"steps": 6_000_000},
    "Ninja/Tiny-v0": {"gamma": 0.995, "gae_lambda": 0.8},
    "Ninja/Fog-v0": {"gamma": 0.99, "gae_lambda": 0.85, "ent_coef": 0.01},
    "Ninja/Campaign-v0": {
        "gamma": 0.99,
        "ent_coef": 0.01,
        "settings": {"rewards": {"pickup": 0.2, "damage": -0.04, "explore": 0.002}},
    },
    "Ninja/Arena-v0": {"steps": 6_000_000, "gamma": 0.97, "validation_episodes": 100},
    "Ninja/Depths-v0": {
        "algorithm": "maskable",
        "num_envs": 256,
        "n_steps": 64,
        "gamma": 0.99,
        "gae_lambda": 0.85,
        "ent_coef": 0.02,
        "validation_episodes": 32,
        # With less for exploring, an agent can learn to hide in its first room.
        "settings": {"rewards": {"explore": 0.006, "floor": 0.5, "achievement": 0.4}},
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
