"""What the future of a level depends on, as a value that can be compared and hashed."""

from __future__ import annotations

import copyreg
import gc
from enum import Enum
from types import FunctionType
from typing import Any, Final, final

from ninja_env.engine.elements.creature import Player
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.tiles import TrapTile
from ninja_env.engine.episode.game import Game
from ninja_env.engine.runtime.actor import Actor
from ninja_env.engine.runtime.copying import (
    Chance,
    Constant,
    Copyable,
    compiled_fields,
    is_generator_of_chance,
    is_local,
)
from ninja_env.engine.runtime.source import fields_of
from ninja_env.engine.runtime.validation import SettingError, brief

# These follow from other fields. An actor's time counts only as a wait from now.
_DERIVED: Final = ("dungeon", "x", "y", "bits", "rank", "scheduled", "time", "arrival_number")
# What these classes themselves keep is no rule's state, or is written apart.
_GAME_FIELDS: Final = fields_of(Game)
_DUNGEON_FIELDS: Final = fields_of(Dungeon)
_END: Final = Ellipsis
_FIELDS: Final[dict[Any, list[str]]] = {}


def state_key(game: Game) -> tuple[Any, ...]:
    """Equal for two moments, between steps, whose futures differ only by the dice.

    It holds every field of every piece and each one's wait for its next turn, the game's own
    fields, its scores and its marks. It leaves out the count of steps, the dice and the trail.
    """
    dungeon = game.dungeon
    writer = _KeyWriter(dungeon)
    writer.write(int(game.text_level_index))
    # Each order counts: in it, ties are broken and pieces are met.
    for actor in dungeon.scheduler.actors():
        writer.write_object(actor)
    writer.write(dungeon.creatures)
    writer.write(dungeon.loose)
    for cell in sorted(dungeon.tiles):
        writer.write_object(dungeon.tiles[cell])
    for name in dungeon.kinds.own_marks:
        writer.write(int(dungeon.grid.fingerprint(dungeon.kinds.mark(name))))
    for count in game.scores.counts:
        writer.write(int(count))
    for name in sorted([*compiled_fields(type(game)), *getattr(game, "__dict__", ())]):
        if name not in _GAME_FIELDS:
            writer.write_field("game", name, getattr(game, name, None))
    for name in sorted(getattr(dungeon, "__dict__", ())):
        if name not in _DUNGEON_FIELDS:
            writer.write_field("dungeon", name, getattr(dungeon, name))
    return tuple(writer.key)


@final
class _KeyWriter:
    def __init__(self, dungeon: Dungeon) -> None:
        self._dungeon = dungeon
        self._met: dict[int, int] = {}
        self._kept: list[Any] = []  # Holding each keeps its id its own.
        self.key: list[Any] = [
            dungeon.grid.fingerprint(dungeon.kinds.solid),
            dungeon.grid.fingerprint(dungeon.kinds.opaque),
            dungeon.depth,
            dungeon.over,
            dungeon.won,
            dungeon.miss_chance,
            dungeon.turn_ms,
            dungeon.enemy_turn_ms,
        ]

    def write(self, value: Any) -> None:
        kind = type(value)
        if kind is int or kind is bool or value is None or kind is float or kind is str:
            self.key.append(value)
        elif isinstance(value, (list, tuple)):
            self.key.append(kind)
            for item in value:
                self.write(item)
            self.key.append(_END)
        elif isinstance(value, dict):
            self.write(list(value.items()))
        elif kind is FunctionType and is_local(value):  # Each copy has its own.
            self.key.append(value.__code__)
            if self._is_new(value):
                cells = [gc.get_referents(cell) for cell in value.__closure__ or ()]
                self.write([cells, value.__defaults__, value.__kwdefaults__, vars(value)])
        elif isinstance(value, (Enum, type, FunctionType, bytes)):
            self.key.append(value)
        elif isinstance(value, Chance):
            self.key.append(Chance)
        elif isinstance(value, Copyable):
            if value is not self._dungeon and value is not self._dungeon.game:
                self.write_object(value)
        elif isinstance(value, (set, frozenset)):
            if any(isinstance(item, Copyable) for item in value):
                raise TypeError("a set of pieces has no order")
            self.key.append(frozenset(value))
        elif is_generator_of_chance(value):
            raise TypeError("all chance must come from dungeon.dice")
        elif self._is_new(value):  # Its parts are those that `pickle` would take.
            reduce: Any = copyreg.dispatch_table.get(kind)
            parts = value.__reduce_ex__(4) if reduce is None else reduce(value)
            for place, part in enumerate([value] if isinstance(parts, str) else parts):
                if place == 0:
                    self.key.append(part)
                else:
                    self.write(list(part) if place in (3, 4) and part is not None else part)

    def _is_new(self, thing: Any) -> bool:
        """If it is not, write which one it is."""
        number = self._met.get(id(thing))
        if number is None:
            self._met[id(thing)] = len(self._met)
            self._kept.append(thing)
        else:
            self.key.append(Copyable)
            self.key.append(number)
        return number is None

    def write_field(self, owner: str, name: str, value: Any) -> None:
        """A field that may be a user's, and so hold anything."""
        self.key.append(name)
        try:
            self.write(value)
        except (AttributeError, TypeError, RecursionError) as error:
            raise SettingError(
                f"{owner}.{name}={brief(value)} cannot be part of a state ({error}): use numbers, "
                "text, pieces, and lists or dicts of those."
            ) from None

    def write_object(self, thing: Copyable) -> None:
        """Its fields the first time, and after that only which one it is."""
        # A pickle has constants of its own, so it must not matter which of them are one object.
        if not (isinstance(thing, Constant) or self._is_new(thing)):
            return
        self.key.append(type(thing))
        if isinstance(thing, Actor):
            wait = thing.time - self._dungeon.scheduler.now
            self.key.append(wait if thing.scheduled else None)
            if isinstance(thing, TrapTile):  # It idles, but keeps its rhythm.
                self.key.append(wait % max(thing.interval, 1))
        fields = _FIELDS.get(type(thing))
        if fields is None:
            listed = compiled_fields(type(thing))
            _FIELDS[type(thing)] = fields = [name for name in listed if _counts(thing, name)]
        for name in fields:
            self.write(getattr(thing, name, None))
        own: Any = getattr(thing, "__dict__", None)
        if own:
            for name in sorted(own):
                if _counts(thing, name):
                    self.write_field(type(thing).__name__, name, own[name])
        self.key.append(_END)


def _counts(thing: Copyable, field: str) -> bool:
    if field == "intent" and isinstance(thing, Player):
        return False  # Each step sets it anew.
    return not (field in _DERIVED and isinstance(thing, Actor))
