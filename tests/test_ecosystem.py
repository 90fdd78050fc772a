"""The envs in other people's tools. Videos and RL Zoo need the dependency group ``ecosystem``."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import closing

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import VecFrameStack, VecNormalize, VecVideoRecorder

import ninja_agents
import spawned
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import TABULAR_ID
from ninja_env.envs.presets import DEFAULT_ID
from processes import TESTS, python
from trajectories import IDS, actions, applicable, assert_same, batches

EXAMPLES = TESTS.parent / "examples"
slow = pytest.mark.slow
ONE_QUICK_ID = [pytest.param(each, marks=() if each == DEFAULT_ID else slow) for each in IDS]


def needs(module):
    return pytest.importorskip(module, reason="run: pip install --group ecosystem")


# Worker processes

SCRIPT = """
import sys
sys.path.append({tests!r})
import homebrew, ninja_env, spawned

ninja_env.register_game("Mine/Script-v0", homebrew.HomebrewGame)

if __name__ == "__main__":
    spawned.{check}({env_id!r})
    print("alike")
"""


@pytest.mark.parametrize("env_id", ONE_QUICK_ID)
def test_async_vector_env_equals_the_native_one(env_id):
    spawned.check_gymnasium(env_id)


@slow
@pytest.mark.parametrize("env_id", IDS)
def test_subproc_vec_env_equals_the_native_one(env_id):
    spawned.check_sb3(f"ninja_env:{env_id}")


@slow
@pytest.mark.parametrize(
    ("check", "env_id"),
    [
        ("check_gymnasium", f"ninja_env:{DEFAULT_ID}"),
        ("check_gymnasium", "my_game:Mine/Swamp-v0"),
        ("check_gymnasium", "Mine/Script-v0"),
        ("check_sb3", DEFAULT_ID),
        ("check_sb3", "my_game:Mine/Swamp-v0"),
        ("check_sb3", "Mine/Script-v0"),
    ],
)
def test_a_scripts_workers_find_our_games_and_its_own(check, env_id, tmp_path):
    shutil.copy(EXAMPLES / "my_game.py", tmp_path)
    script = tmp_path / "script.py"
    script.write_text(SCRIPT.format(tests=str(TESTS), check=check, env_id=env_id))
    assert python(script).split() == ["alike"]


@slow
def test_maskable_ppo_gets_its_masks_from_worker_processes():
    env_id = "ninja_env:Ninja/Depths-v0"
    with closing(spawned.subproc_vec_env(env_id)) as env:
        model = MaskablePPO("MultiInputPolicy", env, n_steps=32, n_epochs=1, seed=0).learn(64)
    masks, taken = model.rollout_buffer.action_masks, model.rollout_buffer.actions.astype(int)
    assert masks.mean() < 0.5
    assert np.take_along_axis(masks, taken, axis=1).all()


# Stable-Baselines3


def rows_of(*arguments, out):
    assert main(["evaluate", *map(str, arguments), "--out", str(out)]) == 0
    with (out / "episodes.csv").open() as file:
        return [(int(row["steps"]), float(row["return"])) for row in csv.DictReader(file)]


def played_by(model, env, seed):
    """An episode's length and return, by SB3's own means alone."""
    env.seed(seed)
    obs, ended = env.reset(), [False]
    while not ended[0]:
        obs, _, ended, (info,) = env.step(model.predict(obs, deterministic=True)[0])
    return info["episode"]["l"], pytest.approx(info["episode"]["r"], abs=1e-4)


@slow
@pytest.mark.parametrize("env_id", IDS)
def test_a_trained_dqn_is_evaluated_as_it_plays(env_id, tmp_path):
    env = ninja_agents.make_vec_env(env_id, 4, seed=0)
    policy = "MlpPolicy" if env_id == TABULAR_ID else "MultiInputPolicy"
    model = DQN(policy, env, buffer_size=500, learning_starts=50, seed=0).learn(500)
    model.save(tmp_path / "dqn.zip")
    options = ["--env", env_id, "--seeds", "0:3", "--set", "max_episode_steps=60"]
    test_env = make_vec_env(env_id, env_kwargs={"split": "test", "max_episode_steps": 60})
    expected = [played_by(model, test_env, seed) for seed in range(3)]
    assert rows_of(tmp_path / "dqn.zip", *options, out=tmp_path) == expected


@pytest.mark.parametrize("obs_mode", ["flat", "pixels"])
@pytest.mark.parametrize("env_id", IDS)
def test_frames_stack_alike_on_our_vec_env_and_on_sb3s(env_id, obs_mode):
    settings = applicable(env_id, obs_mode=obs_mode, max_episode_steps=4, enemies=0, traps=0)
    ours = VecFrameStack(ninja_agents.make_vec_env(env_id, 2, 0, **settings), 3)
    theirs = VecFrameStack(make_vec_env(env_id, 2, 0, env_kwargs=settings), 3)
    assert_same(ours.reset(), theirs.reset())
    for row in batches(ours, 8):
        (*left, our_infos), (*right, their_infos) = ours.step(row), theirs.step(row)
        assert_same(left, right)
    last = [[info["terminal_observation"] for info in infos] for infos in (our_infos, their_infos)]
    assert_same(*last)
    assert last[0][0].shape[-1] == 3 * ours.venv.observation_space.shape[-1]


def test_vec_normalize_scales_the_stats_and_leaves_the_grid():
    env = VecNormalize(ninja_agents.make_vec_env(DEFAULT_ID, 8, 0), norm_obs_keys=["stats"])
    scaled, raw = env.reset(), env.get_original_obs()
    assert np.array_equal(scaled["grid"], raw["grid"])
    assert np.abs(scaled["stats"].mean(0)).max() < 0.1 < np.abs(raw["stats"].mean(0)).max()


STACKED_AGENT = """
import numpy as np
from stable_baselines3 import PPO


