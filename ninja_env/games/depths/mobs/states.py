"""The states of a mob's behaviour. They hold no data, so all mobs share the same instances."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Final

from mypy_extensions import mypyc_attr

from ninja_env.engine import DIRECTIONS, Constant
from ninja_env.games.depths.hero import hero_of

if TYPE_CHECKING:
    from ninja_env.games.depths.mobs.mob import Mob


_WAKE_CHANCE: Final = 0.5
_TURN_CHANCE: Final = 0.2


@mypyc_attr(allow_interpreted_subclasses=True)
class State(Constant):
    """Decides what a mob does on its turn.

    Attributes:
        unaware: Whether a mob in this state can be ambushed.
    """

    name: ClassVar[str] = ""
    unaware: ClassVar[bool] = False

    def act(self, mob: Mob) -> None:
        """Take the mob's turn."""


@mypyc_attr(allow_interpreted_subclasses=True)
class Sleeping(State):
    """May wake on each turn that the ninja is in sight, with a higher chance when it is near."""

    name: ClassVar[str] = "sleeping"
    unaware: ClassVar[bool] = True

    def act(self, mob: Mob) -> None:
        if mob.sees_hero():
            hero = hero_of(mob.dungeon)
            if mob.dungeon.dice.chance(_WAKE_CHANCE * hero.noise() / float(1 + mob.gap_to(hero))):
                mob.hunt()


@mypyc_attr(allow_interpreted_subclasses=True)
class Wandering(State):
    """Roams until it sees the ninja."""

    name: ClassVar[str] = "wandering"
    unaware: ClassVar[bool] = True

    def act(self, mob: Mob) -> None:
        if mob.sees_hero():
            mob.hunt()
            return
        dice = mob.dungeon.dice
        if dice.chance(_TURN_CHANCE) or not mob.likes(mob.heading):
            mob.heading = dice.below(len(DIRECTIONS))
        if mob.likes(mob.heading):
            mob.step(mob.heading)


@mypyc_attr(allow_interpreted_subclasses=True)
class Hunting(State):
    """Chases the ninja, and gives up a few turns after losing sight of it."""

    name: ClassVar[str] = "hunting"

    def act(self, mob: Mob) -> None:
        if mob.sees_hero():
            mob.hunt()
            mob.fight(hero_of(mob.dungeon))
        elif mob.lose_patience() or hero_of(mob.dungeon).invisible:
            mob.state = WANDERING
        else:
            mob.step_toward(mob.dungeon.player)


@mypyc_attr(allow_interpreted_subclasses=True)
class Fleeing(State):
    """Runs from the ninja for a while."""

    name: ClassVar[str] = "fleeing"

    def act(self, mob: Mob) -> None:
        if mob.lose_patience():
            mob.state = WANDERING
        else:
            mob.step_away()


@mypyc_attr(allow_interpreted_subclasses=True)
class Passive(State):
    """Does nothing until it is hurt."""

    name: ClassVar[str] = "passive"


SLEEPING: Final = Sleeping()
WANDERING: Final = Wandering()
HUNTING: Final = Hunting()
FLEEING: Final = Fleeing()
PASSIVE: Final = Passive()
