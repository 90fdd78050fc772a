"""How attacks are resolved, for the ninja and the mobs alike."""

from __future__ import annotations

from typing import Final, cast

from mypy_extensions import mypyc_attr, trait

from ninja_env.engine import Creature
from ninja_env.engine.events import Attacked, Missed

_AMBUSH_FACTOR: Final = 2


@trait
@mypyc_attr(allow_interpreted_subclasses=True)
class Fighter:
    """The combat values and hooks of a creature that fights.

    Its ``attack_power`` is its maximum damage, and its ``defence`` is the most damage that its
    armour blocks.
    """

    def accuracy(self) -> int:
        raise NotImplementedError

    def evasion(self) -> int:
        raise NotImplementedError

    def least_damage(self) -> int:
        raise NotImplementedError

    def is_unaware(self) -> bool:
        """Whether an attack on it is an ambush, which always hits and does double damage."""
        return False

    def on_attack(self, defender: Creature) -> None:
        """Runs after this fighter hits in melee."""

    def on_defence(self, attacker: Creature) -> None:
        """Runs after this fighter survives a melee hit."""


def hit_chance(accuracy: int, evasion: int) -> float:
    """Return the probability of a hit, which is a half if evasion is twice the accuracy."""
    return 2 * accuracy / (2 * accuracy + evasion)


def strike(attacker: Creature, defender: Creature, least: int, most: int) -> bool:
    """Resolve an attack whose damage roll is ``least`` to ``most``, and return whether it hit."""
    dungeon = attacker.dungeon
    dice = dungeon.dice
    fighter, target = cast(Fighter, attacker), cast(Fighter, defender)
    is_ambush = target.is_unaware()
    if not (is_ambush or dice.chance(hit_chance(fighter.accuracy(), target.evasion()))):
        dungeon.emit(Missed(attacker, defender))
        return False
    rolled = int(dice.between(least, most)) * (_AMBUSH_FACTOR if is_ambush else 1)
    damage = max(1, rolled - int(dice.between(0, max(0, defender.defence))))
    defender.suffer(Attacked(attacker, defender, damage))
    return True


def melee(attacker: Creature, defender: Creature) -> None:
    """Resolve a melee attack, and run both fighters' hooks if it hits."""
    fighter = cast(Fighter, attacker)
    if strike(attacker, defender, fighter.least_damage(), attacker.attack_power):
        fighter.on_attack(defender)
        if defender.in_play:
            cast(Fighter, defender).on_defence(attacker)
