"""A `TextAgent` in an evaluation, and the manual's code."""

import csv
import json
import re
from pathlib import Path

import gymnasium as gym
import pytest

from ninja_agents import TextAgent
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID, TINY_ID
from processes import TESTS

PAGE = (TESTS.parent / "docs" / "language-models.md").read_text("utf-8")
SHORT = {"max_episode_steps": 3}
SCRIPT = """
from ninja_agents import TextAgent

def complete(prompt):
    return "Hmm, 迷路." if "Step 2" in prompt and "Step 3" not in prompt else "I will go up."

model = TextAgent(complete, model="m1")
"""


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def transcripts(folder):
    return list(map(json.loads, Path(folder, "transcripts.jsonl").read_text("utf-8").splitlines()))


def run_script(*flags, out):
    Path("model.py").write_text(SCRIPT, "utf-8")
    arguments = f"evaluate model.py random --seeds 0:2 --set max_episode_steps=3 --out {out}"
    assert main([*arguments.split(), *flags]) == 0
    return transcripts(out)


def test_the_command_counts_invalid_replies_and_keeps_the_transcripts(capsys):
    lines = run_script(out="out")
    assert [(each["agent"], each["seed"], each["step"], each["valid"]) for each in lines] == [
        ("model.py", seed, step, step != 2) for seed in range(2) for step in (1, 2, 3)
    ]
    env = gym.make(DEFAULT_ID, obs_mode="text", split="test", **SHORT)
    assert lines[3]["prompt"].startswith(env.unwrapped.instructions())
    assert env.reset(seed=1)[0] in lines[3]["prompt"]
    assert lines[1]["reply"] == "Hmm, 迷路."
    with Path("out/episodes.csv").open(newline="") as file:
        assert [row["invalid_replies"] for row in csv.DictReader(file)] == ["1", "1", "0", "0"]
    agents = json.loads(Path("out/summary.json").read_text())["agents"]
    assert [each["invalid_replies"] for each in agents] == [2, None]
    assert [each["model"] for each in agents] == [{"name": "m1", "history": 4, "chat": False}, None]
    watched = re.findall(
        r"ninja-env watch [^<]* (\S+)</code>", Path("out/report.html").read_text("utf-8")
    )
    assert {*watched} == {"random"}
    assert "invalid" in capsys.readouterr().out.lower()


@pytest.mark.parametrize(
    "flags", ["--isolate", pytest.param("--workers 2", marks=pytest.mark.slow)]
)
def test_another_process_has_the_same_conversation(flags):
    def start_of(lines):  # An isolated agent has another seed, so its random third step differs.
        return [
            (each["prompt"], each["reply"], each["valid"]) for each in lines if each["step"] < 3
        ]

    theirs = run_script(*flags.split(), out="theirs")
    assert len(theirs) == 6
    assert start_of(theirs) == start_of(run_script(out="ours"))


def test_on_tiny_its_decisions_are_judged():
    agent = TextAgent(lambda prompt: "up", name="mine")
    (row,) = evaluate(agent, TINY_ID, seeds=[1], settings=SHORT).rows
    assert (row.agent, row.regret) == ("mine", pytest.approx(row.optimum))
    assert [each["action"] for each in row.transcript] == list(row.actions)


def test_the_manuals_code_prints_what_it_says(capsys):
    first, second, *_ = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    exec(second, {})
    assert f"```text\n{capsys.readouterr().out}```" in PAGE
    exec(first.replace("range(3)", "range(1)"), {})
    assert transcripts("results")[0]["reply"] == "I will go up."


def test_the_manuals_replies_are_read_as_it_says():
    rows = re.findall(r"^\| `(.*)` \| (`up`|An error) \|$", PAGE, re.MULTILINE)
    parse_action = gym.make(DEFAULT_ID).unwrapped.parse_action
    assert len(rows) > 5
    for reply, result in rows:
        if result == "An error":
            with pytest.raises(SettingError):
                parse_action(reply)
        else:
            assert parse_action(reply) == 0


@pytest.mark.slow
@pytest.mark.filterwarnings("default")
def test_the_example_runs_a_real_model():
    example = TESTS.parent / "examples" / "language_model.py"
    arguments = f"--env {TINY_ID} --seeds 0:1 --set max_episode_steps=2 --out out"
    assert main(["evaluate", str(example), *arguments.split()]) == 0
    assert [each["valid"] for each in transcripts("out")] == [True, True]
