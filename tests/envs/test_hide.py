"""The keyword ``hide``."""

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
from ninja_agents.evaluation import evaluate
from ninja_agents.training import TrainConfig, train
from ninja_env import SettingError
from ninja_env.envs import CELL_PIXELS, DEFAULT_ID, NinjaEnv
from ninja_env.replays.setups import Setup
from trajectories import IDS, actions, assert_same

NO_COMPASS = ["compass_east", "compass_south", "exit_east", "exit_south"]


def every_third(layout):
    planes = set(layout.planes[1::3]) - set(layout.stats)
    return [*planes, *(set(layout.stats[1::3]) - set(layout.planes))]


@pytest.mark.parametrize("env_id", IDS)
def test_what_is_left_equals_those_parts_of_the_whole_observation(env_id):
    whole = NinjaEnv(env_id, obs_mode="grid")
    hide = every_third(whole.layout)
    envs = [NinjaEnv(env_id, obs_mode=mode, hide=hide) for mode in ("grid", "packed", "flat")]
    planes = [name not in hide for name in whole.layout.planes]
    stats = [name not in hide for name in whole.layout.stats]
    for env in (whole, *envs):
        env.reset(seed=1)
    for action in actions(0, 30, whole.action_space.n):
        obs, *rest = whole.step(action)
        (grid, *same), (packed, *_), (flat, *_) = (env.step(action) for env in envs)
        assert same == rest
        for shown in (grid, envs[1].layout.unpack(packed)):
            assert np.array_equal(shown["grid"], obs["grid"][planes])
            assert np.array_equal(shown["stats"], obs["stats"][stats])
        assert np.array_equal(flat, np.append(grid["grid"], grid["stats"]))
        for env, each in zip(envs, (grid, packed, flat), strict=True):
            assert each in env.observation_space
        if rest[1]:
            break


def test_a_picture_lacks_a_hidden_piece_and_keeps_the_others():
    def picture(level, **keywords):
        env = NinjaEnv(level=level, obs_mode="pixels", **keywords)
        return env.reset(seed=0)[0][:-CELL_PIXELS]

    assert np.array_equal(picture("@^!>", hide=["trap"]), picture("@.!>"))
    assert not np.array_equal(picture("@^!>"), picture("@.!>"))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_vector_env_hides_the_same(workers):
    keywords = {"hide": ["visited*", "health"], "max_episode_steps": 3}
    same_step = {"autoreset_mode": "SameStep"}
    envs = [
        gym.make_vec(DEFAULT_ID, 2, workers=workers, **same_step, **keywords),
        gym.vector.SyncVectorEnv([lambda: gym.make(DEFAULT_ID, **keywords)] * 2, **same_step),
    ]
    for env in envs:
        env.reset(seed=0)
    for action in actions(0, 7, 4):
        assert_same(*(env.step([action] * 2) for env in envs))
    envs[0].close()


@pytest.mark.parametrize(
    ("hide", "hidden"),
    [
        (["visited"], ["visited"]),
        ("exit", ["exit"]),
        ("exit_*, compass_*", NO_COMPASS),
        (np.array(["health", "wall"]), ["wall", "health"]),
        ([], []),
    ],
)
def test_names_and_patterns(hide, hidden):
    assert NinjaEnv(hide=hide).settings["hide"] == hidden


@pytest.mark.parametrize(
    ("hide", "message"),
    [
        (["visted"], "Did you mean 'visited'"),
        (["mission_*"], "mission_"),
        (["*"], "leave a plane and a stat"),
        ([3], "list planes and stats"),
        (True, "list planes and stats"),
    ],
)
def test_a_bad_list_is_refused(hide, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(hide=hide)


def test_configure_keeps_it_and_a_replay_does_not_record_it():
    env = NinjaEnv(hide=NO_COMPASS)
    env.configure(size=9)
    assert env.reset(seed=0)[0]["stats"].shape == (3,)
    assert Setup.complete(DEFAULT_ID, {"hide": NO_COMPASS}) == Setup.complete(DEFAULT_ID, {})


def test_it_follows_a_trained_agent(tmp_path):
    hide = ["visited", "exit_south"]  # Half of a bearing is of no use for the symmetry.
    small = {"steps": 64, "num_envs": 4, "n_steps": 16, "validation_episodes": 2, "cores": 1}
    run = tmp_path / "run"
    train(TrainConfig(settings={"hide": hide}, **small), run)
    results = evaluate([run, run / "model.zip", "beeline"], seeds=range(2))
    hidden = [agent.observation.get("hide") for agent in results.summary.agents]
    assert hidden == [hide, hide, None]
    assert TrainConfig(init=run).settings["hide"] == hide
    with pytest.raises(SettingError, match="with hide="):
        ninja_agents.load(run, gym.make(DEFAULT_ID))
