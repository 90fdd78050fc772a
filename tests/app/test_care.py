"""What keeps a newcomer from dying by accident: held keys, resting and clicks."""

import math

import pytest

from ninja_env.engine import STAY, Point
from ninja_env.engine.events import Warned
from ninja_env.envs import PRESETS
from ninja_env.games.depths.hero import HUNGRY
from ninja_env.games.depths.mobs.beasts import Rat
from ninja_env.games.depths.mobs.bosses import Toad
from ninja_env.ui import Clicked, KeyPressed, Screen, Tone, limit_sight
from sessions import Sitting

MAZE, DEPTHS = "Ninja/Maze-v0", "Ninja/Depths-v0"


@pytest.fixture
def depths():
    """The ninja alone on its floor."""
    with Sitting(DEPTHS, 1) as sitting:
        for enemy in sitting.game.dungeon.enemies:
            sitting.game.dungeon.remove(enemy)
        yield sitting


def put(sitting, enemy, east):
    dungeon = sitting.game.dungeon
    x, y = dungeon.player.position
    dungeon.place(enemy, dungeon.grid.cell_at((x + east, y)))
    dungeon.look()
    enemy.hunt()


def hold(sitting, key):
    sitting.driver.handle(KeyPressed(key))
    sitting.wait(10)


def click(sitting, x, y):
    sitting.driver.handle(Clicked(Point(x, y)))
    sitting.wait(10)


def test_a_held_key_stops_at_the_first_wound_and_goes_on_when_pressed_again():
    with Sitting(MAZE, 0, level="#>.......^....@#") as sitting:
        player = sitting.game.dungeon.player
        hold(sitting, "left")
        assert (player.x, player.health) == (9, player.max_health - 4)
        hold(sitting, "left")
        assert sitting.game.won


def test_a_held_key_does_not_walk_the_ninja_to_its_death():
    with Sitting(MAZE, 20) as sitting:
        hold(sitting, "left")
        assert not sitting.game.over
        assert sitting.driver.time_left() == math.inf


def test_in_real_time_a_held_key_goes_on():
    with Sitting("Ninja/Timed-v0", 0, level="#>.......^....@#") as sitting:
        hold(sitting, "left")
        assert sitting.game.won


def test_holding_space_beside_a_rat_is_one_turn(depths):
    put(depths, Rat(), 1)
    hold(depths, "space")
    assert depths.game.steps == 1


@pytest.mark.parametrize("is_limited", [False, True])
def test_a_bosss_warning_stops_a_held_key_and_stands_out(depths, is_limited):
    if is_limited:
        limit_sight(depths.game, 4)
    put(depths, Toad(), 3)
    hold(depths, "space")
    game, screen, line = depths.game, Screen(), depths.panel.journal.lines[-1]
    assert (game.steps, line.text, line.tone) == (1, "The toad swells its throat!", Tone.WARNING)

    def red_on_the_map():
        frame, stage = screen.frame(game), screen.camera.stage
        part = frame[stage.top : stage.bottom, stage.left : stage.right]
        return (part == Tone.WARNING.value).all(axis=2).mean()

    assert red_on_the_map() > 0.03
    depths.tap("down")
    assert red_on_the_map() == 0


def test_resting_waits_until_the_ninja_is_healed(depths):
    hero = depths.game.hero
    hero.health -= 5
    hold(depths, "z")
    assert (hero.health, depths.log[-1]) == (hero.max_health, "You are at full health.")
    assert depths.driver._actions == [STAY] * 42


def test_hunger_ends_a_rest_and_starving_forbids_one(depths):
    hero = depths.game.hero
    hero.health, hero.food = 1, HUNGRY + 3
    hold(depths, "z")
    assert (depths.game.steps, type(depths.game.dungeon.events[-1])) == (3, Warned)
    hero.food = 0
    hold(depths, "z")
    assert (depths.game.steps, depths.log[-1]) == (3, "You cannot heal while you are starving.")


def test_a_hunter_ends_a_rest_and_forbids_the_next(depths):
    depths.game.hero.health = 5
    depths.tap("z")
    put(depths, Rat(), 4)
    depths.wait(10)
    hold(depths, "z")
    assert (depths.game.steps, depths.log[-1]) == (1, "You cannot rest while the rat hunts you.")
    assert depths.log[-2] == "You stop, since the rat hunts you."


@pytest.mark.parametrize("env_id", [each for each in PRESETS if each.startswith("Ninja/")])
def test_in_a_turn_based_game_every_click_acts_or_says_why_not(env_id):
    with Sitting(env_id, 1) as sitting:
        game = sitting.game
        if game.tick_ms is not None:
            return
        acted = 0
        for east, south in [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1), (2, 2), (-3, 1), (9, 9)]:
            x, y = game.dungeon.player.position
            x = min(max(x + east, 0), game.dungeon.width - 1)
            y = min(max(y + south, 0), game.dungeon.height - 1)
            steps = game.steps
            sitting.panel.journal.lines.clear()
            click(sitting, x, y)
            assert game.over or game.steps > steps or sitting.log
            acted += game.steps > steps
        assert acted


@pytest.mark.parametrize(
    ("x", "steps", "line"),
    [
        (0, 0, "The wall is in the way."),
        (1, 0, "You are there already."),
        (6, 0, "You see no clear way there. Click a nearer cell."),
        (4, 3, "The ninja steps on a trap and takes 4 damage."),
    ],
)
def test_what_a_click_does_in_a_maze(x, steps, line):
    with Sitting(MAZE, 0, level="#@..^..>#") as sitting:
        click(sitting, x, 0)
        assert (sitting.game.steps, sitting.log[-1]) == (steps, line)


def test_a_click_leads_off_a_trap():
    with Sitting(MAZE, 0, level="#@^....>#") as sitting:
        click(sitting, 2, 0)
        click(sitting, 5, 0)
        assert (sitting.game.steps, sitting.game.dungeon.player.x) == (4, 5)


def test_a_click_leads_off_a_bosss_warning(depths):
    put(depths, Toad(), 3)
    depths.tap("space")
    x, y = depths.game.hero.position
    click(depths, x, y + 1)
    assert (depths.game.hero.position, depths.game.hero.health) == ((x, y + 1), 24)


def test_a_click_on_an_enemy_is_one_attack():
    with Sitting(MAZE, 0, level="#@B>#", miss_chance=0) as sitting:
        click(sitting, 2, 0)
        assert (sitting.game.steps, sitting.game.dungeon.enemies[0].health) == (1, 4)


def test_a_click_in_the_dark_finds_no_way():
    with Sitting("Ninja/Rooms-v0", 1) as sitting:
        click(sitting, *sitting.game.subgoal().position)
        assert (sitting.game.steps, sitting.log[-1]) == (0, "You cannot see that place.")


@pytest.mark.parametrize(
    ("level", "x", "line"),
    [("#@.......B>#", 7, "You stop, since the"), ("#@.^...>#", 3, "The ninja steps on a trap")],
)
def test_a_walk_says_why_it_stops_unless_it_has_arrived(level, x, line):
    with Sitting(MAZE, 0, level=level) as sitting:
        click(sitting, x, 0)
        assert sitting.log[-1].startswith(line)
