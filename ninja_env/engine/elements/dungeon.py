"""The container of one level and everything in it."""

from __future__ import annotations

from typing import Any, TypeVar, cast, final

from librt.vecs import vec
from mypy_extensions import i64

from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.element import DungeonElement, Item
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.events import Died, Event
from ninja_env.engine.elements.fog import Fog
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.indexes import SpatialIndex
from ninja_env.engine.elements.tiles import ExitTile, FloorTile, Tile, WallTile
from ninja_env.engine.elements.trail import Trail
from ninja_env.engine.map.geometry import AnyCell, Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.nearby import NearbySearch
from ninja_env.engine.map.paths import DistanceMap
from ninja_env.engine.runtime import OpenAttributes
from ninja_env.engine.runtime.actor import TURN_MS, Actor
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.kernels import unset
from ninja_env.engine.runtime.scheduler import Scheduler
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError

Piece = TypeVar("Piece", bound=DungeonElement)


@final
class Dungeon(Copyable, OpenAttributes):
    """One level in play: the map, its inhabitants, the clock and the dice.

    Attributes:
        player: The hero.
        game: The `Game` that is being played in it.
        dice: The source of all chance in this level.
        depth: How many levels came before it in the episode.
        grid: The map, which converts between points and cells.
        known: The map as the player knows it, which is all that observations and the window may
            show. Without fog it is `grid` itself.
        creatures: Every living creature: the player, and then the others, oldest first.
        loose: Items and whatever else lies on a cell without blocking it.
        tiles: The tiles that have been placed, by cell. Plain walls and floors are only in `grid`.
        pursuit: The one path search, around their quarry, that all hunters share.
        spatial_index: What finds the creatures and the loose pieces by their cells.
        events: What happened during the last step.
        turn_ms: How often the player and the tiles act.
        enemy_turn_ms: How often an enemy of speed 1 acts.
        won: Whether the level ended well.
        changed: Whether anything has happened since the last `refresh`.
        paid_events: How many of `events` have been turned into rewards.
        in_step: Whether the game is in the middle of a step.
        trail_lags: Whether the player has moved since the last `visit`.
        new_cells: How many cells the player has crossed for the first time, and not been paid for.
    """

    player: Player
    game: Any  # Games lie a layer above this one.
    grid: Grid
    known: Grid
    fog: Fog | None
    scheduler: Scheduler
    pursuit: NearbySearch
    living_enemies: vec[Enemy]
    creatures: list[Creature]
    loose: list[DungeonElement]
    tiles: dict[int, Tile]
    turn_end: i64
    changed: bool
    in_step: bool
    trail_lags: bool
    new_cells: i64
    _trail: Trail | None
    _distances: DistanceMap | None
    _absent: tuple[Any, ...]  # classes that were sought in vain since the last `place`
    spatial_index: SpatialIndex

    def __init__(
        self,
        generator: LevelGenerator,
        seed: int = 0,
        pool: LevelPool | None = None,
        *,
        miss_chance: float = 0.0,
        turn_ms: i64 = TURN_MS,
        enemy_turn_ms: i64 = TURN_MS,
        sight_radius: i64 = 0,
        above: Dungeon | None = None,
    ) -> None:
        pool = pool or LevelPool()
        self.kinds = kinds = generator.kinds
        self.game = None
        self.miss_chance = miss_chance
        self.turn_ms = turn_ms
        self.enemy_turn_ms = enemy_turn_ms
        self.depth: i64 = 0 if above is None else above.depth + 1
        self.events: list[Event] = []
        self.won = self.in_step = self.trail_lags = False
        self.new_cells = 0
        self._trail = None
        self._sight_radius = sight_radius
        if above is not None:  # It hands on its player, and the events that were witnessed.
            above.refresh()
            self.events = above.witnessed()
            self.player = above.player
            # Removing the player would end its buffs.
            above.creatures.remove(self.player)
            above.retire()
            above.scheduler.stopped = True
        self.paid_events: i64 = len(self.events)
        self._fill_with_wall(generator.width, generator.height)
        # While the level is built, every roll comes from the stream of the layout.
        self.dice = pool.layout_dice(seed, self.depth)
        generator.build(self)
        self._distances = None  # Every snapshot would copy it.
        self.dice = pool.combat_dice(seed, self.depth)
        self._trail = Trail(self.known, kinds, self.player.cell) if kinds.trail else None
        self.in_step = above is not None and above.in_step
        self.refresh()

    def clear(self, width: i64, height: i64) -> None:
        """Make the level solid wall with nothing in it, for a generator to start over."""
        self.retire()
        self._fill_with_wall(width, height)

    def retire(self) -> None:
        """Take every piece out of play, so that none that a task has kept moves by mistake."""
        for tile in self.tiles.values():
            tile.in_play = False
        for element in self.loose:
            element.in_play = False
        for creature in self.creatures:
            creature.in_play = False

    def _fill_with_wall(self, width: i64, height: i64) -> None:
        kinds = self.kinds
        self.grid = grid = Grid(width, height, kinds.wall)
        self.fog = fog = Fog(grid, kinds, self._sight_radius) if self._sight_radius else None
        self.known = grid if fog is None else fog.known
        self.scheduler = Scheduler()
        self.pursuit = NearbySearch(grid, kinds.solid)
        self.living_enemies = vec[Enemy]()
        self.creatures = []
        self.loose = []
        self.tiles = {}
        self._absent = ()
        self._distances = None
        self.spatial_index = SpatialIndex(len(grid.masks), self.creatures, self.loose)
        if self.depth:
            self.player.in_play = False

    @property
    def width(self) -> int:
        """The map's columns."""
        return self.grid.width

    @property
    def height(self) -> int:
        """The map's rows."""
        return self.grid.height

    @property
    def enemies(self) -> list[Enemy]:
        """The living enemies, oldest first."""
        return list(self.living_enemies)

    @property
    def over(self) -> bool:
        """Whether the level has been won or lost."""
        return self.scheduler.stopped

    def play_turn(self) -> None:
        """Let the player act on its intent, then everyone who is due before its next turn."""
        if not self.scheduler.stopped:
            self.scheduler.play_turn(self.player)
            if self.player.dungeon is self:
                self.refresh()
            else:  # A piece has begun the next level, whose clock starts anew.
                self.player.time = 0

    def refresh(self) -> None:
        """Bring the enemies' marks and the player's view up to date."""
        self.turn_end = self.player.time + self.player.interval
        self._mark_enemies()
        self.look()
        self.changed = False

    def schedule(self, actor: Actor, delay: i64 = 0) -> None:
        """Give turns to an actor that has no place on the map, from ``delay`` milliseconds on."""
        self.scheduler.add(actor, delay)

    def actors(self) -> list[Actor]:
        """Whoever takes turns now besides the player: pieces, buffs and the `schedule`'s."""
        return self.scheduler.actors()

    def visit(self) -> bool:
        """Add the player's cell to the ``visited`` planes, and say whether the cell is new."""
        self.trail_lags = False
        return self._trail is not None and self._trail.visit(self.player.cell)

    def catch_up_trail(self) -> None:
        """Visit the player's cell if a move has ended there without a `visit`."""
        if self.trail_lags:
            self.new_cells += i64(self.visit())

    def emit(self, event: Event) -> None:
        """Report something that has happened."""
        self.events.append(event)
        self.changed = True

    def witnessed(self) -> list[Event]:
        """The last step's events, except those that happened out of the player's sight."""
        return [event for event in self.events if event.is_witnessed(self)]

    def killer(self) -> DungeonElement | Buff | None:
        """What killed the player in the last turn, unless a rule just lowered its `health`."""
        for event in self.events:
            if isinstance(event, Died) and event.creature is self.player:
                return None if event.killer is self.player else event.killer
        return None

    def look(self) -> None:
        """Bring `known` up to date in mid-turn. The end of each turn does so anyway."""
        if self.fog is not None:
            self.fog.look(self.player.cell)

    def reveal_map(self) -> None:
        """Let the player know every tile, as if it had once seen the whole level."""
        if self.fog is not None:
            self.fog.learn_terrain()

    def in_sight(self, element: DungeonElement) -> bool:
        """Whether the player can see where a piece is, or where it died."""
        # The level above passes on only what was witnessed, and its cells mean nothing here.
        return self.fog is None or element.dungeon is not self or self.is_visible(element.cell)

    def is_visible(self, cell: AnyCell) -> bool:
        """Whether the player can see a cell now. Without fog it sees every cell."""
        return not self.known.has(cell, self.kinds.unknown | self.kinds.remembered)

    def is_known(self, cell: AnyCell) -> bool:
        """Whether the player sees a cell or remembers it."""
        return not self.known.has(cell, self.kinds.unknown)

    def finish(self, won: bool) -> None:
        """End the level. Nobody acts after this. `Game.win` and `Game.lose` also pay a reward."""
        self.won = won
        self.scheduler.stopped = True

    def find(self, kind: type[Piece]) -> list[Piece]:
        """Every piece in play that is of this class. Plain walls and floors are not listed."""
        base: Any = kind
        pieces: list[Any] = [*self.tiles.values(), *self.loose, *self.creatures]
        return [piece for piece in pieces if isinstance(piece, base)]

    def first_in_sight(self, kind: type[Piece]) -> Piece | None:
        """The oldest creature of this class that the player can see, if there is any."""
        base: Any = kind
        for absent in self._absent:
            if absent is base:
                return None
        creatures: list[Any] = [each for each in self.creatures if isinstance(each, base)]
        if not creatures and type(base) is type:  # A tuple of classes is a new one each time.
            self._absent = (*self._absent, base)
        for creature in creatures:
            if self.is_visible(creature.cell):
                return cast(Piece, creature)
        return None

    def nearest_enemy(self, element: DungeonElement) -> Enemy | None:
        """The enemy that is nearest to a piece, ignoring walls. Of several it is the oldest."""
        nearest: Enemy | None = None
        least: i64 = 0
        for enemy in self.living_enemies:
            gap = enemy.gap_to(element)
            if nearest is None or gap < least:
                nearest = enemy
                least = gap
        return nearest

    def nearest_exit(self) -> ExitTile:
        """The exit that the player has the shortest walk to. There must be at least one."""
        exits = self.find(ExitTile)
        if len(exits) == 1:
            return exits[0]
        walks = self.distances(self.player.cell)
        steps = [int(walks.steps(tile.cell)) for tile in exits]
        return exits[steps.index(min([each for each in steps if each >= 0], default=-1))]

    def distances(self, origin: Cell) -> DistanceMap:
        """The shortest walks to a cell, round the tiles that are solid now but over creatures."""
        distances = self._distances
        if distances is None or distances.nearest(0) != origin:
            self._distances = distances = DistanceMap(self.grid, self.kinds.solid, origin)
        return distances

    def get_tile(self, point: Any) -> Tile:
        """The tile at a position."""
        cell = self.grid.cell_at(point)
        tile = self.tiles.get(cell)
        if tile is None:
            tile = cast(Tile, WallTile() if self.is_solid(cell) else FloorTile())
            self._bind(tile, cell)
            tile.in_play = True
        return tile

    def creature_at(self, cell: AnyCell) -> Creature | None:
        """Whoever stands on a cell."""
        if self.grid.has(cell, self.kinds.creatures):
            return self.spatial_index.creature_on(cell, self.scheduler.now)
        return None

    def loose_at(self, cell: AnyCell) -> list[DungeonElement]:
        """Whatever lies on a cell."""
        return self.spatial_index.pile(cell) if self.grid.has(cell, self.kinds.loose) else []

    def is_free(self, cell: AnyCell) -> bool:
        """Whether a creature could step onto a cell."""
        return not self.grid.has(cell, self.kinds.blocking)

    def is_vacant(self, cell: AnyCell) -> bool:
        """Whether a cell is free, and nothing lies on it."""
        return not self.grid.has(cell, self.kinds.blocking | self.kinds.loose)

    def is_solid(self, cell: AnyCell) -> bool:
        """Whether a cell's tile keeps everything out."""
        return self.grid.has(cell, self.kinds.solid)

    def is_floor(self, cell: AnyCell) -> bool:
        """Whether a cell's tile is plain floor."""
        return self.grid.has(cell, self.kinds.floor)

    def is_hazardous(self, cell: AnyCell) -> bool:
        """Whether a cell's tile harms whoever steps on it."""
        return self.grid.has(cell, self.kinds.hazardous & self.kinds.tiles)

    def set_mark(self, cell: Cell, name: str, on: bool = True) -> None:
        """Set or clear a cell on the plane of one of the game's own `marks`."""
        bit = self._own_mark(name)
        self.grid.replace(cell, bit, bit if on else 0)
        self.changed = True

    def has_mark(self, cell: AnyCell, name: str) -> bool:
        """Whether `set_mark` has set a cell."""
        return self.grid.has(cell, self._own_mark(name))

    def _own_mark(self, name: str) -> i64:
        if name not in self.kinds.own_marks:
            raise SettingError(
                f"{name!r} is not one of this game's own marks: add a name of your own to `marks`."
            )
        return self.kinds.mark(name)

    def require_free(self, creature: Creature, cell: Cell) -> None:
        """Refuse a cell that a creature could not step onto."""
        if not self.is_free(cell):
            raise SettingError(
                f"{creature!r} cannot go on {tuple(self.grid.point(cell))}, which is solid or "
                "taken: a creature needs a free tile, so test is_free() first."
            )

    def place(self, element: DungeonElement, cell: Cell) -> None:
        """Bring a new piece into play."""
        if element.in_play:
            raise SettingError(f"{element!r} is in play already: remove it first, or make another.")
        if self.in_step and isinstance(element, Item):
            self.player.stop_carrying(element)
        self._bind(element, cell)
        element.occupy_cell()
        element.in_play = True
        if element.bits & self.kinds.idle:
            self.scheduler.reserve(element, element.first_delay())
        elif element.bits & self.kinds.scheduled:
            self.scheduler.add(element, element.first_delay())
        else:
            self.scheduler.number(element)
        if not element.bits & self.kinds.tiles:
            self.spatial_index.follow(element)
            self._absent = ()

    def place_player(self, newcomer: Player, cell: Cell) -> None:
        """Bring in the player from the level above, with its buffs, or else the ``newcomer``."""
        if self.depth == 0:
            self.place(newcomer, cell)
            return
        self.player.time = 0
        self.place(self.player, cell)
        for buff in self.player.buffs:
            self.scheduler.add(buff)
        for item in self.player.items_taken_along():
            item.dungeon = self  # Or they would keep every earlier level alive.

    def remove(self, element: DungeonElement) -> None:
        """Take an element out of play, if it is still in. A tile leaves floor behind."""
        if element.in_play:
            if element.dungeon is not self:
                element.refuse_move()
            element.in_play = False
            self.scheduler.remove(element)
            element.vacate_cell()
            self.changed = True

    def move(self, creature: Creature, cell: Cell) -> None:
        """Move a creature to a free cell, and tell the tiles and whatever lies there."""
        if not creature.in_play or creature.dungeon is not self:
            creature.refuse_move()
            return
        grid = self.grid
        kinds = self.kinds
        origin = creature.cell
        if grid.has(cell, kinds.blocking):
            if cell == origin:
                return
            self.require_free(creature, cell)
        if self._trail is not None and creature is self.player:
            if self.trail_lags or not self.in_step:
                self._leave_trail(cell)
            else:
                self.trail_lags = True
        grid.clear(origin, creature.bits)
        grid.add(cell, creature.bits)
        self._locate(creature, cell)
        self.spatial_index.follow(creature)
        if not grid.has(origin, kinds.deaf_to_leaving):
            left = self.tiles.get(origin)
            if left is not None:
                left.on_leave(creature)
        if not grid.has(cell, kinds.deaf_to_entry) or grid.has(cell, kinds.loose):
            self._greet(creature, cell)

    def shift(self, element: DungeonElement, cell: Cell) -> None:
        """Move something loose, such as a missile, to another cell."""
        if not element.in_play or element.dungeon is not self:
            element.refuse_move()
        if not element.bits & self.kinds.loose:
            raise SettingError(
                f"{element!r} is not an item: use move() for a creature, or place() a new tile."
            )
        origin = element.cell
        self._locate(element, cell)
        self.grid.add(cell, element.bits)
        self.spatial_index.follow(element)
        self.redraw_loose(origin, element.bits)

    def redraw_loose(self, cell: Cell, gone: i64) -> None:
        """Make the grid say what lies on a cell, after a piece with these bits has left it."""
        self.grid.clear(cell, gone)
        for element in self.spatial_index.pile(cell):
            self.grid.add(cell, element.bits)

    def set_enemy_pace(self, enemy_turn_ms: i64) -> None:
        """Change how often the enemies act, from each one's next turn on."""
        self.enemy_turn_ms = enemy_turn_ms
        for enemy in self.living_enemies:
            enemy.interval = enemy.pace_ms()

    def set_terrain(self, cell: Cell, tile_bits: i64) -> None:
        """Change a cell's terrain on the grid. Rules call `place` with a tile instead."""
        if self.is_solid(cell) != (tile_bits & self.kinds.solid != 0):
            self.forget_searches()
        elif self.fog is not None:
            self.fog.forget()
        self.grid.replace(cell, self.kinds.tiles, tile_bits)
        self.changed = True

    def forget_searches(self) -> None:
        """Drop the paths and the lines of sight that were found, since the terrain has changed."""
        self.pursuit.forget()
        if self.fog is not None:
            self.fog.forget()
        self._distances = None
        self.changed = True

    def to_text(self) -> str:
        """The whole map, a character per cell, showing whatever is on top."""
        return self.kinds.as_text(self.grid)

    def known_text(self) -> str:
        """The map as the player knows it, with a space for each unknown cell."""
        return self.kinds.as_text(self.known)

    def _mark_enemies(self) -> None:
        wounded, resting, asleep = self.kinds.wounded, self.kinds.resting, self.kinds.asleep
        for enemy in self.living_enemies:
            bits = enemy.bits & ~(wounded | resting | asleep)
            if wounded and enemy.stored_health < enemy.max_health:
                bits |= wounded
            if resting and enemy.resting:
                bits |= resting
            if asleep and enemy.asleep:
                bits |= asleep
            if bits != enemy.bits:
                self.grid.replace(enemy.cell, enemy.bits, bits)
                enemy.bits = bits

    def _bind(self, element: DungeonElement, cell: Cell) -> None:
        element.bits = self.kinds.mask(type(element))
        element.dungeon = self
        self._locate(element, cell)
        element.interval = element.pace_ms()

    def _locate(self, element: DungeonElement, cell: Cell) -> None:
        element.cell = cell
        element.y = row = self.grid.row(cell)
        element.x = cell - self.grid.cell(0, row)
        self.changed = True

    def _leave_trail(self, target: Cell) -> None:
        """Before the first turn, a move only changes where the trail starts."""
        if self.in_step or self.scheduler.leading or self.scheduler.now:
            self.catch_up_trail()
            self.trail_lags = True
        else:
            self.known.clear(self.player.cell, self.kinds.trail)
            self._trail = Trail(self.known, self.kinds, target)

    def _greet(self, creature: Creature, cell: Cell) -> None:
        tile = self.tiles.get(cell)
        if tile is not None and creature.in_play and creature.cell == cell:
            tile.on_enter(creature)
        if self.grid.has(cell, self.kinds.loose):
            for element in self.loose_at(cell):
                if element.in_play and creature.in_play and creature.cell == cell:
                    element.on_enter(creature)
        is_push = self.in_step and not self.scheduler.leading and creature is self.player
        if is_push and tile is not None and tile.in_play and not self.over:
            tile.meet_pushed_player()


