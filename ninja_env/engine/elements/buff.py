"""Timed effects."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from ninja_env.engine.runtime.actor import BUFF_RANK, Actor

if TYPE_CHECKING:
    from ninja_env.engine.elements.creature import Creature


class Buff(Actor):
    """An effect on a creature that lasts ``duration`` turns. Override its three hooks.

    Attributes:
        name: What the log calls it.
        duration: How many turns it lasts.
        aura: The name of a picture that the window draws over its bearer, if any.
        bearer: The creature that it is on, once `start` has been called.
        turns_left: How many more times `on_turn` runs.
    """

    name: ClassVar[str] = ""
    aura: ClassVar[str] = ""
    duration: ClassVar[int] = 1

    bearer: Creature
    turns_left: int

    def __init__(self) -> None:
        super().__init__()
        self.rank = BUFF_RANK

    def start(self, bearer: Creature) -> None:
        """Put the effect on a creature. It takes no hold on the dead."""
        if self.scheduled:
            raise ValueError(f"This {type(self).__name__} has started already: make a new one.")
        if not bearer.in_play:
            return
        self.bearer = bearer
        self.turns_left = self.duration
        self.interval = bearer.dungeon.turn_ms
        bearer.buffs = (*bearer.buffs, self)
        bearer.dungeon.scheduler.add(self)
        self.on_start()

    def update(self) -> None:
        self.turns_left -= 1
        self.on_turn()
        if self.turns_left <= 0:
            self.end()

    def end(self) -> None:
        """Take the effect off, if it is still on."""
        if self.scheduled:
            bearer = self.bearer
            bearer.buffs = tuple(buff for buff in bearer.buffs if buff is not self)
            bearer.dungeon.scheduler.remove(self)
            self.on_end()

    def on_start(self) -> None:
        """Runs when the effect begins."""

    def on_turn(self) -> None:
        """Runs once a turn while it lasts."""

    def on_end(self) -> None:
        """Runs when it wears off or its bearer leaves the map."""
