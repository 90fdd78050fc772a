"""The maze's keywords, and what follows from them: its counts of pieces, and its step limit."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Final, final

from ninja_env.engine import Keyword, SettingError

MIN_SIZE: Final = 7
DEFAULT_SIZE: Final = 15
MAX_SIZE: Final = 512

USUAL_COUNTS: Final = {"enemies": 4, "traps": 6, "items": 4}
"""At the default size. Other sizes keep the same density unless told otherwise."""

STEPS_A_SIDE: Final = 8
"""The shortest way through a generated maze is about 1.5 times its side, and seldom 4 times."""


@final
class MazeSize(Keyword):
    """The side of a maze."""

    def __init__(self, default: int) -> None:
        super().__init__(default, MIN_SIZE, MAX_SIZE)

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        try:
            return super().check(name, value, earlier)
        except SettingError as error:
            if isinstance(value, int) and 0 < value < MIN_SIZE:
                raise SettingError(
                    f"{error} A smaller maze has too few levels to fill the three splits."
                ) from None
            raise


@final
class PieceCount(Keyword):
    """How many enemies, traps or items there are. ``None`` lets that grow with the maze's area."""

    def __init__(self) -> None:
        super().__init__(None)

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        if earlier.get("scatter") and (earlier["level"] or earlier["level_set"]):
            # How many fit on a map shows only when they are scattered.
            return Keyword(None, 0, MAX_SIZE * MAX_SIZE).check(name, value, earlier)
        size = earlier["size"]
        floor = fewest_floor_cells(size)
        # Half the floor is kept from enemies, so that there is always a safe start.
        most = floor // 2 if name == "enemies" else floor - 2
        try:
            return Keyword(None, 0, most).check(name, value, earlier)
        except SettingError as error:
            raise SettingError(f"{error} That is all that size={size} holds.") from None


def usual_count(name: str, size: int, crowding: float) -> int:
    """How many enemies, traps or items a maze has if its keyword is ``None``."""
    return max(1, round(USUAL_COUNTS[name] * crowding * area_ratio(size, DEFAULT_SIZE)))


def fewest_floor_cells(size: int) -> int:
    """The floor that every maze of this size has: its junctions, and the links of a tree."""
    junctions = (size - 1) // 2
    return 2 * junctions * junctions - 1


def area_ratio(size: int, other_size: int) -> float:
    """How many times as much room a maze of one size has as one of another."""
    return (size - 2) * (size - 2) / ((other_size - 2) * (other_size - 2))


@functools.lru_cache(maxsize=64)
def steps_to_cross(rules: Any) -> int:
    """Enough for the first maze of these rules, with some fights and detours."""
    steps: int = 0 if rules.texts else STEPS_A_SIDE * (rules.values.get("size") or 0)
    for text in rules.texts:
        rows = text.split()
        cells = sum([len(row) - row.count("#") for row in rows])  # Its way may wind through all.
        steps = max(steps, STEPS_A_SIDE * (len(rows) + len(rows[0])) // 2, cells * 5 // 4)
    return steps
