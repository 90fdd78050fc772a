"""Grouping runs as methods, and the bootstrap that compares those."""

import json
import re
from dataclasses import asdict, astuple

import numpy as np
import pytest
from scipy import stats

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.statistics import (
    estimate,
    holm_corrected,
    improvement_of,
    interquartile_mean,
    iqm_difference,
    paired_interval,
    probability_of_improvement,
    profile_of,
    scores_of,
    widened,
    wilson_interval,
)
from ninja_agents.evaluation.summary import group_runs


def scores(*wins, same_runs=False):
    return scores_of([(np.asarray(each, bool), same_runs) for each in wins], is_rate=True)


def random_wins(rng, runs, tasks, mean, seeds=200):
    return rng.random((runs, tasks, seeds)) < rng.normal(mean, 0.1, (runs, tasks, 1))


def test_the_interquartile_mean_drops_a_quarter_of_all_scores_at_each_end():
    assert interquartile_mean(np.array([[100, 1], [2, 3], [6, -50], [70, 0]])) == 3
    assert interquartile_mean(np.array([[1], [2], [6]])) == 3


def test_improvement_compares_runs_within_a_task_and_a_tie_counts_half():
    first, second = np.array([[0.9, 0.1], [0.5, 0.2]]), np.array([[0.5, 0.3]])
    assert probability_of_improvement(first, second) == (0.75 + 0) / 2
    assert probability_of_improvement(second, first) == (0.25 + 1) / 2


def test_equal_runs_vary_only_over_levels():
    iqm = estimate(interquartile_mean, *scores(np.tile(np.arange(400) < 200, (4, 1, 1))))
    assert iqm.ci_over_runs == pytest.approx((0.5, 0.5), abs=0.005)
    assert iqm.ci == iqm.ci_over_levels == pytest.approx((0.451, 0.549), abs=0.006)


def test_runs_and_seeds_are_resampled_independently_when_there_are_as_many_of_each():
    # Of all 729 resamples, 5.6% have no win and 3.0% have only wins.
    wins = [[[0, 0, 0]], [[1, 0, 1]], [[1, 1, 0]]]
    assert estimate(interquartile_mean, *scores(wins)).ci == (0, 1)


def test_equal_levels_vary_only_over_runs():
    wins = np.repeat([[[True]], [[False]]], 50, axis=2)
    iqm = estimate(interquartile_mean, *scores(wins))
    assert iqm.ci == iqm.ci_over_runs == (0, 1)
    assert iqm.ci_over_levels == pytest.approx((0.5, 0.5), abs=0.036)
    iqm = estimate(interquartile_mean, *scores(wins[..., :1]))
    assert (iqm.ci, iqm.ci_over_levels) == ((0, 1), None)


def test_two_methods_meet_the_same_resampled_seeds():
    wins = np.arange(100)[None, None] < 50
    difference = estimate(iqm_difference, *scores(wins, wins))
    assert difference.ci_over_runs is None
    assert difference.ci == pytest.approx((-0.037, 0.037), abs=0.001)  # Unpaired, it would be 0.14.


@pytest.mark.parametrize("won", [False, True])
def test_runs_that_all_win_or_all_lose_get_wilsons_and_newcombes_intervals(won):
    wins = np.full((3, 2, 20), won)
    iqm = estimate(interquartile_mean, *scores(wins))
    lead = estimate(iqm_difference, *scores(wins, wins))
    for name in ("ci", "ci_over_runs", "ci_over_levels"):
        assert getattr(iqm, name) == pytest.approx(wilson_interval(20 * won, 20))
        assert getattr(lead, name) == pytest.approx(paired_interval(wins[0, 0], wins[0, 0]))
    assert improvement_of(*scores(wins, wins)).ci == (0, 1)


def test_a_few_runs_that_all_beat_the_others_do_not_make_that_certain():
    wins = np.ones((3, 1, 100), bool)
    assert improvement_of(*scores(wins, ~wins)).ci == pytest.approx(wilson_interval(3, 3))
    assert improvement_of(*scores(wins[:1], ~wins[:1])).ci is None  # Neither is trained again.


@pytest.mark.parametrize("score", [4.0, 0.1, 12345.678])
def test_equal_scores_that_are_no_rates_have_no_interval(score):
    (method,) = scores_of([(np.full((3, 1, 999), score), True)], is_rate=False)
    assert astuple(estimate(interquartile_mean, method)) == (pytest.approx(score), None, None, None)


