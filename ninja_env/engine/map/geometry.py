"""Places and directions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Final, NamedTuple, TypeAlias

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.validation import SettingError, brief, whole

Cell: TypeAlias = i64
"""One square of the map, as a number. A method that takes one also takes a point ``(x, y)``."""

AnyCell: TypeAlias = i64
"""A `Cell` in a question. It may lie beyond the map, where all is wall."""

Direction: TypeAlias = i64
"""`UP`, `DOWN`, `LEFT`, `RIGHT` or `STAY`. Plain numbers, because an ``Enum`` is slow."""

UP: Final = 0
DOWN: Final = 1
LEFT: Final = 2
RIGHT: Final = 3
STAY: Final = 4
DIRECTIONS: Final[tuple[int, ...]] = (UP, DOWN, LEFT, RIGHT)
"""The four directions in which a creature can step."""
DIRECTION_COUNT: Final = 4
DIRECTION_NAMES: Final[tuple[str, ...]] = ("up", "down", "left", "right", "wait")


class Point(NamedTuple):  # noqa: D101
    x: int
    y: int


# mypyc would replace a docstring in the body of a named tuple.
setattr(Point, "__doc__", "A column and a row, counted from the top left corner.")  # noqa: B010


_NEW_TUPLE: Final[Any] = tuple.__new__


def point_at(x: int, y: int) -> Point:
    """``Point(x, y)``, without the call of Python code that a named tuple makes."""
    point: Point = _NEW_TUPLE(Point, (x, y))
    return point


def as_direction(value: Any) -> Direction:
    """One of the five directions, from any number that equals it."""
    if type(value) is int and UP <= value <= STAY:
        return value
    if hasattr(value, "__len__") or value not in (UP, DOWN, LEFT, RIGHT, STAY):
        raise SettingError(f"{brief(value)} is not a direction: use UP, DOWN, LEFT, RIGHT or STAY.")
    return int(value)


def coordinates(where: Any) -> tuple[int, int]:
    """Any pair of whole numbers as plain ones. A `Point` takes far longer to make."""
    if isinstance(where, tuple) and len(where) == 2:
        first, second = where[0], where[1]
        if type(first) is int and type(second) is int:
            return first, second
    try:
        x, y = where
        return whole(x), whole(y)
    except (TypeError, ValueError):
        raise SettingError(f"{brief(where)} is not a point (x, y) of two whole numbers.") from None


def offset(direction: Direction) -> tuple[i64, i64]:
    """How many columns east and rows south a step moves. Each is -1, 0 or 1."""
    east = i64(direction == RIGHT) - i64(direction == LEFT)
    return east, i64(direction == DOWN) - i64(direction == UP)


@mypyc_attr(allow_interpreted_subclasses=True)
class Area(Copyable):
    """A rectangle of the map, edges included.

    Iterating over it gives its points, row by row, and ``piece.position in area`` tests one.

    Attributes:
        left: Its first column.
        top: Its first row.
        right: Its last column.
        bottom: Its last row.
    """

    def __init__(self, left: i64, top: i64, right: i64, bottom: i64) -> None:
        self.left = left
        self.top = top
        self.right = right
        self.bottom = bottom

    def __iter__(self) -> Iterator[Point]:
        columns = range(self.left, self.right + 1)
        return iter([Point(x, y) for y in range(self.top, self.bottom + 1) for x in columns])

    def __contains__(self, point: object) -> bool:
        x, y = coordinates(point)  # It knows no map, so it cannot tell where a cell is.
        return int(self.left) <= x <= int(self.right) and int(self.top) <= y <= int(self.bottom)

    def __repr__(self) -> str:
        return f"Area({self.left}, {self.top}, {self.right}, {self.bottom})"
