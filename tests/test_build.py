"""The compiled build against the interpreted one. With NINJA_ENV_COMPILE=1 it must exist."""

import ast
import importlib
import inspect
import os
import pickle
from importlib.machinery import EXTENSION_SUFFIXES

import pytest

import catalogue
import ninja_env
from processes import TESTS, python
from trajectories import IDS, rollout

pytestmark = pytest.mark.skipif(
    not ninja_env.COMPILED and os.environ.get("NINJA_ENV_COMPILE") != "1",
    reason="needs the compiled build",
)

CHECKOUT = TESTS.parent


def interpreted(code, *arguments):
    preamble = "import json, pickle, sys, catalogue, ninja_env\nassert not ninja_env.COMPILED\n"
    source = os.pathsep.join([str(CHECKOUT), str(CHECKOUT / "agents")])
    return python("-c", preamble + code, *arguments, PYTHONPATH=source)


def test_the_build_says_that_it_is_compiled():
    assert ninja_env.COMPILED


def modules_of(folder):
    return {
        path: importlib.import_module(".".join(path.relative_to(CHECKOUT).with_suffix("").parts))
        for path in (CHECKOUT / "ninja_env" / folder).rglob("*.py")
        if path.name not in ("__init__.py", "boundary.py")
    }


@pytest.mark.parametrize("folder", ["engine", "games"])
def test_every_module_of_the_rules_is_compiled(folder):
    files = [module.__file__ for module in modules_of(folder).values()]
    assert files
    assert [file for file in files if not file.endswith(tuple(EXTENSION_SUFFIXES))] == []


@pytest.mark.parametrize("folder", ["engine", "games"])
def test_classes_functions_and_methods_keep_their_docstrings(folder):
    def check(owner, scope):
        for node in scope.body:
            is_function = isinstance(node, ast.FunctionDef) and not node.decorator_list
            if (is_function or isinstance(node, ast.ClassDef)) and not node.name.startswith("_"):
                found = getattr(owner, node.name)
                if written := ast.get_docstring(node):
                    assert inspect.cleandoc(found.__doc__ or "") == written, node.name
                check(found, node)

    for path, module in modules_of(folder).items():
        check(module, ast.parse(path.read_text("utf-8")))


@pytest.mark.parametrize(
    "names",
    [
        [*(f"{x} grid" for x in IDS), "numbered states"],
        pytest.param([*catalogue.CASES], marks=pytest.mark.slow),
    ],
    ids=["each id", "every case"],
)
def test_both_builds_play_alike(names):
    code = "print(*(catalogue.digest(catalogue.start(name)) for name in sys.argv[1:]))"
    assert interpreted(code, *names).split() == [catalogue.recorded()[name] for name in names]


def test_both_builds_accept_and_refuse_the_same_tasks():
    files = [str(TESTS / "tasks" / f"test_{name}.py") for name in ("boundary", "rules", "state")]
    run = "import pytest\nsys.exit(pytest.main(['-q', '-p', 'no:cacheprovider', *sys.argv[1:]]))"
    assert " passed" in interpreted(run, *files)


@pytest.mark.slow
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
