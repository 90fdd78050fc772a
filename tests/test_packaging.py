"""Installing into a new environment by each route, as a user would. These fetch packages."""

import json
import os
import shlex
import shutil
import sys
import sysconfig
import tarfile
import tomllib
import zipfile
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

import pytest
from PIL import Image

import catalogue
from installing import CHECKOUT, copy_of_checkout, run
from ninja_env.engine import DOWN, UP
from ninja_env.engine.runtime.kernels import allow_avx2
from ninja_env.replays.replay import Replay
from processes import TESTS

pytestmark = pytest.mark.slow

NO_COMPILER = {"CC": "no-such-compiler"}
PINS = ("--constraint", CHECKOUT / "constraints.txt")
PLAY = """
import sys
from ninja_env.cli import main
from ui.typing_ahead import type_ahead
type_ahead("up down escape")
sys.exit(main(["play", "--seed", "4", "--record", "game.json"]))
"""


class Venv:
    """A new environment, and the folder that its user works in."""

    def __init__(self, folder):
        self.folder = folder
        self.bin = folder / "env" / "bin"
        run(folder, sys.executable, "-m", "venv", "env")

    def run(self, program, *arguments, **keywords):
        return run(self.folder, self.bin / program, *arguments, **keywords)

    def install(self, *arguments, **environment):
        return self.run("python", "-m", "pip", "install", *arguments, **environment)

    def ask(self, module, expression):
        return self.run("python", "-c", f"import {module}; print({module}.{expression})").strip()

    def borrow_libraries(self):
        """Fall back on the test environment's packages, which spares another copy of torch."""
        site = Path(self.ask("sysconfig", "get_path('purelib')"))
        (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))


@pytest.fixture
def venv(tmp_path):
    return Venv(tmp_path)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    return copy_of_checkout(tmp_path_factory.mktemp("sdist"))


@pytest.fixture(scope="module")
def sdist(source):
    run(source.parent, sys.executable, "-m", "build", "--sdist", "--outdir", "dist", source)
    (archive,) = (source.parent / "dist").iterdir()
    return archive


@pytest.fixture(scope="module")
def wheel(sdist, tmp_path_factory):
    """This file's one compilation: ``make wheel``, on what the sdist holds."""
    folder = tmp_path_factory.mktemp("wheel")
    run(folder, "tar", "--extract", "--strip-components=1", "--file", sdist)
    for name in ("Makefile", "constraints.txt"):
        shutil.copy(CHECKOUT / name, folder)
    run(folder, "make", "wheel", f"PYTHON={sys.executable}")
    (archive,) = (folder / "wheelhouse").iterdir()
    return archive


def package_files(source):
    """The source's files, by their paths in an installed copy."""
    return {
        path.relative_to(package.parent).as_posix()
        for package in (source / "ninja_env", source / "agents" / "ninja_agents")
        for path in package.rglob("*")
        if path.is_file()
    }


def check_all_but_training(venv, compiled):
    assert venv.ask("ninja_env", "COMPILED") == str(compiled)
    assert json.loads(venv.run("python", TESTS / "catalogue.py")) == catalogue.recorded()

    venv.run("python", "-c", PLAY, PYTHONPATH=str(TESTS))
    assert Replay.load(venv.folder / "game.json").actions == (UP, DOWN)

    venv.run("ninja-env", "evaluate", "pretrained", "--seeds", "0:20", "--out", "out")
    (agent,) = json.loads((venv.folder / "out" / "summary.json").read_text())["agents"]
    assert agent["win_rate"] > 0.5
    assert "Win rates" in (venv.folder / "out" / "report.html").read_text("utf-8")

    venv.run("ninja-env", "watch", "pretrained", "--seed", "0", "--gif", "agent.gif")
    with Image.open(venv.folder / "agent.gif") as film:
        assert film.n_frames > 10

    assert "[train]" in venv.run("ninja-env", "train", status=2)


def check_training(venv):
    for package in ("ninja_env", "ninja_agents"):
        assert Path(venv.ask(package, "__file__")).is_relative_to(venv.folder)
    options = "--steps 4096 --num-envs 64 --validation-episodes 10 --threads 1 --out run"
    venv.run("ninja-env", "train", *options.split())
    venv.run("ninja-env", "evaluate", "run", "run/model.zip", "--seeds", "0:5", "--out", "mine")
    agents = json.loads((venv.folder / "mine" / "summary.json").read_text())["agents"]
    assert [agent["episodes"] for agent in agents] == [5, 5]


def test_the_sdist_holds_the_packages_and_what_builds_them(source, sdist):
    with tarfile.open(sdist) as archive:
        names = {each.name.partition("/")[2] for each in archive if each.isfile()}
    names = {name.removeprefix("agents/") for name in names if ".egg-info/" not in name}
    builders = {"MANIFEST.in", "PKG-INFO", "pyproject.toml", "setup.cfg", "setup.py"}
    builders |= {f"native/{path.name}" for path in (source / "native").glob("*.*")}
    assert names == package_files(source) | builders | {"LICENSE", "README.md"}


