"""What fills a new dungeon."""

from __future__ import annotations

from typing import TYPE_CHECKING

from mypy_extensions import i64

from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.runtime.copying import Constant

if TYPE_CHECKING:
    from ninja_env.engine.elements.dungeon import Dungeon


class LevelGenerator(Constant):
    """Builds levels of one size: a text level, or those that a game's ``draw`` makes."""

    def __init__(self, kinds: Kinds, width: i64, height: i64) -> None:
        self.kinds = kinds
        self.width = width
        self.height = height

    def build(self, dungeon: Dungeon) -> None:
        """Turn a dungeon of solid wall into a level, player included, by its own dice."""
        raise NotImplementedError
