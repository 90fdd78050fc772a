"""TorchRL's wrappers, on the real library."""

import gymnasium as gym
import pytest

from ninja_env import SettingError
from ninja_env.envs.presets import DEFAULT_ID
from trajectories import BUSY

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("default")]


@pytest.fixture
def torchrl():
    import torchrl.envs

    return torchrl


@pytest.fixture
def _grids(torchrl):
    """TorchRL's own conversion takes a `MultiBinary` of one axis only."""
    from torchrl.data import Binary
    from torchrl.envs import register_gym_spec_conversion

    register_gym_spec_conversion(gym.spaces.MultiBinary)(lambda s, **_: Binary(shape=s.shape))


@pytest.mark.parametrize("obs_mode", ["flat", "packed", "pixels"])
def test_gym_env_makes_an_id(torchrl, obs_mode):
    env = torchrl.envs.GymEnv(DEFAULT_ID, obs_mode=obs_mode, **BUSY)
    torchrl.envs.check_env_specs(env)
    assert env.rollout(30, break_when_any_done=False)["next", "done"].sum() >= 2


@pytest.mark.usefixtures("_grids")
@pytest.mark.parametrize("wraps", [False, True], ids=["GymEnv", "GymWrapper"])
def test_a_rollout_on_the_grid_is_the_envs_own(torchrl, wraps):
    envs = torchrl.envs
    env = envs.GymWrapper(gym.make(DEFAULT_ID)) if wraps else envs.GymEnv(DEFAULT_ID)
    envs.check_env_specs(env)
    env.set_seed(3)
    steps = env.rollout(20)
    plain = gym.make(DEFAULT_ID)
    plain.reset(seed=env.unwrapped.game.seed)
    for step in steps:
        obs, reward, *_ = plain.step(step["action"].argmax())
        assert (step["next", "grid"].numpy() == obs["grid"]).all()
        assert step["next", "reward"].item() == pytest.approx(reward)


@pytest.mark.usefixtures("_grids")
def test_gym_wrapper_takes_the_native_vector_env(torchrl):
    env = torchrl.envs.GymWrapper(gym.make_vec(DEFAULT_ID, 4, autoreset_mode="SameStep", **BUSY))
    steps = env.rollout(30, break_when_any_done=False)
    assert steps["grid"].shape == (4, 30, 16, 9, 9)
    assert steps["next", "done"].sum() >= 8


def test_it_reads_the_numeric_info(torchrl):
    env = torchrl.envs.GymEnv("Ninja/Depths-v0", obs_mode="flat", info_mode="numeric")
    steps = env.auto_register_info_dict().rollout(3)
    assert steps["action_mask"][-1].any()
    assert steps["next", "action_mask"][-1].tolist() == env.unwrapped.action_masks().tolist()


def test_a_misspelt_keyword_still_gets_our_message(torchrl):
    with pytest.raises(SettingError, match="Did you mean 'size'"):
        torchrl.envs.GymEnv(DEFAULT_ID, sise=9)