class Stacked:
    def __init__(self, env):
        self.model = PPO.load("stacked.zip")

    def predict(self, obs, state=None, episode_start=None, deterministic=False):
        frames = [*([np.zeros_like(obs)] * 4 if state is None else state)[1:], obs]
        action, _ = self.model.predict(np.concatenate(frames, -1), deterministic=deterministic)
        return action, frames
"""


@slow
@pytest.mark.parametrize(("obs_mode", "policy"), [("flat", "MlpPolicy"), ("pixels", "CnnPolicy")])
def test_a_model_of_stacked_frames_is_evaluated_through_a_callable(
    obs_mode, policy, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    env = VecFrameStack(ninja_agents.make_vec_env(DEFAULT_ID, obs_mode=obs_mode, split="test"), 4)
    model = PPO(policy, env, n_steps=64, n_epochs=1, seed=0).learn(64)
    model.save("stacked.zip")
    assert main(["evaluate", "stacked.zip"]) == 2
    assert "VecFrameStack, give a module:callable" in capsys.readouterr().err

    (tmp_path / f"stacked_{obs_mode}.py").write_text(STACKED_AGENT)
    options = ["--set", f"obs_mode={obs_mode}", "--seeds", "0:3", "--greedy"]
    rows = rows_of(f"stacked_{obs_mode}:Stacked", *options, out=tmp_path)
    assert rows == [played_by(model, env, seed) for seed in range(3)]


# Videos

FILMED = {"render_mode": "rgb_array", "max_episode_steps": 6}


def assert_shows(folder, frames):
    """The folder's first video has these frames, each closer to its own than to any other."""
    # MoviePy's own reader leaves its pipes open whenever ffmpeg finishes first.
    ffmpeg = [needs("imageio_ffmpeg").get_ffmpeg_exe(), "-i", min(folder.glob("*.mp4"))]
    raw = subprocess.run(
        [*ffmpeg, "-f", "rawvideo", "-pix_fmt", "rgb24", "-"], capture_output=True, check=True
    ).stdout
    filmed = np.frombuffer(raw, np.uint8).reshape(-1, *frames[0].shape).astype(np.int16)
    assert len(filmed) == len(frames)
    errors = np.array(
        [[np.square(one - other, dtype=float).mean() for other in frames] for one in filmed]
    )
    assert errors.argmin(axis=1).tolist() == list(range(len(frames)))
    assert errors.diagonal().max() < 16**2


