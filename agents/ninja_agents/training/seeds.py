"""One configuration trained under several seeds, on local processes or on a Ray cluster."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ninja_agents.jobs import run_jobs
from ninja_agents.trained import Weights
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.cores import torchrun_share, usable_cores
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.runs import run_training
from ninja_agents.training.start import read_start
from ninja_env import SettingError
from ninja_env.engine import brief

MAX_RUNS = 1000


@dataclass(frozen=True)
class _Run:
    """The job of training one seed. On a cluster, ``files`` holds the run to resume."""

    config: TrainConfig
    folder: RunFolder
    resuming: bool
    overwrite: bool
    quiet: bool
    files: Mapping[str, bytes]
    start: Weights | None

    def train_in(self, folder: RunFolder) -> None:
        run_training(
            self.config,
            folder,
            resuming=self.resuming,
            overwrite=self.overwrite,
            quiet=self.quiet,
            label=f"seed {self.config.seed}: ",
            start=self.start,
        )


def train_seeds(
    config: TrainConfig,
    seeds: Iterable[int],
    out: str | os.PathLike[str],
    *,
    workers: int | None = None,
    ray_address: str | None = None,
    resume: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
) -> list[RunFolder]:
    """Train a run for each seed, into ``out/seed-0`` and so on.

    Args:
        workers: How many runs train at once. The default is as many as the cores allow. A run
            has one core unless ``config`` states more.
        ray_address: A cluster to train on instead. Each run's files come back when it ends.
        resume: Resume the runs that exist, and start the others. A run that was configured for more
            steps than ``config`` keeps its own number.
    """
    seeds = list(seeds)
    if not 1 <= len(seeds) <= MAX_RUNS or len(set(seeds)) < len(seeds):
        raise SettingError(f"seeds={brief(seeds)}: list 1 to {MAX_RUNS} different seeds.")
    if torchrun_share():
        raise SettingError("Under torchrun all the processes train one run: leave out --seeds.")
    folders = {seed: seed_folder(out, seed) for seed in seeds}
    begun = {
        seed: config.applied_to(folder.read_config())
        for seed, folder in folders.items()
        if resume and folder.config.exists()
    }
    # The defaults may have changed since the others began, and all the seeds must be one method.
    model = replace(next(iter(begun.values()), config), steps=config.steps)
    runs, start = [], None
    for seed, folder in folders.items():
        seeded, resuming = begun.get(seed) or replace(model, seed=seed), seed in begun
        folder.require_vacant(overwrite or resuming)
        if config.init is not None and not (resuming and folder.checkpoint.exists()):
            start = start or read_start(config.init, config.env)
        files = folder.read_files() if resuming and ray_address is not None else {}
        seeded = replace(seeded, cores=seeded.cores or 1)
        runs.append(_Run(seeded, folder, resuming, overwrite, quiet, files, start))
    cpus = max((run.config.cores or 1) * run.config.threads for run in runs)

    def save_files(index: int, files: Mapping[str, bytes]) -> None:
        run = runs[index]
        with run.folder.locked():
            if not run.resuming:
                run.folder.clear()
                run.folder.write_config(run.config)
            run.folder.write_files(files)

    if ray_address is None:
        workers = max(1, usable_cores() // cpus) if workers is None else workers
        run_jobs(_train_locally, runs, workers=workers)
    else:
        run_jobs(
            _train_remotely,
            runs,
            ray_address=ray_address,
            cpus=cpus,
            gpus=max(_gpus_for(run.config.device) for run in runs),
            shared=[] if start is None else [start],
            on_result=save_files,
        )
    return [run.folder for run in runs]


def seed_folder(out: str | os.PathLike[str], seed: int) -> RunFolder:
    """Return the folder in which `train_seeds` keeps one seed's run."""
    return RunFolder(Path(out, f"seed-{seed}"))


def _gpus_for(device: str) -> int:
    """Return how many of a cluster's GPUs a run reserves. It sees only those, numbered from 0."""
    if device.startswith("cuda:") and device != "cuda:0":
        raise SettingError(f"device={brief(device)}: Ray chooses each run's GPU, so use cuda.")
    return int(device.startswith("cuda"))


def _train_locally(run: _Run) -> None:
    run.train_in(run.folder)


def _train_remotely(run: _Run) -> Mapping[str, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = seed_folder(scratch, run.config.seed)
        folder.write_files(run.files)
        run.train_in(folder)
        return folder.read_files()
