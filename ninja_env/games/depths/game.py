"""The depths as a game: its floors, its turn and what it shows."""

from __future__ import annotations

from typing import ClassVar, Final, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import (
    ACHIEVEMENT_PREFIX,
    COMMON_REWARDS,
    STEP,
    WIN,
    Cell,
    Dungeon,
    DungeonElement,
    Figure,
    Game,
    Gauge,
    LevelGenerator,
    RewardTable,
    Rules,
    Slot,
    StatSheet,
    Status,
    Tile,
    Trail,
    reward_events,
)
from ninja_env.engine.events import Announced
from ninja_env.games.depths import achievements
from ninja_env.games.depths.achievements import ACHIEVEMENTS, Achieved
from ninja_env.games.depths.commands import ACTIONS, COMMANDS, allowed_actions
from ninja_env.games.depths.hero import MOST_FOOD, Hero, hero_of
from ninja_env.games.depths.hints import hint_for
from ninja_env.games.depths.items.armor import Tunic
from ninja_env.games.depths.items.guidebook import Guidebook
from ninja_env.games.depths.items.loot import Loot
from ninja_env.games.depths.items.missiles import Shuriken
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.items.wands import Wand
from ninja_env.games.depths.items.weapons import Kunai
from ninja_env.games.depths.levels.generator import SHOP_FLOORS, FloorGenerator
from ninja_env.games.depths.levels.plan import SIDE
from ninja_env.games.depths.metabolism import HUNGRY, Metabolism
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.roster import Roster
from ninja_env.games.depths.rules import FLOORS, DepthsRules
from ninja_env.games.depths.stats import report_goods, report_hero, shield_of
from ninja_env.games.depths.tiles import SealedStairs, Stairs

_REWARDS: Final = RewardTable(
    COMMON_REWARDS, {"win": 2.0, "damage": -0.004, "step": 0.0, "kill": 0.02}
)
_ACHIEVEMENT: Final = _REWARDS.declare("achievement", 0.25)
_FLOOR: Final = _REWARDS.declare("floor", 0.25)
_EXPLORE: Final = _REWARDS.declare("explore", 0.002)

_DEPTH: Final = 0
_FIRST_ACHIEVEMENT: Final = 1
_SCORE_NAMES: Final = ("depth", *[ACHIEVEMENT_PREFIX + each.name for each in ACHIEVEMENTS])
_ACTION_NAMES: Final = tuple(ACTIONS)
_MILESTONES: Final = {2: achievements.REACH_FLOOR_2, 8: achievements.REACH_FLOOR_8}
_FIRST_SHURIKEN: Final = 3


