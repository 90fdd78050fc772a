"""The functions behind ``ninja-env train``. They need the ``[train]`` extra."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ninja_agents.extras import require_extra
from ninja_agents.jobs import run_jobs
from ninja_agents.trained import (
    UNKNOWN,
    Call,
    OwnCode,
    TrainedModel,
    Weights,
    Wrapper,
    callbacks_in,
)
from ninja_agents.training.config import AUTO, TrainConfig, read_start
from ninja_agents.training.envs import EnvFactory
from ninja_agents.training.folder import Checkpoint, RunFolder
from ninja_agents.training.hooks import Hooks
from ninja_agents.training.plan import RunPlan, UserCode, gpu_or_cpu, is_cpu, usable_cores
from ninja_agents.training.team import follows_torchrun, lead, torchrun_size
from ninja_agents.trust import Trust, script_name
from ninja_env.engine import SettingError, brief

MAX_RUNS = 1000


def train(
    config: TrainConfig | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    quiet: bool = False,
    callback: Any = None,
    features_extractor: Callable[..., Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    hooks: Hooks | None = None,
    trust: bool = False,
) -> RunFolder:
    """Train a new run into the folder ``out``, by default a new one under ``runs/``.

    Args:
        callback: A Stable-Baselines3 callback, or a list of them.
        features_extractor: A subclass of SB3's ``BaseFeaturesExtractor``, or a function that makes
            one from the observation space.
        wrappers: Gymnasium wrappers, innermost first. The default is those of ``init``, if any.
        hooks: An object of a subclass of `Hooks`, for intrinsic rewards and chosen levels.
        trust: Let the agent that ``init`` names use code from outside the working folder.
    """
    config = config or TrainConfig()
    folder = RunFolder.next_unused(config) if out is None else RunFolder(Path(out))
    if not follows_torchrun():
        code = UserCode(callback, features_extractor, wrappers, hooks)
        _Run(config, folder, code, quiet, trust, overwrite=overwrite).train()
    return folder


def resume(
    out: str | os.PathLike[str],
    *,
    quiet: bool = False,
    callback: Any = None,
    features_extractor: Callable[..., Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    hooks: Hooks | None = None,
    trust: bool = False,
    **changes: Any,
) -> RunFolder:
    """Resume a run from its last checkpoint. Pass the callback and the hooks that `train` got.

    Its wrappers and its network are found by their names, unless they are passed. Only ``steps``,
    ``device``, ``cores``, ``threads`` and ``checkpoint_seconds`` may change.

    Args:
        trust: Let the run's files use code from outside the working folder.
    """
    folder = RunFolder(Path(out))
    if not follows_torchrun():
        config = folder.read_config(trust).resumed_with(changes)
        code = UserCode(callback, features_extractor, wrappers, hooks)
        _Run(config, folder, code, quiet, trust, resuming=True).train()
    return folder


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
    callback: Any = None,
    features_extractor: Callable[..., Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    hooks: Hooks | None = None,
    trust: bool = False,
) -> list[RunFolder]:
    """Train a run for each seed, into ``out/seed-0`` and so on.

    It takes the same code as `train`. Each run gets its own copy of the callback and the hooks.

    Args:
        workers: How many runs train at once. The default is as many as the cores allow. A run
            has one core unless ``config`` states more.
        ray_address: A cluster to train on instead. Each run's files come back when it ends.
        resume: Resume the runs that exist, and start the others like them. A run that was
            configured for more steps than ``config`` keeps its own number.
        trust: Let those runs, and the agent of ``init``, use code from outside the working folder.
    """
    seeds = list(seeds)
    if not 1 <= len(seeds) <= MAX_RUNS or len(set(seeds)) < len(seeds):
        raise SettingError(f"seeds={brief(seeds)}: list 1 to {MAX_RUNS} different seeds.")
    if torchrun_size():
        raise SettingError("Under torchrun all the processes train one run: leave out --seeds.")
    code = UserCode(callback, features_extractor, wrappers, hooks)
    config = config.suited_to(features_extractor, wrappers)
    folders = {seed: seed_folder(out, seed) for seed in seeds}
    earlier = begun_seeds(out, seeds) if resume else {}
    begun = {seed: config.applied_to(each.read_config(trust)) for seed, each in earlier.items()}
    # The defaults may have changed since the others began, and all the seeds must be one method.
    model = min(begun.values(), key=lambda run: run.steps, default=config)
    model = model.fixed(steps=config.steps) if config.states("steps") else model
    like = next((each.read_own_code() for each in earlier.values()), None)
    runs, start = [], None
    for seed, folder in folders.items():
        seeded, resuming = begun.get(seed) or model.fixed(seed=seed), seed in begun
        folder.require_vacant(overwrite or resuming)
        if config.init is not None and not (resuming and folder.checkpoint.exists()):
            start = start or read_start(config.init, config.env, trust)
        run = _Run(seeded.fixed(cores=seeded.cores or 1), folder, code, quiet, trust, resuming)
        files = None if ray_address is None else folder.read_files() if resuming else {}
        label = f"seed {seed}: "
        runs.append(replace(run, overwrite=overwrite, label=label, files=files, like=like))
    cpus = max((run.config.cores or 1) * run.config.threads for run in runs)
    finished = run_jobs(
        partial(_train_seed, config.factories(), script_name(), start),
        runs,
        workers=max(1, usable_cores() // cpus) if workers is None else workers,
        ray_address=ray_address,
        cpus=cpus,
        gpus=max(_gpus_for(run.config.device) for run in runs) if ray_address else 0,
    )
    with closing(finished):
        for seed, files in finished:
            with folders[seed].locked():
                if seed not in begun:
                    folders[seed].clear()
                folders[seed].write_files(files)
    return list(folders.values())


def seed_folder(out: str | os.PathLike[str], seed: int) -> RunFolder:
    """Return the folder in which `train_seeds` keeps one seed's run."""
    return RunFolder(Path(out, f"seed-{seed}"))


