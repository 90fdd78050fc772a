"""Arena's keys: the arrows move, and the keys in the places of W, A, S and D shoot."""

import gymnasium as gym
import pygame
import pytest

from arenas import ARENA, DrawnArena, action
from ninja_env.ui.data.inputs import FocusChanged, KeyPressed, KeyReleased
from sessions import open_play

FIELD = "............. " * 6 + "......@...... " + "............. " * 6
PLACES = [pygame.KSCAN_W, pygame.KSCAN_A, pygame.KSCAN_S, pygame.KSCAN_D]


class Desk:
    """A game on open ground, with a keyboard and a clock that moves only when told to."""

    def __init__(self):
        self.now = 0.0
        self.env = gym.make(ARENA, render_mode="human")
        self.env.unwrapped.game = self.game = DrawnArena(FIELD)
        self.panel = self.env.unwrapped.renderer.panel
        self.play = open_play(self.env, 5, lambda: self.now)
        self.tap("return")

    def hold(self, *keys):
        for key in keys:
            self.play.handle(KeyPressed(key, key if len(key) == 1 else ""))

    def release(self, *keys):
        for key in keys:
            self.play.handle(KeyReleased(key, key if len(key) == 1 else ""))

    def tap(self, *keys):
        self.hold(*keys)
        self.release(*keys)

    def strike(self, letter, scancode):
        """Tap a key as SDL reports it: the layout's letter, and the key's place."""
        self.panel.wait(0)
        for kind in pygame.KEYDOWN, pygame.KEYUP:
            pygame.event.post(pygame.Event(kind, key=ord(letter), scancode=scancode, mod=0))
        for happening in self.panel.wait(5):
            self.play.handle(happening)

    def ticks(self, count):
        """Let so many tenths of a second pass, and give what each hand did in their steps."""
        hands, wizard = ["", ""], self.game.wizard
        for _ in range(count):
            steps = self.game.steps
            self.now += 0.1 + 1e-9
            self.play.advance()
            if self.game.steps > steps:
                hands = [hands[0] + "UDLR."[wizard.intent], hands[1] + "UDLR."[wizard.aim]]
        return tuple(hands)


@pytest.fixture
def desk():
    desk = Desk()
    yield desk
    desk.env.close()


def test_the_clock_plays_with_no_key_and_a_key_does_not_hurry_it(desk):
    assert desk.ticks(3) == ("...", "...")
    desk.tap("left", "w")
    assert desk.game.steps == 3


def test_both_hands_work_at_once_for_as_long_as_they_are_held(desk):
    desk.hold("right", "w")
    assert desk.ticks(6) == ("R.R.R.", "U...U.")
    desk.release("w")
    assert desk.ticks(4) == ("R.R.", "....")
    desk.release("right")
    assert desk.ticks(2) == ("..", "..")
    assert desk.game.wizard.position == (11, 6)


def test_the_newest_held_key_counts_and_then_the_older_one_again(desk):
    desk.hold("right", "up", "a", "s")
    assert desk.ticks(4) == ("U.U.", "D...")
    desk.release("up", "s")
    assert desk.ticks(4) == ("R.R.", "L...")


def test_a_tap_is_kept_through_the_wait_and_played_once(desk):
    desk.tap("left", "d")
    assert desk.ticks(1) == ("L", "R")
    desk.tap("down", "a")
    assert desk.ticks(8) == (".D......", "...L....")


@pytest.mark.parametrize(
    "letters", ["wasd", "zqsd", ",aoe", "wars"], ids=["QWERTY", "AZERTY", "Dvorak", "Colemak"]
)
def test_the_shooting_keys_go_by_place_whatever_their_letters_mean(desk, letters):
    for letter, scancode, way in zip(letters, PLACES, "ULDR", strict=True):
        desk.strike(letter, scancode)
        assert desk.ticks(4) == ("....", f"{way}...")
    assert (desk.game.steps, desk.play.app.preferences.settings.agent_view) == (16, False)


@pytest.mark.parametrize(
    ("letter", "scancode"), [("w", pygame.KSCAN_Z), ("s", pygame.KSCAN_SEMICOLON)]
)
def test_a_shooting_letter_in_another_place_does_not_shoot(desk, letter, scancode):
    desk.strike(letter, scancode)
    assert desk.ticks(1) == (".", ".")


def test_the_other_keys_go_by_letter(desk):
    desk.strike("p", pygame.KSCAN_R)  # as on Dvorak
    assert desk.play.overlay().menu.title == "Paused"


@pytest.mark.parametrize(
    ("stop", "go"),
    [(KeyPressed("p"),) * 2, (KeyPressed("h"),) * 2, (FocusChanged(False), FocusChanged(True))],
    ids=["pause", "help", "focus"],
)
def test_a_pause_stops_the_timer_and_lets_go_of_the_keys(desk, stop, go):
    desk.hold("right", "w")
    desk.ticks(1)
    desk.play.handle(stop)
    assert desk.ticks(50) == ("", "")
    desk.play.handle(go)
    assert desk.ticks(5) == (".....", ".....")
    assert desk.game.time_left_ms == 29_400


def test_keys_in_the_pause_menu_do_not_reach_the_wizard(desk):
    desk.tap("p", "down", "w", "p")
    assert desk.ticks(2) == ("..", "..")


def test_a_held_key_does_not_run_on_into_a_retry(desk):
    desk.hold("right", "w")
    desk.ticks(3)
    desk.tap("r", "y", "return")
    assert desk.ticks(2) == ("..", "..")
    assert desk.game.steps == 2


def test_the_keeper_gets_both_hands_as_one_action(desk):
    kept = []
    desk.play = open_play(desk.env, 5, lambda: desk.now, keep=lambda *game: kept.append(game))
    desk.tap("left", "w")
    desk.ticks(2)
    desk.play.finish()
    assert kept == [(5, [action("L", "U"), action()])]


def test_the_sidebar_lists_both_hands(desk):
    assert [hint.key for hint in desk.play.overlay().keys[:2]] == ["Arrows", "W A S D"]
