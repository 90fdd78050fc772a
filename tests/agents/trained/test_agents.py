"""Trained agents act as the policies that Stable-Baselines3 trained."""

import re

import gymnasium as gym
import numpy as np
import pytest
import torch
from gymnasium.error import ResetNeeded
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import VecFrameStack

from homebrew import many_items
from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import AgentWarning, evaluate
from ninja_agents.evaluation.report.replays import watch_command
from ninja_agents.trained.numpy_agent import NumpyAgent
from ninja_agents.trained.symmetry import SymmetryEncoder
from ninja_agents.training import train
from ninja_env import SettingError, register_game
from ninja_env.cli import main
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import DEFAULT_ID, TABULAR_ID
from ninja_env.games.maze import MazeGame
from ninja_env.replays.replay import Replay
from processes import python
from tiny_runs import learner_of, tiny
from trajectories import OBS_MODES, STOCK_POLICIES, rollout

POLICIES = {
    "grid": tiny(hidden=(32, 24)),
    "window": tiny(network="window", hidden=(32, 24)),
    "deep": tiny(hidden=(20, 30, 9)),
    "arena's routes": tiny({"max_episode_steps": 99}, env="Ninja/Arena-v0", network="routes"),
    "flat": tiny({"obs_mode": "flat"}),
    "full view": tiny({"view": "full"}),
    "maskable": tiny(algorithm="maskable"),
    "recurrent": tiny(algorithm="recurrent"),
    "pixels": tiny({"obs_mode": "pixels"}),
    "packed": tiny({"obs_mode": "packed"}),
    "arena": tiny({"max_episode_steps": 99}, env="Ninja/Arena-v0"),
    "bag": tiny(env="Ninja/Depths-v0", algorithm="ppo"),
}
MLPS = [name for name in POLICIES if name not in ("recurrent", "pixels")]


def saved(config, folder):
    """A model with strong preferences, its env, and its two files."""
    learner = learner_of(config)
    with torch.no_grad():
        for parameter in learner.model.policy.parameters():
            parameter.add_(torch.randn_like(parameter) / parameter[0].numel() ** 0.5 / 2)
    weights, archive = folder / "policy.safetensors", folder / "model.zip"
    learner.weights({}).save(weights)
    learner.model.save(archive)
    return learner.model, gym.make(config.env, **config.settings), weights, archive


def observations(env, steps=60):
    env.reset(seed=0)
    return [result[0] for result, _ in rollout(env, steps)]


@pytest.mark.parametrize("name", MLPS)
def test_numpy_gives_the_probabilities_and_values_of_torch(name, tmp_path):
    model, env, weights, _ = saved(POLICIES[name], tmp_path)
    agent = load(weights, env)
    assert isinstance(agent, NumpyAgent)
    for obs in observations(env):
        tensor, _ = model.policy.obs_to_tensor(obs)
        with torch.no_grad():
            odds = model.policy.get_distribution(tensor).distribution.probs[0].numpy()
            value = model.policy.predict_values(tensor).item()
        appraisal = agent.appraise(obs)
        assert appraisal.probabilities == pytest.approx(odds, abs=1e-5)
        assert appraisal.value == pytest.approx(value, abs=1e-4)


@pytest.mark.parametrize("name", POLICIES)
def test_both_files_choose_as_the_model_does(name, tmp_path):
    model, env, *files = saved(POLICIES[name], tmp_path)
    seen = observations(env, 30)

    def choices(agent):
        state, made = None, []
        for obs in seen:
            action, state = agent.predict(obs, state, deterministic=True)
            made.append(np.append(action, state or []))
        return np.array(made)

    for file in files:
        assert choices(load(file, env)) == pytest.approx(choices(model), abs=1e-4)


