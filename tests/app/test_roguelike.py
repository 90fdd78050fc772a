"""The keys, the mouse and the windows of the depths."""

import math

import pytest

from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP, Point, TrapTile
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.depths import ACTIONS
from ninja_env.games.depths.items.guidebook import CHAPTERS
from ninja_env.games.depths.items.potions import HealingPotion
from ninja_env.games.depths.items.weapons import Katana
from ninja_env.games.depths.mobs.beasts import Rat
from ninja_env.games.depths.shop import Shopkeeper
from ninja_env.replays.replay import Replay
from ninja_env.ui.data.inputs import Clicked, KeyPressed, KeyReleased, Pocket, Row

DEPTHS = "Ninja/Depths-v0"
SEED = 1


class SchemeContext:
    """The ninja in the empty first room of `SEED`, one cell in from its top left corner."""

    def __init__(self):
        self.now = 0.0
        self.env = NinjaEnv(DEPTHS, render_mode="human")
        self.play = KeyboardPlay(self.env, SEED, lambda: self.now)
        self.game, self.hero, self.dungeon = self.env.game, self.env.game.hero, self.env.dungeon
        self.start = self.hero.position

    def tap(self, *keys):
        for key in keys:
            self.play.handle(KeyPressed(key)).handle(KeyReleased(key))

    def choose(self, label):
        self.play.handle(Clicked(Row(self.labels.index(label))))

    def at(self, east, south):
        return Point(self.start.x + east, self.start.y + south)

    def put(self, element, east, south):
        self.dungeon.place(element, self.dungeon.grid.cell_at(self.at(east, south)))
        self.dungeon._look()
        return element

    def click(self, point):
        self.play.handle(Clicked(point))
        while self.play.time_left() < math.inf:
            self.now += self.play.time_left() + 1e-9
            self.play.advance()

    @property
    def menu(self):
        return self.play.overlay().menu

    @property
    def labels(self):
        return [item.label for item in self.menu.items]

    @property
    def actions(self):
        return self.play._actions


@pytest.fixture
def context():
    context = SchemeContext()
    yield context
    context.env.close()


def test_keys_are_actions_and_one_that_would_do_nothing_is_not_played(context):
    context.tap("up", "up", "space", "g", ".", "right")
    assert context.actions == [UP, STAY, STAY, RIGHT]


def test_no_single_key_abandons_a_game(context):
    context.tap("down", "r", "n", "return")
    assert (context.game.steps, context.game.seed) == (1, SEED)


def test_the_bag_filters(context):
    context.tap("i")
    shown = {}
    for _ in range(4):
        shown[context.menu.title] = context.labels
        context.tap("right")
    assert shown == {
        "Bag: all": ["Kunai", "Tunic", "Shuriken (3)", "Rice ball", "Guidebook"],
        "Bag: gear": ["Kunai", "Tunic"],
        "Bag: supplies": ["Rice ball"],
        "Bag: to aim": ["Shuriken (3)"],
    }
    context.tap("i")
    assert (context.menu, context.actions) == (None, [])


@pytest.mark.parametrize(
    ("label", "verbs", "action"),
    [
        ("Kunai", ["Unequip", "Drop"], "use 0"),
        ("Rice ball", ["Eat", "Drop"], "use 3"),
    ],
)
def test_an_items_window_has_its_description_and_its_own_actions(context, label, verbs, action):
    context.tap("i")
    context.choose(label)
    assert (context.menu.title, context.labels) == (label, verbs)
    assert context.menu.text == context.menu.icon.description() != ""
    context.tap("return")
    assert (context.menu, context.actions) == (None, [ACTIONS[action]])


def test_a_slot_opens_its_item_which_can_be_dropped_and_picked_up(context):
    context.play.handle(Clicked(Pocket(15)))
    assert context.menu is None
    context.play.handle(Clicked(Pocket(1)))
    context.choose("Drop")
    context.tap("g")
    assert context.actions == [ACTIONS["drop 1"], ACTIONS["pick up"]]


def test_a_throw_asks_for_its_direction_and_can_be_called_off(context):
    context.tap("f", "return", "escape", "f", "return")
    assert (context.play.overlay().banner.title, context.actions) == ("Throw which way?", [])
    context.tap("down")
    assert (context.actions, context.hero.position) == ([ACTIONS["aim 2 down"]], context.start)


def test_the_guidebooks_chapters_open_in_a_story_window(context):
    context.play.handle(Clicked(Pocket(4)))
    context.choose("Read")
    for title, text in CHAPTERS.items():
        context.choose(title)
        assert (context.menu.title, context.menu.text) == (title, text)
        context.tap("escape")
    assert context.actions == [ACTIONS["use 4"]]


def test_achievements_are_listed(context):
    context.tap("i", "up", "up", "return", "return", "a")
    assert [item.label for item in context.menu.items if item.value == "done"] == [
        "Eat a rice ball"
    ]


def test_walking_into_the_shopkeeper_trades(context):
    for enemy in context.dungeon.enemies:
        context.dungeon.remove(enemy)
    context.put(Shopkeeper(4, [HealingPotion(), Katana()]), 1, 0)
    context.hero.gold = 50
    context.tap("right")
    assert [item.value for item in context.menu.items] == ["40", "too dear, 140"]
    context.choose("Katana")
    context.choose("Healing potion")
    assert (context.labels, context.menu.text) == (["Katana"], "You have 10 gold.")
    context.tap("tab")
    context.choose("Tunic")
    assert (context.actions, context.hero.gold) == ([ACTIONS["buy 0"], ACTIONS["sell 1"]], 14)


def test_a_click_walks_round_a_trap_in_ordinary_steps(context):
    context.put(TrapTile(), 1, 0)
    context.click(context.at(2, 0))
    assert (context.hero.position, context.hero.health) == (
        context.at(2, 0),
        context.hero.max_health,
    )
    assert len(context.actions) == 4
    assert set(context.actions) <= {UP, DOWN, LEFT, RIGHT}


def test_a_walk_stops_for_a_hunter_and_a_click_on_it_is_one_blow(context):
    rat = context.put(Rat(), 3, 0)
    rat.health = rat.max_health = 99
    rat.hunt()
    context.click(context.at(0, 4))
    assert len(context.actions) == 1
    while context.hero.gap_to(rat) > 1:
        context.tap("space")
    before = len(context.actions)
    context.click(rat.position)
    assert len(context.actions) == before + 1


def test_a_click_on_the_unknown_tells_nothing_and_a_key_stops_a_walk(context):
    context.click(Point(29, 29))
    assert context.actions == []
    context.play.handle(Clicked(context.at(4, 4)))
    context.tap("x")
    assert (len(context.actions), context.play.time_left()) == (1, math.inf)


def test_a_persons_game_is_a_replay(context):
    context.tap("f", "return", "right", "i", "return", "return")
    context.click(context.at(3, 3))
    replay = Replay.record(DEPTHS, {}, SEED, context.actions)
    again = NinjaEnv(DEPTHS)
    again.reset(seed=SEED)
    for action in replay.actions:
        again.step(action)
    assert (again.to_text(), again.game.stats()) == (context.env.to_text(), context.game.stats())


def test_the_pause_menu_offers_no_save_that_nobody_would_write(context):
    context.tap("p")
    assert context.labels[-1] == "Quit"
