"""Each library's vector env of spawned processes, held against our native one.

Spawning is the default on Windows and macOS. Unlike a fork, it leaves a worker with no ids.
"""

from contextlib import closing

import gymnasium as gym

import ninja_agents
from ninja_env.envs import TABULAR_ID
from trajectories import assert_same, batches

ENVS, STEPS, SEED = 2, 50, 3
LIMIT = {"max_episode_steps": 20}


def check_gymnasium(env_id):
    spawn = {"vectorization_mode": "async", "vector_kwargs": {"context": "spawn"}}
    ours = gym.make_vec(env_id, ENVS, **LIMIT)
    with closing(gym.make_vec(env_id, ENVS, **spawn, **LIMIT)) as theirs:
        assert_same(theirs.reset(seed=SEED), ours.reset(seed=SEED))
        for row in batches(ours, STEPS):
            assert_same(theirs.step(row), ours.step(row))
            assert_same(theirs.call("action_masks"), tuple(ours.action_masks()))
        name = "optimal" if env_id.endswith(TABULAR_ID) else "planner"
        planners = [ninja_agents.load(name, env) for env in (theirs, ours)]
        assert_same(*[planner.predict(None) for planner in planners])


def check_sb3(env_id):
    from sb3_contrib.common.maskable.utils import get_action_masks

    ours = ninja_agents.make_vec_env(env_id, ENVS, SEED, **LIMIT)
    with closing(subproc_vec_env(env_id)) as theirs:
        assert_same(_plain(theirs.reset()), ours.reset())
        for row in batches(ours, STEPS):
            assert_same(*[_comparable(*env.step(row)) for env in (theirs, ours)])
            assert_same(get_action_masks(theirs), get_action_masks(ours))


def subproc_vec_env(env_id):
    from stable_baselines3.common.env_util import make_vec_env
    from stable_baselines3.common.vec_env import SubprocVecEnv

    spawn = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": "spawn"}}
    return make_vec_env(env_id, ENVS, SEED * 2**20, env_kwargs=LIMIT, **spawn)


def _plain(obs):
    return dict(obs) if isinstance(obs, dict) else obs


def _comparable(obs, rewards, dones, infos):
    for info in infos:
        info.get("episode", {}).pop("t", None)  # the time of day
    # Only this one of SB3's vector envs gives float64.
    return _plain(obs), rewards.astype("float32"), dones, list(infos)
