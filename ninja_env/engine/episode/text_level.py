"""Levels that are drawn as text, in the signs of `Dungeon.to_text`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Final, final

from librt.vecs import append, vec
from mypy_extensions import i64, u8

from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.kinds import Kinds
from ninja_env.engine.elements.tiles import ExitTile, FloorTile, Tile, WallTile
from ninja_env.engine.map.geometry import DIRECTION_COUNT, Cell, Point
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.paths import UNREACHED, DistanceMap
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import episode_seed
from ninja_env.engine.runtime.validation import SettingError, brief

MAX_SIDE: Final = 2048
TOO_LARGE: Final = f"a level has at most {MAX_SIDE} rows of {MAX_SIDE} signs. Use a smaller one."

_BYTE_ORDER_MARK: Final = "\ufeff"
_NOWHERE: Final = -1


@final
class TextLevel(LevelGenerator):
    """Builds the same level every time. Whatever lies beyond its border is wall.

    Given a ``player``, it adds that and an exit wherever the map has none. If it has neither, the
    player starts anywhere in its largest region. Whichever of the two is placed last goes in the
    farther half of the floor that the other can reach.
    """

    def __init__(self, kinds: Kinds, rows: list[str], player: type[Player] | None = None) -> None:
        super().__init__(kinds, len(rows[0]), len(rows))
        grid = _ground(kinds, rows)
        plain = WallTile.sign + kinds.sign_of([FloorTile])
        pieces: list[tuple[type[DungeonElement], int]] = [
            (kind, int(grid.cell(x, y)))
            for y, row in enumerate(rows)
            for x, sign in enumerate(row)
            if sign not in plain
            for kind in kinds.stacks[sign]
        ]
        self._ground = grid.masks
        # In the scheduler's own order, so that it never has to make room.
        self._pieces = sorted(pieces, key=lambda piece: _turn_order(piece[0]))
        self._player = player
        self._region = vec[i64]()  # It is looked for once, if it is needed.

    def build(self, dungeon: Dungeon) -> None:
        dungeon.grid.masks = self._ground[:]
        start: Cell = _NOWHERE
        goal: Cell = _NOWHERE
        for kind, cell in self._pieces:
            piece = kind()
            if isinstance(piece, Player):
                dungeon.place_player(piece, cell)
                start = cell
            else:
                dungeon.place(piece, cell)
                goal = cell if goal == _NOWHERE and isinstance(piece, ExitTile) else goal
        if self._player is None:
            return
        if start == _NOWHERE:
            if goal == _NOWHERE and len(self._region) == 0:
                self._region = _largest_region(dungeon.grid, self.kinds.solid, self.kinds.floor)
            cells = self._region if goal == _NOWHERE else _far_floor(dungeon, goal)
            dungeon.place_player(self._player(), _pick(cells, dungeon.dice, "player"))
        exits = [kind for kind in self.kinds.classes if issubclass(kind, ExitTile)]
        if goal == _NOWHERE and exits:
            cells = _far_floor(dungeon, dungeon.player.cell)
            dungeon.place(exits[0](), _pick(cells, dungeon.dice, "exit"))


def picked_level(seed: int, num_levels: int | None, count: int) -> int:
    """Which of ``count`` text levels a seed picks. Consecutive seeds take them in turn."""
    seed = episode_seed(seed)
    return (seed if num_levels is None else seed % num_levels) % count


def _turn_order(kind: type[DungeonElement]) -> int:
    if issubclass(kind, Tile):
        return 0
    return 2 if issubclass(kind, Creature) and not issubclass(kind, Player) else 1


def checked_rows(
    text: str,
    kinds: Kinds,
    single_exit: bool = False,
    scatter: bool = False,
    line_numbers: Sequence[int] = (),
) -> list[str]:
    """The rows of a map as someone typed it, once it is known to be playable.

    It needs one player. If the game has exits it needs one, and a way there that no wall blocks.
    Other solid tiles count as open, since they may be doors. With ``scatter`` it may lack either.
    ``line_numbers`` says where each line stood in its file, if some were left out.
    """
    drawing = _Drawing(text, kinds, line_numbers, True)
    players, exits = _signs_of(kinds, Player), _signs_of(kinds, ExitTile)
    starts = drawing.find("player", players, True)
    goals = drawing.find("exit", exits, single_exit)
    lacking = {} if starts else {"player": players[0]}
    if exits and not goals:
        lacking["exit"] = exits[0]
    if lacking and not scatter:
        raise drawing.mistake(
            Point(0, 0),
            f"the map that starts here has no {' or '.join(lacking)}. Put one "
            f"{' and one '.join(lacking.values())} in it. Or pass scatter=True, and the seed "
            f"will place {'them' if len(lacking) > 1 else 'it'}.",
        )
    if starts and goals:
        grid = _ground(kinds, drawing.rows)
        distances = DistanceMap(grid, kinds.solid, grid.cell_at(starts[0]))
        if all(distances.steps(grid.cell_at(goal)) == UNREACHED for goal in goals):
            start = drawing.place(starts[0])
            problem = f"the player at {start} cannot reach this exit. Open a way to it."
            raise drawing.mistake(goals[0], problem)
    return drawing.rows


def unknown_sign(sign: str, kinds: Kinds, takes_legend: bool) -> str:
    """What to tell someone whose map has a sign that the game does not know."""
    text = f"unknown sign {brief(sign)}. Use one of: {known_signs(kinds)}."
    if not takes_legend:
        return text
    option = f", or --set legend.{sign}=SIGN" if len(sign) == 1 and sign.isalnum() else ""
    legend = f"legend={{{brief(sign)}: SIGN}}{option}"
    return f"{text} If it means one of these, pass {legend}. If not, choose an id that has it."


def known_signs(kinds: Kinds) -> str:
    """Each sign of a game, with its meaning."""
    names = {sign: [kind.name for kind in stack[::-1]] for sign, stack in kinds.stacks.items()}
    return ", ".join([f"{sign} {' on '.join(each)}" for sign, each in names.items()])


def padded_rows(text: str, kinds: Kinds, width: int, height: int) -> list[str]:
    """The rows of a map, filled up with wall to the size of a level."""
    rows = _Drawing(text, kinds, (), False).rows
    if len(rows[0]) > width or len(rows) > height:
        raise SettingError(
            f"A map of {len(rows[0])}x{len(rows)} does not fit a level of {width}x{height}: "
            "return its size from map_size(depth)."
        )
    return [row.ljust(width, WallTile.sign) for row in rows + [""] * (height - len(rows))]


def _ground(kinds: Kinds, rows: list[str]) -> Grid:
    """A map's walls, with floor everywhere else."""
    grid, wall = Grid(len(rows[0]), len(rows), kinds.wall), WallTile.sign
    for y, row in enumerate(rows):
        for x, sign in enumerate(row):
            if sign != wall:
                grid.replace(grid.cell(x, y), kinds.wall, kinds.floor)
    return grid


