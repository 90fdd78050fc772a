"""Saving as the game goes. A test that never lets the session finish stands for a killed one."""

import errno
import os
import threading
from unittest.mock import Mock

import pytest

from ninja_env.app.session import AUTOSAVE_S
from ninja_env.engine import DOWN, LEFT, RIGHT, STAY
from ninja_env.replays import Replay, Transcript, read_save
from ninja_env.replays.trajectory import Playthrough
from sessions import Sitting, actions_of

DEPTHS, MAZE = "Ninja/Depths-v0", "Ninja/Maze-v0"


@pytest.fixture
def save(tmp_path):
    return tmp_path / "game.json"


@pytest.fixture
def sitting(save):
    with Sitting(DEPTHS, 1, save) as sitting:
        yield sitting


def saved(folder):
    return {file.name: Replay.load(file).actions for file in folder.iterdir()}


def test_the_last_moves_are_saved_soon_after_the_player_stops(sitting, save):
    sitting.tap("right", "down")
    sitting.wait(AUTOSAVE_S - 0.1)
    assert not save.exists()
    sitting.wait(0.2)
    assert read_save(save, DEPTHS).actions == (RIGHT, DOWN)
    sitting.tap("space", "p")
    sitting.wait(AUTOSAVE_S + 0.1)
    assert saved(save.parent) == {"game.json": (RIGHT, DOWN, STAY)}
    assert read_save(save, DEPTHS).verify().steps == 3


def test_a_new_floor_is_saved_at_once(sitting, save):
    for action in actions_of("planner", DEPTHS, 1):
        if sitting.game.floor == 1:
            sitting.driver.play(action)
    sitting.wait(0.001)
    assert len(read_save(save, DEPTHS).actions) == sitting.game.steps


def test_a_save_plays_only_the_new_moves_and_does_not_wait_for_the_disk(sitting, save, monkeypatch):
    sitting.tap(*["space"] * 20)
    sitting.wait()
    describe, disk = Mock(wraps=Playthrough._describe), threading.Event()
    monkeypatch.setattr(
        Playthrough, "_describe", lambda episode, reward: describe(episode, reward=reward)
    )
    monkeypatch.setattr(os, "fsync", lambda _: disk.wait(60))
    for key in ("right", "left"):
        sitting.tap(key)
        sitting.now += AUTOSAVE_S + 0.1
        sitting.driver.advance()
    assert (describe.call_count, len(Replay.load(save).actions)) == (1, 20)
    disk.set()
    sitting.wait()
    assert Replay.load(save).actions[20:] == (RIGHT, LEFT)


def test_a_failed_save_is_reported_and_tried_again(sitting, save, monkeypatch):
    with monkeypatch.context() as patch:
        # On Windows this is the error while another program has the file open.
        patch.setattr(os, "replace", Mock(side_effect=PermissionError(errno.EACCES, "Denied")))
        sitting.tap("right")
        sitting.wait(2 * AUTOSAVE_S + 0.1)
        assert "The game could not be saved: Denied." in sitting.log
    sitting.wait()
    assert saved(save.parent) == {"game.json": (RIGHT,)}


def test_two_windows_lose_neither_game(sitting, save):
    with Sitting(DEPTHS, 2, save) as other:
        for each, key in ((sitting, "right"), (other, "space"), (sitting, "down")):
            each.tap(key)
            each.wait()
    assert {(RIGHT, DOWN), (STAY,)} <= set(saved(save.parent).values())


def test_the_earlier_game_comes_back_when_a_later_one_has_ended(save):
    Replay.record(MAZE, {}, 7, [RIGHT]).save(save)
    with Sitting(MAZE, 1, save, level="#@.>#") as sitting:
        sitting.tap("right")
        sitting.wait()
        assert sorted(saved(save.parent)) == ["game-1.json", "game.json"]
        sitting.tap("right")
    assert [Replay.load(file).seed for file in (save, *save.parent.iterdir())] == [7, 7]


def test_a_transcript_gives_the_replay_that_recording_would():
    transcript = Transcript(MAZE, {"enemies": 1})
    games = [(1, [0, 1]), (1, [0, 1, 2, 3]), (1, [0, 2]), (2, [0, 2]), (2, [0, 2])]
    later = [transcript.follow(seed, actions) for seed, actions in games]
    settings = {"enemies": 1, "max_episode_steps": -1}
    assert [each() for each in later] == [Replay.record(MAZE, settings, *game) for game in games]
