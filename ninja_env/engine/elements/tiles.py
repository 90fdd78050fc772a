"""The terrain."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar, Final, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.events import Descended, Escaped, Event, Trapped
from ninja_env.engine.runtime.actor import TILE_RANK

if TYPE_CHECKING:
    from ninja_env.engine.elements.creature import Creature

# A tile adds these to its cell's mask, above the bits of the planes and of the floor.
SOLID: Final[i64] = 1 << 61
OPAQUE: Final[i64] = 1 << 62


class Tile(DungeonElement):
    """One square of terrain, with room for one creature.

    A tile that overrides `update` is updated every turn, after the player and before the enemies.

    Attributes:
        solid: Whether it keeps creatures out. A solid tile also blocks the view.
        opaque: Whether it blocks the view even though it is not solid.

    A class states both for its tiles. One tile can then change either: a door opens with
    ``self.solid = False``.
    """

    lies_flat: ClassVar[bool] = True
    solid: ClassVar[bool] = False
    opaque: ClassVar[bool] = False

    def __init__(self) -> None:
        super().__init__()
        self.rank = TILE_RANK
        self.switched_flags: i64 = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _install_switches(cls)

    @property
    def creature(self) -> Creature | None:
        """Its inhabitant. Assigning a creature moves it here; assigning ``None`` removes it."""
        return self.dungeon.creature_at(self.cell)

    @creature.setter
    def creature(self, creature: Creature | None) -> None:
        dungeon = self.dungeon
        present = dungeon.creature_at(self.cell)
        if creature is present:
            return
        if creature is None:
            dungeon.remove(cast("Creature", present))
        elif creature in dungeon.creatures:
            dungeon.move(creature, self.cell)
        else:
            dungeon.place(creature, self.cell)

    def update(self) -> None:
        """Plain terrain has nothing to do, and is never scheduled."""

    def on_leave(self, creature: Creature) -> None:
        """React to a creature that has stepped off this tile."""

    def meet_pushed_player(self) -> None:
        """React to the player's arrival outside its own turn, when the tile's turn may be past."""

    def occupy_cell(self) -> None:
        dungeon = self.dungeon
        covered = dungeon.tiles.setdefault(self.cell, self)
        if covered is not self:
            dungeon.remove(covered)
            dungeon.tiles[self.cell] = self
        self.bits ^= self.switched_flags
        dungeon.set_terrain(self.cell, self.bits)

    def vacate_cell(self) -> None:
        dungeon = self.dungeon
        dungeon.tiles.pop(self.cell, None)
        dungeon.grid.clear(self.cell, self.bits & ~dungeon.kinds.tiles)  # its colour
        dungeon.set_terrain(self.cell, dungeon.kinds.floor)


@mypyc_attr(native_class=False)  # A native class cannot have `__set__`.
class _Switch:
    """`Tile.solid` or `Tile.opaque`: a plain ``bool`` to read, which updates the grid when set."""

    def __init__(self, flag: int, usual: bool) -> None:
        self._flag = flag
        self._usual = usual

    def __get__(self, tile: Tile | None, owner: object = None) -> bool:
        return self._usual != (tile is not None and tile.switched_flags & self._flag != 0)

    def __set__(self, tile: Tile, value: object) -> None:
        if bool(value) == self.__get__(tile):
            return
        tile.switched_flags ^= self._flag
        # A plain wall or floor has no object until now: `get_tile` made this one.
        if tile.in_play and tile.dungeon.tiles.setdefault(tile.cell, tile) is tile:
            tile.bits ^= self._flag
            tile.dungeon.set_terrain(tile.cell, tile.bits)


def _install_switches(kind: Any) -> None:
    for name, flag in (("solid", SOLID), ("opaque", OPAQUE)):
        usual = getattr(kind, name)
        if isinstance(usual, property) or callable(usual):
            raise TypeError(
                f"{kind.__name__}.{name} cannot be computed: set it to True or False in the class, "
                f"and assign self.{name} when it changes."
            )
        setattr(kind, name, _Switch(flag, bool(usual)))


_install_switches(Tile)


class WallTile(Tile):
    """Solid rock."""

    name: ClassVar[str] = "wall"
    sign: ClassVar[str] = "#"
    sprite: ClassVar[str] = "wall"
    solid: ClassVar[bool] = True
    pixel_icon: ClassVar[str] = (
        "wwwmwwww wwwmwwww wwwmwwww mmmmmmmm wwwwwwwm wwwwwwwm wwwwwwwm mmmmmmmm"
    )


class FloorTile(Tile):
    """Ground that anyone can walk on."""

    name: ClassVar[str] = "floor"
    sign: ClassVar[str] = "."
    sprite: ClassVar[str] = "floor"
    pixel_icon: ClassVar[str] = (
        "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff"
    )


class ExitTile(FloorTile):
    """The way out. Stand on it to win."""

    name: ClassVar[str] = "exit"
    sign: ClassVar[str] = ">"
    sprite: ClassVar[str] = """
        rRRRRRRRRRRRRRRr
        kkrrrrrrrrrrrrkk
        .kRrkkkyykkkRrk.
        kRRRRRRRRRRRRRRk
        kkRrkkkkkkkkRrkk
        .kRrYyyyyyyYRrk.
        .kRryywwwwyyRrk.
        .kRrywwwwwwyRrk.
        .kRrywwwwwwyRrk.
        .kRrYyyyyyyYRrk.
        .kRrwwwwwwwwRrk.
        .kRrYYyyyyYYRrk.
        .kRryywwwwyyRrk.
        kzzzOYYYYYYOzzzk
        kkkkYyyyyyyYkkkk
        ....OYYYYYYO....
    """
    pixel_icon: ClassVar[str] = (
        "gggggggg gkkkkkkg gkkkkggg gkkkkggg gkkggggg gkkggggg gggggggg gggggggg"
    )

    def update(self) -> None:
        if self.dungeon.player.cell == self.cell:
            self.dungeon.emit(self.exit_event())
            self.dungeon.finish(won=True)

    def meet_pushed_player(self) -> None:
        self.update()

    def exit_event(self) -> Event:
        """What to report when the player leaves by it."""
        return Escaped(self.dungeon.player)


class StairsTile(ExitTile):
    """The way down to the next level."""

    sprite: ClassVar[str] = """
        .kkkkkkkkkkkkkk.
        kyyyyyyyyyyyyyYk
        kyYkkkkkkkkkkyYk
        kyYkkkkkkkkkkyYk
        kyYkkddddddkkyYk
        kyYkkkkkkkkkkyYk
        kyYkzzzzzzzzkyYk
        kyYkddddddddkyYk
        kyYSSSSSSSSSSyYk
        kyYzzzzzzzzzzyYk
        kyYssssssssssyYk
        kyYSSSSSSSSSSyYk
        kyYwwwwwwwwwwyYk
        kyYssssssssssyYk
        kYOSSSSSSSSSSYOk
        .kk..........kk.
    """

    def exit_event(self) -> Event:
        return Descended(self.dungeon.player)


class TrapTile(FloorTile):
    """Spikes that injure whoever steps on them, once per entry. Armour is no help.

    Attributes:
        damage: How much health they cost.
    """

    name: ClassVar[str] = "trap"
    sign: ClassVar[str] = "^"
    hazardous: ClassVar[bool] = True
    damage: ClassVar[int] = 4
    sprite: ClassVar[str] = """
        ................
        .......k........
        ......kRk.......
        .zzzzzkwkzzzzzz.
        .zuuukwsSkuuuuk.
        .zuukkwsSkkuuuk.
        .zukRkwsSkRkuuk.
        .zukwkSSzkwkuuk.
        .zkwsSkkkwsSkuk.
        .zkwsSkukwsSkuk.
        .zkwsSkukwsSkuk.
        .kwssSSkwssSSkk.
        .kSSSzzkSSSzzkk.
        .zkkkkkrkkkkkuk.
        .kkkkkkkkkkkkkk.
        ................
    """
    pixel_icon: ClassVar[str] = (
        "rrrrrrrr rfsffsfr rsssssfr rffffffr rfsffsfr rsssssfr rffffffr rrrrrrrr"
    )

    def __init__(self) -> None:
        super().__init__()
        self.victim: Creature | None = None

    def on_enter(self, creature: Creature) -> None:
        self.victim = creature
        if self._idles() and not self.scheduled and self.in_play:
            self.dungeon.scheduler.wake(self)

    def update(self) -> None:
        if self.victim is not None:
            victim, self.victim = self.victim, None
            if self._idles():
                self.dungeon.scheduler.remove(self)
            victim.suffer(Trapped(self, victim, self.damage))

    def on_leave(self, creature: Creature) -> None:
        # A fast creature is gone before the tile's turn, but not unhurt.
        self.update()

    def meet_pushed_player(self) -> None:
        self.update()

    def _idles(self) -> bool:
        return self.bits & self.dungeon.kinds.idle != 0
