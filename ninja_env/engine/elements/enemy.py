"""Creatures that hunt the player."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.map.geometry import STAY, Direction
from ninja_env.engine.runtime.validation import SettingError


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
        """Take the step that `direction_to` gives. Stepping into the player attacks them."""
        direction = self.dungeon.pursuit.direction(self, target)
        if direction != STAY:
            self.step(direction)

    def direction_to(self, target: Creature) -> Direction:
        """The way toward ``target``: round walls within six steps, else straight. Or `STAY`."""
        return self.dungeon.pursuit.direction(self, target)

    @property
    def resting(self) -> bool:
        """Whether it will sit out the coming step."""
        return self.time >= self.dungeon.turn_end

    @property
    def alert(self) -> bool:
        """Whether it has noticed the player: it is near enough to find its way round walls."""
        return self.dungeon.pursuit.is_near(self, self.dungeon.player)

    @property
    def asleep(self) -> bool:
        """Whether it sleeps, in a game where enemies do."""
        return False

    def pace_ms(self) -> i64:
        speed = self.speed
        if not speed > 0.0:
            raise SettingError(
                f"{type(self).__name__}.speed={speed:g}: use a number above 0. "
                "To make it stand still, override update()."
            )
        return max(1, int(float(self.dungeon.enemy_turn_ms) / speed))

    def occupy_cell(self) -> None:
        super().occupy_cell()
        self.dungeon.enemy_index.add(self)

    def vacate_cell(self) -> None:
        super().vacate_cell()
        self.dungeon.enemy_index.remove(self)

    def first_delay(self) -> i64:
        # An enemy slower than the player acts in the last of the player's turns that it spans.
        return max(0, self.interval - self.dungeon.turn_ms)
