"""``--gif`` and ``--png`` replace only the pictures that ninja-env wrote."""

from pathlib import Path

import pytest
from PIL import Image

from ninja_env.cli import main
from processes import TESTS

COMMANDS = [
    ["watch", "random", "--seed=1", "--set=max_episode_steps=1", "--gif", "a.gif"],
    ["replay", str(TESTS / "samples" / "0.2.0" / "save.json"), "--gif", "a.gif"],
    ["solve", "--level=row.txt", "--png", "a.png"],
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("row.txt").write_text("@.>\n")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_replaces_an_empty_file_and_then_its_own_picture(command):
    Path(command[-1]).touch()
    assert (main(command), main(command)) == (0, 0)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_users_own_picture_is_kept(command, capsys):
    Image.new("RGB", (4, 4)).save(path := Path(command[-1]))
    content = path.read_bytes()
    assert (main(command), path.read_bytes()) == (2, content)
    assert "give another name, or delete that file first" in capsys.readouterr().err


@pytest.mark.posix
@pytest.mark.parametrize("option", ["--gif", "--record"])
def test_a_link_that_leads_nowhere_is_kept(option):
    Path("link").symlink_to("unmounted/file")
    assert main([*COMMANDS[0], option, "link"]) == 2
    assert Path("link").is_symlink()


@pytest.mark.parametrize("command", COMMANDS)
def test_no_picture_is_written_under_the_name_of_another_format(command, capsys):
    assert (main([*command[:-1], "a.mp4"]), Path("a.mp4").exists()) == (2, False)
    assert f"use {command[-1]}" in capsys.readouterr().err
