"""The keywords of the depths."""

from __future__ import annotations

from typing import Any, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import MAX_SIGHT, Rules, whole_number

FLOORS: Final = 10


@mypyc_attr(allow_interpreted_subclasses=True)
class DepthsRules(Rules):
    """The checked keywords of the depths."""

    def __init__(self, *, first_floor: Any = 1, sight: Any = 7) -> None:
        self.first_floor = whole_number("first_floor", first_floor, 1, FLOORS)
        self.sight = whole_number("sight", sight, 2, MAX_SIGHT)
        super().__init__({"first_floor": self.first_floor, "sight": self.sight})
