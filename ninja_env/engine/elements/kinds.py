"""A game's table of what can be on its map."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.element import DungeonElement, Item
from ninja_env.engine.elements.tiles import OPAQUE, SOLID, FloorTile, Tile, TrapTile, WallTile
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.actor import is_ours
from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.validation import SettingError

MAX_PLANES: Final = 60

TRAIL_MARKS: Final = ("visited", "visited_last_16", "visited_last_2", "visited_twice")
"""The marks that a `Trail` leaves."""

SIGHT_MARKS: Final = ("unknown", "remembered")
"""The marks of a game with fog. A cell that has neither is in sight."""
_ENGINE_MARKS: Final = ("wounded", "resting", "asleep", *TRAIL_MARKS, *SIGHT_MARKS)
_UNKNOWN_SIGN: Final = " "


@final
class Kinds(Constant):
    """An ordered table of element classes, followed by marks such as ``wounded``.

    The order fixes each one's bit in a cell's mask, and so its observation plane. Plain floor
    has a bit but no plane, since it is wherever no other tile is.

    Attributes:
        classes: The element classes, in plane order.
        marks: The names of the marks.
        own_marks: Those of them that the game sets itself, with `Dungeon.set_mark`.
        planes: The name of every plane: the classes' names, then the marks.
        stacks: The classes for each sign of a text map, from the ground up.
        legend: The topmost class for each sign.
    """

    def __init__(
        self,
        classes: Sequence[type[DungeonElement]],
        marks: Sequence[str] = (),
        signs: Mapping[str, Sequence[Any]] | None = None,
    ) -> None:
        listed = tuple(dict.fromkeys(classes))
        self.classes = tuple([kind for kind in listed if not _is_covered(kind, listed)])
        self.marks = tuple(marks)
        self.own_marks = tuple([name for name in marks if name not in _ENGINE_MARKS])
        shown = [kind for kind in self.classes if kind is not FloorTile]
        self.planes = (*[kind.name for kind in shown], *marks)
        self._signs = {tuple(stack): sign for sign, stack in (signs or {}).items()}
        self._signs = {(kind,): kind.sign for kind in self.classes} | self._signs
        _check_table(self._signs, self.classes, self.planes)
        self.stacks = {sign: stack for stack, sign in self._signs.items()}
        self.legend: dict[str, type[DungeonElement]] = {
            sign: stack[-1] for sign, stack in self.stacks.items()
        }
        self._bits: dict[type[DungeonElement], int] = {
            kind: 1 << (shown.index(kind) if kind in shown else MAX_PLANES) for kind in self.classes
        }
        self._masks = {kind: bit | _flags(kind) for kind, bit in self._bits.items()}
        self._marks = {name: 1 << self.planes.index(name) for name in marks}

        self.wall = self.mask(WallTile)
        self.floor = self.mask(FloorTile)
        self.solid = SOLID
        self.opaque = SOLID | OPAQUE
        self.tiles = self.bits_of(Tile) | SOLID | OPAQUE
        self.creatures = self.bits_of(Creature)
        self.loose = self.bits_of(DungeonElement) & ~(self.tiles | self.creatures)
        self.blocking = SOLID | self.creatures
        self.hazardous = self._bits_of_each([kind for kind in self.classes if kind.hazardous])
        self.bumpable = self._bits_of_each([kind for kind in self.classes if _minds_bumps(kind)])
        self.scheduled = self._bits_of_each([kind for kind in self.classes if _takes_turns(kind)])
        # A trap that nobody has stepped on needs no turn, unless a subclass changes how it acts.
        self.idle = self._bits_of_each([kind for kind in self.classes if _is_plain_trap(kind)])
        self.deaf_to_entry = self._tiles_without("on_enter", "meet_pushed_player")
        self.deaf_to_leaving = self._tiles_without("on_leave")
        self.wounded = self.mark("wounded")
        self.resting = self.mark("resting")
        self.asleep = self.mark("asleep")
        self.trail: i64 = sum(int(self.mark(name)) for name in TRAIL_MARKS)
        self.unknown = self.mark(SIGHT_MARKS[0])
        self.remembered = self.mark(SIGHT_MARKS[1])

    def bit(self, kind: type[DungeonElement]) -> i64:
        """The bit of an element class."""
        return self.mask(kind) & ~(SOLID | OPAQUE)

    def mask(self, kind: type[DungeonElement]) -> i64:
        """What a new piece of this class adds to its cell: its bit, and a tile's flags."""
        mask = self._masks.get(kind)
        return self._mask_of_family(kind) if mask is None else mask

    def _mask_of_family(self, kind: type[DungeonElement]) -> int:
        for base in kind.__mro__:
            if base in self._bits and base.covers_subclasses and kind.covers_subclasses:
                return self._bits[base] | _flags(kind)
        raise SettingError(
            f"{kind.__name__} is not one of this game's kinds of piece: add it to `pieces`."
        )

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

    def sign_of(self, stack: Sequence[type[DungeonElement]]) -> str:
        """The sign of these classes on one cell, or else that of the topmost."""
        signs, pieces = self._signs, [kind for kind in stack if kind is not FloorTile]
        return signs.get(tuple(stack)) or signs.get(tuple(pieces)) or signs[(stack[-1],)]

    def as_text(self, grid: Grid) -> str:
        """The sign of whatever is on top in each cell, and a space where nothing is known."""
        stacks = {mask: self.stack(mask) for mask in dict.fromkeys(grid.masks)}
        signs = {
            mask: self.sign_of(each) if each else _UNKNOWN_SIGN for mask, each in stacks.items()
        }
        return "\n".join(
            "".join([signs[grid.masks[grid.cell(x, y)]] for x in range(grid.width)])
            for y in range(grid.height)
        )

    def bits_of(self, base: type[DungeonElement]) -> i64:
        """The bits of a class and of its subclasses."""
        return self._bits_of_each([kind for kind in self.classes if issubclass(kind, base)])

    def _tiles_without(self, *hooks: str) -> i64:
        """The bits of our tiles that leave these hooks empty, so that no move need look them up."""
        tiles = [kind for kind in self.classes if issubclass(kind, Tile) and is_ours(kind)]
        for hook in hooks:
            tiles = [kind for kind in tiles if getattr(kind, hook) is getattr(Tile, hook)]
        return self._bits_of_each(list(tiles))

    def _bits_of_each(self, kinds: list[Any]) -> i64:
        return sum(self._bits[kind] for kind in kinds)


