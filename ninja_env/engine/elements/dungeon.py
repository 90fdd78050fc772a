"""The container of one level and everything in it."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, SupportsIndex, cast

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.enemy_index import EnemyIndex
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.elements.map_text import as_text
from ninja_env.engine.elements.player import Player
from ninja_env.engine.elements.pursuit import Pursuit
from ninja_env.engine.elements.tiles import Tile
from ninja_env.engine.events import Died, Event
from ninja_env.engine.map.geometry import Cell
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.sight import Sight
from ninja_env.engine.runtime.actor import TURN_MS
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.scheduler import Scheduler
from ninja_env.engine.runtime.seeding import LevelPool


@mypyc_attr(allow_interpreted_subclasses=True)
class Dungeon(Copyable):
    """One level in play: the map, its inhabitants, the clock and the dice.

    Given the level ``above``, it is the next one of the same episode, and takes over its player
    and the events that were witnessed there.

    Attributes:
        player: The hero.
        depth: How many levels came before it in the episode.
        known: The map as the player has it, which is all that observations and the window may
            show. Without a ``sight_radius`` it is `grid` itself.
        creatures: Everyone alive, oldest first.
        loose: Items and whatever else lies on a cell without taking it up.
        tiles: The tiles that have been placed, by cell. Plain walls and floors are only in `grid`.
        events: What happened during the last turn.
        turn_ms: How often the player and the tiles act.
        enemy_turn_ms: How often an enemy of speed 1 acts.
        won: Whether the level ended well.
    """

    player: Player
    _turn_end: i64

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
        self.miss_chance = miss_chance
        self.turn_ms = turn_ms
        self.enemy_turn_ms = enemy_turn_ms
        self.depth: i64 = 0 if above is None else above.depth + 1
        self.dice = pool.combat_dice(seed, self.depth)
        self.grid = Grid(generator.width, generator.height, kinds.wall)
        self._sight = Sight(self.grid, kinds, sight_radius) if sight_radius else None
        self.known = self.grid if self._sight is None else self._sight.known
        self.scheduler = Scheduler()
        self._pursuit = Pursuit(self.grid, kinds.solid, kinds.blocking)
        self.creatures: list[Creature] = []
        self.enemy_index = EnemyIndex(self.grid, kinds)
        self.loose: list[DungeonElement] = []
        self.tiles: dict[int, Tile] = {}
        self.events: list[Event] = []
        self._repaints: i64 = 0  # for whoever keeps a search of the terrain
        self.won = False
        if above is not None:
            self.events = above.witnessed()
            self.player = above._release_player()
        generator.build(self, pool.layout_dice(seed, self.depth), pool)
        self._end_turn()

    @property
    def width(self) -> int:
        return self.grid.width

    @property
    def height(self) -> int:
        return self.grid.height

    @property
    def enemies(self) -> list[Enemy]:
        """The living enemies, oldest first."""
        return list(self.enemy_index.enemies)

    @property
    def over(self) -> bool:
        """Whether the level has been won or lost."""
        return self.scheduler.stopped

    def play_turn(self) -> None:
        """Let the player act on its intent, then everyone who is due before its next turn."""
        if self.events:
            self.events = []
        self.scheduler.play_turn(self.player)
        self._end_turn()

    def emit(self, event: Event) -> None:
        """Report something that has happened."""
        self.events.append(event)

    def witnessed(self) -> list[Event]:
        """The last turn's events, less those that happened out of the player's sight."""
        return [event for event in self.events if event.is_witnessed(self)]

    def killer(self) -> DungeonElement | Buff | None:
        """What killed the player in the last turn, if anything did."""
        for event in self.events:
            if isinstance(event, Died) and event.creature is self.player:
                return event.killer
        return None

    def _look(self) -> None:
        """Bring `known` up to date. Each turn ends with this."""
        if self._sight is not None:
            self._sight.look(self.player.cell)

    def in_sight(self, element: DungeonElement) -> bool:
        """Whether the player can see where an element is, or where it died."""
        # The level above passes on only what was witnessed, and its cells mean nothing here.
        if self._sight is None or element.dungeon is not self:
            return True
        return not self.known.has(element.cell, self.kinds.unknown | self.kinds.remembered)

    def finish(self, won: bool) -> None:
        """End the level. Nobody acts after this."""
        self.won = won
        self.scheduler.stopped = True

    def _dismantle(self) -> None:
        """Cut the elements' links back to this dungeon, which can then be read but not played.

        Without those cycles it is freed at once, instead of by a pass of the garbage collector.
        """
        for tile in self.tiles.values():
            del tile.dungeon
        for element in self.loose:
            del element.dungeon
        for creature in self.creatures:
            del creature.dungeon
        if not self.player.in_play:
            del self.player.dungeon
        self.player.buffs = ()
        self.scheduler.dismiss()
        self.events = []

    def get_tile(self, point: Iterable[SupportsIndex]) -> Tile:
        """The tile at a column and row."""
        cell = self.grid.cell_at(point)
        tile = self.tiles.get(cell)
        if tile is None:
            kind: Any = self.kinds.stack(self.grid.masks[cell])[0]
            tile = cast(Tile, kind())
            self._bind(tile, cell)
            tile.in_play = True
        return tile

    def creature_at(self, cell: Cell) -> Creature | None:
        """Whoever stands on a cell."""
        if self.grid.has(cell, self.kinds.creatures):
            # The player comes first, and is what nearly every look-up finds.
            for creature in self.creatures:
                if creature.cell == cell:
                    return creature
        return None

    def loose_at(self, cell: Cell) -> list[DungeonElement]:
        """Whatever lies on a cell."""
        return [element for element in self.loose if element.cell == cell]

    def is_free(self, cell: Cell) -> bool:
        """Whether a creature could step onto a cell."""
        return not self.grid.has(cell, self.kinds.blocking)

    def is_vacant(self, cell: Cell) -> bool:
        """Whether a cell is free, and nothing lies on it."""
        return not self.grid.has(cell, self.kinds.blocking | self.kinds.loose)

    def is_solid(self, cell: Cell) -> bool:
        """Whether a cell's tile keeps everything out."""
        return self.grid.has(cell, self.kinds.solid)

    def _require_free(self, cell: Cell) -> None:
        """Refuse a cell that a creature could not step onto."""
        if not self.is_free(cell):
            x, y = self.grid.point(cell)
            raise ValueError(f"({x}, {y}) is solid or taken: a creature needs a free tile.")

    def place(self, element: DungeonElement, cell: Cell) -> None:
        """Bring a new element into play. `Grid.cell_at` gives the cell for a point."""
        if element.in_play:
            raise ValueError(f"{element!r} is in play already: remove it first, or make another.")
        self._bind(element, cell)
        element._attach()
        element.in_play = True
        if element.bits & self.kinds.scheduled:
            self.scheduler.add(element, element.first_delay())

    def place_player(self, kind: type[Player], cell: Cell) -> None:
        """Bring in the player from the level above, with its buffs, or else a new one."""
        if self.depth == 0:
            self.place(kind(), cell)
            return
        self.player.time = 0
        self.place(self.player, cell)
        for buff in self.player.buffs:
            self.scheduler.add(buff)

    def remove(self, element: DungeonElement) -> None:
        """Take an element out of play, if it is still in. A tile leaves floor behind."""
        if element.in_play:
            element.in_play = False
            self.scheduler.remove(element)
            element._detach()

    def move(self, creature: Creature, cell: Cell) -> None:
        """Move a creature to a free cell, and tell the tiles and whatever lies there."""
        if not creature.in_play:
            return  # It may have been killed earlier in the very update that moves it.
        grid = self.grid
        kinds = self.kinds
        origin = creature.cell
        if grid.has(cell, kinds.blocking):
            self._require_free(cell)
        grid.clear(origin, creature.bits)
        grid.add(cell, creature.bits)
        grid.locate(creature, cell)
        if not grid.has(origin, kinds.floor):
            left = self.tiles.get(origin)
            if left is not None:
                left.on_leave(creature)
        if not grid.has(cell, kinds.floor) or grid.has(cell, kinds.loose):
            self._greet(creature, cell)

    def shift(self, element: DungeonElement, cell: Cell) -> None:
        """Move something loose, such as a missile, to another cell."""
        origin = element.cell
        self.grid.locate(element, cell)
        self.grid.add(cell, element.bits)
        self._mark_loose(origin)

    def _mark_loose(self, cell: Cell) -> None:
        """Make the grid say what lies on a cell, after something has left it."""
        self.grid.clear(cell, self.kinds.loose)
        for element in self.loose:
            if element.cell == cell:
                self.grid.add(cell, element.bits)

    def _set_enemy_pace(self, enemy_turn_ms: i64) -> None:
        """Change how often the enemies act, from each one's next turn on."""
        self.enemy_turn_ms = enemy_turn_ms
        for enemy in self.enemy_index.enemies:
            enemy._keep_pace()

    def _set_creature(self, cell: Cell, creature: Creature | None) -> None:
        """Make ``creature`` a cell's inhabitant, by moving or placing it; ``None`` empties it."""
        present = self.creature_at(cell)
        if creature is present:
            return
        if creature is None:
            self.remove(cast(Creature, present))
        elif creature in self.creatures:
            self.move(creature, cell)
        else:
            self.place(creature, cell)

    def _paint(self, cell: Cell, tile_bit: i64) -> None:
        """Change a cell's terrain on the grid. Rules call `place` with a tile."""
        self.grid.replace(cell, self.kinds.tiles, tile_bit)
        self._pursuit.forget()
        if self._sight is not None:
            self._sight.forget()
        self._repaints += 1

    def to_text(self) -> str:
        """The whole map, a character per cell, showing whatever is on top."""
        return as_text(self.grid, self.kinds)

    def known_text(self) -> str:
        """The map as the player has it, with a space for each unknown cell."""
        return as_text(self.known, self.kinds)

    def _release_player(self) -> Player:
        """Let the player go on to the next level. Being removed would end its buffs."""
        self.creatures.remove(self.player)
        self.player.in_play = False
        return self.player

    def _bind(self, element: DungeonElement, cell: Cell) -> None:
        element.bits = self.kinds.bit(type(element))
        element.dungeon = self
        self.grid.locate(element, cell)
        element.interval = self.turn_ms

    def _greet(self, creature: Creature, cell: Cell) -> None:
        tile = self.tiles.get(cell)
        if tile is not None and creature.in_play and creature.cell == cell:
            tile.on_enter(creature)
        if self.grid.has(cell, self.kinds.loose):
            for element in self.loose_at(cell):
                if element.in_play and creature.in_play and creature.cell == cell:
                    element.on_enter(creature)

    def _end_turn(self) -> None:
        self._turn_end = self.player.time + self.player.interval
        self.enemy_index.show_marks()
        self._look()
