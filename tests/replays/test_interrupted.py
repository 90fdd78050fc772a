"""A film that does not get to its end leaves nothing behind."""

import signal
import subprocess
import sys

import numpy as np
import pytest

from ninja_env.replays import save_gif
from processes import TESTS

_STOPPED_AT_THE_THIRD_FRAME = """
import os, sys
from ninja_env.cli import main
from ninja_env.replays import pictures

write_change, frames = pictures._write_change, []

def stop(*arguments):
    frames.append(write_change(*arguments))
    if len(frames) == 2:
        os.kill(os.getpid(), int(sys.argv[1]))

pictures._write_change = stop
sys.exit(main(sys.argv[2:]))
"""


@pytest.mark.posix
@pytest.mark.parametrize(("name", "status"), [("SIGTERM", 130), ("SIGKILL", -9)])
def test_a_terminated_replay(tmp_path, name, status):
    command = ["replay", TESTS / "samples" / "replay-v1.json", "--gif", tmp_path / "new" / "a.gif"]
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            _STOPPED_AT_THE_THIRD_FRAME,
            str(signal.Signals[name].value),
            *command,
        ],
        cwd=TESTS,
        capture_output=True,
        timeout=120,
        check=False,
    )
    assert (done.returncode, list(tmp_path.iterdir())) == (status, [])


def test_a_film_that_fails_keeps_the_earlier_file(tmp_path):
    def frames():
        yield from [np.zeros((4, 4, 3), np.uint8)] * 3
        raise RuntimeError("The agent broke.")

    (path := tmp_path / "a.gif").write_text("earlier")
    with pytest.raises(RuntimeError):
        save_gif(frames(), path)
    assert [(file, file.read_text()) for file in tmp_path.iterdir()] == [(path, "earlier")]
