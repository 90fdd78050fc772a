"""The recipe that a dungeon is built from."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import mypyc_attr

from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import LevelPool

if TYPE_CHECKING:
    from ninja_env.engine.elements.dungeon import Dungeon


@mypyc_attr(allow_interpreted_subclasses=True)
class LevelGenerator(Constant):
    """Builds levels of one size from one table of kinds. It keeps no state between levels."""

    def __init__(self, kinds: Kinds, width: int, height: int) -> None:
        self.kinds = kinds
        self.width = width
        self.height = height

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        """Turn a dungeon of solid wall into a level that ``pool`` admits, player included."""
        raise NotImplementedError
