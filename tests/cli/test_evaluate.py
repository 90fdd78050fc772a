"""``ninja-env evaluate`` and its examples."""

import csv
import json
import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from ninja_agents.trained import pretrained_path
from ninja_env.cli import main
from ninja_env.replays.replay import Replay

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)


def test_the_table_the_files_and_the_replays_agree(capsys):
    arguments = "beeline --seeds 3,8,20:22 --split validation --greedy --set size=11"
    assert main(["evaluate", *arguments.split(), "--out", "new/out", "--replays"]) == 0
    with Path("new/out/episodes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert list(rows[0])[:5] == ["agent", "seed", "outcome", "steps", "return"]
    assert [row["seed"] for row in rows] == ["3", "8", "20", "21"]
    for row in rows:
        replay = Replay.load(f"new/out/replays/1-beeline-seed-{row['seed']}.json")
        total = pytest.approx(float(row["return"]), abs=1e-5)
        assert replay.verify() == (row["outcome"], int(row["steps"]), total)

    summary = json.loads(Path("new/out/summary.json").read_text())
    recorded = [summary[key] for key in ("seeds", "split", "sampling")]
    assert recorded == ["3,8,20:22", "validation", "greedy"]
    assert summary["settings"]["size"] == 11
    (agent,) = summary["agents"]
    rate = sum(row["outcome"] == "won" for row in rows) / 4
    assert (agent["name"], agent["episodes"], agent["win_rate"]) == ("beeline", 4, rate)
    assert agent["win_rate_ci"][0] <= rate <= agent["win_rate_ci"][1]
    lines = capsys.readouterr().out.splitlines()
    assert ["beeline", "*", f"{rate:.1%}"] in [line.split()[:3] for line in lines]
    assert Path("new/out/report.html").is_file()


def test_nothing_is_written_unasked(capsys):
    Path("seeds.txt").write_text("4\n9\n")
    assert main(["evaluate", "random", "--seeds", "seeds.txt"]) == 0
    assert "2 test seeds, sampled" in capsys.readouterr().out
    assert [path.name for path in Path().iterdir()] == ["seeds.txt"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "AGENT"),
        ("beelin", "no agent 'beelin'"),
        ("random random", "listed 2 times"),
        ("no_such_module:act", "No module named 'no_such_module'"),
        ("random --env Ninja/Mase-v0", "Did you mean 'Ninja/Maze-v0'"),
        ("random --seeds 9:3", "range 9:3 is empty"),
        ("random --seeds file", "line 1: 'text' is not a seed"),
        ("random --workers 0", "workers=0"),
        ("random --set size=2", "size=2"),
        ("random --set sise=21", "sise"),
        ("random --set id=3", "Unknown keyword 'id'"),
        ("random --set max_episode_steps=-1", "max_episode_steps=-1"),
        ("random --split test --set split=train", "drop one"),
        ("random --replays", "add --out DIR"),
        ("random --out file", "is a file"),
        ("random --out file/out", "not a writable folder"),
        ("random --ray head", "write HOST:PORT"),
    ],
)
def test_a_mistake_gets_one_message_before_anything_is_played(arguments, message, capsys):
    Path("file").write_text("text")
    assert main(["evaluate", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert message in printed.err
    assert (printed.out, printed.err.count("Error:")) == ("", 1)


def test_the_example_agent_plays_on_workers():
    shutil.copy(EXAMPLES / "my_agent.py", ".")
    arguments = "evaluate my_agent:act --seeds 0:20 --workers 2 --set max_episode_steps=1"
    lines = python("-m", "ninja_env", *arguments.split()).stdout.splitlines()
    assert lines[-1].split()[:2] == ["my_agent:act", "0.0%"]


def test_a_table_loads_no_heavy_library():
    code = (
        "import sys; from ninja_env.cli import main; main(['evaluate', 'random', '--seeds', '0'])\n"
        "print({'torch', 'ray', 'pygame', 'matplotlib', 'scipy.stats'} & set(sys.modules))"
    )
    assert python("-c", code).stdout.splitlines()[-1] == "set()"


@pytest.mark.slow
def test_the_example_script_writes_a_report():
    assert "beeline lost on seeds" in python(EXAMPLES / "evaluate.py").stdout
    assert "Worst failures" in Path("runs/evaluation/report.html").read_text("utf-8")


def test_a_failed_agent_is_named_and_the_others_go_on(capsys):
    Path("bad.py").write_text("def act(obs):\n    return {}['key']\n")
    assert main(["evaluate", "bad.py", "typo", "beeline", "--seeds", "5", "--out", "out"]) == 1
    err = capsys.readouterr().err
    assert "bad.py: raised KeyError, on seed 5\nTraceback" in err
    assert "typo could not be loaded" in err
    with Path("out/episodes.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["outcome"] == "error" for row in rows] == [True, False]
    assert rows[0]["error"].endswith("KeyError: 'key'")
    assert "KeyError" in Path("out/report.html").read_text("utf-8")


def test_a_lone_agent_that_does_not_fit_gets_one_line(capsys):
    shutil.copy(pretrained_path("Ninja/Arena-v0"), "arena.safetensors")
    assert main(["evaluate", "arena.safetensors", "--env", "Ninja/Maze-v0", "--seeds", "0:3"]) == 2
    out, err = capsys.readouterr()
    assert (out, len(err.splitlines())) == ("", 1)


def test_the_results_are_saved_before_they_are_shown(monkeypatch):
    def closed_pipe(*_):
        raise BrokenPipeError

    monkeypatch.setattr("ninja_agents.evaluation.report.markup.print_tables", closed_pipe)
    with suppress(BrokenPipeError, SystemExit):
        main(["evaluate", "random", "--seeds", "0", "--set", "max_episode_steps=1", "--out", "d"])
    assert Path("d/episodes.csv").read_text().count("\n") == 2


@pytest.mark.posix
def test_an_agent_that_prints_is_not_blamed_for_a_closed_pipe():
    Path("a.py").write_text("def act(obs):\n    print('up', flush=True)\n    return 0\n")
    reader, writer = os.pipe()
    os.close(reader)
    words = "evaluate a.py --seeds 0 --set max_episode_steps=1 --out d"
    subprocess.run([sys.executable, "-m", "ninja_env", *words.split()], stdout=writer, check=False)
    os.close(writer)
    assert "a.py,0,timeout" in Path("d/episodes.csv").read_text()
