"""The tools with which a game draws a level."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Number
from typing import Any, Final, NoReturn, TypeVar, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.tiles import Tile
from ninja_env.engine.episode.text_level import TextLevel, padded_rows
from ninja_env.engine.map.carving import MIN_MAZE_SIDE, Carver
from ninja_env.engine.map.geometry import Area, Cell, Point
from ninja_env.engine.runtime.dice import mix
from ninja_env.engine.runtime.kernels import plain_cell
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError, brief

# With a bound, compiled code would refuse a class before `put` could explain.
Piece = TypeVar("Piece")

_UNHASHED: Final = -1


class LevelRejectedError(Exception):
    """What `Level.retry` raises to leave ``draw``."""


@final
class Level:
    """A level that `Game.draw` is drawing. It starts as solid wall.

    A point is a pair ``(x, y)``, counted from 0 at the top left. A rectangle is given by its left,
    top, right and bottom edges, all of which belong to it.

    Attributes:
        width: The map's columns.
        height: The map's rows.
        dice: The only source of randomness that ``draw`` may use.
        depth: How many levels came before this one in the episode.
        split: ``"train"``, ``"validation"`` or ``"test"``.
        dungeon: What has been drawn so far, for questions such as `Dungeon.distances`.
    """

    def __init__(
        self, dungeon: Dungeon, player: type[Player], pool: LevelPool, checks_split: bool
    ) -> None:
        self.dungeon = dungeon
        self.width = dungeon.grid.width
        self.height = dungeon.grid.height
        self.dice = dungeon.dice
        self.depth = dungeon.depth
        self.split = pool.split
        self._player = player
        self._pool = pool if checks_split else None
        self._walls_hash: i64 = _UNHASHED

    def room(self, left: i64, top: i64, right: i64, bottom: i64) -> Area:
        """Turn a rectangle into floor, and return it. A corridor is a room one cell wide."""
        self._fill(left, top, right, bottom, self.dungeon.kinds.floor)
        return Area(left, top, right, bottom)

    def wall(self, left: i64, top: i64, right: i64, bottom: i64) -> None:
        """Turn a rectangle into wall."""
        self._fill(left, top, right, bottom, self.dungeon.kinds.wall)

    def carve_maze(self) -> None:
        """Turn the whole level into a maze of corridors, loops and small rooms, all connected."""
        if min(self.width, self.height) < MIN_MAZE_SIDE:
            raise SettingError(
                f"A level of {self.width}x{self.height} is too small for carve_maze(): use at "
                f"least {MIN_MAZE_SIDE} cells each way."
            )
        self._replace_all("carve_maze")
        Carver(self.dungeon.grid, self.dungeon.kinds.floor, self.dice).carve()

    def paste(self, text: str) -> None:
        """Draw a text map, in the signs of the game's pieces, from the top left corner."""
        self._replace_all("paste")
        kinds = self.dungeon.kinds
        rows = padded_rows(text, kinds, self.width, self.height)
        TextLevel(kinds, rows).build(self.dungeon)

    def put(self, piece: Piece, where: Any = None) -> Piece:
        """Put a new piece on the map, and return it.

        ``where`` is a point or a cell. It can also be an `Area` or a list of points, and then the
        piece goes on a random one of their `free_points`. By default it goes anywhere free.
        A tile replaces the tile that was there, even a wall.
        """
        given: Any = piece
        if not isinstance(given, DungeonElement):
            fix = f"write {given.__name__}()" if isinstance(given, type) else "pass a piece"
            raise SettingError(f"put() got {brief(given)}: {fix}.")
        try:
            _ = given.in_play  # Compiled, this is far quicker than `hasattr`.
        except AttributeError:
            name = type(given).__name__
            raise SettingError(f"{name}.__init__ must call super().__init__() first.") from None
        dungeon = self.dungeon
        cell = self._cell_for(given, where)
        blocked = dungeon.is_solid(cell) and not isinstance(given, Tile)
        if blocked or (isinstance(given, Creature) and not dungeon.is_free(cell)):
            raise SettingError(
                f"{type(given).__name__} cannot go on {tuple(dungeon.grid.point(cell))}, which is "
                "solid or taken: dig a room there first, or choose another point."
            )
        self._walls_hash = _UNHASHED
        if isinstance(given, Player):
            if self.has_player():
                raise SettingError("The level has a player already: put it only once.")
            dungeon.place_player(given, cell)
            return cast(Piece, dungeon.player)
        dungeon.place(given, cell)
        return piece

    def put_player(self, where: Any = None) -> Player:
        """`put` the game's player. On a later level it is the one from the level before."""
        return self.put(self._player(), where)

    def free_points(self, where: Iterable[Any] | None = None) -> list[Point]:
        """The points of an `Area`, a list or the whole level that are empty, plain floor."""
        return [self.dungeon.grid.point(cell) for cell in self._free_cells(where)]

    def retry(self) -> NoReturn:
        """Throw this drawing away, because it turned out badly. ``draw`` is then called again."""
        raise LevelRejectedError

    def in_split(self, cells: Sequence[Any] = ()) -> bool:
        """Whether the solid cells so far, with these positions, belong to this level's split.

        Only a game that sets `Game.checks_split` needs to ask. For any other it is always true.
        """
        if self._pool is None:
            return True
        if self._walls_hash == _UNHASHED:
            self._walls_hash = self.dungeon.grid.fingerprint(self.dungeon.kinds.solid)
        content = self._walls_hash
        for cell in cells:
            content = mix(content, cell if isinstance(cell, int) else self._cell_at(cell))
        return self._pool.admits(content)

    def has_player(self) -> bool:
        """Whether the player has been put on the map."""
        creatures = self.dungeon.creatures
        return len(creatures) > 0 and isinstance(creatures[0], Player)

    def _cell_for(self, piece: DungeonElement, where: Any) -> Cell:
        if cell := plain_cell(where, self.dungeon.grid.stride, self.height):
            return cell
        if _is_position(where):
            return self._cell_at(where)
        free = self._free_cells(where)
        if len(free) == 0:
            raise SettingError(
                f"There is no free floor for {type(piece).__name__} in "
                f"{'the level' if where is None else brief(where)}: dig a larger room, or put "
                "fewer pieces there."
            )
        return free[self.dice.below(len(free))]

    def _free_cells(self, where: Any) -> vec[i64]:
        grid, kinds = self.dungeon.grid, self.dungeon.kinds
        floor, taken = kinds.floor, kinds.blocking | kinds.loose
        cells = self._cells_of(where)
        count: i64 = 0
        for cell in cells:
            cells[count] = cell
            count += i64(grid.masks[cell] & (floor | taken) == floor)
        return cells[:count]

    def _cells_of(self, where: Any) -> vec[i64]:
        grid = self.dungeon.grid
        if where is None:
            return grid.cells(0, 0, self.width - 1, self.height - 1)
        if isinstance(where, Area) and self._holds(
            where.left, where.top, where.right, where.bottom
        ):
            return grid.cells(where.left, where.top, where.right, where.bottom)
        points: list[Any] = where if isinstance(where, list) else list(where)
        cells = vec[i64]([0] * len(points))
        for index in range(len(cells)):
            point = points[index]
            cells[index] = plain_cell(point, grid.stride, grid.height) or self._cell_at(point)
        return cells

    def _holds(self, left: i64, top: i64, right: i64, bottom: i64) -> bool:
        return 0 <= left <= right < self.width and 0 <= top <= bottom < self.height

    def _cell_at(self, point: Any) -> Cell:
        try:
            return self.dungeon.grid.cell_at(point)
        except SettingError:
            problem = f"{brief(point)} is not a point (x, y) of {self._extent()}"
            raise SettingError(problem) from None

    def _extent(self) -> str:
        return f"this level: x runs from 0 to {self.width - 1}, and y from 0 to {self.height - 1}."

    def _is_empty(self) -> bool:
        dungeon = self.dungeon
        return not (dungeon.tiles or dungeon.loose or dungeon.creatures)

    def _replace_all(self, tool: str) -> None:
        if not self._is_empty():
            raise SettingError(f"{tool}() replaces the whole level: call it before put().")
        self._walls_hash = _UNHASHED
        self.dungeon.forget_searches()

    def _fill(self, left: i64, top: i64, right: i64, bottom: i64, terrain: i64) -> None:
        if not self._holds(left, top, right, bottom):
            raise SettingError(
                f"left={left}, top={top}, right={right}, bottom={bottom} is not a rectangle of "
                f"{self._extent()}"
            )
        dungeon = self.dungeon
        self._walls_hash = _UNHASHED
        if self._is_empty():
            dungeon.grid.fill(left, top, right, bottom, terrain)
            dungeon.forget_searches()
            return
        for cell in dungeon.grid.cells(left, top, right, bottom):
            is_taken = dungeon.grid.has(cell, dungeon.kinds.creatures | dungeon.kinds.loose)
            if is_taken and terrain == dungeon.kinds.wall:
                raise SettingError(
                    f"A wall would bury the piece on {tuple(dungeon.grid.point(cell))}: draw walls "
                    "before put(), or only on free_points()."
                )
            if cell in dungeon.tiles:
                dungeon.remove(dungeon.tiles[cell])
            dungeon.set_terrain(cell, terrain)


def _is_position(where: Any) -> bool:
    """Whether it is one point or one cell, and not some points to choose from."""
    if where is None or isinstance(where, Area):
        return False
    is_sequence = isinstance(where, (tuple, list)) or (
        hasattr(where, "__len__") and hasattr(where, "__getitem__")
    )
    first: Any = where[0] if is_sequence and len(where) else where
    # The last test is far slower than the others.
    return type(first) is int or (not isinstance(first, tuple) and isinstance(first, Number))
