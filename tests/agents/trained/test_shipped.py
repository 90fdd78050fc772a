"""Each id's shipped weights still fit it, and still play it far better than chance."""

import pytest

from ninja_agents.evaluation import evaluate
from ninja_env.envs.presets import PRESETS
from trajectories import IDS


def merit(agent):
    """Crafter's score where there is one, else the levels cleared, else the win rate."""
    if agent.crafter_score is not None:
        return agent.crafter_score
    return agent.mean_scores.get("levels_cleared", agent.win_rate)


@pytest.mark.parametrize("env_id", IDS)
def test_pretrained_beats_random(env_id):
    seeds = range(6 if PRESETS[env_id].max_episode_steps > 300 else 20)
    trained, random = evaluate(["pretrained", "random"], env_id, seeds=seeds).summary.agents
    assert merit(trained) > 2 * merit(random) + 0.3
