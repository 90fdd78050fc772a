"""Building and installing the checkout, away from the build under test."""

import os
import shutil
import subprocess

from processes import TESTS

CHECKOUT = TESTS.parent


def run(folder, *command, status=0, **environment):
    """Run a command away from the build under test, and from any repository that holds it."""
    ours = (
        "PYTHONPATH",
        "PYTEST_ADDOPTS",
        "MAKEFLAGS",
        "VENV",
        "NINJA_ENV_COMPILE",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_WORK_TREE",
    )
    outer = {name: value for name, value in os.environ.items() if name not in ours}
    done = subprocess.run(
        command, cwd=folder, env=outer | environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def copy_of_checkout(folder):
    unwanted = ("build", "dist", "wheelhouse", "runs", "*.egg-info", "*.so", "__pycache__", ".*")
    return shutil.copytree(CHECKOUT, folder / "source", ignore=shutil.ignore_patterns(*unwanted))
