"""Hunger, natural healing, and the turns of the items in the backpack."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from ninja_env.engine import Buff
from ninja_env.engine.events import Injured
from ninja_env.games.depths.hero import Hero

HUNGRY: Final = 150
"""The ninja gets a warning when this many turns of food are left."""

_STARVING_TURNS: Final = 3
_TURNS_TO_HEAL_FULLY: Final = 200


@final
class Metabolism(Buff):
    """While there is food, wounds close. Without it, health drains, so waiting has an end."""

    name: ClassVar[str] = "hunger"

    def __init__(self, hero: Hero) -> None:
        super().__init__()
        self._hero = hero
        self._turns: i64 = 0
        self._mending: i64 = 0

    def update(self) -> None:
        hero = self._hero
        self._turns += 1
        for item in hero.backpack.slots:
            if item is not None:
                item.on_turn()
        if hero.food == 0:
            if self._turns % _STARVING_TURNS == 0:
                hero.suffer(Injured(self, hero, hero.experience_rank // 3 + 1))
            return
        if hero.ring is None or self._turns % hero.ring.turns_a_bite == 0:
            self._digest(hero)
        if hero.health < hero.max_health:
            self._mending += hero.max_health
            if self._mending >= _TURNS_TO_HEAL_FULLY:
                self._mending -= _TURNS_TO_HEAL_FULLY
                hero.health += 1  # `heal` would flood the log.

    def _digest(self, hero: Hero) -> None:
        hero.food -= 1
        if hero.food == HUNGRY:
            hero.tell("is hungry")
        elif hero.food == 0:
            hero.tell("is starving")
