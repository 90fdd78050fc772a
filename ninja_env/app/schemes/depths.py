"""The scheme of the depths, whose windows and mouse clicks play the game's ordinary actions."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ninja_env.app.dialogs import BACK, CONFIRM_KEYS, Dialog, MenuDialog, TabbedDialog, question
from ninja_env.app.schemes.exploring import EXPLORE, ExploringScheme
from ninja_env.app.schemes.scheme import ARROWS
from ninja_env.engine import TURN_MS, Cell
from ninja_env.games import depths
from ninja_env.games.depths import ACTIONS, CHAPTERS, Armor, Guidebook, Loot, MeleeWeapon, Ring
from ninja_env.ui import Banner, Clicked, Input, KeyHint, KeyPressed, Menu, MenuItem, Pocket

if TYPE_CHECKING:
    from ninja_env.app.keyboard import KeyboardPlay

_REST = KeyHint("Z", "rest")

_FILTERS: dict[str, Callable[[Loot], bool]] = {
    "all": lambda item: True,
    "gear": lambda item: isinstance(item, depths.EquipableItem),
    "supplies": lambda item: isinstance(item, depths.Consumable),
    "to aim": lambda item: bool(item.aim_verb()),
}


class DepthsScheme(ExploringScheme):
    """Adds keys that open windows, resting, trading and collecting loot to `ExploringScheme`."""

    _game: depths.DepthsGame

    def __init__(self, driver: KeyboardPlay) -> None:
        super().__init__(driver)
        windows = {
            "bag": self._open_bag,
            "missiles": self._open_missiles,
            "achievements": self._open_achievements,
        }
        bound = self.bindings.items()
        self._openers = {key: windows[each.target] for key, each in bound if each.target in windows}
        self._rests = "z" not in self.bindings

    def hints(self) -> list[KeyHint]:
        return [*super().hints(), *[_REST] * self._rests]

    def sidebar_hints(self) -> list[KeyHint]:
        # The bag leaves room for three hints, and these are the hardest to discover.
        windows = [hint for hint in self.hints() if hint.key.lower() in self._openers]
        return [*[EXPLORE] * self._explores, *[_REST] * self._rests, *windows[:1]]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._beats.stop()
        hero, keeper = self._game.hero, depths.trader_beside(self._game.hero)
        match happening:
            case KeyPressed(key) if keeper and hero.line_to(keeper) == self._actions.get(key):
                self._open_trade()
            case Clicked(point) if keeper and point == keeper.position:
                self._open_trade()
            case Clicked(point) if point == hero.position and self._may("pick up"):
                self._play("pick up")
            case KeyPressed(key) if key in self._openers:
                self._openers[key]()
            case Clicked(Pocket(index)):
                self._open_item(index)
            case KeyPressed("z") if self._rests and hero.food == 0:
                self._say("You cannot heal while you are starving.")
            case KeyPressed("z") if self._rests:
                self._set_out(self._rest)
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

    def _open_bag(self) -> None:
        """Open the list of carried items, with a tab for each filter."""

        def rows(wanted: Callable[[Loot], bool]) -> list[MenuItem]:
            return [
                self._row(item, partial(self._open_item, slot), closes=False)
                for slot, item in self._carried(wanted)
            ]

        tabs = {f"Bag: {name}": partial(rows, wanted) for name, wanted in _FILTERS.items()}
        self._driver.open(TabbedDialog(tabs, "filter", closers=["i"]))

    def _open_item(self, slot: int) -> None:
        """Open an item's description and actions. Choosing an action also closes the bag."""
        hero = self._game.hero
        if (item := hero.backpack.slots[slot]) is None:
            return

        def act(verb: str) -> None:
            self._driver.dialogs.clear()
            if verb == item.aim_verb():
                self._aim(slot, item)
                return
            self._play(f"drop {slot}" if verb == "drop" else f"use {slot}")
            if isinstance(item, Guidebook) and verb != "drop" and not self._game.over:
                self._open_guidebook()

        verbs = [MenuItem(x.capitalize(), choose=partial(act, x)) for x in item.actions(hero)]
        menu = Menu(item.label().capitalize(), verbs, text=self._about(item), icon=item)
        self._driver.open(MenuDialog(menu))

    def _open_missiles(self) -> None:
        """Open the list of items to throw or zap. Choosing one goes straight to aiming."""
        carried = self._carried(_FILTERS["to aim"])
        rows = [self._row(item, partial(self._aim, slot, item)) for slot, item in carried]
        text = "" if rows else "You have nothing to throw or zap."
        self._driver.open(MenuDialog(Menu("Throw or zap", rows, text=text), ["f"]))

    def _open_achievements(self) -> None:
        has_done, keys = self._game.hero.has_done, (KeyHint("↑↓", "scroll"), BACK)
        rows = [MenuItem(x.label(), "done" if has_done(x) else "-") for x in depths.ACHIEVEMENTS]
        self._driver.open(MenuDialog(Menu("Achievements", rows, keys=keys), ["a"]))

    def _open_guidebook(self) -> None:
        def read(title: str) -> None:
            story = Menu(title, text=CHAPTERS[title], keys=(BACK,))
            self._driver.open(MenuDialog(story, CONFIRM_KEYS))

        rows = [MenuItem(title, choose=partial(read, title), closes=False) for title in CHAPTERS]
        self._driver.open(MenuDialog(Menu("Guidebook", rows, icon=Guidebook())))

    def _open_trade(self) -> None:
        """Open the window for buying and selling, which stays open between trades."""
        tabs, hero = {"Buy": self._wares, "Sell": self._offers}, self._game.hero
        self._driver.open(TabbedDialog(tabs, "buy, sell", lambda: f"You have {hero.gold} gold."))

    def _wares(self) -> list[MenuItem]:
        hero = self._game.hero
        keeper, rows = depths.trader_beside(hero), []
        for place, ware in enumerate(keeper.wares if keeper else ()):
            if keeper is not None and ware is not None:
                price, lack = keeper.price(ware), "" if ware.fits(hero) else "no room, "
                value = f"{'too costly, ' if price > hero.gold else lack}{price} gold"
                buy = partial(self._play, f"buy {place}")
                rows.append(self._row(ware, buy, value=value, closes=False))
        return rows

    def _offers(self) -> list[MenuItem]:
        hero = self._game.hero
        keeper, rows = depths.trader_beside(hero), []
        for slot, item in self._carried(_FILTERS["all"]):
            if keeper is not None and (offer := keeper.offer(item)) > 0:
                value = f"{'equipped, ' * item.is_worn(hero)}{offer} gold"
                sell = partial(self._sell, slot, item)
                rows.append(self._row(item, sell, value=value, closes=False))
        return rows

    def _sell(self, slot: int, item: Loot) -> None:
        sell = partial(self._play, f"sell {slot}")
        if item.is_worn(self._game.hero):
            text = f"Your {item.label()} is equipped, and you cannot buy it back."
            self._driver.open(question("Sell it?", text, sell))
        else:
            sell()

    def _aim(self, slot: int, item: Loot) -> None:
        title = f"{item.aim_verb().capitalize()} which way?"
        ask = Banner(title, keys=(KeyHint("Arrows", "aim"), BACK), dims=False)
        self._driver.open(Dialog(ARROWS, lambda way: self._play(f"aim {slot} {way}"), banner=ask))

    def _may(self, name: str) -> bool:
        return self._game.action_masks()[ACTIONS[name]]

    def _play(self, name: str) -> None:
        if self._may(name):
            self._driver.play(ACTIONS[name])

    def _carried(self, wanted: Callable[[Loot], bool]) -> list[tuple[int, Loot]]:
        slots = enumerate(self._game.hero.backpack.slots)
        return [(slot, item) for slot, item in slots if item is not None and wanted(item)]

    def _row(
        self, item: Loot, choose: Callable[[], None], value: str = "", closes: bool = True
    ) -> MenuItem:
        value = value or ("equipped" if item.is_worn(self._game.hero) else "")
        return MenuItem(item.label().capitalize(), value, self._about(item), item, choose, closes)

    def _about(self, item: Loot) -> str:
        """Return an item's description, and how it compares with the one that it would replace."""
        hero = self._game.hero
        kinds = {MeleeWeapon: hero.weapon, Armor: hero.armor, Ring: hero.ring}
        worn = next((worn for kind, worn in kinds.items() if isinstance(item, kind)), None)
        if worn is None or worn is item:
            return item.description()
        pairs = zip(_figures(worn).items(), _figures(item).values(), strict=True)
        changes = [f"{name} {old} → {new}" for (name, old), new in pairs if old != new]
        contrast = f"{', '.join(changes) or 'the same figures'}."
        if isinstance(worn, Ring):
            contrast = worn.description()
        return f"{item.description()}\nIt would replace your {worn.label()}: {contrast}"


def _figures(item: Loot) -> dict[str, str]:
    if isinstance(item, MeleeWeapon):
        pace = f"{item.swing_ms / TURN_MS:g}"
        return {"damage": f"{item.least}-{item.most}", "turns per attack": pace}
    return {"defence": str(item.most)} if isinstance(item, Armor) else {}
