"""The keys and the mouse in the depths. Whatever they do is one of the game's own actions."""

from __future__ import annotations

from typing import ClassVar, cast

from ninja_env.app.schemes.arrows import ArrowScheme
from ninja_env.app.schemes.scheme import ARROWS, SchemeContext
from ninja_env.app.schemes.travel import Travel
from ninja_env.app.schemes.windows import Windows
from ninja_env.engine import STAY, Point, line_to
from ninja_env.games.depths import ACTIONS, DepthsGame, trader_beside
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, KeyReleased, Pocket

_WAIT_KEYS = ("space", ".")
_PICK_UP = ACTIONS["pick up"]


class RoguelikeScheme(ArrowScheme):
    """Arrows, a few letters that open windows, and a click to walk."""

    keys: ClassVar[tuple[KeyHint, ...]] = (KeyHint("I", "bag"), KeyHint("F", "throw, zap"))
    more_keys: ClassVar[tuple[KeyHint, ...]] = (
        KeyHint("Arrows", "move, attack, trade"),
        KeyHint("Click", "walk there"),
        KeyHint("Space", "wait"),
        KeyHint("G", "pick up"),
        KeyHint("A", "achievements"),
    )
    long_game: ClassVar[bool] = True

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._game = cast(DepthsGame, context.game)
        self._windows = Windows(context, self._game)
        self._travel = Travel(self._game, context.now)

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._travel.stop()
        match happening:
            case KeyPressed(key) if key in ARROWS and self._meets_trader(ARROWS[key]):
                self._windows.open_trade()
            case KeyPressed(key) if key in _WAIT_KEYS:
                self._controls.press(STAY)
            case KeyReleased(key) if key in _WAIT_KEYS:
                self._controls.release(STAY)
            case KeyPressed("g"):
                self._controls.press(_PICK_UP)
                self._controls.release(_PICK_UP)
            case KeyPressed("i"):
                self._windows.open_bag()
            case KeyPressed("f"):
                self._windows.open_missiles()
            case KeyPressed("a"):
                self._windows.open_achievements()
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
        # A masked action would do nothing, so the replay is spared it.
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

    def _meets_trader(self, direction: int) -> bool:
        hero = self._game.hero
        keeper = trader_beside(hero)
        return keeper is not None and line_to(hero, keeper) == direction
