"""No picture, tooltip or log line tells what the ninja has not seen."""

import numpy as np
import pygame
import pytest

from ninja_env.app.driver import agent_view_of
from ninja_env.engine import DOWN, UP
from ninja_env.envs.env import NinjaEnv
from ninja_env.ui.data.journal import Journal
from ninja_env.ui.data.overlay import Look, Overlay
from ninja_env.ui.data.screen_layout import arrange
from ninja_env.ui.panes.legend import tip_at
from ninja_env.ui.screen import Screen

# They differ only behind the wall. In the second, a hound runs onto a trap and dies there.
QUIET = """
    #########
    #@.#....#
    #..#.##.#
    #..#.#>.#
    #..####.#
    #.......#
    #########
"""
BUSY = """
    #########
    #@.#.^h!#
    #..#B#.>#
    #..###..#
    #..####.#
    #.......#
    #########
"""


def shown(level, keys):
    env = NinjaEnv("Ninja/Fog-v0", level=level)
    env.reset(seed=0)
    screen, journal, seen = Screen(), Journal(), []
    surface = pygame.Surface((800, 646))
    for now, key in enumerate(keys):
        screen.animator.watch(env.game, now, Look())
        env.step(key)
        screen.animator.watch(env.game, now + 0.5, Look())
        journal.record(env.game)
        for overlay in (Overlay(), Overlay(agent_view=agent_view_of(env), look=Look(zoom=2))):
            screen.draw(surface, arrange(surface.size), env.game, journal.lines, overlay, now + 0.6)
            seen.append(pygame.image.tobytes(surface, "RGB"))
        seen.append([tip_at(env.dungeon, (x, y)) for x in range(9) for y in range(7)])
    return seen, env


def test_the_window_is_the_same_whatever_is_unseen():
    keys = [UP, DOWN, DOWN, UP]
    (quiet, _), (busy, env) = shown(QUIET, keys), shown(BUSY, keys)
    assert [enemy.name for enemy in env.dungeon.enemies] == ["brute"]
    assert quiet == busy


@pytest.mark.parametrize(
    ("point", "title"), [((0, 0), "Potion, as last seen"), ((2, 2), "Ninja"), ((0, 4), "Unknown")]
)
def test_a_cell_is_unknown_remembered_or_visible(point, title):
    env = NinjaEnv("Ninja/Fog-v0", level="!.@\n##.\n##.\n##.\n>..")
    env.reset(seed=0)
    screen = Screen()
    before = screen.frame(env.game)
    env.step(DOWN)
    env.step(DOWN)
    square = screen.camera.square(*point)
    box = np.s_[square.top : square.bottom, square.left : square.right]
    assert tip_at(env.dungeon, point).title == title
    assert np.array_equal(screen.frame(env.game)[box], before[box]) == (title == "Unknown")
