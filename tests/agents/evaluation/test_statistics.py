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


@pytest.mark.parametrize(
    ("values", "p_value"),
    [
        ([1.0], 1),
        ([4.0] * 5, 1 / 16),
        ([0.1 + 0.2, 0.3, 0.3], 1 / 4),
        ([0.1 + 0.2 - 0.3, 0] * 9, 1),
    ],
)
def test_values_that_agree_but_for_rounding_get_no_interval_and_the_sign_test(values, p_value):
    assert statistics.mean_interval(np.array(values)) is None
    assert statistics.paired_t_p_value(np.array(values)) == pytest.approx(p_value)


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


def test_holm_multiplies_by_the_tests_that_are_left_and_never_falls():
    corrected = statistics.holm_corrected([0.04, 0.01, 0.03, 0.005, 0.9, 0.6])
    assert corrected == pytest.approx([0.12, 0.05, 0.12, 0.03, 1, 1])
    assert statistics.holm_corrected([]) == []
