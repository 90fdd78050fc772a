"""What a student does first, by the installed command. Each script in this folder runs these."""

import csv
import importlib.util
import json
import subprocess
import sysconfig
from importlib.resources import files
from pathlib import Path

import pytest
from PIL import Image

from ninja_env.cli import main
from ninja_env.engine import DOWN, UP
from ninja_env.replays.replay import Replay
from ui.typing_ahead import type_ahead

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _in_a_students_folder(tmp_path, monkeypatch):
    folder = tmp_path / "Zoë's work"
    folder.mkdir()
    monkeypatch.chdir(folder)


def ninja_env(words, status=0):
    command = [Path(sysconfig.get_path("scripts"), "ninja-env"), *words.split()]
    done = subprocess.run(command, capture_output=True, timeout=1200, check=False)
    assert done.returncode == status, (done.stdout + done.stderr).decode(errors="replace")


def rows(path):
    with Path(path).open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def agents_in(folder):
    return json.loads(Path(folder, "summary.json").read_text("utf-8"))["agents"]


def test_workers_evaluate_as_one_process_does():
    for workers in (1, 2):
        ninja_env(f"evaluate pretrained --seeds 0:20 --workers {workers} --out by-{workers}")
    assert rows("by-2/episodes.csv") == rows("by-1/episodes.csv")
    assert agents_in("by-2")[0]["win_rate"] > 0.5
    assert "Win rates" in Path("by-2/report.html").read_text("utf-8")


def test_grading_marks_those_that_play_fail_and_hang():
    Path("class").mkdir()
    weights = files("ninja_agents.trained") / "shipped" / "Ninja-Maze-v0.safetensors"
    Path("class/plays.safetensors").write_bytes(weights.read_bytes())
    Path("class/fails.py").write_text("def act(obs): raise ValueError('→')", "utf-8")
    Path("class/hangs.py").write_text("def act(obs):\n    while True: pass")
    ninja_env("grade class --seeds 0:2 --move-seconds 5 --out marks", status=1)
    marks = {
        Path(row["submission"]).stem: float(row["win_rate"]) for row in rows("marks/marks.csv")
    }
    assert marks["fails"] == marks["hangs"] == 0 < marks["plays"]
    assert len(list(Path("marks/feedback").glob("*.html"))) == 3


def test_keys_are_played_and_recorded():
    type_ahead("up down escape")
    assert main(["play", "--seed", "4", "--record", "game.json"]) == 0
    assert Replay.load("game.json").actions == (UP, DOWN)


def test_an_agent_is_filmed():
    ninja_env("watch pretrained --seed 0 --gif agent.gif")
    with Image.open("agent.gif") as film:
        assert film.n_frames > 10


@pytest.mark.skipif(not importlib.util.find_spec("torch"), reason="needs torch")
def test_two_cores_train_an_agent_that_can_be_evaluated():
    ninja_env("train --steps 4096 --num-envs 64 --validation-episodes 10 --cores 2 --out run")
    ninja_env("evaluate run run/model.zip --seeds 0:5 --out mine")
    assert [agent["episodes"] for agent in agents_in("mine")] == [5, 5]
