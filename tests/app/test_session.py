"""The end of a game: its place among the best, the shipped agent, and the costliest move."""

import errno
import os
from unittest.mock import Mock

import pytest

from ninja_agents.evaluation import evaluate
from ninja_env.cli import main
from ninja_env.cli.review import review
from ninja_env.engine import DIRECTION_NAMES
from ninja_env.replays import BestResults, Setup, Transcript
from ninja_env.ui import DisplayPanel, KeyPressed
from processes import python
from sessions import Sitting, actions_of

MAZE, TINY = "Ninja/Maze-v0", "Ninja/Tiny-v0"


@pytest.fixture
def script(monkeypatch):
    """Give the window's loop one key each time it waits. Return the overlay before each key."""

    def give(*keys):
        keys, shown = iter(keys), []

        def wait(panel, seconds=None):
            shown.append(panel._overlay)
            return [KeyPressed(next(keys))]

        monkeypatch.setattr(DisplayPanel, "wait", wait)
        return shown

    return give


def finished(sitting, actions):
    sitting.press(actions)
    sitting.wait()
    return sitting.overlay.banner


def test_after_a_maze_the_agent_plays_what_evaluate_would_and_can_be_watched():
    [row] = evaluate("pretrained", MAZE, seeds=[3], split="test").rows
    with Sitting(MAZE, 3, split="test") as sitting:
        banner = finished(sitting, actions_of("planner", MAZE, 3, split="test"))
        assert f"The trained agent won in {row.steps} steps." in banner.text
        log = sitting.log
        *shown, _ = sitting.visit("w", *["right"] * row.steps, "t", "escape")
        assert [each.readout.chosen for each in shown[: row.steps]] == list(row.actions)
        assert shown[-1].banner.title == "Victory!"
        assert not sitting.panel.closed
        assert (sitting.panel._game, sitting.log) == (sitting.game, log)
        assert sitting.overlay.banner == banner


def test_on_tiny_the_costliest_move_is_the_one_that_evaluate_finds():
    [row] = evaluate("random", TINY, seeds=[5], split="train").rows
    move = row.costliest
    with Sitting(TINY, 5) as sitting:
        text = finished(sitting, row.actions).text
        assert f'"{DIRECTION_NAMES[move.action]}" at step {move.step}.' in text
        assert f"from {max(move.q_values):.1%} to {move.q_values[move.action]:.1%}" in text
        shown = sitting.visit("c")
    assert (shown[0].playback.step, shown[0].readout.probabilities) == (
        move.step - 1,
        move.q_values,
    )
    assert "The best move was" in shown[0].prompt


def test_the_costliest_move_counts_the_steps_that_are_left():
    best = list(actions_of("optimal", TINY, 5))
    setups = [Setup.complete(TINY, {"max_episode_steps": x}) for x in (len(best), -1)]
    # To pace at the start uses up a tight limit.
    tight, endless = (review(each, 5, [0, 1, 0, 1][: len(best)])[-1].text for each in setups)
    assert tight.endswith("to 0.0%.")
    assert not endless.endswith("to 0.0%.")


def test_other_settings_have_a_costliest_move_too():
    (remark,) = review(Setup.complete("Ninja/Tabular-v0", {"level": "O@>", "slip": 0.1}), 0, [0])
    assert remark.text.startswith('Your costliest move: "left" at step 1.')


def test_other_settings_do_not_hold_up_the_window_for_a_large_search(monkeypatch):
    monkeypatch.setattr("ninja_env.cli.review._MOST_UNUSUAL_STATES", 3)
    usual, other = (review(Setup.complete(TINY, x), 5, [0]) for x in ({}, {"traps": 0}))
    assert (len(usual), len(other)) == (2, 1)


def test_perfect_play_has_no_costly_move():
    with Sitting(TINY, 5) as sitting:
        assert "no costly move" in finished(sitting, actions_of("optimal", TINY, 5)).text


def test_settings_that_the_agent_cannot_play_get_no_remark():
    assert review(Setup.complete(MAZE, {"enemy_timer_ms": 300}), 1, [0]) == []


def test_other_settings_get_the_agents_result_but_no_replay_is_made(monkeypatch):
    monkeypatch.delattr(Transcript, "follow")
    with Sitting(MAZE, 3, level="#@>#") as sitting:
        assert finished(sitting, [3]).text.splitlines()[1].startswith("The trained agent won")


def test_a_new_game_drops_the_review_of_the_last():
    with Sitting(MAZE, 3) as sitting:
        sitting.press(actions_of("planner", MAZE, 3))
        sitting.tap("r")
        sitting.wait()
        assert sitting.driver._remarks == []


def test_the_review_needs_no_torch():
    code = f"""
import sys
from ninja_env.cli.review import review
from ninja_env.replays import Setup
print(len(review(Setup.complete({TINY!r}, {{}}), 5, [0])), "torch" in sys.modules)
"""
    assert python("-c", code).split() == ["2", "False"]


def test_a_win_enters_the_table_whose_rows_play_their_replays(script):
    actions = actions_of("planner", MAZE, 3)
    with Sitting(MAZE, 3) as sitting:
        assert "That is your best result!" in finished(sitting, actions).text
    shown = script("b", "return", "right", "escape", "escape", "escape")
    assert main(["play"]) == 0
    assert [item.label for item in shown[1].menu.items] == [f"1. Won in {len(actions)} steps"]
    assert (shown[3].playback.step, shown[3].playback.length) == (1, len(actions))
    assert (shown[4].menu, shown[5].menu) == (shown[1].menu, shown[0].menu)


def test_a_result_that_cannot_be_written_does_not_stop_the_game(monkeypatch):
    monkeypatch.setattr(os, "fsync", Mock(side_effect=OSError(errno.ENOSPC, "No space")))
    with Sitting(MAZE, 3) as sitting:
        assert finished(sitting, actions_of("planner", MAZE, 3)).title == "Victory!"
        assert "The result could not be kept: No space." in sitting.log
    assert BestResults(MAZE).runs() == []


def test_the_start_menu_opens_on_the_game_that_was_last_chosen(script):
    script("down", "down", "return", "escape", "escape")
    main(["play"])
    shown = script("escape")
    main(["play"])
    assert shown[0].menu.items[shown[0].menu.selected].label == "Fog"
