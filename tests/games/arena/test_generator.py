"""The arenas that seeds give."""

import itertools

import pytest

from arenas import ARENA
from maps import points, walk
from ninja_env import SettingError
from ninja_env.engine.runtime.seeding import SPLITS
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.arena.generator import most_obstacles


def maps_of(seeds, **keywords):
    env = NinjaEnv(ARENA, **keywords)
    for seed in seeds:
        env.game.reset(seed)
        yield env.to_text()


@pytest.mark.parametrize(
    ("size", "obstacles"), [(15, 6), (13, 1), *((n, most_obstacles(n)) for n in (13, 14, 15, 24))]
)
def test_an_arena_is_open_ground_with_lone_pillars_and_two_entrances_a_side(size, obstacles):
    last = size - 1
    for text in maps_of(range(10), size=size, obstacles=obstacles):
        start = (last // 2, last // 2)
        assert points(text, "@") == [start]
        pillars = [(x, y) for x, y in points(text, "#") if 0 < x < last and 0 < y < last]
        assert len(pillars) == obstacles
        for (x, y), (other_x, other_y) in itertools.combinations([start, *pillars], 2):
            assert max(abs(x - other_x), abs(y - other_y)) > 1
        assert set(walk(text, start)) == set(points(text, ".+@"))
        rows = text.splitlines()
        columns = ["".join(column) for column in zip(*rows, strict=True)]
        for side in rows[0], rows[-1], columns[0], columns[-1]:
            assert (side.count("+"), side.count("#"), side) == (2, size - 2, side[::-1])


@pytest.mark.parametrize("keywords", [{}, {"size": 13, "obstacles": 1}], ids=["default", "fewest"])
def test_no_arena_is_in_two_splits(keywords):
    pools = [set(maps_of(range(150), split=split, **keywords)) for split in SPLITS]
    assert min(map(len, pools)) > 10
    assert len(set.union(*pools)) == sum(map(len, pools))


def test_later_levels_are_new_arenas_of_the_same_split_whatever_was_played():
    def levels(split, seed, action):
        env = NinjaEnv(ARENA, size=13, obstacles=1, seconds=1, split=split)
        env.reset(seed=seed)
        while not env.game.over:
            if env.game.steps % 10 == 0:
                yield env.to_text()
            env.step(action)

    pools = [{text for seed in range(15) for text in levels(split, seed, 24)} for split in SPLITS]
    assert len(set.union(*pools)) == sum(map(len, pools))
    assert list(levels("test", 1, 0)) == list(levels("test", 1, 24))
    assert len(set(levels("test", 1, 24))) == 3


def test_num_levels_repeats_the_arenas():
    texts = list(maps_of(range(6), num_levels=3))
    assert texts[:3] == texts[3:]
    assert len(set(texts)) == 3


@pytest.mark.parametrize(
    "keywords",
    [
        {"size": 12},
        {"obstacles": 0},
        {"obstacles": 13},
        {"levels": None},
        {"seconds": 0.5},
        {"lives": 10},
    ],
)
def test_a_bad_keyword_is_named(keywords):
    with pytest.raises(SettingError, match=rf"{next(iter(keywords))}=.*: use a whole number"):
        NinjaEnv(ARENA, **keywords)
