"""Whatever is played or copied is freed again."""

import copy
import gc
import pickle
import sys

import gymnasium as gym
import pytest

from ninja_env.engine.runtime.copying import clone
from trajectories import IDS

pytestmark = pytest.mark.usefixtures("quick_collections")

ROUNDS = 100
CLEAR_CACHES = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
USES = {
    "reset": lambda env: env.reset(),
    "snapshot": lambda env: env.restore(env.snapshot()),
    "deepcopy": copy.deepcopy,
    "pickle": lambda env: pickle.loads(pickle.dumps(env.game)),
    "a grid alone": lambda env: clone(env.dungeon.grid),
}


def blocks_gained(use):
    """How many more blocks of memory the interpreter holds after many uses."""
    counts = []
    for _ in range(2):
        for _ in range(ROUNDS):
            use()
        gc.collect()
        CLEAR_CACHES()  # Python keeps the names of recent look-ups.
        counts.append(sys.getallocatedblocks())
    return counts[1] - counts[0]


@pytest.mark.parametrize("name", USES)
@pytest.mark.parametrize("env_id", IDS)
def test_a_single_env_leaves_nothing_behind(env_id, name):
    env = gym.make(env_id).unwrapped
    env.reset(seed=0)
    assert blocks_gained(lambda: USES[name](env)) < ROUNDS / 2


@pytest.mark.parametrize("env_id", IDS)
def test_a_vector_env_leaves_nothing_behind(env_id):
    envs = gym.make_vec(env_id, 4, max_episode_steps=1)
    envs.reset(seed=0)
    assert blocks_gained(lambda: envs.step([0, 1, 2, 3])) < ROUNDS / 2
