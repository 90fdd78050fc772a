"""The training loop: learning, validating, and keeping the run's folder up to date."""

from __future__ import annotations

import math
import time
from contextlib import closing
from functools import partial
from typing import Any

import ninja_env
from ninja_agents.plots import learning_curve_png
from ninja_agents.trained import OWN, Weights
from ninja_agents.training.checkpoint import Checkpoint
from ninja_agents.training.curriculum import STAGE, stage_after
from ninja_agents.training.display import Display
from ninja_agents.training.folder import Row, RunFolder, versions, write_progress
from ninja_agents.training.outputs import Outputs
from ninja_agents.training.process_settings import process_settings
from ninja_agents.training.stopping import TrainingStopped, deferred_signals
from ninja_agents.training.team import Team
from ninja_agents.training.tensorboard_log import events_path, write_events
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.files import write_bytes

FIRST_VALIDATION = 100_000
"""A run also validates after this many steps, so that a first result comes within seconds."""


class Trainer:
    """Trains one run, as the leader of its processes. Only `run` writes to the folder."""

    def __init__(self, team: Team, folder: RunFolder, display: Display) -> None:
        self._team = team
        self._learner = team.learner
        self._config = team.learner.plan.config
        self._folder = folder
        self._display = display
        self._outputs = Outputs(display.say)
        self._versions = versions()
        self._rows: list[Row] = []
        self._earlier_seconds = 0.0
        self._started = self._checkpointed = time.monotonic()

    def start(self, weights: Weights | None) -> None:
        """Give every process these weights, or else the leader's random ones."""
        try:
            self._learner.require_fit(weights := weights or self._weights("last"))
        except SettingError as error:
            raise SettingError(
                f"init={self._config.init!r} does not fit this run ({error}): use the env, "
                "algorithm and network that it was trained with."
            ) from None
        self._team.call("restore", weights, 0, [])

    def restore(self, checkpoint: Checkpoint) -> None:
        """Go on from a checkpoint, and tell the user if the resume cannot be exact."""
        try:
            self._learner.require_fit(checkpoint.weights)
        except SettingError as error:
            path = self._folder.checkpoint
            raise SettingError(f"{path} does not fit this run ({error}): restore it.") from None
        changes = checkpoint.changes_since(self._config, self._versions)
        states = [] if changes else checkpoint.states
        if problem := self._team.call("restore", checkpoint.weights, checkpoint.steps, states):
            changes = [problem]
        self._rows, self._earlier_seconds = checkpoint.rows, checkpoint.seconds
        self._follow_curriculum()
        self._display.say(f"Resuming at {checkpoint.steps:,} steps.")
        if changes:
            self._display.say(
                f"Since the checkpoint, {' and '.join(changes)}. Training goes on from the "
                "weights alone, so it will not equal an uninterrupted run."
            )

    def run(self) -> None:
        """Train to the configured number of steps, or until a callback ends the run.

        After Ctrl-C or SIGTERM, this writes a checkpoint and raises `TrainingStopped`.
        """
        config, learner, display = self._config, self._learner, self._display
        if not ninja_env.COMPILED:
            display.say(
                "The engine is interpreted, so training is slower. For the compiled one, "
                "`pip install .` with a C compiler, and use `ninja-env`, not `python -m`."
            )
        with (
            process_settings(config.threads),
            deferred_signals() as signals,
            display.running(learner.steps, config.final_steps),
            closing(self._outputs),
        ):
            while learner.steps < config.steps and self._team.call("learn_rollout"):
                display.advance(learner.steps)
                is_first = 0 <= learner.steps - FIRST_VALIDATION < config.rollout and not self._rows
                if is_first or learner.steps % config.validate_every < config.rollout:
                    self._validate()
                elif time.monotonic() - self._checkpointed > config.checkpoint_seconds:
                    self._checkpoint()
                if signals and learner.steps < config.steps:
                    self._checkpoint()
                    raise TrainingStopped(signals[0], learner.steps)
            learner.finish()
            if not self._rows or self._rows[-1]["steps"] != learner.steps:
                self._validate()
            self._write_outputs()
            self._write_model()

    def _validate(self) -> None:
        results = {f"validation_{name}": x for name, x in self._team.call("validate").items()}
        ranking = {STAGE: self._learner.stage, **results} if self._config.curriculum else results
        # If the win rates are equal, for example when all are zero, the game's scores decide.
        if all([*ranking.values()] >= [row[name] for name in ranking] for row in self._rows):
            self._outputs.write(self._folder.best_weights, self._weights("best").save)
        row = {"steps": self._learner.steps, "seconds": self._seconds(), **ranking}
        row |= {name: x for name, x in self._learner.metrics.latest().items() if name not in row}
        self._rows.append(row)
        self._outputs.write(events_path(self._folder.tensorboard, row), partial(write_events, row))
        self._display.show_row(row)
        self._follow_curriculum()
        self._checkpoint()
        self._write_outputs()

    def _follow_curriculum(self) -> None:
        config, learner = self._config, self._learner
        threshold = config.curriculum_threshold if learner.steps < config.steps else math.inf
        stage = stage_after(self._rows, threshold, len(learner.plan.stages))
        if stage != learner.stage:
            self._team.call("enter_stage", stage)
            values = (
                f"{name}={brief(each[stage - 1])}" for name, each in config.curriculum.items()
            )
            self._display.say(f"Stage {stage}: {', '.join(values)}")

    def _checkpoint(self) -> None:
        weights, states = self._weights("last"), self._team.call("pickled_states")
        checkpoint = Checkpoint(weights, states, self._seconds(), [*self._rows])
        self._outputs.retry()
        self._outputs.write(self._folder.checkpoint, checkpoint.save)
        self._outputs.write(self._folder.last_weights, weights.save)
        if weights.network.kind == OWN:
            self._write_model()  # Only that can be evaluated.
        self._checkpointed = time.monotonic()

    def _write_outputs(self) -> None:
        """Write the files that can be made again from the checkpoint."""
        folder = self._folder
        self._outputs.write(folder.last_weights, self._weights("last").save)
        self._outputs.write(folder.progress, partial(write_progress, self._rows))
        self._outputs.write(folder.curve, partial(write_bytes, raw=self._curve()))

    def _write_model(self) -> None:
        self._outputs.write(self._folder.model, partial(write_bytes, raw=self._learner.to_zip()))

    def _curve(self) -> bytes:
        """Until an agent first wins, the game's scores say more than a win rate of zero."""
        curves = {
            name.removeprefix("validation_"): [(row["steps"], row[name]) for row in self._rows]
            for name in self._rows[-1]
            if name.startswith("validation_")
        }
        wins = curves.pop("win_rate")
        if curves and not any(rate for _, rate in wins):
            return learning_curve_png(curves, of_scores=True)
        return learning_curve_png({self._folder.path.name: wins})

    def _weights(self, kept_as: str) -> Weights:
        training: dict[str, Any] = {"config": self._config.to_mapping(), "versions": self._versions}
        return self._learner.weights({**training, "steps": self._learner.steps, "kept_as": kept_as})

    def _seconds(self) -> float:
        return round(self._earlier_seconds + time.monotonic() - self._started, 1)
