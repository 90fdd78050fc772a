"""One key for each action."""

from __future__ import annotations

from ninja_env.app.key_repeat import KeyRepeat, TickingKeyRepeat
from ninja_env.app.schemes.scheme import Scheme, SchemeContext
from ninja_env.envs import WAIT
from ninja_env.ui import Input, KeyPressed, KeyReleased


class KeyScheme(Scheme):
    """One press is one action: at once in a turn-based game, or at the next tick in real time."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        names, tick_ms = context.game.action_names(), context.game.tick_ms
        self._actions = {
            key: names.index(binding.target)
            for key, binding in context.bindings.items()
            if binding.target in names
        }
        self._repeat = KeyRepeat(context.now)
        if tick_ms is not None:
            self._repeat = TickingKeyRepeat(context.now, tick_ms, idle=names.index(WAIT))

    def handle(self, happening: Input) -> bool:
        match happening:
            case KeyPressed(key) if key in self._actions:
                self._repeat.press(self._actions[key])
            case KeyReleased(key) if key in self._actions:
                self._repeat.release(self._actions[key])
            case _:
                return False
        return True

    def take_action(self) -> int | None:
        return self._repeat.take_action()

    def time_left(self) -> float:
        return self._repeat.time_left()

    def suspend(self) -> None:
        self._repeat.suspend()

    def resume(self) -> None:
        self._repeat.resume()
