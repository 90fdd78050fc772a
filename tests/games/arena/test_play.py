"""The arena's rules, as maps and key presses. A key is a tick, and beyond a map's edge is wall."""

import itertools

import pytest

from arenas import DrawnArena, action
from maps import assert_consistent, of_type
from ninja_env.engine import LEFT, RIGHT
from ninja_env.engine.events import Announced, Died, Injured, Noted
from ninja_env.games.arena import Bat, Boar, Fireball, Ghoul

KINDS = [Ghoul, Bat, Boar]
PACES = [500, 400, 300]


def ticks_at_which(game, changes, ticks):
    """The ticks, counted from 1, after which ``changes()`` gives something new."""
    found = []
    for tick in range(1, ticks + 1):
        before = changes()
        game.wait(1)
        if changes() != before:
            found.append(tick)
    return found


def score(game, points):
    """Shoot ghouls that are put just right of the wizard."""
    events = []
    for _ in range(points):
        game.put(Ghoul(), game.wizard.x + 1)
        events += game.press(fire="R...")
    return events


@pytest.mark.parametrize(("move", "fire"), list(itertools.product("UDLR.", repeat=2)))
def test_each_hand_goes_its_own_way_in_the_same_tick(move, fire):
    ways = {"U": (0, -1), "D": (0, 1), "L": (-1, 0), "R": (1, 0), ".": (0, 0)}
    game = DrawnArena("....... " * 3 + "...@... " + "....... " * 3)
    game.press(move, fire)
    x, y = 3 + ways[move][0], 3 + ways[move][1]
    assert game.wizard.position == (x, y)
    flown = [] if fire == "." else [(x + 2 * ways[fire][0], y + 2 * ways[fire][1])]
    assert [fireball.position for fireball in game.dungeon.loose] == flown


def test_an_actions_number_and_name_are_its_move_and_its_fire():
    names = DrawnArena("@").action_names()
    assert len(set(names)) == 25
    assert (names[5 * LEFT + RIGHT], names[5 * LEFT + 4], names[24]) == (
        "left, fire right",
        "left",
        "wait",
    )


def test_the_wizard_steps_every_other_tick():
    game = DrawnArena("@....")
    for after in [".@...", ".@...", "..@..", "..@..", "...@."]:
        game.press("R")
        game.shows(after)


@pytest.mark.parametrize("barrier", "#+")
def test_a_wall_or_an_entrance_stops_the_wizard_and_costs_no_wait(barrier):
    game = DrawnArena(f"{barrier}@.")
    game.press("L")
    game.shows(f"{barrier}@.")
    game.press("R")
    game.shows(f"{barrier}.@")


def test_a_fireball_flies_two_cells_a_tick_until_a_wall():
    game = DrawnArena("@.....#.")
    game.press(fire="R")
    game.shows("@.*...#.")
    game.wait(1)
    game.shows("@...*.#.")
    assert game.wait(1) == []
    game.shows("@.....#.")


def test_a_held_trigger_fires_every_fourth_tick():
    game = DrawnArena("@" + "." * 19)
    game.press(fire="R" * 9)
    game.shows("@.*.......*.......*.")


def test_the_cooldown_covers_every_direction_and_a_shot_into_a_wall():
    game = DrawnArena("...@...")
    game.press(fire="ULRL")
    game.shows("...@...")
    game.press(fire="L")
    game.shows(".*.@...")


def test_a_fireball_takes_the_first_enemy_with_it_and_scores():
    game = DrawnArena("@..gg")
    events = game.press(fire="R.")
    game.shows("@...g")
    assert [(type(event), event.killer) for event in events] == [(Died, game.wizard)]
    assert game.score == 1


def test_a_pillar_shields_an_enemy():
    game = DrawnArena("@.#g")
    game.press(fire="R...")
    game.shows("@.#g")
    assert game.score == 0


def test_an_enemy_that_steps_into_a_fireball_dies():
    game = DrawnArena("@..g")
    game.put(Fireball(), 2).spend(10_000)
    game.wait(5)
    game.shows("@...")
    assert game.score == 1


def test_a_fireball_spares_the_wizard_and_other_fireballs():
    game = DrawnArena("....@.....")
    game.put(Fireball(LEFT), 7)
    assert game.press(fire="R.") == []
    game.shows("...*@...*.")


