"""Rewards, achievements, stats, hints, copies, and a user's own pieces."""

import io
import pickle

import gymnasium as gym
import pytest

from floors import DEPTHS, DrawnFloor, generated, wounds
from ninja_agents.baselines import DepthsPlanner
from ninja_env.engine import kinds_of
from ninja_env.engine.runtime.copying import clone
from ninja_env.engine.runtime.validation import SettingError
from ninja_env.games.depths import ACTIONS, DepthsGame, HealingPotion, Mob, Potion
from ninja_env.games.depths.buffs import Haste, Poison
from ninja_env.games.depths.items.armor import Frost
from ninja_env.games.depths.items.wands import FireWand
from ninja_env.games.depths.items.weapons import Tanto
from ninja_env.games.depths.mobs.bosses import Toad

COPIERS = {"clone": clone, "pickle": lambda game: pickle.loads(pickle.dumps(game))}


@pytest.mark.parametrize(
    ("text", "action", "reward"),
    [
        ("@.", "wait", 0),
        ("@.", "left", 0),
        ("@.", "right", 0.002),
        ("@^", "right", 0.002 - 4 * 0.004),
        ("@$", "right", 0.002 + 0.25),
        ("@>", "right", 0.002 + 0.25 + 0.25),
    ],
)
def test_a_steps_reward(text, action, reward):
    assert DrawnFloor(text).step(ACTIONS[action]) == pytest.approx(reward)


def test_the_terms_add_up_and_an_achievement_is_paid_once():
    game = DrawnFloor("@r$$^", rewards={"step": -1, "pickup": 3})
    game.mob.health = game.hero.health = 1
    game.press("RRRRR")
    assert game.ledger.totals() == pytest.approx(
        {"win": 0, "death": -0.2, "damage": -0.016, "step": -5, "kill": 0.02, "pickup": 6}
        | {"achievement": 0.75, "floor": 0, "explore": 0.008}
    )


def test_a_boss_s_wounds_pay_until_they_are_healed():
    game = DrawnFloor("@T.r", first_floor=5, rewards={"boss_damage": 1}).toughen()
    toad, rat = game.hero.dungeon.enemies
    game.hero.backpack.add(HealingPotion())
    Poison().start(rat)
    game.press("RRR")
    assert game.ledger.totals()["boss_damage"] == toad.max_health - toad.health > 0
    assert rat.health < rat.max_health
    game.do("aim 5 right")
    assert toad.health == toad.max_health
    assert "boss_damage" not in game.ledger.totals()


@pytest.mark.parametrize("floor", [2, 8])
def test_reaching_a_floor_counts_until_the_next_reset(floor):
    game = DrawnFloor("@>", first_floor=floor - 1)
    game.press("R")
    done = {name: score for name, score in game.named_scores().items() if score}
    assert done == {"depth": floor, f"achievement_reach_floor_{floor}": 1}
    game.reset(0)
    assert sum(game.named_scores().values()) == game.floor == floor - 1


def test_the_stats_show_the_ninja_and_the_backpack():
    game = DrawnFloor("@.>")
    game.hero.gold, game.hero.experience, game.hero.armor.glyph = 64, 3, Frost()
    game.give(FireWand())
    game.do("right", "drop 3")
    assert {name: value for name, value in game.stats().items() if value} == pytest.approx(
        {"health": 1, "max_health": 24 / 128, "food": 598 / 600, "rank": 1 / 32}
        | {"experience": 0.5, "gold": 1 / 16, "attack": 5 / 32, "defence": 1 / 32}
        | {"heading_east": 1, "floor": 0.1, "stairs_east": 1 / 31, "underfoot_kind": 27 / 64}
        | {"slot_0_kind": 1 / 64, "slot_0_amount": 1 / 16, "slot_0_worn": 1}
        | {"slot_1_kind": 6 / 64, "slot_1_amount": 2 / 16, "slot_1_worn": 1}
        | {"slot_2_kind": 14 / 64, "slot_2_amount": 3 / 16}
        | {"slot_4_kind": 28 / 64, "slot_4_amount": 1 / 16}
        | {"slot_5_kind": 15 / 64, "slot_5_amount": 3 / 16}
    )


@pytest.mark.parametrize(("text", "seen"), [("@..T", True), ("@.+T", False)])
def test_a_bosss_health_shows_only_in_sight(text, seen):
    game = DrawnFloor(text)
    assert (game.stats()["boss_health"], game.status().boss is not None) == (seen, seen)


