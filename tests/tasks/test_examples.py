"""The example of a task, and Sokoban, which the manual offers as another, wherever an id goes."""

import importlib
import json
from pathlib import Path

import gymnasium as gym
import pytest
from PIL import Image

from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_agents.training import RunFolder
from ninja_env import check_game
from ninja_env.cli import main
from ninja_env.episodes import Replay
from tasks.trials import TWINS, Trial
from tiny_runs import ROLLOUT, flags
from trajectories import OBS_MODES, assert_same, batches, rollout
from ui.typing_ahead import type_ahead

DOOR, SOKOBAN = "key_and_door:Example/KeyAndDoor-v0", "ninja_env:Ninja/Sokoban-v0"
LEVELS = {DOOR: "#k@D>#", SOKOBAN: "#-@$-.#"}
SOLUTIONS = {DOOR: "left right right right right", SOKOBAN: "right right"}
both = pytest.mark.parametrize("env_id", [DOOR, SOKOBAN], ids=["door", "sokoban"])


def plain(env_id):
    """The id without its module, which is imported."""
    module, name = env_id.split(":")
    importlib.import_module(module)
    return name


def test_the_door_opens_only_for_the_key():
    task = Trial(DOOR, LEVELS[DOOR]).press("RR")
    task.shows("#k@D>#")
    assert (task.paid, task.observation["stats"].tolist()) == ({}, [0])
    assert task.press("L").press("L").observation["stats"].tolist() == [1]
    task.press("RR").shows("#.@.>#")
    assert (task.paid, task.observation["stats"].tolist()) == ({"door": 0.2}, [0])
    assert task.press("RR").info["outcome"] == "won"
    assert task.env.reset(seed=0)[0]["stats"].tolist() == [0]


@both
def test_it_passes_the_check(env_id):
    assert check_game(env_id) is None


@both
@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_both_vector_envs_equal_single_envs_in_every_mode(env_id, obs_mode):
    name, keywords = plain(env_id), {"obs_mode": obs_mode, "max_episode_steps": 6}
    native = gym.make_vec(name, 2, **keywords)
    single = gym.make_vec(name, 2, vectorization_mode="sync", **keywords)
    assert_same(native.reset(seed=3)[0], single.reset(seed=3)[0])
    for row in batches(native, 15):
        result = native.step(row)
        assert result[0] in native.observation_space
        assert_same(result[:4], single.step(row)[:4])


@both
def test_the_vector_env_for_training_equals_a_single_env(env_id):
    envs = make_vec_env(env_id, 1, seed=3, max_episode_steps=6)
    env = gym.make(env_id, max_episode_steps=6)
    envs.reset()
    env.reset(seed=3 * 2**20)
    for row in batches(envs, 20):
        observations, rewards, dones, _ = envs.step(row)
        observation, reward, terminated, truncated, _ = env.step(row[0])
        if terminated or truncated:
            observation, _ = env.reset()
        assert (rewards[0], dones[0]) == (pytest.approx(reward), terminated or truncated)
        assert_same({name: each[0] for name, each in observations.items()}, observation)


@both
@pytest.mark.parametrize("twin_of", TWINS.values(), ids=TWINS)
def test_a_copy_carries_on_alike(env_id, twin_of):
    env = Trial(env_id, LEVELS[env_id]).press("L").env
    twin = twin_of(env)
    assert_same(rollout(env, 60), rollout(twin, 60))


@both
def test_a_person_wins_it_in_the_window_and_the_replay_verifies(env_id):
    Path("level.txt").write_text(LEVELS[env_id])
    type_ahead(f"{SOLUTIONS[env_id]} escape")
    assert main(["play", "--env", env_id, "--level", "level.txt", "--record", "run.json"]) == 0
    Path("level.txt").unlink()
    assert Replay.load("run.json").result.outcome == "won"
    assert main(["replay", "run.json", "--verify", "--env", env_id]) == 0


@both
def test_it_trains_and_the_run_is_evaluated(env_id):
    options = flags(steps=ROLLOUT, validate_every=ROLLOUT)
    assert main(["train", "--env", env_id, "--out", "run", *options]) == 0
    run = RunFolder(Path("run"))
    assert run.read_config().env == env_id.removeprefix("ninja_env:")
    assert ("boxes_placed" in Path("run/progress.csv").read_text()) == (env_id == SOKOBAN)
    rows = evaluate(["run"], env_id, seeds=range(2), settings={"view": 5}).rows
    assert [row.seed for row in rows] == [0, 1]


@pytest.mark.parametrize(
    ("env_id", "agent"),
    [(SOKOBAN, "planner"), pytest.param(DOOR, "optimal", marks=pytest.mark.slow)],
)
def test_two_workers_evaluate_as_one_does(env_id, agent):
    options = f"--env {env_id} --seeds 0:3 --workers 2 --out out --replays"
    assert main(["evaluate", agent, "random", *options.split()]) == 0
    for row in evaluate(agent, env_id, seeds=range(3)).rows:
        replay = Replay.load(f"out/replays/1-{agent}-seed-{row.seed}.json")
        assert (replay.actions, replay.verify().outcome) == (tuple(row.actions), "won")


def test_the_optimal_agent_opens_the_door():
    rows = evaluate("optimal", DOOR, seeds=range(3), settings={"size": 6}).rows
    assert [(row.won, row.path_length) for row in rows] == [(True, None)] * 3


def test_a_script_is_privileged_and_as_quick_as_the_solver():
    env = gym.make(SOKOBAN, size=6, boxes=1, split="test")
    env.reset(seed=0)
    assert (load("planner", env).privileged, load("random", env).privileged) == (True, False)
    (row,) = evaluate("planner", SOKOBAN, seeds=[0], settings={"size": 6, "boxes": 1}).rows
    assert solve(env).expected_steps == pytest.approx(row.steps)


@both
def test_it_is_solved_in_text_and_in_a_picture(env_id, capsys):
    Path("level.txt").write_text(LEVELS[env_id])
    command = ["solve", "--env", env_id, "--level", "level.txt"]
    assert main([*command, "--png", "values.png"]) == 0
    assert "win probability  1" in capsys.readouterr().out
    with Image.open("values.png") as picture:
        assert len(picture.getcolors(10**6)) > 20
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["best_action"] == SOLUTIONS[env_id].split()[0]


@both
def test_a_generated_level_is_solved(env_id, capsys):
    assert main(["solve", "--env", env_id, "--set", "size=6", "--png", "values.png"]) == 0
    assert "win probability  1" in capsys.readouterr().out
