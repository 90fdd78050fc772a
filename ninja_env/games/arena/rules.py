"""The arena's keywords."""

from __future__ import annotations

from typing import Any

from mypy_extensions import mypyc_attr

from ninja_env.engine import Rules, whole_number
from ninja_env.games.arena.generator import most_obstacles


@mypyc_attr(allow_interpreted_subclasses=True)
class ArenaRules(Rules):
    """The checked keywords of an arena."""

    def __init__(
        self,
        *,
        size: Any = 15,
        obstacles: Any = 6,
        levels: Any = 3,
        seconds: Any = 30,
        lives: Any = 3,
    ) -> None:
        self.size = whole_number("size", size, 13, 127)
        # With no obstacle there would be one level, and nothing to split.
        self.obstacles = whole_number("obstacles", obstacles, 1, most_obstacles(self.size))
        self.levels = whole_number("levels", levels, 1, 100)
        self.seconds = whole_number("seconds", seconds, 1, 3600)
        self.lives = whole_number("lives", lives, 1, 9)
        names = ("size", "obstacles", "levels", "seconds", "lives")
        super().__init__({name: getattr(self, name) for name in names})
