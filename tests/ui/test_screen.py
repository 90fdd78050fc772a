import string

import numpy as np
import pygame
import pytest

from homebrew import Poison
from maps import DrawnGame, maze_pieces
from ninja_env import SettingError
from ninja_env.app.driver import agent_view_of
from ninja_env.engine import Enemy, FloorTile, Item, Tile, WallTile
from ninja_env.envs.env import NinjaEnv
from ninja_env.ui.art import font
from ninja_env.ui.art import sprites as art
from ninja_env.ui.data.inputs import Row
from ninja_env.ui.data.overlay import Banner, KeyHint, Look, Menu, MenuItem, Overlay
from ninja_env.ui.data.screen_layout import BASE_SIZE, arrange, frame_layout
from ninja_env.ui.panes.legend import tip_at
from ninja_env.ui.screen import Screen
from trajectories import IDS

ROOM = """
    #######
    #@.g.B#
    #.....#
    #^!/[>#
    #######
"""


def cell_picture(game, x, y, screen=None):
    screen = screen or Screen()
    frame = screen.frame(game)
    square = screen.camera.square(x, y)
    return frame[square.top : square.bottom, square.left : square.right]


@pytest.mark.parametrize("env_id", IDS)
def test_every_built_in_kind_has_a_sprite_and_a_silhouette_of_its_own(env_id):
    kinds = NinjaEnv(env_id).game.rules.kinds.classes
    assert all(art.has_sprite(kind) for kind in kinds)
    assert all(kind().description() for kind in kinds)
    figures = [kind for kind in kinds if not issubclass(kind, Tile)]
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

    pieces = maze_pieces(enemies=[Imp], items=[Rune], traps=[Ice, Pillar])
    pictures = {
        cell_picture(DrawnGame(f"#####\n#@{sign}>#\n#####", pieces=pieces), 2, 1).tobytes()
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
    edge = frame_layout().sidebar.left
    assert np.array_equal(plain[:, edge:], covered[:, edge:])
    assert not np.array_equal(plain[:, :edge], covered[:, :edge])


@pytest.mark.parametrize(
    "size", [BASE_SIZE, (640, 480), (797, 613), (500, 1200), (800, 360), (3840, 2160)]
)
def test_the_panes_fit_the_window_side_by_side(size):
    layout = arrange(size)
    parts = [layout.header, layout.stage, layout.log, layout.sidebar]
    parts += [layout.annex] * (layout.annex is not None)
    for index, part in enumerate(parts):
        assert layout.whole.contains(part)
        assert part.collidelistall(parts) == [index]


def paint(size, game, overlay=None, mouse=None):
    surface, screen = pygame.Surface(size), Screen()
    screen.mouse = mouse
    surface.fill("magenta")
    screen.draw(surface, arrange(size), game, [], overlay or Overlay())
    return surface, screen


def test_a_whole_zoom_is_taken_where_it_nearly_fills_the_stage():
    surface, screen = paint((800, 646), DrawnGame("#@.g.B.^!/[...>"))
    pixels = pygame.surfarray.array3d(surface.subsurface(screen.camera.map))
    assert screen.camera.zoom == 2
    assert np.array_equal(pixels, pixels[::2, ::2].repeat(2, 0).repeat(2, 1))


@pytest.mark.parametrize("size", [7, 15, 31, 101, 512])
@pytest.mark.parametrize("nearer", [-3, 0, 3])
def test_the_camera_keeps_the_player_in_view(size, nearer):
    env = NinjaEnv(size=size, enemies=1, traps=1, items=1)
    env.reset(seed=0)
    camera = paint((800, 646), env.game, Overlay(look=Look(zoom=nearer)))[1].camera
    square = camera.square(*env.dungeon.player.position)
    assert camera.stage.contains(square)
    assert camera.point_at(square.center) == env.dungeon.player.position
    if nearer == 0:
        assert camera.stage.contains(camera.map) == (size <= 15)
        assert camera.zoom >= 2


def overlays(env):
    keys = (KeyHint("R", "retry"),)
    items = tuple(MenuItem(f"Item {index}", "on", "A note.") for index in range(40))
    return [
        Overlay(keys, Banner("A", "b", keys=keys)),
        Overlay(menu=Menu("A", items, 39, "Some text.", keys)),
        Overlay(menu=Menu("A", (), cover=True), bare=True),
        Overlay(help=keys),
        Overlay(agent_view=agent_view_of(env)),
    ]


@pytest.mark.parametrize("size", [(1, 1), (30, 500), (500, 30), (200, 150), BASE_SIZE])
@pytest.mark.parametrize("env_id", IDS)
def test_every_screen_is_painted_in_a_window_of_any_size(size, env_id):
    env = NinjaEnv(env_id)
    env.reset(seed=0)
    for overlay in overlays(env):
        surface, _ = paint(size, env.game, overlay, (size[0] // 3, size[1] // 2))
        assert not (pygame.surfarray.array3d(surface) == (255, 0, 255)).all(axis=2).any()


def test_the_selected_item_of_a_long_menu_is_on_the_screen():
    env = NinjaEnv()
    env.reset(seed=0)
    screen = paint(BASE_SIZE, env.game, overlays(env)[1])[1]
    targets = {screen.target_at((BASE_SIZE[0] // 2, y)) for y in range(BASE_SIZE[1])}
    assert Row(39) in targets
    assert Row(0) not in targets


def test_a_kind_may_draw_its_own_sprite():
    class Slab(Item):
        name, sign, sprite = "slab", "=", "\n".join(["..RRRRRRRRRRRR.."] * 16)

    game = DrawnGame("#@=>#", pieces=maze_pieces(items=[Slab]))
    picture = cell_picture(game, 2, 0)
    assert tuple(picture[len(picture) // 2, len(picture) // 2]) == (226, 62, 66)


@pytest.mark.parametrize("rows", [["R" * 16] * 15, ["R" * 15] * 16, ["R" * 8 + "?" + "R" * 7] * 16])
def test_a_badly_drawn_sprite_is_named(rows):
    kind = type("Blot", (Item,), {"name": "blot", "sign": "=", "sprite": " ".join(rows)})
    with pytest.raises(SettingError, match=r"Blot\.sprite .* 16 rows of 16"):
        art.portrait(kind)


def test_a_tooltip_tells_what_is_on_a_cell():
    game = DrawnGame("#@^g.>#")
    game.press("R")
    ninja, guard = tip_at(game.dungeon, (2, 0)), tip_at(game.dungeon, (3, 0))
    assert (ninja.title, ninja.lines[-1]) == ("Ninja", "On: trap")
    assert (guard.title, guard.lines[0]) == ("Guard", "Health 4/4, attack 2")
    assert "keeps running" in guard.lines[-1]


def test_the_sidebar_shows_each_figure_and_effect():
    game = DrawnGame(ROOM)
    player, edge = game.dungeon.player, frame_layout().sidebar.left
    pictures = {Screen().frame(game)[:, edge:].tobytes()}
    for owner, name in [
        (player, "health"),
        (player, "attack_power"),
        (player, "defence"),
        (game, "seed"),
        (game.dungeon, "depth"),
    ]:
        object.__setattr__(owner, name, 7)
        pictures.add(Screen().frame(game)[:, edge:].tobytes())
    Poison().start(player)
    pictures.add(Screen().frame(game)[:, edge:].tobytes())
    assert len(pictures) == 7
