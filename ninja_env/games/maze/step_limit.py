"""How many steps a large maze needs."""

from __future__ import annotations

import functools
from typing import Any, Final

STEPS_A_SIDE: Final = 8
"""The shortest way through a generated maze is about 1.5 times its side, and seldom 4 times."""


@functools.lru_cache(maxsize=64)
def steps_to_cross(rules: Any) -> int:
    """Enough for the first maze of these rules, with some fights and detours."""
    steps: int = 0 if rules.texts else STEPS_A_SIDE * (rules.values.get("size") or 0)
    for text in rules.texts:
        rows = text.split()
        cells = sum([len(row) - row.count("#") for row in rows])  # Its way may wind through all.
        steps = max(steps, STEPS_A_SIDE * (len(rows) + len(rows[0])) // 2, cells * 5 // 4)
    return steps
