"""The arena as a game: its actions, its levels and its stats."""

from __future__ import annotations

from typing import ClassVar, Final, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import (
    COMMON_REWARDS,
    DIRECTION_NAMES,
    STAY,
    STEP,
    TICK_MS,
    WIN,
    Dungeon,
    FloorTile,
    Game,
    Kinds,
    LevelGenerator,
    RewardTable,
    Rules,
    SettingError,
    StatSheet,
    Status,
    WallTile,
    reward_events,
)
from ninja_env.engine.events import Announced, Died, Noted
from ninja_env.games.arena.enemies import Bat, Boar, Ghoul, Intruder
from ninja_env.games.arena.fireball import Fireball
from ninja_env.games.arena.generator import ArenaGenerator
from ninja_env.games.arena.horde import Entrance, Horde
from ninja_env.games.arena.rules import ArenaRules
from ninja_env.games.arena.wizard import SAFETY_TICKS, Wizard

CHOICES: Final = 5
"""An action is ``CHOICES * move + fire``, where each is a direction or `STAY`."""

_REWARDS: Final = RewardTable(
    COMMON_REWARDS, {"damage": -0.5, "death": -0.5, "step": 0.0, "kill": 0.05}
)
_LEVEL: Final = _REWARDS.declare("level", 0.5)

_SCORE: Final = 0
_CLEARED: Final = 1

_FIRST_PACE_MS: Final = 500
_SECOND_PACE_MS: Final = 400
_THIRD_PACE_MS: Final = 300
_SECOND_PACE_SCORE: Final = 5
_THIRD_PACE_SCORE: Final = 15

_CALM_MS: Final = 2000
_LEVEL_SCALE: Final = 1 / 8
_SAFETY_SCALE: Final = 1 / SAFETY_TICKS
_WAIT_SCALE: Final = 1 / 400


