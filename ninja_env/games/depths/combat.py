"""How a blow is settled, for the ninja and the mobs alike."""

from __future__ import annotations

from typing import Final, cast

from mypy_extensions import mypyc_attr, trait

from ninja_env.engine import Creature
from ninja_env.engine.events import Attacked, Missed

_AMBUSH_FACTOR: Final = 2


@trait
@mypyc_attr(allow_interpreted_subclasses=True)
class Fighter:
    """The figures and hooks of a creature that fights.

    Its ``attack_power`` is the most damage that it rolls, and its ``defence`` the most that its
    armour takes off.
    """

    def accuracy(self) -> int:
        raise NotImplementedError

    def evasion(self) -> int:
        raise NotImplementedError

    def least_damage(self) -> int:
        raise NotImplementedError

    def is_unaware(self) -> bool:
        """Whether a blow would be an ambush: sure to land, and twice as hard."""
        return False

    def on_attack(self, defender: Creature) -> None:
        """Runs after a blow of its own has landed."""

    def on_defence(self, attacker: Creature) -> None:
        """Runs after it has survived a blow."""


def hit_chance(accuracy: int, evasion: int) -> float:
    """Evasion has to be twice the accuracy to turn half the blows."""
    return 2 * accuracy / (2 * accuracy + evasion)


def strike(attacker: Creature, defender: Creature, least: int, most: int) -> bool:
    """Settle one blow or missile that rolls from ``least`` to ``most``. Say whether it landed."""
    dungeon = attacker.dungeon
    dice = dungeon.dice
    fighter, target = cast(Fighter, attacker), cast(Fighter, defender)
    is_ambush = target.is_unaware()
    if not (is_ambush or dice.chance(hit_chance(fighter.accuracy(), target.evasion()))):
        dungeon.emit(Missed(attacker, defender))
        return False
    rolled = int(dice.between(least, most)) * (_AMBUSH_FACTOR if is_ambush else 1)
    damage = max(1, rolled - int(dice.between(0, defender.defence)))
    defender.suffer(Attacked(attacker, defender, damage))
    return True


def melee(attacker: Creature, defender: Creature) -> None:
    """A blow at close quarters, with both sides' hooks."""
    fighter = cast(Fighter, attacker)
    if strike(attacker, defender, fighter.least_damage(), attacker.attack_power):
        fighter.on_attack(defender)
        if defender.in_play:
            cast(Fighter, defender).on_defence(attacker)
