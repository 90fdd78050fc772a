"""The episodes of an evaluation, from which its summary and its report are made."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import Episode
from ninja_env.engine import known_names


@dataclass(frozen=True, repr=False)
class EpisodeTable:
    """One episode for each agent on each seed.

    Attributes:
        rows: The episodes, grouped by agent in the order of ``sources``.
    """

    conditions: Conditions
    sources: tuple[AgentSource, ...]
    seeds: tuple[int, ...]
    rows: tuple[Episode, ...]

    @cached_property
    def rows_by_agent(self) -> dict[str, tuple[Episode, ...]]:
        """Each agent's episodes, in the order of `seeds`."""
        count = len(self.seeds)
        return {
            source.name: self.rows[index * count : (index + 1) * count]
            for index, source in enumerate(self.sources)
        }

    def win_rate(self, agent: str) -> float:
        """The fraction of the seeds that an agent won."""
        known_names("agent", [agent], self.rows_by_agent)
        return sum(row.won for row in self.rows_by_agent[agent]) / len(self.seeds)
