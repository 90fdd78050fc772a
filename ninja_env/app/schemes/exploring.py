"""The scheme for turn-based games in fog, where walking far by hand would be a chore."""

from __future__ import annotations

from ninja_env.app.schemes.keys import KeyScheme
from ninja_env.app.schemes.scheme import SchemeContext
from ninja_env.app.schemes.travel import Travel
from ninja_env.engine import DIRECTION_NAMES, Cell, Point
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed

EXPLORE = KeyHint("X", "explore")


class ExploringScheme(KeyScheme):
    """Adds a key that explores, and walking to a clicked cell, to `KeyScheme`."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._travel = Travel(context, self._errands)
        self._explores = "x" not in context.bindings

    def hints(self) -> list[KeyHint]:
        return [*super().hints(), *[EXPLORE] * self._explores, KeyHint("Click", "walk there")]

    def sidebar_hints(self) -> list[KeyHint]:
        return [hint for hint in super().sidebar_hints() if hint.key != "Click"]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._travel.stop()
        match happening:
            case KeyPressed("x") if self._explores:
                self._travel.start(None)
            case Clicked(Point() as point):
                self._travel.start(point)
            case _:
                return super().handle(happening)
        return True

    def take_action(self) -> int | None:
        action = super().take_action()
        if action is None and (way := self._travel.take_step()) is not None:
            return self.context.game.action_names().index(DIRECTION_NAMES[way])
        return action

    def time_left(self) -> float:
        return min(super().time_left(), self._travel.time_left())

    def suspend(self) -> None:
        super().suspend()
        self._travel.stop()

    def _errands(self) -> list[Cell]:
        """Return the known cells that exploring should also visit."""
        return []
