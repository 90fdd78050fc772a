"""The training loop: learning, validating, and keeping the run's folder up to date."""

from __future__ import annotations

import io
import time
from collections.abc import Callable, Collection
from contextlib import closing, nullcontext
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
import torch
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from stable_baselines3.common import logger as sb3

from ninja_agents.measure import RATE, Measure
from ninja_agents.trained import OWN, Weights
from ninja_agents.training.folder import (
    MEASURE_COLUMN,
    WIN_RATE_COLUMN,
    Checkpoint,
    Curve,
    RetryingWriter,
    Row,
    RunFolder,
    column,
    curves_in,
    measure_in,
    versions,
)
from ninja_agents.training.hooks import restore_hooks, saved_hooks
from ninja_agents.training.learner import Learner
from ninja_agents.training.ppo import FIGURES
from ninja_agents.training.team import TrainingStopped, deferred_signals
from ninja_agents.trust import Trust, UntrustedError
from ninja_env import COMPILED
from ninja_env.engine import WIN_RATE, brief
from ninja_env.files import write_bytes, write_csv

FIRST_VALIDATION = 100_000
"""A run also validates after this many steps, so that a first result comes within seconds."""
_PICTURE_SECONDS = 30  # Every process waits while the leader draws.
_STAGE = "stage"
_LOSSES = ("value_loss", "entropy_loss", "approx_kl", "clip_fraction", "explained_variance")
_OF_TRAINING = ("train_win_rate", "train_return", "train_length", *_LOSSES)
_OF_PPO = {f"train/{x}" for x in (*FIGURES, *_LOSSES, "n_updates", "clip_range", "learning_rate")}
_MEDIA = (sb3.Video, sb3.Figure, sb3.Image, sb3.HParam)


