"""Wins and losses, broken down by cause and by the length of the shortest path."""

from __future__ import annotations

from collections import Counter
from statistics import fmean

import numpy as np

from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.summary import Summary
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


def win_rates_by_path_length(episodes: EpisodeTable) -> dict[str, list[tuple[float, float]]]:
    """Return each agent's (mean path length, win rate) for groups of seeds of similar length.

    The groups are about equally large. The result is empty if the game has no path length, or if
    all the seeds have the same one.
    """
    lengths = {row.seed: row.path_length for row in episodes.rows if row.path_length is not None}
    if len(set(lengths.values())) < 2:
        return {}
    count = max(2, min(_MOST_GROUPS, len(lengths) // _FEWEST_SEEDS_PER_GROUP))
    edges = np.quantile(list(lengths.values()), np.arange(1, count) / count)
    groups: dict[int, list[int]] = {}
    for seed, group in zip(lengths, np.searchsorted(edges, list(lengths.values())), strict=True):
        groups.setdefault(int(group), []).append(seed)

    curves = {}
    for name, rows in episodes.rows_by_agent.items():
        won = {row.seed: row.won for row in rows}
        curves[name] = sorted(
            (fmean(lengths[seed] for seed in seeds), fmean(won[seed] for seed in seeds))
            for seeds in groups.values()
        )
    return curves
