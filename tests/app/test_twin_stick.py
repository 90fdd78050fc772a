"""Arena's keys: the arrows move, and the keys in the places of W, A, S and D shoot."""

import gymnasium as gym
import pygame
import pytest

from arenas import ARENA, DrawnArena, action
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.ui.data.inputs import FocusChanged, KeyPressed, KeyReleased

FIELD = "............. " * 6 + "......@...... " + "............. " * 6
PLACES = [pygame.KSCAN_W, pygame.KSCAN_A, pygame.KSCAN_S, pygame.KSCAN_D]


class SchemeContext:
    """A game on open ground, with a keyboard and a clock that moves only when told to."""

    def __init__(self):
        self.now = 0.0
        self.env = gym.make(ARENA, render_mode="human")
        self.env.unwrapped.game = self.game = DrawnArena(FIELD)
        self.panel = self.env.unwrapped._renderer.panel
        self.play = KeyboardPlay(self.env, 5, lambda: self.now)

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
def context():
    context = SchemeContext()
    yield context
    context.env.close()


def test_the_clock_plays_with_no_key_and_a_key_does_not_hurry_it(context):
    assert context.ticks(3) == ("...", "...")
    context.tap("left", "w")
    assert context.game.steps == 3


def test_both_hands_work_at_once_for_as_long_as_they_are_held(context):
    context.hold("right", "w")
    assert context.ticks(6) == ("R.R.R.", "U...U.")
    context.release("w")
    assert context.ticks(4) == ("R.R.", "....")
    context.release("right")
    assert context.ticks(2) == ("..", "..")
    assert context.game.wizard.position == (11, 6)


def test_the_newest_held_key_counts_and_then_the_older_one_again(context):
    context.hold("right", "up", "a", "s")
    assert context.ticks(4) == ("U.U.", "D...")
    context.release("up", "s")
    assert context.ticks(4) == ("R.R.", "L...")


def test_a_tap_is_kept_through_the_wait_and_played_once(context):
    context.tap("left", "d")
    assert context.ticks(1) == ("L", "R")
    context.tap("down", "a")
    assert context.ticks(8) == (".D......", "...L....")


@pytest.mark.parametrize(
    "letters", ["wasd", "zqsd", ",aoe", "wars"], ids=["QWERTY", "AZERTY", "Dvorak", "Colemak"]
)
def test_the_shooting_keys_go_by_place_whatever_their_letters_mean(context, letters):
    for letter, scancode, way in zip(letters, PLACES, "ULDR", strict=True):
        context.strike(letter, scancode)
        assert context.ticks(4) == ("....", f"{way}...")
    assert (context.game.steps, context.play.preferences.shows_agent_view) == (16, False)


@pytest.mark.parametrize(
    ("letter", "scancode"), [("w", pygame.KSCAN_Z), ("s", pygame.KSCAN_SEMICOLON)]
)
def test_a_shooting_letter_in_another_place_does_not_shoot(context, letter, scancode):
    context.strike(letter, scancode)
    assert context.ticks(1) == (".", ".")


def test_the_other_keys_go_by_letter(context):
    context.strike("p", pygame.KSCAN_R)  # as on Dvorak
    assert context.play.overlay().menu.title == "Paused"


@pytest.mark.parametrize(
    ("stop", "go"),
    [(KeyPressed("p"),) * 2, (KeyPressed("h"),) * 2, (FocusChanged(False), FocusChanged(True))],
    ids=["pause", "help", "focus"],
)
def test_a_pause_stops_the_timer_and_lets_go_of_the_keys(context, stop, go):
    context.hold("right", "w")
    context.ticks(1)
    context.play.handle(stop)
    assert context.ticks(50) == ("", "")
    context.play.handle(go)
    assert context.ticks(5) == (".....", ".....")
    assert context.game.time_left_ms == 29_400


def test_keys_in_the_pause_menu_do_not_reach_the_wizard(context):
    context.tap("p", "down", "w", "p")
    assert context.ticks(2) == ("..", "..")


def test_a_held_key_does_not_run_on_into_a_retry(context):
    context.hold("right", "w")
    context.ticks(3)
    context.tap("r")
    assert context.ticks(2) == ("..", "..")
    assert context.game.steps == 2


def test_the_keeper_gets_both_hands_as_one_action(context):
    kept = []
    context.play = KeyboardPlay(
        context.env, 5, lambda: context.now, keep=lambda *game: kept.append(game)
    )
    context.tap("left", "w")
    context.ticks(2)
    context.play.finish()
    assert kept == [(5, [action("L", "U"), action()])]


def test_the_sidebar_lists_both_hands(context):
    assert [hint.key for hint in context.play.overlay().keys[:2]] == ["Arrows", "W A S D"]
