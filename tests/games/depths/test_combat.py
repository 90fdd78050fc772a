"""What actions cost, how blows are settled, ranks, buffs, hunger and the ground."""

import pytest

from floors import DrawnFloor, effects, wounds
from maps import of_type
from ninja_env.engine.events import Injured, Missed
from ninja_env.games.depths import buffs
from ninja_env.games.depths.combat import hit_chance, strike
from ninja_env.games.depths.items import armor, weapons
from ninja_env.games.depths.items.rings import TortoiseRing
from ninja_env.games.depths.items.supplies import RiceBall


def cost(game, keys):
    before = game.hero.time
    game.press(keys)
    return game.hero.time - before


def duel(text="@r", health=1000, **options):
    game = DrawnFloor(text, **options).toughen()
    game.mob.health = game.mob.max_health = health
    game.mob.hunt()
    return game


@pytest.mark.parametrize(
    ("kind", "ms", "least", "most"),
    [
        (weapons.Kunai, 800, 1, 5),
        (weapons.Tanto, 900, 2, 8),
        (weapons.Kusarigama, 1000, 3, 11),
        (weapons.Katana, 1000, 4, 16),
        (weapons.Naginata, 1250, 8, 26),
    ],
)
def test_a_weapon_sets_the_time_and_the_damage_of_a_blow(kind, ms, least, most):
    game = duel(".@r")
    game.use(kind())
    assert cost(game, "R") == ms
    assert game.mob.health == 1000 - least
    game.load(high=True)
    assert wounds(game.press("R"), game.mob) == [most]
    assert cost(game, "L") == 1000


def test_fists_are_what_is_left_without_a_weapon():
    game = duel()
    game.use(game.hero.weapon)
    game.load(high=True)
    assert cost(game, "R") == 1000
    assert game.mob.health == 998


@pytest.mark.parametrize(
    ("kind", "ms"), [(buffs.Haste, 500), (buffs.Slowness, 2000), (buffs.Soaked, 1300)]
)
def test_an_effect_changes_what_an_action_costs(kind, ms):
    game = DrawnFloor("@.")
    kind().start(game.hero)
    assert cost(game, "R") == ms


@pytest.mark.parametrize(("kind", "blows"), [(buffs.Haste, 8), (buffs.Slowness, 2)])
def test_it_does_so_for_a_mob_too(kind, blows):
    game = duel()
    kind().start(game.mob)
    assert len(wounds(game.wait(4), game.hero)) == blows


def test_accuracy_against_evasion_decides_a_hit():
    game = duel("@w", health=10**6, seed=1)
    hits = sum(strike(game.hero, game.mob, 1, 5) for _ in range(2000))
    assert hit_chance(10, 20) == 0.5
    assert hits / 2000 == pytest.approx(20 / 26, abs=0.03)
    assert set(wounds(game.dungeon.events, game.mob)) == {1, 2, 3, 4, 5}
    assert len(of_type(game.dungeon.events, Missed)) == 2000 - hits


@pytest.mark.parametrize(
    ("kind", "damage"),
    [
        (armor.Tunic, 21),
        (armor.PaddedCoat, 19),
        (armor.LeatherVest, 17),
        (armor.ChainShirt, 14),
        (armor.Lamellar, 11),
    ],
)
def test_armour_takes_its_roll_off_a_blow(kind, damage):
    game = duel("@R")
    game.load(high=True)
    assert wounds(game.use(kind()), game.hero) == [damage]
    assert game.achieved("better_armour") == (kind is not armor.Tunic)


def test_a_blow_that_lands_costs_at_least_a_point():
    game = duel()
    game.load(high=True)
    assert wounds(game.use(armor.Lamellar()), game.hero) == [1]


def test_an_ambush_cannot_miss_and_is_twice_as_hard():
    game = DrawnFloor("@f")
    game.load(odds=1, high=True)
    assert wounds(game.press("RR"), game.mob) == [10]
    assert game.achieved("ambush")


@pytest.mark.parametrize(("odds", "expected"), [(0.55, []), (0.2, ["slowness"])])
def test_the_kusarigama_may_slow(odds, expected):
    game = duel()
    game.use(weapons.Kusarigama())
    game.load(odds=odds)
    game.press("R")
    assert effects(game.mob) == expected
    assert game.achieved("better_weapon")


@pytest.mark.parametrize(
    ("glyph", "expected"),
    [
        (armor.Thorns, (997, [], [])),
        (armor.Frost, (1000, ["slowness"], [])),
        (armor.Stone, (1000, [], ["ward"])),
    ],
)
def test_a_glyph_answers_some_blows(glyph, expected):
    game = duel()
    game.hero.armor.glyph = glyph()
    game.wait(1)
    assert (game.mob.health, effects(game.mob), effects(game.hero)) == (1000, [], [])
    game.load(odds=0.3)
    game.wait(1)
    assert (game.mob.health, effects(game.mob), effects(game.hero)) == expected


def test_a_kill_gives_experience_and_a_rank_gives_health_accuracy_and_evasion():
    game = DrawnFloor("@r")
    hero = game.hero
    game.mob.health, game.mob.worth = 1, 7
    assert (hero.max_health, hero.accuracy(), hero.evasion()) == (24, 10, 5)
    game.press("R")
    assert (hero.experience_rank, hero.experience) == (2, 1)
    assert (hero.health, hero.max_health, hero.accuracy(), hero.evasion()) == (29, 29, 11, 6)
    assert game.achieved("kill_mob")


