"""A game's own measure ranks checkpoints, stages and agents."""

import numpy as np
import pytest
from scipy import stats

from ninja_agents.evaluation import evaluate
from ninja_agents.trained import Weights
from ninja_agents.training import TrainConfig, train
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.learner import Learner
from ninja_env import SettingError
from tiny_runs import ROLLOUT, tiny

DEPTHS, CROSSING = "Ninja/Depths-v0", "Ninja/Crossing-v0"


def validating(monkeypatch, name, results):
    rows = ({"win_rate": rate, name: value} for rate, value in results)
    monkeypatch.setattr(Learner, "validate", lambda _: [next(rows)])


@pytest.mark.parametrize(
    ("env", "name", "results", "curve"),
    [
        (DEPTHS, "depth", [(0, 1.0), (0, 2.5), (0, 2.0)], [1.0, 2.5, 2.0]),
        (CROSSING, "total_cost", [(1, 3.0), (1, 0.5), (1, 4.0)], [3.0, 0.5, 4.0]),
        # Standing still costs nothing, so an episode that is not won costs its 12 steps.
        (CROSSING, "total_cost", [(0, 0.0), (1, 2.0), (0.5, 0.0)], [12.0, 2.0, 6.0]),
    ],
)
def test_the_best_checkpoint_and_the_curve_follow_it(
    env, name, results, curve, tmp_path, monkeypatch
):
    validating(monkeypatch, name, results)
    folder = train(tiny(env=env, validate_every=2 * ROLLOUT), tmp_path, quiet=True)
    assert Weights.load(folder.best_weights).record.training["steps"] == 4 * ROLLOUT
    assert [value for _, value in folder.read_curve()] == curve


def test_a_real_run_of_the_depths_has_a_curve_of_floors(tmp_path):
    folder = train(tiny(env=DEPTHS, steps=1), tmp_path, quiet=True)
    assert folder.read_curve() == ((ROLLOUT, 1.0),)


@pytest.mark.parametrize(
    ("env", "name", "rate", "values"),
    [(DEPTHS, "depth", 0, [1.5, 2.0, 1.0]), (CROSSING, "total_cost", 1, [2.5, 2.0, 9.0])],
)
def test_a_curriculum_follows_it(env, name, rate, values, tmp_path, monkeypatch):
    validating(monkeypatch, name, [(rate, value) for value in values])
    stages = {"curriculum": {"max_episode_steps": [5, 6]}, "curriculum_threshold": 2}
    folder = train(tiny(env=env, validate_every=2 * ROLLOUT, **stages), tmp_path, quiet=True)
    assert [row["stage"] for row in Checkpoint.load(folder.checkpoint).rows] == [1, 1, 2]


def test_a_threshold_for_a_win_rate_is_a_fraction():
    with pytest.raises(SettingError, match="curriculum_threshold=80"):
        TrainConfig(curriculum={"size": [7, 9]}, curriculum_threshold=80)


@pytest.mark.slow
def test_agents_that_never_win_the_depths_are_told_apart(tmp_path, capsys):
    agents = {"mine": "random", "other": "pretrained"}
    settings = {"max_episode_steps": 400}
    results = evaluate(agents, DEPTHS, seeds=range(12), settings=settings, out=tmp_path)
    worse, better = (
        [row.scores["depth"] for row in rows] for rows in results.rows_by_agent.values()
    )
    (pair,), test = results.summary.comparisons, stats.ttest_rel(better, worse)
    assert (pair.first, pair.win_rate_difference) == ("other", 0)
    assert pair.measure_difference == pytest.approx(np.mean(better) - np.mean(worse))
    assert pair.measure_difference_ci == pytest.approx(test.confidence_interval())
    assert pair.p_value == pytest.approx(test.pvalue)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ("not separated" in page, f"{np.mean(better):.2f}" in page) == (False, True)
    results.show()
    assert "Paired differences in depth" in capsys.readouterr().out


def test_on_crossing_the_cheaper_agent_comes_first_and_idling_is_not_cheap():
    results = evaluate([lambda obs: 0, "beeline", "pretrained"], CROSSING, seeds=range(20))
    idle, rash, careful = (agent.measure for agent in results.summary.agents)
    assert careful < rash < idle
    assert results.summary.comparisons[0].first == "pretrained"


def test_regret_has_a_paired_difference():
    results = evaluate(["random", "optimal"], "Ninja/Tiny-v0", seeds=range(4))
    worse, best = ([row.regret for row in rows] for rows in results.rows_by_agent.values())
    (pair,) = results.summary.comparisons
    assert pair.regret_difference == pytest.approx(np.mean(best) - np.mean(worse))
    low, high = stats.ttest_rel(best, worse).confidence_interval()
    unseen = stats.binomtest(0, 4).proportion_ci(method="wilson").high
    if_reversed = (1 - unseen) * pair.regret_difference + unseen  # Four seeds may miss much.
    assert pair.regret_difference_ci == pytest.approx((low, max(high, if_reversed)))
