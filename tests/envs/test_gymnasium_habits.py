"""What other code takes for granted of a Gymnasium env: specs, attributes, errors and keys."""

import pickle
import re
from fractions import Fraction
from types import MappingProxyType

import gymnasium as gym
import numpy as np
import pygame
import pytest
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from gymnasium.utils.play import play
from gymnasium.vector import AutoresetMode

from ninja_env import SettingError
from ninja_env.envs import NinjaEnv, NinjaVectorEnv
from ninja_env.envs.presets import DEFAULT_ID
from trajectories import IDS, assert_same, batches, rollout

KEYS_ID = "Ninja/Keys-v0"  # It sets its own step limit.
MAZE = np.array([[0, 0, 1], [1, 0, 1], [1, 0, 0]])
BARE = {"scatter": True, "enemies": 0, "traps": 0, "items": 0}
UNUSUAL_KEYWORDS = {
    "numpy": lambda _: {
        "size": np.int64(9),
        "view": np.uint8(5),
        "num_levels": np.int32(3),
        "miss_chance": np.float32(0.25),
    },
    "fraction": lambda _: {"miss_chance": Fraction(1, 4), "info_mode": "numeric"},
    "rewards": lambda _: {"rewards": MappingProxyType({"step": np.float32(2)})},
    "set": lambda _: {"hide": {"visited*", "attack"}},
    "generator": lambda _: {"hide": (name for name in ["trap"])},
    "array": lambda _: {"level": MAZE, **BARE},
    "arrays": lambda _: {"level_set": np.stack([MAZE, MAZE.T]), **BARE},
    "numbered legend": lambda _: {"level": [[2, 0, 3]], "legend": {2: "@", 0: ".", 3: ">"}},
    "path": lambda folder: {"level": folder / "a.txt", "legend": {">": "@", "@": ">"}},
    "folder": lambda folder: {"level_set": folder},
}


@pytest.fixture(params=UNUSUAL_KEYWORDS)
def keywords(request, tmp_path):
    (tmp_path / "a.txt").write_text("#@.^>\n#...#\n")
    return UNUSUAL_KEYWORDS[request.param](tmp_path)


def through_json(env):
    return EnvSpec.from_json(env.spec.to_json())


def test_every_keyword_survives_json(keywords):
    env = gym.make(DEFAULT_ID, **keywords)
    twin = gym.make(through_json(env))
    assert twin.unwrapped.settings == env.unwrapped.settings
    assert_same(twin.reset(seed=1), env.reset(seed=1))
    assert_same(rollout(twin, 10), rollout(env, 10))


def test_so_does_every_keyword_of_the_vector_env(keywords):
    own = {"autoreset_mode": AutoresetMode.SAME_STEP, "max_episode_steps": np.int64(3)}
    env = gym.make_vec(DEFAULT_ID, np.int64(2), workers=np.int8(1), **own, **keywords)
    twin = gym.make_vec(through_json(env))
    assert_same(twin.reset(seed=1), env.reset(seed=1))
    for row in batches(env, 5):
        assert_same(twin.step(row), env.step(row))


@pytest.mark.parametrize("limit", [None, -1, 7])
@pytest.mark.parametrize("env_id", [DEFAULT_ID, KEYS_ID])
def test_so_does_the_step_limit(env_id, limit):
    env = gym.make(env_id, max_episode_steps=limit)
    assert gym.make(through_json(env)).unwrapped.step_limit == env.unwrapped.step_limit


@pytest.mark.parametrize(
    ("env_id", "limit", "workers"),
    [("Ninja/Depths-v0", None, 2), (DEFAULT_ID, -1, 1), (KEYS_ID, -1, 1), (KEYS_ID, 7, 1)],
)
def test_get_attr_gives_what_sync_gives(env_id, limit, workers):
    keywords = {"view": 5, "max_episode_steps": limit}
    native = gym.make_vec(env_id, 3, workers=workers, **keywords)
    sync = gym.make_vec(env_id, 3, "sync", **keywords)
    for seed in (5, None, [None, 2, None]):
        native.reset(seed=seed), sync.reset(seed=seed)
        for name in ("action_masks", "spec", "np_random_seed", "to_text"):
            assert_same(native.get_attr(name), sync.get_attr(name), name)
    assert native.get_attr("np_random_seed") == (5, 2, 7)
    native.close()


@pytest.mark.parametrize("kind", [NinjaEnv, NinjaVectorEnv])
def test_an_env_whose_constructor_failed_can_be_closed(kind):
    env = kind.__new__(kind)
    with pytest.raises(SettingError):
        env.__init__(view=2)
    env.close()


@pytest.mark.parametrize("make", [gym.make, gym.make_vec])
def test_an_unknown_keyword_is_also_pythons_own_error(make):
    with pytest.raises(TypeError, match=r"unexpected keyword argument 'enemys'\.\)$") as caught:
        make(DEFAULT_ID, enemys=3)
    error = pickle.loads(pickle.dumps(caught.value))
    assert isinstance(error, SettingError)
    assert str(error).startswith("Unknown keyword 'enemys'. Did you mean 'enemies'?")


@pytest.mark.parametrize("env_id", [DEFAULT_ID, "Ninja/Tiny-v0", "Ninja/Arena-v0"])
def test_the_env_needs_no_wrapper_to_check_it(env_id):
    for env in (gym.make(env_id), gym.make(env_id, disable_env_checker=False)):
        with pytest.raises(ResetNeeded, match=r"call reset\(\) before using step"):
            env.unwrapped.step(0)
        assert env.reset(seed=0)[0] in env.observation_space
        assert env.step(0)[0] in env.observation_space
    assert "PassiveEnvChecker" in str(env)
    assert not re.search("PassiveEnvChecker|OrderEnforcing", str(gym.make(env_id)))


def named_keys(env_id):
    env = NinjaEnv(env_id)
    return {keys: env.layout.actions[action] for keys, action in env.get_keys_to_action().items()}


@pytest.mark.parametrize("env_id", IDS)
def test_the_arrows_walk(env_id):
    keys = named_keys(env_id)
    assert (keys[pygame.K_UP,], keys[pygame.K_RIGHT,]) == ("up", "right")


def test_the_arena_has_keys_for_both_hands():
    keys = named_keys("Ninja/Arena-v0")
    assert keys[pygame.K_a, pygame.K_UP] == "up, fire left"
    assert keys[pygame.K_w,] == "wait, fire up"
    assert len(keys) == 24


@pytest.mark.slow
def test_gymnasiums_play_finds_the_keys(monkeypatch):
    press = pygame.event.Event(pygame.KEYDOWN, key=pygame.K_RIGHT)
    frames = iter([[press], [], [pygame.event.Event(pygame.QUIT)]])
    monkeypatch.setattr(pygame.event, "get", lambda: next(frames))
    monkeypatch.setattr(pygame, "quit", lambda: None)  # Other tests share pygame.
    actions = []
    env = gym.make(DEFAULT_ID, render_mode="rgb_array")
    play(env, seed=0, wait_on_player=True, callback=lambda *step: actions.append(step[2]))
    assert actions == [3, 3]
