"""Rule tests as a text map, some key presses, and the map expected after them."""

import textwrap

from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP, FloorTile, LevelGenerator, WallTile
from ninja_env.engine.seeding import LevelPool
from ninja_env.games.maze import MazeGame, MazeRules

KEYS = {"U": UP, "D": DOWN, "L": LEFT, "R": RIGHT, ".": STAY}


def tidy(text):
    return textwrap.dedent(text).strip()


class DrawnLevel(LevelGenerator):
    def __init__(self, kinds, text):
        self.rows = tidy(text).splitlines()
        super().__init__(kinds, len(self.rows[0]), len(self.rows))

    def build(self, dungeon, dice, pool):
        for y, row in enumerate(self.rows):
            for x, sign in enumerate(row):
                kind, cell = self.kinds.legend[sign], dungeon.grid.cell_at((x, y))
                if kind is not WallTile:
                    dungeon.paint(cell, self.kinds.floor)
                if kind not in (WallTile, FloorTile):
                    dungeon.place(kind(), cell)


class DrawnGame(MazeGame):
    """The maze game on a drawn map, where nobody misses unless asked to."""

    def __init__(self, text, seed=0, cast=MazeGame.spawns, rewards=None, **rules):
        self.level = DrawnLevel(cast.kinds, text)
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
