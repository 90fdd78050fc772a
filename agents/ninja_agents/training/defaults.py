"""Each id's own training options."""

from __future__ import annotations

from typing import Any

from ninja_agents.training.envs import EnvFactory
from ninja_env.envs import PRESETS

_SMALL_TASK = {"steps": 3_000_000, "validate_every": 500_000, "num_envs": 512, "batch_size": 2048}
_DEFAULTS: dict[str, dict[str, Any]] = {
    "Ninja/Maze-v0": {"vf_coef": 2},
    "Ninja/Timed-v0": {"steps": 6_000_000},
    "Ninja/Tiny-v0": {"gamma": 0.995, "gae_lambda": 0.8, "vf_coef": 2},
    "Ninja/Fog-v0": {
        "batch_size": 8192,
        "gamma": 0.993,
        "gae_lambda": 0.85,
        "ent_coef": 0.01,
        "vf_coef": 2,
        "settings": {"rewards": {"explore": 0.004, "death": -0.5, "step": 0}},
    },
    "Ninja/Campaign-v0": {
        "gamma": 0.99,
        "ent_coef": 0.01,
        "vf_coef": 2,
        "settings": {"rewards": {"pickup": 0.2, "damage": -0.04, "explore": 0.002}},
    },
    "Ninja/Arena-v0": {"steps": 6_000_000, "gamma": 0.97, "validation_episodes": 100},
    "Ninja/Depths-v0": {
        "algorithm": "maskable",
        "num_envs": 512,
        "batch_size": 8192,
        "gamma": 0.996,
        "gae_lambda": 0.9,
        "vf_coef": 2,
        "validation_episodes": 32,
        "curriculum_threshold": 3,
        # With less for exploring, an agent can learn to hide in its first room.
        "settings": {
            "rewards": {
                "explore": 0.006,
                "floor": 0.4,
                "achievement": 0.5,
                "kill": 0.15,
                "boss_damage": 0.04,
                "death": -0.5,
            }
        },
    },
    "Ninja/Keys-v0": _SMALL_TASK,
    "Ninja/Rooms-v0": {**_SMALL_TASK, "gamma": 0.97},
    "Ninja/Memory-v0": {
        **_SMALL_TASK,
        "algorithm": "recurrent",
        "hidden": (64,),
        "steps": 1_000_000,
        "validate_every": 200_000,
        "num_envs": 256,
        "gamma": 0.97,
        "gae_lambda": 0.95,
    },
    "Ninja/Mission-v0": {**_SMALL_TASK, "gamma": 0.95},
    # With twice this penalty, an agent learns to stay on the first bank.
    "Ninja/Crossing-v0": {
        **_SMALL_TASK,
        "gamma": 0.995,
        "curriculum_threshold": 1,
        "settings": {"rewards": {"cost": -0.05}},
    },
    "Ninja/TimedHard-v0": {
        "gamma": 0.99,
        "ent_coef": 0.01,
        # At the maze's weights, hiding pays better than the first attempts to cross.
        "settings": {"rewards": {"death": 0, "damage": -0.005, "compass": 0.02}},
    },
    "Ninja/ArenaHard-v0": {"steps": 6_000_000, "gamma": 0.97, "validation_episodes": 100},
}


def defaults_of(factory: EnvFactory) -> dict[str, Any]:
    """Return the options in which an id differs from the usual ones.

    A user's id starts from those of the nearest of our games, but keeps its own rewards.
    """
    preset = factory.preset
    if preset.id in _DEFAULTS:
        options = _DEFAULTS[preset.id]
    else:
        ours = {PRESETS[name].game: name for name in reversed(_DEFAULTS)}
        nearest = next((ours[game] for game in preset.game.__mro__ if game in ours), "")
        options = {**_DEFAULTS.get(nearest, {}), "settings": {}, **preset.training}
    return {**options, "settings": {}} if factory.spec else options
