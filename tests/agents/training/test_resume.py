"""However a run is stopped, it goes on to the weights that it would have had."""

import errno
import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ninja_agents.trained.weights import Weights
from ninja_agents.training import RunFolder, resume, train, trainer
from ninja_agents.training.folder import Checkpoint
from ninja_agents.trust import Trust
from ninja_env import SettingError
from processes import python
from tiny_runs import MUON_WIDTH, ROLLOUT, contents, flags, same_weights, stopped, tiny

SAMPLE = Path(__file__).parents[2] / "samples" / "run-v1"


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    return train(tiny(), tmp_path_factory.mktemp("whole"), quiet=True)


def figures(folder):
    rows = Checkpoint.load(folder.checkpoint).rows
    return [{**row, "seconds": None} for row in rows]


@pytest.mark.parametrize(("number", "after"), [(signal.SIGINT, 2), (signal.SIGTERM, 3)])
def test_a_signal_loses_nothing(whole, tmp_path, number, after):
    handler = signal.getsignal(number)
    folder = stopped(tiny(), tmp_path, after, number)
    assert signal.getsignal(number) == handler
    assert not same_weights(folder.last_weights, whole.last_weights)
    resume(folder, quiet=True)
    assert same_weights(folder.last_weights, whole.last_weights)
    assert same_weights(folder.best_weights, whole.best_weights)
    assert figures(folder) == figures(whole)


@pytest.mark.parametrize(
    "config",
    [
        tiny(algorithm="maskable", hidden=(MUON_WIDTH,)),
        tiny(algorithm="recurrent"),
        tiny({"obs_mode": "pixels"}),
        tiny({"obs_mode": "flat"}, threads=2),
        tiny(env="Ninja/Depths-v0"),
    ],
    ids=["maskable", "recurrent", "pixels", "flat on two threads", "a bag"],
)
def test_every_kind_of_policy_resumes_exactly(config, tmp_path):
    unbroken = train(config, tmp_path / "whole", quiet=True)
    resumed = resume(stopped(config, tmp_path / "stopped", 2), quiet=True)
    assert same_weights(resumed.last_weights, unbroken.last_weights)


# A run of this size makes 13 writes: its configuration, five at each validation, and two to end.
@pytest.mark.parametrize("writes", range(1, 13))
def test_a_disk_that_fills_at_any_write_loses_nothing(whole, tmp_path, monkeypatch, writes):
    room = iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left"):
            train(tiny(), tmp_path, quiet=True)
    folder = resume(tmp_path, quiet=True)
    assert same_weights(folder.last_weights, whole.last_weights)
    assert same_weights(folder.best_weights, whole.best_weights)
    assert folder.read_curve() == whole.read_curve()
    logged = EventAccumulator(str(folder.tensorboard)).Reload().Scalars("validation_win_rate")
    assert [event.step for event in logged] == [3 * ROLLOUT, 6 * ROLLOUT]
    assert [path.name for path in sorted(contents(tmp_path))] == [
        path.name for path in sorted(contents(whole.path))
    ]


# The commands are forks of one process, so that torch is loaded once.
KILLING = """
import os, signal, sys, time
import torch._dynamo, tiny_runs
from ninja_env.cli import main

os.chdir(sys.argv[1])
for name in ("SIGKILL", "SIGTERM"):
    if not (child := os.fork()):
        sys.stdout = sys.stderr = open(f"{name}.txt", "w", buffering=1)
        os._exit(main(["train", "--out", name, *sys.argv[2:]]))
    while not os.path.exists(f"{name}/checkpoint.ckpt"):
        assert os.waitpid(child, os.WNOHANG) == (0, 0), open(f"{name}.txt").read()
        time.sleep(0.002)
    os.kill(child, signal.Signals[name])
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
"""


@pytest.mark.posix
@pytest.mark.slow
def test_a_killed_command_resumes_exactly(tmp_path):
    options = {"steps": 60 * ROLLOUT, "validate_every": 10**6}
    command = "-c", KILLING, tmp_path, *flags(**options, checkpoint_seconds=0)
    assert python(*command, TMPDIR=str(tmp_path)).split() == ["-9", "143"]
    assert "ninja-env train --resume --out SIGTERM" in (tmp_path / "SIGTERM.txt").read_text()
    unbroken = train(tiny(**options), tmp_path / "whole", quiet=True)
    for folder in (RunFolder(tmp_path / name) for name in ("SIGKILL", "SIGTERM")):
        assert Checkpoint.load(folder.checkpoint).steps < options["steps"]
        resume(folder, quiet=True, checkpoint_seconds=30)
        assert same_weights(folder.last_weights, unbroken.last_weights)


