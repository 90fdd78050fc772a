"""What holds for every maze, and throughout its play."""

import itertools
import statistics

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maps import assert_consistent, game_with, kinds_in, maze_pieces, neighbours, points, walk
from ninja_env import SettingError
from ninja_env.engine import Rules
from ninja_env.engine.runtime.seeding import EPISODE_SEEDS, SPLITS, LevelPool
from ninja_env.games.maze import MazeGame
from ninja_env.games.maze.generator import exit_distance, safe_distance
from ninja_env.games.maze.keywords import (
    MAX_SIZE,
    MIN_SIZE,
    USUAL_COUNTS,
    fewest_floor_cells,
    usual_count,
)
from trajectories import actions

SPAWNS = MazeGame.spawns
SEEDS = st.integers(0, EPISODE_SEEDS - 1)


@st.composite
def any_rules(draw, largest=24):
    size = draw(st.integers(MIN_SIZE, largest))
    floor = fewest_floor_cells(size)
    enemies = draw(st.integers(0, floor // 2))
    traps = draw(st.integers(0, floor - 2 - enemies))
    items = draw(st.integers(0, floor - 2 - enemies - traps))
    timer = draw(st.none() | st.integers(10, 500))
    return {
        "size": size,
        "enemies": enemies,
        "traps": traps,
        "items": items,
        "enemy_timer_ms": timer,
    }


def build(rules, seed, split="train", pieces=MazeGame.pieces):
    game = maze({**rules, "winnable": False}, LevelPool(split), pieces)
    game.reset(seed)
    return game.dungeon


def maze(rules, pool=None, pieces=MazeGame.pieces):
    return game_with(pieces)(Rules(game_with(pieces), rules), pool or LevelPool())


def counts(text):
    return [len(points(text, signs(role))) for role in (SPAWNS.enemies, SPAWNS.traps, SPAWNS.items)]


def signs(kinds):
    return [kind.sign for kind in kinds]


def level_of(dungeon):
    return "".join(sign if sign in "#@>\n" else "." for sign in dungeon.to_text())


def assert_sensible(rules, seed, split):
    dungeon, size = build(rules, seed, split), rules["size"]
    text = dungeon.to_text()
    rows = text.splitlines()
    assert [len(row) for row in rows] == [size] * size
    assert {*rows[0], *rows[-1], *(row[0] + row[-1] for row in rows)} == {"#", "##"}

    (start,), (goal,) = points(text, "@"), points(text, ">")
    steps = walk(text, start)
    assert len(steps) == size**2 - text.count("#") >= fewest_floor_cells(size)
    assert steps[goal] >= exit_distance(size) >= size - 2

    # Counting signs also shows that nothing starts on top of anything else.
    enemies = points(text, signs(SPAWNS.enemies))
    usual = [usual_count(name, size, 1.0) for name in USUAL_COUNTS]
    assert counts(text) == [rules.get(*pair) for pair in zip(USUAL_COUNTS, usual, strict=True)]
    assert all(steps[enemy] > safe_distance(size) >= 2 for enemy in enemies)
    assert_consistent(dungeon)


@given(any_rules(), SEEDS, st.sampled_from(SPLITS))
def test_every_maze_is_sensible(rules, seed, split):
    assert_sensible(rules, seed, split)


@pytest.mark.parametrize("size", range(MIN_SIZE, 17))
def test_the_fullest_mazes_can_be_built(size):
    floor = fewest_floor_cells(size)
    enemies = floor // 2
    rules = {"size": size, "enemies": enemies, "traps": floor - 3 - enemies, "items": 1}
    for seed, split in itertools.product(range(4), SPLITS):
        assert_sensible(rules, seed, split)


@pytest.mark.parametrize("size", [255, pytest.param(MAX_SIZE, marks=pytest.mark.slow)])
def test_a_huge_maze_is_sensible(size):
    assert_sensible({"size": size}, 0, "test")


@pytest.mark.parametrize("size", [14, 15, 31])
def test_mazes_have_rooms_corridors_and_loops(size):
    for seed in range(20):
        floor = set(points(level_of(build({"size": size}, seed)), ".@>"))

        def squares(side, floor=floor):
            offsets = list(itertools.product(range(side), repeat=2))
            return sum(all((x + i, y + j) in floor for i, j in offsets) for x, y in floor)

        ways = [sum(other in floor for other in neighbours(point)) for point in floor]
        # By Euler's formula, less the cycles that enclose no wall.
        loops = sum(ways) // 2 - len(floor) + 1 - squares(2)
        assert squares(3) >= 1, seed
        assert ways.count(2) > len(floor) / 3, seed
        assert loops >= 1, seed


def test_the_default_maze_has_every_kind_and_a_long_way_to_go():
    lengths = []
    for seed in range(200):
        text = build({}, seed, "test").to_text()
        assert set(text) == {*kinds_in(MazeGame.pieces).legend, "\n"}
        lengths.append(walk(text, *points(text, "@"))[points(text, ">")[0]])
    assert statistics.median(lengths) >= 20


@pytest.mark.parametrize(("size", "seeds"), [(7, 1000), (8, 300), (15, 50)])
def test_no_level_is_in_two_splits_whatever_lives_in_it(size, seeds):
    levels = [
        {
            level_of(build({"size": size, "enemies": (seed + index) % 4}, seed, split))
            for seed in range(seeds)
        }
        for index, split in enumerate(SPLITS)
    ]
    assert min(map(len, levels)) > seeds / 2
    assert len(set().union(*levels)) == sum(map(len, levels))


def test_retries_are_bounded():
    class Empty(LevelPool):
        def admits(self, content_hash):
            return False

    with pytest.raises(SettingError, match=r"size=7 has too few levels .* test split"):
        maze({"size": 7}, Empty("test")).reset(0)


def test_default_counts_grow_with_the_area_and_given_ones_do_not():
    assert counts(build({}, 0).to_text()) == [4, 6, 4]
    assert counts(build({"size": 28, "traps": 1}, 0).to_text()) == [16, 1, 16]
    usual = maze({}).rules
    assert (usual["size"], usual["miss_chance"], usual["enemy_timer_ms"]) == (15, 0.5, None)


def test_a_role_with_no_kinds_spawns_nothing():
    dungeon = build({}, 0, pieces=maze_pieces(traps=[], enemies=[], items=[]))
    assert dungeon.to_text() == level_of(dungeon)


@given(any_rules(largest=12), SEEDS)
def test_the_masks_follow_the_objects_through_random_play(rules, seed):
    game = maze(rules)
    game.reset(seed)
    for action in actions(seed, 40, len(game.action_names())):
        player = game.dungeon.player
        before = player.position
        game.step(action)
        assert player.position in [before, *neighbours(before)[action : action + 1]]
        assert_consistent(game.dungeon)
        assert game.won == (player.position == game.exit.position)
        assert game.over == (game.won or player.health == 0)
        if game.over:
            game.reset(None)
