"""The ninja, who is the player in the depths, with its backpack and its hunger."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar, Final, cast, final

from mypy_extensions import i64

from ninja_env.engine import (
    TURN_MS,
    Buff,
    Copyable,
    Creature,
    Direction,
    Dungeon,
    DungeonElement,
    Enemy,
    Player,
)
from ninja_env.engine.events import Injured, Noted, Warned
from ninja_env.games.depths import achievements
from ninja_env.games.depths.achievements import Achieved, Achievement
from ninja_env.games.depths.buffs import Invisibility, Soaked, cure, find_buff, softened, time_for
from ninja_env.games.depths.combat import Fighter, melee

if TYPE_CHECKING:
    from ninja_env.games.depths.commands import Command
    from ninja_env.games.depths.items.armor import Armor
    from ninja_env.games.depths.items.loot import Loot
    from ninja_env.games.depths.items.rings import Ring
    from ninja_env.games.depths.items.weapons import MeleeWeapon

_HEALTH_A_RANK: Final = 5
_EXPERIENCE_A_RANK: Final = 6
_BASE_ACCURACY: Final = 9
_BASE_EVASION: Final = 4
_FIST_DAMAGE: Final = 2
_VETERAN_RANK: Final = 5

SLOTS: Final = 16

MOST_FOOD: Final = 600
HUNGRY: Final = 150
"""The ninja gets a warning when this many turns of food are left."""

_STARVING_TURNS: Final = 3
_TURNS_TO_HEAL_FULLY: Final = 200


class Hero(Player, Fighter):
    """Gains ranks by killing, and starves without food.

    Attributes:
        command: What it does on its next turn.
        moves: How many turns it has taken.
        experience_rank: Its level of experience, from 1.
        experience: The experience gained toward the next rank.
        food: The turns until it starves.
        deeds: A bit mask of the achievements earned.
    """

    name: ClassVar[str] = "ninja"
    base_health: ClassVar[int] = 24
    base_attack: ClassVar[int] = 2

    def __init__(self) -> None:
        super().__init__()
        self.command: Command | None = None
        self.moves: i64 = 0
        self.experience_rank = 1
        self.experience = 0
        self.food: i64 = MOST_FOOD
        self.gold = 0
        self.deeds: i64 = 0
        self.backpack = Backpack()
        self.weapon: MeleeWeapon | None = None
        self.armor: Armor | None = None
        self.ring: Ring | None = None

    @property
    def experience_needed(self) -> int:
        """The experience needed for the next rank."""
        return _EXPERIENCE_A_RANK * self.experience_rank

    @property
    def invisible(self) -> bool:
        return find_buff(self, Invisibility) is not None

    def update(self) -> None:
        self.moves += 1
        cost = TURN_MS if self.command is None else self.command.perform(self)
        self.spend(time_for(self, cost))
        self.dungeon.look()  # Sight is symmetric, so this also updates which mobs see the ninja.

    def walk(self, direction: Direction) -> i64:
        """Step or strike, and return the time that it takes."""
        self.intent = direction
        is_blow = not self.dungeon.is_free(self.dungeon.grid.neighbour(self.cell, direction))
        self.step(direction)
        return self.weapon.swing_ms if is_blow and self.weapon is not None else TURN_MS

    def items_taken_along(self) -> list[DungeonElement]:
        return [*super().items_taken_along(), *self.backpack.items()]

    def is_foe(self, other: Creature) -> bool:
        return isinstance(other, Enemy)

    def attack(self, other: Creature) -> None:
        self.note_blow(other)
        melee(self, other)

    def note_blow(self, other: Creature) -> None:
        """End invisibility after an attack, and award the achievement if it is an ambush."""
        if cast(Fighter, other).is_unaware():
            self.achieve(achievements.AMBUSH)
        cure(self, Invisibility)

    def suffer(self, injury: Injured) -> None:
        super().suffer(softened(injury))

    def accuracy(self) -> int:
        return _BASE_ACCURACY + self.experience_rank + (self.ring.accuracy if self.ring else 0)

    def evasion(self) -> int:
        return _BASE_EVASION + self.experience_rank + (self.ring.evasion if self.ring else 0)

    def least_damage(self) -> int:
        return 1 if self.weapon is None else self.weapon.least

    def noise(self) -> float:
        """Return the multiplier on the chance that a sleeping mob wakes."""
        splashing = 2.0 if find_buff(self, Soaked) is not None else 1.0
        return splashing * (self.ring.noise if self.ring else 1.0)

    def on_attack(self, defender: Creature) -> None:
        if self.weapon is not None:
            self.weapon.on_hit(self, defender)

    def on_defence(self, attacker: Creature) -> None:
        if self.armor is not None and self.armor.glyph is not None:
            self.armor.glyph.on_struck(self, attacker)

    def refit(self) -> None:
        """Update the ninja's attack and defence from its equipment."""
        self.attack_power = _FIST_DAMAGE if self.weapon is None else self.weapon.most
        self.defence = 0 if self.armor is None else self.armor.most

    def gain_experience(self, points: int) -> None:
        """Add experience. Each new rank raises health, accuracy and evasion."""
        self.experience += points
        while self.in_play and self.experience >= self.experience_needed:
            self.experience -= self.experience_needed
            self.experience_rank += 1
            self.max_health += _HEALTH_A_RANK
            self.tell(f"reaches rank {self.experience_rank}")
            self.heal(_HEALTH_A_RANK)
            if self.experience_rank == _VETERAN_RANK:
                self.achieve(achievements.REACH_RANK_5)

    def has_done(self, achievement: Achievement) -> bool:
        return self.deeds >> achievement.index & 1 != 0

    def achieve(self, achievement: Achievement) -> None:
        """Award an achievement, unless the ninja already has it."""
        if not self.has_done(achievement):
            self.deeds |= 1 << achievement.index
            self.dungeon.emit(Achieved(achievement))

    def tell(self, deed: str) -> None:
        """Put a line about the ninja in the log."""
        self.dungeon.emit(Noted(f"The {self.name} {deed}."))