def begun_seeds(out: str | os.PathLike[str], seeds: Iterable[int]) -> dict[int, RunFolder]:
    """Return the runs of these seeds that have begun or, if none has, those of any others."""
    names = (path.name.removeprefix("seed-") for path in Path(out).glob("seed-*"))
    found = {x: seed_folder(out, x) for x in sorted(map(int, filter(str.isdecimal, names)))}
    begun = {seed: folder for seed, folder in found.items() if folder.config.exists()}
    return {seed: begun[seed] for seed in seeds if seed in begun} or begun


@dataclass(frozen=True)
class _Run:
    """The job of starting or resuming one run.

    Attributes:
        label: What begins its lines, if it shares the terminal with other runs.
        files: On a cluster, those that its folder has so far.
        like: The code of the seeds that began earlier, which a new one must have too.
    """

    config: TrainConfig
    folder: RunFolder
    code: UserCode
    quiet: bool
    trust: bool
    resuming: bool = False
    overwrite: bool = False
    label: str = ""
    files: Mapping[str, bytes] | None = None
    like: OwnCode | None = None

    def train(self, start: TrainedModel | None = None) -> None:
        """A mistake in the options is found before anything is written."""
        require_extra("train")
        folder, config, checkpoint = self.folder, self.config, None
        folder.require_vacant(self.overwrite or self.resuming)
        with _memory_errors_explained(), TemporaryDirectory() as scratch, ExitStack() as stack:
            if self.resuming:
                stack.enter_context(folder.locked())
                if (checkpoint := folder.read_checkpoint(config)) is None:
                    self._say("The run stopped before its first checkpoint, so it starts again.")
            plan, weights = self._plan(config, checkpoint, start)
            learner = stack.enter_context(lead(plan))
            from ninja_agents.training.trainer import Trainer  # Only now has torch been loaded.

            trust = Trust(folder.checkpoint, self.trust, plan.modules)
            trainer = Trainer(learner, folder, self._say, Path(scratch), trust)
            if checkpoint is None:
                trainer.start(weights)
            else:
                trainer.restore(checkpoint)
            if not self.resuming:
                stack.enter_context(folder.locked())
                # Another process may have written a run here while torch was loading.
                folder.require_vacant(self.overwrite)
                folder.clear()
            folder.write_config(plan.config, plan.own_code)
            trainer.run(has_bar=not (self.quiet or self.label))

    def _plan(
        self, config: TrainConfig, checkpoint: Checkpoint | None, start: TrainedModel | None
    ) -> tuple[RunPlan, Weights | None]:
        """Return the plan and any first weights. The run or its ``init`` supplies missing code."""
        trust, weights = Trust(self.folder.checkpoint, self.trust), None
        required = self.folder.read_own_code() if self.resuming else self.like
        recorded = required or OwnCode()
        if checkpoint is not None:
            weights = checkpoint.weights
            if config.device == AUTO:  # A run stays on its kind of device if it can.
                config = config.fixed(device="cpu" if is_cpu(checkpoint.device) else gpu_or_cpu())
        elif config.init is not None:
            start = start or read_start(config.init, config.env, self.trust)
            weights = start.read_weights()
            if required is None:
                its, trust = weights.record.own_code, start.trust
                wrappers = its.wrappers or weights.record.needed_wrappers
                recorded = OwnCode(wrappers, its.features_extractor)
        code = self.code.completed(recorded, config, trust)
        earlier = None if weights is None else weights.record.network
        plan = RunPlan.of(config, code, earlier, recorded.callbacks)
        if required is not None:
            self._require_same_code(plan.own_code, required)
        for each in (x for x in plan.own_code.wrappers if x.needed and not x.call.is_whole):
            self._say(
                f"evaluate will not be able to make {each.made[-1].short_name} again. For that, "
                "make it in a function of the env alone, at the top level of a module."
            )
        return plan, weights

    def _require_same_code(self, given: OwnCode, recorded: OwnCode) -> None:
        path = self.folder.path if self.resuming else self.folder.path.parent
        callbacks = [Call.of(each).short_name for each in callbacks_in(self.code.callback)]
        for call in (each for each in recorded.callbacks if each.short_name not in callbacks):
            raise SettingError(
                f"{path} began with the callback {call.short_name}: resume it from "
                "Python, and pass resume() that callback."
            )
        # Version 1 of a run's folder does not name the code, nor list an id's own wrappers.
        is_listed = bool(recorded.wrappers or self.code.wrappers)
        then, now = (
            [call for each in code.wrappers if is_listed for call in each.made]
            + [*filter(None, [code.features_extractor, code.hooks])]
            for code in (recorded, given)
        )
        if Call(UNKNOWN) not in then and [x.outline for x in then] != [x.outline for x in now]:
            began, asked = (", ".join(map(str, each)) or "no code of yours" for each in (then, now))
            raise SettingError(
                f"{path} began with {began}, and is now given {asked}: pass resume() "
                "the same as train(), made anew, or start a new run from this one with init."
            )

    def _say(self, text: str) -> None:
        if not self.quiet:
            print(self.label + text, flush=True)


