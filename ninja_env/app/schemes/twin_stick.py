"""One hand moves and the other shoots."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.app.clock import Metronome
from ninja_env.app.schemes.scheme import ARROWS, Scheme, SchemeContext
from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, TICK_MS, UP
from ninja_env.games.arena import CHOICES
from ninja_env.ui import Input, KeyHint, KeyPressed, KeyReleased

_TRIGGERS = {"w": UP, "s": DOWN, "a": LEFT, "d": RIGHT}


class _Hand:
    """The newest held key counts. A tap is kept until the wizard is ready for it."""

    def __init__(self) -> None:
        self.held: list[int] = []
        self._tap: int | None = None

    def move_finger(self, direction: int, down: bool) -> None:
        self.held = [other for other in self.held if other != direction]
        if down:
            self.held.append(direction)
            self._tap = direction

    def take(self, ready: bool) -> int:
        if not ready:
            return STAY
        tap, self._tap = self._tap, None
        if tap is not None:
            return tap
        return self.held[-1] if self.held else STAY


class TwinStickScheme(Scheme):
    """The arrows move, and the keys in the places of W, A, S and D shoot, on any layout."""

    keys: ClassVar[tuple[KeyHint, ...]] = (KeyHint("Arrows", "move"), KeyHint("W A S D", "shoot"))

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._ticks = Metronome(TICK_MS / 1000, context.now)
        self._moving, self._firing = _Hand(), _Hand()

    def handle(self, happening: Input) -> bool:
        if not isinstance(happening, KeyPressed | KeyReleased):
            return False
        down = isinstance(happening, KeyPressed)
        if happening.key in ARROWS:
            self._moving.move_finger(ARROWS[happening.key], down)
        elif happening.place in _TRIGGERS:
            self._firing.move_finger(_TRIGGERS[happening.place], down)
        else:
            return False
        return True

    def take_action(self) -> int | None:
        if not self._ticks.take_beat():
            return None
        masks = self.context.game.action_masks()
        can_step, can_fire = masks[CHOICES * UP + STAY], masks[CHOICES * STAY + UP]
        return CHOICES * self._moving.take(can_step) + self._firing.take(can_fire)

    def time_left(self) -> float:
        return self._ticks.time_left()

    def suspend(self) -> None:
        self._ticks.stop()
        self._moving.held, self._firing.held = [], []

    def resume(self) -> None:
        if not self._ticks.running:
            self._ticks.start()
