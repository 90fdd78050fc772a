"""The keys, the mouse and the windows of the depths."""

import math

import pytest

from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP, Point, TrapTile
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.depths import ACTIONS
from ninja_env.games.depths.items.armor import Lamellar
from ninja_env.games.depths.items.guidebook import CHAPTERS
from ninja_env.games.depths.items.potions import HealingPotion
from ninja_env.games.depths.items.rings import CatRing, HawkRing
from ninja_env.games.depths.items.weapons import Katana
from ninja_env.games.depths.mobs.beasts import Rat
from ninja_env.games.depths.shop import Shopkeeper
from ninja_env.replays.replay import Replay
from ninja_env.ui.data.inputs import Clicked, Pocket
from sessions import Desk, open_play

DEPTHS = "Ninja/Depths-v0"
SEED = 1


class DepthsDesk(Desk):
    """The ninja in the empty first room of `SEED`, one cell in from its top left corner."""

    def __init__(self):
        self.env = NinjaEnv(DEPTHS, render_mode="human")
        self.driver = open_play(self.env, SEED, self.clock)
        self.game, self.hero, self.dungeon = self.env.game, self.env.game.hero, self.env.dungeon
        self.start = self.hero.position

    def at(self, east, south):
        return Point(self.start.x + east, self.start.y + south)

    def put(self, element, east, south):
        self.dungeon.place(element, self.dungeon.grid.cell_at(self.at(east, south)))
        self.dungeon.look()
        return element

    def click(self, point):
        self.driver.handle(Clicked(point))
        self.wait()

    @property
    def menu(self):
        return self.overlay.menu

    @property
    def actions(self):
        return self.driver._actions


@pytest.fixture
def desk():
    desk = DepthsDesk()
    yield desk
    desk.env.close()


def test_keys_are_actions_and_one_that_would_do_nothing_is_not_played(desk):
    desk.tap("up", "up", "space", "g", ".", "right")
    assert desk.actions == [UP, STAY, STAY, RIGHT]


def test_no_single_key_abandons_a_game(desk):
    desk.tap("down", "r", "n", "return")
    assert (desk.game.steps, desk.game.seed) == (1, SEED)


def test_the_bag_filters(desk):
    desk.tap("i")
    shown = {}
    for _ in range(4):
        shown[desk.menu.title] = desk.labels
        desk.tap("right")
    assert shown == {
        "Bag: all": ["Kunai", "Tunic", "Shuriken (3)", "Rice ball", "Guidebook"],
        "Bag: gear": ["Kunai", "Tunic"],
        "Bag: supplies": ["Rice ball"],
        "Bag: to aim": ["Shuriken (3)"],
    }
    desk.tap("i")
    assert (desk.menu, desk.actions) == (None, [])


@pytest.mark.parametrize(
    ("label", "verbs", "action"),
    [
        ("Kunai", ["Unequip", "Drop"], "use 0"),
        ("Rice ball", ["Eat", "Drop"], "use 3"),
    ],
)
def test_an_items_window_has_its_description_and_its_own_actions(desk, label, verbs, action):
    desk.tap("i")
    desk.choose(label)
    assert (desk.menu.title, desk.labels) == (label, verbs)
    assert desk.menu.text == desk.menu.icon.description() != ""
    desk.tap("return")
    assert (desk.menu, desk.actions) == (None, [ACTIONS[action]])


def test_a_slot_opens_its_item_which_can_be_dropped_and_picked_up(desk):
    desk.driver.handle(Clicked(Pocket(15)))
    assert desk.menu is None
    desk.driver.handle(Clicked(Pocket(1)))
    desk.choose("Drop")
    desk.tap("g")
    assert desk.actions == [ACTIONS["drop 1"], ACTIONS["pick up"]]


def test_a_throw_asks_for_its_direction_and_can_be_called_off(desk):
    desk.tap("f", "return", "escape", "f", "return")
    assert (desk.overlay.banner.title, desk.actions) == ("Throw which way?", [])
    desk.tap("down")
    assert (desk.actions, desk.hero.position) == ([ACTIONS["aim 2 down"]], desk.start)


