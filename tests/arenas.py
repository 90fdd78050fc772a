"""Arena's rule tests as a text map, what each hand presses, and the map expected after that."""

from itertools import zip_longest

from maps import KEYS, tidy
from ninja_env.engine import Rules
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.games.arena import ArenaGame
from ninja_env.games.arena.game import CHOICES

ARENA = "Ninja/Arena-v0"


def action(move=".", fire="."):
    return CHOICES * KEYS[move] + KEYS[fire]


class DrawnArena(ArenaGame):
    """The arena on a drawn map, the same on every level. With no entrance, nobody else comes."""

    def __init__(self, text, seed=0, rewards=None, **rules):
        self.rows = text.split()
        super().__init__(Rules(ArenaGame, rules), LevelPool(), rewards)
        self.reset(seed)

    def map_size(self, depth):
        return len(self.rows[0]), len(self.rows)

    def draw(self, level):
        level.paste("\n".join(self.rows))

    def press(self, move="", fire=""):
        """Play a tick for each pair of keys from ``KEYS``, and return all the events."""
        events = []
        for keys in zip_longest(move, fire, fillvalue="."):
            assert not self.over
            self.step(action(*keys))
            events += self.dungeon.events
        return events

    def wait(self, ticks):
        return self.press("." * ticks)

    def shows(self, text):
        assert self.dungeon.to_text() == tidy(text), "\n" + self.dungeon.to_text()

    def put(self, element, x, y=0):
        self.dungeon.place(element, self.dungeon.grid.cell_at((x, y)))
        return element

    @property
    def score(self):
        return self.named_scores()["score"]
