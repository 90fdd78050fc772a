"""Anything that has a place on the map, and the items that only lie there."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mypy_extensions import i64

from ninja_env.engine.elements.events import PickedUp
from ninja_env.engine.map import geometry
from ninja_env.engine.map.geometry import DOWN, LEFT, RIGHT, STAY, UP, Cell, Direction, Point
from ninja_env.engine.runtime.actor import Actor, place_in
from ninja_env.engine.runtime.validation import SettingError

if TYPE_CHECKING:
    from ninja_env.engine.elements.creature import Creature, Player
    from ninja_env.engine.elements.dungeon import Dungeon


class DungeonElement(Actor):
    """A piece: a tile, a creature, or something loose that lies on a cell, such as an item.

    Build one without arguments, then hand it to `Level.put` or `Dungeon.place`.

    A class states these for all its pieces:

    Attributes:
        name: The name of its observation plane, and what the log calls it.
        sign: Its character in a text map.
        sprite: Its picture in the window: 16 rows of 16 colour letters, or a built-in one's name.
        pixel_icon: Its picture in pixel observations: 8 rows of 8 colour letters.
        lies_flat: Whether the window draws it on the ground, with no outline or shadow.
        hazardous: Whether it harms whoever steps on it. Careful walkers go round it.
        frequency: How often the built-in generators spawn it, relative to similar pieces. With 0
            it appears only where a game's own ``draw`` puts it.
        covers_subclasses: Whether its plane also shows those subclasses that keep its sign, as one
            plane shows every potion.

    Each piece in play has these:

    Attributes:
        dungeon: The level that it is in.
        cell: Its square of the dungeon's grid.
        x: That square's column.
        y: That square's row.
        bits: What it adds to that square's mask.
        in_play: Whether it is on the map: placed, and not since removed or killed.
    """

    name: ClassVar[str] = ""
    sign: ClassVar[str] = ""
    sprite: ClassVar[str] = ""
    pixel_icon: ClassVar[str] = ""
    lies_flat: ClassVar[bool] = False
    hazardous: ClassVar[bool] = False
    frequency: ClassVar[int] = 1
    covers_subclasses: ClassVar[bool] = False

    __deletable__: ClassVar[list[str]] = ["dungeon"]

    dungeon: Dungeon
    cell: Cell
    x: i64
    y: i64
    bits: i64

    def __init__(self) -> None:
        super().__init__()
        self.in_play: bool = False

    @property
    def position(self) -> Point:
        """Its column and row."""
        return geometry.point_at(self.x, self.y)

    def label(self) -> str:
        """What the window calls this one piece, such as ``shuriken (3)``."""
        return self.name

    def glows(self) -> bool:
        """Whether the window shows it as enchanted."""
        return False

    def gap_to(self, other: DungeonElement) -> i64:
        """The number of steps to another piece, ignoring walls."""
        return abs(other.x - self.x) + abs(other.y - self.y)

    def line_end(self, direction: Direction) -> Cell:
        """Where a missile from here stops: on the first creature, or else before a solid tile."""
        dungeon = self.dungeon
        cell = self.cell
        while direction != STAY and not dungeon.is_solid(dungeon.grid.neighbour(cell, direction)):
            cell = dungeon.grid.neighbour(cell, direction)
            if not dungeon.is_free(cell):
                break
        return cell

    def line_to(self, target: Creature) -> Direction:
        """The direction in which a missile from here would hit ``target``, or else `STAY`."""
        direction: Direction = STAY
        if self.x == target.x and self.y != target.y:
            direction = UP if target.y < self.y else DOWN
        elif self.y == target.y and self.x != target.x:
            direction = LEFT if target.x < self.x else RIGHT
        if direction != STAY and self.line_end(direction) == target.cell:
            return direction
        return STAY

    def on_enter(self, creature: Creature) -> None:
        """React to a creature that has stepped onto this piece's cell."""

    def on_bump(self, creature: Creature) -> None:
        """React to a creature that has walked into this solid tile or creature, and is blocked."""

    def pace_ms(self) -> i64:
        """The game time between its turns. It is asked once, when it is placed."""
        return self.dungeon.turn_ms

    def stride_ms(self) -> int:
        """How long it takes to cross one cell, so that the window can animate that smoothly."""
        return int(self.interval)

    def first_delay(self) -> i64:
        """How long after being placed it takes its first turn."""
        return 0

    def refuse_move(self) -> None:
        """Say why a piece that is not on the level at hand cannot move."""
        raise SettingError(
            f"{self!r} cannot move, since it is not on this level: it was removed, never placed, "
            "or belongs to another level. Test its in_play first, or place() a new one."
        )

    def occupy_cell(self) -> None:
        """Enter the dungeon's records. Only `Dungeon.place` calls this."""
        self.dungeon.loose.append(self)
        self.dungeon.grid.add(self.cell, self.bits)

    def vacate_cell(self) -> None:
        """Leave the dungeon's records. Only `Dungeon.remove` calls this."""
        dungeon = self.dungeon
        dungeon.loose.pop(place_in(dungeon.loose, self))
        dungeon.redraw_loose(self.cell, self.bits)

    def __repr__(self) -> str:
        if not hasattr(self, "cell"):
            return f"{type(self).__name__}()"
        return f"{type(self).__name__}(x={self.x}, y={self.y})"


class Item(DungeonElement):
    """Something that the player picks up by stepping on it. Enemies walk over it."""

    def update(self) -> None:
        """An item that only lies there has nothing to do, and is never scheduled."""

    def on_enter(self, creature: Creature) -> None:
        player = self.dungeon.player
        if creature is player:
            self.dungeon.remove(self)
            self.dungeon.emit(PickedUp(player, self))
            self.apply(player)

    def apply(self, player: Player) -> None:
        """Take effect on the player who has picked it up."""
