"""One maze after another, each larger and harder, with the same ninja."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final, final

from mypy_extensions import i64

from ninja_env.engine import (
    DungeonElement,
    Enemy,
    Keyword,
    Level,
    StairsTile,
    StatSheet,
    Status,
)
from ninja_env.engine.events import Announced
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.generator import SpawnTable
from ninja_env.games.maze.keywords import (
    MAX_SIZE,
    STEPS_A_SIDE,
    USUAL_COUNTS,
    MazeSize,
    area_ratio,
    fewest_floor_cells,
    steps_to_cross,
    usual_count,
)

_GROWTH: Final = 4
_LARGEST: Final = 31
_HEALTH_A_LEVEL: Final = 1
_LEVELS_AN_ATTACK: Final = 2
_LEVEL_SCALE: Final = 1 / 16


@final
class _MaxSize(Keyword):
    """The size at which the mazes stop growing."""

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        return Keyword(None, earlier["size"], MAX_SIZE).check(name, value, earlier)


class CampaignGame(MazeGame):
    """Take the stairs of every level. Health, attack, defence and effects carry over."""

    title: ClassVar[str] = "Ninja Campaign"
    aim: ClassVar[str] = "Reach each exit. What you find, you keep."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (StairsTile, *MazeGame.pieces[1:])
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "size": MazeSize(11),
        "levels": Keyword(5, 1, 1_000_000, optional=True),
        "max_size": _MaxSize(None),
    }
    rewards: ClassVar[Mapping[str, float]] = {"explore": 0.005, "pickup": 0.02, "level": 0.5}
    score_names: ClassVar[tuple[str, ...]] = ("levels_cleared",)
    level_replaces: ClassVar[Sequence[str]] = ()  # A text level is only the first.
    training: ClassVar[Mapping[str, Any]] = {
        **{"gamma": 0.99, "ent_coef": 0.01},
        "settings": {"rewards": {"pickup": 0.2, "damage": -0.04, "explore": 0.002}},
    }
    solvable: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        # Pieces that were listed for a single maze bring an exit, which would win the game.
        super().__init_subclass__()
        listed = cls.spawns.exit_tile
        if not issubclass(listed, StairsTile):
            cls.pieces = tuple([StairsTile if kind is listed else kind for kind in cls.pieces])
            cls.spawns = SpawnTable(cls.pieces)

    @property
    def on_last_level(self) -> bool:
        """Whether these stairs win the game."""
        return bool(self.rules["levels"] == int(self.dungeon.depth) + 1)

    def map_size(self, depth: int) -> tuple[int, int]:
        first: int = self.rules["size"]
        size = min(first + _GROWTH * depth, self.rules["max_size"] or max(first, _LARGEST))
        return size, size

    def largest_map(self) -> tuple[int, int]:
        width, height = super().largest_map()
        levels: int = self.rules["levels"] or MAX_SIZE
        size = 0 if levels == 1 else self.map_size(levels - 1)[0]
        return max(width, size), max(height, size)

    def max_steps(self) -> int:
        later: int = (self.rules["levels"] or 1) - 1
        mean_side = (self.map_size(1)[0] + self.map_size(later)[0]) // 2
        needed = steps_to_cross(self.rules) + later * STEPS_A_SIDE * mean_side
        return max(super().max_steps(), needed)

    def play(self, action: i64) -> None:
        super().play(action)
        if self.dungeon.won:
            self.on_stairs()

    def on_stairs(self) -> None:
        if self.scores["levels_cleared"] != self.rules["levels"]:
            self.scores["levels_cleared"] += 1
            self.earn("level")
            if self.on_last_level:
                self.earn("win")
            else:
                self.next_level()

    def next_level(self) -> None:
        super().next_level()
        dungeon, levels = self.dungeon, self.rules["levels"]
        for enemy in dungeon.enemies:
            self._toughen(enemy)
        title = f"Level {dungeon.depth + 1}" + ("" if levels is None else f" of {levels}")
        size = f"{dungeon.width} by {dungeon.height}"
        dungeon.emit(
            Announced(title, f"A maze of {size}, with {len(dungeon.enemies)} tougher enemies.")
        )

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        sheet.put_clipped("level", float(self.dungeon.depth + 1) * _LEVEL_SCALE)

    def status(self) -> Status:
        status = super().status()
        if self.rules["levels"] is not None:
            status.level += f"/{self.rules['levels']}"
        return status

    def specimen(self, kind: type[DungeonElement]) -> DungeonElement:
        specimen = kind()
        if isinstance(specimen, Enemy):
            self._toughen(specimen)
        return specimen

    def _counts(self, level: Level) -> tuple[int, int, int]:
        """A later maze is as crowded as the first, as far as there is room."""
        if level.depth == 0:
            return super()._counts(level)
        size, counts = int(level.width), []
        room = fewest_floor_cells(size) - 2
        for name in USUAL_COUNTS:
            wanted = usual_count(name, size, self.crowding)
            if self.rules[name] is not None:
                wanted = round(self.rules[name] * area_ratio(size, self.rules["size"]))
            counts.append(min(wanted, room // 2 if name == "enemies" else room))
            room -= counts[-1]
        return counts[0], counts[1], counts[2]

    def _toughen(self, enemy: Enemy) -> None:
        depth = int(self.dungeon.depth)
        enemy.health = enemy.max_health = enemy.max_health + _HEALTH_A_LEVEL * depth
        enemy.attack_power += depth // _LEVELS_AN_ATTACK
