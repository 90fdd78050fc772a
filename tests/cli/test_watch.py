import subprocess
import sys

import pytest
from PIL import Image

from ninja_agents.evaluation import evaluate
from ninja_env.cli import main
from ninja_env.engine import DOWN
from ninja_env.envs.presets import PRESETS
from ninja_env.replays.replay import Replay
from ui.typing_ahead import type_ahead

SHORT = "--seed 3 --set max_episode_steps=5 --set enemies=0 --set traps=0"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def watch(options):
    return main(["watch", *options.split()])


@pytest.mark.parametrize("env_id", PRESETS)
def test_any_id_is_filmed_and_recorded(env_id, capsys):
    options = f"--env {env_id} --seed 3 --set max_episode_steps=3"
    assert watch(f"random {options} --gif new/a.gif --record a.json") == 0
    replay = Replay.load("a.json")
    assert (replay.setup.env_id, replay.setup.split, replay.seed) == (env_id, "test", 3)
    with Image.open("new/a.gif") as gif:
        assert gif.n_frames > 2 * replay.verify().steps + 2  # with frames between the steps
    assert "a.gif: seed 3." in capsys.readouterr().out


def test_a_gif_needs_no_display(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "none-at-all")
    command = [sys.executable, "-m", "ninja_env", "watch", "random", *SHORT.split()]
    window = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (window.returncode, "--gif" in window.stderr) == (2, True)
    subprocess.run([*command, "--gif=a.gif"], capture_output=True, check=True)
    assert (tmp_path / "a.gif").read_bytes().startswith(b"GIF89a")


@pytest.mark.parametrize("agent", ["random", "planner"])
def test_it_shows_the_episode_that_evaluate_plays_however_it_is_wound(agent):
    [row] = evaluate([agent], seeds=[3], settings={"max_episode_steps": 12}).rows
    type_ahead("right right left " * 12 + "right escape")
    assert watch(f"{agent} --seed 3 --set max_episode_steps=12 --record a.json") == 0
    assert Replay.load("a.json").actions == tuple(row.actions)


def test_without_a_seed_the_recording_has_the_one_that_was_drawn(capsys):
    type_ahead("right escape")
    assert watch("random --record a.json") == 0
    assert f"New game: seed {Replay.load('a.json').seed}." in capsys.readouterr().out


def test_a_recording_goes_on_after_a_take_over():
    type_ahead("right right t" + " down" * 4 + " escape")
    assert watch(f"beeline {SHORT} --record a.json") == 0
    replay = Replay.load("a.json")
    assert (replay.verify().steps, replay.actions[2:]) == (6, (DOWN,) * 4)


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("nobody --gif a.gif", "'nobody'"),
        ("random --gif a --record a", "its own file"),
        ("random --gif .", "directory"),
        ("random --gif a.gif --record a.json --set size=2", "size=2"),
        ("random --gif a.gif --set max_episode_steps=0", "max_episode_steps=0"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(capsys, tmp_path, options, named):
    assert watch(options) == 2
    message = capsys.readouterr().err
    assert message.count("Error:") == 1
    assert named in message
    assert list(tmp_path.iterdir()) == []
