"""``min``, ``max`` and ``abs`` for hot loops.

On native integers mypyc boxes the built-in ones, and conditional expressions that mix them with
literals, which costs more than the rest of most functions. It also boxes a loop variable that is
named ``_``, so hot loops give theirs a name.
"""

from __future__ import annotations

from mypy_extensions import i64


def lesser(first: i64, second: i64) -> i64:
    return first if first < second else second


def greater(first: i64, second: i64) -> i64:
    return first if first > second else second


def magnitude(value: i64) -> i64:
    return greater(value, -value)
