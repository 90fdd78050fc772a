"""The maze's keywords."""

from __future__ import annotations

from typing import Any, ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import MAX_SIDE, Rules, SettingError, real_number, whole_number
from ninja_env.games.maze.carving import fewest_floor_cells

MIN_SIZE: Final = 7
DEFAULT_SIZE: Final = 15

# At the default size. Other sizes keep the same density unless told otherwise.
_ENEMIES: Final = 4
_TRAPS: Final = 6
_ITEMS: Final = 4


@mypyc_attr(allow_interpreted_subclasses=True)
class MazeRules(Rules):
    """The checked keywords of a maze. A count left at ``None`` grows with the maze's area.

    Attributes:
        level: A text map to play instead of a random maze. `envs` has read and checked it.
    """

    crowding: ClassVar[float] = 1.0

    def __init__(
        self,
        *,
        size: Any = DEFAULT_SIZE,
        enemies: Any = None,
        traps: Any = None,
        items: Any = None,
        miss_chance: Any = 0.5,
        enemy_timer_ms: Any = None,
        level: str | None = None,
    ) -> None:
        self.size = _checked_size(size)
        floor = fewest_floor_cells(self.size)
        # Half the floor is kept from enemies, so that there is always a safe start.
        self.enemies = self._count("enemies", enemies, _ENEMIES, floor // 2)
        self.traps = self._count("traps", traps, _TRAPS, floor - 2)
        self.items = self._count("items", items, _ITEMS, floor - 2)
        if self.enemies + self.traps + self.items > floor - 2:
            raise SettingError(
                f"enemies={self.enemies}, traps={self.traps} and items={self.items} do not fit in "
                f"a maze of size={self.size}: use at most {floor - 2} in all, or a larger size."
            )
        self.miss_chance = real_number("miss_chance", miss_chance, 0.0, 1.0)
        self.enemy_timer_ms: int | None = None
        if enemy_timer_ms is not None:
            self.enemy_timer_ms = whole_number("enemy_timer_ms", enemy_timer_ms, 10, 60_000)
        self.level = level
        super().__init__(
            {
                "size": self.size,
                "enemies": None if enemies is None else self.enemies,
                "traps": None if traps is None else self.traps,
                "items": None if items is None else self.items,
                "miss_chance": self.miss_chance,
                "enemy_timer_ms": self.enemy_timer_ms,
                "level": level,
            }
        )
        if level is not None:
            self.unused = ("size", "enemies", "traps", "items")

    def _count(self, name: str, given: Any, usual: int, most: int) -> int:
        if given is None:
            return max(1, round(usual * self.crowding * area_ratio(self.size, DEFAULT_SIZE)))
        try:
            return whole_number(name, given, 0, most)
        except SettingError as error:
            raise SettingError(f"{error} That is all that size={self.size} holds.") from None


def area_ratio(size: int, other_size: int) -> float:
    """How many times as much room a maze of one size has as one of another."""
    return (size - 2) ** 2 / (other_size - 2) ** 2


def _checked_size(size: Any) -> int:
    try:
        return whole_number("size", size, MIN_SIZE, MAX_SIDE)
    except SettingError as error:
        if isinstance(size, int) and 0 < size < MIN_SIZE:
            raise SettingError(
                f"{error} A smaller maze has too few levels to fill the three splits."
            ) from None
        raise
