"""What differs on Windows, against fakes of the calls that its documentation describes."""

import csv
import errno
import io
import os
import queue
import re
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tensorboard.backend.event_processing.io_wrapper import IsTensorFlowEventsFile

from ninja_agents.jobs import run_jobs
from ninja_agents.training import train
from ninja_agents.training.learner import Learner
from ninja_env.cli import main
from ninja_env.files import atomic_write, write_text
from ninja_env.processes.worker import Channel
from ninja_env.shell import shell_command
from tiny_runs import ROLLOUT, contents, same_weights, tiny


@pytest.fixture
def open_in_excel(monkeypatch):
    """A set of files that can be neither replaced nor moved."""
    held, replace = set(), os.replace

    def refusing(source, target):
        if any(path.exists() for path in held & {Path(source), Path(target)}):
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(source, target)

    monkeypatch.setattr(os, "replace", refusing)
    return held


def steps_in(path):
    with path.open(newline="") as file:
        return [int(row["steps"]) // ROLLOUT for row in csv.DictReader(file)]


def test_a_file_in_use_is_named_with_the_remedy_and_stays_whole(tmp_path, open_in_excel):
    write_text(tmp_path / "a.csv", "old")
    open_in_excel.add(tmp_path / "a.csv")
    with pytest.raises(PermissionError, match=r"close it.*a\.csv"):
        write_text(tmp_path / "a.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_training_goes_on_and_writes_the_file_later(tmp_path, open_in_excel, monkeypatch, capsys):
    learn = Learner.learn_rollout

    def close_excel_before_the_end(learner):
        if learner.steps == 5 * ROLLOUT:
            assert steps_in(tmp_path / "progress.csv") == [1]
            open_in_excel.clear()
        return learn(learner)

    monkeypatch.setattr(Learner, "learn_rollout", close_excel_before_the_end)
    open_in_excel.add(tmp_path / "progress.csv")
    run = train(tiny(validate_every=ROLLOUT), tmp_path)
    assert steps_in(run.progress) == [1, 2, 3, 4, 5, 6]
    assert capsys.readouterr().out.count("progress.csv is open in another program") == 1
    assert list(tmp_path.glob("progress*")) == [run.progress]


def test_a_file_that_stays_open_goes_under_another_name(tmp_path, open_in_excel, capsys):
    open_in_excel.add(tmp_path / "policy.safetensors")
    run = train(tiny(), tmp_path)
    assert str(tmp_path / "policy-1.safetensors") in capsys.readouterr().out
    whole = train(tiny(), tmp_path / "whole", quiet=True)
    assert same_weights(tmp_path / "policy-1.safetensors", whole.last_weights)
    assert not same_weights(run.last_weights, whole.last_weights)


def test_results_that_cannot_replace_the_earlier_ones_go_elsewhere(tmp_path, open_in_excel, capsys):
    command = ["evaluate", "random", "--set", "max_episode_steps=1", "--out", str(tmp_path)]
    assert main([*command, "--seeds", "1"]) == 0
    before = {path: raw for path, raw in contents(tmp_path).items() if ".resume" not in path.parts}
    open_in_excel.add(tmp_path / "summary.json")
    assert main([*command, "--seeds", "2"]) == 0
    out, err = capsys.readouterr()
    newer = tmp_path / "newer-1"
    assert f"summary.json is open in another program, so the results go to {newer}" in err
    assert out.endswith(f" in {newer}\n")
    assert "random,2," in (newer / "episodes.csv").read_text()
    assert str(newer / "replays") in (newer / "report.html").read_text("utf-8")
    assert all(path.read_bytes() == raw for path, raw in before.items())


@pytest.mark.parametrize("name", ["events.out.tfevents.1.ninja-env", "x" * 250])
def test_a_draft_has_a_short_name_that_tensorboard_ignores(name, tmp_path):
    with atomic_write(tmp_path / name):
        (draft,) = tmp_path.iterdir()
        assert not IsTensorFlowEventsFile(str(draft))
    assert [path.name for path in tmp_path.iterdir()] == [name]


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


def test_an_ordinary_command_reads_as_a_person_would_type_it():
    words = ["ninja-env", "train", "--out", r"C:\runs\maze-1", "--set", "size=9", r"My runs\a"]
    assert for_windows(words) == r'ninja-env train --out C:\runs\maze-1 --set size=9 "My runs\a"'


def test_waiting_for_a_worker_sleeps_where_ctrl_c_can_end_it(monkeypatch):
    answers, naps = iter([0, 0, 0, 9]), []
    winapi = SimpleNamespace(PeekNamedPipe=lambda handle: (next(answers), 0))
    reader = SimpleNamespace(fileno=lambda: 0, peek=lambda size: naps.append("read"))
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "_winapi", winapi)
        patch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
        patch.setattr(sys, "platform", "win32")
        patch.setattr("time.sleep", lambda seconds: naps.append("sleep"))
        Channel(reader, io.BytesIO()).wait()
    assert naps == ["sleep", "sleep", "sleep", "read"]


def test_waiting_for_jobs_always_has_a_timeout(monkeypatch):
    timeouts = []

    class Spy(queue.Queue):
        def get(self, timeout=None):
            timeouts.append(timeout)
            return super().get(timeout=timeout)

    monkeypatch.setattr("ninja_agents.jobs.SimpleQueue", Spy)
    assert sorted(run_jobs(range, [1, 2], workers=2)) == [0, 0, 1]
    assert 0 < max(timeouts) < 1
