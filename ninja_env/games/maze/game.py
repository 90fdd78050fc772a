"""The maze as a game: its actions, its turn and its stats."""

from __future__ import annotations

from typing import ClassVar, Final, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import (
    DIRECTION_NAMES,
    STAY,
    STEP,
    TICK_MS,
    TURN_MS,
    Cell,
    DistanceMap,
    Dungeon,
    ExitTile,
    Game,
    LevelGenerator,
    LevelPool,
    RewardTable,
    Rules,
    StatSheet,
    Status,
    TextLevel,
    Trail,
    reward_events,
)
from ninja_env.games.maze.cast import Cast
from ninja_env.games.maze.generator import MazeGenerator
from ninja_env.games.maze.rewards import COMPASS, EXPLORE, PROGRESS, REWARDS
from ninja_env.games.maze.rules import MazeRules

# A drawn level is in no split, so its dice depend on the seed alone.
_NO_SPLIT: Final = LevelPool()
_ATTACK_SCALE: Final = 1 / 16
_DEFENCE_SCALE: Final = 1 / 8


@mypyc_attr(allow_interpreted_subclasses=True)
class MazeGame(Game):
    """Reach the exit alive. An action is a direction; on a timer there is also no key.

    Attributes:
        spawns: The kinds that appear. A subclass gives its own `Cast` to add some.
        exit: The exit of the level in play.
    """

    title: ClassVar[str] = "Ninja Maze"
    aim: ClassVar[str] = "Reach the red gate alive."
    rules_class: ClassVar[type[Rules]] = MazeRules
    reward_table: ClassVar[RewardTable] = REWARDS
    spawns: ClassVar[Cast] = Cast()

    exit: ExitTile
    _gap: i64
    _trail: Trail
    _to_exit: DistanceMap | None
    _searched_at: i64

    @property
    def tick_ms(self) -> int | None:
        return None if self._maze_rules().enemy_timer_ms is None else TICK_MS

    def action_names(self) -> tuple[str, ...]:
        return DIRECTION_NAMES[:STAY] if self.tick_ms is None else DIRECTION_NAMES

    def make_generator(self) -> LevelGenerator:
        rules, spawns = self._maze_rules(), self._full_cast()
        if rules.level is not None:
            return TextLevel(spawns.kinds, rules.level.split())
        return MazeGenerator(rules, spawns)

    def _full_cast(self) -> Cast:
        """`spawns`, with whatever this kind of maze adds."""
        return self.spawns

    def _sight_radius(self) -> int:
        """How far the ninja sees; 0 if the whole map is known."""
        return 0

    def begin(self, seed: int) -> None:
        self._enter(self._maze_rules(), self.generator, seed, None)

    def _enter(
        self, rules: MazeRules, generator: LevelGenerator, seed: int, above: Dungeon | None
    ) -> None:
        """Build a level and put the ninja in it."""
        self.dungeon = dungeon = Dungeon(
            generator,
            seed,
            self.pool if rules.level is None else _NO_SPLIT,
            miss_chance=rules.miss_chance,
            turn_ms=self.tick_ms or TURN_MS,
            enemy_turn_ms=rules.enemy_timer_ms or TURN_MS,
            sight_radius=self._sight_radius(),
            above=above,
        )
        for tile in dungeon.tiles.values():
            if isinstance(tile, ExitTile):
                self.exit = tile
                break
        self._trail = Trail(dungeon.known, dungeon.kinds, dungeon.player.cell)
        self._gap = dungeon.player.gap_to(self.exit)
        self._to_exit = None
        self._searched_at = 0

    def play(self, action: i64) -> None:
        dungeon = self.dungeon
        ledger = self.ledger
        player = dungeon.player
        origin = player.cell
        player.intent = action
        dungeon.play_turn()
        ledger.earn(STEP, 1.0)
        if dungeon.events:
            reward_events(dungeon, ledger)
        if action != STAY and self._trail.visit(player.cell):
            ledger.earn(EXPLORE, 1.0)
        if player.cell != origin:
            self._reward_move(origin)

    def _reward_move(self, origin: Cell) -> None:
        ledger = self.ledger
        player = self.dungeon.player
        gap = player.gap_to(self.exit)
        ledger.earn(COMPASS, float(self._gap - gap))
        self._gap = gap
        if ledger.pays_for(PROGRESS):
            gain = self.steps_to_exit(origin) - self.steps_to_exit(player.cell)
            ledger.earn(PROGRESS, float(gain))

    def steps_to_exit(self, cell: Cell) -> i64:
        """The length of the shortest walk from a cell to the exit. The agent cannot see this."""
        if self._to_exit is None or self._searched_at != self.dungeon._repaints:
            self._searched_at = self.dungeon._repaints
            self._to_exit = DistanceMap(self.dungeon.grid, self.dungeon.kinds.solid)
        self._to_exit.search(self.exit.cell)
        return self._to_exit.steps(cell)

    def report(self, sheet: StatSheet) -> None:
        dungeon = self.dungeon
        player = dungeon.player
        sheet.put("health", float(i64(player.health)) / float(i64(player.max_health)))
        sheet.put("attack", float(i64(player.attack_power)) * _ATTACK_SCALE)
        sheet.put("defence", float(i64(player.defence)) * _DEFENCE_SCALE)
        self._report_bearings(sheet)
        if dungeon.turn_ms != TURN_MS:
            period = dungeon.enemy_turn_ms
            sheet.put("timer_phase", float(player.time % period) / float(period))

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

    def status(self) -> Status:
        status = super().status()
        status.goal = self.exit
        return status

    def _maze_rules(self) -> MazeRules:
        return cast(MazeRules, self.rules)
