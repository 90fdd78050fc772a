import math

import pygame
import pytest

from ninja_env.ui.art import font, theme
from ninja_env.ui.data.overlay import Playback, PolicyReadout
from ninja_env.ui.panes.canvas import Canvas
from ninja_env.ui.panes.commentary import MOST_BARS, draw_playback, draw_readout, listed_actions

MOVES = ("up", "down", "left", "right")


@pytest.fixture
def canvas():
    return Canvas(140, 100)


def area_in(canvas, colour):
    return (pygame.surfarray.array3d(canvas) == colour).all(axis=2).sum()


def test_an_readout_shows_each_probability_and_the_value(canvas, written):
    draw_readout(canvas, PolicyReadout(MOVES, (0.1, 0.2, 0.7, 0), 2, -0.256), 0)
    assert written == ["up", "10%", "down", "20%", "left", "70%", "right", "0%", "Value", "-0.26"]


def test_a_blank_readout_takes_the_same_room_and_shows_no_figures(canvas, written):
    readout = PolicyReadout(MOVES, (0.25,) * 4, 0, 1)
    bottom = draw_readout(canvas, readout.blank(), 0)
    assert written == [*MOVES, "Value"]
    assert draw_readout(canvas, readout, 0) == bottom


def test_a_likelier_choice_has_a_longer_bar_and_nan_has_none(canvas):
    areas = []
    for share in (math.nan, 0.4, 0.9):
        canvas.fill(theme.PANE)
        draw_readout(canvas, PolicyReadout(MOVES, (share, 0, 0, 0), 0, math.nan), 0)
        areas.append(area_in(canvas, theme.ACCENT))
    assert areas[0] < areas[1] < areas[2]


def test_of_many_actions_the_likeliest_and_the_chosen_one_are_listed():
    shares = tuple(action / 300 for action in range(25))
    readout = PolicyReadout(tuple(map(str, range(25))), shares, 3, 0)
    assert listed_actions(readout) == [3, *range(25 - MOST_BARS + 1, 25)]


def test_a_long_name_leaves_room_for_the_pace(canvas, written):
    draw_playback(canvas, Playback("a-long-name" * 9, "paused, 1x", 0, 0), 0)
    assert sum(map(font.width, written)) < canvas.width
