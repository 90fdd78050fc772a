"""What the network of the kind ``routes`` reads, and the weights that it shares."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.wrappers import FlattenObservation
from stable_baselines3.common.torch_layers import CombinedExtractor

from ninja_agents.trained import Weights, routes
from ninja_agents.trained.numpy_agent import NumpyAgent
from ninja_agents.trained.routes import RouteEncoder
from ninja_agents.training import TrainConfig, train, train_seeds
from ninja_agents.training.plan import RunPlan, UserCode
from ninja_env import COMPILED, SettingError
from ninja_env.engine import DIRECTION_NAMES, find_routes
from ninja_env.envs import NinjaEnv
from tiny_runs import learner_of, tiny

LEVEL = """
#########
#>......#
#.#####.#
#...@.^.#
####.##g#
####!####
#########
"""


def test_each_thing_is_credited_to_the_move_that_reaches_it_soonest():
    env = gym.make("Ninja/Maze-v0", level=LEVEL, obs_mode="flat")
    layout = env.unwrapped.layout
    encoder, kinds = RouteEncoder(layout), (*layout.planes, "empty")
    entries = encoder.entries(encoder.split(env.reset(seed=0)[0][None])[0])[0, encoder.grid_size :]
    found, reached = np.split(entries, [4 * 6 * len(kinds)])
    things = np.argwhere(found.reshape(4, 6, -1)[:, :, :-1])
    bands = "1", "2", "3", "4", "5 or 6", "more"
    assert {(DIRECTION_NAMES[move], bands[band], kinds[kind]) for move, band, kind in things} == {
        ("down", "2", "potion"),
        ("left", "5 or 6", "exit"),
        ("right", "2", "trap"),
        ("right", "4", "guard"),
    }
    up, down, left, right = reached.reshape(4, 9, 9)
    assert (up.sum(), down.sum(), left.sum(), right.sum()) == (0, 2, 8, 9)
    assert np.argwhere(left * right).tolist() == [[2, 4]]  # Both ways round are as long.


@pytest.mark.parametrize("dtype", [np.int8, np.float32])
@pytest.mark.parametrize("view", [3, 9, 15])
def test_the_kernel_numpy_and_torch_find_the_same_routes(view, dtype, monkeypatch):
    encoder = RouteEncoder(NinjaEnv(view=view).layout)
    rng, walls = np.random.default_rng(0), np.linspace(0, 0.7, 200)[:, None]
    grids = (rng.random((len(walls), encoder.grid_size)) < 0.05).astype(dtype)
    grids[:, : view**2] = rng.random((len(walls), view**2)) < walls
    entries = encoder.entries(grids)
    tensors = map(torch.from_numpy, (grids, encoder.starts, encoder.neighbours))
    assert np.array_equal(encoder.routes_in(*tensors, torch), entries[:, encoder.grid_size :])
    monkeypatch.setattr(routes, "find_routes", lambda *_: False)
    assert np.array_equal(encoder.entries(grids), entries)


@pytest.mark.skipif(not COMPILED, reason="needs the compiled build")
def test_the_kernel_refuses_arrays_that_do_not_fit():
    def call(entries=18, room=48, planes=2, side=3, wall=0):
        grids, out = np.zeros(entries, np.bool_), np.zeros(room, np.bool_)
        return find_routes(grids, np.zeros(3, np.uint8), out, planes, side, wall)

    assert call()
    for name, value in dict(entries=17, room=47, planes=0, side=1, wall=2).items():  # noqa: C408
        with pytest.raises(ValueError, match="do not fit"):
            call(**{name: value})


@pytest.mark.parametrize("env", ["Ninja/Maze-v0", "Ninja/Arena-v0"])
def test_the_symmetry_that_it_chooses_matters_only_through_two_biases(env, monkeypatch):
    config = tiny({"max_episode_steps": 99}, env=env, network="routes", hidden=(32, 16, 24))
    policy = learner_of(config).model.policy.requires_grad_(False)
    trunk = policy.features_extractor
    for parameter in trunk.parameters():
        parameter.normal_(std=0.5)
    obs = policy.obs_to_tensor(gym.make_vec(env, 9, **config.settings).reset(seed=0)[0])[0]

    def outputs():
        for symmetry in range(8):
            monkeypatch.setattr(trunk.encoder, "symmetry_of", lambda _, chosen=symmetry: chosen)
            yield trunk(obs)

    first, *others = outputs()
    assert not any(torch.allclose(first, each, atol=1e-3) for each in others)
    trunk.symmetry_bias.zero_()
    trunk.head.bias.zero_()
    first, *others = outputs()
    assert first.std(0).min() > 0.01
    assert all(torch.allclose(first, each, atol=1e-3) for each in others)


def test_torch_searches_by_itself_only_where_the_kernel_cannot(monkeypatch):
    config = tiny({"obs_mode": "flat"})
    trunk = learner_of(config).model.policy.features_extractor
    obs = torch.from_numpy(gym.make_vec(config.env, 9, **config.settings).reset(seed=0)[0])
    search, libraries = trunk.encoder.routes_in, []
    monkeypatch.setattr(
        trunk.encoder, "routes_in", lambda *x: libraries.append(x[-1]) or search(*x)
    )
    (saliency,) = torch.autograd.grad(trunk(obs.requires_grad_()).sum(), obs)
    assert saliency.any()
    assert torch not in libraries
    assert torch.allclose(torch.func.grad(lambda x: trunk(x).sum())(obs), saliency)
    assert torch in libraries


def test_stored_weights_keep_their_meaning():
    """If these numbers change, the weights' format needs a new version."""
    config = tiny({"size": 15, "view": 9}, hidden=(24, 16))
    blank, envs = learner_of(config).weights(), gym.make_vec(config.env, 3, **config.settings)
    tensors = {
        name: np.float32(np.sin(np.arange(x.size) ** 2).reshape(x.shape))
        for name, x in blank.tensors.items()
    }
    agent = NumpyAgent(envs, Weights(blank.record, tensors))
    logits, values, _ = agent.forward(envs.reset(seed=0)[0], None, None)
    expected = [
        [-19.531, -11.067, -3.675, -7.633, 24.455],
        [-4.192, -12.667, -16.077, -4.061, 13.53],
        [-21.437, 6.015, -20.146, -2.546, 7.355],
    ]
    assert np.column_stack((logits, values)) == pytest.approx(np.array(expected), abs=2e-3)


