import math

import gymnasium as gym
import pygame
import pytest

from maps import DrawnGame
from ninja_env import SettingError
from ninja_env.episodes.keyboard import KeyboardPlay, play
from ninja_env.ui import FocusChanged, KeyPressed, KeyReleased

HALL = """
    ##############
    #@..........>#
    #............#
    ##############
"""
TICK = 0.1


class Desk:
    """A game on a drawn map, with a keyboard and a clock that moves only when told to."""

    def __init__(self, level, **rules):
        self.now = 0.0
        self.env = gym.make("Ninja/Maze-v0", render_mode="human", **rules)
        self.env.unwrapped.game = self.game = DrawnGame(level, **rules)
        self.play = KeyboardPlay(self.env, 5, lambda: self.now)

    def tap(self, *keys):
        for key in keys:
            self.play.handle(KeyPressed(key))
            self.play.handle(KeyReleased(key))

    def wait(self, seconds):
        """Let time pass, waking whenever the loop would."""
        end = self.now + seconds + 1e-6
        while self.now + self.play.time_left() < end:
            self.now += self.play.time_left() + 1e-9
            self.play.advance()
        self.now = end

    @property
    def place(self):
        return tuple(self.game.dungeon.player.position)

    @property
    def banner(self):
        banner = self.play.overlay().banner
        return banner and banner.title


@pytest.fixture
def sit():
    desks = []

    def sit_down(level=HALL, **rules):
        desks.append(Desk(level, **rules))
        return desks[-1]

    yield sit_down
    for desk in desks:
        desk.env.close()


@pytest.fixture
def timed(sit):
    return sit(enemy_timer_ms=300)


def test_one_press_is_one_turn_at_once(sit):
    desk = sit()
    desk.tap("right", "down", "x", "p", "right", "up", "up", "left")
    assert (desk.place, desk.game.steps) == ((2, 1), 6)
    assert desk.play.time_left() == math.inf


def test_a_held_key_repeats_after_a_delay_until_released(sit):
    desk = sit()
    desk.play.handle(KeyPressed("right"))
    desk.wait(0.2)
    assert desk.game.steps == 1
    desk.wait(0.3)
    assert desk.game.steps == 4
    desk.play.handle(KeyReleased("right"))
    desk.wait(5)
    assert desk.game.steps == 4


def test_a_held_key_does_not_run_on_into_the_next_maze(sit):
    desk = sit()
    desk.play.handle(KeyPressed("right"))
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
    assert "brute" in desk.play.overlay().banner.text
    desk.tap("r")
    assert (desk.banner, desk.game.steps, desk.game.seed) == (None, 0, seed)


def test_there_is_no_step_limit(sit):
    desk = sit()
    limit = desk.env.spec.max_episode_steps
    desk.game.steps = limit - 1
    desk.tap("up", "up")
    assert (desk.banner, desk.game.steps) == (None, limit + 1)


def test_the_clock_drives_a_timed_game(sit):
    desk = sit("######\n#@.g>#\n######", enemy_timer_ms=300)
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
    timed.play.handle(KeyPressed("right"))
    timed.wait(2 * TICK)
    assert timed.place == (2, 1)
    timed.wait(3 * TICK)
    assert timed.place == (5, 1)


@pytest.mark.parametrize(
    ("stop", "go"),
    [
        (KeyPressed("p"), KeyPressed("p")),
        (KeyPressed("space"), KeyPressed("space")),
        (FocusChanged(False), FocusChanged(True)),
    ],
)
def test_the_clock_stops_and_does_not_catch_up(timed, stop, go):
    timed.tap("right")
    timed.play.handle(stop)
    timed.wait(60)
    assert (timed.banner, timed.game.steps, timed.play.time_left()) == ("Paused", 0, math.inf)
    timed.play.handle(go)
    timed.wait(3 * TICK)
    assert (timed.banner, timed.game.steps, timed.place) == (None, 3, (2, 1))


def test_a_pause_outlasts_a_return_of_focus_and_ignores_arrows(timed):
    timed.tap("p", "right")
    timed.play.handle(FocusChanged(False))
    timed.play.handle(FocusChanged(True))
    timed.wait(1)
    assert timed.game.steps == 0
    timed.tap("p")
    timed.wait(TICK)
    assert (timed.game.steps, timed.place) == (1, (1, 1))


def test_a_stall_costs_one_tick_and_slight_lateness_does_not_drift(timed):
    timed.now += 30
    for _ in range(3):
        timed.play.advance()
    assert timed.game.steps == 1
    timed.now += TICK + 0.02
    timed.play.advance()
    assert timed.play.time_left() == pytest.approx(TICK - 0.02)


def test_play_reads_the_windows_keys_until_escape():
    env = gym.make("Ninja/Maze-v0", render_mode="human")
    panel = env.unwrapped.renderer.panel
    for key in (pygame.K_UP, pygame.K_DOWN, pygame.K_ESCAPE, pygame.K_UP):
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=key, mod=0))
    play(env, seed=9)
    game = env.unwrapped.game
    assert (game.seed, game.steps, panel.closed) == (9, 2, True)


def test_play_needs_a_human_env():
    with pytest.raises(SettingError, match='render_mode="human"'):
        play(gym.make("Ninja/Maze-v0"))
