"""Places and directions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Final, NamedTuple, TypeAlias, final

from mypy_extensions import i64

from ninja_env.engine.runtime.copying import Copyable

Cell: TypeAlias = i64
"""One square of the map, as a number. Only the dungeon's grid does arithmetic on it."""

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


def offset(direction: Direction) -> tuple[i64, i64]:
    """How many columns east and rows south a step moves. Each is -1, 0 or 1."""
    east = i64(direction == RIGHT) - i64(direction == LEFT)
    return east, i64(direction == DOWN) - i64(direction == UP)


@final
class Area(Copyable):
    """A rectangle of the map, edges included. Iterating over it gives its points, row by row."""

    def __init__(self, left: i64, top: i64, right: i64, bottom: i64) -> None:
        self.left = left
        self.top = top
        self.right = right
        self.bottom = bottom

    def __iter__(self) -> Iterator[Point]:
        columns = range(self.left, self.right + 1)
        return iter([Point(x, y) for y in range(self.top, self.bottom + 1) for x in columns])

    def __repr__(self) -> str:
        return f"Area({self.left}, {self.top}, {self.right}, {self.bottom})"
