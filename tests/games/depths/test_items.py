"""Each kind of item, the backpack, heaps and the shop."""

import pytest

from floors import DrawnFloor, effects, wounds
from maps import of_type
from ninja_env.engine.events import Launched
from ninja_env.games.depths.buffs import Poison
from ninja_env.games.depths.items import potions, scrolls, wands
from ninja_env.games.depths.items.rings import CatRing, HawkRing
from ninja_env.games.depths.items.supplies import Gold, RiceBall
from ninja_env.games.depths.items.weapons import Katana, Shuriken, Tanto
from ninja_env.games.depths.roster import LOOT
from ninja_env.games.depths.shop import Shopkeeper

KIT = ["kunai", "tunic", "shuriken (3)", "rice ball", "guidebook"]


def pack(game):
    return [item.label() for item in game.hero.backpack.items()]


def fill(game):
    while None in game.hero.backpack.slots:
        game.give(Tanto())


def test_each_item_has_a_name_a_description_and_its_own_actions():
    game = DrawnFloor("@.")
    assert pack(game) == KIT
    assert [item.actions(game.hero) for item in game.hero.backpack.items()] == [
        *(["unequip", "drop"], ["unequip", "drop"], ["throw", "drop"]),
        *(["eat", "drop"], ["read", "drop"]),
    ]
    assert len({kind.name for kind in LOOT}) == len(LOOT)
    assert len({kind().description() for kind in LOOT} - {""}) == len(LOOT)


def test_a_step_takes_a_whole_heap_and_only_some_things_stack():
    game = DrawnFloor("@.")
    for item in (Shuriken(), Tanto(), Tanto(), RiceBall(), Gold(9)):
        game.put(item, 1)
    game.press("RL")
    game.shows("@.")
    assert pack(game)[2:] == ["shuriken (4)", "rice ball (2)", "guidebook", "tanto", "tanto"]
    assert game.hero.gold == 9
    assert game.achieved("collect_gold")
    assert game.achieved("find_item")


def test_a_full_backpack_takes_only_gold_and_what_stacks():
    game = DrawnFloor("@.")
    fill(game)
    katana, *_ = [game.put(item, 1) for item in (Katana(), Shuriken(), Gold(2))]
    game.press("R")
    assert game.dungeon.loose == [katana]
    assert not game.allows("pick up")
    game.do("use 3", "pick up")
    assert game.slot(katana) == 3


def test_what_is_dropped_stays_until_it_is_picked_up_and_is_no_longer_worn():
    game = DrawnFloor("@.")
    game.do("drop 0", "drop 2", "right", "left")
    assert (game.hero.weapon, game.hero.attack_power, len(game.dungeon.loose)) == (None, 2, 2)
    game.do("pick up")
    assert pack(game)[0] == "shuriken (3)"


def test_one_ring_is_worn_at_a_time():
    game = DrawnFloor("@.")
    game.use(HawkRing())
    assert (game.hero.accuracy(), game.hero.evasion()) == (22, 5)
    game.use(CatRing())
    assert (game.hero.accuracy(), game.hero.evasion()) == (10, 11)


def test_the_guidebook_can_be_read_and_stays():
    game = DrawnFloor("@.")
    game.do("use 4")
    assert pack(game) == KIT
    assert game.achieved("read_guidebook")


def test_a_shuriken_hits_the_first_mob_and_falls_there():
    game = DrawnFloor("@.SS")
    assert wounds(game.do("aim 2 right"), game.mob) == [1]
    assert [item.x for item in game.dungeon.loose] == [2]
    assert game.achieved("land_shuriken")


def test_shuriken_fall_short_of_a_wall_and_can_be_fetched():
    game = DrawnFloor("@..#")
    assert not game.allows("aim 2 left")
    game.do(*["aim 2 right"] * 3)
    game.shows("@.*#")
    assert not game.allows("aim 2 right")
    game.press("RR")
    assert pack(game) == KIT


def test_a_shuriken_is_not_lost_under_the_shopkeeper():
    game = DrawnFloor("@..K")
    game.do("aim 2 right")
    game.shows("@.*K")
    game.press("RR")
    game.do("aim 2 right", "pick up")
    assert pack(game) == KIT


@pytest.mark.parametrize("text", ["@.+.S..", "@.+..S.", "@.+...."])
def test_the_report_of_a_flight_does_not_tell_what_stands_in_the_dark(text):
    game = DrawnFloor(text)
    game.do("aim 2 right")
    assert [event.end for event in of_type(game.dungeon.witnessed(), Launched)] == [(2, 0)]


@pytest.mark.parametrize(
    ("kind", "damage", "expected", "after"),
    [
        (wands.FireWand, [2, 2], ["burning"], "@S...."),
        (wands.FrostWand, [3], ["slowness"], "@S...."),
        (wands.GaleWand, [5], [], "@...S."),
    ],
)
def test_a_wands_bolt_hurts_and_afflicts(kind, damage, expected, after):
    game = DrawnFloor("@S....")
    game.load(odds=1, high=True)
    assert wounds(game.aim(kind()), game.mob) == damage
    assert effects(game.mob) == expected
    game.shows(after)
    assert game.achieved("zap_wand")


