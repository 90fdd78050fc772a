"""One observation in words: its planes, from nothing but those planes, and its stats."""

from __future__ import annotations

import string
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ninja_env.engine import (
    DIRECTION_NAMES,
    DIRECTIONS,
    Creature,
    DungeonElement,
    FloorTile,
    Game,
    Kinds,
    Player,
    TextSheet,
    Tile,
    WallTile,
    offset,
)

_UNKNOWN = "unknown"
_SPARE_SIGNS = "?_" + string.punctuation + string.ascii_letters
_MARK_SIGNS = string.digits[1:] + string.ascii_letters
_CREATURE_MARKS = ("wounded", "resting", "asleep")
_IMPLIED_BY = {
    "visited": {"visited_last_16", "visited_last_2", "visited_twice"},
    "visited_last_16": {"visited_last_2"},
}
_STEPS = {DIRECTION_NAMES[way]: offset(way) for way in DIRECTIONS}
_TILES_OF_A_KIND = 2  # The words name only the nearest, since a river is many tiles.

_UNCOUNTED = ("s", "armor", "armour", "bamboo", "gold", "water")


class CellText(NamedTuple):
    """What there is to say about the cells that have one mask.

    Attributes:
        sign: The character on the map.
        name: The name of what is on top.
        phrase: All the pieces but the player and plain terrain, as in ``a guard on a trap``.
        marks: The marks that ``phrase`` does not give.
        is_lone_tile: Whether ``sign`` says all that ``phrase`` does.
    """

    sign: str
    name: str
    phrase: str
    marks: str
    is_lone_tile: bool


class CellTexts(dict[int, CellText]):
    """The text for each mask of a game, worked out when it is first asked for."""

    def __init__(self, kinds: Kinds) -> None:
        super().__init__()
        self._kinds = kinds

    def __missing__(self, mask: int) -> CellText:
        self[mask] = text = self._text_of(mask)
        return text

    def _text_of(self, mask: int) -> CellText:
        kinds = self._kinds
        marks = [name for name in kinds.marks if mask & kinds.mark(name)]
        marks = [name for name in marks if _IMPLIED_BY.get(name, set()).isdisjoint(marks)]
        if _UNKNOWN in marks:
            sign = next(each for each in _SPARE_SIGNS if each not in kinds.legend)
            marks.remove(_UNKNOWN)
            return CellText(sign, _UNKNOWN, "", ", ".join(marks), False)
        stack = kinds.stack(mask)
        top: type[DungeonElement] = stack[-1] if stack else FloorTile
        pieces = [kind for kind in stack if top is not WallTile and not issubclass(kind, Player)]
        names = [kind.name for kind in pieces]
        states: list[str] = []
        colours: list[str] = []
        if pieces:
            has_creature = issubclass(pieces[-1], Creature)
            states = [name for name in marks if has_creature and name in _CREATURE_MARKS]
            colours = [name for name in marks if name in kinds.own_marks]
            # A game's own mark stays on its cell, so it is that of what a creature stands on.
            marked = -2 if has_creature and len(pieces) > 1 else -1
            names[marked] = " ".join([*colours, names[marked]])
            names = list(map(with_article, names))
            names[-1] += f" ({', '.join(states)})" if states else ""
        sign = kinds.sign_of(stack or [top])
        shown = reversed(kinds.stacks[sign])
        return CellText(
            sign,
            " on ".join("you" if issubclass(kind, Player) else kind.name for kind in shown),
            " on ".join(reversed(names)),
            ", ".join(name for name in marks if name not in states + colours),
            issubclass(top, Tile) and not colours,
        )


def scene_lines(cells: list[list[CellText]], player: tuple[int, int] | None) -> Iterator[str]:
    """The map, a second one of any marks, and the pieces. ``player`` is its place, if known."""
    legend = {cell.sign: cell.name for row in cells for cell in row}
    yield "Map:"
    yield from ("".join([cell.sign for cell in row]) for row in cells)
    yield listed("Legend", (f"{sign} {name}" for sign, name in sorted(legend.items())))
    if marks := sorted({cell.marks for row in cells for cell in row} - {""}):
        signs = {"": ".", **dict(zip(marks, _MARK_SIGNS, strict=False))}
        yield "Marks:"
        yield from ("".join([signs.get(cell.marks, "*") for cell in row]) for row in cells)
        yield listed("Legend", (f"{signs.get(each, '*')} {each}" for each in marks))
    left, top = player or (0, 0)
    around = {
        (x - left, y - top): cell for y, row in enumerate(cells) for x, cell in enumerate(row)
    }
    if player is not None:
        ways = {name: around.get(step) for name, step in _STEPS.items()}
        yield listed("Next to you", (f"{way}, {cell.name}" for way, cell in ways.items() if cell))
    yield listed("Near" if player else "From the top left corner", _nearest_first(around))


def _nearest_first(around: Mapping[tuple[int, int], CellText]) -> Iterator[str]:
    places = [place for place, cell in around.items() if cell.phrase]
    counts = Counter[str]()
    for place in sorted(places, key=lambda place: abs(place[0]) + abs(place[1])):
        cell = around[place]
        counts[cell.phrase] += cell.is_lone_tile
        if counts[cell.phrase] <= _TILES_OF_A_KIND or not cell.is_lone_tile:
            yield f"{cell.phrase}, {TextSheet.bearing(*place)}"


def stat_lines(game: Game, stats: Mapping[str, float], hide: tuple[str, ...]) -> Iterator[str]:
    """The lines of `Game.report_text`. ``stats`` has those that are not hidden."""
    game.report_text(sheet := TextSheet(stats))
    if all(line != "Mission" for line, *_ in sheet.facts):
        sheet.put(game.aim if game.aim != type(game).aim else "", line="Mission")
        sheet.put(game.status().caption, line="Mission")
    is_secret = not {name for *_, said in sheet.facts for name in said}.issuperset(hide)
    lines: dict[str, list[str]] = {"Stats": []}
    unsaid = {name: value for name, value in stats.items() if value or sheet.lists_zeros}
    for line, text, needed, said in sheet.facts:
        if needed <= stats.keys() and (needed or not is_secret):
            lines.setdefault(line, []).append(text)
            unsaid = {name: value for name, value in unsaid.items() if name not in said}
    lines["Stats"] += [f"{name} {value + 0.0:.3g}" for name, value in unsaid.items()]
    for line in sorted(lines, key=lambda line: line == "Mission"):
        yield listed(line, (" ".join(text.split()) for text in lines[line]))


def listed(heading: str, entries: Iterable[str]) -> str:
    """One line with a heading, or nothing if there are no entries."""
    joined = "; ".join(filter(None, entries))  # Names of actions have commas.
    return f"{heading}: {joined}" if joined else ""


def with_article(name: str) -> str:
    """``a hound``, ``an exit`` or ``embers``."""
    if name.endswith(_UNCOUNTED):
        return name
    return f"{'an' if name[0].lower() in 'aeiou' else 'a'} {name}"
