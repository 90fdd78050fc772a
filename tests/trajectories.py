"""Playing envs, and comparing exactly what they return."""

import copy
import pickle

import numpy as np

from ninja_agents import load
from ninja_agents.agent import each_env
from ninja_env.envs.env import keywords_of
from ninja_env.envs.observers import OBSERVERS
from ninja_env.envs.presets import PRESETS, TABULAR_ID, TINY_ID, find_preset
from ninja_env.games.maze import MazeGame

IDS = list(PRESETS)
GENERATED_IDS = [env_id for env_id in IDS if env_id != TABULAR_ID]
MAZE_IDS = [env_id for env_id in IDS if issubclass(PRESETS[env_id].game, MazeGame)]
OBS_MODES = list(OBSERVERS)
STOCK_POLICIES = {
    "grid": "MultiInputPolicy",
    "packed": "MultiInputPolicy",
    "flat": "MlpPolicy",
    "pixels": "CnnPolicy",
}
# Small and crowded, so that wins, deaths and timeouts all come soon, and sometimes together.
BUSY = {"size": 7, "enemies": 3, "traps": 7, "items": 1, "max_episode_steps": 12}
COPIERS = {"deepcopy": copy.deepcopy, "pickle": lambda thing: pickle.loads(pickle.dumps(thing))}


def applicable(env_id, **keywords):
    """Those of the keywords that an id has, for a test that runs over all ids."""
    known = [*keywords_of(env_id), "max_episode_steps", "render_mode"]
    preset = find_preset(env_id)
    is_crowded = "enemies" in preset.rules and "enemies" not in keywords
    if is_crowded or not issubclass(preset.game, MazeGame):
        keywords.pop("size", None)  # Only a plain maze can be as small as the tests ask.
    return {name: value for name, value in keywords.items() if name in known}


def busy(env_id):
    """`BUSY` for any id. Tiny's ninja would not survive the crowd."""
    if env_id == TINY_ID:
        return {"max_episode_steps": 8}
    return applicable(env_id, levels=1, **BUSY)


def actions(seed, steps, choices):
    """Random actions that no release of Python or NumPy can change."""
    state = seed
    for _ in range(steps):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        yield (state >> 33) % int(choices)


def rollout(env, steps, seed=0):
    """All that a single env returns and shows in random play, across the ends of episodes."""
    record = []
    for action in actions(seed, steps, env.action_space.n):
        result = env.step(action)
        record.append((result, env.unwrapped.to_text()))
        if result[2] or result[3]:
            record.append((env.reset(), env.unwrapped.to_text()))
    return record


def batches(env, steps, seed=0):
    """Random actions for each step of either library's vector env."""
    choices = getattr(env, "single_action_space", env.action_space).n
    return np.reshape(list(actions(seed, steps * env.num_envs, choices)), (steps, env.num_envs))


def guided(env, steps):
    """Like `batches`, but in a maze mostly toward the exit, so that some episodes are won."""
    has_guide = "beeline" in each_env(env, "game")[0].baselines
    guide = load("beeline", env) if has_guide else None
    for step, row in enumerate(batches(env, steps)):
        yield guide.predict(None)[0] if guide and step % 5 else row


def assert_same(left, right, where="result"):
    """Equal in value, type, dtype and shape, all the way down, except for an episode's time."""
    if where.endswith("['episode']['t']"):
        return
    if isinstance(left, dict):
        assert sorted(left) == sorted(right), where
        for key in left:
            assert_same(left[key], right[key], f"{where}[{key!r}]")
        return
    assert type(left) is type(right), where
    if isinstance(left, np.ndarray):
        assert (left.dtype, left.shape) == (right.dtype, right.shape), where
        if left.dtype != object:
            assert np.array_equal(left, right), where
            return
    if isinstance(left, (list, tuple, np.ndarray)):
        assert len(left) == len(right), where
        for index, pair in enumerate(zip(left, right, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    else:
        assert left == right, where


def assert_unshared(left, right):
    """No array, list or dict of one result is part of another."""
    for ours in _mutable_parts(left):
        for theirs in _mutable_parts(right):
            assert ours is not theirs
            if isinstance(ours, np.ndarray) and isinstance(theirs, np.ndarray):
                assert not np.shares_memory(ours, theirs)


def _mutable_parts(value):
    if isinstance(value, (dict, list, np.ndarray)):
        yield value
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, (list, tuple)) or getattr(value, "dtype", None) == np.dtype(object):
        for part in value:
            yield from _mutable_parts(part)