class Trainer:
    """Trains one run, as the leader of its processes. Only `run` writes to the folder."""

    def __init__(
        self,
        learner: Learner,
        folder: RunFolder,
        say: Callable[[str], None],
        scratch: Path,
        trust: Trust,
    ) -> None:
        self._learner = learner
        self._config = learner.plan.config
        self._hooks = learner.plan.code.hooks
        self._folder = folder
        self._files = RetryingWriter(say)
        self._say = say
        self._trust = trust
        saved_hooks(self._hooks, trust)  # It refuses what it cannot keep, before any training.
        scores = (*learner.plan.factory.preset.game.score_names, "achievements")
        results = (WIN_RATE_COLUMN, MEASURE_COLUMN, *(f"validation_{name}" for name in scores))
        self._log = _ProgressLog(scratch, ("steps", "seconds", _STAGE, *results, *_OF_TRAINING))
        learner.model.set_logger(sb3.Logger(str(folder.path), [self._log, self._log.board]))
        self._started = self._checkpointed = self._drawn = time.monotonic()

    def start(self, weights: Weights | None) -> None:
        """Give every process these weights, or else the leader's random ones."""
        weights = weights or self._learner.weights()
        fix = "use the env, algorithm and network that it was trained with"
        fix += weights.record.advice_for(self._learner.model.env.unwrapped.envs[0])
        self._learner.require_fit(weights, f"init={self._config.init!r}", fix)
        self._learner.call_all("restore", weights, self._trust)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint, and tell the user if the resume cannot be exact."""
        learner, trust, steps = self._learner, self._trust, checkpoint.steps
        if self._hooks is not None:
            restore_hooks(self._hooks, checkpoint.hooks, trust)
        learner.require_fit(checkpoint.weights, str(trust.file), "restore it")
        changes = checkpoint.changes_since(self._config, versions())
        saved = steps, checkpoint.optimizer, [] if changes else checkpoint.states
        problem = learner.call_all("restore", checkpoint.weights, trust, *saved)
        if isinstance(problem, UntrustedError):
            raise problem
        self._started -= checkpoint.seconds
        self._log.rows = [self._measured(x) for x in checkpoint.rows if x["steps"] <= steps]
        self._follow_curriculum()
        self._say(f"Resuming at {steps:,} steps.")
        if reason := problem or " and ".join(changes):
            lost = "new episodes" + " and a new optimiser" * (not checkpoint.optimizer)
            self._say(
                f"Since the checkpoint, {reason}. Training goes on with {lost}, so it will not "
                "equal an uninterrupted run."
            )

    def run(self, has_bar: bool) -> None:
        """Train to the configured number of steps, or until a callback ends the run.

        After Ctrl-C or SIGTERM, this writes a checkpoint and raises `TrainingStopped`.
        """
        config, learner, bar = self._config, self._learner, _progress_bar()
        hardware = f"--device {config.device} --cores {config.cores}"
        self._say(f"Training with --network {config.network} {hardware}.")
        if not COMPILED:
            self._say(
                "The engine is interpreted, so training is slower. For the compiled one, "
                "`pip install .`, and use `ninja-env`, not `python -m`."
            )
        for file in self._folder.all_events():  # A killed run may have logged past its checkpoint.
            if file > self._folder.events(learner.steps):
                file.unlink()
        has_bar = has_bar and bar.console.is_terminal and not bar.console.is_jupyter
        task = bar.add_task("", total=config.final_steps, completed=learner.steps)
        was_finished = learner.steps >= config.steps
        with (
            learner.process_settings(),
            deferred_signals() as signals,
            bar if has_bar else nullcontext(),
            closing(self._files),
            closing(self._log.board),
        ):
            while learner.steps < config.steps and learner.call_all("learn_rollout"):
                bar.update(task, completed=learner.steps, refresh=has_bar)
                if learner.steps < config.steps:
                    self._between_rollouts(signals)
            learner.finish()
            if learner.steps not in [row["steps"] for row in self._log.validations]:
                self._validate()
            elif was_finished:  # It may have been killed after its last checkpoint.
                self._write_results()
            else:
                self._checkpoint()
            self._draw()
            self._write_model()

    def _between_rollouts(self, signals: list[int]) -> None:
        config, steps = self._config, self._learner.steps
        is_first = 0 <= steps - FIRST_VALIDATION < config.rollout and not self._log.validations
        if is_first or steps % config.validate_every < config.rollout:
            self._validate()
        elif time.monotonic() - self._checkpointed > config.checkpoint_seconds:
            self._checkpoint()
        if signals:
            self._checkpoint()
            self._draw()
            raise TrainingStopped(signals[0], steps)
        if time.monotonic() - self._drawn > _PICTURE_SECONDS:
            self._draw()

    def _validate(self) -> None:
        learner, model, stage = self._learner, self._learner.model, self._learner.stage
        row = {"seconds": self._seconds()}
        row |= {_STAGE: learner.stage_number} if self._config.curriculum else {}
        results = learner.call_all("validate")
        row[WIN_RATE_COLUMN] = fmean(x[WIN_RATE] for x in results[: len(stage.training)])
        for group, its in zip(stage.validation, results, strict=True):
            row |= {column(f"validation_{name}", group.name): x for name, x in its.items()}
        row = self._measured(row)
        if all(self._rank(row) >= self._rank(other) for other in self._log.validations):
            self._files.write(self._folder.best_weights, learner.weights("best").save)
        recent = (model.recent.get(group.factory.preset.id) for group in stage.training)
        of_tasks = np.transpose([np.mean(each or [[np.nan] * 3], axis=0) for each in recent])
        losses = ([model.figures.get(name, np.nan)] for name in _LOSSES)
        figures = map(_mean, (*of_tasks, *losses))
        self._log.add_validation(learner.steps, row | dict(zip(_OF_TRAINING, figures, strict=True)))
        hooks, last = self._hooks, dict(self._log.validations[-1])
        if hooks is not None and (added := hooks.on_validation(last)):
            for name, value in dict(added).items():
                model.logger.record(name, value)
            model.logger.dump(learner.steps)
        own = {} if self._config.suite else {k: x for k, x in results[0].items() if k != WIN_RATE}
        own |= {stage.measure.label: measure_in(row)} if stage.measure.lower_is_better else {}
        others = {x.name: x.measure.text(measure_in(row, x.name)) for x in stage.validation}
        self._say(
            f"{learner.steps:>12,} steps {row['seconds']:>6.0f} s   "
            f"validation wins {row[WIN_RATE_COLUMN]:.1%}"
            + "".join(f", {name.replace('_', ' ')} {x:z.2f}" for name, x in own.items())
            + "".join(f", {name} {text}" for name, text in others.items() if name)
        )
        self._follow_curriculum()
        self._checkpoint()

    def _measured(self, row: Row) -> Row:
        """Add the game's measure on each curve to the row of a validation."""
        row = dict(row)
        for name, *_, measure in self._learner.plan.stages[row.get(_STAGE, 1) - 1].validation:
            if not measure.is_rate and WIN_RATE_COLUMN in row:
                scores = {measure.name: row[column(f"validation_{measure.name}", name)]}
                wins = row[column(WIN_RATE_COLUMN, name)]
                row[column(MEASURE_COLUMN, name)] = measure.of(wins, scores)
        return row

    def _rank(self, row: Row) -> tuple[float, ...]:
        stage = self._learner.stage
        names = [group.name for group in stage.validation[len(stage.training) :]] or [""]
        return row.get(_STAGE, 1), stage.measure.sign * fmean(measure_in(row, x) for x in names)

    def _follow_curriculum(self) -> None:
        """Enter the stage that follows the last validation, so that a resume finds it too."""
        config, learner = self._config, self._learner
        if not (config.curriculum and self._log.validations):
            return
        last, measure = self._log.validations[-1], learner.stage.measure
        value = measure_in(last)
        if config.curriculum_measure == WIN_RATE:
            measure, value = RATE, last[WIN_RATE_COLUMN]
        is_passed = measure.sign * (value - config.curriculum_threshold) >= 0
        number = min(
            last[_STAGE] + (is_passed and learner.steps < config.steps), len(learner.plan.stages)
        )
        if number != learner.stage_number:
            learner.call_all("enter_stage", number)
            values = (f"{name}={brief(x[number - 1])}" for name, x in config.curriculum.items())
            self._say(f"Stage {number}: {', '.join(values)}")

    def _checkpoint(self) -> None:
        learner, folder = self._learner, self._folder
        weights, states = learner.weights(), learner.call_all("pickled_states")
        saved = weights, learner.optimizer_state(), states, self._seconds(), [*self._log.rows]
        self._files.retry()
        if events := self._log.take_events():
            path = folder.events(learner.steps)
            earlier = path.read_bytes() if path.exists() else b""
            self._files.write(path, partial(write_bytes, raw=earlier + events))
        checkpoint = Checkpoint(*saved, saved_hooks(self._hooks, self._trust))
        self._files.write(folder.checkpoint, checkpoint.save)
        self._write_results()
        if weights.record.network.kind == OWN:
            self._write_model()  # Only that holds a network whose name cannot be found.
        self._checkpointed = time.monotonic()

    def _write_results(self) -> None:
        self._files.write(self._folder.last_weights, self._learner.weights().save)
        if self._log.validations:
            self._files.write(self._folder.progress, self._log.write_table)

    def _draw(self) -> None:
        if curves := curves_in(self._log.validations):
            own = "Mean" if self._config.suite else self._folder.path.name
            picture = _picture(own, tuple(curves.items()), self._learner.stage.measure)
            self._files.write(self._folder.curve, partial(write_bytes, raw=picture))
        self._drawn = time.monotonic()

    def _write_model(self) -> None:
        self._learner.model.save(archive := io.BytesIO())
        self._files.write(self._folder.model, partial(write_bytes, raw=archive.getvalue()))

    def _seconds(self) -> float:
        return round(time.monotonic() - self._started, 1)


class _ProgressLog(sb3.KVWriter):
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
            if name not in _OF_PPO and not isinstance(value, _MEDIA):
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


def _mean(values: Any) -> float | None:
    mean = float(np.mean(values))
    return float(f"{mean:.5g}") if np.isfinite(mean) else None


@lru_cache(maxsize=1)  # The curves change only at a validation.
def _picture(own: str, curves: tuple[tuple[str, Curve], ...], measure: Measure) -> bytes:
    from ninja_agents.plots import learning_curves, png_of  # Training does not wait for matplotlib.

    return png_of(learning_curves({"": {name or own: curve for name, curve in curves}}, measure))


def _progress_bar() -> Progress:
    count = TextColumn("{task.completed:,.0f} of {task.total:,} steps")
    columns = BarColumn(), TaskProgressColumn(), count, TimeRemainingColumn()
    console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
    return Progress(*columns, console=console, auto_refresh=False, transient=True)
