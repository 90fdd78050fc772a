"""Each id's shipped weights still fit it, and still play it far better than chance."""

import pytest

from ninja_agents.evaluation import evaluate
from ninja_env.envs import step_limit_for
from trajectories import GENERATED_IDS


def merit(agent):
    """Crafter's score where there is one, else the levels cleared, else the win rate."""
    if agent.crafter_score is not None:
        return agent.crafter_score
    return agent.mean_scores.get("levels_cleared", agent.win_rate)


@pytest.mark.parametrize("env_id", GENERATED_IDS)
def test_pretrained_beats_random(env_id):
    seeds = range(6 if step_limit_for(env_id, {}) > 300 else 20)
    results = evaluate(["pretrained", "random"], env_id, seeds=seeds, regret=False)
    trained, random = results.summary.agents
    assert merit(trained) > 2 * merit(random) + 0.3


def test_the_crossing_agent_keeps_off_the_embers():
    safe, blind = evaluate(
        ["pretrained", "beeline"], "Ninja/Crossing-v0", seeds=range(20)
    ).summary.agents
    assert safe.mean_scores["total_cost"] < 1 < 3 <= blind.mean_scores["total_cost"]


def test_the_generalist_has_all_five_skills():
    tasks = evaluate("generalist", suite="skills", seeds=range(10)).evaluations.values()
    assert [task.win_rate("generalist") >= 0.8 for task in tasks] == [True] * 5