@pytest.mark.parametrize("rate", [0.002, 0.02, 0.05, 0.1, 0.98])
def test_the_interval_of_a_rate_near_an_end_covers_the_truth(rate):
    def covers(wins):
        low, high = estimate(interquartile_mean, *scores(np.arange(50)[None, None] < wins)).ci
        return low <= rate <= high

    counts = np.bincount(np.random.default_rng(0).binomial(50, rate, 2000))
    assert sum(count for wins, count in enumerate(counts) if count and covers(wins)) > 0.93 * 2000


def test_no_printed_interval_of_a_hopeless_suite_is_a_point(clumsy, capsys):
    runs = {"ppo": [clumsy("a", 0.1), clumsy("b", 0.6)], "random": "random"}
    options = {"suite": "Ninja/Maze-v0,Ninja/Timed-v0", "settings": {"max_episode_steps": 1}}
    evaluate(runs, seeds=range(5), **options).show()
    spans = re.findall(r"([\d.+-]+) to ([\d.+-]+)", capsys.readouterr().out)
    assert {*spans} == {("0.0", "43.4"), ("-43.4", "+43.4"), ("0.0", "100.0")}


def test_the_order_of_runs_does_not_matter():
    wins = random_wins(np.random.default_rng(0), 7, 1, 0.6, seeds=1000)
    forth, back = (estimate(interquartile_mean, *scores(each)) for each in (wins, wins[::-1]))
    assert forth == back


def test_runs_that_play_every_task_are_resampled_whole():
    wins = np.repeat(random_wins(np.random.default_rng(0), 8, 1, 0.5), 9, axis=1)
    apart, whole = (
        np.ptp(estimate(interquartile_mean, *scores(wins, same_runs=same)).ci_over_runs)
        for same in (False, True)
    )
    assert whole > 2 * apart  # Nine copies of a task are worth no more than one.


@pytest.mark.slow
def test_the_interval_of_a_difference_covers_the_truth():
    rng, covered = np.random.default_rng(0), []
    for _ in range(300):
        methods = scores(*(random_wins(rng, 10, 1, mean) for mean in (0.6, 0.5)))
        low, high = estimate(iqm_difference, *methods).ci
        covered.append(low < 0.1 < high)
    assert 0.92 < np.mean(covered) < 0.99


def test_a_profile_is_the_share_of_scores_above_each_threshold():
    (method,) = scores([[[1, 1, 0, 0], [1, 1, 1, 1]], [[1, 0, 0, 0], [1, 1, 1, 1]]])
    profile = profile_of(method)
    assert (profile.thresholds, profile.shares) == ([0, 0.25, 0.5, 1], [1, 0.75, 0.5, 0])
    unseen = wilson_interval(0, 4)[1]
    band = [(1 - unseen, 1), (0.75 * (1 - unseen), 1), (0.5 - unseen / 2, 0.5 + unseen / 2)]
    assert np.array(profile.ci_over_runs) == pytest.approx(np.array([*band, (0, unseen)]))


@pytest.mark.parametrize("runs", [3, 5, 10])
def test_the_band_of_a_profile_covers_the_true_share(runs):
    outcomes = (np.arange(runs)[:, None, None] < good for good in range(runs + 1))
    low, high = np.transpose([profile_of(*scores(each)).ci_over_runs[0] for each in outcomes])
    shares = np.linspace(0.01, 0.99, 99)[:, None]
    chances = stats.binom.pmf(np.arange(runs + 1), runs, shares)
    coverage = (chances * ((low <= shares) & (shares <= high))).sum(axis=1)
    assert coverage.mean() > 0.95
    assert coverage.min() > 0.88  # So few runs have few outcomes, so it varies with the share.


def intervals_in(value, name=""):
    if isinstance(value, tuple) and "ci" in name.split("_"):
        yield value
    elif isinstance(value, dict):
        for key, each in value.items():
            yield from intervals_in(each, f"{name}_{key}")
    elif isinstance(value, list):
        for each in value:
            yield from intervals_in(each, name)


@pytest.mark.parametrize("env_id", ["Ninja/Depths-v0", "Ninja/Tiny-v0"])
def test_no_interval_of_a_summary_is_a_point_when_all_episodes_agree(env_id):
    runs = {"one": [lambda obs: 0, lambda obs: 0], "other": lambda obs: 0}
    summary = evaluate(runs, env_id, seeds=range(3), settings={"max_episode_steps": 1}).summary
    widths = [high - low for low, high in intervals_in(asdict(summary))]
    assert len(widths) > 10
    assert min(widths) > 0.001


