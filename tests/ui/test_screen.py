import string

import numpy as np
import pygame
import pytest

from maps import DrawnGame
from ninja_env.engine import Enemy, FloorTile, Item, WallTile
from ninja_env.games.maze import MazeGame
from ninja_env.games.maze.cast import Cast
from ninja_env.ui import Banner, KeyHint, Overlay, Screen, art, font
from ninja_env.ui.layout import arrange, frame_layout

ROOM = """
    #######
    #@.g.B#
    #.....#
    #^!/[>#
    #######
"""


def cell_picture(game, x, y, screen=None):
    layout = frame_layout(game.dungeon.width, game.dungeon.height)
    cell = int(layout.cell)
    left, top = layout.map.left + x * cell, layout.map.top + y * cell
    return (screen or Screen()).frame(game)[top : top + cell, left : left + cell]


def test_every_built_in_kind_has_a_sprite_and_a_silhouette_of_its_own():
    kinds = MazeGame.spawns.kinds.classes
    assert all(art.has_sprite(kind) for kind in kinds)
    figures = [kind for kind in kinds if kind not in (WallTile, FloorTile)]
    shapes = {(pygame.surfarray.array_alpha(art.portrait(k)) == 255).tobytes() for k in figures}
    assert len(shapes) == len(figures)


def test_unknown_sprites_fall_back_on_their_signs():
    class Imp(Enemy):
        name, sign, sprite = "imp", "i", "no such sprite"

    class Rune(Item):
        name, sign, sprite = "a rune with a very long name", "é", "heart"

    class Ice(FloorTile):
        name, sign, sprite = "ice", "~", ""

    class Pillar(WallTile):
        name, sign, sprite = "pillar", "0", "pillar"

    cast = Cast(enemies=[Imp], items=[Rune], traps=[Ice, Pillar])
    pictures = {
        cell_picture(DrawnGame(f"#####\n#@{sign}>#\n#####", cast=cast), 2, 1).tobytes()
        for sign in ".#ié~0"
    }
    assert len(pictures) == 6


def test_the_font_tells_all_visible_ascii_apart():
    characters = string.ascii_letters + string.digits + string.punctuation
    glyphs = {pygame.image.tobytes(font.render(c, (9, 9, 9)), "RGBA") for c in characters}
    assert len(glyphs) == len(characters)


def test_wrapped_text_fits_its_room():
    lines = font.wrap("The ninja steps on a trap, " + "o" * 60 + "f!", 80)
    assert " ".join(lines).startswith("The ninja steps on a trap, ooo")
    assert max(map(font.width, lines)) <= 80


def test_an_enemys_bar_shows_each_wound():
    game = DrawnGame(ROOM)
    guard = game.dungeon.enemies[0]
    guard.max_health = 4
    pictures = set()
    for guard.health in (4, 3, 2, 1):
        pictures.add(cell_picture(game, 3, 1).tobytes())
    assert len(pictures) == 4


@pytest.mark.parametrize(("timer", "marked"), [(None, True), (300, False)])
def test_resting_is_marked_only_in_turn_based_play(timer, marked):
    game = DrawnGame(ROOM, enemy_timer_ms=timer)
    brute = game.dungeon.enemies[1]
    assert brute.resting
    resting = cell_picture(game, 5, 1)
    brute.time = 0
    assert np.array_equal(cell_picture(game, 5, 1), resting) != marked


def test_terrain_that_changes_is_redrawn():
    game, screen = DrawnGame(ROOM), Screen()
    before = cell_picture(game, 3, 2, screen)
    game.dungeon.place(WallTile(), game.dungeon.grid.cell_at((3, 2)))
    assert not np.array_equal(cell_picture(game, 3, 2, screen), before)
    assert np.array_equal(screen.frame(game), Screen().frame(game))


def test_a_banner_leaves_the_sidebar_alone():
    game = DrawnGame(ROOM)
    plain = Screen().frame(game)
    covered = Screen().frame(game, overlay=Overlay(banner=Banner("Hello", "Some words.")))
    edge = frame_layout(7, 5).sidebar.left
    assert np.array_equal(plain[:, edge:], covered[:, edge:])
    assert not np.array_equal(plain[:, :edge], covered[:, :edge])


@pytest.mark.parametrize("size", [(400, 306), (640, 480), (797, 613), (500, 1200), (3840, 2160)])
@pytest.mark.parametrize(("columns", "rows"), [(7, 7), (15, 15), (64, 9), (512, 512)])
def test_everything_fits_the_window_and_the_map_stays_crisp(size, columns, rows):
    layout = arrange(size, columns, rows)
    parts = [layout.map, layout.log, layout.sidebar]
    for index, part in enumerate(parts):
        assert pygame.Rect((0, 0), size).contains(part)
        assert part.collidelistall(parts) == [index]
    assert layout.cell % 16 == 0 or layout.cell in range(16) or layout.cell < 1


@pytest.mark.parametrize("size", [(1, 1), (30, 500), (500, 30), (200, 150)])
def test_a_window_forced_below_its_least_size_is_still_painted(size):
    surface = pygame.Surface(size)
    surface.fill("magenta")
    keys = (KeyHint("R", "retry"),)
    game = DrawnGame(ROOM)
    Screen().draw(
        surface, arrange(size, 7, 5), game, [], Overlay(keys, Banner("A", "b", keys=keys))
    )
    assert not (pygame.surfarray.array3d(surface) == (255, 0, 255)).all(axis=2).any()
