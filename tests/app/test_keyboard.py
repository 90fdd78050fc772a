import math

import gymnasium as gym
import numpy as np
import pygame
import pytest

from maps import DrawnGame
from ninja_env import SettingError
from ninja_env.app.preferences import Settings
from ninja_env.episodes import play
from ninja_env.ui import FocusChanged, KeyPressed, KeyReleased, Pointed, Row, Scrolled
from sessions import Desk, open_play, shown_after

HALL = """
    ##############
    #@..........>#
    #............#
    ##############
"""
TICK = 0.1


class MazeDesk(Desk):
    """A game on a drawn map."""

    def __init__(self, level, **rules):
        self.env = gym.make("Ninja/Maze-v0", render_mode="human", **rules)
        self.env.unwrapped.game = self.game = DrawnGame(level, **rules)
        self.driver = open_play(self.env, 5, self.clock)

    @property
    def place(self):
        return tuple(self.game.dungeon.player.position)

    @property
    def banner(self):
        shown = self.overlay.menu or self.overlay.banner
        return shown and shown.title


@pytest.fixture
def sit():
    desks = []

    def sit_down(level=HALL, **rules):
        desks.append(MazeDesk(level, **rules))
        return desks[-1]

    yield sit_down
    for desk in desks:
        desk.env.close()


@pytest.fixture
def timed(sit):
    desk = sit(enemy_timer_ms=300)
    desk.tap("return")
    return desk


def test_one_press_is_one_turn_at_once(sit):
    desk = sit()
    desk.tap("right", "down", "x", "right", "up", "up", "left")
    assert (desk.place, desk.game.steps) == ((2, 1), 6)
    assert desk.driver.time_left() == math.inf


def test_a_held_key_repeats_after_a_delay_until_released(sit):
    desk = sit()
    desk.driver.handle(KeyPressed("right"))
    desk.wait(0.2)
    assert desk.game.steps == 1
    desk.wait(0.3)
    assert desk.game.steps == 4
    desk.driver.handle(KeyReleased("right"))
    desk.wait(5)
    assert desk.game.steps == 4


def test_a_held_key_does_not_run_on_into_the_next_maze(sit):
    desk = sit()
    desk.driver.handle(KeyPressed("right"))
    desk.wait(5)
    assert desk.banner == "Victory!"
    desk.tap("n")
    desk.wait(5)
    assert desk.game.steps == 0


def test_after_a_win_arrows_do_nothing_and_enter_starts_a_new_maze(sit):
    desk = sit("#####\n#@.>#\n#####")
    desk.tap("return", "right", "right", "left")
    assert (desk.banner, desk.game.steps, desk.game.seed) == ("Victory!", 2, 5)
    desk.tap("return")
    assert (desk.banner, desk.game.steps) == (None, 0)
    assert desk.game.seed != 5


def test_a_loss_names_the_killer_and_retry_keeps_the_seed(sit):
    desk = sit("#####\n#@B>#\n#####")
    desk.tap("n")
    seed = desk.game.seed
    desk.tap(*["up"] * 100)
    assert desk.banner == "Defeat"
    assert "brute" in desk.overlay.banner.text
    desk.tap("r")
    assert (desk.banner, desk.game.steps, desk.game.seed) == (None, 0, seed)


@pytest.mark.parametrize("key", ["escape", "n", "r"])
def test_a_game_is_thrown_away_only_after_a_yes(sit, key):
    desk = sit()
    desk.tap("right", key, "escape", key, "return", key, key, "escape" if key != "escape" else "")
    assert (desk.banner, desk.game.steps, desk.driver.leaving) == (None, 1, False)
    desk.tap(key, "y")
    assert desk.driver.leaving if key == "escape" else desk.game.steps == 0
    assert (desk.game.seed == 5) == (key != "n")
    assert desk.game.seed < 10**6


@pytest.mark.parametrize(
    ("keys", "seed"),
    [("return 0 4 x [2] 7 backspace", 42), ("2 " * 30, int("2" * 19))],
    ids=["typed", "too long"],
)
def test_the_pause_menu_takes_a_seed(sit, keys, seed):
    desk = sit()
    desk.tap("p")
    desk.choose("Play a seed")
    desk.tap(*keys.split(), "return")
    assert (desk.banner, desk.game.seed) == (None, seed)


def test_there_is_no_step_limit(sit):
    desk = sit()
    limit = desk.env.spec.max_episode_steps
    object.__setattr__(desk.game, "steps", limit - 1)
    desk.tap("up", "up")
    assert (desk.banner, desk.game.steps) == (None, limit + 1)


@pytest.mark.parametrize(("key", "place"), [("right", (2, 1)), ("space", (1, 1))])
def test_a_timed_game_waits_for_the_first_key_and_so_does_its_retry(sit, key, place):
    desk = sit(enemy_timer_ms=300)
    for _ in range(2):
        desk.tap("h", "escape", "m")
        desk.wait(60)
        assert desk.game.steps == 0
        assert "real time" in desk.overlay.prompt
        desk.tap(key)
        desk.wait(2 * TICK)
        assert (desk.game.steps, desk.place, desk.overlay.prompt) == (2, place, "")
        desk.tap("r", "y")


def test_a_list_that_scrolls_keeps_still_under_the_pointer(sit):
    desk = sit()
    desk.tap("p", "down")
    menu = shown_after(desk.driver, Pointed(Row(5))).menu
    assert (menu.selected, menu.centre) == (5, 1)


