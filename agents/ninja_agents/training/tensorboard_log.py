"""Writing a run's progress for TensorBoard."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory

from torch.utils.tensorboard import SummaryWriter

from ninja_agents.training.folder import Row
from ninja_env.files import write_bytes


def events_path(folder: Path, row: Row) -> Path:
    """Name the event file of one row of progress after its step.

    TensorBoard reads all the files of a folder in order. With a file for each row, every write is
    atomic, and a resumed run that repeats some steps replaces their figures instead of adding more.
    """
    return folder / f"events.out.tfevents.{row['steps']:013}.ninja-env"


def write_events(row: Row, path: Path) -> None:
    """Log one row of progress."""
    with TemporaryDirectory() as scratch:
        with SummaryWriter(scratch) as writer:
            for name, value in row.items():
                if name != "steps" and value is not None:
                    writer.add_scalar(name, value, row["steps"])
        (events,) = Path(scratch).iterdir()
        write_bytes(path, events.read_bytes())
