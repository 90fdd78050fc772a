"""Agents that raise, cannot be loaded, or change their env."""

import asyncio
import math
import re
import sys

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.mirror import hidden_seed
from ninja_env import SettingError

SEEDS = range(4)


class FailsOnSeedTwo:
    def seed(self, seed):
        self.steps, self.fails = 0, seed == hidden_seed(2)

    def __call__(self, obs):
        self.steps += 1
        return 1 // (not self.fails or self.steps < 3)


class Healer:
    def __init__(self, env):
        self.game = env.unwrapped.game

    def __call__(self, obs):
        self.game.dungeon.player.health += 5
        return 0


def test_an_error_ends_only_its_episode():
    evaluation = evaluate([FailsOnSeedTwo, "beeline"], seeds=SEEDS, keep_going=True)
    (row,) = [row for row in evaluation.rows if row.outcome == "error"]
    assert (row.agent, row.seed, row.steps, row.won) == ("FailsOnSeedTwo", 2, 2, False)
    assert row.error.splitlines()[1].startswith(f'  File "{__file__}"')
    assert row.error.splitlines()[-1].startswith("ZeroDivisionError")
    assert evaluation.rows_by_agent["beeline"] == evaluate("beeline", seeds=SEEDS).rows


def test_python_raises_unless_asked_and_says_whose_error_it_was():
    with pytest.raises(ZeroDivisionError) as caught:
        evaluate([FailsOnSeedTwo], seeds=SEEDS)
    assert caught.value.__notes__ == ["Agent 'FailsOnSeedTwo', seed 2, step 3."]


def cancelled(obs):
    raise asyncio.CancelledError


@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        (lambda obs: 4, "invalid action"),
        (lambda obs: None, "invalid action"),
        (lambda obs: "up", "invalid action"),
        (lambda obs: sys.exit(), "raised SystemExit"),
        (cancelled, "raised CancelledError"),
    ],
)
def test_each_kind_of_failure_counts_as_a_loss(agent, cause):
    evaluation = evaluate({"bad": agent, "good": "beeline"}, seeds=SEEDS, keep_going=True)
    bad, good = evaluation.summary.agents
    assert (bad.win_rate, bad.outcomes["error"], bad.causes) == (0, 4, {cause: 4})
    assert good.win_rate > 0
    assert "error" not in good.outcomes


@pytest.mark.parametrize("agent", [lambda: 0, "missing.zip"], ids=["when built", "when found"])
def test_an_agent_that_never_loaded_has_no_result(agent, tmp_path, capsys):
    agents = {"bad": agent, "good": "beeline"}
    evaluation = evaluate(agents, seeds=SEEDS, keep_going=True, out=tmp_path)
    assert evaluation.rows == evaluate({"good": "beeline"}, seeds=SEEDS).rows
    (left_out,) = evaluation.summary.left_out
    assert (left_out.agent, evaluation.has_failures) == ("bad", True)
    assert math.isnan(evaluation.win_rate("bad"))
    page = (tmp_path / "report.html").read_text("utf-8")
    assert re.search(r'"verdict">\s*<b>good</b>', page)
    assert "bad could not be loaded, and has no result" in page
    assert "<summary>bad on Ninja/Maze-v0" in page
    evaluation.show()
    assert f"bad: not loaded\n{left_out.reason}" in capsys.readouterr().err


@pytest.mark.parametrize("agent", [lambda: 0, "missing.zip"], ids=["when built", "when found"])
def test_no_figure_is_shown_or_saved_if_no_agent_loaded(agent, tmp_path, capsys):
    evaluation = evaluate({"bad": agent}, seeds=SEEDS, keep_going=True, out=tmp_path)
    evaluation.show()
    out, err = capsys.readouterr()
    assert (out, err) == ("", f"\nbad: not loaded\n{evaluation.rows[0].error}\n")
    assert repr(evaluation).endswith(": bad not loaded>")
    with pytest.raises(SettingError, match="No agent could be loaded"):
        evaluation.save(tmp_path)
    with pytest.raises(SettingError, match="No agent could be loaded"):
        _ = evaluation.summary
    assert not (tmp_path / "summary.json").exists()


@pytest.mark.parametrize("others", [[], ["beeline"]])
def test_a_sweep_leaves_out_an_agent_that_loaded_only_in_its_trial(others, capsys):
    sizes = []

    def once(env):
        sizes.append(env.unwrapped.settings["size"])
        assert sizes.count(11) < 2 or sizes[-1] != 11
        return lambda obs: 0

    results = evaluate([once, *others], seeds=SEEDS, sweep={"size": [9, 11]}, keep_going=True)
    assert [(x.agent, x.task, x.failed) for x in results.left_out] == [("once", "size=11", True)]
    assert [x.name for x in results.summary.tasks if "once" in x.results] == ["size=9"]
    results.show()
    assert capsys.readouterr().err.count(results.left_out[0].reason) == 1


def test_a_run_that_never_loaded_does_not_lower_its_method(clumsy):
    runs = [clumsy("a", 0), clumsy("b", 0), "missing.zip"]
    evaluation = evaluate({"method": runs}, seeds=SEEDS, keep_going=True)
    (method,) = evaluation.summary.methods
    assert method.runs == ["a", "b"]
    assert method.win_rate_iqm == evaluation.win_rate("a") > 0


def test_ctrl_c_is_not_the_agents_error():
    def interrupted(obs):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        evaluate(interrupted, seeds=SEEDS, keep_going=True)


def test_an_agent_that_changes_its_env_changes_only_a_copy():
    rows = evaluate({"it": Healer}, seeds=SEEDS).rows
    assert rows == evaluate({"it": lambda obs: 0}, seeds=SEEDS).rows
    assert "died" in [row.outcome for row in rows]


def test_a_failed_agent_gives_up_all_its_chances_on_tiny():
    (row,) = evaluate(lambda obs: 1 / 0, "Ninja/Tiny-v0", seeds=[1], keep_going=True).rows
    assert row.regret == pytest.approx(row.optimum)
    assert row.optimum > 0
