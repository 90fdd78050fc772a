"""Hashes of whole trajectories. If one changes, a seed no longer names the same episode.

After a deliberate change to the rules, the observations or the default rewards, run:

    python tests/catalogue.py > tests/catalogue.json
"""

import functools
import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np

from ninja_agents import load
from ninja_env.envs.presets import DEFAULT_ID, TABULAR_ID
from ninja_env.games.maze import MazeGame
from trajectories import IDS, OBS_MODES, actions

STEPS = 300
EVERY_TERM = dict.fromkeys(MazeGame.rewards.keys() - {"timeout"}, 0.3)
OLD_LIMIT = {"max_episode_steps": 200}  # It was the default at every size.

# For each name: an id, a seed and keywords.
CASES = {
    **{f"{env_id} {mode}": (env_id, 0, {"obs_mode": mode}) for env_id in IDS for mode in OBS_MODES},
    "validation split": (DEFAULT_ID, 1, {"split": "validation"}),
    "test split": (DEFAULT_ID, 1, {"split": "test"}),
    "largest seed": (DEFAULT_ID, 2**63 - 1, {}),
    "three levels": (DEFAULT_ID, 2, {"num_levels": 3}),
    "small and crowded": (DEFAULT_ID, 3, {"size": 8, "enemies": 6, "view": "full"}),
    "large": (DEFAULT_ID, 4, {"size": 41, "view": 15, "miss_chance": 0.9, **OLD_LIMIT}),
    "quick timer": (DEFAULT_ID, 5, {"enemy_timer_ms": 70}),
    "a shop": ("Ninja/Depths-v0", 7, {"first_floor": 4}),
    "the last floor": ("Ninja/Depths-v0", 8, {"first_floor": 10}),
    "short arena levels": ("Ninja/Arena-v0", 9, {"seconds": 8}),
    "every reward term": (DEFAULT_ID, 6, {"rewards": EVERY_TERM}),
    "numbered states": (TABULAR_ID, 1, {"slip": 0.3}),
}


def start(name, render_mode=None):
    env_id, seed, keywords = CASES[name]
    env = gym.make(env_id, render_mode=render_mode, **keywords)
    env.reset(seed=seed)
    return env


def digest(env, steps=STEPS):
    """Hash all that an env returns and shows from here on, across the ends of episodes."""
    hasher = hashlib.sha256()
    inner = env.unwrapped

    def take(obs, *rest):
        for array in obs.values() if isinstance(obs, dict) else [np.asarray(obs)]:
            hasher.update(array.astype(array.dtype.newbyteorder("<")).tobytes())
        log = [event.describe() for event in inner.dungeon.events]
        hasher.update(json.dumps([rest, inner.to_text(), log], sort_keys=True).encode())
        if env.render_mode is not None:
            env.render()

    # Random play alone would seldom reach an item or the exit.
    guide = load(
        next(x for x in ("beeline", "planner", "optimal") if x in inner.game.baselines), env
    )
    for step, action in enumerate(actions(0, steps, env.action_space.n)):
        result = env.step(guide.predict(None)[0] if step % 3 else action)
        take(*result)
        if result[2] or result[3]:
            take(*env.reset())
    return hasher.hexdigest()[:16]


@functools.cache
def played():
    """The catalogue as this build plays it."""
    return {name: digest(start(name)) for name in CASES}


def recorded():
    """The catalogue as it was last written down."""
    return json.loads(Path(__file__).with_suffix(".json").read_text())


if __name__ == "__main__":
    print(json.dumps(played(), indent=2))
