import collections

import pytest

from ninja_env.engine import Dice
from ninja_env.engine.runtime.seeding import SPLITS, LevelPool, later_seed


def rolls(dice):
    return tuple(dice.below(2**31) for _ in range(3))


def test_the_dice_are_splitmix64():
    words = (0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4, 0x06C45D188009454F)
    assert rolls(Dice(0)) == tuple(word >> 33 for word in words)


@pytest.mark.parametrize("seed", [0, 1, 2**63 - 1])
def test_every_face_is_as_likely(seed):
    dice = Dice(seed)
    counts = collections.Counter(dice.below(6) for _ in range(6000))
    assert counts == pytest.approx(dict.fromkeys(range(6), 1000), abs=120)


def test_each_split_seed_and_purpose_has_its_own_stream():
    streams = [
        rolls(make(seed))
        for pool in map(LevelPool, SPLITS)
        for make in (pool.layout_dice, pool.combat_dice)
        for seed in range(100)
    ]
    assert len(set(streams)) == len(streams)


def test_drawn_seeds_of_neighbouring_series_differ_and_fit_a_float():
    seeds = [later_seed(first, episode) for first in range(50) for episode in range(1, 51)]
    assert len(set(seeds)) == len(seeds)
    assert 0 <= min(seeds) < 2**52 < max(seeds) < 2**53