def _is_covered(kind: Any, listed: tuple[Any, ...]) -> bool:
    """Whether a class shows on the plane of a base class, as a katana does on that of weapons."""
    bases = [base for base in kind.__mro__[1:] if base in listed and base.covers_subclasses]
    return any(base.sign == kind.sign for base in bases)


def _flags(kind: Any) -> int:
    if not issubclass(kind, Tile):
        return 0
    return (int(SOLID) if kind.solid else 0) | (int(OPAQUE) if kind.opaque else 0)


def _minds_bumps(kind: Any) -> bool:
    usual: list[Any] = [DungeonElement.on_bump, Creature.on_bump]
    return issubclass(kind, (Tile, Creature)) and kind.on_bump not in usual


def _is_plain_trap(kind: Any) -> bool:
    trap: Any = TrapTile
    return bool(kind.update is trap.update and kind.on_enter is trap.on_enter)


def _takes_turns(kind: Any) -> bool:
    """The player leads each turn itself, and the two idle ``update`` methods need no call."""
    idle: list[Any] = [Tile.update, Item.update]
    return kind.update not in idle and not issubclass(kind, Player)


def _check_table(
    signs: dict[tuple[Any, ...], str], classes: tuple[Any, ...], planes: tuple[str, ...]
) -> None:
    if len(planes) > MAX_PLANES:
        raise SettingError(
            f"{len(planes)} kinds and marks do not fit in a cell's mask: use at most {MAX_PLANES}."
        )
    names = (FloorTile.name, *planes)
    for kind in classes[::-1]:
        if not kind.name or names.count(kind.name) > 1:
            raise SettingError(f"{kind.__name__}.name={kind.name!r}: give it a name of its own.")
    for stack, sign in list(signs.items())[::-1]:
        if not stack or not all(kind in classes for kind in stack):
            raise SettingError(f"text_signs[{sign!r}]: list one or more of the game's `pieces`.")
        if len(sign) != 1 or sign.isspace() or list(signs.values()).count(sign) > 1:
            raise SettingError(
                f"{stack[-1].__name__}.sign={sign!r}: give it one visible character of its own."
            )
    for name in planes:
        if names.count(name) > 1:
            raise SettingError(f"The mark {name!r} is listed twice: list it once.")
