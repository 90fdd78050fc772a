"""The maze's rules, as maps and key presses. Beyond a map's edge is wall."""

import math

import pytest

from homebrew import LoadedDice
from maps import DrawnGame, assert_consistent, of_type
from ninja_env.engine import TrapTile
from ninja_env.engine.events import Attacked, Died, Escaped, Healed, Missed, PickedUp, Trapped
from ninja_env.engine.runtime.actor import TICK_MS
from ninja_env.games.maze import Armour, Blade, Brute, Guard, Hound, Ninja, Potion

KINDS = [Guard, Hound, Brute]


def tough(*creatures):
    for creature in creatures:
        creature.health = creature.max_health = 10**6


@pytest.mark.parametrize(
    ("key", "after"),
    [
        ("U", ".@.\n...\n..>"),
        ("D", "...\n...\n.@>"),
        ("L", "...\n@..\n..>"),
        ("R", "...\n..@\n..>"),
    ],
)
def test_each_key_moves_one_cell(key, after):
    game = DrawnGame("...\n.@.\n..>")
    assert game.press(key) == []
    game.shows(after)


@pytest.mark.parametrize("key", "UDL")
def test_a_bump_into_a_wall_or_the_edge_ends_the_turn(key):
    game = DrawnGame("#@...g>")
    assert game.action_masks() == [True] * 4
    game.press(key)
    game.shows("#@..g.>")


def test_the_ninja_starts_with_its_figures():
    ninja = DrawnGame("@>").dungeon.player
    assert ninja.health == ninja.max_health == Ninja.base_health
    assert (ninja.attack_power, ninja.defence) == (Ninja.base_attack, Ninja.base_defence)


def test_the_exit_wins_before_the_enemies_move():
    game = DrawnGame("@>h")
    (event,) = game.press("R")
    assert isinstance(event, Escaped)
    assert (game.over, game.won, game.info()["outcome"]) == (True, True, "won")
    game.shows(".@h")


def test_an_enemy_on_the_exit_wins_nothing_and_must_be_fought():
    game = DrawnGame("@>g")
    (guard,) = game.dungeon.enemies
    tough(guard)
    game.press("UR")
    game.shows("@g.")
    assert guard.health < guard.max_health
    assert not game.over


def test_no_health_left_loses_and_nobody_acts_after():
    game = DrawnGame("g@g>")
    game.dungeon.player.health = 1
    events = game.press("U")
    assert [type(event) for event in events] == [Attacked, Died]
    assert (game.over, game.won, game.info()["outcome"]) == (True, False, "died")
    assert game.dungeon.player.health == 0
    game.shows("g.g>")


class TestFighting:
    def test_the_ninja_strikes_first_and_neither_moves(self):
        game = DrawnGame("@g>")
        ninja, guard = game.dungeon.creatures
        tough(guard)
        blows = [(event.source, event.target, event.damage) for event in game.press("R")]
        assert blows == [(ninja, guard, Ninja.base_attack), (guard, ninja, Guard.base_attack)]
        assert guard.health == guard.max_health - Ninja.base_attack
        assert ninja.health == Ninja.base_health - Guard.base_attack
        game.shows("@g>")

    @pytest.mark.parametrize("kind", KINDS)
    def test_the_dead_leave_at_once_and_act_no_more(self, kind):
        game = DrawnGame(f"@{kind.sign}.>")
        ninja, enemy = game.dungeon.creatures
        tough(ninja)
        game.press("R" * (math.ceil(kind.base_health / Ninja.base_attack) - 1))
        hit, death = game.press("R")
        assert (hit.target, death.creature, death.killer) == (enemy, enemy, ninja)
        game.shows("@..>")
        assert game.press("RUU") == []
        game.shows(".@.>")
        assert game.dungeon.enemies == []

    def test_enemies_queue_and_do_not_fight_each_other(self):
        game = DrawnGame("@gg>")
        first, second = game.dungeon.enemies
        assert [event.source for event in game.press("U")] == [first]
        assert first.health == second.health == Guard.base_health
        game.shows("@gg>")

    def test_a_miss_does_no_damage(self):
        game = DrawnGame("@g>")
        ninja, guard = game.dungeon.creatures
        game.dungeon.dice = LoadedDice(True, False)
        miss, hit = game.press("R")
        assert (type(miss), miss.source, type(hit), hit.source) == (Missed, ninja, Attacked, guard)
        assert guard.health == Guard.base_health

    @pytest.mark.parametrize("miss_chance", [0.0, 0.2, 0.5, 1.0])
    def test_everyone_misses_at_the_same_rate(self, miss_chance):
        game = DrawnGame("#B##\nh@g>", miss_chance=miss_chance)
        tough(*game.dungeon.creatures)
        events = game.press("R" * 1500)
        for creature in game.dungeon.creatures:
            swings = [event for event in events if event.source is creature]
            spread = 4 * math.sqrt(miss_chance * (1 - miss_chance) / len(swings))
            rate = len(of_type(swings, Missed)) / len(swings)
            assert rate == pytest.approx(miss_chance, abs=spread)

    def test_a_hit_always_hurts(self):
        game = DrawnGame("@g>")
        game.dungeon.player.defence = 100
        assert [event.damage for event in game.press("U")] == [1]