def hero_of(dungeon: Dungeon) -> Hero:
    """Return a dungeon's player as a `Hero`."""
    return cast(Hero, dungeon.player)


@final
class Backpack(Copyable):
    """A fixed row of slots, each with one item or one stack. Equipped items keep their slots.

    Attributes:
        used: How many slots have ever held something. They fill from the first.
    """

    def __init__(self) -> None:
        self.slots: list[Loot | None] = [None] * SLOTS
        self.used: i64 = 0

    def items(self) -> list[Loot]:
        return [item for item in self.slots if item is not None]

    def has_room_for(self, item: Loot) -> bool:
        return self._slot_for(item) >= 0

    def add(self, item: Loot) -> None:
        """Add an item, merging it into its stack if it has one. There must be room for it."""
        slot = self._slot_for(item)
        stack = self.slots[slot]
        if stack is None:
            self.slots[slot] = item
            self.used = max(self.used, i64(slot + 1))
        else:
            stack.quantity += item.quantity

    def remove(self, item: Loot) -> None:
        """Take out a whole stack."""
        self.slots[self.slots.index(item)] = None

    def take_one(self, item: Loot) -> Loot:
        """Take out one of a stack, or the item itself if it is the last."""
        if item.quantity == 1:
            self.remove(item)
            return item
        item.quantity -= 1
        return type(item)()

    def _slot_for(self, item: Loot) -> int:
        if item.stacks:
            for slot, other in enumerate(self.slots):
                if type(other) is type(item):
                    return slot
        return self.slots.index(None) if None in self.slots else -1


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
        for slot in range(hero.backpack.used):
            if (item := hero.backpack.slots[slot]) is not None:
                item.on_turn()
        if hero.food == 0:
            if self._turns % _STARVING_TURNS == 0:
                hero.suffer(Injured(self, hero, hero.experience_rank // 3 + 1))
            return
        if hero.ring is None or self._turns % hero.ring.turns_a_bite == 0:
            hero.food -= 1
            if hero.food == HUNGRY or hero.food == 0:
                state = "hungry" if hero.food else "starving"
                hero.dungeon.emit(Warned(f"The {hero.name} is {state}."))
        if hero.health < hero.max_health:
            self._mending += hero.max_health
            if self._mending >= _TURNS_TO_HEAL_FULLY:
                self._mending -= _TURNS_TO_HEAL_FULLY
                hero.health += 1  # `heal` would flood the log.
