"""What `evaluate` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import Episode
from ninja_agents.sources import AgentSource
from ninja_env.engine import known_names

if TYPE_CHECKING:
    from ninja_agents.evaluation.summary import Summary


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Every episode played. SciPy and the report's libraries load only when they are needed.

    Attributes:
        rows: An `Episode` for each agent and seed, agent by agent in the order given.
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

    @cached_property
    def summary(self) -> Summary:
        """The figures and their intervals, as in ``summary.json``."""
        from ninja_agents.evaluation.summary import summarise

        return summarise(self)

    def show(self) -> None:
        """Print the tables that the command prints."""
        from ninja_agents.evaluation.terminal import print_summary

        print_summary(self.summary)

    def save(self, folder: str | PathLike[str], *, replays: bool = False) -> None:
        """Write ``episodes.csv``, ``summary.json``, ``report.html`` and its failures' replays.

        With ``replays``, every episode gets one.
        """
        from ninja_agents.evaluation.saving import save_evaluation

        save_evaluation(self, Path(folder), replays)

    def __repr__(self) -> str:
        rates = ", ".join(f"{name} {self.win_rate(name):.1%}" for name in self.rows_by_agent)
        return f"<Evaluation on {len(self.seeds):,} seeds of {self.conditions.env_id}: {rates}>"
