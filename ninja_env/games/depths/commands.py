"""The actions: what each one does, and when it makes sense."""

from __future__ import annotations

from typing import Final, cast, final

from mypy_extensions import i64

from ninja_env.engine import DIRECTIONS, STAY, TURN_MS, Constant, Direction, Game
from ninja_env.games.depths.hero import SLOTS, Hero
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.shop import WARES, Shopkeeper, trader_beside


class Command(Constant):
    """One action of the action space."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.is_trade = False

    def is_allowed(self, hero: Hero) -> bool:
        """Whether it would do anything. If not, the game takes no turn."""
        return True

    def perform(self, hero: Hero) -> i64:
        """Carry it out, and return the time that it takes. By itself it only waits."""
        return TURN_MS


@final
class _Walk(Command):
    def __init__(self, direction: Direction) -> None:
        super().__init__(Game.actions[direction])
        self._direction = direction

    def is_allowed(self, hero: Hero) -> bool:
        return hero.can_step(self._direction)

    def perform(self, hero: Hero) -> i64:
        return hero.walk(self._direction)


@final
class _PickUp(Command):
    def is_allowed(self, hero: Hero) -> bool:
        return loot_underfoot(hero) is not None

    def perform(self, hero: Hero) -> i64:
        cast(Loot, loot_underfoot(hero)).pick_up(hero)
        return TURN_MS


@final
class _Buy(Command):
    def __init__(self, place: int) -> None:
        super().__init__(f"buy {place}")
        self._place = place
        self.is_trade = True

    def is_allowed(self, hero: Hero) -> bool:
        keeper = trader_beside(hero)
        return keeper is not None and keeper.can_sell(hero, self._place)

    def perform(self, hero: Hero) -> i64:
        cast(Shopkeeper, trader_beside(hero)).sell(hero, self._place)
        return TURN_MS


class _OnSlot(Command):
    """Something done with the item in one slot. By itself it drops that."""

    def __init__(self, name: str, slot: int) -> None:
        super().__init__(name)
        self._slot = slot

    def is_allowed(self, hero: Hero) -> bool:
        item = hero.backpack.slots[self._slot]
        return item is not None and self.suits(item, hero)

    def perform(self, hero: Hero) -> i64:
        self.handle(cast(Loot, hero.backpack.slots[self._slot]), hero)
        return TURN_MS

    def suits(self, item: Loot, hero: Hero) -> bool:
        return True

    def handle(self, item: Loot, hero: Hero) -> None:
        item.drop(hero)


@final
class _Use(_OnSlot):
    def suits(self, item: Loot, hero: Hero) -> bool:
        return bool(item.use_verb(hero))

    def handle(self, item: Loot, hero: Hero) -> None:
        item.use(hero)


@final
class _Sell(_OnSlot):
    def __init__(self, slot: int) -> None:
        super().__init__(f"sell {slot}", slot)
        self.is_trade = True

    def suits(self, item: Loot, hero: Hero) -> bool:
        keeper = trader_beside(hero)
        return keeper is not None and keeper.offer(item) > 0

    def handle(self, item: Loot, hero: Hero) -> None:
        cast(Shopkeeper, trader_beside(hero)).buy(hero, item)


@final
class _Aim(_OnSlot):
    def __init__(self, slot: int, direction: Direction) -> None:
        super().__init__(f"aim {slot} {Game.actions[direction]}", slot)
        self._direction = direction

    def suits(self, item: Loot, hero: Hero) -> bool:
        ahead = hero.dungeon.grid.neighbour(hero.cell, self._direction)
        return bool(item.aim_verb()) and not hero.dungeon.is_solid(ahead)

    def handle(self, item: Loot, hero: Hero) -> None:
        item.aim(hero, self._direction)


def loot_underfoot(hero: Hero) -> Loot | None:
    """The topmost thing on the ninja's cell that there is room for."""
    for element in reversed(hero.dungeon.loose_at(hero.cell)):
        if isinstance(element, Loot) and element.fits(hero):
            return element
    return None


def _all_commands() -> list[Command]:
    commands: list[Command] = [_Walk(direction) for direction in DIRECTIONS]
    commands += [Command("wait"), _PickUp("pick up")]
    commands += [_Buy(place) for place in range(WARES)]
    for slot in range(SLOTS):
        commands += [_Use(f"use {slot}", slot), _OnSlot(f"drop {slot}", slot), _Sell(slot)]
        commands += [_Aim(slot, direction) for direction in DIRECTIONS]
    return commands


COMMANDS: Final[list[Command]] = _all_commands()
ACTIONS: Final[dict[str, int]] = {command.name: action for action, command in enumerate(COMMANDS)}
"""Each action by its name, such as ``ACTIONS["use 3"]`` or ``ACTIONS["aim 2 left"]``."""

AIMS: Final = [[f"aim {slot} {way}" for way in Game.actions] for slot in range(SLOTS)]
UNDIRECTED: Final = [each.name for each in COMMANDS[STAY + 1 :] if not isinstance(each, _Aim)]
"""The actions that are the same in a mirror, apart from waiting."""

_FIRST_ON_SLOT: Final[int] = ACTIONS["use 0"]
_ACTIONS_A_SLOT: Final[int] = ACTIONS["use 1"] - _FIRST_ON_SLOT


def allowed_actions(hero: Hero) -> list[bool]:
    """Each command's `Command.is_allowed`, without asking those that lack an item or a trader."""
    masks = [False] * len(COMMANDS)
    can_trade = trader_beside(hero) is not None
    _ask(hero, 0, _FIRST_ON_SLOT, can_trade, masks)
    for slot in range(i64(SLOTS)):
        if hero.backpack.slots[slot] is not None:
            first = _FIRST_ON_SLOT + slot * _ACTIONS_A_SLOT
            _ask(hero, first, first + _ACTIONS_A_SLOT, can_trade, masks)
    return masks


def _ask(hero: Hero, first: i64, end: i64, can_trade: bool, masks: list[bool]) -> None:
    for action in range(first, end):
        command = COMMANDS[action]
        if (can_trade or not command.is_trade) and command.is_allowed(hero):
            masks[action] = True
