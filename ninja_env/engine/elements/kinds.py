"""An id's own table of what can be on its map."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.item import Item
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.tiles import FloorTile, Tile, WallTile
from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.validation import SettingError

MAX_PLANES: Final = 60

TRAIL_MARKS: Final = ("visited", "visited_last_16", "visited_last_2", "visited_twice")
"""The marks that a `Trail` leaves."""

SIGHT_MARKS: Final = ("unknown", "remembered")
"""The marks of a game with fog. A cell that has neither is in sight."""


@final
class Kinds(Constant):
    """An ordered table of element classes, followed by marks such as ``wounded``.

    The order fixes each one's bit in a cell's mask, and so its observation plane. Plain floor
    has a bit but no plane, since it is wherever no other tile is.

    Attributes:
        classes: The element classes, in plane order.
        marks: The names of the marks.
        planes: The name of every plane: the classes' names, then the marks.
        legend: The class for each sign of a text map.
    """

    def __init__(self, classes: Sequence[type[DungeonElement]], marks: Sequence[str] = ()) -> None:
        self.classes = tuple(dict.fromkeys(classes))
        self.marks = tuple(marks)
        shown = [kind for kind in self.classes if kind is not FloorTile]
        self.planes = (*[kind.name for kind in shown], *marks)
        _check_table(self.classes, self.planes)
        self.legend = {kind.sign: kind for kind in self.classes}
        self._bits: dict[type[DungeonElement], int] = {
            kind: 1 << (shown.index(kind) if kind in shown else MAX_PLANES) for kind in self.classes
        }
        self._marks = {name: 1 << self.planes.index(name) for name in marks}

        self.wall = self.bit(WallTile)
        self.floor = self.bit(FloorTile)
        self.tiles = self.bits_of(Tile)
        self.creatures = self.bits_of(Creature)
        self.loose = self.bits_of(DungeonElement) & ~(self.tiles | self.creatures)
        self.solid = self._bits_of_each(
            [kind for kind in self.classes if issubclass(kind, Tile) and kind.solid]
        )
        self.opaque = self.solid | self._bits_of_each(
            [kind for kind in self.classes if issubclass(kind, Tile) and kind.opaque]
        )
        self.blocking = self.solid | self.creatures
        self.scheduled = self._bits_of_each([kind for kind in self.classes if _takes_turns(kind)])
        self.wounded = self.mark("wounded")
        self.resting = self.mark("resting")
        self.asleep = self.mark("asleep")
        self.trail: i64 = sum(int(self.mark(name)) for name in TRAIL_MARKS)
        self.unknown = self.mark(SIGHT_MARKS[0])
        self.remembered = self.mark(SIGHT_MARKS[1])

    def bit(self, kind: type[DungeonElement]) -> i64:
        """The bit of an element class."""
        bit = self._bits.get(kind)
        return self._bit_of_family(kind) if bit is None else bit

    def _bit_of_family(self, kind: type[DungeonElement]) -> int:
        for base in kind.__mro__:
            if base in self._bits and kind.covers_subclasses:
                return self._bits[base]
        raise SettingError(f"{kind.__name__} is not one of this game's kinds: add it to them.")

    def mark(self, name: str) -> i64:
        """The bit of a mark, or 0 if this table does without it."""
        return self._marks.get(name, 0)

    def stack(self, mask: int) -> list[type[DungeonElement]]:
        """The classes in a cell's mask from the ground up: tile, loose things, creature."""
        return [
            kind
            for layer in (self.tiles, self.loose, self.creatures)
            for kind, bit in self._bits.items()
            if bit & mask & int(layer)
        ]

    def bits_of(self, base: type[DungeonElement]) -> i64:
        """The bits of a class and of its subclasses."""
        return self._bits_of_each([kind for kind in self.classes if issubclass(kind, base)])

    def _bits_of_each(self, kinds: list[Any]) -> i64:
        return sum(self._bits[kind] for kind in kinds)


def _takes_turns(kind: Any) -> bool:
    """The player leads each turn itself, and the two idle ``update`` methods need no call."""
    idle: list[Any] = [Tile.update, Item.update]
    return kind.update not in idle and not issubclass(kind, Player)


def _check_table(classes: tuple[type[DungeonElement], ...], planes: tuple[str, ...]) -> None:
    if len(planes) > MAX_PLANES:
        raise SettingError(
            f"{len(planes)} kinds and marks do not fit in a cell's mask: use at most {MAX_PLANES}."
        )
    signs = [kind.sign for kind in classes]
    names = (FloorTile.name, *planes)
    for kind in reversed(classes):
        if not kind.name or names.count(kind.name) > 1:
            raise SettingError(f"{kind.__name__}.name={kind.name!r}: give it a name of its own.")
        if len(kind.sign) != 1 or kind.sign.isspace() or signs.count(kind.sign) > 1:
            raise SettingError(
                f"{kind.__name__}.sign={kind.sign!r}: give it one visible character of its own."
            )
