"""Finds the code that keeps state outside the game, even if random play never gets there."""

from __future__ import annotations

import dis
from collections import defaultdict
from collections.abc import Iterator
from types import CodeType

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
    classes = {"type", "cls", "__class__", *(kind.__name__ for kind in shared.classes)}
    on_classes = {name for kind in shared.classes for name in vars(kind)}
    # An object that is given a list of its own hides that of its class.
    hidden = {each[-1].argval for _, each in expressions if _is_plain_assignment(each)}
    changing = {
        name for holder, name in shared.places.values() if can_change(value_at((holder, name)))
    }
    closed_over = {name for holder, name in shared.places.values() if not hasattr(holder, "get")}
    for code, expression in expressions:
        for place, each in enumerate(expression):
            name, is_attribute = each.argval, each.opname in _READS
            is_outer = each.opname.endswith("_GLOBAL") or (
                each.opname.endswith("_DEREF") and name in closed_over & set(code.co_freevars)
            )
            if is_outer and each.opname.startswith("STORE"):
                is_written = True
            elif (is_outer and name in changing) or (
                is_attribute and name in changing & on_classes - hidden
            ):
                is_written = any(map(_changes, expression[place + 1 :]))
            else:
                last = expression[-1]
                is_class = each is not last and isinstance(name, str) and name in classes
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
        is_named = each.opname.startswith(("LOAD", "STORE", "DELETE", "BINARY_OP"))
        if each.positions and is_named and each.opname != "LOAD_CONST":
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