@mypyc_attr(allow_interpreted_subclasses=True)
class DepthsGame(Game):
    """Go down ten floors, and kill the oni.

    Attributes:
        roster: The mobs and the loot. A subclass gives its own `Roster` to add some.
        hero: The ninja of the episode in play.
        floor: The floor that it is on, from 1.
    """

    title: ClassVar[str] = "Ninja Depths"
    aim: ClassVar[str] = "Go down ten floors, and kill the oni."
    score_names: ClassVar[tuple[str, ...]] = _SCORE_NAMES
    rules_class: ClassVar[type[Rules]] = DepthsRules
    reward_table: ClassVar[RewardTable] = _REWARDS
    roster: ClassVar[Roster] = Roster()

    hero: Hero
    floor: int
    _sight: int
    _trail: Trail
    _stairs: Cell

    def action_names(self) -> tuple[str, ...]:
        return _ACTION_NAMES

    def action_masks(self) -> list[bool]:
        if not self.started:
            return super().action_masks()
        return allowed_actions(self.hero)

    def make_generator(self) -> LevelGenerator:
        return FloorGenerator(self.roster, cast(DepthsRules, self.rules).first_floor)

    def begin(self, seed: int) -> None:
        self._sight = cast(DepthsRules, self.rules).sight
        self._enter(cast(FloorGenerator, self.generator), seed, None)
        hero = self.hero
        hero.weapon, hero.armor, shuriken = Kunai(), Tunic(), Shuriken()
        shuriken.quantity = _FIRST_SHURIKEN
        for item in (hero.weapon, hero.armor, shuriken, RiceBall(), Guidebook()):
            hero.backpack.add(item)
        hero.refit()

    def play(self, action: i64) -> None:
        dungeon, hero, ledger = self.dungeon, self.hero, self.ledger
        ledger.earn(STEP, 1.0)
        command = COMMANDS[action]
        if not command.is_allowed(hero):
            dungeon.events = []
            return
        hero.command = command
        dungeon.play_turn()
        if dungeon.grid.has(hero.cell, dungeon.kinds.loose):  # It may be a boss's warning.
            for enemy in dungeon.enemy_index.enemies:
                if isinstance(enemy, Boss):
                    enemy._spare_if_cornered(hero)
        if self._trail.visit(hero.cell):
            ledger.earn(_EXPLORE, 1.0)
        if dungeon.events:
            reward_events(dungeon, ledger)
        if dungeon.won:
            if self.floor == FLOORS:
                ledger.earn(WIN, 1.0)
            else:
                self._descend()
        for event in self.dungeon.events:
            if isinstance(event, Achieved):
                self.scores[_FIRST_ACHIEVEMENT + event.achievement.index] = 1
                ledger.earn(_ACHIEVEMENT, 1.0)

    def known_stairs(self) -> Tile | None:
        """The stairs, sealed or not, once the ninja knows where they are."""
        dungeon = self.dungeon
        return (
            None
            if dungeon.known.has(self._stairs, dungeon.kinds.unknown)
            else dungeon.tiles[self._stairs]
        )

    def boss_in_sight(self) -> Boss | None:
        for enemy in self.dungeon.enemy_index.enemies:
            if self.dungeon.in_sight(enemy) and isinstance(enemy, Boss):
                return enemy
        return None

    def report(self, sheet: StatSheet) -> None:
        hero, stairs, boss = self.hero, self.known_stairs(), self.boss_in_sight()
        report_hero(sheet, hero)
        sheet.put("floor", self.floor / FLOORS)
        east = 0.0 if stairs is None else float(stairs.x - hero.x)
        south = 0.0 if stairs is None else float(stairs.y - hero.y)
        sheet.put("stairs_east", east / SIDE)
        sheet.put("stairs_south", south / SIDE)
        sheet.put("boss_health", 0.0 if boss is None else boss.health / boss.max_health)
        report_goods(sheet, hero, self.roster)

    def status(self) -> Status:
        hero, boss, ward = self.hero, self.boss_in_sight(), shield_of(self.hero)
        status = super().status()
        status.level = f"{self.floor}/{FLOORS}"
        status.goal = self.known_stairs()
        status.gauges += [
            Gauge("Shield", ward.points if ward else 0, ward.most if ward else 0, "ward"),
            Gauge(f"Rank {hero.experience_rank}", hero.experience, hero.experience_needed, "star"),
            Gauge("Food" if hero.food > HUNGRY else "Hungry", hero.food, MOST_FOOD, "food"),
        ]
        status.figures += [
            Figure("Gold", hero.gold, "coin"),
            Figure("Deeds", int(hero.deeds).bit_count()),
        ]
        status.slots = [self._slot(item) for item in hero.backpack.slots]
        if boss is not None:
            status.boss = Gauge(boss.name.capitalize(), boss.health, boss.max_health, "heart")
        if self.floor == 1 and not self.over:
            status.hint = hint_for(hero)
        return status

    def tally(self) -> str:
        deeds = int(self.hero.deeds).bit_count()
        return f"Floor {self.floor}, with {deeds} of {len(ACHIEVEMENTS)} achievements."

    def specimen(self, kind: type[DungeonElement]) -> DungeonElement:
        specimen = kind()
        if isinstance(specimen, Mob):
            specimen.scale_to_floor(min(self.floor, specimen.floors[1]))
        return specimen

    def _slot(self, item: Loot | None) -> Slot:
        if item is None:
            return Slot(None)
        counted = item.quantity > 1 or isinstance(item, Wand)
        return Slot(item, str(item.amount()) if counted else "", item.is_worn(self.hero))

    def _enter(self, generator: FloorGenerator, seed: int, above: Dungeon | None) -> None:
        self.dungeon = dungeon = Dungeon(
            generator, seed, self.pool, sight_radius=self._sight, above=above
        )
        self.hero = hero_of(dungeon)
        self.scores[_DEPTH] = self.floor = generator.floor
        dungeon.scheduler.add(Metabolism(self.hero))
        self._trail = Trail(dungeon.known, dungeon.kinds, self.hero.cell)
        for tile in dungeon.tiles.values():
            if isinstance(tile, (Stairs, SealedStairs)):
                self._stairs = tile.cell
                break

    def _descend(self) -> None:
        generator = FloorGenerator(self.roster, self.floor + 1)
        self._enter(generator, self.seed, self.dungeon)
        self.ledger.earn(_FLOOR, 1.0)
        news = "The air grows colder."
        if generator.bosses:
            news = "Something large waits by the stairs."
        elif self.floor in SHOP_FLOORS:
            news = "Someone keeps a shop down here."
        self.dungeon.emit(Announced(f"Floor {self.floor}", news))
        if self.floor in _MILESTONES:
            self.hero.achieve(_MILESTONES[self.floor])
