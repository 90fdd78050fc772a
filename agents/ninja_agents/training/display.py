"""What a run shows in the terminal."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ninja_agents.training.folder import Row


class Display:
    """Prints a line for each validation. On a terminal, it shows a progress bar below them."""

    def __init__(self, label: str = "", *, bar: bool = True, quiet: bool = False) -> None:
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
        self._has_bar = bar and not quiet and console.is_terminal and not console.is_jupyter
        self._task = self._progress.add_task("", total=0)

    @contextmanager
    def running(self, steps: int, total: int) -> Iterator[None]:
        """Show the progress bar until the block ends."""
        self._progress.reset(self._task, total=total, completed=steps)
        if self._has_bar:
            with self._progress:
                yield
        else:
            yield

    def advance(self, steps: int) -> None:
        self._progress.update(self._task, completed=steps, refresh=self._has_bar)

    def say(self, text: str) -> None:
        if not self._quiet:
            print(self._label + text, flush=True)

    def show_row(self, row: Row) -> None:
        prefix = "validation_"
        names = [name for name in row if name.startswith(prefix) and name != "validation_win_rate"]
        scores = "".join(
            f", {name.removeprefix(prefix).replace('_', ' ')} {row[name]:z.2f}" for name in names
        )
        self.say(
            f"{row['steps']:>12,} steps {row['seconds']:>6.0f} s   "
            f"validation wins {row['validation_win_rate']:.1%}{scores}"
        )
