"""The compiled build against the interpreted checkout. Set NINJA_ENV_EXPECT_COMPILED=1 to run."""

import importlib
import json
import os
import pickle
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

import catalogue
import ninja_env
from processes import TESTS, python
from trajectories import IDS, rollout

pytestmark = pytest.mark.skipif(
    os.environ.get("NINJA_ENV_EXPECT_COMPILED") != "1", reason="needs the compiled build"
)

CHECKOUT = TESTS.parent


def interpreted(code, *arguments):
    preamble = "import json, pickle, sys, catalogue, ninja_env\nassert not ninja_env.COMPILED\n"
    source = os.pathsep.join([str(CHECKOUT), str(CHECKOUT / "agents")])
    return python("-c", preamble + code, *arguments, PYTHONPATH=source)


def test_the_build_says_that_it_is_compiled():
    assert ninja_env.COMPILED


@pytest.mark.parametrize("folder", ["engine", "games"])
def test_every_module_of_the_rules_is_compiled(folder):
    sources = (CHECKOUT / "ninja_env" / folder).rglob("[!_]*.py")
    names = [".".join(path.relative_to(CHECKOUT).with_suffix("").parts) for path in sources]
    files = [importlib.import_module(name).__file__ for name in names]
    assert files
    assert [file for file in files if not file.endswith(tuple(EXTENSION_SUFFIXES))] == []


def test_both_builds_play_alike():
    assert json.loads(interpreted("print(json.dumps(catalogue.played()))")) == catalogue.played()


def test_a_pickle_crosses_to_the_other_build_and_back(tmp_path):
    envs = [catalogue.start(f"{env_id} grid") for env_id in IDS]
    for env in envs:
        rollout(env, 25)
    path = tmp_path / "envs.pickle"
    path.write_bytes(pickle.dumps(envs))
    play_on = (
        "from pathlib import Path\n"
        "envs = pickle.loads(Path(sys.argv[1]).read_bytes())\n"
        "print(*[catalogue.digest(env) for env in envs])\n"
        "Path(sys.argv[1]).write_bytes(pickle.dumps(envs))"
    )
    assert interpreted(play_on, path).split() == [catalogue.digest(env) for env in envs]
    for returned, env in zip(pickle.loads(path.read_bytes()), envs, strict=True):
        assert catalogue.digest(returned) == catalogue.digest(env)
