"""A person who is limited to the agent's view learns nothing of what lies beyond it."""

import pygame
import pytest

from ninja_env.engine import Point
from ninja_env.envs import NinjaEnv
from ninja_env.ui import Clicked, KeyPressed, Screen, arrange, limit_sight
from ninja_env.ui.map.terrain import Terrain
from ninja_env.ui.sound import sounds_of
from sessions import open_play, shown_after

# They differ only in the columns from 6 on, which a view of 5 does not reach from columns 1 to 3.
MAPS = [
    "##########\n#.@...^.g#\n#.....####\n#.......>#\n##########",
    "##########\n#.@...#!.#\n#.....#.[#\n#.......>#\n##########",
]


def all_that_shows(env_id, level, radius):
    """The pictures with each tooltip, the log and the sounds, over a few moves and clicks."""
    with NinjaEnv(env_id, render_mode="human", level=level) as env:
        if radius:
            limit_sight(env.game, radius)
        driver, screen, shown = open_play(env, 0), Screen(), []
        lines, surface = env.renderer.panel.journal.lines, pygame.Surface((400, 323))
        inputs = [KeyPressed("right"), Clicked(Point(6, 1)), KeyPressed("up"), KeyPressed("left")]
        for now, happening in enumerate(inputs):
            overlay = shown_after(driver, happening)
            screen.animator.watch(env.game, now, overlay.look)
            screen.draw(surface, arrange(surface.size), env.game, lines, overlay, now + 0.3)
            screen.mouse = screen.camera.square(6, 1).move(1, 1).topleft
            screen.draw(surface, arrange(surface.size), env.game, lines, overlay, now + 0.3)
            shown.append((pygame.image.tobytes(surface, "RGB"), [*lines], sounds_of(env.game)))
        return shown


@pytest.mark.parametrize("env_id", ["Ninja/Maze-v0", "Ninja/Fog-v0"])
@pytest.mark.parametrize("radius", [2, None])
def test_two_games_that_differ_only_out_of_view_look_and_sound_alike(env_id, radius):
    first, second = (all_that_shows(env_id, level, radius) for level in MAPS)
    assert (first == second) == (radius is not None)


@pytest.mark.parametrize(("size", "radius"), [(15, 100), (201, 150)])
def test_of_a_wide_light_only_what_is_on_the_screen_is_drawn(monkeypatch, size, radius):
    env, screen, regions = NinjaEnv("Ninja/Maze-v0", size=size), Screen(), []
    env.reset(seed=0)
    limit_sight(env.game, radius)
    picture = Terrain.picture
    monkeypatch.setattr(Terrain, "picture", lambda *x: regions.append(x[2]) or picture(*x))
    screen.frame(env.game)
    assert regions[0].width < 40
    assert screen.camera.stage.contains(screen.camera.map) == (size == 15)
