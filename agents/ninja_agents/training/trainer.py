"""The training loop: learning, validating, and keeping the run's folder up to date."""

from __future__ import annotations

import time
from contextlib import closing
from functools import lru_cache, partial
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from stable_baselines3.common.logger import Logger

import ninja_env
from ninja_agents.measure import RATE, Measure
from ninja_agents.plots import learning_curves, png_of
from ninja_agents.trained import OWN, Weights
from ninja_agents.training.checkpoint import Checkpoint
from ninja_agents.training.folder import (
    MEASURE_COLUMN,
    WIN_RATE_COLUMN,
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
from ninja_agents.training.progress import LOSSES, Display, ProgressLog
from ninja_agents.training.team import TrainingStopped, deferred_signals
from ninja_agents.trust import Trust
from ninja_env.engine import WIN_RATE, brief
from ninja_env.files import write_bytes

FIRST_VALIDATION = 100_000
"""A run also validates after this many steps, so that a first result comes within seconds."""
_STAGE = "stage"
_OF_TRAINING = ("train_win_rate", "train_return", "train_length", *LOSSES)


class Trainer:
    """Trains one run, as the leader of its processes. Only `run` writes to the folder."""

    def __init__(
        self, learner: Learner, folder: RunFolder, display: Display, scratch: Path, trust: Trust
    ) -> None:
        self._learner = learner
        self._config = learner.plan.config
        self._folder = folder
        self._display = display
        self._trust = trust
        saved_hooks(learner.hooks, trust)  # It refuses what it cannot keep, before any training.
        self._files = RetryingWriter(display.say)
        scores = (*learner.plan.factory.preset.game.score_names, "achievements")
        results = (WIN_RATE_COLUMN, MEASURE_COLUMN, *(f"validation_{name}" for name in scores))
        self._log = ProgressLog(scratch, ("steps", "seconds", _STAGE, *results, *_OF_TRAINING))
        learner.model.set_logger(Logger(str(folder.path), [self._log, self._log.board]))
        self._earlier_seconds = 0.0
        self._started = self._checkpointed = time.monotonic()

    def start(self, weights: Weights | None) -> None:
        """Give every process these weights, or else the leader's random ones."""
        weights = weights or self._learner.weights()
        fix = "use the env, algorithm and network that it was trained with"
        self._learner.require_fit(weights, f"init={self._config.init!r}", fix)
        self._learner.call_all("restore", weights, self._trust)

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint, and tell the user if the resume cannot be exact."""
        trust = self._trust
        if self._learner.hooks is not None:
            restore_hooks(self._learner.hooks, checkpoint.hooks, trust)
        self._learner.require_fit(checkpoint.weights, str(trust.file), "restore it")
        changes = checkpoint.changes_since(self._config, versions())
        saved = checkpoint.steps, checkpoint.optimizer, [] if changes else checkpoint.states
        if problem := self._learner.call_all("restore", checkpoint.weights, trust, *saved):
            changes = [problem]
        self._earlier_seconds = checkpoint.seconds
        self._log.rows = [
            self._measured(x) for x in checkpoint.rows if x["steps"] <= checkpoint.steps
        ]
        self._follow_curriculum()
        self._display.say(f"Resuming at {checkpoint.steps:,} steps.")
        if changes:
            lost = "new episodes" + " and a new optimiser" * (not checkpoint.optimizer)
            self._display.say(
                f"Since the checkpoint, {' and '.join(changes)}. Training goes on with {lost}, so "
                "it will not equal an uninterrupted run."
            )

    def run(self) -> None:
        """Train to the configured number of steps, or until a callback ends the run.

        After Ctrl-C or SIGTERM, this writes a checkpoint and raises `TrainingStopped`.
        """
        config, learner, display = self._config, self._learner, self._display
        display.say(f"Training with --device {config.device} --cores {config.cores}.")
        if not ninja_env.COMPILED:
            display.say(
                "The engine is interpreted, so training is slower. For the compiled one, "
                "`pip install .`, and use `ninja-env`, not `python -m`."
            )
        for file in self._folder.all_events():  # A killed run may have logged past its checkpoint.
            if file > self._folder.events(learner.steps):
                file.unlink()
        with (
            learner.process_settings(),
            deferred_signals() as signals,
            display.running(learner.steps, config.final_steps),
            closing(self._files),
            closing(self._log.board),
        ):
            while learner.steps < config.steps and learner.call_all("learn_rollout"):
                display.advance(learner.steps)
                is_first = 0 <= learner.steps - FIRST_VALIDATION < config.rollout
                is_due = learner.steps % config.validate_every < config.rollout
                if is_due or (is_first and not self._log.validations):
                    self._validate()
                elif time.monotonic() - self._checkpointed > config.checkpoint_seconds:
                    self._checkpoint()
                if signals and learner.steps < config.steps:
                    self._checkpoint()
                    self._write_progress()
                    raise TrainingStopped(signals[0], learner.steps)
            learner.finish()
            if learner.steps not in [row["steps"] for row in self._log.validations]:
                self._validate()
            elif learner.model.has_callback:  # It may have logged, or stopped the run.
                self._checkpoint()
            self._files.write(self._folder.last_weights, learner.weights().save)
            self._write_progress()
            self._write_model()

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
        episodes = [[each[key] for each in model.ep_info_buffer or ()] for key in ("r", "l")]
        losses = ([model.figures.get(name, np.nan)] for name in LOSSES)
        figures = map(_mean, (model.ep_success_buffer or (), *episodes, *losses))
        self._log.add_validation(learner.steps, row | dict(zip(_OF_TRAINING, figures, strict=True)))
        hooks, last = learner.hooks, dict(self._log.validations[-1])
        if hooks is not None and (added := hooks.on_validation(last)):
            for name, value in dict(added).items():
                model.logger.record(name, value)
            model.logger.dump(learner.steps)
        own = {} if self._config.suite else {k: x for k, x in results[0].items() if k != WIN_RATE}
        own |= {stage.measure.label: measure_in(row)} if stage.measure.lower_is_better else {}
        others = {x.name: x.measure.text(measure_in(row, x.name)) for x in stage.validation}
        self._display.say(
            f"{learner.steps:>12,} steps {row['seconds']:>6.0f} s   "
            f"validation wins {row[WIN_RATE_COLUMN]:.1%}"
            + "".join(f", {name.replace('_', ' ')} {x:z.2f}" for name, x in own.items())
            + "".join(f", {name} {text}" for name, text in others.items() if name)
        )
        self._follow_curriculum()
        self._checkpoint()
        self._write_progress()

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
            self._display.say(f"Stage {number}: {', '.join(values)}")

    def _checkpoint(self) -> None:
        learner, folder = self._learner, self._folder
        weights, states = learner.weights(), learner.call_all("pickled_states")
        saved = weights, learner.optimizer_state(), states, self._seconds(), [*self._log.rows]
        self._files.retry()
        if events := self._log.take_events():
            path = folder.events(learner.steps)
            earlier = path.read_bytes() if path.exists() else b""
            self._files.write(path, partial(write_bytes, raw=earlier + events))
        checkpoint = Checkpoint(*saved, saved_hooks(learner.hooks, self._trust))
        self._files.write(folder.checkpoint, checkpoint.save)
        self._files.write(folder.last_weights, weights.save)
        if weights.record.network.kind == OWN:
            self._write_model()  # Only that holds a network whose name cannot be found.
        self._checkpointed = time.monotonic()

    def _write_progress(self) -> None:
        """Write the files that can be made again from the checkpoint."""
        folder = self._folder
        if curves := curves_in(self._log.validations):
            self._files.write(folder.progress, self._log.write_table)
            own = "Mean" if self._config.suite else folder.path.name
            picture = _picture(own, tuple(curves.items()), self._learner.stage.measure)
            self._files.write(folder.curve, partial(write_bytes, raw=picture))

    def _write_model(self) -> None:
        self._files.write(self._folder.model, partial(write_bytes, raw=self._learner.to_zip()))

    def _seconds(self) -> float:
        return round(self._earlier_seconds + time.monotonic() - self._started, 1)


@lru_cache(maxsize=1)  # A run ends with the curve of its last validation.
def _picture(own: str, curves: tuple[tuple[str, Curve], ...], measure: Measure) -> bytes:
    return png_of(learning_curves({"": {name or own: curve for name, curve in curves}}, measure))


def _mean(values: Any) -> float | None:
    mean = float(np.mean(values)) if len(values) else np.nan
    return float(f"{mean:.5g}") if np.isfinite(mean) else None