@pytest.mark.slow
@pytest.mark.parametrize(("runs", "tasks"), [((10, 7), 5), ((12, 10), 1), ((8, 1), 5)])
def test_the_figures_are_those_of_rliable(runs, tasks):
    from rliable import library, metrics

    rng = np.random.default_rng(1)
    first, second = scores(*map(random_wins, [rng] * 2, runs, [tasks] * 2, (0.6, 0.55)))
    np.random.seed(0)  # rliable draws from the global generator.

    def difference(one, other):
        return metrics.aggregate_iqm(one) - metrics.aggregate_iqm(other)

    for ours, theirs, methods in (
        (interquartile_mean, metrics.aggregate_iqm, [first]),
        (iqm_difference, difference, [first, second]),
        (probability_of_improvement, metrics.probability_of_improvement, [first, second]),
    ):
        data = [each.values for each in methods] if len(methods) > 1 else first.values
        values, intervals = library.get_interval_estimates({"": data}, theirs, reps=2000)
        found, interval = estimate(ours, *methods), intervals[""].ravel()
        assert found.value == pytest.approx(values[""], abs=1e-12)
        # Both intervals come from 2,000 random resamples.
        assert found.ci_over_runs == pytest.approx(interval, abs=0.07 * np.ptp(interval))

    profile = profile_of(first)
    shares, bands = library.create_performance_profile({"": first.values}, profile.thresholds)
    assert profile.shares == pytest.approx(shares[""], abs=1e-12)
    count = first.values.size
    wider = [widened(tuple(x), y, count) for x, y in zip(bands[""].T, shares[""], strict=True)]
    assert np.abs(np.subtract(profile.ci_over_runs, wider)).max() < 1.01 / count


@pytest.mark.slow
def test_holms_correction_is_that_of_statsmodels():
    from statsmodels.stats.multitest import multipletests

    p_values = np.random.default_rng(0).random(30).round(2) ** 4
    assert holm_corrected(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


def test_a_method_is_compared_with_each_other_method_and_each_agent_alone(clumsy):
    runs = {"ppo": [clumsy("a", 0.1), clumsy("b", 0.6)], "beeline": "beeline", "random": "random"}
    evaluation = evaluate(runs, seeds=range(20), settings={"max_episode_steps": 40})
    summary, rate = evaluation.summary, evaluation.win_rate
    assert [(method.name, method.runs) for method in summary.methods] == [("ppo", ["a", "b"])]
    behind, ahead = summary.method_comparisons
    assert (behind.first, behind.second, ahead.second) == ("beeline", "ppo", "random")
    lead = behind.iqm_difference
    assert lead.value == pytest.approx(rate("beeline") - (rate("a") + rate("b")) / 2)
    assert lead.ci_over_runs == pytest.approx([rate("beeline") - rate(run) for run in "ab"])
    assert ahead.probability_of_improvement.value == 1
    p_values = [pair.p_value for pair in summary.comparisons]
    assert [pair.p_value_holm for pair in summary.comparisons] == holm_corrected(p_values)
    assert holm_corrected(p_values) != p_values


def test_a_summary_compares_and_prints_by_its_figures():
    first, again, other = (evaluate("random", seeds=[seed]).summary for seed in (0, 0, 1))
    assert first == again != other
    assert repr(first.agents[0]).startswith("AgentSummary(name='random', built_in=True, ")


def test_a_summary_is_a_dataclass_with_the_fields_of_its_file(clumsy):
    def failing(obs):
        raise ValueError

    agents = {"ppo": [clumsy("a", 0.1), clumsy("b", 0.6)], "failing": failing}
    options = {"sweep": {"max_episode_steps": [1, 2]}, "settings": {"level_set": ["@.>", ">.@"]}}
    summary = evaluate(agents, seeds=range(3), keep_going=True, **options).summary
    assert json.dumps(asdict(summary)) == json.dumps(summary, default=vars)


def test_agents_alone_are_not_compared_as_methods():
    summary = evaluate(["beeline", "random"], seeds=range(2)).summary
    assert (summary.methods, summary.method_comparisons) == ([], [])


@pytest.mark.parametrize(
    ("names", "given", "expected"),
    [
        (["runs/seed-0/best", "runs/seed-12/best"], None, "runs/seed-*/best"),
        (["x", "y"], None, "x and 1 more"),
        (["x", "y"], "ppo", "ppo"),
        (["x", "y"], "other", "x and 1 more"),
    ],
)
def test_each_method_gets_a_name_of_its_own(clumsy, names, given, expected):
    runs = [clumsy(name, method="key", method_name=given) for name in names]
    assert list(group_runs([*runs, clumsy("other")])) == [expected, "other"]
