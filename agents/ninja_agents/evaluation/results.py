"""What `evaluate` returns."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from ninja_agents.evaluation.episode_table import EpisodeTable
from ninja_agents.evaluation.folder import ResultsFolder

if TYPE_CHECKING:
    from ninja_agents.evaluation.summary import Summary


@dataclass(frozen=True, repr=False)
class Evaluation(EpisodeTable):
    """The episodes that `evaluate` played, with ways to summarise, print and save them.

    SciPy and the libraries for the report are imported only when they are needed.

    Attributes:
        rows: An `Episode` for each agent and seed, agent by agent in the order given.
    """

    @cached_property
    def summary(self) -> Summary:
        """The figures and their intervals, as in ``summary.json``."""
        from ninja_agents.evaluation.summary import summarise

        return summarise(self)

    def show(self) -> None:
        """Print the tables that the command prints."""
        from ninja_agents.evaluation.terminal import print_summary

        print_summary(self.summary)

    def save(self, folder: str | PathLike[str], *, replays: bool = False) -> Path:
        """Write ``episodes.csv``, ``summary.json``, ``report.html``, tables and plots.

        The episodes that the report shows get a replay file each. With ``replays``, all do. The
        files of an earlier evaluation there are removed, but only once all of these are ready.

        Returns:
            The folder or, if another program has one of its files open, a new one inside it.
        """
        from ninja_agents.evaluation.saving import write_evaluation

        write = partial(write_evaluation, self, self.summary, every_replay=replays)
        return ResultsFolder(Path(folder)).save(write)

    def __repr__(self) -> str:
        rates = ", ".join(f"{name} {self.win_rate(name):.1%}" for name in self.rows_by_agent)
        return f"<Evaluation on {len(self.seeds):,} seeds of {self.conditions.env_id}: {rates}>"
