"""TensorBoard's logs."""

from __future__ import annotations

import time
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from ninja_agents.training.folder import Row
from ninja_env.files import atomic_write


def write_events(folder: Path, row: Row) -> None:
    """Log a row of progress in a file of its own.

    TensorBoard reads a folder's files in order. Unlike one growing file, these cannot be cut short,
    and a resume that repeats some steps replaces their figures instead of doubling them.
    """
    values = [
        Summary.Value(tag=name, simple_value=value)
        for name, value in row.items()
        if name != "steps" and value is not None
    ]
    event = Event(wall_time=time.time(), step=row["steps"], summary=Summary(value=values))
    with atomic_write(folder / f"events.out.tfevents.{row['steps']:013}.ninja-env") as file:
        RecordWriter(file).write(event.SerializeToString())
