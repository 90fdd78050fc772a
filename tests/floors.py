"""Depths' rule tests as a text map, some actions, and what is expected after them."""

from maps import KEYS, text_rules, tidy
from ninja_env.engine import Rules
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.games.depths import ACTIONS, DepthsGame
from ninja_env.games.depths.shop import Shopkeeper

DEPTHS = "Ninja/Depths-v0"


def generated(seed=0, split="train", kind=DepthsGame, **rules):
    game = kind(Rules(kind, rules), LevelPool(split))
    game.reset(seed)
    return game


class Loaded(Dice):
    """Whatever is likelier than ``odds`` happens, and every roll is its lowest or its highest.

    At the default odds nearly every blow lands, no sleeper wakes, and no hook of chance fires.
    """

    def __init__(self, odds=0.55, high=False):
        super().__init__(0)
        self.odds, self.high = odds, high

    def below(self, limit):
        return limit - 1 if self.high else 0

    def chance(self, probability):
        return probability > self.odds


class DrawnFloor(DepthsGame):
    """A drawn first floor, with generated ones below it. Without a seed, the dice are `Loaded`."""

    def __init__(self, text, seed=None, rewards=None, **rules):
        self.rows = text.split()
        if not set(text) & set(">_"):  # Every floor has stairs: these are walled in.
            width = len(self.rows[0])
            text = " ".join([text, "#" * width, ">".ljust(width, "#")])
        super().__init__(text_rules(type(self), text, **rules), LevelPool(), rewards)
        self.reset(seed or 0)
        if seed is None:
            self.load()

    def load(self, **dice):
        self.dungeon.dice = Loaded(**dice)

    def do(self, *names):
        """Take actions by name, none of them masked, and return all the events."""
        events = []
        for name in names:
            assert not self.over
            assert self.allows(name), name
            self.step(ACTIONS[name])
            events += self.dungeon.events
        return events

    def press(self, keys):
        return self.do(*[self.action_names()[KEYS[key]] for key in keys])

    def wait(self, turns):
        return self.press("." * turns)

    def allows(self, name):
        return self.action_masks()[ACTIONS[name]]

    def slot(self, item):
        return self.hero.backpack.slots.index(item)

    def give(self, item, quantity=1):
        item.quantity = quantity
        self.hero.backpack.add(item)
        return item

    def use(self, item):
        """Use an item, which is handed to the ninja first if need be."""
        return self.do(f"use {self._slot_with(item)}")

    def aim(self, item, way="right"):
        return self.do(f"aim {self._slot_with(item)} {way}")

    def put(self, element, x, y=0):
        self.dungeon.place(element, self.dungeon.grid.cell_at((x, y)))
        self.dungeon.look()
        return element

    def toughen(self, health=1000):
        """Give the ninja health to spare. Wounds then close at once, so count the events."""
        self.hero.health = self.hero.max_health = health
        return self

    def shows(self, text):
        drawn = "\n".join(self.dungeon.to_text().splitlines()[: len(self.rows)])
        assert drawn == tidy(text), "\n" + drawn

    def achieved(self, name):
        return self.named_scores()[f"achievement_{name}"] == 1

    @property
    def mob(self):
        return self.dungeon.enemies[0]

    def _slot_with(self, item):
        return self.slot(item if item in self.hero.backpack.slots else self.give(item))


def shopkeeper_in(dungeon):
    return next(iter(dungeon.find(Shopkeeper)), None)


def effects(creature):
    return [buff.name for buff in creature.buffs]


def wounds(events, creature):
    """The damage of each injury to a creature."""
    return [e.damage for e in events if hasattr(e, "damage") and e.target is creature]
