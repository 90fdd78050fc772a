"""The episodes of an evaluation, from which its summary and its report are made."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ninja_agents.evaluation.episode import ERROR, Episode
from ninja_agents.evaluation.errors import NOT_LOADED
from ninja_agents.evaluation.plan import Plan
from ninja_env.engine import known_names


@dataclass(frozen=True, repr=False)
class EpisodeTable(Plan):
    """One episode for each agent on each seed.

    Attributes:
        rows: The episodes, grouped by agent in the order of ``sources``.
    """

    rows: tuple[Episode, ...]

    @cached_property
    def rows_by_agent(self) -> dict[str, tuple[Episode, ...]]:
        """Each agent's episodes, in the order of `seeds`."""
        count = len(self.seeds)
        return {
            source.name: self.rows[index * count : (index + 1) * count]
            for index, source in enumerate(self.sources)
        }

    @property
    def load_failures(self) -> dict[str, str]:
        """Also those agents that turned out not to fit the env."""
        return {
            rows[0].agent: rows[0].error
            for rows in self.rows_by_agent.values()
            if all(row.cause == NOT_LOADED for row in rows)
        }

    @property
    def has_failures(self) -> bool:
        """Whether any agent failed, or tampered with its env."""
        return any(row.outcome == ERROR or row.tampered for row in self.rows)

    def win_rate(self, agent: str) -> float:
        """The fraction of the seeds that an agent won."""
        known_names("agent", [agent], self.rows_by_agent)
        return sum(row.won for row in self.rows_by_agent[agent]) / len(self.seeds)