@pytest.mark.parametrize(
    ("text", "prepare", "hint"),
    [
        ("@#r", lambda game: game.mob.hunt(), "Arrows move"),
        ("@.r", lambda game: game.mob.hunt(), "Walk into an enemy"),
        ("@.r", lambda game: None, "Sneak past"),
        ("@.S", lambda game: None, "F throws"),
        ("@..", lambda game: setattr(game.hero, "food", 150), "You are hungry"),
        ("@..", lambda game: setattr(game.hero, "health", 11), "Rest (Z)"),
        ("@..", lambda game: game.give(Tanto()), "You carry better gear"),
    ],
)
def test_a_hint_fits_the_moment(text, prepare, hint):
    game = DrawnFloor(text)
    prepare(game)
    assert game.status().hint.startswith(hint)


@pytest.mark.parametrize("keys", ["." * 12, "R"])
def test_hints_end_with_the_first_moves_or_the_first_floor(keys):
    game = DrawnFloor("@>")
    game.press(keys)
    assert not game.status().hint


@pytest.mark.parametrize("keywords", [{"first_floor": 0}, {"first_floor": 11}, {"sight": 1}])
def test_a_keyword_out_of_range_is_refused(keywords):
    with pytest.raises(SettingError, match=next(iter(keywords))):
        gym.make(DEPTHS, **keywords)


def trace(game, steps):
    planner = DepthsPlanner.__new__(DepthsPlanner)
    return [
        (game.step(planner.choose(game)), game.dungeon.known_text(), game.stats(), game.info())
        for _ in range(steps)
        if not game.over
    ]


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_plays_alike_across_a_change_of_floor(copier):
    game = DrawnFloor("@^>", seed=3)
    Haste().start(game.hero)
    game.press("R")
    before = copier(game)
    game.press("R")
    after = copier(game)
    before.press("R")
    assert game.floor == 2
    assert trace(game, 60) == trace(before, 60) == trace(after, 60)


def floors_held(game):
    held = set()

    class Counter(pickle.Pickler):
        def persistent_id(self, value):
            if type(value) is type(game.dungeon):
                held.add(id(value))

    Counter(io.BytesIO()).dump(game)
    return len(held)


def test_a_snapshot_holds_no_earlier_floor():
    game, planner = generated(1), DepthsPlanner.__new__(DepthsPlanner)
    game.hero.health = game.hero.max_health = 500
    for floor in (2, 3, 4):
        while game.floor < floor:
            game.step(planner.choose(game))
        game.step(ACTIONS["wait"])
        assert floors_held(clone(game)) == 1


class Leech(Mob):
    """Heals itself with every bite."""

    name, sign, floors = "leech", "l", (1, 4)
    base_health, base_attack = 8, 3

    def on_attack(self, defender):
        self.heal(2)


class Tonic(Potion):
    """Adds 5 to full health."""

    name, frequency = "tonic", 20

    def affect(self, creature):
        creature.max_health += 5


class Marsh(DepthsGame):
    pieces = (*DepthsGame.pieces, Leech, Tonic)


class DrawnMarsh(DrawnFloor):
    pieces = Marsh.pieces


def test_a_users_pieces_spawn_on_their_floors_and_only_in_that_game():
    def found(**options):
        dungeons = [generated(seed, **options).dungeon for seed in range(5)]
        return {type(each) for one in dungeons for each in (*one.enemies, *one.loose)}

    assert found(kind=Marsh) >= {Leech, Tonic}
    assert Leech not in found(kind=Marsh, first_floor=5)
    assert not found() & {Leech, Tonic}
    assert set(kinds_of(Marsh).planes) - set(kinds_of(DepthsGame).planes) == {"leech"}


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_users_pieces_act_and_survive_copying(copier):
    game = DrawnMarsh("@l")
    game.give(Tonic(), 2)
    game.mob.health = 3
    game.mob.hunt()
    game = copier(game)
    assert wounds(game.do("use 5"), game.hero) == [1]
    assert (game.hero.max_health, game.mob.health) == (29, 5)
    assert game.stats()["slot_5_kind"] == 30 / 64


def test_a_gap_in_the_bag_shows_as_zeros_in_both_forms_of_the_stats():
    env = gym.make(DEPTHS).unwrapped
    env.reset(seed=0)
    obs = env.step(ACTIONS["drop 2"])[0]
    stats = env.game.stats()
    assert obs["stats"].tolist() == pytest.approx(list(stats.values()))
    assert [stats[f"slot_{n}_kind"] > 0 for n in range(6)] == [1, 1, 0, 1, 1, 0]


def test_the_bag_belongs_to_the_floor_that_the_ninja_is_on():
    game = DrawnFloor("@>")
    game.press("R")
    assert game.floor == 2
    assert [item.dungeon for item in game.hero.items_taken_along()] == [game.dungeon] * 5


def test_a_boss_that_arrives_later_is_seen():
    game = DrawnFloor("@...>")
    assert game.stats()["boss_health"] == 0
    toad = game.put(Toad(), 2)
    assert game.dungeon.first_in_sight(Mob) is toad
    assert game.stats()["boss_health"] == 1