def test_a_run_of_other_versions_goes_on_from_its_weights_and_says_so(
    tmp_path, monkeypatch, capsys
):
    folder = RunFolder(Path(shutil.copytree(SAMPLE, tmp_path / "run")))
    monkeypatch.setattr(trainer, "versions", lambda: {"torch": "99.0"})
    monkeypatch.setattr(Trust, "loads", None)
    resume(folder, steps=7 * ROLLOUT)
    assert "to 99.0. Training goes on with new episodes, so" in capsys.readouterr().out
    assert [steps for steps, _ in folder.read_curve()] == [3 * ROLLOUT, 6 * ROLLOUT, 7 * ROLLOUT]
    before, after = (
        Weights.load(run / "policy.safetensors").tensors for run in (SAMPLE, folder.path)
    )
    assert all(0 < abs(after[name] - before[name]).max() < 0.01 for name in before)


def test_a_finished_run_stays_as_it_is(whole, tmp_path):
    folder = resume(shutil.copytree(whole.path, tmp_path / "run"), quiet=True)
    assert same_weights(folder.last_weights, whole.last_weights)
    assert figures(folder) == figures(whole)


def edit_config(folder, **changes):
    document = json.loads(folder.config.read_text())
    document["version"] = changes.pop("version", document["version"])
    document["config"].update(changes)
    folder.config.write_text(json.dumps(document))


def cut(path):
    path.write_bytes(path.read_bytes()[:-9])


def flip_a_bit_of_the_pickle(folder):
    raw = bytearray(folder.checkpoint.read_bytes())
    raw[-100] ^= 1
    folder.checkpoint.write_bytes(raw)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda run: cut(run.checkpoint), "checkpoint.ckpt is cut short.*: restore it"),
        (lambda run: run.checkpoint.write_bytes(b""), "checkpoint.ckpt is empty: restore it"),
        (lambda run: run.config.write_bytes(b""), "config.json is empty: restore it"),
        (lambda run: run.checkpoint.unlink(), "checkpoint.ckpt is missing"),
        (lambda run: shutil.copy(run.last_weights, run.checkpoint), "not a checkpoint"),
        (flip_a_bit_of_the_pickle, "checkpoint.ckpt is damaged"),
        (lambda run: cut(run.config), "config.json is damaged"),
        (lambda run: os.truncate(run.config, 200_000_000), "config.json is too large"),
        (lambda run: run.config.unlink(), "holds no run"),
        (lambda run: edit_config(run, version=3), "upgrade ninja-env"),
        (lambda run: edit_config(run, gamma=0.5), "undo the edit"),
    ],
)
def test_a_damaged_run_is_explained_and_left_alone(whole, tmp_path, damage, message):
    folder = RunFolder(Path(shutil.copytree(whole.path, tmp_path / "run")))
    damage(folder)
    before = contents(folder.path)
    with pytest.raises(SettingError, match=message):
        resume(folder, steps=10 * ROLLOUT)
    assert contents(folder.path) == before


def test_a_resume_cannot_change_what_is_learned(whole):
    with pytest.raises(SettingError, match=r"gamma=0\.5 differs from the run's"):
        resume(whole, gamma=0.5)


def test_a_resume_cannot_claim_fewer_steps_than_were_taken(whole):
    with pytest.raises(SettingError, match=f"steps=64: .* has already taken {6 * ROLLOUT}"):
        resume(whole, steps=64)
    assert whole.read_config() == tiny()


def test_a_checkpoint_whose_classes_are_gone_goes_on_from_its_weights(
    whole, tmp_path, monkeypatch, capsys
):
    def renamed(*_):
        raise AttributeError("Can't get attribute 'Toad'")

    monkeypatch.setattr(Trust, "loads", renamed)
    folder = resume(shutil.copytree(whole.path, tmp_path / "run"), steps=7 * ROLLOUT)
    assert "the code changed (Can't get attribute 'Toad')" in capsys.readouterr().out
    assert folder.read_curve()[-1][0] == 7 * ROLLOUT