@mypyc_attr(allow_interpreted_subclasses=True)
class ArenaGame(Game):
    """Stay alive until each level's timer runs out.

    Attributes:
        intruders: The kinds of enemy. A subclass lists its own to add some.
        pack_ms: How often a pack comes. It has two enemies, and one more on each later level.
        wizard: The hero of the episode in play.
    """

    title: ClassVar[str] = "Wizard Arena"
    aim: ClassVar[str] = "Stay alive until the timer runs out."
    score_names: ClassVar[tuple[str, ...]] = ("score", "levels_cleared")
    rules_class: ClassVar[type[Rules]] = ArenaRules
    reward_table: ClassVar[RewardTable] = _REWARDS
    intruders: ClassVar[tuple[type[Intruder], ...]] = (Ghoul, Bat, Boar)
    pack_ms: ClassVar[int] = 2400

    wizard: Wizard
    # `rules` and `generator` may change in mid-episode, and then hold only from the next reset on.
    _course: ArenaRules
    _builder: LevelGenerator
    _level_ms: i64

    @property
    def tick_ms(self) -> int | None:
        return TICK_MS

    @property
    def time_left_ms(self) -> i64:
        """What the level's timer shows."""
        return self._level_ms - self.wizard.time

    def action_names(self) -> tuple[str, ...]:
        return tuple(
            f"{move}, fire {fire}" if fire != DIRECTION_NAMES[STAY] else move
            for move in DIRECTION_NAMES
            for fire in DIRECTION_NAMES
        )

    def action_masks(self) -> list[bool]:
        can_step = not self.started or self.wizard.step_wait <= 0
        can_fire = not self.started or self.wizard.fire_wait <= 0
        return [
            (can_step or move == STAY) and (can_fire or fire == STAY)
            for move in range(CHOICES)
            for fire in range(CHOICES)
        ]

    def make_generator(self) -> LevelGenerator:
        if not any(kind.first_level <= 1 for kind in self.intruders):
            raise SettingError(
                f"{type(self).__name__}.intruders has no kind for the first level: "
                "list one with first_level = 1."
            )
        rules = cast(ArenaRules, self.rules)
        kinds = Kinds(
            [WallTile, FloorTile, Entrance, Wizard, *self.intruders, Fireball], ["resting"]
        )
        return ArenaGenerator(kinds, Wizard, rules.size, rules.obstacles)

    def begin(self, seed: int) -> None:
        self._course = cast(ArenaRules, self.rules)
        self._builder = self.generator
        self._level_ms = 1000 * self._course.seconds
        self._enter(seed, None)
        self.wizard = cast(Wizard, self.dungeon.player)
        self.wizard.health = self.wizard.max_health = self._course.lives

    def play(self, action: i64) -> None:
        dungeon = self.dungeon
        wizard = self.wizard
        wizard.intent = action // CHOICES
        wizard.aim = action - wizard.intent * CHOICES
        dungeon.play_turn()
        self.ledger.earn(STEP, 1.0)
        if dungeon.events:
            reward_events(dungeon, self.ledger)
            self._count_hits()
        if self.time_left_ms <= 0 and not dungeon.over:
            self._clear_level()

    def report(self, sheet: StatSheet) -> None:
        dungeon = self.dungeon
        wizard = self.wizard
        sheet.put("lives", float(i64(wizard.health)) / float(i64(wizard.max_health)))
        sheet.put("time_left", float(self.time_left_ms) / float(self._level_ms))
        sheet.put("level", float(dungeon.depth + 1) * _LEVEL_SCALE)
        sheet.put("enemy_speed", _THIRD_PACE_MS / float(dungeon.enemy_turn_ms))
        sheet.put("step_wait", float(wizard.step_wait) * _WAIT_SCALE)
        sheet.put("fire_wait", float(wizard.fire_wait) * _WAIT_SCALE)
        sheet.put("safety", float(i64(wizard.safety_left)) * _SAFETY_SCALE)
        last = dungeon.grid.width - 1
        per_cell = 1.0 / float(last + 1)
        sheet.put("centre_east", float(last - 2 * wizard.x) * per_cell)
        sheet.put("centre_south", float(last - 2 * wizard.y) * per_cell)
        nearest = dungeon.enemy_index.nearest_to(wizard)
        east = 0.0 if nearest is None else float(nearest.x - wizard.x)
        south = 0.0 if nearest is None else float(nearest.y - wizard.y)
        sheet.put("enemy_east", east * per_cell)
        sheet.put("enemy_south", south * per_cell)

    def status(self) -> Status:
        status = super().status()
        status.gauges[0].label = "Lives"
        status.figures = []
        status.level += f"/{self._course.levels}"
        status.lives = status.gauges[0]
        status.countdown_ms = max(0, int(self.time_left_ms))
        status.score = int(self.scores[_SCORE])
        return status

    def _enter(self, seed: int, above: Dungeon | None) -> None:
        self.dungeon = dungeon = Dungeon(
            self._builder, seed, self.pool, turn_ms=TICK_MS, enemy_turn_ms=self._pace(), above=above
        )
        level = int(dungeon.depth) + 1
        kinds = tuple([kind for kind in self.intruders if kind.first_level <= level])
        dungeon.scheduler.add(Horde(dungeon, kinds, 1 + level, self.pack_ms), _CALM_MS)

    def _pace(self) -> i64:
        """How long a ghoul's step takes at the present score."""
        if self.scores[_SCORE] >= _THIRD_PACE_SCORE:
            return _THIRD_PACE_MS
        return _SECOND_PACE_MS if self.scores[_SCORE] >= _SECOND_PACE_SCORE else _FIRST_PACE_MS

    def _count_hits(self) -> None:
        dungeon = self.dungeon
        for event in dungeon.events:
            if isinstance(event, Died) and event.killer is self.wizard:
                self.scores[_SCORE] += 1
        if self._pace() != dungeon.enemy_turn_ms:
            dungeon._set_enemy_pace(self._pace())
            dungeon.emit(Noted("The enemies speed up!"))

    def _clear_level(self) -> None:
        above = self.dungeon
        self.scores[_CLEARED] += 1
        self.ledger.earn(_LEVEL, 1.0)
        cleared, levels = int(self.scores[_CLEARED]), self._course.levels
        if cleared == levels:
            self.ledger.earn(WIN, 1.0)
            above.emit(Noted(f"The {self.wizard.name} has outlasted them all. Victory!"))
            above.finish(won=True)
            return
        self._enter(self.seed, above)
        news = [f"{kind.name}s" for kind in self.intruders if kind.first_level == cleared + 1]
        text = f"More enemies, and now {' and '.join(news)}." if news else "More enemies."
        self.dungeon.emit(Announced(f"Level {cleared + 1} of {levels}", text))
