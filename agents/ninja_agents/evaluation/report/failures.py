"""Choosing the losses and the mistakes that are worth watching."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

from ninja_agents.evaluation.episode import Episode
from ninja_agents.evaluation.episode_table import EpisodeTable

_MOST_PER_AGENT = 3
_MOST_FILMS = 12
_COST_DIGITS = 9


@dataclass(frozen=True)
class Failure:
    """A lost episode, and how many other agents won its seed."""

    row: Episode
    won_by_others: int


def worst_failures(episodes: EpisodeTable) -> dict[str, list[Failure]]:
    """Choose each agent's worst losses.

    A loss is worse if more of the other agents won its seed, and then if its return is lower. Each
    of the agent's commonest causes is shown once before any is shown twice. An agent that never
    lost is left out, and every other agent gets at least one.
    """
    winners = Counter(row.seed for row in episodes.rows if row.won)
    count = max(1, min(_MOST_PER_AGENT, _MOST_FILMS // len(episodes.sources)))
    chosen = {}
    for name, rows in episodes.rows_by_agent.items():
        lost = [row for row in rows if not (row.won or row.tampered) and row.steps]
        lost.sort(key=lambda row: (-winners[row.seed], row.total_reward, row.seed))
        causes = Counter(row.cause for row in lost).most_common(count)
        picks = [next(row for row in lost if row.cause == cause) for cause, _ in causes]
        picks += [row for row in lost[:count] if row not in picks]
        if picks:
            chosen[name] = [Failure(row, winners[row.seed]) for row in picks[:count]]
    return chosen


def costliest_moves(episodes: EpisodeTable) -> list[Episode]:
    """Return each agent's episode with its costliest move. A tie goes to the first episode."""
    erring = ([row for row in rows if row.costliest] for rows in episodes.rows_by_agent.values())
    return [max(rows, key=_cost) for rows in erring if rows]


def _cost(row: Episode) -> float:
    return 0.0 if row.costliest is None else round(row.costliest.cost, _COST_DIGITS)
