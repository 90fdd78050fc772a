"""The source keeps to its own rules: who may import what, and which names a game may use."""

import ast
import graphlib
import importlib
import re

import grimp
import pytest

import reference
from processes import TESTS

CHECKOUT = TESTS.parent
GAMES = [
    *sorted((CHECKOUT / "ninja_env" / "games").rglob("*.py")),
    *(CHECKOUT / "examples" / f"{name}.py" for name in ("key_and_door", "my_game")),
]
ENGINE = sorted((CHECKOUT / "ninja_env" / "engine").rglob("*.py"))
PACKAGES = [
    *(f"ninja_env.{name}" for name in ("engine", "ui", "envs", "replays.films", "replays", "app")),
    *(f"ninja_env.games.{name}" for name in ("maze", "arena", "depths", "skills")),
    *(f"ninja_agents.{name}" for name in ("baselines", "evaluation", "jobs", "solver", "text")),
    "ninja_agents.datasets",
    *("ninja_agents.trained", "ninja_agents.training", "ninja_env.processes"),
]
# The first is public, and the others load torch, so their packages do not import them.
MODULES_BY_NAME = (
    "ninja_env.engine.events",
    "ninja_env.envs.states",
    "ninja_env.envs.text",
    "ninja_agents.trained.policies",
    "ninja_agents.trained.zipped",
)


def nodes(paths, kind):
    trees = [ast.parse(path.read_text("utf-8")) for path in paths]
    return [node for tree in trees for node in ast.walk(tree) if isinstance(node, kind)]


def documented_members():
    """Those in the reference, where an event's are the arguments that it is made with."""
    made = re.findall(r"(?m)^(?:- )?`[A-Z]\w+\((.*?)\)`", reference.PAGE.read_text("utf-8"))
    return {*" ".join(reference.MEMBERS.values()).split(), *re.findall(r"\w+", " ".join(made))}


def members_defined_in(paths):
    in_classes = [node for kind in nodes(paths, ast.ClassDef) for node in kind.body]
    return {
        *(node.name for node in in_classes if isinstance(node, ast.FunctionDef)),
        *(node.target.id for node in in_classes if isinstance(node, ast.AnnAssign)),
        *(
            node.attr
            for node in nodes(paths, ast.Attribute)
            if isinstance(node.ctx, ast.Store) and getattr(node.value, "id", "") == "self"
        ),
    }


def test_our_games_import_only_public_names():
    wanted = {
        (node.module, alias.name)
        for node in nodes(GAMES, ast.ImportFrom)
        for alias in node.names
        if node.module.startswith("ninja_") and not node.module.startswith("ninja_env.games")
    }
    public = {
        (module, name)
        for module in ("ninja_env.engine", "ninja_env.engine.events")
        for name in importlib.import_module(module).__all__
    }
    assert len(wanted) > 30
    assert wanted - public == set()


def test_our_games_use_only_documented_members_of_the_engine():
    used = {node.attr for node in nodes(GAMES, ast.Attribute)} - members_defined_in(GAMES)
    # These are also methods of lists, dicts and the like.
    plain = {name for kind in (list, dict, str, set, type) for name in dir(kind)}
    used &= members_defined_in(ENGINE) - plain
    assert len(used) > 60
    assert used - documented_members() == set()


def test_our_games_override_only_documented_members():
    overridden = set()
    for path in GAMES[:-3]:
        module = importlib.import_module(".".join(path.relative_to(CHECKOUT).with_suffix("").parts))
        for node in nodes([path], ast.ClassDef):
            bases = getattr(module, node.name).__mro__
            inherited = [base for base in bases if base.__module__.startswith("ninja_env.engine")]
            own = [
                getattr(each, "name", None) or getattr(getattr(each, "target", 0), "id", "")
                for each in node.body
            ]
            overridden |= {name for name in own if any(hasattr(base, name) for base in inherited)}
    assert len(overridden) > 40
    # Only a game with a released `info` to keep needs `_added_terms`.
    assert overridden - documented_members() == {"__init__", "__init_subclass__", "_added_terms"}


@pytest.fixture(scope="module")
def imports():
    """Each module's imports at run time, those inside functions included."""
    graph = grimp.build_graph(
        "ninja_env", "ninja_agents", exclude_type_checking_imports=True, cache_dir=None
    )
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(graphlib.TopologicalSorter(imports).static_order())) > 200


def test_a_package_is_imported_by_its_own_name_from_outside(imports):
    def package_of(module):
        return next((each for each in PACKAGES if f"{module}.".startswith(f"{each}.")), None)

    crossings = [
        (module, imported)
        for module, others in imports.items()
        for imported in others
        if package_of(imported) not in (None, imported, package_of(module))
    ]
    assert [pair for pair in crossings if pair[1] not in MODULES_BY_NAME] == []