def test_a_gale_drags_a_mob_over_spikes_as_far_as_the_wall():
    game = DrawnFloor("@S^.#")
    assert wounds(game.aim(wands.GaleWand()), game.mob) == [5, 4]
    game.shows("@.^S#")


def test_charges_run_out_and_return():
    game, wand = DrawnFloor("@."), wands.FireWand()
    for _ in range(3):
        game.aim(wand)
    game.wait(46)
    assert not game.allows("aim 5 right")
    game.wait(1)
    assert wand.charges == 1


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (potions.MendingPotion, ["regeneration"]),
        (potions.HastePotion, ["haste"]),
        (potions.ShadowPotion, ["invisibility"]),
        (potions.VenomPotion, ["poison", "slowness"]),
    ],
)
def test_a_potion_works_on_whoever_drinks_it_or_is_hit_by_it(kind, expected):
    game = DrawnFloor("@..S")
    stack = game.give(kind(), 2)
    game.aim(stack)
    assert (effects(game.hero), effects(game.mob)) == ([], expected)
    game.use(stack)
    assert (effects(game.hero), pack(game)) == (expected, KIT)
    assert game.achieved("drink_potion")


def test_a_healing_potion_restores_half_and_cures_poison():
    game = DrawnFloor("@.")
    game.hero.health = 2
    Poison().start(game.hero)
    game.use(potions.HealingPotion())
    assert (game.hero.health, effects(game.hero)) == (14, [])


def test_the_mapping_scroll_shows_the_ground_but_nothing_on_it():
    game = DrawnFloor("@#r$~>")
    assert (game.known_stairs(), game.stats()["stairs_east"]) == (None, 0)
    game.use(scrolls.MappingScroll())
    assert game.dungeon.known_text() == "@#..~>"
    assert game.stats()["stairs_east"] == 5 / 31
    assert game.achieved("read_scroll")


def test_the_vanishing_scroll_leads_to_bare_free_floor():
    game = DrawnFloor("@#^S>.", seed=0)
    game.use(scrolls.VanishingScroll())
    game.shows(".#^S>@")


def test_the_warding_scroll_shields_for_half_of_full_health():
    game = DrawnFloor("@.")
    game.use(scrolls.WardingScroll())
    assert game.stats()["shield"] == 0.5


def test_the_terror_scroll_frightens_the_mobs_in_sight():
    game = DrawnFloor("r#@r.")
    game.use(scrolls.TerrorScroll())
    assert [mob.state.name for mob in game.dungeon.enemies] == ["sleeping", "fleeing"]


def shop(gold, wares):
    game = DrawnFloor("@..")
    game.hero.gold = gold
    return game, game.put(Shopkeeper(4, wares), 2)


def test_buying_takes_gold_and_a_place_beside_the_shopkeeper():
    game, _ = shop(150, [Katana(), RiceBall()])
    assert not game.allows("buy 0")
    assert not game.allows("sell 0")
    game.do("right", "buy 0")
    assert (game.hero.gold, pack(game)) == (10, [*KIT, "katana"])
    assert not any(game.allows(name) for name in ("buy 0", "buy 1", "buy 2", "right"))
    assert game.achieved("buy")


def test_a_full_backpack_can_buy_only_what_stacks():
    game, _ = shop(500, [Katana(), RiceBall()])
    fill(game)
    game.press("R")
    assert (game.allows("buy 0"), game.allows("buy 1")) == (False, True)


def test_selling_gives_up_one_of_a_stack_or_what_is_worn_but_not_the_worthless():
    game, keeper = shop(0, [])
    game.do("right", "sell 2", "sell 0")
    assert (game.hero.gold, game.hero.weapon) == (1 + 4, None)
    assert pack(game) == ["tunic", "shuriken (2)", "rice ball", "guidebook"]
    assert keeper.wares == [None] * 6
    assert not game.allows("sell 4")
    assert game.achieved("sell")


@pytest.mark.parametrize("kind", [kind for kind in LOOT if kind.value])
def test_prices_rise_with_depth_and_no_shop_pays_what_any_asks(kind):
    item, keepers = kind(), [Shopkeeper(floor) for floor in range(1, 11)]
    assert Shopkeeper(4).price(item) < Shopkeeper(8).price(item)
    assert max(each.offer(item) for each in keepers) < min(each.price(item) for each in keepers)


def test_the_wares_are_observed_only_while_the_shopkeeper_is_in_sight():
    game = DrawnFloor("@+.")
    game.put(Shopkeeper(4, [Katana()]), 2)
    names = ["ware_0_kind", "ware_0_amount", "ware_0_price"]
    assert [game.stats()[name] for name in names] == [0, 0, 0]
    game.press("R")
    assert [game.stats()[name] for name in names] == [4 / 64, 1 / 16, 140 / 1024]
