"""The functions behind ``ninja-env train``. They need the ``[train]`` extra."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ninja_agents.extras import require_extra
from ninja_agents.impossible import describe_impossible, impossible_seeds
from ninja_agents.trained import Weights
from ninja_agents.training.checkpoint import Checkpoint
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.cores import cores_for
from ninja_agents.training.folder import RunFolder
from ninja_agents.training.memory import memory_errors_explained
from ninja_agents.training.plan import Plan
from ninja_agents.training.start import read_start
from ninja_agents.training.task import Wrapper, step_limit_of
from ninja_agents.training.team import follows_torchrun, lead
from ninja_env.envs import ninja_env_of

_MOST_CHECKED_LEVELS = 500
_MOST_CHECKED_CELLS = 2_000_000


@dataclass(frozen=True)
class OwnCode:
    """What a user adds to a run from Python."""

    callback: Any = None
    features_extractor: Callable[..., Any] | None = None
    wrappers: Sequence[Wrapper] = ()

    @property
    def needed_to_resume(self) -> list[str]:
        """The names of the parts that shape what is learned."""
        return [name for name in ("features_extractor", "wrappers") if getattr(self, name)]


def train(
    config: TrainConfig | None = None,
    out: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    quiet: bool = False,
    callback: Any = None,
    features_extractor: Callable[..., Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
) -> RunFolder:
    """Train a new run into the folder ``out``, by default a new one under ``runs/``.

    Args:
        callback: A Stable-Baselines3 callback, or a list of them.
        features_extractor: A subclass of SB3's ``BaseFeaturesExtractor``, or a function that makes
            one from the observation space.
        wrappers: Gymnasium wrappers for each env, innermost first.
    """
    config = config or TrainConfig()
    folder = RunFolder.next_unused(config) if out is None else RunFolder(Path(out))
    if not follows_torchrun():
        own_code = OwnCode(callback, features_extractor, wrappers)
        run_training(config, folder, overwrite=overwrite, quiet=quiet, own_code=own_code)
    return folder


def resume(
    out: str | os.PathLike[str],
    *,
    quiet: bool = False,
    callback: Any = None,
    features_extractor: Callable[..., Any] | None = None,
    wrappers: Sequence[Wrapper] = (),
    **changes: Any,
) -> RunFolder:
    """Resume a run from its last checkpoint. Pass the code again that `train` was given.

    Only ``steps``, ``device``, ``cores``, ``threads`` and ``checkpoint_seconds`` may change.
    Opening a checkpoint can run code, so resume only runs that you trust.
    """
    folder = RunFolder(Path(out))
    if not follows_torchrun():
        config = folder.read_config().resumed_with(changes)
        own_code = OwnCode(callback, features_extractor, wrappers)
        run_training(config, folder, resuming=True, quiet=quiet, own_code=own_code)
    return folder


def run_training(
    config: TrainConfig,
    folder: RunFolder,
    *,
    resuming: bool = False,
    overwrite: bool = False,
    quiet: bool = False,
    label: str = "",
    own_code: OwnCode | None = None,
    start: Weights | None = None,
) -> None:
    """Start or resume a run. A mistake in its options is found before anything is written.

    A run with a ``label`` shares the terminal with other runs, so it shows no progress bar.
    ``start`` holds the weights that ``config.init`` names, if they have been read already.
    """
    require_extra("train")
    from ninja_agents.training.display import Display

    folder.require_vacant(overwrite or resuming)
    own_code = own_code or OwnCode()
    config = replace(config, cores=cores_for(config, has_callback=bool(own_code.callback)))
    display, checkpoint = Display(label, bar=not label, quiet=quiet), None
    with ExitStack() as stack:
        if resuming:
            stack.enter_context(folder.locked())
            folder.require_own_code(own_code.needed_to_resume)
            checkpoint = Checkpoint.of_run(folder, config)
            if checkpoint is None:
                display.say("The run stopped before its first checkpoint, so it starts again.")
        if checkpoint is not None:
            start = checkpoint.weights
        elif start is None and config.init is not None:
            start = read_start(config.init, config.env)
        earlier = None if start is None else start.network
        stack.enter_context(memory_errors_explained())
        plan = Plan.of(config, own_code.features_extractor, own_code.wrappers, earlier)
        for warning in () if quiet else _warnings(plan):
            display.say(warning)
        team = stack.enter_context(lead(plan, own_code.callback))
        from ninja_agents.training.trainer import Trainer

        trainer = Trainer(team, folder, display)
        if checkpoint is None:
            trainer.start(start)
        else:
            trainer.restore(checkpoint)
        if not resuming:
            stack.enter_context(folder.locked())
            # Another process may have written a run here while torch was loading.
            folder.require_vacant(overwrite)
            folder.clear()
        folder.write_config(config, own_code.needed_to_resume)
        trainer.run()


def _warnings(plan: Plan) -> Iterator[str]:
    """Say how many of a sample of each stage's levels cannot be won.

    A wrapper could change the rules, so nothing is proved about an env that has one.
    """
    for number, settings in enumerate(plan.stages if plan.task.is_plain else (), 1):
        env = plan.task.make(settings)
        game = ninja_env_of(env).game
        width, height = game.largest_map()
        count = min(plan.config.validation_episodes, _MOST_CHECKED_LEVELS)
        count = min(count, _MOST_CHECKED_CELLS // (width * height))
        count = max(count, len(game.rules.text_levels))
        stage = f"Stage {number}: " if plan.config.curriculum else ""
        for reason, seeds in impossible_seeds(game, range(count), step_limit_of(env)).items():
            yield stage + describe_impossible(len(seeds), count, "sampled levels", reason)