@pytest.mark.parametrize("pace", PACES)
@pytest.mark.parametrize("kind", KINDS)
def test_head_on_they_never_pass_through_each_other(kind, pace):
    """Over every gap, odd and even, and every phase of the enemy's steps."""
    for gap, phase, way in itertools.product(range(1, 10), range(0, pace, 25), (1, -1)):
        game = DrawnArena("." * 12 + "@" + "." * 12)
        game.dungeon.set_enemy_pace(pace)
        enemy = game.put(kind(), 12 + way * gap)
        enemy.time = phase
        game.press(fire="R" if way > 0 else "L")
        while enemy.alive:
            (fireball,) = game.dungeon.loose
            assert way * (enemy.x - fireball.x) > 0, (gap, phase)
            game.wait(1)
        assert (game.score, game.dungeon.loose, game.wizard.health) == (1, [], 3), (gap, phase)
        assert_consistent(game.dungeon)


def test_the_enemies_speed_up_at_5_and_at_15_points():
    game = DrawnArena("@.#g")
    caged = game.dungeon.enemies[0]
    paces, noted = [], []
    for point in range(1, 21):
        noted += [point] * len(of_type(score(game, 1), Noted))
        paces.append(caged.interval)
    assert paces == [500] * 4 + [400] * 10 + [300] * 6
    assert noted == [5, 15]


@pytest.mark.parametrize(("points", "ticks"), [(0, 5), (5, 4), (15, 3)])
def test_a_newcomer_walks_at_the_present_pace(points, ticks):
    game = DrawnArena("@" + "." * 9)
    score(game, points)
    ghoul = game.put(Ghoul(), 9)
    assert ticks_at_which(game, lambda: ghoul.x, 3 * ticks) == [ticks, 2 * ticks, 3 * ticks]


def test_a_ghoul_walks_round_a_pillar():
    game = DrawnArena("@#g ...")
    for after in ["@#.\n..g", "@#.\n.g.", "@#.\ng.."]:
        game.wait(5)
        game.shows(after)


def test_a_near_enemy_closes_the_rows_first_and_so_comes_along_the_wizards_row():
    game = DrawnArena("@... .... ...g")
    game.wait(10)
    game.shows("@..g\n....\n....")


def test_from_afar_an_enemy_finds_its_way_past_a_pillar_in_its_row():
    game = DrawnArena("............ @.........#g ............", lives=9)
    assert of_type(game.wait(120), Injured)


def test_a_bat_takes_three_steps_to_a_ghouls_two():
    game = DrawnArena("b.........@.........g")
    game.wait(20)
    game.shows("......b...@.....g....")


def test_a_boar_charges_along_an_open_line_and_pauses_before_its_touch():
    game = DrawnArena("@......p")
    boar = game.dungeon.enemies[0]
    assert boar.alert
    assert ticks_at_which(game, lambda: boar.x, 13) == [5, 6, 8, 9, 11, 13]
    game.shows("@p......")
    assert (boar.alert, game.wait(4)) == (False, [])
    assert of_type(game.wait(1), Injured)


@pytest.mark.parametrize("level", ["@#......p", "@.g.....p", "@........ ........p"])
def test_a_boar_with_no_open_line_only_walks(level):
    game = DrawnArena(level)
    boar = game.dungeon.enemies[-1]
    assert not boar.alert
    assert ticks_at_which(game, lambda: boar.position, 10) == [5, 10]


@pytest.mark.parametrize("kind", KINDS)
def test_a_touch_costs_one_life_and_the_enemy_stays(kind):
    game = DrawnArena(f"@{kind.sign}")
    (touch,) = game.wait(5)
    assert touch.describe() == f"The {kind.name} touches the wizard, who loses a life."
    assert (game.wizard.health, game.score) == (2, 0)
    game.shows(f"@{kind.sign}")


def test_walking_into_an_enemy_is_a_touch_too():
    game = DrawnArena("@g")
    game.press("RRR")
    game.shows("@g")
    assert game.wizard.health == 2


def test_a_touch_brings_a_second_and_a_half_of_safety_even_in_a_crowd():
    game = DrawnArena(".g. g@g .g.")
    assert ticks_at_which(game, lambda: game.wizard.health, 35) == [5, 20, 35]
    assert (game.over, game.won, game.info()["outcome"]) == (True, False, "died")


def test_the_wizard_can_shoot_while_safe():
    game = DrawnArena("@g")
    game.wait(5)
    game.press(fire="R")
    game.shows("@.")


def test_the_last_life_ends_the_game_before_that_ticks_shot():
    game = DrawnArena("@g", lives=1)
    game.press("R", "R")
    game.shows(".g")
    assert (game.over, game.won, game.score) == (True, False, 0)


def test_outlasting_the_last_timer_wins():
    game = DrawnArena("@", levels=2, seconds=3)
    game.wait(59)
    assert (game.over, game.time_left_ms, game.info()["levels_cleared"]) == (False, 100, 1)
    game.wait(1)
    assert (game.over, game.won, game.info()["levels_cleared"]) == (True, True, 2)


