"""Wins and losses, broken down by cause and by the length of the shortest path."""

from __future__ import annotations

from collections import Counter
from statistics import fmean

import numpy as np

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.methods import group_runs, win_rate_of
from ninja_agents.evaluation.summary import Summary
from ninja_agents.plots import Point
from ninja_env.engine import WON

_MOST_GROUPS = 8
_FEWEST_SEEDS_PER_GROUP = 60


def endings(summary: Summary) -> dict[str, dict[str, int]]:
    """Count each agent's wins, and its losses by cause, with the commonest cause first."""
    totals = sum((Counter(agent.causes) for agent in summary.agents), Counter[str]())
    return {
        agent.name: {
            WON: agent.outcomes[WON],
            **{cause: agent.causes.get(cause, 0) for cause, _ in totals.most_common()},
        }
        for agent in summary.agents
    }


def win_rates_by_path_length(episodes: EpisodeTable) -> dict[str, list[Point]]:
    """Return each method's win rate at the mean path length of each group of similar seeds.

    The groups are about equally large. The result is empty if the game has no path length, or if
    all the seeds have the same one.
    """
    lengths = {row.seed: row.path_length for row in episodes.rows if row.path_length is not None}
    if len(set(lengths.values())) < 2:
        return {}
    count = max(2, min(_MOST_GROUPS, len(lengths) // _FEWEST_SEEDS_PER_GROUP))
    edges = np.quantile(list(lengths.values()), np.arange(1, count) / count)
    groups: dict[int, set[int]] = {}
    for seed, group in zip(lengths, np.searchsorted(edges, list(lengths.values())), strict=True):
        groups.setdefault(int(group), set()).add(seed)

    def point(runs: list[AgentSource], seeds: set[int]) -> Point:
        rows = [[x for x in episodes.rows_by_agent[run.name] if x.seed in seeds] for run in runs]
        return Point(fmean(lengths[seed] for seed in seeds), *win_rate_of(rows))

    return {
        name: [point(runs, groups[group]) for group in sorted(groups)]
        for name, runs in group_runs(episodes.sources).items()
    }
