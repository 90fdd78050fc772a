"""What our source says of our classes. A compiled class keeps no annotations to ask."""

from __future__ import annotations

import ast
import functools
import sys
from pathlib import Path
from typing import Any, Final, NamedTuple

OUR_PACKAGES: Final = ("ninja_env.", "ninja_agents.")


class Member(NamedTuple):  # noqa: D101
    role: str  # field, declaration, property or method
    hint: str  # for a method, that of its result
    module: str


def is_ours(kind: Any) -> bool:
    """Whether a class is built in, and not a user's."""
    return bool(kind.__module__.startswith("ninja_env."))


@functools.cache
def members(kind: Any) -> dict[str, Member]:
    """All that a class has from our source."""
    found: dict[str, Member] = {}
    for base in filter(is_ours, kind.__mro__[::-1]):
        for node in body_of(base):
            found |= _members_in(node, base.__module__, found)
    return found


def fields_of(kind: Any) -> frozenset[str]:
    """The names under which our source keeps values in the objects of a class."""
    return frozenset([name for name, member in members(kind).items() if member.role == "field"])


def body_of(kind: Any) -> list[ast.stmt]:
    """The statements of one of our classes. The source is installed beside a compiled module."""
    return _classes_in(kind.__module__).get(kind.__name__, [])


def hints_of(function: ast.FunctionDef) -> dict[str, str]:
    """Each named parameter's annotation."""
    parameters = function.args.args + function.args.kwonlyargs
    return {each.arg: _text(each.annotation) for each in parameters}


@functools.cache
def _classes_in(module: str) -> dict[str, list[ast.stmt]]:
    path = Path(sys.modules[module].__file__ or "")
    tree = ast.parse(path.with_name(path.name.partition(".")[0] + ".py").read_bytes())
    return {node.name: node.body for node in tree.body if isinstance(node, ast.ClassDef)}


def _members_in(node: ast.stmt, module: str, known: dict[str, Member]) -> dict[str, Member]:
    if isinstance(node, ast.AnnAssign):
        name, hint = _text(node.target), _text(node.annotation)
        if hint.startswith("ClassVar["):
            return {name: Member("declaration", hint[len("ClassVar[") : -1], module)}
        return {name: Member("field", hint, module)}
    if not isinstance(node, ast.FunctionDef):
        return {}
    decorators = [_text(each) for each in node.decorator_list]
    if f"{node.name}.setter" in decorators:
        return {}
    role = "property" if "property" in decorators else "method"
    found = {node.name: Member(role, _text(node.returns), module)}
    if node.name == "__init__":  # It makes the other fields, often from parameters of their names.
        hints = hints_of(node)
        for each in ast.walk(node):
            if isinstance(each, ast.AnnAssign):
                hints[_text(each.target).removeprefix("self.")] = _text(each.annotation)
            elif isinstance(each, ast.Attribute) and isinstance(each.ctx, ast.Store):
                is_new = _text(each.value) == "self" and each.attr not in known
                if is_new:
                    found[each.attr] = Member("field", hints.get(each.attr, ""), module)
    return found


def _text(node: ast.expr | None) -> str:
    return "" if node is None else node.id if isinstance(node, ast.Name) else ast.unparse(node)