def test_a_death_in_the_last_tick_is_a_death():
    game = DrawnArena("@.g", levels=1, seconds=1, lives=1)
    game.wait(10)
    assert (game.over, game.won, game.info()["levels_cleared"]) == (True, False, 0)


def test_a_new_level_is_swept_clean_and_keeps_lives_safety_score_and_pace():
    game = DrawnArena("@........", seconds=3)
    score(game, 5)
    game.wait(8)
    game.put(Ghoul(), 1)
    game.press("R")
    game.put(Fireball(RIGHT), 3)
    game.wait(1)
    game.shows("@........")
    assert (game.dungeon.depth, game.time_left_ms) == (1, 3000)
    assert (game.wizard.health, game.score, game.dungeon.enemy_turn_ms) == (2, 5, 400)
    assert game.wizard.safety_left == 13
    game.wait(13)
    assert game.wizard.buffs == ()


def test_a_hit_in_a_levels_last_tick_counts_once():
    game = DrawnArena("@.", seconds=1)
    game.wait(9)
    game.put(Ghoul(), 1)
    events = game.press(fire="R..")
    assert [type(event) for event in events] == [Died, Announced]
    assert game.score == 1


def test_each_level_is_announced_with_its_new_kind():
    events = DrawnArena("@", seconds=1, levels=4).wait(39)
    assert [event.describe() for event in events] == [
        "Level 2 of 4. More enemies, and now bats.",
        "Level 3 of 4. More enemies, and now boars.",
        "Level 4 of 4. More enemies.",
    ]


def test_packs_come_through_the_entrances_and_grow_in_size_and_kinds():
    game = DrawnArena("@#" + "+" * 40, seconds=15)
    for pack, kinds in (2, {Ghoul}), (3, {Ghoul, Bat}), (4, {Ghoul, Bat, Boar}):
        dungeon = game.dungeon
        arrivals = ticks_at_which(game, lambda dungeon=dungeon: len(dungeon.enemies), 150)
        assert arrivals == [21, 45, 69, 93, 117, 141]
        assert len(dungeon.enemies) == pack * len(arrivals)
        assert {type(enemy) for enemy in dungeon.enemies} == kinds


def test_nobody_comes_through_an_entrance_that_is_taken():
    game = DrawnArena("@#+#+")
    game.put(Fireball(), 2).spend(10_000)
    game.wait(50)
    game.shows("@#*#g")
    assert (len(game.dungeon.enemies), game.score) == (1, 0)


def test_an_enemy_can_be_shot_in_its_entrance():
    game = DrawnArena("@.+")
    game.wait(21)
    game.shows("@.g")
    game.press(fire="R")
    game.shows("@.+")


@pytest.mark.parametrize(
    ("level", "move", "fire", "paid"),
    [
        ("@..", "R", "R", {}),
        ("@g", "", "R", {"kill": 0.05}),
        ("@g", "R", "", {"damage": -0.5}),
        ("g@g", "." * 35, "", {"damage": -1.5, "death": -0.5}),
        ("@", "." * 40, "", {"level": 0.5}),
        ("@", "." * 120, "", {"level": 1.5, "win": 1}),
    ],
)
def test_the_default_rewards(level, move, fire, paid):
    game = DrawnArena(level, seconds=4)
    game.press(move, fire)
    assert {name: total for name, total in game.ledger.totals().items() if total} == paid


def test_a_steps_reward_is_the_sum_of_its_terms_at_the_users_weights():
    game = DrawnArena("g@g", rewards={"kill": 2, "step": 0.25, "damage": -8})
    assert game.step(action("L", "R")) == 2 + 0.25 - 8


def test_the_stats():
    game = DrawnArena("..... ..... .g@.. ..... ....b", seconds=10, lives=4)
    game.press("LU", ".U")
    assert game.stats() == pytest.approx(
        {
            "lives": 3 / 4,
            "time_left": 0.98,
            "level": 1 / 8,
            "enemy_speed": 300 / 500,
            "step_wait": 100 / 400,
            "fire_wait": 300 / 400,
            "safety": 13 / 15,
            "centre_east": 0,
            "centre_south": 2 / 5,
            "enemy_east": -1 / 5,
            "enemy_south": 1 / 5,
        }
    )


def test_with_no_enemy_its_offset_is_zero():
    stats = DrawnArena("@.. ... ...").stats()
    assert (stats["enemy_east"], stats["enemy_south"], stats["centre_east"]) == (0, 0, 2 / 3)
