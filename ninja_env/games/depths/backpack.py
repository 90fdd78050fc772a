"""What the ninja carries."""

from __future__ import annotations

from typing import TYPE_CHECKING, Final, final

from ninja_env.engine import Copyable

if TYPE_CHECKING:
    from ninja_env.games.depths.items.loot import Loot


SLOTS: Final = 16


@final
class Backpack(Copyable):
    """A fixed row of slots, each with one item or one stack. Equipped items keep their slots."""

    def __init__(self) -> None:
        self.slots: list[Loot | None] = [None] * SLOTS

    def items(self) -> list[Loot]:
        return [item for item in self.slots if item is not None]

    def has_room_for(self, item: Loot) -> bool:
        return self._slot_for(item) >= 0

    def add(self, item: Loot) -> None:
        """Add an item, merging it into its stack if it has one. There must be room for it."""
        slot = self._slot_for(item)
        stack = self.slots[slot]
        if stack is None:
            self.slots[slot] = item
        else:
            stack.quantity += item.quantity

    def remove(self, item: Loot) -> None:
        """Take out a whole stack."""
        self.slots[self.slots.index(item)] = None

    def take_one(self, item: Loot) -> Loot:
        """Take out one of a stack, or the item itself if it is the last."""
        if item.quantity == 1:
            self.remove(item)
            return item
        item.quantity -= 1
        return type(item)()

    def _slot_for(self, item: Loot) -> int:
        if item.stacks:
            for slot, other in enumerate(self.slots):
                if type(other) is type(item):
                    return slot
        return self.slots.index(None) if None in self.slots else -1