@slow
@pytest.mark.parametrize("env_id", IDS)
def test_record_video_films_an_episode(env_id, tmp_path):
    needs("moviepy")
    with gym.wrappers.RecordVideo(gym.make(env_id, **FILMED), tmp_path / "videos") as env:
        env.reset(seed=0)
        frames = [env.render()]
        for action in actions(0, FILMED["max_episode_steps"], 4):
            env.step(action)
            frames.append(env.render())
    assert_shows(tmp_path / "videos", frames)


@slow
@pytest.mark.parametrize("env_id", IDS)
def test_the_vector_record_video_films_the_envs_side_by_side(env_id, tmp_path):
    needs("moviepy")
    native = gym.make_vec(env_id, 2, **FILMED)
    env = gym.wrappers.vector.RecordVideo(native, tmp_path / "videos", video_aspect_ratio=(2, 1))
    with closing(env):
        env.reset(seed=0)
        frames = [np.hstack(native.render())]
        for row in batches(native, 4):
            env.step(row % 4)
            frames.append(np.hstack(native.render()))
    assert_shows(tmp_path / "videos", frames)


@slow
@pytest.mark.parametrize("env_id", IDS)
def test_vec_video_recorder_films_the_envs_one_above_the_other(env_id, tmp_path):
    needs("moviepy")
    native = ninja_agents.make_vec_env(env_id, 2, 0, **FILMED)
    with closing(VecVideoRecorder(native, str(tmp_path), lambda step: step == 0)) as env:
        env.reset()
        frames = [np.vstack(native.get_images())]
        for row in batches(native, 4):
            env.step(row % 4)
            frames.append(np.vstack(native.get_images()))
    assert_shows(tmp_path, frames)


# RL Zoo


def zoo(command, env_id, folder, options):
    common = ["--algo", "ppo", "--env", env_id, "--gym-packages", "ninja_env", "-f", folder]
    return python("-m", f"rl_zoo3.{command}", *common, *options.split())


@slow
def test_rl_zoo_learns_with_the_example_and_its_model_is_evaluated(tmp_path, monkeypatch):
    # Importing RL Zoo replaces TimeLimit. This puts it back for the later tests.
    for module in (gym.wrappers, gym.wrappers.common, gym.envs.registration):
        monkeypatch.setattr(module, "TimeLimit", gym.wrappers.TimeLimit, raising=False)
    needs("rl_zoo3")
    options = (
        f"--conf-file {os.path.relpath(EXAMPLES / 'rl_zoo.yml', TESTS)} --seed 0 -n 100000 "
        "--eval-freq 50000 --eval-episodes 20 "
        "--env-kwargs view:5"  # It learns far sooner from a small window.
    )
    zoo("train", DEFAULT_ID, tmp_path, options)
    run = tmp_path / "ppo" / "Ninja-Maze-v0_1"
    with np.load(run / "evaluations.npz") as evaluations:
        assert evaluations["successes"].shape == (2, 20)

    model = run / "Ninja-Maze-v0.zip"
    assert main(["evaluate", str(model), "random", "--seeds", "0:100", f"--out={tmp_path}"]) == 0
    trained, random = json.loads((tmp_path / "summary.json").read_text())["agents"]
    assert trained["win_rate_ci"][0] > random["win_rate_ci"][1]

    printed = zoo("enjoy", DEFAULT_ID, tmp_path, "--no-render --seed 5 -n 200")
    length, total = played_by(PPO.load(model), make_vec_env(DEFAULT_ID, env_kwargs={"view": 5}), 5)
    assert int(re.search(r"Episode Length (\d+)", printed)[1]) == length
    assert re.search(r"Episode Reward: (\S+)", printed)[1] == f"{total.expected:.2f}"


# Trainers that take an id alone


