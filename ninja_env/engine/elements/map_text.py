"""A map as text, a sign for each cell."""

from __future__ import annotations

from typing import Final

from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.map.grid import Grid

_UNKNOWN_SIGN: Final = " "


def as_text(grid: Grid, kinds: Kinds) -> str:
    """The sign of whatever is on top in each cell, and a space where nothing is known."""
    stacks = {mask: kinds.stack(mask) for mask in dict.fromkeys(grid.masks)}
    signs = {mask: stack[-1].sign if stack else _UNKNOWN_SIGN for mask, stack in stacks.items()}
    return "\n".join(
        "".join([signs[grid.masks[grid.cell(x, y)]] for x in range(grid.width)])
        for y in range(grid.height)
    )
