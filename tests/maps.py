"""Rule tests as a text map, some key presses, and the map expected after them."""

import functools
import textwrap

from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP, ExitTile, Rules, TrapTile, kinds_of
from ninja_env.engine.episode.text_level import TextLevel
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.games.maze import Armour, Blade, Brute, Guard, Hound, MazeGame, Ninja, Potion

KEYS = {"U": UP, "D": DOWN, "L": LEFT, "R": RIGHT, ".": STAY}


def tidy(text):
    return textwrap.dedent(text).strip()


def maze_pieces(
    player=Ninja, traps=(TrapTile,), enemies=(Guard, Hound, Brute), items=(Potion, Blade, Armour)
):
    """The maze's `pieces`, with other classes in some roles."""
    return (ExitTile, *traps, player, *enemies, *items)


@functools.cache
def game_with(pieces):
    return type("MazeGame", (MazeGame,), {"pieces": pieces})


def kinds_in(pieces):
    return kinds_of(game_with(pieces))


def text_rules(game, text, **keywords):
    """Rules with a text level that nobody has checked, even for a game that takes none."""
    rules = Rules(game, keywords)
    rules.text_levels = (TextLevel(rules.kinds, text.split()),)
    return rules


class DrawnGame(MazeGame):
    """The maze game on a drawn map, where nobody misses unless asked to."""

    def __init__(self, text, seed=0, pieces=MazeGame.pieces, rewards=None, **rules):
        rules = text_rules(game_with(pieces), text, **{"miss_chance": 0.0, **rules})
        super().__init__(rules, LevelPool(), rewards)
        self.reset(seed)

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
        expected[element.cell] |= kinds.mask(type(element)) ^ getattr(element, "switched_flags", 0)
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
