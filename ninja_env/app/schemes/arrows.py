"""The arrow keys, for a game whose first actions are the directions."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.app.key_repeat import Controls, TimedControls
from ninja_env.app.schemes.scheme import ARROWS, Scheme, SchemeContext
from ninja_env.ui import Input, KeyHint, KeyPressed, KeyReleased


class ArrowScheme(Scheme):
    """One press is one action: at once in turns, or at the next tick on a timer."""

    keys: ClassVar[tuple[KeyHint, ...]] = (KeyHint("Arrows", "move, attack"),)

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        tick_ms = context.game.tick_ms
        self._controls = (
            Controls(context.now) if tick_ms is None else TimedControls(context.now, tick_ms)
        )

    def handle(self, happening: Input) -> bool:
        match happening:
            case KeyPressed(key) if key in ARROWS:
                self._controls.press(ARROWS[key])
            case KeyReleased(key) if key in ARROWS:
                self._controls.release(ARROWS[key])
            case _:
                return False
        return True

    def take_action(self) -> int | None:
        return self._controls.take_action()

    def time_left(self) -> float:
        return self._controls.time_left()

    def suspend(self) -> None:
        self._controls.suspend()

    def resume(self) -> None:
        self._controls.resume()
