"""What the window shows of the arena."""

from itertools import pairwise

import numpy as np
import pygame
import pytest

from arenas import DrawnArena
from maps import DrawnGame
from ninja_env.games.arena import Ghoul
from ninja_env.replays.films import ending_banner
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.overlay import Look, Overlay, PolicyReadout
from ninja_env.ui.data.screen_layout import frame_layout
from ninja_env.ui.data.sight import Sight
from ninja_env.ui.map.animation import Animator
from ninja_env.ui.panes.canvas import Canvas, Picture
from ninja_env.ui.panes.commentary import draw_readout
from ninja_env.ui.panes.messages import draw_header
from ninja_env.ui.panes.minimap import draw_minimap
from ninja_env.ui.screen import Screen


def blank_picture():
    layout = frame_layout()
    return Picture(pygame.Surface(layout.whole.size, depth=32), layout)


def header_spots(game):
    picture = blank_picture()
    draw_header(picture, game.title, game.aim, game.status())
    return {spot.tip.title: spot.area for spot in picture.spots if spot.tip}


@pytest.mark.parametrize(
    ("seconds", "ticks", "shown"),
    [
        (30, 0, "0:30"),
        (30, 9, "0:30"),
        (30, 10, "0:29"),
        (75, 0, "1:15"),
        (1, 9, "0:01"),
        (1, 10, "0:00"),
    ],
)
def test_the_timer_shows_zero_only_at_its_end(written, seconds, ticks, shown):
    game = DrawnArena("@", seconds=seconds, levels=1)
    game.wait(ticks)
    header_spots(game)
    assert written[:2] == [shown, "Wizard Arena"]


def test_a_heart_for_each_life_stands_left_of_the_timer_at_the_top_right(monkeypatch):
    drawn, sprite = [], art.sprite
    monkeypatch.setattr(art, "sprite", lambda name: drawn.append(name) or sprite(name))
    game = DrawnArena("@g")
    game.press("R")
    spots, header = header_spots(game), frame_layout().header
    assert drawn == ["clock", "heart", "heart", "heart_lost"]
    hearts, timer = spots["Lives: 2"], spots["Time left in this level"]
    assert header.centerx < hearts.left < hearts.right < timer.left < timer.right < header.right


def test_a_lost_heart_differs_by_more_than_colour():
    full, lost = (
        pygame.surfarray.array_alpha(art.sprite(name)) for name in ("heart", "heart_lost")
    )
    assert not np.array_equal(full, lost)


def test_the_score_panel_follows_each_hit(written):
    game = DrawnArena("@.")
    for score in "123":
        game.put(Ghoul(), 1)
        game.press(fire="R...")
        written.clear()
        Screen().frame(game)
        assert written[written.index("Score") - 1] == score


def test_a_defeats_banner_has_the_score_on_a_line_of_its_own(written):
    game = DrawnArena("@g", lives=1)
    game.press("R")
    Screen().frame(game, overlay=Overlay(banner=ending_banner(game)))
    assert written[-2:] == ["Killed by the ghoul after 1 step.", "Score: 0. Levels cleared: 0."]


def test_a_maze_has_no_timer_hearts_or_score(written):
    game = DrawnGame("@>")
    Screen().frame(game)
    assert ("Score" in written, header_spots(game)) == (False, {})


def test_the_wizard_faces_left_between_its_steps_too():
    def figure(keys):
        game, screen = DrawnArena("..@.."), Screen()
        for key in keys:
            game.press(key)
            screen.animator.watch(game, 0, Look(animation=False))
        frame, square = screen.frame(game), screen.camera.square(*game.wizard.position)
        return frame[square.top : square.bottom, square.left : square.right].tobytes()

    assert figure(".L.") == figure(".L") != figure(".LR")


@pytest.mark.parametrize("sign", "gbp")
def test_an_enemy_glides_without_a_jump_and_keeps_up(sign):
    game, animator = DrawnArena(f"@.........{sign}"), Animator()
    enemy, columns = game.dungeon.enemies[0], []
    for tick in range(16):
        animator.watch(game, tick / 10, Look())
        columns += [animator.place(enemy, (tick + part / 6) / 10)[0] for part in range(6)]
        assert columns[-1] - enemy.x < 1.5
        game.wait(1)
    assert columns[-1] < 8.5
    assert all(0 <= before - after < 0.15 for before, after in pairwise(columns))


def test_an_readout_spells_out_every_action(written):
    names = DrawnArena("@").action_names()
    for chosen, name in enumerate(names):
        draw_readout(Canvas(140, 100), PolicyReadout(names, (0.04,) * 25, chosen, 0), 0)
        assert name in written


@pytest.mark.parametrize(("game", "lines"), [(DrawnArena("@"), 1), (DrawnGame("@>"), 3)])
def test_the_minimaps_tip_tells_of_an_exit_and_a_trail_only_where_there_are_some(game, lines):
    picture = blank_picture()
    with picture.pane(picture.layout.sidebar) as canvas:
        draw_minimap(canvas, 0, Sight(game), pygame.Rect(0, 0, 1, 1))
    tips = dict(spot.tip for spot in picture.spots if spot.tip)
    assert len(tips["Minimap"]) == lines
