"""The terrain."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.events import Descended, Escaped, Event, Trapped
from ninja_env.engine.runtime.actor import TILE_RANK

if TYPE_CHECKING:
    from ninja_env.engine.elements.creature import Creature


@mypyc_attr(allow_interpreted_subclasses=True)
class Tile(DungeonElement):
    """One square of terrain, with room for one creature.

    A tile that overrides `update` is updated every turn, after the player and before the enemies.

    Attributes:
        solid: Whether it keeps creatures out. A solid tile also blocks the view.
        opaque: Whether it blocks the view even though it is not solid.
    """

    lies_flat: ClassVar[bool] = True
    solid: ClassVar[bool] = False
    opaque: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self.rank = TILE_RANK

    @property
    def creature(self) -> Creature | None:
        """Its inhabitant. Assigning a creature moves it here; assigning ``None`` removes it."""
        return self.dungeon.creature_at(self.cell)

    @creature.setter
    def creature(self, creature: Creature | None) -> None:
        self.dungeon._set_creature(self.cell, creature)

    def update(self) -> None:
        """Plain terrain has nothing to do, and is never scheduled."""

    def on_leave(self, creature: Creature) -> None:
        """React to a creature that has stepped off this tile."""

    def _attach(self) -> None:
        dungeon = self.dungeon
        covered = dungeon.tiles.get(self.cell)
        if covered is not None:
            dungeon.remove(covered)
        dungeon.tiles[self.cell] = self
        dungeon._paint(self.cell, self.bits)

    def _detach(self) -> None:
        dungeon = self.dungeon
        dungeon.tiles.pop(self.cell, None)
        dungeon._paint(self.cell, dungeon.kinds.floor)


@mypyc_attr(allow_interpreted_subclasses=True)
class WallTile(Tile):
    """Solid rock."""

    name: ClassVar[str] = "wall"
    sign: ClassVar[str] = "#"
    sprite: ClassVar[str] = "wall"
    solid: ClassVar[bool] = True


@mypyc_attr(allow_interpreted_subclasses=True)
class FloorTile(Tile):
    """Ground that anyone can walk on."""

    name: ClassVar[str] = "floor"
    sign: ClassVar[str] = "."
    sprite: ClassVar[str] = "floor"


@mypyc_attr(allow_interpreted_subclasses=True)
class ExitTile(FloorTile):
    """The way out. Stand on it to win."""

    name: ClassVar[str] = "exit"
    sign: ClassVar[str] = ">"
    sprite: ClassVar[str] = "exit"

    def update(self) -> None:
        if self.dungeon.player.cell == self.cell:
            self.dungeon.emit(self.exit_event())
            self.dungeon.finish(won=True)

    def exit_event(self) -> Event:
        """What to report when the player leaves by it."""
        return Escaped(self.dungeon.player)


@mypyc_attr(allow_interpreted_subclasses=True)
class StairsTile(ExitTile):
    """The way down to the next level."""

    sprite: ClassVar[str] = "stairs"

    def exit_event(self) -> Event:
        return Descended(self.dungeon.player)


@mypyc_attr(allow_interpreted_subclasses=True)
class TrapTile(FloorTile):
    """Spikes that injure whoever steps on them, once per entry. Armour is no help."""

    name: ClassVar[str] = "trap"
    sign: ClassVar[str] = "^"
    sprite: ClassVar[str] = "trap"
    damage: ClassVar[int] = 4

    victim: Creature | None

    def __init__(self) -> None:
        super().__init__()
        self.victim = None

    def on_enter(self, creature: Creature) -> None:
        self.victim = creature

    def update(self) -> None:
        if self.victim is not None:
            victim, self.victim = self.victim, None
            victim.suffer(Trapped(self, victim, self.damage))

    def on_leave(self, creature: Creature) -> None:
        # A fast creature is gone before the tile's turn, but not unhurt.
        self.update()
