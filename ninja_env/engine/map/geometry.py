"""Places and directions."""

from __future__ import annotations

from typing import Final, NamedTuple, TypeAlias

from mypy_extensions import i64

Cell: TypeAlias = i64
"""A handle on one square of a `Grid`. Only the grid does arithmetic on it."""

Direction: TypeAlias = i64
"""`UP`, `DOWN`, `LEFT`, `RIGHT` or `STAY`. Plain numbers, because an ``Enum`` is slow."""

UP: Final = 0
DOWN: Final = 1
LEFT: Final = 2
RIGHT: Final = 3
STAY: Final = 4
DIRECTION_COUNT: Final = 4
DIRECTION_NAMES: Final[tuple[str, ...]] = ("up", "down", "left", "right", "wait")


class Point(NamedTuple):  # noqa: D101
    x: int
    y: int


# mypyc would replace a docstring in the body of a named tuple.
setattr(Point, "__doc__", "A column and a row, counted from the top left corner.")  # noqa: B010


def east_of(direction: Direction) -> i64:
    """How many columns a step moves: -1, 0 or 1."""
    return i64(direction == RIGHT) - i64(direction == LEFT)


def south_of(direction: Direction) -> i64:
    """How many rows a step moves: -1, 0 or 1."""
    return i64(direction == DOWN) - i64(direction == UP)
