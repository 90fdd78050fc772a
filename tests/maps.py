"""Rule tests as a text map, some key presses, and the map expected after them."""

import textwrap

from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP
from ninja_env.engine.episode.text_level import TextLevel
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.games.maze import MazeGame
from ninja_env.games.maze.rules import MazeRules

KEYS = {"U": UP, "D": DOWN, "L": LEFT, "R": RIGHT, ".": STAY}


def tidy(text):
    return textwrap.dedent(text).strip()


class DrawnGame(MazeGame):
    """The maze game on a drawn map, where nobody misses unless asked to."""

    def __init__(self, text, seed=0, cast=MazeGame.spawns, rewards=None, **rules):
        self.level = TextLevel(cast.kinds, text.split())
        super().__init__(MazeRules(**{"miss_chance": 0.0, **rules}), LevelPool(), rewards)
        self.reset(seed)

    def make_generator(self):
        return self.level

    def press(self, keys):
        """Play keys from ``KEYS``, and return all the events."""
        events = []
        for key in keys:
            self.step(KEYS[key])
            events += self.dungeon.events
        return events

    def shows(self, text):
        assert self.dungeon.to_text() == tidy(text), "\n" + self.dungeon.to_text()


def of_type(events, kind):
    return [event for event in events if isinstance(event, kind)]


def walk(text, origin):
    """Steps from a point to every point of a text map that is not behind walls.

    The plainest breadth-first search, to hold the engine's own against.
    """
    rows = text.splitlines()
    steps = {tuple(origin): 0}
    queue = [tuple(origin)]
    for here in queue:
        for x, y in neighbours(here):
            on_map = 0 <= y < len(rows) and 0 <= x < len(rows[0])
            if on_map and rows[y][x] != "#" and (x, y) not in steps:
                steps[x, y] = steps[here] + 1
                queue.append((x, y))
    return steps


def neighbours(point):
    """The points up, down, left and right of this one."""
    x, y = point
    return [(x, y - 1), (x, y + 1), (x - 1, y), (x + 1, y)]


def points(text, signs):
    """Where a text map has any of these signs."""
    rows = enumerate(text.splitlines())
    return [(x, y) for y, row in rows for x, sign in enumerate(row) if sign in signs]


def assert_consistent(dungeon):
    """The grid's masks say just what the objects do, and no creature shares a cell."""
    kinds, grid = dungeon.kinds, dungeon.grid
    cells = [creature.cell for creature in dungeon.creatures]
    assert len(set(cells)) == len(cells)
    assert dungeon.enemies == [each for each in dungeon.creatures if each is not dungeon.player]
    expected = dict.fromkeys(range(len(grid.masks)), 0)
    for element in (*dungeon.tiles.values(), *dungeon.loose, *dungeon.creatures):
        assert element.in_play
        assert element.cell == grid.cell_at(element.position)
        expected[element.cell] |= kinds.bit(type(element))
    for creature in dungeon.creatures:
        assert 0 < creature.health <= creature.max_health
        assert not grid.has(creature.cell, kinds.solid)
    for enemy in dungeon.enemies:
        expected[enemy.cell] |= kinds.wounded * (enemy.health < enemy.max_health)
        expected[enemy.cell] |= kinds.resting * enemy.resting
    shown = kinds.tiles | kinds.loose | kinds.creatures | kinds.wounded | kinds.resting
    for cell, mask in enumerate(grid.masks):
        plain = [0] if cell in dungeon.tiles else [kinds.wall, kinds.floor]
        assert mask & shown in [expected[cell] | bit for bit in plain], grid.point(cell)