def test_the_guidebooks_chapters_open_in_a_story_window(desk):
    desk.driver.handle(Clicked(Pocket(4)))
    desk.choose("Read")
    for title, text in CHAPTERS.items():
        desk.choose(title)
        assert (desk.menu.title, desk.menu.text) == (title, text)
        desk.tap("escape")
    assert desk.actions == [ACTIONS["use 4"]]


def test_achievements_are_listed(desk):
    desk.tap("i", "up", "up", "return", "return", "a")
    assert [item.label for item in desk.menu.items if item.value == "done"] == ["Eat a rice ball"]


def test_walking_into_the_shopkeeper_trades(desk):
    for enemy in desk.dungeon.enemies:
        desk.dungeon.remove(enemy)
    desk.put(Shopkeeper(4, [HealingPotion(), Katana()]), 1, 0)
    desk.hero.gold = 50
    desk.tap("right")
    assert [item.value for item in desk.menu.items] == ["40 gold", "too costly, 140 gold"]
    desk.choose("Katana")
    desk.choose("Healing potion")
    assert (desk.labels, desk.menu.text) == (["Katana"], "You have 10 gold.")
    desk.tap("tab")
    desk.choose("Tunic")
    desk.tap("return")  # It is equipped, and the first answer keeps it.
    assert desk.hero.armor is not None
    desk.choose("Tunic")
    desk.choose("Yes")
    assert (desk.actions, desk.hero.gold) == ([ACTIONS["buy 0"], ACTIONS["sell 1"]], 14)


def test_a_click_walks_round_a_trap_in_ordinary_steps(desk):
    desk.put(TrapTile(), 1, 0)
    desk.click(desk.at(2, 0))
    assert (desk.hero.position, desk.hero.health) == (desk.at(2, 0), desk.hero.max_health)
    assert len(desk.actions) == 4
    assert set(desk.actions) <= {UP, DOWN, LEFT, RIGHT}


def test_a_walk_stops_for_a_hunter_and_a_click_on_it_is_one_blow(desk):
    rat = desk.put(Rat(), 3, 0)
    rat.health = rat.max_health = 99
    rat.hunt()
    desk.click(desk.at(0, 4))
    assert len(desk.actions) == 1
    while desk.hero.gap_to(rat) > 1:
        desk.tap("space")
    before = len(desk.actions)
    desk.click(rat.position)
    assert len(desk.actions) == before + 1


def test_a_click_on_the_unknown_tells_nothing_and_a_key_stops_a_walk(desk):
    desk.click(Point(29, 29))
    assert desk.actions == []
    desk.driver.handle(Clicked(desk.at(4, 4)))
    desk.tap("q")
    assert (len(desk.actions), desk.driver.time_left()) == (1, math.inf)


def test_a_persons_game_is_a_replay(desk):
    desk.tap("f", "return", "right", "i", "return", "return")
    desk.click(desk.at(3, 3))
    replay = Replay.record(DEPTHS, {}, SEED, desk.actions)
    again = NinjaEnv(DEPTHS)
    again.reset(seed=SEED)
    for action in replay.actions:
        again.step(action)
    assert (again.to_text(), again.game.stats()) == (desk.env.to_text(), desk.game.stats())


def test_the_pause_menu_offers_no_save_that_nobody_would_write(desk):
    desk.tap("p")
    assert desk.labels[-1] == "Quit"


def test_the_shop_and_the_bag_compare_gear_with_what_is_equipped(desk):
    desk.put(Shopkeeper(4, [Katana(), Lamellar(), CatRing(), HealingPotion()]), 1, 0)
    desk.hero.ring = HawkRing()
    desk.hero.backpack.add(Katana())
    desk.tap("right")
    comparisons = [item.note.partition("\nIt would replace your ")[2] for item in desk.menu.items]
    assert comparisons == [
        "kunai: damage 1-5 → 4-16, turns per attack 0.8 → 1.",
        "tunic: defence 1 → 11.",
        "hawk ring: Adds 12 to accuracy.",
        "",
    ]
    desk.tap("escape", "i")
    assert ["replace" in item.note for item in desk.menu.items] == [False] * 5 + [True]
    desk.choose("Katana")
    assert desk.menu.text.endswith(comparisons[0])
