"""The scheme for real-time actions with one part for each hand, such as moving and shooting."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable

from ninja_env.app.schemes.scheme import Scheme, SchemeContext
from ninja_env.app.timing import HeldKeys
from ninja_env.envs import WAIT, parts_of
from ninja_env.ui import Input, KeyPressed, KeyReleased


class _Hand:
    """One hand's keys. The newest held key counts, and a tap waits until the game can use it."""

    def __init__(self) -> None:
        self.held = HeldKeys[str]()
        self._tap: str | None = None

    def press(self, part: str) -> None:
        self.held.press(part)
        self._tap = part

    def take(self, is_ready: Callable[[str], bool]) -> str:
        part = self._tap or self.held.newest
        if part is None or not is_ready(part):
            return WAIT
        self._tap = None
        return part


class TwinStickScheme(Scheme):
    """Plays both hands' keys on each tick."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._hands = defaultdict[int, _Hand](_Hand)
        self._hand_of: dict[str, _Hand] = {}
        self._actions: dict[frozenset[str], int] = {}
        for action, parts in enumerate(parts_of(context.game).values()):
            self._hand_of |= {part: self._hands[place] for place, part in enumerate(parts)}
            self._actions[frozenset(parts) - {WAIT}] = action

    def handle(self, happening: Input) -> bool:
        if not isinstance(happening, KeyPressed | KeyReleased):
            return False
        if happening.key not in self.context.bindings:
            return False
        part = self.context.bindings[happening.key].target
        if isinstance(happening, KeyPressed):
            self._hand_of[part].press(part)
        else:
            self._hand_of[part].held.release(part)
        return True

    def take_action(self) -> int | None:
        if not self._ticks.take_beat():
            return None
        masks = self.context.game.action_masks()

        def is_ready(part: str) -> bool:
            alone = self._actions.get(frozenset([part]))
            return alone is None or masks[alone]

        parts = frozenset(hand.take(is_ready) for hand in self._hands.values()) - {WAIT}
        return self._actions.get(parts, self._actions[frozenset()])

    def suspend(self) -> None:
        super().suspend()
        for hand in self._hands.values():
            hand.held.clear()