@pytest.mark.parametrize(
    "options",
    [
        {"network": "window"},
        {"algorithm": "recurrent"},
        {"settings": {"obs_mode": "pixels"}},
        {"settings": {"view": "full"}},
        {"settings": {"hide": ["wall"]}},
        {"settings": {"spaces_of": "Ninja/Depths-v0"}},
    ],
)
def test_a_run_that_cannot_read_routes_says_so_and_keeps_the_usual_options(options):
    assert (TrainConfig().network, TrainConfig().hidden) == ("routes", (192, 64))
    config = TrainConfig(**options)
    assert (config.network, config.hidden, config.steps) == ("window", (128, 128), 12_000_000)
    assert RunPlan.of(config).network.kind != "routes"


@pytest.mark.parametrize(
    "code", [UserCode(extractor=CombinedExtractor), UserCode(wrappers=[FlattenObservation])]
)
def test_code_that_rules_out_routes_brings_the_options_of_the_window(code):
    config = RunPlan.of(TrainConfig(gamma=0.9), code).config
    assert config == RunPlan.of(TrainConfig(gamma=0.9, network="window"), code).config
    with pytest.raises(SettingError, match="use network=window"):
        RunPlan.of(TrainConfig(network="routes"), code)


def test_each_seed_takes_the_window_too(tmp_path):
    config = tiny(steps=1)
    (run,) = train_seeds(config, [0], tmp_path, workers=1, wrappers=[FlattenObservation])
    usual = TrainConfig(network="window").learning_rate
    assert (run.read_config().network, run.read_config().learning_rate) == ("window", usual)


@pytest.mark.parametrize(
    "options",
    [
        {"settings": {"hide": ["wall"]}},
        {"settings": {"view": "full"}},
        {"algorithm": "recurrent"},
        {"env": "Ninja/Depths-v0"},
    ],
)
def test_routes_that_were_asked_for_are_refused_where_they_do_not_suit(options):
    with pytest.raises(SettingError, match="use network=window"):
        RunPlan.of(TrainConfig(**options, network="routes"))


def test_a_record_cannot_claim_routes_for_a_game_with_item_slots():
    with pytest.raises(SettingError, match="does not suit"):
        replace(RunPlan.of(tiny(env="Ninja/Depths-v0")).network, kind="routes")


@pytest.mark.parametrize(("its", "other"), [("routes", "window"), ("window", "routes")])
def test_a_run_cannot_start_from_an_agent_of_the_other_network(its, other, tmp_path):
    learner_of(tiny(network=its)).weights().save(start := tmp_path / "start.safetensors")
    with pytest.raises(SettingError, match=f"it has --network {its}"):
        train(tiny(init=start, network=other), tmp_path / "run")
    assert not (tmp_path / "run").exists()
