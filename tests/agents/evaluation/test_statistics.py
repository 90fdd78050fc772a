"""Estimates against known values."""

import numpy as np
import pytest
from scipy import stats

from ninja_agents.evaluation import statistics


def paired(both, only_first, only_second, neither):
    counts = [both, only_first, only_second, neither]
    return np.repeat([True, True, False, False], counts), np.repeat([True, False] * 2, counts)


@pytest.mark.parametrize(("wins", "episodes"), [(0, 1), (0, 20), (1, 29), (81, 263), (1000, 1000)])
def test_wilson_interval_matches_scipy(wins, episodes):
    expected = stats.binomtest(wins, episodes).proportion_ci(method="wilson")
    assert statistics.wilson_interval(wins, episodes) == pytest.approx(tuple(expected))


def test_mean_interval_is_students():
    assert statistics.mean_interval(np.array([1.0, 2.0, 3.0])) == pytest.approx(
        (2 - 4.302653 / 3**0.5, 2 + 4.302653 / 3**0.5)
    )
    assert statistics.mean_interval(np.array([1.0])) is None


@pytest.mark.parametrize(
    ("table", "expected"), [((36, 12, 2, 0), (0.0569, 0.3404)), ((20, 12, 2, 16), (0.0562, 0.3292))]
)
def test_paired_interval_has_newcombes_values(table, expected):
    first, second = paired(*table)
    assert statistics.paired_interval(first, second) == pytest.approx(expected, abs=1e-4)
    assert statistics.paired_interval(second, first) == pytest.approx(
        (-expected[1], -expected[0]), abs=1e-4
    )


@pytest.mark.parametrize("table", [(50, 0, 0, 50), (100, 0, 0, 0), (0, 0, 0, 1)])
def test_agents_that_always_agree_still_get_an_interval(table):
    low, high = statistics.paired_interval(*paired(*table))
    assert low < 0 < high


def test_paired_interval_covers_the_truth_about_as_often_as_it_claims():
    tables = np.random.default_rng(0).multinomial(200, [0.7, 0.12, 0.04, 0.14], size=2000)
    intervals = [statistics.paired_interval(*paired(*table)) for table in tables]
    assert 0.935 < np.mean([low < 0.08 < high for low, high in intervals]) < 0.975


@pytest.mark.parametrize(
    ("only_first", "only_second", "expected"),
    [(5, 0, 2 / 32), (2, 12, 212 / 2**14), (3, 3, 1), (0, 0, 1)],
)
def test_mcnemar_is_exact(only_first, only_second, expected):
    assert statistics.mcnemar_p_value(only_first, only_second) == pytest.approx(expected)


def test_interquartile_mean_drops_a_quarter_at_each_end():
    assert statistics.interquartile_mean(np.array([100, 1, 2, 3, 6, -50, 70, 0])) == 3
    assert statistics.interquartile_mean(np.array([1, 2, 6])) == 3


def test_equal_runs_vary_only_over_levels():
    wins = np.tile(np.arange(400) < 200, (4, 1))
    assert statistics.interval_over_runs(wins) == (0.5, 0.5)
    assert statistics.interval_over_levels(wins) == pytest.approx((0.451, 0.549), abs=0.006)


def test_equal_levels_vary_only_over_runs():
    wins = np.repeat([[True], [False]], 50, axis=1)
    assert statistics.interval_over_runs(wins) == (0, 1)
    assert statistics.interval_over_levels(wins) == (0.5, 0.5)
    assert statistics.interval_over_levels(wins[:, :1]) is None


def test_the_order_of_runs_does_not_matter():
    wins = np.random.default_rng(0).random((7, 60)) < 0.6
    assert statistics.interval_over_runs(wins) == statistics.interval_over_runs(wins[::-1])
    assert statistics.interval_over_levels(wins) == pytest.approx(
        statistics.interval_over_levels(wins[::-1])
    )
