"""Finds the code that keeps state outside the game, even if random play never gets there."""

from __future__ import annotations

import dis
from collections import defaultdict
from collections.abc import Iterator
from itertools import takewhile
from types import CellType, CodeType

from ninja_env.engine import KEEP_IN_ATTRIBUTES, SettingError, can_change, shared_state, value_at
from ninja_env.envs.presets import Preset

Expression = list[dis.Instruction]
"""The instructions that start at one place in the source, such as those of ``self.seen.add(x)``."""

_READS = ("LOAD_ATTR", "LOAD_METHOD")
_CHANGING_METHODS = {
    *("append", "appendleft", "extend", "insert", "remove", "pop", "popleft", "popitem", "clear"),
    *("add", "discard", "update", "setdefault", "sort", "reverse", "rotate", "fill"),
}


def check_writes(preset: Preset) -> None:
    """Refuse code that assigns a global or a class's attribute, or changes what one holds."""
    shared = shared_state(preset.game)
    expressions = [(code, each) for code in shared.code for each in _expressions(code)]
    classes = {"cls", "__class__", *(kind.__name__ for kind in shared.classes)}
    places = shared.places.values()
    containers = {place[1] for place in places if can_change(value_at(place))}
    closed_over = {name for holder, name in places if isinstance(holder, CellType)}
    # An object that is given a list of its own hides that of its class.
    hidden = {each[-1].argval for _, each in expressions if _is_plain_assignment(each)}
    on_classes = containers & {name for kind in shared.classes for name in vars(kind)} - hidden
    for code, expression in expressions:
        for place, each in enumerate(expression):
            name, last = each.argval, expression[-1]
            rest = list(takewhile(lambda later: later.opname != "CALL", expression[place + 1 :]))
            is_free = each.opname.endswith("_DEREF") and name in code.co_freevars
            is_outer = each.opname.endswith("_GLOBAL") or (is_free and name in closed_over)
            if is_outer and each.opname.startswith("STORE"):
                is_written = True
            elif name in (containers if is_outer else on_classes if each.opname in _READS else ()):
                is_written = any(map(_changes, rest))
            else:
                is_class = (is_outer and name == "type") or (name in classes and last in rest)
                is_written, name = is_class and last.opname == "STORE_ATTR", last.argval
            if is_written:
                raise SettingError(
                    f"{preset.id}: {code.co_qualname} changes {name!r}, which is in a class, a "
                    f"global or a closure, where no snapshot holds it. {KEEP_IN_ATTRIBUTES}"
                )


def _expressions(code: CodeType) -> Iterator[Expression]:
    """It looks at bytecode, because the classes of a notebook have no source file."""
    starts = defaultdict(list)
    for each in dis.get_instructions(code):
        is_named = each.opname.startswith(("LOAD", "STORE", "DELETE", "BINARY_OP", "CALL"))
        if each.positions and is_named and "CONST" not in each.opname:
            starts[each.positions.lineno, each.positions.col_offset].append(each)
    return iter(starts.values())


def _changes(each: dis.Instruction) -> bool:
    if each.opname in _READS:
        return each.argval in _CHANGING_METHODS
    return each.opname.startswith(("STORE", "DELETE")) and not each.opname.endswith("FAST")


def _is_plain_assignment(expression: Expression) -> bool:
    return expression[-1].opname == "STORE_ATTR" and all(
        each.opname != "BINARY_OP" for each in expression
    )
