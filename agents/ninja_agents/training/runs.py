"""The functions behind ``ninja-env train``. They need the ``[train]`` extra."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ninja_agents.extras import require_extra
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.folder import RunFolder


def train(
    config: TrainConfig | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    quiet: bool = False,
) -> RunFolder:
    """Train a new run into the folder ``out``, by default a new one under ``runs/``."""
    config = config or TrainConfig()
    folder = RunFolder.next_unused(config) if out is None else RunFolder(Path(out))
    run_training(config, folder, overwrite=overwrite, quiet=quiet)
    return folder


def resume(out: str | os.PathLike[str], *, quiet: bool = False, **changes: Any) -> RunFolder:
    """Resume a run from its last checkpoint.

    Only ``steps``, ``device``, ``threads`` and ``checkpoint_seconds`` may change. Opening a
    checkpoint can run code, so resume only runs that you trust.
    """
    folder = RunFolder(Path(out))
    run_training(folder.read_config().resumed_with(changes), folder, resuming=True, quiet=quiet)
    return folder


def run_training(
    config: TrainConfig,
    folder: RunFolder,
    *,
    resuming: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
    label: str = "",
) -> None:
    """Start or resume a run.

    A run with a ``label`` shares the terminal with other runs, so it shows no progress bar.
    """
    require_extra("train")
    folder.require_vacant(overwrite or resuming)
    from ninja_agents.training.display import Display
    from ninja_agents.training.trainer import Trainer

    trainer = Trainer(config, folder, Display(label, bar=not label, quiet=quiet))
    with folder.locked():
        if resuming:
            trainer.restore()
            folder.write_config(config)
        else:
            # Another process may have written a run here while torch was loading.
            folder.require_vacant(overwrite)
            folder.start_run(config)
        trainer.run()
