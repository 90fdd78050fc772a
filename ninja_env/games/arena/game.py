"""The arena as a game: its actions, its levels and its stats."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final, cast

from mypy_extensions import i64

from ninja_env.engine import (
    STAY,
    TICK_MS,
    DungeonElement,
    Game,
    Keyword,
    Level,
    SettingError,
    StatSheet,
    Status,
    TextSheet,
)
from ninja_env.engine.events import Announced, Died, Noted
from ninja_env.games.arena.enemies import Bat, Boar, Ghoul, Intruder
from ninja_env.games.arena.generator import ObstacleCount, draw_arena
from ninja_env.games.arena.horde import Entrance, Horde
from ninja_env.games.arena.wizard import SAFETY_TICKS, Fireball, Wizard

CHOICES: Final = 5
"""An action is ``CHOICES * move + fire``, where each is a direction or `STAY`."""

_MOVES: Final = (*Game.actions, "wait")
_SHOTS: Final = [f"fire {way}" for way in Game.actions]
_PARTS: Final = [[move, *shot] for move in _MOVES for shot in [*[[each] for each in _SHOTS], []]]
_TRIGGERS: Final = {"w": "up", "a": "left", "s": "down", "d": "right"}
_PIECES: Final[tuple[type[DungeonElement], ...]] = (Entrance, Wizard, Ghoul, Bat, Boar, Fireball)

_FIRST_PACE_MS: Final = 500
_SECOND_PACE_MS: Final = 400
_THIRD_PACE_MS: Final = 300
_SECOND_PACE_SCORE: Final = 5
_THIRD_PACE_SCORE: Final = 15

_CALM_MS: Final = 2000
_LEVEL_SCALE: Final = 1 / 8
_SAFETY_SCALE: Final = 1 / SAFETY_TICKS
_WAIT_SCALE: Final = 1 / 400


def _intruders_of(pieces: Sequence[Any]) -> tuple[type[Intruder], ...]:
    kinds = [kind for kind in pieces if issubclass(kind, Intruder)]
    return tuple([kind for kind in kinds for _ in range(kind.frequency)])


class ArenaGame(Game):
    """Stay alive until each level's timer runs out.

    Attributes:
        intruders: The enemies among the `pieces`, each repeated as often as its ``frequency``.
        pack_ms: How often a pack comes. It has two enemies, and one more on each later level.
        wizard: The hero of the episode in play.
    """

    title: ClassVar[str] = "Wizard Arena"
    aim: ClassVar[str] = "Stay alive until the timer runs out."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = _PIECES
    marks: ClassVar[Sequence[str]] = ("resting",)
    actions: ClassVar[Sequence[str]] = tuple([", ".join(parts) for parts in _PARTS])
    action_parts: ClassVar[Mapping[str, Sequence[str]]] = {", ".join(each): each for each in _PARTS}
    shared_names: ClassVar[Mapping[str, str]] = {"level": "arena_level"}
    symmetries: ClassVar[Mapping[str, Any]] = {"goal": "enemy", "actions": [_SHOTS]}
    training: ClassVar[Mapping[str, Any]] = {
        "steps": 6_000_000,
        "gamma": 0.97,
        "validation_episodes": 100,
    }
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "size": Keyword(15, 13, 127),
        "obstacles": ObstacleCount(6),
        "levels": Keyword(3, 1, 100),
        "seconds": Keyword(30, 1, 3600),
        "lives": Keyword(3, 1, 9),
        "level": None,
    }
    rewards: ClassVar[Mapping[str, float]] = {
        "damage": -0.5,
        "death": -0.5,
        "step": 0.0,
        "kill": 0.05,
        "level": 0.5,
    }
    score_names: ClassVar[tuple[str, ...]] = ("score", "levels_cleared")
    controls: ClassVar[Mapping[str, Any]] = {
        key: (f"fire {way}", "shoot") for key, way in _TRIGGERS.items()
    }
    baselines: ClassVar[Mapping[str, Any]] = {
        "turret": "ninja_agents.baselines:Turret",
        "planner": "ninja_agents.baselines:ArenaPlanner",
    }
    checks_split: ClassVar[bool] = True
    solvable: ClassVar[bool] = False
    intruders: ClassVar[tuple[type[Intruder], ...]] = _intruders_of(_PIECES)
    pack_ms: ClassVar[int] = 2400

    wizard: Wizard
    _level_ms: i64

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.intruders = _intruders_of(cls.pieces)

    @property
    def tick_ms(self) -> int | None:
        return TICK_MS

    @property
    def enemy_turn_ms(self) -> int:
        """How long a ghoul's step takes at the present score."""
        score = self.scores["score"]
        if score >= _THIRD_PACE_SCORE:
            return _THIRD_PACE_MS
        return _SECOND_PACE_MS if score >= _SECOND_PACE_SCORE else _FIRST_PACE_MS

    @property
    def time_left_ms(self) -> i64:
        """What the level's timer shows."""
        return self._level_ms - self.wizard.time

    def action_masks(self) -> list[bool]:
        can_step = self.wizard.step_wait <= 0
        can_fire = self.wizard.fire_wait <= 0
        return [
            (can_step or move == STAY) and (can_fire or fire == STAY)
            for move in range(CHOICES)
            for fire in range(CHOICES)
        ]

    def draw(self, level: Level) -> None:
        draw_arena(level, self.rules["obstacles"])

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._level_ms = 1000 * self.rules["seconds"]
        self.wizard = cast(Wizard, self.dungeon.player)
        self.wizard.health = self.wizard.max_health = self.rules["lives"]
        self._send_horde()

    def next_level(self) -> None:
        super().next_level()
        self._send_horde()

    def play(self, action: i64) -> None:
        dungeon = self.dungeon
        wizard = self.wizard
        wizard.intent = action // CHOICES
        wizard.aim = action - wizard.intent * CHOICES
        dungeon.play_turn()
        if dungeon.events:
            self.earn_for_events()
            self._count_hits()
        if self.time_left_ms <= 0 and not dungeon.over:
            self._clear_level()

    def report(self, sheet: StatSheet) -> None:
        dungeon = self.dungeon
        wizard = self.wizard
        sheet.put_clipped("lives", float(i64(wizard.health)) / float(i64(wizard.max_health)))
        sheet.put_clipped("time_left", float(self.time_left_ms) / float(self._level_ms))
        sheet.put_clipped("level", float(dungeon.depth + 1) * _LEVEL_SCALE)
        sheet.put_clipped("enemy_speed", _THIRD_PACE_MS / float(dungeon.enemy_turn_ms))
        sheet.put_clipped("step_wait", float(wizard.step_wait) * _WAIT_SCALE)
        sheet.put_clipped("fire_wait", float(wizard.fire_wait) * _WAIT_SCALE)
        sheet.put_clipped("safety", float(i64(wizard.safety_left)) * _SAFETY_SCALE)
        last = dungeon.grid.width - 1
        per_cell = 1.0 / float(last + 1)
        sheet.put("centre_east", float(last - 2 * wizard.x) * per_cell)
        sheet.put("centre_south", float(last - 2 * wizard.y) * per_cell)
        nearest = dungeon.nearest_enemy(wizard)
        east = 0.0 if nearest is None else float(nearest.x - wizard.x)
        south = 0.0 if nearest is None else float(nearest.y - wizard.y)
        sheet.put("enemy_east", east * per_cell)
        sheet.put("enemy_south", south * per_cell)

    def report_text(self, sheet: TextSheet) -> None:
        super().report_text(sheet)
        sheet.put(f"time left {max(0, int(self.time_left_ms)) / 1000:g} s", "time_left")
        sheet.put(f"level {self.status().level}", "level")
        wizard, text = self.wizard, "no enemy"
        if (nearest := self.dungeon.nearest_enemy(wizard)) is not None:
            text = f"nearest enemy {sheet.bearing(nearest.x - wizard.x, nearest.y - wizard.y)}"
        sheet.put(text, "enemy_east", "enemy_south")

    def explain_actions(self) -> str:
        return "You can walk only while step_wait is 0, and fire only while fire_wait is 0."

    def status(self) -> Status:
        status = super().status()
        status.shows_lives = True
        status.level += f"/{self.rules['levels']}"
        status.countdown_ms = max(0, int(self.time_left_ms))
        status.score = self.scores["score"]
        return status

    def _send_horde(self) -> None:
        dungeon = self.dungeon
        level = int(dungeon.depth) + 1
        kinds = tuple([kind for kind in self.intruders if kind.first_level <= level])
        if not kinds:
            raise SettingError(
                f"{type(self).__name__}.pieces has no enemy for the first level: "
                "list an Intruder with first_level = 1."
            )
        dungeon.schedule(Horde(dungeon, kinds, 1 + level, self.pack_ms), _CALM_MS)

    def _count_hits(self) -> None:
        dungeon = self.dungeon
        for event in dungeon.events:
            if isinstance(event, Died) and event.killer is self.wizard:
                self.scores["score"] += 1
        if self.enemy_turn_ms != dungeon.enemy_turn_ms:
            dungeon.set_enemy_pace(self.enemy_turn_ms)
            dungeon.emit(Noted("The enemies speed up!"))

    def _clear_level(self) -> None:
        self.scores["levels_cleared"] += 1
        self.earn("level")
        cleared, levels = self.scores["levels_cleared"], self.rules["levels"]
        if cleared == levels:
            self.win(f"The {self.wizard.name} has outlasted them all. Victory!")
            return
        self.next_level()
        news = [f"{kind.name}s" for kind in self.intruders if kind.first_level == cleared + 1]
        text = f"More enemies, and now {' and '.join(news)}." if news else "More enemies."
        self.dungeon.emit(Announced(f"Level {cleared + 1} of {levels}", text))
