"""Installing into a new environment, as a user would. These fetch packages."""

import os
import shutil
import subprocess
import sys

import pytest

from processes import TESTS

pytestmark = pytest.mark.slow

CHECKOUT = TESTS.parent
NO_COMPILER = {"CC": "no-such-compiler"}


@pytest.fixture
def run(tmp_path):
    """Runs a command outside the checkout, and away from the build under test."""
    outer = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "NINJA_ENV_COMPILE")}

    def run(*command, status=0, **environment):
        done = subprocess.run(
            command,
            cwd=tmp_path,
            env=outer | environment,
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout + done.stderr

    return run


@pytest.fixture
def sdist(run, tmp_path):
    unwanted = shutil.ignore_patterns(".*", "build", "runs", "*.egg-info")
    shutil.copytree(CHECKOUT, tmp_path / "source", ignore=unwanted)
    run(sys.executable, "-m", "build", "--sdist", "--outdir", "dist", "source")
    (archive,) = (tmp_path / "dist").iterdir()
    return archive


@pytest.mark.parametrize("compiler", [{}, NO_COMPILER], ids=["compiled", "no compiler"])
def test_the_plain_install_does_all_but_train(run, sdist, tmp_path, compiler):
    python, command = (tmp_path / "env" / "bin" / name for name in ("python", "ninja-env"))
    run(sys.executable, "-m", "venv", "env")
    pins = CHECKOUT / "constraints.txt"
    run(python, "-m", "pip", "install", "--no-cache-dir", "-c", pins, sdist, **compiler)

    compiled = run(python, "-c", "import ninja_env; print(ninja_env.COMPILED)")
    assert compiled.strip() == str(not compiler)
    assert run(python, TESTS / "catalogue.py") == (TESTS / "catalogue.json").read_text()
    assert "pretrained" in run(command, "evaluate", "pretrained", "--seeds", "0:9", "--out", "out")
    assert "Win rates" in (tmp_path / "out" / "report.html").read_text("utf-8")
    run(command, "watch", "pretrained", "--seed", "0", "--gif", "agent.gif")
    assert (tmp_path / "agent.gif").read_bytes().startswith(b"GIF89a")
    assert 'pip install ".[train]"' in run(command, "train", status=2)


def test_a_failed_compilation_can_be_made_fatal(run, sdist):
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist]
    assert "no-such-compiler" in run(*build, status=1, NINJA_ENV_COMPILE="1", **NO_COMPILER)
