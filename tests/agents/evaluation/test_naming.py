"""The ways to list, name and group agents."""

import random
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
from ninja_agents.evaluation import evaluate
from ninja_agents.trained import pretrained_path
from ninja_env import SettingError

SEEDS = range(4)


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.path", [*sys.path])


def script(path, text="def act(obs):\n    return 1\n"):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def first_actions(agents):
    return {row.agent: row.actions[0] for row in evaluate(agents, seeds=[0]).rows}


def test_agents_with_one_name_are_runs_of_one_method():
    for name in ("runs/seed-0.py", "runs/seed-1.py", "a.py", "b.py"):
        script(name)
    summary = evaluate(
        ["ppo=runs/seed-*", "dqn=a.py", "dqn=b.py", "walk=beeline"], seeds=SEEDS
    ).summary
    runs = [str(Path("runs", f"seed-{seed}.py")) for seed in (0, 1)]
    assert [agent.name for agent in summary.agents] == [*runs, "a.py", "b.py", "walk"]
    assert [method.runs for method in summary.methods][:2] == [runs, ["a.py", "b.py"]]


def test_a_mapping_names_an_agent_or_a_list_of_them():
    agents = {"up": lambda obs: 0, "pair": [lambda obs: 1, lambda obs: 2]}
    assert first_actions(agents) == {"up": 0, "pair 1": 1, "pair 2": 2}


def test_a_path_with_an_equals_sign_or_brackets_keeps_its_meaning():
    for name in ("lr=0.01/policy.safetensors", "run[1].safetensors", "run1.safetensors"):
        Path(name).parent.mkdir(exist_ok=True)
        shutil.copy(pretrained_path("Ninja/Maze-v0"), name)
    assert list(first_actions(["lr=0.01", "run[1].safetensors"])) == [
        "lr=0.01",
        "run[1].safetensors",
    ]


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ({"ppo": []}, "'ppo' has no agent"),
        ({"": "random"}, "cannot name an agent"),
        (["ppo=runs/seed-*"], r"no agent 'runs/seed-\*'"),
        (["a=random", "a=random"], "listed 2 times"),
        ([3], "3 is no agent"),
    ],
)
def test_a_wrong_list_is_explained(agents, message):
    with pytest.raises(SettingError, match=message):
        evaluate(agents, seeds=SEEDS)


def test_a_python_file_is_an_agent():
    script("ada/agent.py", "def helper():\n    pass\ndef act(obs):\n    return 1\n")
    script("bob/agent.py", "from math import sin\nclass Mine:\n    def __call__(self, o): return 2")
    script("random.py", "def left(obs):\n    return 3\ndef up(obs):\n    return 0\n")
    agents = ["ada/agent.py", "bob/agent.py", "random.py:left", "random.py:up"]
    assert list(first_actions(agents).values()) == [1, 2, 3, 0]
    with pytest.raises(SettingError, match=r"defines left, up.*random\.py:up"):
        evaluate(["random.py"], seeds=SEEDS)


@pytest.mark.parametrize("workers", [1, 2])
def test_each_file_imports_the_modules_of_its_own_folder(workers):
    text = "import utils.early\ndef act(obs):\n    import late\n    return utils.early.N + late.N"
    for folder, number in (("ada", 0), ("bob", 1)):
        script(f"{folder}/agent.py", text)
        script(f"{folder}/utils/early.py", f"N = {number}")
        script(f"{folder}/late.py", f"N = {2 * number}")
    evaluation = evaluate(["ada/agent.py", "bob/agent.py"], seeds=[0], workers=workers)
    assert [row.actions[0] for row in evaluation.rows] == [0, 3]


def test_a_script_with_settings_and_options_is_an_agent():
    lines = (
        "import argparse, dataclasses",
        "argparse.ArgumentParser().parse_args()",
        "@dataclasses.dataclass\nclass Config:\n    move: int = 2",
        "def distance(a, b): pass",
        "def choose(obs): return Config().move",
        "def main(): input()",
        "if __name__ == '__main__': main()",
    )
    script("mine.py", "\n".join(lines))
    arguments = [*sys.argv]
    assert first_actions("mine.py") == {"mine.py": 2}
    assert sys.argv == arguments


@pytest.mark.parametrize("options", [{}, {"sweep": {"size": [11]}}])
def test_a_script_that_changes_to_its_own_folder_misleads_nobody_else(options, tmp_path):
    text = "import os\nos.chdir(os.path.dirname(__file__))\nact = lambda obs: os.path.getsize('n')"
    script("ada/agent.py", text)
    script("ada/n", "ab")
    script("bob/agent.py")
    result = evaluate(["ada/agent.py", "bob/agent.py"], seeds=[0], **options)
    rows = (result.evaluations["size=11"] if options else result).rows
    assert [row.actions[0] for row in rows] == [2, 1]
    assert Path.cwd() == tmp_path


def test_an_agent_that_can_be_iterated_is_one_agent():
    class Layers(list):
        def __call__(self, obs):
            return 2

    assert first_actions(Layers([abs, abs])) == {"Layers": 2}


@pytest.mark.parametrize("kept", ["a log", ["a prompt"], None])
def test_an_agents_own_kind_of_transcript_is_left_alone(kept):
    class Reader:
        obs_mode, transcript = "text", kept

        def __call__(self, obs):
            return 0

    (row,) = evaluate(Reader, seeds=[0], settings={"max_episode_steps": 2}).rows
    assert (row.steps, row.invalid_replies) == (2, 0)


def test_a_python_file_may_be_saved_as_windows_saves_it():
    Path("agent.py").write_bytes("def act(obs):  # é\r\n    return 2\r\n".encode("utf-8-sig"))
    assert first_actions("agent.py") == {"agent.py": 2}


def test_a_loaded_baseline_reads_the_env_that_is_played():
    other = gym.make("Ninja/Maze-v0")
    other.reset(seed=99)
    agents = {"loaded": ninja_agents.load("beeline", other), "word": "beeline"}
    loaded, word = evaluate(agents, seeds=SEEDS).rows_by_agent.values()
    assert [row.actions for row in loaded] == [row.actions for row in word]
    assert any(row.won for row in loaded)


def test_a_function_that_holds_such_a_baseline_gets_a_warning():
    other = gym.make("Ninja/Maze-v0")
    other.reset(seed=99)
    beeline = ninja_agents.load("beeline", other)
    with pytest.warns(UserWarning, match="holds an env of its own"):
        evaluate(lambda obs: beeline.predict(obs)[0], seeds=[0])


def test_the_callers_generators_are_left_as_they_were():
    import torch

    def draws(between):
        random.seed(1), np.random.seed(2), torch.manual_seed(3)
        between()
        return random.random(), np.random.random(), torch.rand(1).item()

    assert draws(lambda: evaluate(lambda obs: random.randrange(4), seeds=SEEDS)) == draws(tuple)


def test_progress_counts_every_episode(capsys):
    evaluate(["random", "beeline"], seeds=SEEDS, progress=True)
    assert capsys.readouterr().err.endswith("Played 8 of 8 episodes\n")
