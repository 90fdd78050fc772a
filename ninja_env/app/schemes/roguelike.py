"""The scheme of the depths, whose windows and mouse clicks play the game's ordinary actions."""

from __future__ import annotations

from typing import cast

from ninja_env.app.schemes.depths_windows import Windows
from ninja_env.app.schemes.keys import KeyScheme
from ninja_env.app.schemes.scheme import SchemeContext
from ninja_env.app.schemes.travel import Travel
from ninja_env.engine import STAY, Point
from ninja_env.games.depths import ACTIONS, DepthsGame, trader_beside
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, Pocket

_PICK_UP = ACTIONS["pick up"]


class RoguelikeScheme(KeyScheme):
    """Adds keys that open windows, and walking to a clicked cell, to `KeyScheme`."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._game = cast(DepthsGame, context.game)
        self._windows = Windows(context, self._game)
        self._travel = Travel(self._game, context.now)
        windows = {
            "bag": self._windows.open_bag,
            "missiles": self._windows.open_missiles,
            "achievements": self._windows.open_achievements,
        }
        targets = {key: binding.target for key, binding in context.bindings.items()}
        self._openers = {key: windows[name] for key, name in targets.items() if name in windows}

    def hints(self) -> list[KeyHint]:
        return [*super().hints(), KeyHint("Click", "walk there")]

    def sidebar_hints(self) -> list[KeyHint]:
        # The backpack leaves room for two hints, and the windows are hardest to discover.
        return [hint for hint in self.hints() if hint.key.lower() in self._openers][:2]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._travel.stop()
        match happening:
            case KeyPressed(key) if self._meets_trader(self._actions.get(key)):
                self._windows.open_trade()
            case KeyPressed(key) if key in self._openers:
                self._openers[key]()
            case Clicked(Pocket(index)):
                self._windows.open_item(index)
            case Clicked(Point() as point):
                self._click(point)
            case _:
                return super().handle(happening)
        return True

    def take_action(self) -> int | None:
        action = super().take_action()
        if action is None:
            action = self._travel.take_step()
        # A masked action would do nothing, so it is left out of the replay.
        return action if action is not None and self._game.action_masks()[action] else None

    def time_left(self) -> float:
        return min(super().time_left(), self._travel.time_left())

    def suspend(self) -> None:
        super().suspend()
        self._travel.stop()

    def _click(self, point: Point) -> None:
        hero = self._game.hero
        keeper = trader_beside(hero)
        if keeper is not None and point == keeper.position:
            self._windows.open_trade()
        elif point == hero.position:
            self.context.play(_PICK_UP if self._game.action_masks()[_PICK_UP] else STAY)
        else:
            self._travel.start(point)

    def _meets_trader(self, action: int | None) -> bool:
        hero = self._game.hero
        keeper = trader_beside(hero)
        return keeper is not None and hero.line_to(keeper) == action
