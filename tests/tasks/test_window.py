"""What a task can ask of the window: colours, a caption, darkness, and an icon in the menu."""

import numpy as np
import pytest

from ninja_env.app.start_menu import _emblems
from ninja_env.engine import DOWN, UP, Game, Item, Tile
from ninja_env.envs import PRESETS
from ninja_env.games.skills.keys import COLOURS
from ninja_env.ui.art import sprites as art
from ninja_env.ui.art import theme
from ninja_env.ui.data.screen_layout import frame_layout
from ninja_env.ui.screen import Screen
from skills import make
from tasks.trials import Trial, variant

YELLOW = art.colour_for("yellow")


def pictured(game):
    """The stage of a game's picture, and a function that cuts a cell out of it."""
    screen = Screen()
    frame = screen.frame(game)

    def cut(area):
        return frame[area.top : area.bottom, area.left : area.right]

    stage = frame_layout().stage
    return cut(stage), lambda x, y: cut(screen.camera.square(x, y).clip(stage))


def has(picture, colour):
    return (picture == colour).all(axis=-1).any()


@pytest.mark.parametrize("base", [Tile, Item])
def test_a_mark_with_the_name_of_a_colour_dyes_what_is_on_its_cell(base):
    piece = type("Piece", (base,), {"name": "piece", "sign": "k", "sprite": "key"})
    game = variant(pieces=(piece,), marks=[*COLOURS, "wet"])
    task = Trial(game, "@k", obs_mode="pixels", view=5)
    icons = set()
    for mark in (*COLOURS, "wet"):
        task.dungeon.set_mark(task.cell(1), mark)
        picture = pictured(task.game)[1](1, 0)
        margin = len(picture) // 8  # The mark's frame is in the margin.
        inside = picture[margin:-margin, margin:-margin]
        assert has(inside, YELLOW) == (mark in ("yellow", "wet"))
        assert mark == "wet" or has(inside, art.colour_for(mark))
        icons.add(task.env.observe()[16:24, 24:32].tobytes())
        task.dungeon.set_mark(task.cell(1), mark, False)
    assert len(icons) == len(COLOURS) + 1
    assert len(set(map(art.colour_for, COLOURS))) == len(COLOURS)


@pytest.mark.parametrize("clauses", [1, 6])
def test_the_mission_shows_above_the_room_and_hides_none_of_it(clauses):
    env = make("Mission", clauses, num_levels=1)
    env.reset(seed=0)
    stage, cell = pictured(env.game)
    first = env.game.mission
    while env.game.mission == first:
        env.reset()
    other_stage, other_cell = pictured(env.game)
    assert not np.array_equal(stage, other_stage)
    assert all(np.array_equal(cell(x, 1), other_cell(x, 1)) for x in range(1, 6))


def test_rooms_shows_a_person_just_the_cells_that_an_agent_sees():
    env = make("Rooms")
    env.reset(seed=0)
    for action in (UP, DOWN):
        env.step(action)
        _, cell = pictured(env.game)
        player = env.dungeon.player
        for x, y in np.ndindex(env.dungeon.width, env.dungeon.height):
            is_lit = len(np.unique(cell(x, y).reshape(-1, 3), axis=0)) > 1
            assert is_lit == (max(abs(x - player.x), abs(y - player.y)) <= 4)


@pytest.mark.parametrize(
    ("value", "most", "shows"), [(1, 999, True), (0, 5, False), (-1, 5, False), (1, 0, False)]
)
def test_a_gauge_shows_a_bar_only_for_an_amount_above_zero(value, most, shows):
    def status(game):
        shown = Game.status(game)
        shown.add_gauge("Fuel", value, most)
        return shown

    assert has(Screen().frame(Trial(variant(status=status), "@.").game), theme.GOOD) == shows


def test_each_id_has_an_icon_of_its_own_in_the_start_menu():
    ours = [preset for preset in PRESETS.values() if preset.id.startswith("Ninja/")]
    assert len({emblem.sprite for emblem in _emblems(ours)}) == len(ours)
