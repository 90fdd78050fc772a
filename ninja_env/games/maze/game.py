"""The maze as a game: its pieces, its keywords, its turn and its stats."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import (
    TICK_MS,
    TURN_MS,
    DungeonElement,
    ExitTile,
    Game,
    Keyword,
    Level,
    SettingError,
    StatSheet,
    Status,
    TextSheet,
    TrapTile,
)
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.generator import SpawnTable, draw_maze, scatter_pieces
from ninja_env.games.maze.items import Armour, Blade, Potion
from ninja_env.games.maze.keywords import (
    DEFAULT_SIZE,
    USUAL_COUNTS,
    MazeSize,
    PieceCount,
    steps_to_cross,
    usual_count,
)
from ninja_env.games.maze.known_rules import has_our_rules, holds_only_known_pieces
from ninja_env.games.maze.routes import can_survive

_PIECES: Final[tuple[type[DungeonElement], ...]] = (
    *(ExitTile, TrapTile, Ninja),
    *(Guard, Hound, Brute),
    *(Potion, Blade, Armour),
)
_COMPASS: Final = ["compass_east", "compass_south"]
_WAY_OUT: Final = ["exit_east", "exit_south"]
_WINNABLE: Final = Keyword(True)
_ATTACK_SCALE: Final = 1 / 16
_DEFENCE_SCALE: Final = 1 / 8


class MazeGame(Game):
    """Reach the exit alive.

    An action is a direction, and on a timer also ``wait``.

    Attributes:
        spawns: The `pieces`, by role.
        crowding: How densely a maze is filled, relative to the usual.
        exit: The exit of the level in play. Of a text level's several, the nearest to the start.
    """

    title: ClassVar[str] = "Ninja Maze"
    aim: ClassVar[str] = "Reach the exit alive."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = _PIECES
    marks: ClassVar[Sequence[str]] = (
        *("wounded", "resting"),
        *("visited", "visited_last_16", "visited_last_2", "visited_twice"),
    )
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "size": MazeSize(DEFAULT_SIZE),
        "enemies": PieceCount(),
        "traps": PieceCount(),
        "items": PieceCount(),
        "miss_chance": Keyword(0.5, 0.0, 1.0),
        "enemy_timer_ms": Keyword(None, 10, 60_000),
        "winnable": _WINNABLE,
    }
    # Progress uses the walking distance to the exit, which the agent cannot see, so it is off.
    rewards: ClassVar[Mapping[str, float]] = {"explore": 0.01, "compass": 0.0, "progress": 0.0}
    controls: ClassVar[Mapping[str, Any]] = {way: (way, "move, attack") for way in Game.actions}
    baselines: ClassVar[Mapping[str, Any]] = {
        "beeline": "ninja_agents.baselines:Beeline",
        "planner": "ninja_agents.baselines:Planner",
    }
    training: ClassVar[Mapping[str, Any]] = {"vf_coef": 2}
    symmetries: ClassVar[Mapping[str, Any]] = {"goal": "exit"}
    harmless_to_hide: ClassVar[Sequence[str]] = _COMPASS + _WAY_OUT
    level_replaces: ClassVar[Sequence[str]] = ("size", "enemies", "traps", "items")
    scatter_uses: ClassVar[Sequence[str]] = ("enemies", "traps", "items")
    checks_split: ClassVar[bool] = True
    spawns: ClassVar[SpawnTable] = SpawnTable(_PIECES)
    crowding: ClassVar[float] = 1.0

    exit: ExitTile
    _pays_for_nearing: bool

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.spawns = SpawnTable(cls.pieces)
        # Rules that the search does not know may let the player win a level that it would reject.
        if cls.keywords.get("winnable") is _WINNABLE and not has_our_rules(cls):
            cls.keywords = MappingProxyType({**cls.keywords, "winnable": Keyword(False)})

    @property
    def tick_ms(self) -> int | None:
        return None if self.rules["enemy_timer_ms"] is None else TICK_MS

    @property
    def enemy_turn_ms(self) -> int:
        timer_ms: int | None = self.rules["enemy_timer_ms"]
        return timer_ms or TURN_MS

    def max_steps(self) -> int:
        return max(super().max_steps(), steps_to_cross(self.rules))

    def action_names(self) -> tuple[str, ...]:
        names = super().action_names()
        return names if self.tick_ms is None or "wait" in names else (*names, "wait")

    def draw(self, level: Level) -> None:
        enemies, traps, items = self._counts(level)
        draw_maze(level, self.spawns, enemies, traps, items)

    def scatter(self, level: Level) -> None:
        asked = {name: self.rules[name] for name in USUAL_COUNTS}
        scatter_pieces(level, self.spawns, asked, self.crowding)

    def can_be_won(self) -> bool:
        if can_survive(self.dungeon):
            return True
        # A subclass's `draw` may have added code that its class does not show.
        return has_our_rules(type(self)) and not holds_only_known_pieces(self)

    def why_impossible(self, step_limit: int | None) -> str | None:
        is_ours = has_our_rules(type(self)) and holds_only_known_pieces(self)
        is_deadly = is_ours and can_survive(self.dungeon) is False
        return "the player survives no route to the exit." if is_deadly else None

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self._find_exit()
        self._pays_for_nearing = self.weight("compass") != 0 or self.weight("progress") != 0

    def next_level(self) -> None:
        super().next_level()
        self._find_exit()

    def play(self, action: i64) -> None:
        if not self._pays_for_nearing:
            super().play(action)
            return
        player = self.dungeon.player
        origin, gap = player.cell, player.gap_to(self.exit)
        super().play(action)
        if player.cell != origin:
            self.earn("compass", float(gap - player.gap_to(self.exit)))
            if self.weight("progress") != 0:
                gain = self.steps_to_exit(origin) - self.steps_to_exit(player.cell)
                self.earn("progress", float(gain))

    def steps_to_exit(self, cell: Any) -> i64:
        """The length of the shortest walk from a position to an exit. The agent cannot see it."""
        dungeon = self.dungeon
        start = dungeon.grid.locate(cell)
        if self.rules.texts and not dungeon.is_solid(start):
            exits = dungeon.find(ExitTile)
            if len(exits) > 1:
                walks = dungeon.distances(start)
                steps = [int(walks.steps(tile.cell)) for tile in exits]
                fewest: int = min([each for each in steps if each >= 0], default=-1)
                return fewest
        return dungeon.distances(self.exit.cell).steps(start)

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        dungeon = self.dungeon
        player = dungeon.player
        sheet.put_clipped("attack", float(i64(player.attack_power)) * _ATTACK_SCALE)
        sheet.put_clipped("defence", float(i64(player.defence)) * _DEFENCE_SCALE)
        self._report_bearings(sheet)
        if dungeon.turn_ms != TURN_MS:
            period = dungeon.enemy_turn_ms
            sheet.put("timer_phase", float(player.time % period) / float(period))

    def report_text(self, sheet: TextSheet) -> None:
        super().report_text(sheet)
        sheet.put(f"level {self.status().level}", "level")
        # From the stats, so that a subclass with a less exact compass gives no more away here.
        east = round(sheet.stats.get("exit_east", 0.0) * int(self.dungeon.width))
        south = round(sheet.stats.get("exit_south", 0.0) * int(self.dungeon.height))
        sheet.put(f"exit {sheet.bearing(east, south)}", *_WAY_OUT, implied=_COMPASS)

    def status(self) -> Status:
        status = super().status()
        status.goal = self.exit
        return status

    def _report_bearings(self, sheet: StatSheet) -> None:
        """Put the stats that tell the way on a sheet."""
        dungeon = self.dungeon
        player = dungeon.player
        east = float(self.exit.x - player.x)
        south = float(self.exit.y - player.y)
        gap = abs(east) + abs(south) or 1.0
        sheet.put("compass_east", east / gap)
        sheet.put("compass_south", south / gap)
        sheet.put("exit_east", east / float(dungeon.grid.width))
        sheet.put("exit_south", south / float(dungeon.grid.height))

    def _counts(self, level: Level) -> tuple[int, int, int]:
        """How many enemies, traps and items a level gets."""
        return self._count("enemies"), self._count("traps"), self._count("items")

    def _count(self, name: str) -> int:
        given: int | None = self.rules[name]
        return usual_count(name, self.rules["size"], self.crowding) if given is None else given

    def _find_exit(self) -> None:
        for tile in self.dungeon.tiles.values():
            if isinstance(tile, ExitTile):
                self.exit = self.dungeon.nearest_exit() if self.rules.texts else tile
                return
        raise SettingError(
            f"{type(self).__name__} drew no exit, which a maze's compass needs: put an ExitTile, "
            "or subclass Game instead of MazeGame."
        )
