"""Running Python afresh, on the build under test unless told otherwise."""

import os
import subprocess
import sys
from pathlib import Path

TESTS = Path(__file__).resolve().parent


def python(*arguments, **environment):
    """Run Python with these arguments, and return what it prints."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        env={**os.environ, **environment},
        cwd=TESTS,  # From the checkout's root, it would import the source instead of the build.
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
