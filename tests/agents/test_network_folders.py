"""Training and evaluating in a folder that has no locks, as on NFS with no lock daemon."""

import errno
import os
import socket

import pytest

from ninja_agents.evaluation.folder import ResultsFolder
from ninja_agents.training import RunFolder
from ninja_env import SettingError
from ninja_env.cli import main
from processes import python
from tiny_runs import flags

fcntl = pytest.importorskip("fcntl")

KILLED = """
import errno, fcntl, os, pathlib, sys
from ninja_env.files import lock

def flock(*_):
    raise OSError(errno.ENOLCK, "")

fcntl.flock = flock
with lock(pathlib.Path(sys.argv[1], ".lock"), ""):
    os._exit(0)
"""


@pytest.fixture(autouse=True)
def _no_locks(request, monkeypatch, tmp_path):
    def flock(*_):
        number = getattr(request, "param", errno.ENOLCK)
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.chdir(tmp_path)


def test_train_resume_and_evaluate_work_and_release_their_locks(tmp_path):
    assert main(["train", "--out", "run", *flags(steps=1)]) == 0
    assert main(["train", "--out", "run", "--resume", "--steps", "100"]) == 0
    assert main(["evaluate", "run", "--seeds", "0", "--out", "results"]) == 0
    assert list(tmp_path.rglob("*.held")) == []


@pytest.mark.parametrize("_no_locks", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP], indirect=True)
@pytest.mark.parametrize("kind", [RunFolder, ResultsFolder])
def test_a_second_writer_is_still_kept_out(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("ninja_env.files._RECLAIM_SECONDS", 0.06)
    refused = pytest.raises(SettingError, match=r"^Another ")
    with kind(tmp_path).locked(), refused, kind(tmp_path).locked():
        pass


def test_only_its_own_machine_clears_the_lock_of_a_killed_process(tmp_path, monkeypatch):
    python("-c", KILLED, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(socket, "gethostname", lambda: "another-node")
        refused = pytest.raises(SettingError, match=r"another machine, delete .*\.lock\.held\.$")
        with refused, RunFolder(tmp_path).locked():
            pass
    with RunFolder(tmp_path).locked():
        assert str(os.getpid()) in (tmp_path / ".lock.held").read_text()
