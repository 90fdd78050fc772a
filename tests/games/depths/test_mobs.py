"""The states, each kind of mob, and the bosses."""

import pytest

from floors import DrawnFloor, effects, wounds
from maps import of_type, points
from ninja_env.engine.events import Launched
from ninja_env.games.depths import Boss
from ninja_env.games.depths.buffs import Haste, Poison, Slowness
from ninja_env.games.depths.items.rings import CatRing
from ninja_env.games.depths.items.wands import FrostWand
from ninja_env.games.depths.items.weapons import Katana
from ninja_env.games.depths.mobs.beasts import Rat
from ninja_env.games.depths.mobs.mob import WANDERING


def hunted(text, **options):
    game = DrawnFloor(text, **options).toughen()
    for mob in game.dungeon.enemies:
        mob.hunt()
    return game


def test_a_sleeper_can_be_sneaked_past():
    game = DrawnFloor("@.... ..r..")
    game.press("RRRR")
    game.shows("....@\n..r..")
    assert game.mob.asleep


@pytest.mark.parametrize(("text", "wakes"), [("@.r", True), ("@..r", False), ("@+r", False)])
def test_a_sleeper_wakes_the_sooner_the_nearer_and_only_in_sight(text, wakes):
    game = DrawnFloor(text)
    game.load(odds=0.15)
    game.wait(1)
    assert game.mob.alert == wakes


def test_the_cat_ring_lets_a_sleeper_lie():
    game = DrawnFloor("@r")
    game.load(odds=0.1)
    game.use(CatRing())
    assert (game.mob.asleep, game.hero.evasion()) == (True, 11)
    assert game.achieved("wear_ring")


def test_a_wanderer_roams_but_keeps_off_traps():
    game = DrawnFloor("@#^.r.:", seed=0)
    game.mob.state = WANDERING
    visited = set()
    for _ in range(80):
        game.wait(1)
        visited.add(game.mob.x)
    assert visited == {3, 4, 5}


def test_a_wanderer_hunts_what_it_sees():
    game = DrawnFloor("@...r")
    game.mob.state = WANDERING
    game.wait(3)
    game.shows("@.r..")
    assert game.mob.alert


def test_a_hunter_gives_up_after_eight_turns_without_sight():
    game = hunted("@#r")
    game.wait(8)
    assert game.mob.alert
    game.wait(1)
    assert game.mob.state.name == "wandering"


def test_a_frightened_mob_runs_for_a_while():
    game = DrawnFloor("@r...")
    game.mob.frighten()
    game.wait(15)
    game.shows("@...r")
    assert game.mob.state.name == "fleeing"
    game.wait(1)
    assert game.mob.state.name == "wandering"


def test_a_mob_is_tougher_below_its_first_floor():
    rat = Rat()
    rat.scale_to_floor(3)
    assert (rat.health, rat.attack_power, rat.worth) == (10, 8, 2)


@pytest.mark.parametrize(("sign", "blows"), [("r", 4), ("w", 8), ("o", 3), ("S", 2), ("R", 4)])
def test_each_kind_strikes_at_its_own_pace(sign, blows):
    game = hunted(f"@{sign}")
    assert len(wounds(game.wait(4), game.hero)) == blows


def test_a_monkey_takes_half_the_gold_runs_and_drops_it_when_killed():
    game = hunted("@m..")
    game.hero.gold = 41
    game.wait(3)
    game.shows("@..m")
    assert game.hero.gold == 21
    game.mob.health = 1
    game.do("aim 2 right")
    game.press("RRR")
    assert game.hero.gold == 41
    assert game.achieved("catch_thief")


def test_without_gold_a_monkey_takes_one_unworn_thing():
    game = hunted("@m")
    game.wait(5)
    assert [item.label() for item in game.mob.hoard] == ["shuriken"]
    assert game.hero.backpack.slots[2].quantity == 2


@pytest.mark.parametrize(
    ("sign", "odds", "expected"),
    [("c", 0.55, []), ("c", 0.45, ["poison"]), ("f", 0.55, ["burning"])],
)
def test_a_centipede_poisons_and_a_wisp_burns(sign, odds, expected):
    game = hunted(f"@{sign}")
    game.load(odds=odds)
    game.wait(1)
    assert effects(game.hero) == expected


def test_a_wisp_dodges_blows_but_not_bolts():
    game = hunted("@f")
    assert wounds(game.press("R"), game.mob) == []
    assert wounds(game.aim(FrostWand()), game.mob) == [3]


@pytest.mark.parametrize(("text", "damage"), [("@...a", [7]), ("@a", [2]), ("@.S.a", [])])
def test_an_archer_shoots_along_a_clear_line_and_is_feeble_up_close(text, damage):
    game = DrawnFloor(text)
    game.dungeon.enemies[-1].hunt()
    game.load(high=True)
    events = game.wait(1)
    assert wounds(events, game.hero) == damage
    assert len(of_type(events, Launched)) == (text == "@...a")