def test_one_kill_can_give_several_ranks():
    game = DrawnFloor("@r")
    game.mob.health, game.mob.worth = 1, 6 + 12 + 18 + 24
    game.press("R")
    assert game.hero.experience_rank == 5
    assert game.achieved("reach_rank_5")


@pytest.mark.parametrize("kind", buffs.EFFECTS)
def test_an_effect_wears_off_and_a_second_dose_replaces_the_first(kind):
    game = DrawnFloor("@.")
    kind().start(game.hero)
    game.wait(1)
    kind().start(game.hero)
    assert effects(game.hero) == [kind.name]
    assert game.stats()[kind.name] == 1
    start = game.hero.time
    while game.hero.buffs:
        game.wait(1)
    assert abs(game.hero.time - start - 1000 * kind.duration) < 1000


@pytest.mark.parametrize(("kind", "damage"), [(buffs.Poison, [1] * 6), (buffs.Burning, [2] * 4)])
def test_poison_and_fire_hurt_each_turn(kind, damage):
    game = DrawnFloor("@.")
    kind().start(game.hero)
    assert wounds(game.wait(10), game.hero) == damage


def test_regeneration_heals_each_turn():
    game = DrawnFloor("@.")
    game.hero.health = 1
    buffs.Regeneration().start(game.hero)
    game.wait(3)
    assert game.hero.health == 7


def test_a_ward_takes_damage_until_it_is_used_up():
    game = DrawnFloor("@.")
    buffs.Ward(5).start(game.hero)
    for health, left in ((24, ["ward"]), (23, [])):
        game.hero.suffer(Injured(game.hero, game.hero, 3))
        assert (game.hero.health, effects(game.hero)) == (health, left)


def test_the_invisible_are_left_alone_until_they_strike():
    game = duel("@r")
    buffs.Invisibility().start(game.hero)
    assert wounds(game.wait(3), game.hero) == []
    assert game.mob.state.name == "wandering"
    assert wounds(game.press("R"), game.hero) == [1]
    assert effects(game.hero) == []


def test_an_effect_goes_down_the_stairs_and_runs_out_there():
    game = DrawnFloor("@>")
    buffs.Poison().start(game.hero)
    events = game.press(".R" + "." * 6)
    assert game.floor == 2
    assert len([e for e in of_type(events, Injured) if e.source.name == "poison"]) == 6


def test_wounds_close_while_there_is_food():
    game = DrawnFloor("@.")
    game.hero.health = 1
    game.wait(100)
    assert (game.hero.health, game.hero.food) == (13, 500)


def test_waiting_ends_in_starvation():
    game = DrawnFloor("@.")
    told = [event.describe() for event in game.wait(600 + 3 * 24)]
    assert told[:2] == ["The ninja is hungry.", "The ninja is starving."]
    assert told[-1] == "The ninja dies, killed by the hunger."
    assert game.info()["outcome"] == "died"


@pytest.mark.parametrize(("before", "after"), [(0, 349), (500, 599)])
def test_a_rice_ball_fills_the_stomach_no_more_than_it_holds(before, after):
    game = DrawnFloor("@.")
    game.hero.food = before
    assert isinstance(game.hero.backpack.slots[3], RiceBall)
    game.do("use 3")
    assert (game.hero.food, game.hero.backpack.slots[3]) == (after, None)
    assert game.achieved("eat")


def test_the_tortoise_ring_halves_hunger():
    game = DrawnFloor("@.")
    game.use(TortoiseRing())
    game.wait(19)
    assert game.hero.food == 590


def test_water_soaks_and_puts_out_fire():
    game = DrawnFloor("@~")
    buffs.Burning().start(game.hero)
    assert wounds(game.press("R"), game.hero) == []
    assert (effects(game.hero), game.hero.noise()) == (["soaked"], 2)
    assert game.achieved("wade")


def test_whoever_stays_in_water_never_catches_fire():
    game = DrawnFloor("@~f").toughen()
    game.press("R.....")
    game.mob.hunt()
    assert wounds(game.wait(1), game.hero) == [3]
    assert effects(game.hero) == []


@pytest.mark.parametrize("sign", '"+')
def test_grass_and_doors_hide_what_is_behind(sign):
    game = DrawnFloor(f"@{sign}.r")
    assert not game.dungeon.in_sight(game.mob)
    game.press("R")
    assert game.dungeon.in_sight(game.mob)


def test_a_step_flattens_grass_and_its_dew_may_heal():
    game = DrawnFloor('@"".')
    game.hero.health = 10
    game.press("R")
    game.load(odds=0.2)
    game.press("RR")
    game.shows("...@")
    assert game.hero.health == 11


def test_spikes_hurt_and_a_vent_poisons():
    game = DrawnFloor("@^:")
    assert wounds(game.press("RR"), game.hero) == [4, 1]
    assert effects(game.hero) == ["poison"]


def test_even_a_hasted_ninja_takes_the_stairs_at_once():
    game = DrawnFloor("@.>.")
    buffs.Haste().start(game.hero)
    game.press("RR")
    assert game.floor == 2
