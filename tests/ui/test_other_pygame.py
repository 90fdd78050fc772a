"""The package pygame, installed over pygame-ce."""

import sys
from types import ModuleType

import pytest

from ninja_env.cli import main

MEND = "python -m pip uninstall -y pygame pygame-ce\n  python -m pip install pygame-ce"


@pytest.fixture(autouse=True)
def _other_pygame(monkeypatch, tmp_path):
    """Make the modules that draw load afresh, and find a pygame that is not pygame-ce."""
    import pygame

    other = ModuleType("pygame")
    other.__spec__ = pygame.__spec__
    monkeypatch.setitem(sys.modules, "pygame", other)
    for name in list(sys.modules):
        if name.startswith(("ninja_env.ui", "ninja_env.app", "ninja_env.replays.films")):
            monkeypatch.delitem(sys.modules, name)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", ["play", "watch beeline --gif run.gif"])
def test_a_command_that_draws_gives_the_two_commands(command, capsys, tmp_path):
    assert main(command.split()) == 2
    assert MEND in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []


def test_the_report_is_written_without_its_films(tmp_path):
    assert main(["evaluate", "random", "--env=Ninja/Tiny-v0", "--seeds=1,2,3", "--out=out"]) == 0
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert MEND in page
    assert "The move that cost most" in page
    assert "image/gif" not in page