def test_numpy_remembers_and_forgets_for_each_env_as_torch_does(tmp_path):
    config = POLICIES["recurrent"]
    model, _, weights, _ = saved(config, tmp_path)
    envs = gym.make_vec(DEFAULT_ID, 5, **config.settings)
    agent, (obs, _) = load(weights, envs), envs.reset(seed=0)
    assert isinstance(agent, NumpyAgent)
    ours = theirs = None
    for step in range(8):
        starts = np.arange(5) == step
        actions, ours = agent.predict(obs, ours, starts, deterministic=True)
        expected, theirs = model.predict(obs, theirs, starts, deterministic=True)
        assert actions.tolist() == expected.tolist()
        assert np.array(ours) == pytest.approx(np.array(theirs), abs=1e-4)
        obs = envs.step(actions)[0]


def test_a_batch_gets_the_actions_of_its_observations(tmp_path):
    config = POLICIES["grid"]
    _, env, weights, _ = saved(config, tmp_path)
    envs = gym.make_vec(DEFAULT_ID, 40, **config.settings)
    together, _ = load(weights, envs).predict(envs.reset(seed=0)[0], deterministic=True)
    alone = load(weights, env)
    assert len(set(together)) > 1
    assert together.tolist() == [
        alone.predict(env.reset(seed=seed)[0], deterministic=True)[0] for seed in range(40)
    ]


def test_sampling_follows_the_probabilities(tmp_path):
    _, env, weights, _ = saved(POLICIES["flat"], tmp_path)
    agent, (obs, _) = load(weights, env), env.reset(seed=0)
    agent.seed(0)
    shares = np.bincount([agent.predict(obs)[0] for _ in range(4000)], minlength=4) / 4000
    assert shares == pytest.approx(agent.appraise(obs).probabilities, abs=0.03)


def test_a_masked_action_is_never_taken(tmp_path):
    _, env, *files = saved(POLICIES["maskable"], tmp_path)
    obs, _ = env.reset(seed=0)
    for file in files:
        agent = load(file, env)
        given = np.array([False, False, True, False])
        assert {int(agent.predict(obs, action_masks=given)[0]) for _ in range(30)} == {2}
        env.unwrapped.action_masks = lambda: np.array([False, True, False, False])
        assert {int(agent.predict(obs)[0]) for _ in range(30)} == {1}


def test_a_mirrored_or_rotated_observation_gives_the_same_inputs():
    env = NinjaEnv()
    obs, _ = env.reset(seed=3)
    grid, stats = obs["grid"], obs["stats"]
    assert len({0, abs(stats[3]), abs(stats[4])}) == 3
    twins = {
        "grid": np.array([grid, grid[:, :, ::-1], grid[:, ::-1], grid.transpose(0, 2, 1)]),
        "stats": np.array(
            [
                stats,
                stats * [1, 1, 1, -1, 1, -1, 1],
                stats * [1, 1, 1, 1, -1, 1, -1],
                stats[[0, 1, 2, 4, 3, 6, 5]],
            ]
        ),
    }
    inputs, symmetries = SymmetryEncoder(env.layout).encode(twins)
    assert len(set(symmetries)) == 4
    assert (inputs == inputs[0]).all()


@pytest.mark.parametrize("name", ["grid", "window", "arena", "arena's routes", "bag"])
def test_a_mirrored_observation_gets_the_mirrored_actions(name, tmp_path):
    model, env, *_ = saved(POLICIES[name], tmp_path)
    model.policy.features_extractor.symmetry_bias.data.zero_()
    layout = env.unwrapped.layout
    obs = next(obs for obs in observations(env) if obs["stats"][east_of_goal(layout)])
    signs = [-1 if stat.endswith("_east") else 1 for stat in layout.stats]
    # Without a goal the network rotates, so this turns the observation by half a circle instead.
    swaps = {"left": "right", "right": "left"}
    grid = obs["grid"][:, :, ::-1]
    if name == "bag":
        signs = [-1 if stat.endswith(("_east", "_south")) else 1 for stat in layout.stats]
        swaps |= {"up": "down", "down": "up"}
        grid = grid[:, ::-1]
    twin = {"grid": grid.copy(), "stats": obs["stats"] * np.float32(signs)}
    with torch.no_grad():
        odds, twin_odds = (
            model.policy.get_distribution(model.policy.obs_to_tensor(each)[0]).distribution.probs[0]
            for each in (obs, twin)
        )
    names = [re.sub(r"pick up|\w+", lambda w: swaps.get(w[0], w[0]), a) for a in layout.actions]
    assert twin_odds[[layout.actions.index(each) for each in names]].tolist() == pytest.approx(
        odds.tolist(), abs=1e-6
    )
    assert twin_odds.tolist() != pytest.approx(odds.tolist(), abs=1e-5)


