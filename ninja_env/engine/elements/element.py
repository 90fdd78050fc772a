"""Anything that has a place on the map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.map.geometry import Cell, Point
from ninja_env.engine.runtime.actor import Actor
from ninja_env.engine.runtime.native import magnitude

if TYPE_CHECKING:
    from ninja_env.engine.elements.creature import Creature
    from ninja_env.engine.elements.dungeon import Dungeon


@mypyc_attr(allow_interpreted_subclasses=True)
class DungeonElement(Actor):
    """A tile, a creature, or something loose that lies on a cell, such as an item.

    Build one without arguments, then hand it to `Dungeon.place`.

    Attributes:
        name: What logs and observation planes call this kind.
        sign: Its character in a text map.
        sprite: The name of one of the window's pictures, or the rows of a picture of its own.
        lies_flat: Whether the window draws it on the ground, with no outline or shadow.
        covers_subclasses: Whether its plane and its sign also stand for subclasses that a game
            does not list, as one plane does for every potion.
        dungeon: Where it is.
        cell: Its square of the dungeon's grid.
        x: That square's column.
        y: Its row.
        bits: What it adds to that square's mask.
        in_play: Whether it is on the map: placed, and not since removed or killed.
    """

    name: ClassVar[str] = ""
    sign: ClassVar[str] = ""
    sprite: ClassVar[str] = ""
    lies_flat: ClassVar[bool] = False
    covers_subclasses: ClassVar[bool] = False

    __deletable__: ClassVar[list[str]] = ["dungeon"]
    _quick_fields: ClassVar[tuple[str, ...]] = (
        *("rank", "time", "interval", "scheduled"),
        *("cell", "x", "y", "bits", "in_play"),
    )

    dungeon: Dungeon
    cell: Cell
    x: i64
    y: i64
    bits: i64
    in_play: bool

    def __init__(self) -> None:
        super().__init__()
        self.in_play = False

    @property
    def position(self) -> Point:
        """Its column and row."""
        return Point(self.x, self.y)

    def label(self) -> str:
        """What to call this very one, such as ``3 shuriken``."""
        return self.name

    def glows(self) -> bool:
        """Whether the window shows it as enchanted."""
        return False

    def gap_to(self, other: DungeonElement) -> i64:
        """The steps to another element if no wall were in the way."""
        return magnitude(other.x - self.x) + magnitude(other.y - self.y)

    def on_enter(self, creature: Creature) -> None:
        """React to a creature that has stepped onto this element's cell."""

    def _attach(self) -> None:
        """Take up its place on the map. Only `Dungeon.place` calls this."""
        self.dungeon.loose.append(self)
        self.dungeon.grid.add(self.cell, self.bits)

    def _detach(self) -> None:
        """Give up its place on the map. Only `Dungeon.remove` calls this."""
        dungeon = self.dungeon
        dungeon.loose.remove(self)
        dungeon._mark_loose(self.cell)

    def stride_ms(self) -> int:
        """How long it takes over one cell, so that the window can make that look continuous."""
        return int(self.interval)

    def first_delay(self) -> i64:
        """How long after being placed it takes its first turn."""
        return 0

    def _copy_quick_fields(self, twin: Any) -> None:
        other: DungeonElement = twin
        other.rank = self.rank
        other.time = self.time
        other.interval = self.interval
        other.scheduled = self.scheduled
        other.cell = self.cell
        other.x = self.x
        other.y = self.y
        other.bits = self.bits
        other.in_play = self.in_play

    def __repr__(self) -> str:
        if not hasattr(self, "cell"):
            return f"{type(self).__name__}()"
        return f"{type(self).__name__}(x={self.x}, y={self.y})"
