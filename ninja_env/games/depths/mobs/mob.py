"""The base class of the enemies in the depths, and the states of their behaviour."""

from __future__ import annotations

from typing import ClassVar, Final, final

from mypy_extensions import i64

from ninja_env.engine import (
    DIRECTIONS,
    UP,
    Buff,
    Constant,
    Creature,
    Direction,
    DungeonElement,
    Enemy,
    offset,
)
from ninja_env.engine.events import Injured
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import softened, time_for
from ninja_env.games.depths.combat import Fighter, melee
from ninja_env.games.depths.hero import Hero, hero_of
from ninja_env.games.depths.items.loot import Loot

_MEMORY_TURNS: Final = 8
_FRIGHT_TURNS: Final = 15
_HEALTH_PERCENT_A_FLOOR: Final = 25
_ATTACK_A_FLOOR: Final = 2

_WAKE_CHANCE: Final = 0.5
_TURN_CHANCE: Final = 0.2


class Mob(Enemy, Fighter):
    """An enemy with a `State`. It is tougher on each floor below its kind's first.

    Attributes:
        floors: The first and the last floor on which it lives.
        roams: Whether it can appear in any room. If not, a special room must place it.
        base_least: The least damage that it rolls. ``base_attack`` is the most.
        worth: The experience for killing it.
        patience: The turns left until it stops fleeing, or hunting a ninja that it cannot see.
        heading: The direction in which it wanders.
        hoard: What it drops when it dies.
    """

    floors: ClassVar[tuple[int, int]] = (1, 10)
    roams: ClassVar[bool] = True
    base_least: ClassVar[int] = 1
    base_accuracy: ClassVar[int] = 8
    base_evasion: ClassVar[int] = 2
    base_worth: ClassVar[int] = 1

    def __init__(self) -> None:
        super().__init__()
        self.state: State = SLEEPING
        self.worth = self.base_worth
        self.patience: i64 = 0
        self.heading: Direction = UP
        self.hoard: list[Loot] = []

    @property
    def alert(self) -> bool:
        return isinstance(self.state, Hunting)

    @property
    def asleep(self) -> bool:
        return isinstance(self.state, Sleeping)

    def label(self) -> str:
        return f"{self.name}, {self.state.name}"

    def scale_to_floor(self, floor: int) -> None:
        """Raise the mob's health, attack and experience to suit a floor."""
        below = max(0, floor - self.floors[0])
        self.health = self.max_health = (
            self.max_health * (100 + _HEALTH_PERCENT_A_FLOOR * below) // 100
        )
        self.attack_power += _ATTACK_A_FLOOR * below
        self.worth += below // 2

    def update(self) -> None:
        self.state.act(self)
        if self.buffs:
            self.spend(time_for(self, self.interval))

    def fight(self, hero: Hero) -> None:
        """Take a turn while hunting a ninja that is in sight."""
        self.step_toward(hero)

    def sees_hero(self) -> bool:
        return self.dungeon.in_sight(self) and not hero_of(self.dungeon).invisible

    def hunt(self) -> None:
        self.state = HUNTING
        self.patience = _MEMORY_TURNS

    def frighten(self) -> None:
        self.state = FLEEING
        self.patience = _FRIGHT_TURNS

    def lose_patience(self) -> bool:
        """Count down `patience` by one turn, and return whether it has run out."""
        self.patience -= 1
        return self.patience < 0

    def likes(self, direction: Direction) -> bool:
        """Whether the next cell in a direction is free and has no hazard."""
        dungeon = self.dungeon
        cell = dungeon.grid.neighbour(self.cell, direction)
        return dungeon.is_free(cell) and not dungeon.is_hazardous(cell)

    def step_away(self) -> bool:
        """Step away from the ninja if possible, and return whether the mob moved."""
        hero = self.dungeon.player
        for direction in DIRECTIONS:
            east, south = offset(direction)
            outward = (self.x - hero.x) * east + (self.y - hero.y) * south
            if outward >= 0 and self.likes(direction):
                self.step(direction)
                return True
        return False

    def attack(self, other: Creature) -> None:
        melee(self, other)

    def accuracy(self) -> int:
        return self.base_accuracy

    def evasion(self) -> int:
        return self.base_evasion

    def least_damage(self) -> int:
        return self.base_least

    def is_unaware(self) -> bool:
        return self.state.unaware

    def suffer(self, injury: Injured) -> None:
        if not isinstance(self.state, Fleeing):
            self.hunt()
        super().suffer(softened(injury))

    def die(self, killer: DungeonElement | Buff) -> None:
        if not self.in_play:
            return
        super().die(killer)
        for item in self.hoard:
            self.dungeon.place(item, self.cell)
        self.hoard = []
        hero = hero_of(self.dungeon)
        if killer is hero:
            hero.achieve(achievements.KILL_MOB)
        # An unseen death gives no experience, because the gain would reveal the death.
        if killer is hero or self.dungeon.in_sight(self):
            hero.gain_experience(self.worth)


class State(Constant):
    """Decides what a mob does on its turn. It holds no data, so all mobs share one of each.

    Attributes:
        unaware: Whether a mob in this state can be ambushed.
    """

    name: ClassVar[str] = ""
    unaware: ClassVar[bool] = False

    def act(self, mob: Mob) -> None:
        """Take the mob's turn."""


@final
class Sleeping(State):
    """May wake on each turn that the ninja is in sight, with a higher chance when it is near."""

    name: ClassVar[str] = "sleeping"
    unaware: ClassVar[bool] = True

    def act(self, mob: Mob) -> None:
        if mob.sees_hero():
            hero = hero_of(mob.dungeon)
            if mob.dungeon.dice.chance(_WAKE_CHANCE * hero.noise() / float(1 + mob.gap_to(hero))):
                mob.hunt()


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
            if not mob.likes(mob.heading):
                return
        mob.step(mob.heading)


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


class Fleeing(State):
    """Runs from the ninja for a while."""

    name: ClassVar[str] = "fleeing"

    def act(self, mob: Mob) -> None:
        if mob.lose_patience():
            mob.state = WANDERING
        else:
            mob.step_away()


class Passive(State):
    """Does nothing until it is hurt."""

    name: ClassVar[str] = "passive"


SLEEPING: Final = Sleeping()
WANDERING: Final = Wandering()
HUNTING: Final = Hunting()
FLEEING: Final = Fleeing()
PASSIVE: Final = Passive()
