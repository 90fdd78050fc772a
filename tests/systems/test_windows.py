"""What differs on Windows. `make test-windows` runs this under Wine."""

import csv
import ctypes
import io
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest

if sys.platform != "win32":
    pytest.skip("needs Windows", allow_module_level=True)

from ninja_agents.jobs import run_jobs
from ninja_agents.training import train
from ninja_agents.training.learner import Learner
from ninja_env.cli import main
from ninja_env.files import write_text
from ninja_env.processes.worker import Channel
from ninja_env.shell import shell_command
from tiny_runs import ROLLOUT, contents, same_weights, tiny

PATIENCE = 120  # seconds


@pytest.fixture
def excel():
    """A program whose open files can be neither replaced nor moved."""
    with ExitStack() as files:
        files.open = lambda path: files.enter_context(path.open("rb"))
        yield files


def before_rollouts(monkeypatch, actions):
    """Call each action once training has done that many rollouts."""
    learn = Learner.learn_rollout

    def act_and_learn(learner):
        actions.pop(learner.steps // ROLLOUT, lambda: None)()
        return learn(learner)

    monkeypatch.setattr(Learner, "learn_rollout", act_and_learn)


def steps_in(path):
    with path.open(newline="") as file:
        return [int(row["steps"]) // ROLLOUT for row in csv.DictReader(file)]


def test_a_file_in_use_is_named_with_the_remedy_and_stays_whole(tmp_path, excel):
    write_text(tmp_path / "a.csv", "old")
    excel.open(tmp_path / "a.csv")
    with pytest.raises(PermissionError, match=r"close it.*a\.csv"):
        write_text(tmp_path / "a.csv", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_training_goes_on_and_writes_the_file_later(tmp_path, excel, monkeypatch, capsys):
    progress = tmp_path / "progress.csv"

    def close_excel():
        assert steps_in(progress) == [1]
        excel.close()

    before_rollouts(monkeypatch, {1: lambda: excel.open(progress), 5: close_excel})
    run = train(tiny(validate_every=ROLLOUT), tmp_path)
    assert steps_in(run.progress) == [1, 2, 3, 4, 5, 6]
    assert capsys.readouterr().out.count("progress.csv is open in another program") == 1
    assert list(tmp_path.glob("progress*")) == [run.progress]


def test_a_file_that_stays_open_goes_under_another_name(tmp_path, excel, monkeypatch, capsys):
    before_rollouts(monkeypatch, {4: lambda: excel.open(tmp_path / "policy.safetensors")})
    run = train(tiny(), tmp_path)
    assert str(tmp_path / "policy-1.safetensors") in capsys.readouterr().out
    whole = train(tiny(), tmp_path / "whole", quiet=True)
    assert same_weights(tmp_path / "policy-1.safetensors", whole.last_weights)
    assert not same_weights(run.last_weights, whole.last_weights)


def test_results_that_cannot_replace_the_earlier_ones_go_elsewhere(tmp_path, excel, capsys):
    command = ["evaluate", "random", "--set", "max_episode_steps=1", "--out", str(tmp_path)]
    assert main([*command, "--seeds", "1"]) == 0
    before = {path: raw for path, raw in contents(tmp_path).items() if ".resume" not in path.parts}
    excel.open(tmp_path / "summary.json")
    assert main([*command, "--seeds", "2"]) == 0
    out, err = capsys.readouterr()
    newer = tmp_path / "newer-1"
    assert f"summary.json is open in another program, so the results go to {newer}" in err
    assert out.endswith(f" in {newer}\n")
    assert "random,2," in (newer / "episodes.csv").read_text()
    assert str(newer / "replays") in (newer / "report.html").read_text("utf-8")
    assert all(path.read_bytes() == raw for path, raw in before.items())


@pytest.mark.parametrize(
    "word",
    ["", "a b", "a&b", "(a|b)<c>", "a^b", "a,b;c=d", "100%", "%PATH%", 'a "b"', "a b\\", "!a!"],
)
def test_cmd_gives_back_the_words_of_a_pasted_command(word):
    if "%" in word and hasattr(ctypes.windll.ntdll, "wine_get_version"):
        pytest.skip("Wine's cmd.exe keeps the caret that escapes it")
    echo = [sys.executable, "-c", "import json, sys; print(json.dumps(sys.argv[1:]))"]
    line = shell_command([*echo, word, "last"])
    assert json.loads(subprocess.check_output(line, shell=True)) == [word, "last"]


def test_an_ordinary_command_reads_as_a_person_would_type_it():
    words = ["ninja-env", "train", "--out", r"C:\runs\maze-1", "--set", "size=9", r"My runs\a"]
    assert shell_command(words) == r'ninja-env train --out C:\runs\maze-1 --set size=9 "My runs\a"'


@contextmanager
def ended_by_ctrl_c():
    """Windows raises Ctrl-C on a thread of its own, which cannot end every kind of wait."""
    began = time.monotonic()
    threading.Timer(1, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        yield
    assert time.monotonic() - began < PATIENCE / 2, "Ctrl-C was seen only when the wait was over."


def test_ctrl_c_ends_the_wait_for_a_worker():
    reading, writing = os.pipe()
    (late := threading.Timer(PATIENCE, os.write, [writing, b"late"])).start()
    with os.fdopen(reading, "rb") as reader, ended_by_ctrl_c():
        Channel(reader, io.BytesIO()).wait()
    late.cancel()
    os.close(writing)


def test_ctrl_c_ends_the_wait_for_jobs():
    with ended_by_ctrl_c():
        list(run_jobs(time.sleep, [PATIENCE, PATIENCE], workers=2))
