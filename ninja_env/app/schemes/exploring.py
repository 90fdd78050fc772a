"""The scheme for turn-based games in fog, where walking far by hand would be a chore."""

from __future__ import annotations

from collections.abc import Callable

from ninja_env.app.schemes.scheme import KeyScheme, SchemeContext
from ninja_env.app.timing import Metronome
from ninja_env.engine import (
    DIRECTION_NAMES,
    DIRECTIONS,
    STAY,
    Cell,
    DistanceMap,
    Dungeon,
    DungeonElement,
    Enemy,
    ExitTile,
    Point,
)
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed

EXPLORE = KeyHint("X", "explore")

STEP_S = 0.08


class ExploringScheme(KeyScheme):
    """Adds a key that explores, and walking to a clicked cell, to `KeyScheme`."""

    def __init__(self, context: SchemeContext) -> None:
        super().__init__(context)
        self._travel = _Travel(context, self._errands)
        self._explores = "x" not in context.bindings

    def hints(self) -> list[KeyHint]:
        return [*super().hints(), *[EXPLORE] * self._explores, KeyHint("Click", "walk there")]

    def sidebar_hints(self) -> list[KeyHint]:
        return [hint for hint in super().sidebar_hints() if hint.key != "Click"]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._travel.stop()
        match happening:
            case KeyPressed("x") if self._explores:
                self._travel.set_out(None)
            case Clicked(Point() as point):
                self._travel.set_out(point)
            case _:
                return super().handle(happening)
        return True

    def take_action(self) -> int | None:
        action = super().take_action()
        if action is None and (way := self._travel.take_step()) is not None:
            return self.context.game.action_names().index(DIRECTION_NAMES[way])
        return action

    def time_left(self) -> float:
        return min(super().time_left(), self._travel.time_left())

    def suspend(self) -> None:
        super().suspend()
        self._travel.stop()

    def _errands(self) -> list[Cell]:
        """Return the known cells that exploring should also visit."""
        return []


class _Travel(Metronome):
    """Walks over known cells, avoiding traps and stairs. Damage or a new danger stops it.

    It takes a step at each beat, and goes only by what the player knows. ``errands`` gives further
    cells for exploring to visit.
    """

    def __init__(self, context: SchemeContext, errands: Callable[[], list[Cell]]) -> None:
        super().__init__(STEP_S, context.now)
        self._game = context.game
        self._say = context.say
        self._errands = errands
        self._goal: Cell | None = None
        self._dungeon: Dungeon | None = None
        self._health = 0
        self._seen: list[Enemy] = []
        self._finds: set[DungeonElement] = set()
        self._trodden: set[Cell] = set()

    def set_out(self, point: Point | None) -> None:
        """Walk to a point, or without one explore until something new is seen."""
        dungeon = self._dungeon = self._game.dungeon
        self._goal = None if point is None else dungeon.grid.cell_at(point)
        self._trodden = set()
        self.start(0)

    def take_step(self) -> int | None:
        """Return the next direction, if a step is due. Clicking an adjacent mob hits it once."""
        if not self.take_beat():
            return None
        dungeon = self._game.dungeon
        player = dungeon.player
        seen = [enemy for enemy in dungeon.enemies if dungeon.in_sight(enemy)]
        if dungeon is not self._dungeon or self._is_alarmed(seen):
            way = None
        else:
            way = self._explore(seen) if self._goal is None else self._way_to(self._goal)
        if way is None or not dungeon.is_free(dungeon.grid.neighbour(player.cell, way)):
            self.stop()
            return None if self._trodden else way
        self._health, self._seen = player.health, seen
        self._trodden.add(player.cell)
        return way

    def _is_alarmed(self, seen: list[Enemy]) -> bool:
        is_hurt = self._game.dungeon.player.health < self._health
        return bool(self._trodden) and (
            is_hurt or any(e.alert or e not in self._seen for e in seen)
        )

    def _explore(self, seen: list[Enemy]) -> int | None:
        dungeon = self._game.dungeon
        if hunter := next((enemy for enemy in seen if enemy.alert), None):
            self._say(f"You cannot explore while the {hunter.name} hunts you.")
            return None
        exits = dungeon.find(ExitTile)
        bystanders = [each for each in dungeon.creatures if not isinstance(each, Enemy)]
        things = (*dungeon.loose, *exits, *bystanders)
        earlier, self._finds = self._finds, {each for each in things if dungeon.is_known(each.cell)}
        if self._trodden and self._finds - earlier:
            return None
        errands = self._errands()
        goal = self._nearest(
            lambda cell: cell in errands or self._borders(cell, dungeon.kinds.unknown)
        )
        way_out = dungeon.kinds.bits_of(ExitTile)
        if goal is None and not self._borders(dungeon.player.cell, way_out):
            goal = self._nearest(lambda cell: self._borders(cell, way_out))
        if goal is None:
            self._say("There is nothing more to explore without passing a trap or an enemy.")
        return None if goal is None else self._way_to(goal)

    def _nearest(self, is_wanted: Callable[[Cell], bool]) -> Cell | None:
        """Return the nearest wanted cell. Leaving out the trodden ones makes every walk end."""
        reach = self._distances(self._game.dungeon.player.cell)
        cells = (reach.nearest(rank) for rank in range(1, reach.count))
        return next((cell for cell in cells if cell not in self._trodden and is_wanted(cell)), None)

    def _borders(self, cell: Cell, bits: int) -> bool:
        known = self._game.dungeon.known
        return any(known.has(known.neighbour(cell, way), bits) for way in DIRECTIONS)

    def _way_to(self, goal: Cell) -> int | None:
        dungeon = self._game.dungeon
        if dungeon.player.cell == goal or dungeon.known.has(goal, dungeon.kinds.solid):
            return None
        way = self._distances(goal).direction(dungeon.player.cell)
        return None if way == STAY else way

    def _distances(self, origin: Cell) -> DistanceMap:
        dungeon = self._game.dungeon
        kinds = dungeon.kinds
        avoided = kinds.solid | kinds.unknown | kinds.creatures & ~dungeon.player.bits
        avoided |= kinds.hazardous | kinds.bits_of(ExitTile)
        return DistanceMap(dungeon.known, avoided, origin)
