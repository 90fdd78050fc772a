import csv
import json
import math

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.statistics import crafter_score
from ninja_agents.training import TrainConfig, train
from ninja_env.games.depths.achievements import ACHIEVEMENTS

DEPTHS = "Ninja/Depths-v0"


@pytest.mark.parametrize(
    ("rates", "score"), [([0, 0], 0), ([1, 1], 100), ([0.99, 0], 9), ([0.03, 0.08, 0.05], 5)]
)
def test_crafters_score_is_a_geometric_mean_of_percentages(rates, score):
    assert crafter_score(rates) == pytest.approx(score)


def test_an_evaluation_reports_each_rate_the_depth_and_the_score(tmp_path, capsys):
    settings = {"max_episode_steps": 60}
    evaluation = evaluate(["planner"], DEPTHS, seeds=range(4), settings=settings)
    evaluation.show()
    evaluation.save(tmp_path)
    (agent,) = json.loads((tmp_path / "summary.json").read_text())["agents"]
    rows = list(csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines()))
    rates = {
        each.name: sum(int(row[f"achievement_{each.name}"]) for row in rows) / 4
        for each in ACHIEVEMENTS
    }
    assert (agent["achievement_rates"], agent["mean_scores"]) == (rates, {"depth": 1})
    assert rates["read_guidebook"] == 1
    logs = [math.log(1 + 100 * rate) for rate in rates.values()]
    assert agent["crafter_score"] == pytest.approx(math.exp(sum(logs) / len(logs)) - 1)
    for page in (capsys.readouterr().out, (tmp_path / "report.html").read_text()):
        assert "read guidebook" in page
        assert f"{agent['crafter_score']:.1f}" in page


def test_a_run_validates_on_the_games_scores_too(tmp_path):
    config = TrainConfig(
        DEPTHS,
        {"max_episode_steps": 40},
        steps=32,
        algorithm="maskable",
        num_envs=2,
        n_steps=16,
        hidden=(8,),
        validation_episodes=8,
        threads=1,
    )
    (row,) = csv.DictReader(train(config, tmp_path, quiet=True).progress.read_text().splitlines())
    assert (float(row["validation_win_rate"]), float(row["validation_depth"])) == (0, 1)
    assert 0 < float(row["validation_achievements"]) < len(ACHIEVEMENTS)
