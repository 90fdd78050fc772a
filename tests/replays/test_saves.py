import signal
from pathlib import Path
from unittest.mock import Mock

import click
import pytest

from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.cli import main
from ninja_env.engine import DOWN, RIGHT, STAY
from ninja_env.replays import saves
from ninja_env.replays.replay import Replay
from ninja_env.replays.saves import usual_save
from ui.typing_ahead import type_ahead

DEPTHS = "Ninja/Depths-v0"


def play(keys, *options, env_id=DEPTHS):
    type_ahead(f"{keys} escape")
    return main(["play", f"--env={env_id}", *options])


def saved_games():
    folder = usual_save(DEPTHS).parent
    return {file.name: Replay.load(file).actions for file in folder.glob("*")}


def test_a_game_is_saved_on_quitting_and_goes_on_with_its_own_settings():
    assert play("right down", "--seed=1", "--set=sight=3") == 0
    assert play("space") == 0
    assert saved_games() == {"Ninja-Depths-v0.json": (RIGHT, DOWN, STAY)}
    replay = Replay.load(usual_save(DEPTHS))
    assert (replay.seed, replay.setup.settings["sight"], replay.verify().steps) == (1, 3, 3)


def test_a_game_saved_in_the_released_place_goes_on_there():
    released = Path(click.get_app_dir("ninja-env"), "Ninja-Depths-v0.json")
    usual = usual_save(DEPTHS)
    assert usual != released
    play("right", "--seed=1", f"--save={released}")
    assert play("down") == 0
    assert Replay.load(released).actions == (RIGHT, DOWN)
    assert not usual.exists()


def test_another_game_does_not_overwrite_it():
    play("right", "--seed=1")
    play("down", "--seed=1")
    assert saved_games() == {"Ninja-Depths-v0-1.json": (RIGHT,), "Ninja-Depths-v0.json": (DOWN,)}


def test_looking_at_a_new_game_leaves_the_save_alone():
    play("right", "--seed=1")
    play("h h", "--seed=2")
    assert saved_games() == {"Ninja-Depths-v0.json": (RIGHT,)}


def test_the_save_goes_when_its_game_ends_and_only_then(tmp_path):
    save, maze = tmp_path / "hall.json", "Ninja/Maze-v0"
    play("right", f"--save={save}", "--set=level=#@..>#", env_id=maze)
    play("right", f"--save={save}", "--set=level=#@>#", env_id=maze)
    assert Replay.load(save).actions == (RIGHT,)
    play("right right", f"--save={save}", env_id=maze)
    assert list(tmp_path.iterdir()) == []


def test_a_short_game_is_not_saved_unasked():
    play("right", "--seed=1", env_id="Ninja/Maze-v0")
    assert not usual_save(DEPTHS).parent.exists()


@pytest.mark.parametrize(
    "damage", [lambda text: text[:-9], lambda text: text.replace('"seed": 1', '"seed": 2')]
)
def test_a_damaged_save_is_named_and_kept(damage, capsys):
    play("right", "--seed=1")
    save = usual_save(DEPTHS)
    save.write_text(damaged := damage(save.read_text()))
    assert play("right") == 2
    message = capsys.readouterr().err
    assert str(save) in message
    assert f"--env {DEPTHS} --seed" in message
    play("down", "--seed=1")
    assert save.with_stem("Ninja-Depths-v0-1").read_text() == damaged


def test_the_save_and_the_recording_need_a_file_each(tmp_path, capsys):
    assert play("", f"--save={tmp_path}/a.json", f"--record={tmp_path}/a.json") == 2
    assert "its own file" in capsys.readouterr().err


def test_the_same_command_again_goes_on(tmp_path):
    options = [f"--save={tmp_path}/hall.json", "--set=level=#@...>#", "--set=view=5"]
    for _ in range(2):
        play("right", *options, env_id="Ninja/Maze-v0")
    assert [Replay.load(file).actions for file in tmp_path.iterdir()] == [(RIGHT, RIGHT)]


def test_a_continued_game_is_not_called_new(capsys):
    play("right", "--seed=1")
    capsys.readouterr()
    play("")
    assert "At step 1: seed 1." in capsys.readouterr().out.splitlines()


@pytest.mark.parametrize("name", ["SIGTERM", pytest.param("SIGHUP", marks=pytest.mark.posix)])
def test_a_closed_terminal_saves_even_though_nothing_can_be_printed(monkeypatch, name):
    def hang_up(*_):
        monkeypatch.setattr(saves, "print", Mock(side_effect=OSError), raising=False)
        assert signal.getsignal(getattr(signal, name)) is not signal.SIG_DFL
        signal.raise_signal(getattr(signal, name))

    play("right", "--seed=1")
    before = signal.signal(getattr(signal, name), signal.SIG_DFL)
    monkeypatch.setattr(KeyboardPlay, "_open_help", hang_up)
    try:
        assert play("down h", "--seed=1") == 130
        assert signal.getsignal(getattr(signal, name)) is signal.SIG_DFL
    finally:
        signal.signal(getattr(signal, name), before)
    assert saved_games() == {"Ninja-Depths-v0-1.json": (RIGHT,), "Ninja-Depths-v0.json": (DOWN,)}


def test_a_save_that_cannot_be_written_is_refused_before_the_game(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["play", f"--save={tmp_path}/file/game.json"]) == 2
    assert "pass --save FILE" in capsys.readouterr().err