@pytest.mark.parametrize("env_id", ONE_QUICK_ID)
def test_a_flat_id_gives_what_cleanrls_ppo_asks_of_an_env(env_id):
    """That script wraps ``gym.make(id)`` in statistics, and stores tensors of the space's shape."""
    flat_id = "ninja_env:" + env_id.replace("Ninja/", "NinjaFlat/")
    envs = gym.vector.SyncVectorEnv(
        [lambda: gym.wrappers.RecordEpisodeStatistics(gym.make(flat_id, max_episode_steps=9))] * 2
    )
    plain = gym.make_vec(env_id, 2, obs_mode="flat", max_episode_steps=9)
    assert isinstance(envs.single_action_space, gym.spaces.Discrete)
    stored, lengths = torch.zeros((20, 2, *envs.single_observation_space.shape)), []
    assert_same(envs.reset(seed=1)[0], plain.reset(seed=1)[0])
    for step, row in enumerate(batches(envs, 20)):
        *results, infos = envs.step(row)
        assert_same(tuple(results), plain.step(row)[:4])
        stored[step] = torch.Tensor(results[0])
        lengths += infos["episode"]["l"][infos["_episode"]].tolist() if "episode" in infos else []
    assert len(lengths) >= 4
    assert gym.make(flat_id).unwrapped.step_limit == gym.make(env_id).unwrapped.step_limit


def test_a_flat_id_is_refused_with_the_id_to_use_where_its_keywords_would_be_lost():
    with pytest.raises(SettingError, match=r"use Ninja/Tiny-v0 here.*obs_mode='flat'"):
        evaluate("random", "ninja_env:NinjaFlat/Tiny-v0")


@slow
def test_the_manuals_tianshou_program_learns():
    needs("tianshou")
    page = (TESTS.parent / "docs" / "other-tools.md").read_text("utf-8")
    code = re.search(r"## Tianshou.*?```python\n(.*?)```", page, re.DOTALL)[1]
    torch.manual_seed(0)
    made = {}
    exec(code.replace('Maze-v0")', 'Maze-v0", level="@....>")').replace("100_000", "8_000"), made)
    played = made["collector"].collect(n_episode=40, reset_before_collect=True)
    assert played.lens.mean() < 15  # A random walk takes 60 steps.
    grids = made["DummyVectorEnv"]([lambda: gym.make(DEFAULT_ID, level="@>", info_mode="numeric")])
    collector = made["Collector"](made["ppo"], grids, made["VectorReplayBuffer"](99, 1))
    assert collector.collect(n_step=99, random=True, reset_before_collect=True).lens.size > 1
    assert not collector.buffer.hasnull()


# Course code


@slow
@pytest.mark.filterwarnings("ignore:Max iterations")
def test_bettermdptools_plans_and_learns_on_tabular_as_on_frozen_lake():
    needs("bettermdptools")
    from bettermdptools.algorithms.planner import Planner
    from bettermdptools.algorithms.rl import RL
    from bettermdptools.experiments import run
    from bettermdptools.utils.plots import Plots
    from bettermdptools.utils.test_env import TestEnv

    def course(env):
        arrows = {0: "←", 1: "↓", 2: "→", 3: "↑"}
        values, _, policy = Planner(env.unwrapped.P).value_iteration(0.99, dtype=np.float64)
        return Plots.get_policy_map(policy, values, arrows, (4, 4))

    lake, legend = gym.make("FrozenLake-v1"), {"S": "@", "F": ".", "H": "O", "G": ">"}
    ours = gym.make(TABULAR_ID, level=lake.unwrapped.desc, legend=legend, slip=2 / 3)
    (values, arrows), (expected, expected_arrows) = course(ours), course(lake)
    assert values == pytest.approx(expected, abs=1e-9)
    assert np.argwhere(arrows != expected_arrows).tolist() in ([], [[1, 2]])  # a tie

    env = gym.make(TABULAR_ID)
    np.random.seed(0)
    planned = Planner(env.unwrapped.P).policy_iteration(gamma=0.99)[2]
    learned = RL(env).q_learning(n_episodes=5000, seed=0)[0]
    result = evaluate({"planned": planned, "learned": learned}, TABULAR_ID, seeds=range(50))
    assert [each.regret for each in result.summary.agents] == pytest.approx([0, 0], abs=1e-9)
    assert 0.55 < TestEnv.test_env(env, n_iters=300, pi=planned, seed=0).mean() < 0.78
    assert run(algo="vi", env_id=TABULAR_ID).train["V"][0] == pytest.approx(2 / 3, abs=1e-4)
