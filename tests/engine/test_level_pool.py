"""A pool can keep its seeds to some maps of a level set."""

import pickle

import pytest

from ninja_env.engine import LevelPool, Rules, clone
from ninja_env.games.maze import MazeGame

MAPS = ["@" + "." * length + ">" for length in range(5)]


def game_on(pool, **keywords):
    return MazeGame(Rules(MazeGame, {"level_set": MAPS, **keywords}), pool)


def picks(game):
    """The place in the set of the map that each of some seeds plays."""
    places = []
    for seed in range(6):
        game.reset(seed)
        places.append(game.info()["level"])
        assert game.dungeon.to_text() == MAPS[places[-1]]
    return places


@pytest.mark.parametrize(
    ("options", "places"),
    [
        ({}, [0, 1, 2, 3, 4, 0]),
        ({"maps": (4, 1)}, [4, 1, 4, 1, 4, 1]),
        ({"maps": (3,), "split": "test"}, [3] * 6),
        ({"maps": (4, 1, 2), "num_levels": 2}, [4, 1, 4, 1, 4, 1]),
    ],
)
def test_seeds_take_the_maps_of_the_pool_in_turn(options, places):
    assert picks(game_on(LevelPool(**options))) == places


@pytest.mark.parametrize("copier", [clone, lambda game: pickle.loads(pickle.dumps(game))])
def test_a_copy_keeps_to_the_same_maps(copier):
    assert picks(copier(game_on(LevelPool(maps=(2, 0))))) == [2, 0] * 3


def test_drawn_levels_take_no_notice_of_the_maps():
    games = [game_on(LevelPool(maps=maps), level_set=None) for maps in [(), (4, 1)]]
    for game in games:
        game.reset(3)
    assert games[0].dungeon.to_text() == games[1].dungeon.to_text()
