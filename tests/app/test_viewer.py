import math

import numpy as np
import pytest

from maps import DrawnGame
from ninja_env import SettingError
from ninja_env.app.stack import Bookmark
from ninja_env.app.viewer import Viewer
from ninja_env.engine import DOWN, RIGHT, UP
from ninja_env.replays import films
from ninja_env.replays.films import (
    Controller,
    Decision,
    agent_controller,
    replay_controller,
)
from ninja_env.replays.pictures import FRAME_MS
from ninja_env.replays.setups import make_env
from ninja_env.ui.data.inputs import FocusChanged, KeyPressed, KeyReleased
from ninja_env.ui.screen import Screen
from sessions import Desk, app_of

HALL = """
    ##########################
    #@......................>#
    #........................#
    ##########################
"""
BRAWL = """
    ###########
    #@.!.g..h.#
    #^########>
    ###########
"""
BEAT = FRAME_MS / 1000


def always(action):
    return Controller("", lambda _: Decision(action))


class Counter:
    """A recurrent agent that walks right, and whose value is the count of its steps."""

    def __init__(self, action=RIGHT):
        self.action = action
        self.calls = []

    def seed(self, seed):
        self.calls.append(seed)

    def predict(self, obs, state, episode_start, deterministic):
        self.calls.append((state, bool(episode_start[0]), deterministic))
        return np.array(self.action), (state or 0) + 1

    def appraise(self, obs, state):
        return np.array([0.125, 0.125, 0.25, 0.5], np.float32), state or 0


class Seat(Desk):
    """A viewer of a drawn map."""

    def __init__(self, controller, level, limit, rules):
        self.kept = []
        self.env = make_env("Ninja/Maze-v0", {"max_episode_steps": limit, **rules}, "human")
        self.env.unwrapped.game = self.game = DrawnGame(level, **rules)
        if isinstance(controller, Counter):
            controller = agent_controller("counter", controller, self.env, deterministic=True)
        app, start = app_of(self.env, self.clock), Bookmark("Ninja/Maze-v0", 5, watched=0)
        self.driver = Viewer(app, self.env, controller, start, self.keep)
        app.open(self.driver)

    def keep(self, seed, actions):
        self.kept.append((seed, list(actions)))

    @property
    def moment(self):
        lines = self.env.unwrapped.renderer.panel.journal.lines
        return self.game.steps, Screen().frame(self.game, lines).tobytes()


@pytest.fixture
def sit():
    seats = []

    def sit_down(controller=None, level=HALL, limit=40, **rules):
        seats.append(Seat(controller or always(RIGHT), level, limit, rules))
        return seats[-1]

    yield sit_down
    for seat in seats:
        seat.env.close()


@pytest.mark.parametrize("key", ["p", "space"])
def test_it_plays_until_paused_and_does_not_catch_up(sit, key):
    seat = sit()
    seat.wait(3 * BEAT)
    seat.tap(key)
    seat.wait(60)
    assert (seat.game.steps, seat.driver.time_left()) == (3, math.inf)
    assert "paused" in seat.overlay.playback.pace
    seat.tap(key)
    seat.wait(2 * BEAT)
    assert seat.game.steps == 5


@pytest.mark.parametrize(
    ("keys", "pace", "beats", "steps"),
    [(["up"], "2x", 2, 4), (["up"] * 9, "8x", 2, 16), (["down"] * 9, "0.25x", 8, 2)],
)
def test_the_speed_changes_within_limits(sit, keys, pace, beats, steps):
    seat = sit()
    seat.tap(*keys)
    seat.wait(beats * BEAT)
    assert (seat.overlay.playback.pace, seat.game.steps) == (pace, steps)


def test_a_key_that_means_nothing_does_not_hold_up_the_next_step(sit):
    seat = sit()
    seat.wait(BEAT / 2)
    seat.tap("q")
    seat.wait(BEAT / 2)
    assert seat.game.steps == 1


def test_a_timed_game_is_shown_in_real_time(sit):
    seat = sit(enemy_timer_ms=300)
    seat.wait(1)
    assert seat.game.steps == 1000 // seat.game.tick_ms


def test_a_step_pauses_and_cannot_go_before_the_start(sit):
    seat = sit()
    seat.tap("left", "right", "right", "left")
    seat.wait(60)
    assert seat.game.steps == 1