class TestEnemies:
    @pytest.mark.parametrize(
        "frames",
        [
            ["@......g>", "@.....g.>", "@....g..>", "@...g...>"],
            ["@......h>", "@....h..>", "@..h....>", "@h......>"],
            ["@......B>", "@......B>", "@.....B.>", "@.....B.>", "@....B..>"],
        ],
        ids=["guard", "hound", "brute"],
    )
    def test_each_kind_has_its_own_pace(self, frames):
        game = DrawnGame(frames[0])
        for frame in frames[1:]:
            game.press("U")
            game.shows(frame)

    @pytest.mark.parametrize("kind", KINDS)
    def test_it_attacks_as_often_as_it_would_move(self, kind):
        game = DrawnGame(f"@{kind.sign}>")
        tough(game.dungeon.player)
        damage = [event.damage for event in game.press("UUUU")]
        assert damage == [kind.base_attack] * int(4 * kind.speed)

    def test_the_hound_is_frail_and_the_brute_hits_hard(self):
        assert Hound.base_health < Guard.base_health <= Brute.base_health
        assert Brute.base_attack > max(Guard.base_attack, Hound.base_attack)

    def test_running_escapes_a_guard_but_not_a_hound(self):
        assert DrawnGame("g@....>").press("RRR") == []
        assert len(of_type(DrawnGame("h@....>").press("RRR"), Attacked)) == 3

    def test_a_near_enemy_finds_its_way_round_a_wall(self):
        game = DrawnGame("""
            @#g>
            .#.#
            ...#
        """)
        game.press("UUUUU")
        game.shows("""
            @#.>
            g#.#
            ...#
        """)

    def test_a_far_enemy_heads_straight_and_is_stopped_by_a_wall(self):
        game = DrawnGame("""
            @.......#..g
            ...........>
        """)
        game.press("UUUU")
        game.shows("""
            @.......#g..
            ...........>
        """)


class TestTraps:
    def test_a_trap_hurts_once_for_each_entry(self):
        game = DrawnGame("@^.>")
        tough(game.dungeon.player)
        (event,) = game.press("R")
        assert (type(event), event.damage) == (Trapped, TrapTile.damage)
        assert game.press("UUR") == []
        game.shows(".^@>")
        assert len(game.press("L")) == 1
        assert game.dungeon.player.health == game.dungeon.player.max_health - 2 * TrapTile.damage

    def test_neither_armour_nor_luck_helps(self):
        game = DrawnGame("@^>", miss_chance=1.0)
        game.dungeon.player.defence = 100
        game.press("R")
        assert game.dungeon.player.health == Ninja.base_health - TrapTile.damage

    def test_a_trap_kills_before_the_enemies_move(self):
        game = DrawnGame("@^.g>")
        game.dungeon.player.health = TrapTile.damage
        assert isinstance(game.press("R")[-1].killer, TrapTile)
        assert game.info()["outcome"] == "died"
        game.shows(".^.g>")

    @pytest.mark.parametrize("timer", [None, 10, 300])
    @pytest.mark.parametrize("kind", KINDS)
    def test_every_enemy_pays_for_every_trap_however_fast(self, kind, timer):
        game = DrawnGame(f"@.^^.^{kind.sign}>", enemy_timer_ms=timer, miss_chance=1.0)
        (enemy,) = game.dungeon.enemies
        tough(enemy)
        sprung = of_type(game.press("U" * 40), Trapped)
        assert [event.source.x for event in sprung] == [5, 3, 2]
        assert enemy.health == enemy.max_health - 3 * TrapTile.damage

    def test_a_hound_dies_in_mid_stride(self):
        game = DrawnGame("@.^h>")
        game.dungeon.enemies[0].health = 1
        assert [type(event) for event in game.press("UU")] == [Trapped, Died]
        game.shows("@.^.>")
        assert_consistent(game.dungeon)

    def test_an_enemy_slain_on_a_trap_dies_only_once(self):
        game = DrawnGame("@^g>")
        game.dungeon.enemies[0].health = 1
        assert [type(event) for event in game.press("URU")] == [Attacked, Died]


