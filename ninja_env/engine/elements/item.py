"""Things to pick up."""

from __future__ import annotations

from mypy_extensions import mypyc_attr

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.events import PickedUp
from ninja_env.engine.elements.player import Player


@mypyc_attr(allow_interpreted_subclasses=True)
class Item(DungeonElement):
    """Something that the player picks up by stepping on it. Enemies walk over it."""

    def update(self) -> None:
        """An item that only lies there has nothing to do, and is never scheduled."""

    def on_enter(self, creature: Creature) -> None:
        player = self.dungeon.player
        if creature is player:
            self.dungeon.remove(self)
            self.dungeon.emit(PickedUp(player, self))
            self.apply(player)

    def apply(self, player: Player) -> None:
        """Take effect on the player who has picked it up."""