@pytest.mark.parametrize("stop", [KeyReleased("right"), FocusChanged(False)])
def test_a_held_key_keeps_stepping(sit, stop):
    seat = sit()
    seat.driver.handle(KeyPressed("right"))
    seat.wait(0.5)
    seat.driver.handle(stop)
    seat.wait(60)
    assert seat.game.steps == 4


@pytest.mark.parametrize("snapshots", [2, films.MAX_SNAPSHOTS])
def test_going_back_and_forth_shows_the_same_moments(sit, monkeypatch, capsys, snapshots):
    monkeypatch.setattr(films, "MAX_SNAPSHOTS", snapshots)
    seat = sit(level=BRAWL, limit=10, miss_chance=0.5)
    moments = [seat.moment]
    while seat.overlay.banner is None:
        seat.tap("right")
        moments.append(seat.moment)
    assert "the ninja" in capsys.readouterr().out
    for key, expected in (("left", moments[-2::-1]), ("right", moments[1:])):
        for moment in expected:
            seat.tap(key)
            assert seat.moment == moment
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("level", "controller", "title"),
    [
        (HALL, always(RIGHT), "Victory!"),
        ("#####\n#@B>#\n#####", always(UP), "Defeat"),
        (HALL, always(UP), "Out of time"),
        (HALL, replay_controller("run", [UP]), "Unfinished"),
    ],
)
def test_the_ending_stays_and_a_restart_reaches_it_again(sit, level, controller, title):
    seat = sit(controller, level)
    seat.wait(60)
    ending = seat.overlay
    assert (ending.banner.title, seat.driver.time_left()) == (title, math.inf)
    seat.tap("r")
    assert (seat.game.steps, seat.overlay.banner) == (0, None)
    seat.wait(60)
    assert seat.overlay == ending


def test_stepping_back_does_not_use_up_the_step_limit(sit):
    seat = sit(limit=4)
    seat.tap(*["right", "right", "left", "left"] * 3, *["right"] * 9)
    assert (seat.game.steps, seat.overlay.banner.title) == (4, "Out of time")


def test_only_a_replays_length_is_known_from_the_start(sit):
    assert sit(replay_controller("run", [UP] * 7)).overlay.playback.length == 7
    assert sit().overlay.playback.length is None


def test_an_agent_is_asked_once_a_step_and_its_readouts_are_kept(sit):
    agent = Counter()
    seat = sit(agent)
    seat.tap("right", "right", "left", "left", "right")
    assert agent.calls == [5, (None, True, True), (1, False, True), (2, False, True)]
    readout = seat.overlay.readout
    assert (readout.actions[readout.chosen], readout.value) == ("right", 1)
    assert readout.probabilities == (0.125, 0.125, 0.25, 0.5)


def test_at_the_end_the_readout_keeps_its_rows_but_is_blank(sit):
    seat = sit(Counter(), limit=1)
    seat.tap("right")
    readout = seat.overlay.readout
    assert (readout.probabilities, readout.chosen, readout.value) == ((0, 0, 0, 0), None, None)


def test_an_agents_bad_action_is_named(sit):
    with pytest.raises(SettingError, match=r"'counter'.*9"):
        sit(Counter(action=9))


def test_the_keyboard_takes_over_from_the_step_shown(sit):
    seat = sit(Counter())
    seat.tap("right", "right", "right", "left", "t", "down")
    seat.wait(60)
    assert tuple(seat.game.dungeon.player.position) == (3, 2)
    assert (seat.overlay.playback, seat.overlay.readout) == (None, None)
    seat.driver.finish()
    assert seat.kept == [(5, [RIGHT, RIGHT, DOWN])]


def test_a_game_can_be_taken_over_after_the_step_limit_but_not_after_a_win(sit):
    stopped, won = sit(limit=2), sit()
    for seat in (stopped, won):
        seat.wait(60)
        seat.tap("t", "down")
    assert (stopped.game.steps, stopped.overlay.banner) == (3, None)
    assert isinstance(won.driver, Viewer)


def test_what_is_kept_reaches_the_furthest_step_seen(sit):
    seat = sit()
    seat.driver.finish()
    seat.tap("right", "right", "left")
    seat.driver.finish()
    assert seat.kept == [(5, [RIGHT, RIGHT])]
