"""One maze after another, each larger and harder, with the same ninja."""

from __future__ import annotations

from typing import Any, ClassVar, Final, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import (
    MAX_SIDE,
    WIN,
    DungeonElement,
    Enemy,
    LevelGenerator,
    RewardTable,
    Rules,
    StairsTile,
    StatSheet,
    Status,
    whole_number,
)
from ninja_env.engine.events import Announced
from ninja_env.games.maze.carving import fewest_floor_cells
from ninja_env.games.maze.cast import Cast
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.generator import MazeGenerator
from ninja_env.games.maze.rewards import REWARDS
from ninja_env.games.maze.rules import MazeRules, area_ratio

_REWARDS: Final = RewardTable(REWARDS, {"explore": 0.005, "pickup": 0.02})
_LEVEL: Final = _REWARDS.declare("level", 0.5)

_GROWTH: Final = 4
_LARGEST: Final = 31
_MOST_LEVELS: Final = 1_000_000
_HEALTH_A_LEVEL: Final = 1
_LEVELS_AN_ATTACK: Final = 2
_CLEARED: Final = 0
_LEVEL_SCALE: Final = 1 / 16


@mypyc_attr(allow_interpreted_subclasses=True)
class CampaignRules(MazeRules):
    """The keywords of the first maze, how many levels win, and the size at which growth stops."""

    def __init__(
        self, *, size: Any = 11, levels: Any = 5, max_size: Any = None, **maze: Any
    ) -> None:
        super().__init__(size=size, **maze)
        self.levels = None if levels is None else whole_number("levels", levels, 1, _MOST_LEVELS)
        self.max_size = max(self.size, _LARGEST)
        if max_size is not None:
            self.max_size = whole_number("max_size", max_size, self.size, MAX_SIDE)
        self.keywords["levels"] = self.levels
        self.keywords["max_size"] = None if max_size is None else self.max_size
        self.unused = ()  # A drawn level is only the first.

    def size_at(self, depth: int) -> int:
        """The size of the maze that comes after ``depth`` others."""
        return min(self.size + _GROWTH * depth, self.max_size)

    def maze_at(self, depth: int) -> MazeRules:
        """The rules of a later maze, which is as crowded as the first as far as there is room."""
        size = self.size_at(depth)
        counts: dict[str, Any] = {}
        room = fewest_floor_cells(size) - 2
        for name in ("enemies", "traps", "items"):
            given = self.keywords[name]
            usual = getattr(MazeRules(size=size), name)
            wanted = usual if given is None else round(given * area_ratio(size, self.size))
            counts[name] = min(wanted, room // 2 if name == "enemies" else room)
            room -= counts[name]
        return MazeRules(
            size=size, miss_chance=self.miss_chance, enemy_timer_ms=self.enemy_timer_ms, **counts
        )


@mypyc_attr(allow_interpreted_subclasses=True)
class CampaignGame(MazeGame):
    """Take the stairs of every level. Health, attack, defence and effects carry over."""

    title: ClassVar[str] = "Ninja Campaign"
    aim: ClassVar[str] = "Take the stairs. What you find, you keep."
    score_names: ClassVar[tuple[str, ...]] = ("levels_cleared",)
    rules_class: ClassVar[type[Rules]] = CampaignRules
    reward_table: ClassVar[RewardTable] = _REWARDS

    # `rules` may change in mid-episode, and then holds only from the next reset on.
    _course: CampaignRules
    _cast: Cast

    @property
    def on_last_level(self) -> bool:
        """Whether these stairs win the game."""
        return self._course.levels == int(self.dungeon.depth) + 1

    def _full_cast(self) -> Cast:
        return self.spawns.changed(exit_tile=StairsTile)

    def make_generator(self) -> LevelGenerator:
        self._cast = self._full_cast()
        return super().make_generator()

    def largest_map(self) -> tuple[int, int]:
        rules = cast(CampaignRules, self.rules)
        width, height = super().largest_map()
        if rules.levels == 1:
            return width, height
        size = rules.max_size if rules.levels is None else rules.size_at(rules.levels - 1)
        return max(width, size), max(height, size)

    def begin(self, seed: int) -> None:
        self._course = cast(CampaignRules, self.rules)
        super().begin(seed)

    def play(self, action: i64) -> None:
        super().play(action)
        if self.dungeon.won:
            self.scores[_CLEARED] += 1
            self.ledger.earn(_LEVEL, 1.0)
            if self.on_last_level:
                self.ledger.earn(WIN, 1.0)
            else:
                self._descend()

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        sheet.put("level", float(self.dungeon.depth + 1) * _LEVEL_SCALE)

    def status(self) -> Status:
        status = super().status()
        levels = self._course.levels
        if levels is not None:
            status.level += f"/{levels}"
        return status

    def specimen(self, kind: type[DungeonElement]) -> DungeonElement:
        specimen = kind()
        if isinstance(specimen, Enemy):
            self._toughen(specimen)
        return specimen

    def _descend(self) -> None:
        above = self.dungeon
        rules = self._course.maze_at(above.depth + 1)
        self._enter(rules, MazeGenerator(rules, self._cast), self.seed, above)
        dungeon = self.dungeon
        for enemy in dungeon.enemies:
            self._toughen(enemy)
        news = (
            f"A maze of {rules.size} by {rules.size}, with {len(dungeon.enemies)} tougher enemies."
        )
        dungeon.emit(Announced(self._level_name(), news))

    def _toughen(self, enemy: Enemy) -> None:
        depth = int(self.dungeon.depth)
        enemy.health = enemy.max_health = enemy.max_health + _HEALTH_A_LEVEL * depth
        enemy.attack_power += depth // _LEVELS_AN_ATTACK

    def _level_name(self) -> str:
        name, levels = f"Level {self.dungeon.depth + 1}", self._course.levels
        return name if levels is None else f"{name} of {levels}"
