"""Creatures that hunt the player."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.creature import Creature
from ninja_env.engine.geometry import STAY


@mypyc_attr(allow_interpreted_subclasses=True)
class Enemy(Creature):
    """A creature that walks toward the player and attacks by stepping into them.

    Attributes:
        speed: Its actions per enemy turn: 2 is twice a turn, 0.5 every other turn.
    """

    speed: ClassVar[float] = 1.0

    def update(self) -> None:
        self.step_toward(self.dungeon.player)

    def step_toward(self, target: Creature) -> None:
        """Take a step toward ``target``: round walls when it is near, else straight at it."""
        direction = self.dungeon.pursuit.direction(self.cell, target.cell)
        if direction != STAY:
            self.step(direction)

    @property
    def resting(self) -> bool:
        """Whether it will sit out the coming step."""
        player = self.dungeon.player
        return self.time >= player.time + player.interval

    def show_marks(self) -> None:
        """Bring its ``wounded`` and ``resting`` bits on the map up to date."""
        kinds = self.dungeon.kinds
        bits = self.bits & ~(kinds.wounded | kinds.resting)
        if self.health < self.max_health:
            bits |= kinds.wounded
        if self.resting:
            bits |= kinds.resting
        if bits != self.bits:
            self.dungeon.grid.replace(self.cell, self.bits, bits)
            self.bits = bits

    def attach(self) -> None:
        super().attach()
        self.interval = max(1, int(float(self.dungeon.enemy_turn_ms) / self.speed))
        self.dungeon.enemies.append(self)

    def detach(self) -> None:
        super().detach()
        self.dungeon.enemies.remove(self)

    def first_delay(self) -> i64:
        # An enemy slower than the player acts in the last of the player's turns that it spans.
        return max(i64(0), self.interval - self.dungeon.turn_ms)
