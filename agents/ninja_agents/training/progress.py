"""A run's progress: its table, TensorBoard's files, and what the terminal shows."""

from __future__ import annotations

from collections.abc import Collection
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from stable_baselines3.common import logger as sb3

from ninja_agents.training.folder import WIN_RATE_COLUMN, Row
from ninja_agents.training.ppo import FIGURES
from ninja_env.files import write_csv

LOSSES = ("value_loss", "entropy_loss", "approx_kl", "clip_fraction", "explained_variance")
_LOGGED_BY_PPO = {
    f"train/{name}" for name in (*FIGURES, *LOSSES, "n_updates", "clip_range", "learning_rate")
}
_MEDIA = (sb3.Video, sb3.Figure, sb3.Image, sb3.HParam)


class ProgressLog(sb3.KVWriter):
    """The table of ``progress.csv``, as one of the outputs of SB3's logger.

    SB3's own writers append to their files, which a kill could cut short and a resume would repeat.
    So the table is kept in the checkpoint, and TensorBoard's writer is given a scratch folder.

    Attributes:
        rows: One for each validation, and one each time that a callback's values are dumped.
    """

    def __init__(self, scratch: Path, our_columns: Collection[str]) -> None:
        self.rows: list[Row] = []
        self._scratch = scratch
        self._our_columns = our_columns
        self.board = sb3.TensorBoardOutputFormat(str(scratch))
        self.take_events()

    @property
    def validations(self) -> list[Row]:
        return [row for row in self.rows if WIN_RATE_COLUMN in row]

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        row = {}
        for name, value in sb3.filter_excluded_keys(key_values, key_excluded, "csv").items():
            if name not in _LOGGED_BY_PPO and not isinstance(value, _MEDIA):
                is_ours = name.partition("/")[0] in self._our_columns
                row[f"callback/{name}" if is_ours else name] = _cell(value)
        if row:
            self._add(step, row)

    def add_validation(self, step: int, figures: Row) -> None:
        self._add(step, figures)
        known = {name: value for name, value in figures.items() if value is not None}
        self.board.write(known, dict.fromkeys(known, ("",)), step)

    def take_events(self) -> bytes:
        """Return what TensorBoard's writer has been given since the last call."""
        self.board.writer.close()  # It opens a new file when it is next used.
        files = sorted(self._scratch.iterdir())
        events = b"".join(file.read_bytes() for file in files)
        for file in files:
            file.unlink()
        return events

    def write_table(self, path: Path) -> None:
        rows = sorted(self.rows, key=lambda row: row["steps"])
        ours = (name for name in self._our_columns if any(name in row for row in rows))
        columns = list(dict.fromkeys([*ours, *(name for row in rows for name in row)]))
        write_csv(path, [columns, *([row.get(name) for name in columns] for row in rows)])

    def _add(self, step: int, values: Row) -> None:
        last = self.rows[-1] if self.rows else {}
        if last.get("steps") == step and last.keys().isdisjoint(values):
            self.rows[-1] = last | values
        else:
            self.rows.append({"steps": int(step), **values})


def _cell(value: Any) -> Any:
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        value = value.item() if np.prod(value.shape) == 1 else value.tolist()
    return value if isinstance(value, int | float | None) else str(value)


class Display:
    """Prints a line for each validation. On a terminal, it shows a progress bar below them."""

    def __init__(self, label: str, quiet: bool) -> None:
        """A run with a ``label`` shares the terminal with other runs, so it has no bar."""
        self._label = label
        self._quiet = quiet
        self._progress = Progress(
            BarColumn(),
            TaskProgressColumn(),
            TextColumn("{task.completed:,.0f} of {task.total:,} steps"),
            TimeRemainingColumn(),
            console=Console(markup=False, highlight=False, emoji=False, soft_wrap=True),
            auto_refresh=False,
            transient=True,
        )
        console = self._progress.console
        self._has_bar = not (label or quiet) and console.is_terminal and not console.is_jupyter
        self._task = self._progress.add_task("", total=0)

    def running(self, steps: int, total: int) -> AbstractContextManager[Any]:
        """Show the progress bar until the block ends."""
        self._progress.reset(self._task, total=total, completed=steps)
        return self._progress if self._has_bar else nullcontext()

    def advance(self, steps: int) -> None:
        self._progress.update(self._task, completed=steps, refresh=self._has_bar)

    def say(self, text: str) -> None:
        if not self._quiet:
            print(self._label + text, flush=True)