def _train_seed(
    factories: Sequence[EnvFactory], script: str, start: TrainedModel | None, run: _Run
) -> Iterator[tuple[int, dict[str, bytes]]]:
    """Train one of several seeds, perhaps in a worker. On a cluster, yield the run's files."""
    for factory in factories:
        factory.register()
    script_name(script)
    callback, hooks = deepcopy((run.code.callback, run.code.hooks))
    run = replace(run, code=replace(run.code, callback=callback, hooks=hooks))
    if run.files is None:
        run.train(start)
        return
    with TemporaryDirectory() as scratch:
        folder = seed_folder(scratch, run.config.seed)
        folder.write_files(run.files)
        replace(run, folder=folder).train(start)
        yield run.config.seed, folder.read_files()


def _gpus_for(device: str) -> int:
    """Return how many of a cluster's GPUs a run reserves. It sees only those, numbered from 0."""
    if device.startswith("cuda:") and device != "cuda:0":
        raise SettingError(f"device={brief(device)}: Ray chooses each run's GPU, so use cuda.")
    return int(device.startswith("cuda"))


@contextmanager
def _memory_errors_explained() -> Iterator[None]:
    """Explain a failed allocation, since a process may be allowed less than the machine has."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Torch has no class of error for the CPU's memory.
        said = any(words in str(error) for words in ("allocate memory", "out of memory"))
        if not (said or isinstance(error, MemoryError)):
            raise
        raise SettingError(
            "Memory ran out: lower view, num_envs, n_steps, batch_size or hidden."
        ) from None
