"""The files that a person's play left behind under version 0.2.0 still open."""

import shutil

from ninja_env.app.preferences import Preferences
from ninja_env.replays import Replay, data_folder, read_save
from processes import TESTS

SAMPLES = TESTS / "samples" / "0.2.0"


def test_a_replay():
    replay = Replay.load(SAMPLES / "replay.json")
    assert (replay.setup.env_id, replay.setup.split, replay.seed) == ("Ninja/Keys-v0", "test", 3)
    assert (replay.verify(), replay.setup.changes()) == (("won", 43, 1.257), {})


def test_a_save():
    saved = read_save(SAMPLES / "save.json", "Ninja/Depths-v0")
    assert (saved.seed, saved.actions, saved.setup.is_usual) == (3, (0, 1, 2, 3), True)


def test_the_settings():
    data_folder().mkdir()
    shutil.copy(SAMPLES / "settings.json", data_folder())
    settings = Preferences().settings
    assert (settings.zoom, settings.sound, settings.game) == (2, False, "Ninja/Fog-v0")
