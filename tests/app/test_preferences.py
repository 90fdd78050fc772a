"""Settings that are remembered."""

import json

import pytest

from ninja_env.app.preferences import Preferences, Settings
from ninja_env.replays import data_folder
from ninja_env.ui import KeyPressed


@pytest.fixture
def path():
    data_folder().mkdir()
    return data_folder() / "settings.json"


def test_each_change_is_remembered_at_once(path):
    preferences = Preferences()
    for key in "+mv":
        preferences.handle(KeyPressed(key))
    later = Preferences()
    assert later.settings == Settings(version=1, zoom=1, minimap=False, sound=False)
    assert json.loads(path.read_text())["version"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_of_version_1_opens_as_any_editor_saves_it(path, encoding):
    path.write_text('{"version": 1,\r\n"zoom": -2, "animation": false}', encoding)
    assert Preferences().settings == Settings(version=1, zoom=-2, animation=False)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"\xff\x00\xfe",
        b"[]",
        b'{"version": 1, "zoom"',
        b'{"version": 1, "zoom": 99}',
        b'{"version": 1, "sound": "no"}',
        b'{"version": 2, "zoom": 2}',
        b'{"version": 1, "x": ' + b"[" * 90_000,
    ],
    ids=range(8),
)
def test_a_damaged_file_is_named_and_left_alone(path, capsys, content):
    path.write_bytes(content)
    preferences = Preferences()
    preferences.handle(KeyPressed("+"))
    assert (preferences.settings, path.read_bytes()) == (Settings(version=1, zoom=1), content)
    assert f"mend or delete {path}" in capsys.readouterr().out


def test_the_advice_for_an_empty_file_works(path, capsys):
    path.touch()
    Preferences()
    assert f"{path} is empty: delete it." in capsys.readouterr().out
    path.unlink()
    Preferences().handle(KeyPressed("+"))
    assert Preferences().settings.zoom == 1


def test_a_folder_that_cannot_be_written_is_reported_once(capsys):
    data_folder().touch()
    preferences = Preferences()
    for key in "++":
        preferences.handle(KeyPressed(key))
    assert preferences.settings.zoom == 2
    assert capsys.readouterr().out.count("not remembered") == 1