def east_of_goal(layout):
    wanted = ("exit_east", "enemy_east", "heading_east")
    return next(layout.stats.index(name) for name in wanted if name in layout.stats)


def test_an_item_is_scored_alike_in_any_slot(tmp_path):
    _, env, weights, _ = saved(POLICIES["bag"], tmp_path)
    agent, (obs, _), layout = load(weights, env), env.reset(seed=0), env.unwrapped.layout
    third, ninth = (layout.stats.index(f"slot_{slot}_kind") + np.arange(3) for slot in (2, 9))
    moved = obs["stats"].copy()
    moved[third], moved[ninth] = obs["stats"][ninth], obs["stats"][third]
    before, after = (
        dict(zip(layout.actions, agent.appraise({**obs, "stats": stats})[0], strict=True))
        for stats in (obs["stats"], moved)
    )
    for action in ("use {}", "aim {} left"):
        assert after[action.format(9)] == pytest.approx(before[action.format(2)], 1e-4)
        assert after[action.format(9)] != pytest.approx(before[action.format(9)], 1e-4)


@pytest.mark.parametrize("name", ["grid", "flat", "recurrent", "pixels"])
def test_an_observation_of_another_shape_gets_one_line(name, tmp_path):
    config = POLICIES[name]
    _, env, *files = saved(config, tmp_path)
    wider = gym.make(DEFAULT_ID, **{**config.settings, "view": 7}).reset(seed=0)
    for file in files:
        for obs in (wider[0], None, np.zeros(3)):
            with pytest.raises(SettingError, match=r"^This agent reads observations of shape.*\.$"):
                load(file, env).predict(obs)
        with pytest.raises(SettingError, match=r"^This agent got a tuple.*\.$"):
            load(file, env).predict(wider)


@pytest.mark.parametrize("obs_mode", OBS_MODES)
@pytest.mark.parametrize(("algorithm", "small"), [(PPO, {}), (DQN, {"buffer_size": 9})])
def test_a_stock_model_is_evaluated_with_its_own_observation(obs_mode, algorithm, small, tmp_path):
    policy = STOCK_POLICIES[obs_mode]
    env = gym.make(DEFAULT_ID, obs_mode=obs_mode, view=7, split="test")
    model = algorithm(policy, env, seed=0, **small)
    model.save(tmp_path / "stock.zip")
    limit = {"max_episode_steps": 5}
    (row,) = evaluate(tmp_path / "stock.zip", seeds=[2], greedy=True, settings=limit).rows
    obs, _ = env.reset(seed=2)
    for action in row.actions:
        assert action == model.predict(obs, deterministic=True)[0]
        obs, *_ = env.step(action)


@pytest.mark.parametrize(
    ("env_id", "settings", "message"),
    [
        (DEFAULT_ID, {"view": 9}, "view 5 instead of 9"),
        (DEFAULT_ID, {"view": 5, "obs_mode": "flat"}, "obs_mode grid instead of flat"),
        ("Ninja/Timed-v0", {"view": 5}, "Timed-v0.*on Ninja/Maze-v0 with actions that lack wait;"),
    ],
)
def test_a_misfit_names_both_sides(env_id, settings, message, tmp_path):
    _, _, weights, archive = saved(tiny(), tmp_path)
    env = gym.make(env_id, **settings)
    with pytest.raises(SettingError, match=message):
        load(weights, env)
    with pytest.raises(SettingError, match=f"was trained on observations.*but {env_id} has"):
        load(archive, env)