def test_a_cut_splits_an_ooze_and_shares_out_its_health_and_worth():
    game = hunted("@o.")
    game.press("R")
    game.shows("@oo")
    assert [(ooze.health, ooze.worth) for ooze in game.dungeon.enemies] == [(13, 2), (12, 2)]


def test_an_ooze_stays_whole_without_room_or_under_a_bolt():
    cornered, frozen = hunted("@o"), hunted("@o.")
    cornered.press("R")
    frozen.aim(FrostWand())
    assert [len(game.dungeon.enemies) for game in (cornered, frozen)] == [1, 1]


def test_a_ronins_armour_turns_weak_blows():
    game = hunted("@R")
    game.load(high=True)
    assert wounds(game.press("R"), game.mob) == [1]


def test_a_statue_is_passive_until_hurt_and_leaves_its_treasure():
    game = DrawnFloor("@S")
    game.load(odds=0)
    game.mob.hoard.append(Katana())
    assert game.wait(5) == []
    game.press("R")
    assert game.mob.alert
    game.mob.health = 1
    game.press("R")
    game.shows("@)")


@pytest.mark.parametrize(("text", "experience"), [("@.S", 5), ("@#S", 0)])
def test_a_death_gives_experience_only_if_it_is_seen(text, experience):
    game = DrawnFloor(text)
    game.mob.health = 1
    Poison().start(game.mob)
    game.wait(1)
    assert (game.dungeon.enemies, game.hero.experience) == ([], experience)


HALLS = {"toad": ("..... ..@.T ...._", "U", 30), "oni": ("..... ..@O. ...._", "L", 50)}


@pytest.mark.parametrize(
    ("name", "marked"), [("toad", ".....\n.x@xT\n...._"), ("oni", "..xxx\n..@Ox\n..xxx")]
)
def test_a_boss_marks_the_ground_a_move_before_its_heavy_blow(name, marked):
    text, _, damage = HALLS[name]
    game = DrawnFloor(text).toughen()
    assert wounds(game.wait(1), game.hero) == []
    game.shows(marked)
    assert wounds(game.wait(1), game.hero) == [damage]
    assert points(game.dungeon.to_text(), "x") == []
    assert not game.achieved("dodge_boss")


@pytest.mark.parametrize("name", HALLS)
@pytest.mark.parametrize(("own", "theirs"), [(None, None), (Slowness, None), (Slowness, Haste)])
def test_the_heavy_blow_can_be_dodged_however_slow_the_ninja_is(name, own, theirs):
    text, way_out, damage = HALLS[name]
    game = DrawnFloor(text).toughen()
    for kind, bearer in ((own, game.hero), (theirs, game.mob)):
        if kind:
            kind().start(bearer)
    assert damage not in wounds(game.press("." + way_out), game.hero)
    assert game.achieved("dodge_boss")


@pytest.mark.parametrize("text", ["@T", "@O"])
def test_a_boss_only_strikes_plainly_at_a_ninja_with_no_way_out(text):
    game = DrawnFloor(text).toughen()
    assert wounds(game.wait(3), game.hero) == [game.mob.base_least] * 3


def test_a_boss_holds_back_if_another_mob_takes_the_last_way_out():
    game = DrawnFloor("..@O").toughen()
    game.put(Rat(), 0).hunt()
    game.wait(1)
    game.shows(".r@O")
    assert game.mob.omens == []
    assert sorted(wounds(game.wait(1), game.hero)) == [1, 12]


def test_a_boss_rests_between_heavy_blows_and_knows_no_fear():
    game = DrawnFloor(".@O").toughen()
    game.mob.frighten()
    assert wounds(game.wait(7), game.hero) == [50, 12, 12, 12, 50]


def test_the_stairs_stay_shut_while_the_toad_lives():
    game = DrawnFloor("@_.+T", first_floor=5).toughen()
    game.press("RR")
    assert game.floor == 5
    game.mob.health = 1
    game.do("aim 2 right")
    game.shows(".>@+*")
    assert game.achieved("kill_toad")
    game.press("L")
    assert game.floor == 6


def test_killing_the_oni_wins():
    game = DrawnFloor("_.@O", first_floor=10).toughen()
    game.wait(1)
    game.mob.health = 1
    game.press("R")
    assert (game.info()["outcome"], game.ledger.totals()["win"]) == ("won", 2)
    assert game.achieved("kill_oni")


class Crab(Boss):
    name, sign, floors = "crab", "C", (2, 2)


class CrabFloor(DrawnFloor):
    pieces = (*DrawnFloor.pieces, Crab)


def test_a_users_boss_opens_the_stairs_too():
    game = CrabFloor("_@C")
    game.press("RL")
    assert game.floor == 2