def test_the_wheel_holds_the_packages_and_the_licence(source, wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = {
            name for name in archive.namelist() if not name.endswith(("/", *EXTENSION_SUFFIXES))
        }
    assert {name for name in names if ".dist-info/" not in name} == package_files(source)
    assert any(name.endswith(".dist-info/licenses/LICENSE") for name in names)


def test_the_wheel_suits_any_linux_and_names_no_folder_of_this_one(wheel):
    assert "manylinux" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        compiled = [archive.read(name) for name in archive.namelist() if name.endswith(".so")]
    folders = (CHECKOUT / "ninja_env" / name for name in ("engine", "games"))
    interpreted = ("__init__", "boundary")
    modules = [x for each in folders for x in each.rglob("*.py") if x.stem not in interpreted]
    assert len(compiled) == len(modules) + 1  # They share one library.
    assert not any(os.fsencode(sysconfig.get_config_var("LIBDIR")) in each for each in compiled)


def test_the_wheel_plays_alike_on_the_newest_librt(venv, wheel):
    venv.install(*PINS, wheel)
    venv.install("--upgrade", "librt")
    assert venv.ask("ninja_env", "COMPILED") == "True"
    assert json.loads(venv.run("python", TESTS / "catalogue.py")) == catalogue.recorded()


def test_the_wheel_does_everything_with_no_compiler(venv, wheel):
    venv.install(*PINS, wheel, **NO_COMPILER)
    check_all_but_training(venv, compiled=True)
    venv.install(*PINS, f"{wheel}[train]")
    check_training(venv)


def test_the_wheel_passes_what_cibuildwheel_runs(venv, wheel, source):
    options = tomllib.loads((source / "pyproject.toml").read_text("utf-8"))["tool"]["cibuildwheel"]
    venv.install(*PINS, wheel, *options["test-requires"])
    commands = [command.format(project=source) for command in options["test-command"]]
    printed = "".join(venv.run(*shlex.split(each), **options["environment"]) for each in commands)
    assert " passed" in printed
    assert " skipped" not in printed


def test_the_sdist_is_compiled_with_no_compiler(venv, sdist):
    venv.install(*PINS, "--no-cache-dir", sdist, PATH=str(venv.bin))
    (library,) = venv.folder.rglob("ninja_env_engine__mypyc*")
    assert b"GCC: (" not in library.read_bytes()
    check_all_but_training(venv, compiled=True)
    assert venv.ask("ninja_env.engine.runtime.kernels", "allow_avx2(True)") == str(allow_avx2(True))
    venv.borrow_libraries()
    check_training(venv)


def test_zig_is_fetched_only_for_a_wheel_that_needs_it(source):
    def asks(hook, **environment):
        code = f"import backend; print(backend.get_requires_for_build_{hook}())"
        return "ziglang" in run(
            source, sys.executable, "-B", "-c", code, PYTHONPATH="native", **environment
        )

    assert asks("wheel", **NO_COMPILER)
    assert asks("wheel", CC="false")
    assert asks("wheel", NINJA_ENV_COMPILE="zig")
    assert not asks("wheel")
    assert not asks("wheel", NINJA_ENV_COMPILE="0", **NO_COMPILER)
    assert not asks("editable", **NO_COMPILER)


def test_a_machine_that_zig_cannot_help_is_told_what_it_lacks(source):
    def said(change):
        code = (
            f"import backend, compilers, platform; {change}\n"
            "print(backend.get_requires_for_build_wheel())\n"
            "compilers.chosen(None)"
        )
        return run(
            source, sys.executable, "-B", "-c", code, status=1, PYTHONPATH="native", CC="false"
        )

    for change, cure in [
        ("compilers.HAS_HEADERS = False", "python3-dev"),
        ("platform.machine = lambda: 'sparc'", "Install a C compiler"),
    ]:
        text = said(change)
        assert cure in text
        assert "ziglang>=" not in text


@pytest.fixture
def weak_compiler(tmp_path):
    """One that passes for a compiler, and fails at the engine."""
    (tmp_path / "cc.sh").write_text('case "$*" in *probe*) exec cc "$@";; esac; exit 7')
    return {"CC": f"sh {tmp_path / 'cc.sh'}"}


def test_a_failed_compilation_is_explained_once(venv, sdist, weak_compiler):
    venv.borrow_libraries()
    venv.install("--no-deps", "--ignore-installed", "--no-cache-dir", sdist, **weak_compiler)
    code = "import ninja_env; print(ninja_env.COMPILED)"
    cache = str(venv.folder / "cache")
    first, second = (venv.run("python", "-c", code, XDG_CACHE_HOME=cache) for _ in range(2))
    assert "The C compiler failed" in first
    assert "NINJA_ENV_COMPILE to zig" in first
    assert second == "False\n"


def test_a_git_url_does_everything_with_the_newest_dependencies(venv, tmp_path):
    repository = copy_of_checkout(tmp_path)
    shutil.copy(CHECKOUT / ".gitignore", repository)
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in ("init", "add --all", "commit --message scratch"):
        # The user's own settings could sign the commit, or run hooks.
        run(repository, *git, *words.split(), GIT_CONFIG_GLOBAL=os.devnull)
    # The pip that comes with Python 3.11 refuses "ninja-env @" before a URL that has no host.
    venv.install(f"git+{repository.as_uri()}", NINJA_ENV_COMPILE="0")
    check_all_but_training(venv, compiled=False)
    venv.borrow_libraries()
    check_training(venv)


def test_a_failed_compilation_can_be_made_fatal(sdist, tmp_path, weak_compiler):
    build = [sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-cache-dir", sdist]
    assert "cc.sh" in run(tmp_path, *build, status=1, NINJA_ENV_COMPILE="1", **weak_compiler)
