"""Creatures that hunt the player."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.map.geometry import STAY
from ninja_env.engine.runtime.native import greater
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
        """Take a step toward ``target``: round walls when it is near, else straight at it."""
        direction = self.dungeon._pursuit.direction(self, target)
        if direction != STAY:
            self.step(direction)

    @property
    def resting(self) -> bool:
        """Whether it will sit out the coming step."""
        return self.time >= self.dungeon._turn_end

    @property
    def alert(self) -> bool:
        """Whether it has noticed the player: it is near enough to find its way round walls."""
        return self.dungeon._pursuit.is_near(self, self.dungeon.player)

    @property
    def asleep(self) -> bool:
        """Whether it sleeps, in a game where enemies do."""
        return False

    def _attach(self) -> None:
        speed = self.speed
        if not speed > 0.0:
            raise SettingError(
                f"{type(self).__name__}.speed={speed:g}: use a number above 0. "
                "To make it stand still, override update()."
            )
        super()._attach()
        self._keep_pace()
        self.dungeon.enemy_index.add(self)

    def _keep_pace(self) -> None:
        """Take its interval from the dungeon's `Dungeon.enemy_turn_ms` and its own speed."""
        self.interval = max(1, int(float(self.dungeon.enemy_turn_ms) / self.speed))

    def _detach(self) -> None:
        super()._detach()
        self.dungeon.enemy_index.remove(self)

    def first_delay(self) -> i64:
        # An enemy slower than the player acts in the last of the player's turns that it spans.
        return greater(0, self.interval - self.dungeon.turn_ms)