def test_a_run_plays_a_variant_through_spaces_of(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pieces = (*MazeGame.pieces, *many_items(2))
    register_game(variant := "Mine/Gems-v0", type("Gems", (MazeGame,), {"pieces": pieces}))
    run, settings = train(tiny(steps=1), "run", quiet=True), {"max_episode_steps": 5}
    advice = f"planes that lack gem0, gem1\\W+use .*, or set spaces_of={DEFAULT_ID} "
    with pytest.raises(SettingError, match=advice):
        evaluate(run, env_id=variant, seeds=[3])
    with pytest.raises(SettingError, match=advice):
        train(tiny(env=variant, init=run), "tuned", quiet=True)
    train(tiny({"spaces_of": DEFAULT_ID}, env=variant, init=run, steps=1), "tuned", quiet=True)
    with pytest.raises(SettingError, match=r"use an env with those\.$"):
        load(run, gym.make(variant, view=7))

    with pytest.warns(AgentWarning, match="lacks what Mine/Gems-v0 adds: gem0, gem1"):
        results = evaluate(
            run, env_id=variant, seeds=[3], settings=settings | {"spaces_of": DEFAULT_ID}
        )
    assert results.summary.agents[0].observation["spaces_of"] == [DEFAULT_ID]
    unneeded = evaluate(
        run, env_id=DEFAULT_ID, seeds=[3], settings=settings | {"spaces_of": "skills"}
    )
    assert "spaces_of" not in unneeded.summary.agents[0].observation
    for each in (results, unneeded):
        words = watch_command(each, each.rows[0]).split()[1:]
        assert main([*words, "--gif", "a.gif", "--record", "a.json"]) == 0
        assert Replay.load("a.json").actions == tuple(each.rows[0].actions)


def test_all_that_reset_returns_is_no_observation(tmp_path):
    maze, tabular = gym.make(DEFAULT_ID), gym.make(TABULAR_ID)
    np.save(table := tmp_path / "q.npy", np.zeros(tabular.observation_space.n))
    for name, env in (("pretrained", maze), (table, tabular)):
        with pytest.raises(SettingError, match=r"reset\(\) returns \(obs, info\)"):
            load(name, env).predict(env.reset())


def test_the_shipped_agent_plays_without_torch():
    code = (
        "import sys; from ninja_agents.evaluation import evaluate\n"
        "print(len(evaluate('pretrained', seeds=[0, 1]).rows), 'torch' in sys.modules)"
    )
    assert python("-c", code).split() == ["2", "False"]


@pytest.mark.slow
def test_the_shipped_agent_beats_beeline_on_the_test_mazes():
    evaluation = evaluate(["pretrained", "beeline"])
    (pair,) = evaluation.summary.comparisons
    assert evaluation.win_rate("pretrained") >= 0.85
    assert pair.first == "pretrained"
    assert pair.win_rate_difference_ci[0] > 0


@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_sb3s_evaluate_policy_takes_any_agent_of_a_single_env(obs_mode, tmp_path):
    _, env, *files = saved(tiny({"obs_mode": obs_mode}), tmp_path)
    for name in [*files, "random", "beeline"]:
        _, lengths = evaluate_policy(load(name, env), Monitor(env), 2, return_episode_rewards=True)
        assert len(lengths) == 2


def test_a_model_loads_behind_the_wrappers_that_it_was_trained_with(tmp_path):
    envs = VecFrameStack(make_vec_env(DEFAULT_ID, 4, seed=0, obs_mode="flat"), 2)
    model = PPO("MlpPolicy", envs, seed=0)
    model.save(tmp_path / "stacked.zip")
    obs = envs.reset()
    actions, _ = load(tmp_path / "stacked.zip", envs).predict(obs, deterministic=True)
    assert actions.tolist() == model.predict(obs, deterministic=True)[0].tolist()


def test_misuse_of_an_agent_is_explained():
    with pytest.raises(SettingError, match="env='Ninja/Maze-v0': pass an env"):
        load("random", DEFAULT_ID)
    with pytest.raises(ResetNeeded, match="before predict"):
        load("beeline", gym.make(DEFAULT_ID)).predict(None)
    with pytest.raises(SettingError, match="Unknown keyword 'num_envs'"):
        make_vec_env(DEFAULT_ID, num_envs=2)
