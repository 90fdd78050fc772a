"""Noticing rules that depend on something that a state leaves out.

The rules of our solvable games do not. A user's are Python in both builds, so they reach the engine
through its classes' attributes, on which the solver sets tripwires for as long as it searches.
"""

from __future__ import annotations

import pickle
import random
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from ninja_env.engine import (
    OUR_PACKAGES,
    Actor,
    Dice,
    Dungeon,
    Game,
    Grid,
    Ledger,
    Player,
    Scheduler,
    shared_state,
)
from ninja_env.envs.states.table import SolverLimitError

NO_INTENT = 99
"""The solver gives the player this before each step, to tell if a rule uses the last step's."""

_ALWAYS: dict[Any, tuple[str, ...]] = {
    Game: ("steps", "seed", "info", "ending", "stats"),
    Actor: ("time", "arrival_number"),
    Scheduler: ("now",),
    Dungeon: ("turn_end",),
    Ledger: ("total", "totals"),
    Dice: ("splitmix_state",),
}
_GENERATORS = {"default_rng", "Random", "RandomState", "SystemRandom", "urandom"}
_SETTING_UP = {"draw", "scatter", "begin"}
_ONE_AT_A_TIME = threading.RLock()


class _Tripwire:
    """Stands in for a field or a method of a class, and reports reads by code that is not ours."""

    def __init__(self, kind: Any, name: str, report: Callable[[Any, Any], None]) -> None:
        self._name, self._report, self._thread = name, report, threading.get_ident()
        self.inner = vars(kind).get(name)  # An interpreted class has nothing here for a field.

    def __get__(self, thing: Any, kind: Any = None) -> Any:
        if self.inner is not None:
            value = self.inner.__get__(thing, kind)
        elif thing is None or (value := vars(thing).get(self._name)) is None:
            raise AttributeError(self._name)
        reader = sys._getframe(1)  # noqa: SLF001
        is_users = not reader.f_globals.get("__name__", "").startswith(OUR_PACKAGES)
        if is_users and thing is not None and threading.get_ident() == self._thread:
            self._report(thing, reader.f_code)
        return value

    def __set__(self, thing: Any, value: Any) -> None:
        if hasattr(self.inner, "__set__"):
            self.inner.__set__(thing, value)
        else:
            vars(thing)[self._name] = value


@contextmanager
def watching(game: Game) -> Iterator[tuple[list[str], Callable[[], None]]]:
    """Yield a list that gets each hidden thing that a rule reads, which is for `refuse_any`.

    Also yield a slower check, which refuses once something outside the game has changed.
    """
    reads: list[str] = []

    def wire(kind: Any, name: str, counts: Callable[[Any], bool] = lambda _: True) -> None:
        def report(thing: Any, code: Any) -> None:
            if counts(thing):
                reads.append(f"{code.co_qualname} reads {kind.__name__}.{name}")

        setattr(kind, name, tripwire := _Tripwire(kind, name, report))
        if tripwire.inner is None:
            stack.callback(delattr, kind, name)
        else:
            stack.callback(setattr, kind, name, tripwire.inner)

    with _ONE_AT_A_TIME, ExitStack() as stack:
        for kind, names in _ALWAYS.items():
            for name in names:
                wire(kind, name)
        wire(Player, "intent", lambda player: player.intent == NO_INTENT)
        wire(Dungeon, "play_turn", lambda dungeon: dungeon.player.intent == NO_INTENT)
        has_trail, has_fog = game.dungeon.kinds.trail != 0, game.dungeon.fog is not None
        for name in ("masks", "has", "digest", "fingerprint"):
            wire(Grid, name, lambda _: has_trail or has_fog)
        for name in ("is_known", "known_text"):
            wire(Dungeon, name, lambda _: has_fog)
        wire(Dungeon, "visit", lambda _: has_trail)
        shared = shared_state(type(game))
        in_play = [x for x in shared.code if _SETTING_UP.isdisjoint(x.co_qualname.split("."))]
        named = {name for code in in_play for name in code.co_names}
        named_in_setup = {name for code in shared.code for name in code.co_names}
        for code in in_play:
            is_helper = code.co_name in named_in_setup - named
            if _GENERATORS.intersection(code.co_names) and not is_helper:
                refuse_any([f"{code.co_qualname} makes a random generator"])
        before = shared.fingerprint() | _generators()

        def look_outside() -> None:
            now = shared.fingerprint() | _generators()
            refuse_any([f"{x} has changed" for x in now if now[x] != before[x]])

        yield reads, look_outside
        look_outside()


def refuse_any(reads: list[str]) -> None:
    if reads:
        raise SolverLimitError(
            f"This game cannot be solved exactly. {reads[0]}, and that is no part of a state: keep "
            "what the rule needs in an attribute of the game or of a piece, such as a countdown, "
            "and take all chance from dungeon.dice."
        )


def _generators() -> dict[str, bytes]:
    states = {"random": random.getstate(), "NumPy": np.random.get_state()}
    return {f"The generator of {name}": pickle.dumps(state) for name, state in states.items()}