def test_the_clock_drives_a_timed_game(sit):
    desk = sit("######\n#@.g>#\n######", enemy_timer_ms=300)
    desk.tap("return")
    desk.wait(10 * TICK)
    player = desk.game.dungeon.player
    assert (desk.game.steps, desk.place) == (10, (1, 1))
    assert player.health < player.max_health


def test_presses_between_ticks_are_all_played_in_order(timed):
    timed.tap("right", "down", "right", "up")
    places = [timed.place]
    for _ in range(5):
        timed.wait(TICK)
        places.append(timed.place)
    assert places == [(1, 1), (2, 1), (2, 2), (3, 2), (3, 1), (3, 1)]


def test_a_tap_that_spans_ticks_moves_once_and_a_held_key_moves_every_tick(timed):
    timed.driver.handle(KeyPressed("right"))
    timed.wait(2 * TICK)
    assert timed.place == (2, 1)
    timed.wait(3 * TICK)
    assert timed.place == (5, 1)


@pytest.mark.parametrize(
    ("stop", "go"),
    [
        (KeyPressed("p"), KeyPressed("p")),
        (KeyPressed("space"), KeyPressed("space")),
        (KeyPressed("p"), KeyPressed("escape")),
        (FocusChanged(False), FocusChanged(True)),
    ],
)
def test_the_clock_stops_and_does_not_catch_up(timed, stop, go):
    timed.tap("right")
    timed.driver.handle(stop)
    timed.wait(60)
    assert (timed.banner, timed.game.steps, timed.driver.time_left()) == ("Paused", 0, math.inf)
    timed.driver.handle(go)
    timed.wait(3 * TICK)
    assert (timed.banner, timed.game.steps, timed.place) == (None, 3, (2, 1))


def test_a_pause_outlasts_a_return_of_focus_and_ignores_arrows(timed):
    timed.tap("p", "right")
    timed.driver.handle(FocusChanged(False))
    timed.driver.handle(FocusChanged(True))
    timed.wait(1)
    assert timed.game.steps == 0
    timed.tap("p")
    timed.wait(TICK)
    assert (timed.game.steps, timed.place) == (1, (1, 1))


def test_a_stall_costs_one_tick_and_slight_lateness_does_not_drift(timed):
    timed.now += 30
    for _ in range(3):
        timed.driver.advance()
    assert timed.game.steps == 1
    timed.now += TICK + 0.02
    timed.driver.advance()
    assert timed.driver.time_left() == pytest.approx(TICK - 0.02)


def test_play_reads_the_windows_keys_until_escape():
    env = gym.make("Ninja/Maze-v0", render_mode="human")
    panel = env.unwrapped.renderer.panel
    for key in (pygame.K_UP, pygame.K_DOWN, pygame.K_ESCAPE, pygame.K_y, pygame.K_UP):
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key, mod=0))
    play(env, seed=9)
    game = env.unwrapped.game
    assert (game.seed, game.steps, panel.closed) == (9, 2, True)


def test_play_needs_a_human_env():
    with pytest.raises(SettingError, match='render_mode="human"'):
        play(gym.make("Ninja/Maze-v0"))


def test_the_pause_menu_changes_settings_by_key_and_by_mouse(sit):
    desk = sit()
    desk.tap("p", *["down"] * 4, "right", "right", "left", "down", "return")
    desk.choose("Minimap")
    assert desk.overlay.look == Settings(version=1, zoom=1, animation=False, minimap=False)
    assert (desk.banner, desk.game.steps) == ("Paused", 0)
    desk.driver.handle(Pointed(Row(0)))
    desk.tap("return", "right")
    assert (desk.banner, desk.place) == (None, (2, 1))


def test_the_pause_menu_retries_starts_anew_and_quits(sit):
    desk = sit()
    desk.tap("right", "p")
    desk.choose("Retry")
    desk.tap("y")
    assert (desk.banner, desk.game.steps, desk.game.seed) == (None, 0, 5)
    desk.tap("p")
    desk.choose("New game")
    assert desk.game.seed != 5
    desk.tap("p")
    desk.choose("Quit")
    assert desk.env.unwrapped.renderer.panel.closed


def test_help_lists_the_keys_stops_the_clock_and_closes_back_to_the_menu(timed):
    timed.tap("p")
    timed.choose("Help")
    assert {"Arrows", "O", "Esc"} <= {hint.key for hint in timed.overlay.help}
    timed.tap("escape")
    assert (timed.overlay.help, timed.banner) == (None, "Paused")
    timed.tap("escape", "h")
    timed.wait(1)
    assert timed.game.steps == 0


def test_zoom_has_limits_and_takes_no_turn(sit):
    desk = sit()
    desk.tap(*"=========")
    desk.driver.handle(Scrolled(-1))
    assert (desk.overlay.look.zoom, desk.game.steps) == (2, 0)


@pytest.mark.parametrize("obs_mode", ["grid", "flat", "pixels"])
def test_a_key_shows_what_the_agent_observes(obs_mode):
    with gym.make("Ninja/Maze-v0", render_mode="human", obs_mode=obs_mode, view=5) as env:
        driver = open_play(env, 3)
        assert driver.overlay().agent_view is None
        agent_view = shown_after(driver, KeyPressed("o")).agent_view
        x, y = env.unwrapped.dungeon.player.position
        assert agent_view.window == (x - 2, y - 2, 5, 5)
        if obs_mode == "pixels":
            assert np.array_equal(agent_view.picture, env.unwrapped.observe())
        else:
            assert np.argwhere(agent_view.planes["ninja"]).tolist() == [[2, 2]]
            assert agent_view.stats == pytest.approx(env.unwrapped.game.stats())
