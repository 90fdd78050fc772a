"""The scheme of the depths, whose windows and mouse clicks play the game's ordinary actions."""

from __future__ import annotations

from typing import cast

from ninja_env.app.schemes.depths_windows import Windows
from ninja_env.app.schemes.exploring import EXPLORE, ExploringScheme
from ninja_env.app.schemes.scheme import SchemeContext
from ninja_env.engine import STAY, Cell, Point
from ninja_env.games.depths import ACTIONS, DepthsGame, Loot, trader_beside
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, Pocket

_PICK_UP = ACTIONS["pick up"]


class RoguelikeScheme(ExploringScheme):
    """Adds keys that open windows, trading and collecting loot to `ExploringScheme`."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._game = cast(DepthsGame, context.game)
        self._windows = Windows(context, self._game)
        windows = {
            "bag": self._windows.open_bag,
            "missiles": self._windows.open_missiles,
            "achievements": self._windows.open_achievements,
        }
        targets = {key: binding.target for key, binding in context.bindings.items()}
        self._openers = {key: windows[name] for key, name in targets.items() if name in windows}

    def sidebar_hints(self) -> list[KeyHint]:
        # The backpack leaves room for two hints, and these are the hardest to discover.
        return [EXPLORE, *[hint for hint in self.hints() if hint.key.lower() in self._openers][:1]]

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
        # A masked action would do nothing, so it is left out of the replay.
        return action if action is not None and self._game.action_masks()[action] else None

    def _errands(self) -> list[Cell]:
        hero, dungeon = self._game.hero, self._game.dungeon
        loot = [item for item in dungeon.find(Loot) if dungeon.known.has(item.cell, item.bits)]
        return [item.cell for item in loot if item.fits(hero) and not item.discarded]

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