class TestItems:
    @pytest.mark.parametrize("kind", [Potion, Blade, Armour])
    def test_an_item_is_picked_up_once_by_stepping_on_it(self, kind):
        game = DrawnGame(f"@{kind.sign}.>")
        (pickup,) = game.press("RLRR")
        assert (type(pickup), type(pickup.item)) == (PickedUp, kind)
        game.shows("..@>")

    @pytest.mark.parametrize("lost", [1, Potion.healing + 1])
    def test_a_potion_heals_up_to_the_maximum(self, lost):
        game = DrawnGame("@!>")
        ninja = game.dungeon.player
        tough(ninja)
        ninja.health -= lost
        (healed,) = of_type(game.press("R"), Healed)
        assert healed.amount == min(lost, Potion.healing)
        assert ninja.health == ninja.max_health - lost + healed.amount

    def test_blades_add_up(self):
        game = DrawnGame("@//..g>")
        game.press("RR")
        assert game.press("R")[0].damage == Ninja.base_attack + 2 * Blade.bonus

    def test_armour_softens_blows(self):
        (blow,) = of_type(DrawnGame("@[B>").press("RU"), Attacked)
        assert blow.damage == Brute.base_attack - Ninja.base_defence - Armour.bonus

    def test_enemies_walk_over_items(self):
        game = DrawnGame("@..!g>")
        assert game.press("U") == []
        game.shows("@..g.>")
        game.press("U")
        game.shows("@.g!.>")


class TestTimer:
    def test_it_adds_a_fifth_action_and_a_tick(self):
        timed, plain = DrawnGame("@>", enemy_timer_ms=300), DrawnGame("@>")
        assert timed.action_names() == ("up", "down", "left", "right", "wait")
        assert plain.action_names() == timed.action_names()[:4]
        assert (timed.tick_ms, plain.tick_ms) == (100, None)

    def test_enemies_come_for_one_who_stands_still(self):
        game = DrawnGame("@.g>", enemy_timer_ms=3 * TICK_MS)
        game.press("..")
        game.shows("@.g>")
        game.press(".")
        game.shows("@g.>")
        assert [len(game.press(key)) for key in "......"] == [0, 0, 1, 0, 0, 1]

    def test_key_presses_do_not_hurry_the_enemies(self):
        game = DrawnGame("@.......g>", enemy_timer_ms=3 * TICK_MS)
        game.press("RRR")
        game.shows("...@...g.>")

    @pytest.mark.parametrize("timer", [20, 100, 250, 1000])
    @pytest.mark.parametrize("kind", KINDS)
    def test_any_period_gives_its_share_of_blows(self, kind, timer):
        game = DrawnGame(f"@{kind.sign}>", enemy_timer_ms=timer, miss_chance=1.0)
        assert len(game.press("." * 40)) == 40 * TICK_MS / timer * kind.speed

    def test_the_phase_is_observable(self):
        game = DrawnGame("@>", enemy_timer_ms=4 * TICK_MS)
        phases = []
        for _ in range(6):
            phases.append(game.stats()["timer_phase"])
            game.press(".")
        assert phases == [0, 0.25, 0.5, 0.75, 0, 0.25]
        assert "timer_phase" not in DrawnGame("@>").stats()
