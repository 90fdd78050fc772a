"""Regret on Tiny."""

import csv
import json
import re

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.statistics import widened, wilson_interval
from ninja_env.engine import RIGHT, UP

TINY = "Ninja/Tiny-v0"


def rightward(obs):
    return RIGHT


def idle(obs):
    return UP


def test_a_rash_step_costs_the_first_blow():
    evaluation = evaluate(
        [rightward, "optimal"], TINY, seeds=range(30), settings={"level": "#@.g>#"}
    )
    for row in evaluation.rows_by_agent["rightward"]:
        assert (row.optimum, row.regret) == pytest.approx((2 / 9, 1 / 9))
        assert (row.costliest.step, row.costliest.action) == (1, RIGHT)
    assert {(row.regret, row.costliest) for row in evaluation.rows_by_agent["optimal"]} == {
        (0, None)
    }


def test_running_out_of_steps_is_blamed_on_the_move_that_made_it_too_late():
    (row,) = evaluate(idle, TINY, seeds=[0], settings={"level": "@.>"}).rows
    assert (row.outcome, row.regret, row.costliest.step) == ("timeout", 1, 99)


def test_a_level_that_is_too_long_for_the_step_limit_leaves_nothing_to_regret():
    settings = {"level": "#@.....>#", "max_episode_steps": 3}
    (row,) = evaluate(rightward, TINY, seeds=[0], settings=settings).rows
    assert (row.outcome, row.optimum, row.regret) == ("timeout", 0, 0)


def test_the_mean_regret_is_the_optimum_less_the_win_rate():
    settings = {"level": "#@..h.^>#"}
    summary = evaluate("random", TINY, seeds=range(3000), settings=settings).summary
    (agent,) = summary.agents
    assert agent.regret > 0.2
    assert agent.regret == pytest.approx(summary.optimum - agent.win_rate, abs=0.02)


def test_regrets_that_all_agree_leave_some_doubt():
    summary = evaluate([rightward, idle], TINY, seeds=range(5), settings={"level": "@.>"}).summary
    best, worst = summary.agents
    assert best.regret_ci == pytest.approx(wilson_interval(0, 5))
    assert worst.regret_ci == pytest.approx(wilson_interval(5, 5))
    (pair,) = summary.comparisons
    assert pair.regret_difference_ci == pytest.approx((-1, 2 * wilson_interval(0, 5)[1] - 1))


def test_the_intervals_stay_in_the_possible_range():
    settings = {"level_set": ["@.>", ">.@"]}
    summary = evaluate([rightward, idle], TINY, seeds=range(3), settings=settings).summary
    assert 0 < summary.agents[0].regret < 1
    assert summary.agents[0].regret_ci == (0, 1)
    assert summary.comparisons[0].regret_difference_ci[0] == -1
    # Some episodes have more regret than 1.
    assert widened((1.1, 1.3), 1.2, 1000) == pytest.approx(wilson_interval(1000, 1000))


def test_rows_keep_their_order_and_do_not_depend_on_the_other_agents(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.running._SEEDS_PER_SOLVING_JOB", 2)
    seeds = [4, 1, 3]
    both = evaluate(["random", "beeline"], TINY, seeds=seeds)
    assert [(row.agent, row.seed) for row in both.rows] == [
        (agent, seed) for agent in ("random", "beeline") for seed in seeds
    ]
    assert both.rows[3:] == evaluate("beeline", TINY, seeds=seeds).rows


def test_the_files_and_the_report_point_to_the_costliest_move(tmp_path, capsys):
    evaluation = evaluate([rightward, "optimal"], TINY, seeds=[7], settings={"level": "#@.g>#"})
    evaluation.show()
    assert re.search(r"optimum, 22\.2%.*rightward +11\.1 ", capsys.readouterr().out, re.DOTALL)
    evaluation.save(tmp_path)
    rash, best = csv.DictReader((tmp_path / "episodes.csv").read_text().splitlines())
    assert (rash["regret"], rash["costliest_step"], best["costliest_step"]) == (
        "0.111111111",
        "1",
        "",
    )
    agents = json.loads((tmp_path / "summary.json").read_text())["agents"]
    assert [agent["regret"] for agent in agents] == pytest.approx([1 / 9, 0])
    page = " ".join((tmp_path / "report.html").read_text("utf-8").split())
    assert "rightward, seed 7, step 1: right, -11.1 points" in page
    assert "optimal, seed 7" not in page


def test_one_level_too_large_drops_all_regret_and_says_so(monkeypatch, capsys):
    monkeypatch.setattr("ninja_agents.evaluation.running._SEEDS_PER_SOLVING_JOB", 1)
    monkeypatch.setattr("ninja_agents.solver.SolutionMemory.__init__.__defaults__", (200,))
    assert evaluate("random", TINY, seeds=[1]).rows[0].regret is not None
    evaluation = evaluate("random", TINY, seeds=[1, 2])
    assert [row.regret for row in evaluation.rows] == [None, None]
    evaluation.show()
    assert "No regret" in capsys.readouterr().out


@pytest.mark.parametrize(("env_id", "regret"), [(TINY, False), ("Ninja/Maze-v0", True)])
def test_there_is_none_unless_asked_for_on_tiny(env_id, regret, capsys):
    evaluation = evaluate("random", env_id, seeds=[0], regret=regret)
    evaluation.show()
    assert evaluation.summary.agents[0].regret is None
    assert "egret" not in capsys.readouterr().out


def test_no_solution_outlives_its_evaluation(monkeypatch):
    def optimum():
        return evaluate("optimal", TINY, seeds=[0], settings={"level": "@^>"}).summary.optimum

    assert optimum() == 1
    monkeypatch.setattr("ninja_env.games.maze.tiny.BluntTrap.damage", 2)
    assert optimum() == 0
