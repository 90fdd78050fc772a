"""The shapes that a user's own agent can take."""

import random
import sys

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
from ninja_agents.custom import CustomAgent, import_callable
from ninja_env import SettingError


def act(obs):
    return 3


def factory(env):
    return lambda obs: env.action_space.n - 1


class TakesEnv:
    def __init__(self, env):
        self.last = env.action_space.n - 1

    def __call__(self, obs):
        return self.last


class TakesNothing:
    def __call__(self, obs):
        return 3


class LikeSb3:
    seed = None  # a model's training seed, and no method

    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        return 3, None


class Inert:
    pass


class ShortPredict:
    def predict(self, obs):
        return 0


@pytest.fixture
def env():
    return gym.make("Ninja/Maze-v0")


@pytest.fixture
def own_folder(tmp_path, monkeypatch):
    (tmp_path / "own_module.py").write_text("class Agents:\n    up = lambda obs: 0\nspeed = 3\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("own_module", None)


@pytest.mark.parametrize(
    "target", [act, factory, TakesEnv, TakesNothing, TakesNothing(), LikeSb3, LikeSb3()]
)
def test_each_shape_gives_its_action(env, target):
    agent = CustomAgent(env, target)
    agent.seed(0)
    assert agent.predict(env.reset(seed=0)[0]) == (3, None)


@pytest.mark.parametrize(
    "target",
    [lambda: 0, lambda obs, info: 0, lambda env: 0, lambda env, more: 0, Inert, ShortPredict],
)
def test_a_wrong_shape_is_explained(env, target):
    with pytest.raises(SettingError, match=rf"{target.__name__} is not an agent .* act\(obs\)"):
        CustomAgent(env, target)


def test_a_class_is_told_which_methods_it_lacks(env):
    with pytest.raises(SettingError, match="the class Inert has neither __call__ nor predict"):
        CustomAgent(env, Inert)


def test_a_function_sees_one_observation_of_a_batch_at_a_time():
    envs = gym.make_vec("Ninja/Maze-v0", 3, obs_mode="flat")
    batch, _ = envs.reset(seed=0)
    seen = []
    actions, _ = CustomAgent(envs, lambda obs: seen.append(obs) or len(seen)).predict(batch)
    assert actions.tolist() == [1, 2, 3]
    assert np.array_equal(seen, batch)


def test_a_predict_that_takes_masks_gets_them(env):
    class Masked:
        def predict(self, obs, state, episode_start, deterministic, action_masks=None):
            return 0, action_masks

    observation, _ = env.reset(seed=0)
    _, masks = CustomAgent(env, Masked).predict(observation)
    assert np.array_equal(masks, env.unwrapped.action_masks())


@pytest.mark.parametrize(
    "target",
    [
        lambda obs: random.randrange(4),
        lambda obs: np.random.randint(4),
        lambda env: lambda obs: env.action_space.sample(),
    ],
)
def test_seeding_reaches_the_usual_sources_of_chance(env, target):
    agent = CustomAgent(env, target)

    def actions(seed):
        agent.seed(seed)
        return [int(agent.predict(None)[0]) for _ in range(20)]

    assert actions(2**40) == actions(2**40) != actions(1)


def test_an_agents_own_seed_method_is_called(env):
    class Seeded:
        def seed(self, seed):
            self.action = seed

        def __call__(self, obs):
            return self.action

    agent = CustomAgent(env, Seeded)
    agent.seed(2)
    assert agent.predict(None)[0] == 2


def test_a_module_is_found_in_the_working_folder(env, own_folder):
    assert ninja_agents.load("own_module:Agents.up", env).predict(None)[0] == 0


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("no_such_module:act", "No module named 'no_such_module'"),
        ("own_module:act", "has no function or class 'act'"),
        ("own_module:speed", "has no function or class 'speed'"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained(own_folder, name, message):
    with pytest.raises(SettingError, match=message):
        import_callable(name)
