"""The scheme for turn-based games with a player who walks: clicks, exploring and resting."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from ninja_env import engine
from ninja_env.app.schemes.scheme import Scheme, is_disturbed
from ninja_env.app.timing import Metronome
from ninja_env.engine import DIRECTIONS, STAY, Cell, DistanceMap, Enemy, ExitTile, Point, events
from ninja_env.ui import Clicked, Input, KeyHint, KeyPressed, Sight

if TYPE_CHECKING:
    from ninja_env.app.keyboard import KeyboardPlay

EXPLORE = KeyHint("X", "explore")

_STEP_S = 0.08
_REST_S = 0.02


class ExploringScheme(Scheme):
    """Adds walking to a clicked cell and, in fog, a key that explores.

    A walk takes a step at each beat, until a new danger or whatever stops a held key ends it. It
    keeps to known cells, and avoids traps and stairs.
    """

    def __init__(self, driver: KeyboardPlay) -> None:
        super().__init__(driver)
        is_foggy = self._game.dungeon.fog is not None
        self._explores = is_foggy and driver.assists and "x" not in self.bindings
        self._beats = Metronome(_STEP_S, driver.app.now)
        self._plan: Callable[[], int | None] = self._explore
        self._expected: Cell | None = None
        self._goal: Cell | None = None
        self._seen: list[Enemy] = []
        self._finds: set[engine.DungeonElement] = set()
        self._trodden: set[Cell] = set()

    def hints(self) -> list[KeyHint]:
        click = KeyHint("Click", "go there" if self._driver.assists else "take one step")
        return [*super().hints(), *[EXPLORE] * self._explores, click]

    def handle(self, happening: Input) -> bool:
        if isinstance(happening, KeyPressed | Clicked):
            self._beats.stop()
        match happening:
            case KeyPressed("x") if self._explores:
                self._set_out(self._explore)
            case Clicked(Point() as point):
                self._click(point)
            case _:
                return super().handle(happening)
        return True

    def take_action(self) -> int | None:
        action = super().take_action()
        if action is None and self._beats.take_beat() and (way := self._next_step()) is not None:
            return self._names.index(engine.DIRECTION_NAMES[way])
        return action

    def time_left(self) -> float:
        return min(super().time_left(), self._beats.time_left())

    def set_running(self, running: bool) -> None:
        super().set_running(running)
        if not running:
            self._beats.stop()

    def _click(self, point: Point) -> None:
        """Walk to a point, or say why not. A click on the player is the space bar."""
        goal = self._game.dungeon.grid.cell_at(point)
        if goal == self._game.dungeon.player.cell and "space" in self._actions:
            self._driver.play(self._actions["space"])
        elif obstacle := self._obstacle(point, goal):
            self._say(obstacle)
        else:
            self._set_out(partial(self._way_to, goal), goal)

    def _errands(self) -> list[Cell]:
        """Return the known cells that exploring should also visit."""
        return []

    def _next_step(self) -> int | None:
        """Return a walk's next direction. What is next to the player is walked into once."""
        dungeon, sight = self._game.dungeon, Sight(self._game)
        cell = dungeon.player.cell
        earlier, self._seen = self._seen, [each for each in dungeon.enemies if sight.shows(each)]
        alarm = self._alarm(earlier) if self._trodden and cell != self._goal else ""
        if alarm and not any(isinstance(event, events.Descended) for event in dungeon.events):
            self._say(f"You stop, since {alarm}.")
        way = None if alarm else self._plan()
        if way == STAY:
            self._beats.start(_REST_S)
        elif way is None or not dungeon.is_free(dungeon.grid.neighbour(cell, way)):
            self._beats.stop()
            if way is not None and self._trodden:
                stack = dungeon.kinds.stack(dungeon.grid.masks[dungeon.grid.neighbour(cell, way)])
                self._say(f"You stop next to the {stack[-1].name}.")
            return None if self._trodden else way
        self._expected = dungeon.grid.neighbour(cell, way)
        self._trodden.add(cell)
        return way

    def _alarm(self, earlier: list[Enemy]) -> str:
        """Return why the player should not go on, if there is a reason."""
        for enemy in self._seen:
            if enemy.alert:
                return f"the {enemy.name} hunts you"
            if enemy not in earlier:
                return f"you see the {enemy.name}"
        if is_disturbed(self._game):
            return "you are disturbed"
        # Ice or a stream could make the walk endless.
        return "" if self._game.dungeon.player.cell == self._expected else "you are off your way"

    def _set_out(self, plan: Callable[[], int | None], goal: Cell | None = None) -> None:
        self._plan, self._goal, self._trodden = plan, goal, set()
        self._beats.start(0)

    def _obstacle(self, point: Point, goal: Cell) -> str:
        """Return why a click there does nothing, without giving away what the player cannot see."""
        dungeon, sight = self._game.dungeon, Sight(self._game)
        kinds, known, player = dungeon.kinds, dungeon.known, dungeon.player
        if goal == player.cell:
            return "You are there already."
        if not (sight.covers(point) and dungeon.is_known(goal)):
            return "You cannot see that place."
        if known.has(goal, kinds.solid) and not known.has(goal, kinds.bumpable):
            return f"The {kinds.stack(known.masks[goal])[0].name} is in the way."
        if not self._driver.assists and math.dist(point, player.position) > 1:
            return f"Click a cell next to the {player.name}."
        route = [known.point(cell) for _, cell in self._route(goal)]
        is_clear = route and all(map(sight.covers, route))
        return "" if is_clear else "You see no clear way there. Click a nearer cell."

    def _is_hunted(self, verb: str) -> bool:
        if hunter := next((enemy for enemy in self._seen if enemy.alert), None):
            self._say(f"You cannot {verb} while the {hunter.name} hunts you.")
        return hunter is not None

    def _rest(self) -> int | None:
        player = self._game.dungeon.player
        if player.health >= player.max_health:
            self._say("You are at full health.")
            return None
        return None if self._is_hunted("rest") else STAY

    def _explore(self) -> int | None:
        dungeon = self._game.dungeon
        if self._is_hunted("explore"):
            return None
        exits = dungeon.find(ExitTile)
        bystanders = [each for each in dungeon.creatures if not isinstance(each, Enemy)]
        things = (*dungeon.loose, *exits, *bystanders)
        earlier, self._finds = self._finds, {each for each in things if dungeon.is_known(each.cell)}
        if self._trodden and (news := self._finds - earlier):
            self._say(f"You stop, since you see the {min(each.name for each in news)}.")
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
        way = next((way for way, _ in self._route(goal)), None)
        if way is None and self._game.dungeon.player.cell != goal:
            self._say("You stop, since the way is blocked.")
        return way

    def _route(self, goal: Cell) -> Iterator[tuple[int, Cell]]:
        """Yield each step's direction and cell. The first may lead off a trap or a warning."""
        distances, dungeon = self._distances(goal), self._game.dungeon
        cell = dungeon.player.cell
        while cell != goal:
            steps = [(way, dungeon.grid.neighbour(cell, way)) for way in DIRECTIONS]
            if not (steps := [step for step in steps if distances.steps(step[1]) >= 0]):
                return
            way, cell = min(steps, key=lambda step: distances.steps(step[1]))
            yield way, cell

    def _distances(self, origin: Cell) -> DistanceMap:
        dungeon = self._game.dungeon
        kinds = dungeon.kinds
        avoided = kinds.solid | kinds.unknown | kinds.creatures & ~dungeon.player.bits
        avoided |= kinds.hazardous | kinds.bits_of(ExitTile)
        return DistanceMap(dungeon.known, avoided, origin)
