"""The functions behind ``ninja-env train``. They need the ``[train]`` extra."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ninja_agents.environments import make_known
from ninja_agents.extras import require_extra
from ninja_agents.jobs import run_jobs
from ninja_agents.trained import (
    UNKNOWN,
    Call,
    OwnCode,
    TrainedModel,
    Wrapper,
    callbacks_in,
    find_wrappers,
)
from ninja_agents.training.checkpoint import Checkpoint
from ninja_agents.training.config import AUTO, TrainConfig, read_start
from ninja_agents.training.envs import EnvFactory
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.hardware import gpu_or_cpu, is_cpu, torchrun_size, usable_cores
from ninja_agents.training.hooks import Hooks
from ninja_agents.training.plan import RunPlan, memory_errors_explained, presets_in, wrappings_of
from ninja_agents.training.team import follows_torchrun, lead
from ninja_agents.trust import Trust, script_name
from ninja_env import SettingError
from ninja_env.engine import OUR_PACKAGES, brief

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
        own = callback, features_extractor, wrappers, hooks
        _Run(config, folder, False, overwrite, quiet, trust, *own).train()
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
        own = callback, features_extractor, wrappers, hooks
        _Run(config, folder, True, False, quiet, trust, *own).train()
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
        resume: Resume the runs that exist, and start the others. A run that was configured for more
            steps than ``config`` keeps its own number.
        trust: Let those runs, and the agent of ``init``, use code from outside the working folder.
    """
    seeds = list(seeds)
    if not 1 <= len(seeds) <= MAX_RUNS or len(set(seeds)) < len(seeds):
        raise SettingError(f"seeds={brief(seeds)}: list 1 to {MAX_RUNS} different seeds.")
    if torchrun_size():
        raise SettingError("Under torchrun all the processes train one run: leave out --seeds.")
    folders = {seed: seed_folder(out, seed) for seed in seeds}
    begun = {
        seed: config.applied_to(folder.read_config(trust))
        for seed, folder in folders.items()
        if resume and folder.config.exists()
    }
    # The defaults may have changed since the others began, and all the seeds must be one method.
    model = next(iter(begun.values()), config).fixed(steps=config.steps)
    runs, start, own = [], None, (callback, features_extractor, wrappers, hooks)
    for seed, folder in folders.items():
        seeded, resuming = begun.get(seed) or model.fixed(seed=seed), seed in begun
        folder.require_vacant(overwrite or resuming)
        if config.init is not None and not (resuming and folder.checkpoint.exists()):
            start = start or read_start(config.init, config.env, trust)
        files = folder.read_files() if resuming and ray_address is not None else {}
        seeded = seeded.fixed(cores=seeded.cores or 1)
        run = _Run(seeded, folder, resuming, overwrite, quiet, trust, *own)
        runs.append(replace(run, label=f"seed {seed}: ", files=files))
    cpus = max((run.config.cores or 1) * run.config.threads for run in runs)
    prepare: list[Any] = [EnvFactory.find(config.env).register, partial(script_name, script_name())]
    prepare += [partial(make_known, preset) for preset in presets_in(config)]
    finished = run_jobs(
        partial(_train_seed, prepare, start, ray_address is not None),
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


@dataclass(frozen=True)
class _Run:
    """The job of starting or resuming one run.

    Attributes:
        label: What begins its lines, if it shares the terminal with other runs.
        files: On a cluster, those of the run to resume.
    """

    config: TrainConfig
    folder: RunFolder
    resuming: bool
    overwrite: bool
    quiet: bool
    trust: bool
    callback: Any = None
    extractor: Callable[..., Any] | None = None
    wrappers: Sequence[Wrapper] = ()
    hooks: Hooks | None = None
    label: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict)

    def train(self, start: TrainedModel | None = None) -> None:
        """A mistake in the options is found before anything is written."""
        require_extra("train")
        from ninja_agents.training.progress import Display
        from ninja_agents.training.trainer import Trainer

        folder, callback = self.folder, _checked_callback(self.callback)
        folder.require_vacant(self.overwrite or self.resuming)
        config = self.config.with_limit_stated()
        display, checkpoint, weights = Display(self.label, self.quiet), None, None
        trust, recorded = Trust(folder.checkpoint, self.trust), OwnCode()
        with ExitStack() as stack:
            stack.enter_context(memory_errors_explained())
            if self.resuming:
                stack.enter_context(folder.locked())
                recorded, checkpoint = folder.read_own_code(), Checkpoint.of_run(folder, config)
                if checkpoint is None:
                    display.say("The run stopped before its first checkpoint, so it starts again.")
            if checkpoint is not None:
                weights = checkpoint.weights
                if config.device == AUTO:  # A run stays on its kind of device if it can.
                    config = config.fixed(
                        device="cpu" if is_cpu(checkpoint.device) else gpu_or_cpu()
                    )
            elif config.init is not None:
                start = start or read_start(config.init, config.env, self.trust)
                weights = start.read_weights()
                if not self.resuming:
                    record, trust = weights.record, start.trust
                    wrappers = record.own_code.wrappers or record.needed_wrappers
                    recorded = OwnCode(wrappers, record.own_code.features_extractor)
            earlier = None if weights is None else weights.record.network
            code = self._code(config, recorded, trust, callback)
            plan = RunPlan.of(config, *code, earlier, self.hooks)
            if self.resuming:
                self._require_same_code(plan.own_code, recorded)
            for each in (x for x in plan.own_code.wrappers if x.needed and not x.call.is_whole):
                display.say(
                    f"evaluate will not be able to make {each.made[-1].short_name} again. For "
                    "that, make it in a function of the env alone, at the top level of a module."
                )
            learner = stack.enter_context(lead(plan, callback, self.hooks))
            scratch = Path(stack.enter_context(TemporaryDirectory()))
            trust = Trust(folder.checkpoint, self.trust, _modules_in(plan, self.hooks))
            trainer = Trainer(learner, folder, display, scratch, trust)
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
            trainer.run()

    def _code(
        self, config: TrainConfig, recorded: OwnCode, trust: Trust, callback: Any
    ) -> tuple[Any, Sequence[Wrapper], list[Call]]:
        """Return the extractor, wrappers and callbacks: those given, or else those recorded."""
        extractor, wrappers = self.extractor, self.wrappers
        if extractor is None and recorded.features_extractor is not None:
            try:
                extractor = recorded.features_extractor.found(trust)
            except SettingError as error:
                raise SettingError(f"{error} Or pass it as features_extractor=.") from None
        if wrappers == () and recorded.wrappers:
            of_id = [x.call.outline for x in wrappings_of(EnvFactory.find(config.env), config)]
            others = [each for each in recorded.wrappers if each.call.outline not in of_id]
            wrappers = find_wrappers(others, trust)
        given = [Call.of(each) for each in callbacks_in(callback)]
        for call in recorded.callbacks:
            if call.short_name not in [each.short_name for each in given]:
                raise SettingError(
                    f"{self.folder.path} began with the callback {call.short_name}: resume it from "
                    "Python, and pass resume() that callback."
                )
        # A callback whose settings change in mid-run makes it a method of its own.
        changed = [each for each in given if each not in recorded.callbacks]
        return extractor, wrappers, [*recorded.callbacks, *changed]

    def _require_same_code(self, given: OwnCode, recorded: OwnCode) -> None:
        """Version 1 of a run's folder does not name the code, nor list an id's own wrappers."""
        is_listed = bool(recorded.wrappers or self.wrappers)
        then, now = (
            [call for each in code.wrappers if is_listed for call in each.made]
            + [*filter(None, [code.features_extractor, code.hooks])]
            for code in (recorded, given)
        )
        if Call(UNKNOWN) not in then and [x.outline for x in then] != [x.outline for x in now]:
            began, asked = (", ".join(map(str, each)) or "no code of yours" for each in (then, now))
            raise SettingError(
                f"{self.folder.path} began with {began}, and is now given {asked}: pass resume() "
                "the same as train(), made anew, or start a new run from this one with init."
            )


