import errno
import os
from unittest.mock import Mock

import pytest

from ninja_env.replays import Recorder
from ninja_env.replays.replay import Replay

SETTINGS = {"enemies": 0, "traps": 0, "max_episode_steps": 3}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


@pytest.fixture
def recorder(path):
    return Recorder(path, "Ninja/Maze-v0", SETTINGS)


def test_no_earlier_file_is_lost_and_none_is_doubled(recorder, path):
    path.write_text("notes")
    for actions in ([0], [1], [1]):
        recorder.keep(5, actions)
    assert sorted(file.stem for file in path.parent.iterdir()) == ["run", "run-1", "run-2"]
    assert path.with_name("run-1.json").read_text() == "notes"
    assert Replay.load(path.with_name("run-2.json")).actions == (0,)
    assert Replay.load(path).actions == (1,)


@pytest.mark.parametrize(("steps", "limit"), [(3, 3), (4, -1)])
def test_a_game_played_past_the_step_limit_says_so(recorder, path, steps, limit):
    recorder.keep(5, [0] * steps)
    replay = Replay.load(path)
    assert (replay.verify().steps, replay.setup.settings["max_episode_steps"]) == (steps, limit)


def test_on_a_full_disk_the_terminal_gets_the_replay(recorder, path, monkeypatch, capsys):
    def fill_up(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(OSError, match="No space"):
        recorder.keep(5, [0])
    assert Replay.record("Ninja/Maze-v0", SETTINGS, 5, [0]).to_json() in capsys.readouterr().err
    assert list(path.parent.iterdir()) == []


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space"), KeyboardInterrupt()])
def test_a_write_that_fails_leaves_the_folder_as_it_was(recorder, path, monkeypatch, failure):
    path.write_text("notes")
    monkeypatch.setattr(os, "fsync", Mock(side_effect=failure))
    with pytest.raises(type(failure)):
        recorder.keep(5, [0])
    assert [(file, file.read_text()) for file in path.parent.iterdir()] == [(path, "notes")]


def test_the_draft_of_a_killed_write_is_cleared_away(path):
    path.with_name(".run.json.0123abcd.part").touch()
    Recorder(path, "Ninja/Maze-v0", SETTINGS)
    assert list(path.parent.iterdir()) == []
