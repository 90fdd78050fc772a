"""The training loop: learning, validating, and keeping the run's folder up to date."""

from __future__ import annotations

import pickle
import time

import ninja_env
from ninja_agents.plots import learning_curve_png
from ninja_agents.trained import Weights
from ninja_agents.training.checkpoint import Checkpoint
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.display import Display
from ninja_agents.training.folder import Row, RunFolder, versions
from ninja_agents.training.learner import Learner
from ninja_agents.training.stopping import TrainingStopped, deferred_signals
from ninja_agents.training.tensorboard_log import write_events
from ninja_agents.training.validation import Validation
from ninja_env import SettingError
from ninja_env.files import write_bytes


class Trainer:
    """Trains one run. The constructor checks the whole configuration, and writes nothing."""

    def __init__(self, config: TrainConfig, folder: RunFolder, display: Display) -> None:
        self._config = config
        self._folder = folder
        self._display = display
        self._learner = Learner(config)
        self._validation = Validation(config)
        self._versions = versions()
        self._rows: list[Row] = []
        self._earlier_seconds = 0.0
        self._started = self._checkpointed = time.monotonic()

    def restore(self) -> None:
        """Restore the folder's checkpoint, and tell the user if the resume cannot be exact."""
        path = self._folder.checkpoint
        if not path.exists():
            if self._folder.progress.exists():
                raise SettingError(
                    f"{path} is missing, so this run cannot go on: restore it, or start a new run."
                )
            self._display.say("The run stopped before its first checkpoint, so it starts again.")
            return
        checkpoint = Checkpoint.load(path)
        changes = self._changes_since(checkpoint)
        if checkpoint.steps > self._config.final_steps:
            raise SettingError(
                f"steps={self._config.steps}: {self._folder.path} has already taken "
                f"{checkpoint.steps:,}. Ask for more, or leave it out."
            )
        state = None
        if not changes:
            try:
                state = pickle.loads(checkpoint.pickled_state)
            except (AttributeError, ImportError) as error:  # Perhaps a user's class was renamed.
                changes = [f"the code changed ({error})"]
        try:
            self._learner.restore(checkpoint.weights, checkpoint.steps, state)
        except SettingError as error:
            raise SettingError(f"{path} does not fit this run ({error}): restore it.") from None
        self._rows, self._earlier_seconds = checkpoint.rows, checkpoint.seconds
        self._display.say(f"Resuming at {checkpoint.steps:,} steps.")
        if changes:
            self._display.say(
                f"Since the checkpoint, {' and '.join(changes)}. Training goes on from the "
                "weights alone, so it will not equal an uninterrupted run."
            )

    def run(self) -> None:
        """Train to the configured number of steps.

        After Ctrl-C or SIGTERM, this writes a checkpoint and raises `TrainingStopped`.
        """
        config, learner, display = self._config, self._learner, self._display
        if not ninja_env.COMPILED:
            display.say(
                "The engine is interpreted, so training is slower. For the compiled one, "
                "`pip install .` with a C compiler, and use `ninja-env`, not `python -m`."
            )
        total = config.final_steps
        with (
            learner.process_settings(),
            deferred_signals() as signals,
            display.running(learner.steps, total),
        ):
            while learner.steps < config.steps:
                learner.learn_rollout()
                display.advance(learner.steps)
                if learner.steps % config.validate_every < config.rollout:
                    self._validate()
                elif time.monotonic() - self._checkpointed > config.checkpoint_seconds:
                    self._checkpoint()
                if signals and learner.steps < config.steps:
                    self._checkpoint()
                    raise TrainingStopped(signals[0], learner.steps)
            if not self._rows or self._rows[-1]["steps"] != learner.steps:
                self._validate()
            self._write_outputs()
            write_bytes(self._folder.model, learner.to_zip())

    def _validate(self) -> None:
        weights = self._weights("best")
        metrics = {f"validation_{name}": x for name, x in self._validation.metrics(weights).items()}
        # If the win rates are equal, for example when all are zero, the game's scores decide.
        if all([*metrics.values()] >= [row[name] for name in metrics] for row in self._rows):
            weights.save(self._folder.best_weights)
        row = {
            "steps": self._learner.steps,
            "seconds": self._seconds(),
            **metrics,
            **self._learner.metrics(),
        }
        self._rows.append(row)
        write_events(self._folder.tensorboard, row)
        self._checkpoint()
        self._write_outputs()
        self._display.show_row(row)

    def _checkpoint(self) -> None:
        weights = self._weights("last")
        state = self._learner.pickled_state()
        Checkpoint(weights, state, self._seconds(), self._rows).save(self._folder.checkpoint)
        weights.save(self._folder.last_weights)
        self._checkpointed = time.monotonic()

    def _write_outputs(self) -> None:
        """Write the files that can be made again from the checkpoint."""
        folder = self._folder
        self._weights("last").save(folder.last_weights)
        folder.write_progress(self._rows)
        write_bytes(folder.curve, learning_curve_png({folder.path.name: folder.read_curve()}))

    def _weights(self, kept_as: str) -> Weights:
        return self._learner.weights(
            {
                "config": self._config.to_mapping(),
                "versions": self._versions,
                "steps": self._learner.steps,
                "kept_as": kept_as,
            }
        )

    def _seconds(self) -> float:
        return round(self._earlier_seconds + time.monotonic() - self._started, 1)

    def _changes_since(self, checkpoint: Checkpoint) -> list[str]:
        """List the changes of version or device that make the checkpoint's pickle unusable."""
        training = checkpoint.weights.training
        config = self._config.to_mapping()
        try:
            TrainConfig.from_mapping(training["config"]).resumed_with(config)
        except SettingError:
            raise SettingError(
                f"{self._folder.checkpoint} was written under another configuration than "
                f"{self._folder.config}: undo the edit, or start a new run."
            ) from None
        then = {**training["versions"], "the device": training["config"].get("device")}
        now = {**self._versions, "the device": config["device"]}
        return [
            f"{name} changed from {then.get(name)} to {value}"
            for name, value in now.items()
            if then.get(name) != value
        ]