def dismantle(dungeon: Dungeon) -> None:
    """Cut the links that lead back to a dungeon. It can then be read, but not played.

    Without those cycles it is freed at once, instead of by a pass of the garbage collector.
    """
    for tile in dungeon.tiles.values():
        unset(tile, "dungeon")
    for element in dungeon.loose:
        unset(element, "dungeon")
    for creature in dungeon.creatures:
        unset(creature, "dungeon")
    if dungeon.player not in dungeon.creatures:
        del dungeon.player.dungeon
    for item in dungeon.player.items_taken_along():
        if getattr(item, "dungeon", None) is dungeon:  # The next episode may have it by now.
            del item.dungeon
    dungeon.player.buffs = ()
    _let_go(dungeon)


def abandon(dungeon: Dungeon) -> None:
    """Empty a level that the player has left, so that it too is freed at once.

    Its pieces keep their links to it, since the step's events still ask where they were.
    """
    dungeon.tiles.clear()
    dungeon.loose.clear()
    dungeon.creatures.clear()
    dungeon.living_enemies = vec[Enemy]()
    _let_go(dungeon)


def _let_go(dungeon: Dungeon) -> None:
    dungeon.scheduler.dismiss()
    # A ``vec`` keeps what was taken out of it alive, until it is copied.
    dungeon.living_enemies = dungeon.living_enemies[:]
    dungeon.spatial_index.clear()
    dungeon.events = []
    dungeon.game = None
