"""``obs_mode="packed"`` holds just what ``"grid"`` does, and `Layout.unpack` gives it back."""

import gymnasium as gym
import numpy as np
import pytest

import homebrew
from maps import DrawnGame, kinds_in, maze_pieces
from ninja_env.engine import SettingError
from ninja_env.engine.elements.kinds import MAX_PLANES
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.layout import Layout
from ninja_env.envs.observers import OBSERVERS
from ninja_env.envs.presets import DEFAULT_ID
from trajectories import IDS, actions, assert_same, assert_unshared, batches

MODES = ("packed", "grid")


def stacked(observations):
    return {key: np.stack([obs[key] for obs in observations]) for key in ("grid", "stats")}


def assert_no_other_bits(packed, grid):
    assert np.unpackbits(packed["grid"]).sum() == grid["grid"].sum()


@pytest.mark.parametrize("view", [3, 9, "full"])
@pytest.mark.parametrize("env_id", IDS)
def test_one_observation_unpacks_to_the_grid(env_id, view):
    envs = [NinjaEnv(env_id, obs_mode=mode, view=view) for mode in MODES]
    results = [env.reset(seed=2) for env in envs]
    for action in actions(0, 20, envs[0].action_space.n):
        (packed, *rest), (grid, *same_rest) = results
        assert packed in envs[0].observation_space
        assert_same(envs[0].layout.unpack(packed), grid)
        assert_no_other_bits(packed, grid)
        assert_same(rest, same_rest)
        results = [env.reset() if env.game.over else env.step(action) for env in envs]


@pytest.mark.parametrize("env_id", IDS)
def test_a_batch_and_a_batch_of_batches_unpack_to_the_grid(env_id):
    envs = [gym.make_vec(env_id, 3, obs_mode=mode, max_episode_steps=5) for mode in MODES]
    unpack = envs[0].envs[0].layout.unpack
    history = [[env.reset(seed=2)[0] for env in envs]]
    history += [[env.step(row)[0] for env in envs] for row in batches(envs[0], 12)]
    for packed, grid in history:
        assert packed in envs[0].observation_space
        assert_same(unpack(packed), grid)

    packed, grid = map(stacked, zip(*history, strict=True))
    assert_same(unpack(packed), grid)
    for part in (np.s_[::-2, 1], np.s_[:, ::2], np.s_[:0], np.s_[None]):
        chosen = [{key: obs[key][part] for key in obs} for obs in (packed, grid)]
        assert_same(unpack(chosen[0]), chosen[1])


@pytest.mark.parametrize("planes", [31, 32, 33, 56, 57, MAX_PLANES])
def test_a_game_with_very_many_planes_unpacks_to_the_grid(planes):
    gems = homebrew.many_items(planes - len(kinds_in(maze_pieces(items=[])).planes))
    game = DrawnGame(
        "@." + "".join(gem.sign for gem in gems) + ".>", pieces=maze_pieces(items=gems)
    )
    layout = Layout.of(game, "full")
    packed, grid = (stacked([OBSERVERS[mode](game, layout, layout).look(game)]) for mode in MODES)
    assert len(layout.planes) == planes
    assert all(grid["grid"][0, layout.planes.index(gem.name)].any() for gem in gems)
    assert_same(layout.unpack(packed), grid)
    assert_no_other_bits(packed, grid)


def test_neither_packing_nor_unpacking_shares_memory():
    env = NinjaEnv(DEFAULT_ID, obs_mode="packed")
    first, second = env.reset(seed=0)[0], env.step(0)[0]
    assert_unshared(first, second)
    assert_unshared(first, env.layout.unpack(first))


def first_observation(**keywords):
    return NinjaEnv(DEFAULT_ID, **keywords).reset(seed=0)[0]


MISTAKES = {
    "grid": lambda obs: first_observation(obs_mode="grid"),
    "flat": lambda obs: first_observation(obs_mode="flat"),
    "pixels": lambda obs: first_observation(obs_mode="pixels"),
    "another view": lambda obs: first_observation(obs_mode="packed", view=7),
    "floats": lambda obs: {**obs, "grid": obs["grid"].astype(np.float32)},
    "a scalar": lambda obs: {**obs, "grid": np.uint8(1)},
    "the grid alone": lambda obs: obs["grid"],
    "all that reset returns": lambda obs: (obs, {}),
    "nothing": lambda obs: None,
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_anything_else_is_refused(mistake):
    env = NinjaEnv(DEFAULT_ID, obs_mode="packed")
    wrong = MISTAKES[mistake](env.reset(seed=0)[0])
    with pytest.raises(SettingError, match=r"obs_mode='packed' .* 162 bytes"):
        env.layout.unpack(wrong)
