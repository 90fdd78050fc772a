"""The root of the hierarchy: anything that takes turns."""

from __future__ import annotations

from typing import Any, Final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.runtime import OpenAttributes
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.source import is_ours

TURN_MS: Final = 1000
"""The length of a turn in a turn-based game, in milliseconds of game time."""

TICK_MS: Final = 100
"""The length of one step of a real-time game, in milliseconds."""

# Among actors due at the same moment, the lower rank goes first. The player precedes them all.
BUFF_RANK: Final = 1
TILE_RANK: Final = 2
LOOSE_RANK: Final = 3
CREATURE_RANK: Final = 4


@mypyc_attr(allow_interpreted_subclasses=True)
class Actor(Copyable, OpenAttributes):
    """Something that the scheduler calls on when its time comes.

    Attributes:
        rank: Its place among the actors that are due at the same moment.
        time: When it next acts, in milliseconds of game time.
        interval: The game time between its turns, unless `update` calls `spend`.
        scheduled: Whether it still takes turns.
        arrival_number: Its place among the actors of its rank: the oldest goes first.
    """

    def __init__(self) -> None:
        kind: Any = type(self)
        # Compiled classes ignore ABC, so the abstract method is enforced by hand.
        if kind.update is _ABSTRACT_UPDATE:
            raise TypeError(f"{kind.__name__} is abstract: give a subclass an update() method.")
        self.scheduled: bool = False  # Compiled, the first field takes no room if it is this small.
        self.rank: i64 = LOOSE_RANK
        self.time: i64 = 0
        self.interval: i64 = TURN_MS
        self.arrival_number: i64 = 0

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        _refuse_unreachable_methods(cls)

    def update(self) -> None:
        """Take one turn. A subclass must override this."""
        raise NotImplementedError

    def description(self) -> str:
        """What the window says about it: by default, the first paragraph of its docstring."""
        return summary_of(type(self))

    def spend(self, milliseconds: i64) -> None:
        """Charge the current action this much game time instead of `interval`."""
        self.time += milliseconds


def summary_of(kind: Any) -> str:
    """The first paragraph of a class's docstring, on one line."""
    return " ".join((kind.__doc__ or "").partition("\n\n")[0].split())


_ABSTRACT_UPDATE: Final[Any] = Actor.update


def _refuse_unreachable_methods(kind: Any) -> None:
    """Compiled code finds methods along the chain of first bases, and would crash on any other."""
    first: Any = kind
    while not is_ours(first):
        first = first.__base__ or Actor
    for base in kind.__mro__:
        if base not in first.__mro__ and "__mypyc_attrs__" in vars(base):
            added = [value for name, value in vars(base).items() if not hasattr(first, name)]
            if any(hasattr(value, "__get__") for value in added):
                raise TypeError(
                    f"{kind.__name__} derives from {base.__name__}, but its first base only from "
                    f"{first.__name__}: derive that from {base.__name__}, or from no piece at all."
                )


def place_in(actors: Any, actor: Actor) -> i64:
    """Where an actor is in a sequence. This is quick if they are in order of arrival."""
    low: i64 = 0
    high: i64 = len(actors)
    while low < high:
        middle = low + high >> 1
        other: Actor = actors[middle]
        if other is actor:
            return middle
        if other.arrival_number < actor.arrival_number:
            low = middle + 1
        else:
            high = middle
    low = 0
    while actors[low] is not actor:
        low += 1
    return low
