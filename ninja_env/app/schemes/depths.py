"""The scheme of the depths, whose windows and mouse clicks play the game's ordinary actions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import cast

from ninja_env.app.dialogs import (
    BACK,
    CONFIRM_KEYS,
    Choice,
    Dialog,
    MenuDialog,
    QuestionDialog,
    TabbedDialog,
)
from ninja_env.app.schemes.exploring import EXPLORE, ExploringScheme
from ninja_env.app.schemes.scheme import ARROWS, SchemeContext
from ninja_env.engine import TURN_MS, Cell, Point
from ninja_env.games.depths import (
    ACHIEVEMENTS,
    ACTIONS,
    CHAPTERS,
    Armor,
    Consumable,
    DepthsGame,
    EquipableItem,
    Guidebook,
    Loot,
    MeleeWeapon,
    Ring,
    trader_beside,
)
from ninja_env.ui import (
    Banner,
    Clicked,
    Input,
    KeyHint,
    KeyPressed,
    Menu,
    MenuItem,
    Pocket,
)

_PICK_UP = ACTIONS["pick up"]
_REST = KeyHint("Z", "rest")

_FILTERS: dict[str, Callable[[Loot], bool]] = {
    "all": lambda item: True,
    "gear": lambda item: isinstance(item, EquipableItem),
    "supplies": lambda item: isinstance(item, Consumable),
    "to aim": lambda item: bool(item.aim_verb()),
}


class DepthsScheme(ExploringScheme):
    """Adds keys that open windows, resting, trading and collecting loot to `ExploringScheme`."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._game = cast(DepthsGame, context.game)
        windows = {
            "bag": self._open_bag,
            "missiles": self._open_missiles,
            "achievements": self._open_achievements,
        }
        targets = {key: binding.target for key, binding in context.bindings.items()}
        self._openers = {key: windows[name] for key, name in targets.items() if name in windows}
        self._rests = "z" not in context.bindings

    def hints(self) -> list[KeyHint]:
        return [*super().hints(), *[_REST] * self._rests]

    def sidebar_hints(self) -> list[KeyHint]:
        # The bag leaves room for three hints, and these are the hardest to discover.
        windows = [hint for hint in self.hints() if hint.key.lower() in self._openers]
        return [*[EXPLORE] * self._explores, *[_REST] * self._rests, *windows[:1]]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._travel.stop()
        match happening:
            case KeyPressed(key) if self._meets_trader(self._actions.get(key)):
                self._open_trade()
            case KeyPressed(key) if key in self._openers:
                self._openers[key]()
            case Clicked(Pocket(index)):
                self._open_item(index)
            case KeyPressed("z") if self._rests and self._game.hero.food == 0:
                self.context.say("You cannot heal while you are starving.")
            case KeyPressed("z") if self._rests:
                self._travel.rest()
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
            self._open_trade()
        elif point == hero.position and self._game.action_masks()[_PICK_UP]:
            self.context.play(_PICK_UP)
        else:
            super()._click(point)

    def _meets_trader(self, action: int | None) -> bool:
        hero = self._game.hero
        keeper = trader_beside(hero)
        return keeper is not None and hero.line_to(keeper) == action

    def _open_bag(self) -> None:
        """Open the list of carried items, with a tab for each filter."""
        bag: TabbedDialog

        def choices(wanted: Callable[[Loot], bool]) -> list[Choice]:
            return [
                Choice(self._row(item), partial(self._open_item, slot, bag), closes=False)
                for slot, item in self._carried()
                if wanted(item)
            ]

        tabs = {f"Bag: {name}": partial(choices, wanted) for name, wanted in _FILTERS.items()}
        bag = TabbedDialog(tabs, "filter", closers=["i"])
        self.context.open(bag)

    def _open_item(self, slot: int, bag: Dialog | None = None) -> None:
        """Open an item's description and actions. Choosing an action also closes the bag."""
        hero = self._game.hero
        item = hero.backpack.slots[slot]
        if item is None:
            return

        def act(verb: str) -> None:
            if bag is not None:
                bag.closed = True
            if verb == item.aim_verb():
                self._aim(slot, item)
                return
            self._play(f"drop {slot}" if verb == "drop" else f"use {slot}")
            if isinstance(item, Guidebook) and verb != "drop" and not self._game.over:
                self._open_guidebook()

        choices = [
            Choice(MenuItem(verb.capitalize()), partial(act, verb)) for verb in item.actions(hero)
        ]
        menu = Menu(item.label().capitalize(), (), text=self._about(item), icon=item)
        self.context.open(MenuDialog(menu, lambda: choices))

    def _open_missiles(self) -> None:
        """Open the list of items to throw or zap. Choosing one goes straight to aiming."""
        choices = [
            Choice(self._row(item), partial(self._aim, slot, item))
            for slot, item in self._carried()
            if item.aim_verb()
        ]
        text = "" if choices else "You have nothing to throw or zap."
        self.context.open(MenuDialog(Menu("Throw or zap", (), text=text), lambda: choices, ["f"]))

    def _open_trade(self) -> None:
        """Open the window for buying and selling, which stays open between trades."""
        tabs = {"Buy": self._wares, "Sell": self._offers}
        self.context.open(
            TabbedDialog(tabs, "buy, sell", lambda: f"You have {self._game.hero.gold} gold.")
        )

    def _open_achievements(self) -> None:
        hero = self._game.hero
        rows = [
            MenuItem(each.label(), "done" if hero.has_done(each) else "-") for each in ACHIEVEMENTS
        ]
        menu = Menu("Achievements", (), keys=(KeyHint("↑↓", "scroll"), BACK))
        self.context.open(
            MenuDialog(menu, lambda: [Choice(row, lambda: None) for row in rows], ["a"])
        )

    def _open_guidebook(self) -> None:
        def read(title: str) -> None:
            story = Menu(title, (), text=CHAPTERS[title], keys=(BACK,))
            self.context.open(MenuDialog(story, list, CONFIRM_KEYS))

        chapters = [
            Choice(MenuItem(title), partial(read, title), closes=False) for title in CHAPTERS
        ]
        self.context.open(MenuDialog(Menu("Guidebook", (), icon=Guidebook()), lambda: chapters))

    def _wares(self) -> Sequence[Choice]:
        hero = self._game.hero
        keeper, choices = trader_beside(hero), []
        for place, ware in enumerate(keeper.wares if keeper else ()):
            if keeper is not None and ware is not None:
                price = keeper.price(ware)
                lack = "" if ware.fits(hero) else "no room, "
                value = f"{'too costly, ' if price > hero.gold else lack}{price} gold"
                choices.append(self._deal(ware, value, partial(self._play, f"buy {place}")))
        return choices

    def _offers(self) -> Sequence[Choice]:
        keeper = trader_beside(self._game.hero)
        return [
            self._deal(
                item,
                f"{'equipped, ' * item.is_worn(self._game.hero)}{keeper.offer(item)} gold",
                partial(self._sell, slot, item),
            )
            for slot, item in self._carried()
            if keeper is not None and keeper.offer(item) > 0
        ]

    def _sell(self, slot: int, item: Loot) -> None:
        sell = partial(self._play, f"sell {slot}")
        if item.is_worn(self._game.hero):
            text = f"Your {item.label()} is equipped, and you cannot buy it back."
            self.context.open(QuestionDialog("Sell it?", text, sell))
        else:
            sell()

    def _deal(self, item: Loot, value: str, trade: Callable[[], None]) -> Choice:
        return Choice(replace(self._row(item), value=value), trade, closes=False)

    def _aim(self, slot: int, item: Loot) -> None:
        title = f"{item.aim_verb().capitalize()} which way?"
        self.context.open(_AimDialog(title, lambda way: self._play(f"aim {slot} {way}")))

    def _play(self, name: str) -> None:
        if self._game.action_masks()[ACTIONS[name]]:
            self.context.play(ACTIONS[name])

    def _carried(self) -> list[tuple[int, Loot]]:
        slots = enumerate(self._game.hero.backpack.slots)
        return [(slot, item) for slot, item in slots if item is not None]

    def _row(self, item: Loot) -> MenuItem:
        worn = "equipped" if item.is_worn(self._game.hero) else ""
        return MenuItem(item.label().capitalize(), worn, self._about(item), item)

    def _about(self, item: Loot) -> str:
        """Return an item's description, and how it compares with the one that it would replace."""
        hero = self._game.hero
        kinds = {MeleeWeapon: hero.weapon, Armor: hero.armor, Ring: hero.ring}
        worn = next((worn for kind, worn in kinds.items() if isinstance(item, kind)), None)
        if worn is None or worn is item:
            return item.description()
        pairs = zip(_figures(worn).items(), _figures(item).values(), strict=True)
        changes = [f"{name} {old} → {new}" for (name, old), new in pairs if old != new]
        contrast = (
            worn.description()
            if isinstance(worn, Ring)
            else f"{', '.join(changes) or 'the same figures'}."
        )
        return f"{item.description()}\nIt would replace your {worn.label()}: {contrast}"


def _figures(item: Loot) -> dict[str, str]:
    if isinstance(item, MeleeWeapon):
        pace = f"{item.swing_ms / TURN_MS:g}"
        return {"damage": f"{item.least}-{item.most}", "turns per attack": pace}
    return {"defence": str(item.most)} if isinstance(item, Armor) else {}


class _AimDialog(Dialog):
    """Waits for an arrow key that gives the direction to aim in."""

    def __init__(self, title: str, aim: Callable[[str], None]) -> None:
        super().__init__(banner=Banner(title, keys=(KeyHint("Arrows", "aim"), BACK), dims=False))
        self._aim = aim

    def handle(self, happening: Input) -> None:
        super().handle(happening)
        if isinstance(happening, KeyPressed) and happening.key in ARROWS:
            self.closed = True
            self._aim(happening.key)