def _train_seed(
    prepare: Sequence[Callable[[], Any]], start: TrainedModel | None, is_remote: bool, run: _Run
) -> Iterator[tuple[int, dict[str, bytes]]]:
    """Train one of several seeds, perhaps in a worker. On a cluster, yield the run's files."""
    for step in prepare:
        step()
    run = replace(run, callback=deepcopy(run.callback), hooks=deepcopy(run.hooks))
    if not is_remote:
        run.train(start)
        return
    with TemporaryDirectory() as scratch:
        folder = seed_folder(scratch, run.config.seed)
        folder.write_files(run.files)
        replace(run, folder=folder).train(start)
        yield run.config.seed, folder.read_files()


def _checked_callback(callback: Any) -> Any:
    listed = list(callback) if isinstance(callback, list | tuple) else [callback]
    if not any(isinstance(each, type) or not hasattr(each, "on_step") for each in listed):
        return listed or None
    if callback is None or (callable(callback) and not isinstance(callback, type)):
        return callback
    raise SettingError(
        f"callback={brief(callback)}: pass an SB3 callback object, or a list of them."
    )


def _modules_in(plan: RunPlan, hooks: Hooks | None) -> frozenset[str]:
    """Return the modules of the user's code, whose objects a checkpoint may hold."""
    wrappers = (getattr(each, "func", each) for each in plan.factory.wrappers)
    games = (preset.game for preset in (plan.factory.preset, *plan.presets))
    names = {
        each.__module__ for each in (*games, *wrappers, Hooks if hooks is None else type(hooks))
    }
    return frozenset(name for name in names if not name.startswith((*OUR_PACKAGES, "gymnasium.")))


def _gpus_for(device: str) -> int:
    """Return how many of a cluster's GPUs a run reserves. It sees only those, numbered from 0."""
    if device.startswith("cuda:") and device != "cuda:0":
        raise SettingError(f"device={brief(device)}: Ray chooses each run's GPU, so use cuda.")
    return int(device.startswith("cuda"))
