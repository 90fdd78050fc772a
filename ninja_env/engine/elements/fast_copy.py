"""Direct copies of the pieces' plain fields. A snapshot copies dozens of pieces."""

from __future__ import annotations

from typing import Any, Final, final

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.tiles import Tile
from ninja_env.engine.runtime.copying import FieldCopier

_COMMON: Final = "rank time interval scheduled cell x y bits in_play"


class _ElementCopier(FieldCopier):
    def copy(self, source: Any, target: Any) -> None:
        old: DungeonElement = source
        new: DungeonElement = target
        new.rank = old.rank
        new.time = old.time
        new.interval = old.interval
        new.scheduled = old.scheduled
        new.cell = old.cell
        new.x = old.x
        new.y = old.y
        new.bits = old.bits
        new.in_play = old.in_play


@final
class _TileCopier(_ElementCopier):
    def copy(self, source: Any, target: Any) -> None:
        super().copy(source, target)
        old: Tile = source
        new: Tile = target
        new.switched_flags = old.switched_flags


@final
class _CreatureCopier(_ElementCopier):
    def copy(self, source: Any, target: Any) -> None:
        super().copy(source, target)
        old: Creature = source
        new: Creature = target
        new.health = old.health
        new.max_health = old.max_health
        new.attack_power = old.attack_power
        new.defence = old.defence


def register_copiers() -> None:
    """Tell the copying code about these. The engine does so once, when it is imported."""
    _ElementCopier(DungeonElement, _COMMON)
    _TileCopier(Tile, f"{_COMMON} switched_flags")
    _CreatureCopier(Creature, f"{_COMMON} health max_health attack_power defence")
