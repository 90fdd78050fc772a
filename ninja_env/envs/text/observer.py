"""``obs_mode="text"``: what the other modes show, and what has just happened, as one string."""

from __future__ import annotations

import itertools
import re
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

from ninja_env.engine import Area, Creature, Dungeon, DungeonElement, Game, action_masks, is_ours
from ninja_env.engine.events import Event
from ninja_env.envs.layout import FULL_VIEW, Layout
from ninja_env.envs.observers import Observer, masks_in
from ninja_env.envs.text.scene import CellTexts, listed, scene_lines, stat_lines

_ROOM_FOR_SENTENCES = 4000
_ROOM_A_CELL = 16
_ROOM_A_STAT = 12
_CUT = "..."

# Compiled events have no ``__dict__``.
_ROLES = ("source", "target", "creature", "killer", "item", "who")

_ASCII = frozenset(string.ascii_letters + string.digits + string.punctuation + " \n")
_BLOCK = 128  # Unicode keeps the letters of an alphabet together, in about this many.


class TextObserver(Observer):
    """Describes a game in words. A batch of texts is a tuple, as in Gymnasium."""

    def __init__(self, game: Game, layout: Layout, whole: Layout) -> None:
        super().__init__(game, layout, whole)
        kinds = game.rules.kinds
        self._shown_bits = sum(1 << whole.planes.index(name) for name in layout.planes)
        self._hidden_stats = tuple(name for name in whole.stats if name not in layout.stats)
        self._cell_texts = CellTexts(kinds)
        self._shows_player = layout.view != FULL_VIEW or game.rules.player.name in layout.planes
        # A sentence or an action mask could give away anything. Only of our own games do we know
        # that neither depends on the trail, and a subclass may add either.
        trail = [name for name in kinds.marks if kinds.mark(name) & kinds.trail]
        claimed = vars(type(game)).get("harmless_to_hide", ())
        harmless = [*trail, *game.harmless_to_hide] if is_ours(type(game)) else claimed
        self._hides_secrets = not set(layout.hide).issubset(harmless)
        self._characters = _characters_of(game, whole)
        names = sum(len(name) + _ROOM_A_STAT for name in (*layout.stats, *layout.actions))
        self._max_length = _ROOM_FOR_SENTENCES + _ROOM_A_CELL * layout.width * layout.height + names

    def make_space(self) -> TextSpace:
        # The order numbers the characters, and that of a set differs from process to process.
        return TextSpace(self._max_length, charset="".join(sorted(self._characters)))

    def look(self, game: Game) -> str:
        lines = [*filter(None, self._lines(game))]
        if foreign := set("".join(lines)) - self._characters:
            escapes = {ord(each): ascii(each)[1:-1] for each in foreign}
            lines = [line.translate(escapes) for line in lines]
        while (excess := sum(map(len, lines)) + len(lines) - 1 - self._max_length) > 0:
            longest = max(lines, key=len)
            kept = max(len(longest) - excess - len(_CUT), len(longest) // 2)
            lines[lines.index(longest)] = longest[:kept] + _CUT
        return "\n".join(lines)

    def _lines(self, game: Game) -> Iterator[str]:
        layout, player = self.layout, game.dungeon.player
        self._own.buffer.record(0, game)
        left, top = layout.corner(game)
        place = (player.x - left, player.y - top)
        masks = (masks_in(self._own.layers) & self._shown_bits).tolist()
        cells = [[self._cell_texts[mask] for mask in row] for row in masks]
        yield from scene_lines(cells, place if self._shows_player else None)

        stats = dict(zip(self.whole.stats, self._own.stats.tolist(), strict=True))
        shown = {name: stats[name] for name in layout.stats}
        yield from stat_lines(game, shown, self._hidden_stats)

        view = Area(left, top, left + layout.width - 1, top + layout.height - 1)
        if not self._hides_secrets and (news := _news_of(game.dungeon, view)):
            yield f"Just now: {news}"
        if game.over:
            yield f"You have {'won' if game.won else 'lost'}."
        elif self._hides_secrets:
            yield listed("Actions", layout.actions)
        else:
            allowed = action_masks([game], len(layout.actions))
            yield listed("Actions", itertools.compress(layout.actions, allowed))


def _characters_of(game: Game, whole: Layout) -> frozenset[str]:
    """ASCII, and the other alphabets in which a game's own text is written."""
    kind = type(game)
    pieces = [f"{x.sign}{x.name}{x.__doc__ or ''}" for x in game.rules.kinds.classes]
    names = [*whole.planes, *whole.stats, *whole.actions]
    sample = set("".join([kind.title, kind.aim, kind.__doc__ or "", *pieces, *names]))
    blocks = {ord(each) // _BLOCK for each in sample}
    near = (chr(block * _BLOCK + place) for block in blocks for place in range(_BLOCK))
    return _ASCII | {x for x in sample if not x.isspace()} | set(filter(str.isprintable, near))


def _news_of(dungeon: Dungeon, view: Area) -> str:
    """The last step's events that involve nothing out of sight."""
    counts = Counter(_sentences(dungeon, view)).items()
    return " ".join(each if count == 1 else f"{each} ({count} times)" for each, count in counts)


def _sentences(dungeon: Dungeon, view: Area) -> Iterator[str]:
    for event in dungeon.witnessed():
        pieces = _pieces_of(event)
        if not all(_is_seen(piece, dungeon, view) for piece in pieces):
            continue
        sentence = " ".join(event.describe().split())
        if pieces or not _names_the_unseen(sentence, dungeon, view):
            yield sentence


def _pieces_of(event: Event) -> list[DungeonElement]:
    roles: list[Any] = [event.subject(), *(getattr(event, role, None) for role in _ROLES)]
    roles += getattr(event, "__dict__", {}).values()
    return [piece for piece in roles if isinstance(piece, DungeonElement)]


def _is_seen(piece: DungeonElement, dungeon: Dungeon, view: Area) -> bool:
    if piece is dungeon.player or not (piece.in_play or isinstance(piece, Creature)):
        return True  # What is off the map, such as a wand in the bag, has no place to give away.
    return (
        getattr(piece, "dungeon", None) is dungeon
        and view.left <= piece.x <= view.right
        and view.top <= piece.y <= view.bottom
        and dungeon.is_visible(piece.cell)
    )


def _names_the_unseen(sentence: str, dungeon: Dungeon, view: Area) -> bool:
    """Whether an event that does not say whom it is about names a creature that is out of sight."""
    seen = {each.name for each in dungeon.creatures if _is_seen(each, dungeon, view)}
    unseen = {each.name for each in dungeon.creatures} - seen
    return any(re.search(rf"\b{re.escape(name)}\b", sentence, re.IGNORECASE) for name in unseen)


class TextSpace(spaces.Text):
    """A `Text` space that also works in an `AsyncVectorEnv` with shared memory."""


class _SharedTexts(Sequence[str]):
    """The texts that are in shared memory now.

    An `AsyncVectorEnv` reads its memory once, and expects a live view, of which it returns a deep
    copy at each step. Gymnasium's own reader for `Text` gives strings, which never change.
    """

    def __init__(self, space: TextSpace, memory: Any, n: int) -> None:
        self._characters = space.character_list
        self._rows = np.frombuffer(memory.get_obj(), np.int32).reshape(n, -1)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join([self._characters[each] for each in row[row < len(self._characters)]])

    def __deepcopy__(self, memo: Any) -> tuple[str, ...]:
        return tuple(self)


@read_from_shared_memory.register(TextSpace)
def _read_texts(space: TextSpace, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(space, shared_memory, n)
