"""The depths as a game: its floors, its turn and what it shows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import (
    DungeonElement,
    Game,
    Keyword,
    Level,
    StatSheet,
    Status,
    TextSheet,
    Tile,
)
from ninja_env.engine.events import Announced, Healed, Injured
from ninja_env.games.depths import achievements, stats
from ninja_env.games.depths.achievements import ACHIEVEMENTS, Achieved
from ninja_env.games.depths.commands import ACTIONS, AIMS, COMMANDS, UNDIRECTED, allowed_actions
from ninja_env.games.depths.hero import HUNGRY, MOST_FOOD, Hero, Metabolism, hero_of
from ninja_env.games.depths.items.armor import Tunic
from ninja_env.games.depths.items.guidebook import Guidebook, hint_for
from ninja_env.games.depths.items.supplies import RiceBall
from ninja_env.games.depths.items.wands import Wand
from ninja_env.games.depths.items.weapons import Kunai, Shuriken
from ninja_env.games.depths.levels.generator import SHOP_FLOORS, SIDE, draw_floor
from ninja_env.games.depths.levels.rooms import Library, Room, Stock, TrapRoom, Treasury
from ninja_env.games.depths.mobs.bosses import Boss
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.roster import PIECES, Roster
from ninja_env.games.depths.tiles import SealedStairs, Stairs

FLOORS: Final = 10
_MILESTONES: Final = {2: achievements.REACH_FLOOR_2, 8: achievements.REACH_FLOOR_8}
_FIRST_SHURIKEN: Final = 3
# With less for exploring, an agent in training can learn to hide in its first room.
_PROGRESS: Final = {"explore": 0.006, "floor": 0.4, "achievement": 0.5}


class DepthsGame(Game):
    """Go down ten floors, and kill the oni.

    Attributes:
        rooms: The types of special room. Each floor has two of them.
        roster: The mobs and the loot among the `pieces`.
        hero: The ninja of the episode in play.
        floor: The floor that it is on, from 1.
    """

    title: ClassVar[str] = "Ninja Depths"
    aim: ClassVar[str] = "Go down ten floors, and kill the oni."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = PIECES
    marks: ClassVar[Sequence[str]] = ("wounded", "asleep", "visited", "visited_last_16")
    actions: ClassVar[Sequence[str]] = tuple(ACTIONS)
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "first_floor": Keyword(1, 1, FLOORS),
        "sight": Keyword(7, 2, 64),
        "level": None,
    }
    rewards: ClassVar[Mapping[str, float]] = {
        **{"win": 2.0, "damage": -0.004, "step": 0.0, "kill": 0.02},
        **{"achievement": 0.25, "floor": 0.25, "explore": 0.002, "boss_damage": 0.0},
    }
    _added_terms: ClassVar[tuple[str, ...]] = ("timeout", "boss_damage")
    score_names: ClassVar[tuple[str, ...]] = ("depth", *[each.score_name for each in ACHIEVEMENTS])
    measure: ClassVar[str] = "depth"
    controls: ClassVar[Mapping[str, Any]] = {
        "i": "bag",
        "f": ("missiles", "throw, zap"),
        **{way: (way, "move, attack, trade") for way in Game.actions},
        "space": "wait",
        ".": "wait",
        "g": "pick up",
        "a": "achievements",
    }
    key_scheme: ClassVar[str] = "ninja_env.app.schemes.depths:DepthsScheme"
    scheme_targets: ClassVar[Sequence[str]] = ("bag", "missiles", "achievements")
    symmetries: ClassVar[Mapping[str, Any]] = {
        "heading": "heading",
        "actions": [*UNDIRECTED, *AIMS],
    }
    shared_names: ClassVar[Mapping[str, str]] = {
        "attack": "depths_attack",
        "defence": "depths_defence",
    }
    item_slots: ClassVar[Sequence[Mapping[str, Any]]] = stats.ITEM_SLOTS
    training: ClassVar[Mapping[str, Any]] = {
        **{"algorithm": "maskable", "num_envs": 512, "batch_size": 8192, "vf_coef": 2},
        **{"gamma": 0.996, "gae_lambda": 0.9, "validation_episodes": 32, "curriculum_threshold": 3},
        "settings": {"rewards": {**_PROGRESS, "kill": 0.15, "boss_damage": 0.04, "death": -0.5}},
    }
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:DepthsPlanner"}
    checks_split: ClassVar[bool] = True
    solvable: ClassVar[bool] = False
    long_game: ClassVar[bool] = True
    rooms: ClassVar[Sequence[type[Room]]] = (Treasury, Library, TrapRoom)
    roster: ClassVar[Roster] = Roster(PIECES)

    hero: Hero
    floor: int
    _stairs: Tile

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.roster = Roster(cls.pieces)

    def action_masks(self) -> list[bool]:
        return allowed_actions(self.hero)

    def map_size(self, depth: int) -> tuple[int, int]:
        return SIDE, SIDE

    def draw(self, level: Level) -> None:
        floor = self.rules["first_floor"] + level.depth
        draw_floor(level, Stock(self.roster, floor), type(self).rooms)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._arrive()
        hero = self.hero
        hero.weapon, hero.armor, shuriken = Kunai(), Tunic(), Shuriken()
        shuriken.quantity = _FIRST_SHURIKEN
        for item in (hero.weapon, hero.armor, shuriken, RiceBall(), Guidebook()):
            hero.backpack.add(item)
        hero.refit()

    def next_level(self) -> None:
        super().next_level()
        self._arrive()
        self.earn("floor")
        news = "The air grows colder."
        if self.dungeon.find(Boss):
            news = "Something large waits by the stairs."
        elif self.floor in SHOP_FLOORS:
            news = "Someone keeps a shop down here."
        self.dungeon.emit(Announced(f"Floor {self.floor}", news))
        if self.floor in _MILESTONES:
            self.hero.achieve(_MILESTONES[self.floor])

    def play(self, action: i64) -> None:
        dungeon, hero = self.dungeon, self.hero
        command = COMMANDS[action]
        if not command.is_allowed(hero):
            return
        hero.command = command
        dungeon.play_turn()
        if dungeon.loose_at(hero.cell):  # It may be a boss's warning.
            for enemy in dungeon.enemies:
                if isinstance(enemy, Boss):
                    enemy.spare_if_cornered(hero)
        if dungeon.visit():
            self.earn("explore")
        self.earn_for_events()
        if dungeon.won:
            if self.floor == FLOORS:
                self.earn("win")
            else:
                self.next_level()
        for event in self.dungeon.events:
            if isinstance(event, Achieved):
                self._score(event)
            elif isinstance(event, Injured) and isinstance(event.target, Boss):
                self.earn("boss_damage", float(event.damage))
            elif isinstance(event, Healed) and isinstance(event.creature, Boss):
                self.earn("boss_damage", -float(event.amount))  # Or healing a boss would pay.

    def on_stairs(self) -> None:
        if self.floor < FLOORS:  # A subclass has pushed the ninja there after its turn.
            self.next_level()
            for event in self.dungeon.events:
                if isinstance(event, Achieved):
                    self._score(event)

    def known_stairs(self) -> Tile | None:
        """The stairs, sealed or not, once the ninja knows where they are."""
        dungeon, stairs = self.dungeon, self._stairs
        if not dungeon.is_known(stairs.cell):
            return None
        return stairs if stairs.in_play else dungeon.tiles[stairs.cell]  # A seal may have broken.

    def report(self, sheet: StatSheet) -> None:
        hero, stairs, boss = self.hero, self.known_stairs(), self.dungeon.first_in_sight(Boss)
        stats.report_hero(sheet, hero)
        sheet.put("floor", self.floor / FLOORS)
        east = 0.0 if stairs is None else float(stairs.x - hero.x)
        south = 0.0 if stairs is None else float(stairs.y - hero.y)
        sheet.put("stairs_east", east / SIDE)
        sheet.put("stairs_south", south / SIDE)
        sheet.put("boss_health", 0.0 if boss is None else boss.health / boss.max_health)
        stats.report_goods(sheet, hero, self.roster)

    def report_text(self, sheet: TextSheet) -> None:
        hero, stairs, boss = self.hero, self.known_stairs(), self.dungeon.first_in_sight(Boss)
        sheet.lists_zeros = False
        stats.word_hero(sheet, hero, self.status().level)
        if stairs is not None:
            way = sheet.bearing(stairs.x - hero.x, stairs.y - hero.y)
            sheet.put(f"stairs {way}", "stairs_east", "stairs_south")
        if boss is not None:
            sheet.put(f"boss health {boss.health}/{boss.max_health}", "boss_health")
        stats.word_goods(sheet, hero)

    def explain_actions(self) -> str:
        loot = [f"{kind.name}: {kind().description()}" for kind in dict.fromkeys(self.roster.loot)]
        return (
            "N is the number of a slot of your bag or, for buy, of a ware. To use a thing is to "
            "eat, drink, read, equip or unequip it, and to aim it is to throw or zap it. To buy "
            "or sell, stand next to the shopkeeper. An action that makes no sense does nothing.\n"
            "Enemies are tougher on each deeper floor. These things can be in your bag:\n"
        ) + "\n".join(loot)

    def status(self) -> Status:
        hero, ward = self.hero, stats.shield_of(self.hero)
        status = super().status()
        status.level = f"{self.floor}/{FLOORS}"
        status.level_label = "Floor"
        status.goal = self.known_stairs()
        status.boss = self.dungeon.first_in_sight(Boss)
        status.add_gauge("Ward", ward.points if ward else 0, ward.most if ward else 0, "ward")
        rank = f"Rank {hero.experience_rank}"
        status.add_gauge(rank, hero.experience, hero.experience_needed, "star")
        status.add_gauge("Food" if hero.food > HUNGRY else "Hungry", hero.food, MOST_FOOD, "food")
        status.add_figure("Gold", hero.gold, "coin")
        status.add_figure("Achievements", f"{int(hero.deeds).bit_count()}/{len(ACHIEVEMENTS)}")
        for item in hero.backpack.slots:
            if item is None:
                status.add_slot(None)
            else:
                counted = item.quantity > 1 or isinstance(item, Wand)
                status.add_slot(item, str(item.amount()) if counted else "", item.is_worn(hero))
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

    def _score(self, event: Achieved) -> None:
        if not self.scores[event.achievement.score_name]:
            self.scores[event.achievement.score_name] = 1
            self.earn("achievement")

    def _arrive(self) -> None:
        dungeon = self.dungeon
        self.hero = hero = hero_of(dungeon)
        self.scores["depth"] = self.floor = self.rules["first_floor"] + dungeon.depth
        dungeon.schedule(Metabolism(hero))
        for tile in dungeon.tiles.values():
            if isinstance(tile, (Stairs, SealedStairs)):
                self._stairs = tile
                break
