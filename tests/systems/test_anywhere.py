"""What must hold on every system."""

import os
import re
import shlex
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.io_wrapper import IsTensorFlowEventsFile

from ninja_env import fallback
from ninja_env.files import atomic_write
from ninja_env.shell import shell_command


@pytest.mark.parametrize("name", ["events.out.tfevents.1.ninja-env", "x" * 250])
def test_a_draft_has_a_short_name_that_tensorboard_ignores(name, tmp_path):
    with atomic_write(tmp_path / name):
        (draft,) = tmp_path.iterdir()
        assert not IsTensorFlowEventsFile(str(draft))
    assert [path.name for path in tmp_path.iterdir()] == [name]


# Wine's cmd.exe keeps the carets that Microsoft's removes, so it cannot replace this model.
def as_cmd_passes_it(line):
    """The line after cmd.exe has read it. Anything that it would act on fails the test."""
    assert all(name.endswith("^") for name in re.findall(r"(?=%([^%]*)%)", line))
    passed, quoted, characters = "", False, iter(line)
    for character in characters:
        quoted ^= character == '"'
        assert quoted or character not in "&|<>()"
        passed += next(characters) if character == "^" and not quoted else character
    return passed


def as_the_c_runtime_splits_it(line):
    """Microsoft's rules for parsing a C program's command line."""
    words, word, quoted = [], None, False
    tokens = re.findall(r'\\*"|.', line)[::-1]
    while tokens:
        token = tokens.pop()
        if token in " \t" and not quoted:
            words, word = words + [word] * (word is not None), None
        elif not token.endswith('"'):
            word = (word or "") + token
        else:
            pairs, is_escaped = divmod(len(token) - 1, 2)
            is_doubled = not is_escaped and quoted and tokens[-1:] == ['"'] and tokens.pop()
            word = (word or "") + "\\" * pairs + '"' * bool(is_escaped or is_doubled)
            quoted ^= not (is_escaped or is_doubled)
    return words + [word] * (word is not None)


def for_windows(words):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        return shell_command(words)


@given(st.lists(st.text(" \"\\%^&|<>(),;=!'$a", max_size=12), min_size=1, max_size=4))
def test_a_pasted_command_gives_back_its_words(words):
    assert as_the_c_runtime_splits_it(as_cmd_passes_it(for_windows(words))) == words
    if sys.platform != "win32":
        assert shlex.split(shell_command(words)) == words


@pytest.fixture
def note(tmp_path, monkeypatch):
    monkeypatch.setattr("platformdirs.user_cache_path", lambda *_: tmp_path / "cache" / "ours")
    monkeypatch.setattr(fallback, "NOTE", tmp_path / "note.txt")
    return fallback.NOTE


def test_a_failed_compilation_is_explained_once_for_each_install(note, capsys):
    def said():
        fallback.explain_once()
        return capsys.readouterr().err

    assert said() == ""
    note.write_text("Cause and cure.\n")
    for installed_at in (1000, 2000):
        os.utime(note, (installed_at, installed_at))
        assert said().startswith("Cause and cure.\n")
        assert said() == ""


def test_it_is_explained_where_that_cannot_be_remembered(note, tmp_path, capsys):
    (tmp_path / "cache").write_text("not a folder")
    note.write_text("Cause and cure.\n")
    fallback.explain_once()
    assert "Cause and cure." in capsys.readouterr().err
