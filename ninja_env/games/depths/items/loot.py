"""The base classes of the items that go in the backpack."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64

from ninja_env.engine import Cell, Creature, Dice, Direction, Item
from ninja_env.engine.events import Launched, PickedUp
from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero


class Loot(Item):
    """Something to carry. The ninja picks it up on stepping there, if there is room.

    The classes of one family, such as the potions, share one plane and one sign.

    Attributes:
        value: What one is worth, in gold, before a shop's mark-up.
        stacks: Whether several share a slot.
        floors: The first and the last floor on which it is found.
        frequency: How often it is found there, relative to the others.
        quantity: How many this stack has.
        discarded: Whether the ninja dropped it. If so, stepping on it does not pick it up.
        roster_number: The number of its class in observations, once one has shown it.
    """

    covers_subclasses: ClassVar[bool] = True
    value: ClassVar[int] = 0
    stacks: ClassVar[bool] = False
    floors: ClassVar[tuple[int, int]] = (1, 10)
    frequency: ClassVar[int] = 2

    def __init__(self) -> None:
        super().__init__()
        self.quantity = 1
        self.discarded = False
        self.roster_number: i64 = 0

    def label(self) -> str:
        return self.name if self.quantity == 1 else f"{self.name} ({self.quantity})"

    def actions(self, hero: Hero) -> list[str]:
        """Return the verbs for what the ninja can do with this item now."""
        return [verb for verb in (self.use_verb(hero), self.aim_verb(), "drop") if verb]

    def use_verb(self, hero: Hero) -> str:
        """Return the verb for `use`, such as ``drink``, or ``""`` if it cannot be used."""
        return ""

    def aim_verb(self) -> str:
        """Return the verb for `aim`, such as ``throw``, or ``""`` if it cannot be aimed."""
        return ""

    def use(self, hero: Hero) -> None:
        """Use it from the backpack."""

    def aim(self, hero: Hero, direction: Direction) -> None:
        """Throw or zap it from the backpack."""

    def amount(self) -> int:
        """Return the item's ``_amount`` stat: its quantity, its charges or its glyph's number."""
        return self.quantity

    def is_worn(self, hero: Hero) -> bool:
        return False

    def improve(self, dice: Dice) -> None:
        """Roll the random properties of a new item, such as its quantity or glyph."""

    def on_turn(self) -> None:
        """Runs once a turn while it is carried."""

    def on_enter(self, creature: Creature) -> None:
        if isinstance(creature, Hero) and not self.discarded and self.fits(creature):
            self.pick_up(creature)

    def fits(self, hero: Hero) -> bool:
        return hero.backpack.has_room_for(self)

    def pick_up(self, hero: Hero) -> None:
        hero.dungeon.remove(self)
        hero.dungeon.emit(PickedUp(hero, self))
        self.discarded = False
        self.stow(hero)

    def stow(self, hero: Hero) -> None:
        """Add this item to the ninja's belongings."""
        hero.backpack.add(self)
        hero.achieve(achievements.FIND_ITEM)

    def drop(self, hero: Hero) -> None:
        """Leave the whole stack at the ninja's feet."""
        self.take_off(hero)
        hero.backpack.remove(self)
        hero.tell(f"drops the {self.label()}")
        self.discarded = True
        hero.dungeon.place(self, hero.cell)

    def take_off(self, hero: Hero) -> None:
        """Unequip this item, if it is equipped."""

    def launch(self, hero: Hero, direction: Direction, sprite: str) -> Cell:
        """Emit the event for the flight of this item or its bolt, and return the last cell."""
        dungeon = hero.dungeon
        end = hero.line_end(direction)
        text = f"The {hero.name} {self.aim_verb()}s the {self.name}."
        # The event stops at the edge of sight, so that it does not reveal unseen mobs.
        seen = hero.cell
        while seen != end:
            ahead = dungeon.grid.neighbour(seen, direction)
            if not dungeon.is_visible(ahead):
                break
            seen = ahead
        dungeon.emit(Launched(text, hero, dungeon.grid.point(seen), sprite))
        return end


class Consumable(Loot):
    """Something that stacks, and is gone once it is used."""

    stacks: ClassVar[bool] = True
    verb: ClassVar[str] = "use"

    def use_verb(self, hero: Hero) -> str:
        return self.verb

    def use(self, hero: Hero) -> None:
        hero.backpack.take_one(self)
        hero.tell(f"{self.verb}s the {self.name}")
        self.consume(hero)

    def consume(self, hero: Hero) -> None:
        """Apply this item's effect to the ninja."""


class EquipableItem(Loot):
    """Something that works while it is worn. One of each family can be worn at a time."""

    def use_verb(self, hero: Hero) -> str:
        return "unequip" if self.is_worn(hero) else "equip"

    def use(self, hero: Hero) -> None:
        if self.is_worn(hero):
            hero.tell(f"puts away the {self.label()}")
            self.take_off(hero)
        else:
            hero.tell(f"equips the {self.label()}")
            self.wear(hero, True)
            hero.refit()

    def take_off(self, hero: Hero) -> None:
        if self.is_worn(hero):
            self.wear(hero, False)
            hero.refit()

    def wear(self, hero: Hero, on: bool) -> None:
        """Equip this item if ``on`` is true, and otherwise unequip it."""
        raise NotImplementedError


def foe_at(hero: Hero, cell: Cell) -> Creature | None:
    """Return the creature on a cell, if it is one that the ninja can attack."""
    creature = hero.dungeon.creature_at(cell)
    return creature if creature is not None and hero.is_foe(creature) else None