def _signs_of(kinds: Kinds, base: type[DungeonElement]) -> str:
    return "".join([sign for sign, kind in kinds.legend.items() if issubclass(kind, base)])


class _Drawing:
    """A rectangular map of known signs. It knows each sign's line and column, for errors."""

    def __init__(
        self, text: str, kinds: Kinds, line_numbers: Sequence[int], takes_legend: bool
    ) -> None:
        text = text.removeprefix(_BYTE_ORDER_MARK).replace("\r\n", "\n").replace("\r", "\n")
        body = text.lstrip()
        if not body:
            raise SettingError("line 1, column 1: there is no map. Draw one, such as #@..>#.")
        self._first_line = text.count("\n", 0, len(text) - len(body))
        self._lines = text.rstrip().split("\n", self._first_line + MAX_SIDE)[self._first_line :]
        self._line_numbers = line_numbers
        self.rows = [line.strip() for line in self._lines]
        if len(self.rows) > MAX_SIDE:
            raise self.mistake(Point(0, MAX_SIDE), TOO_LARGE)
        signs = "".join(kinds.legend)
        for y, row in enumerate(self.rows):
            if len(row) > MAX_SIDE:
                raise self.mistake(Point(MAX_SIDE, y), TOO_LARGE)
            if rest := row.lstrip(signs):
                problem = unknown_sign(rest[0], kinds, takes_legend)
                raise self.mistake(Point(len(row) - len(rest), y), problem)
            if not row:
                problem = "this row is blank. Remove it, or give each map a file of its own."
                raise self.mistake(Point(0, y), problem)
        lengths = Counter([len(row) for row in self.rows])
        width = max(lengths, key=lambda length: (lengths[length], length))
        for y, row in enumerate(self.rows):
            if len(row) != width:
                raise self.mistake(
                    Point(min(len(row), width), y),
                    f"this row has {len(row)} signs where others have {width}. "
                    "Make all rows equally long.",
                )

    def find(self, what: str, signs: str, only_one: bool) -> list[Point]:
        found: list[Point] = []
        for y, row in enumerate(self.rows):
            for x, sign in enumerate(row):
                if sign in signs:
                    if found and only_one:
                        problem = f"a second {what}, after the one at {self.place(found[0])}."
                        raise self.mistake(Point(x, y), f"{problem} Keep one.")
                    found.append(Point(x, y))
        return found

    def place(self, point: Point) -> str:
        line = self._lines[point.y]
        indent = len(line) - len(line.lstrip()) if self.rows[point.y] else 0
        index = self._first_line + point.y
        number = self._line_numbers[index] if self._line_numbers else index + 1
        return f"line {number}, column {indent + point.x + 1}"

    def mistake(self, point: Point, problem: str) -> SettingError:
        return SettingError(f"{self.place(point)}: {problem}")


def _pick(cells: vec[i64], dice: Dice, what: str) -> Cell:
    if len(cells) == 0:
        raise SettingError(
            f"scatter=True finds no free floor for the {what}: use a map with more floor that is "
            "joined up. In a table, 0 is floor and 1 is wall."
        )
    return cells[dice.below(len(cells))]


def _far_floor(dungeon: Dungeon, origin: Cell) -> vec[i64]:
    """The farther half of the empty floor that can be reached from a cell."""
    distances = dungeon.distances(origin)
    cells = vec[i64]()
    for rank in range(1, distances.count):
        cell = distances.nearest(rank)
        if dungeon.is_floor(cell) and dungeon.is_vacant(cell):
            cells = append(cells, cell)
    return cells[len(cells) // 2 :]


def _largest_region(grid: Grid, solid: i64, floor: i64) -> vec[i64]:
    """The empty floor of the region that has most. One pass serves any number of regions."""
    seen = vec[u8]([0] * len(grid.masks))
    largest = vec[i64]()
    for first in range(len(grid.masks)):
        if seen[first] or grid.has(first, solid):
            continue
        seen[first] = 1
        region, empty = vec[i64]([first]), vec[i64]()
        done: i64 = 0
        while done < len(region):
            cell = region[done]
            done += 1
            if grid.masks[cell] == floor:
                empty = append(empty, cell)
            for direction in range(i64(DIRECTION_COUNT)):
                beside = grid.neighbour(cell, direction)
                if not (seen[beside] or grid.has(beside, solid)):
                    seen[beside] = 1
                    region = append(region, beside)
        if len(empty) > len(largest):
            largest = empty
    return largest
