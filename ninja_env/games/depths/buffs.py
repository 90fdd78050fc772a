"""The timed effects."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import Buff, Creature, FloorTile
from ninja_env.engine.events import Injured


class WetTile(FloorTile):
    """Ground on which nobody catches fire, however long they have stood there."""


class Effect(Buff):
    """A buff that does not stack: a second dose replaces the first.

    Attributes:
        time_percent: How long the bearer's actions take, as a percentage of the usual time.
    """

    time_percent: ClassVar[int] = 100

    def start(self, bearer: Creature) -> None:
        cure(bearer, type(self))
        super().start(bearer)

    def soften(self, damage: int) -> int:
        """Return the damage that the bearer still takes after this effect reduces it."""
        return damage


class Poison(Effect):
    """Costs 1 health a turn. A healing potion cures it."""

    name: ClassVar[str] = "poison"
    aura: ClassVar[str] = "fumes"
    duration: ClassVar[int] = 6

    def on_turn(self) -> None:
        self.bearer.suffer(Injured(self, self.bearer, 1))


class Burning(Effect):
    """Costs 2 health a turn. Water puts it out."""

    name: ClassVar[str] = "burning"
    aura: ClassVar[str] = "flames"
    duration: ClassVar[int] = 4

    def start(self, bearer: Creature) -> None:
        ground = bearer.dungeon.tiles.get(bearer.cell)
        if find_buff(bearer, Soaked) is None and not isinstance(ground, WetTile):
            super().start(bearer)

    def on_turn(self) -> None:
        self.bearer.suffer(Injured(self, self.bearer, 2))


class Soaked(Effect):
    """Slower and noisier, but safe from fire."""

    name: ClassVar[str] = "soaked"
    duration: ClassVar[int] = 3
    time_percent: ClassVar[int] = 130

    def on_start(self) -> None:
        cure(self.bearer, Burning)


class Regeneration(Effect):
    """Restores 2 health a turn."""

    name: ClassVar[str] = "regeneration"
    duration: ClassVar[int] = 20

    def on_turn(self) -> None:
        self.bearer.heal(2)


class Haste(Effect):
    """Every action takes half the time."""

    name: ClassVar[str] = "haste"
    duration: ClassVar[int] = 12
    time_percent: ClassVar[int] = 50


class Slowness(Effect):
    """Every action takes twice the time."""

    name: ClassVar[str] = "slowness"
    duration: ClassVar[int] = 6
    time_percent: ClassVar[int] = 200


class Invisibility(Effect):
    """No enemy can see the bearer. Attacking ends it."""

    name: ClassVar[str] = "invisibility"
    aura: ClassVar[str] = "veil"
    duration: ClassVar[int] = 20


class Ward(Effect):
    """Takes damage in place of the bearer, until it is used up."""

    name: ClassVar[str] = "ward"
    aura: ClassVar[str] = "bubble"
    duration: ClassVar[int] = 40

    def __init__(self, points: int = 1) -> None:
        super().__init__()
        self.points = self.most = points

    def soften(self, damage: int) -> int:
        taken = min(damage, self.points)
        self.points -= taken
        if self.points == 0:
            self.end()
        return damage - taken


EFFECTS: Final[tuple[type[Effect], ...]] = (
    Poison,
    Burning,
    Soaked,
    Regeneration,
    Haste,
    Slowness,
    Invisibility,
    Ward,
)


def find_buff(creature: Creature, kind: type[Buff]) -> Buff | None:
    """Return the creature's buff of this class, if it has one."""
    for buff in creature.buffs:
        if isinstance(buff, kind):
            return buff
    return None


def cure(creature: Creature, kind: type[Buff]) -> None:
    """End the creature's buff of this class, if it has one."""
    buff = find_buff(creature, kind)
    if buff is not None:
        buff.end()


def time_for(creature: Creature, milliseconds: i64) -> i64:
    """Return how long an action takes a creature, after effects such as haste."""
    for buff in creature.buffs:
        if isinstance(buff, Effect):
            milliseconds = milliseconds * buff.time_percent // 100
    return max(milliseconds, 1)


def softened(injury: Injured) -> Injured:
    """Reduce an injury's damage by what its target's effects absorb, and return the injury."""
    for buff in injury.target.buffs:
        if isinstance(buff, Effect):
            injury.damage = buff.soften(injury.damage)
    return injury
