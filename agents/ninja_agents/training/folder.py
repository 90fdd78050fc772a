"""The folder of a training run, and its checkpoint. They can be read without torch."""

from __future__ import annotations

import csv
import io
import itertools
import json
import platform
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.envs.registration import parse_env_id

import ninja_env
from ninja_agents.trained import CONFIG_FILE, LAST_WEIGHTS, MAX_CONFIG_FILE_BYTES, OwnCode, Weights
from ninja_agents.training.config import AUTO, TrainConfig
from ninja_agents.trust import Trust
from ninja_env import SettingError
from ninja_env.files import (
    FileInUseError,
    decode_text,
    free_name,
    lock,
    read_limited,
    remove_drafts,
    require_version,
    write_bytes,
    write_text,
)

WIN_RATE_COLUMN, MEASURE_COLUMN = "validation_win_rate", "validation_measure"
"""A game whose measure is the win rate has only the first."""

_FORMAT, _VERSION = "ninja-env run", 2
_LIBRARIES = ("gymnasium", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_version_of = cache(metadata.version)
_EVENTS = "events.out.tfevents.{}.ninja-env"
_STATE, _OPTIMIZER = "pickled_state", "optimizer/"
_MAX_CHECKPOINT_BYTES = 20_000_000_000

Row = dict[str, Any]
Curve = tuple[tuple[int, float], ...]
OptimizerState = dict[int, dict[str, Any]]
"""The optimiser's arrays for each parameter, by its place."""


def versions() -> dict[str, str]:
    """Return the versions of everything that an exact resume depends on."""
    return {
        "ninja-env": ninja_env.__version__,
        "python": platform.python_version(),
        **{library: _version_of(library) for library in _LIBRARIES},
    }


def column(figure: str, curve: str) -> str:
    """Return the heading of a figure on one of a run's curves. The main one has no name."""
    return f"{figure}/{curve}" if curve else figure


def measure_in(row: Mapping[str, Any], curve: str = "") -> float:
    """Return the game's measure in the row of a validation."""
    return float(row.get(column(MEASURE_COLUMN, curve), row[column(WIN_RATE_COLUMN, curve)]))


def curves_in(validations: Sequence[Mapping[str, Any]]) -> dict[str, Curve]:
    """Return each curve in the rows of some validations, by its name."""
    headings = (heading.partition("/") for row in validations[:1] for heading in row)
    names = [name for figure, _, name in headings if figure == WIN_RATE_COLUMN]
    return {x: tuple((int(row["steps"]), measure_in(row, x)) for row in validations) for x in names}


class _File(str):
    """A name in a run's folder, which reads as its path."""

    def __get__(self, folder: RunFolder | None, _owner: type) -> Path:
        return Path(folder.path if folder else "", str(self))


@dataclass(frozen=True)
class RunFolder:
    """The files of one training run."""

    path: Path

    config = _File(CONFIG_FILE)
    progress = _File("progress.csv")
    curve = _File("learning_curve.png")
    tensorboard = _File("tensorboard")
    last_weights = _File(LAST_WEIGHTS)
    best_weights = _File("best.safetensors")
    model = _File("model.zip")
    checkpoint = _File("checkpoint.ckpt")

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    def events(self, steps: int) -> Path:
        """Return TensorBoard's file for what was logged up to a step, since the file before.

        TensorBoard reads all the files of a folder in order. So every write can be atomic, and a
        resumed run that repeats some steps replaces their figures instead of adding more.
        """
        return self.tensorboard / _EVENTS.format(f"{steps:013}")

    def all_events(self) -> list[Path]:
        return sorted(self.tensorboard.glob(_EVENTS.format("*")))

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def next_unused(cls, config: TrainConfig) -> RunFolder:
        """Return the first of ``runs/maze-1``, ``runs/maze-2`` and so on that does not exist."""
        game = "suite" if config.suite else parse_env_id(config.env.rpartition(":")[2])[1].lower()
        paths = (Path("runs", f"{game}-{number}") for number in itertools.count(1))
        return cls(next(path for path in paths if not path.exists()))

    def require_vacant(self, overwrite: bool) -> None:
        """Refuse to replace the user's own files, or an earlier run unless ``overwrite`` is set."""
        if self.path.exists() and not self.path.is_dir():
            raise SettingError(f"{self.path} is a file: give a folder for the run.")
        taken = [path for path in self._own_paths() if path.exists()]
        if taken and not self._is_a_run():
            raise SettingError(
                f"{taken[-1]} was not written by `train`, which would replace it: "
                "move it, or choose another --out."
            )
        if taken and not overwrite:
            raise SettingError(
                f"{self.path} already holds a run. Add --resume to go on with it, "
                "--overwrite to replace it, or choose another --out."
            )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Lock the folder against other trainers, and delete the drafts that a killed run left."""
        refusal = f"Another process is training in {self.path}: stop it, or choose another --out."
        with lock(self.path / ".lock", refusal):
            for path in self._own_paths():
                remove_drafts(self.path, path.name)
            remove_drafts(self.tensorboard, "events.*")
            yield

    def clear(self) -> None:
        """Delete an earlier run's files. Other files are kept."""
        for path in self._own_paths():
            path.unlink(missing_ok=True)

    def write_config(self, config: TrainConfig, own_code: OwnCode) -> None:
        document = {
            "format": _FORMAT,
            "version": _VERSION,
            "config": config.to_mapping(),
            "own_code": asdict(own_code),
            "versions": versions(),
            "compiled": ninja_env.COMPILED,
            "platform": platform.platform(),
        }
        write_text(self.config, json.dumps(document, indent=2) + "\n")

    def read_config(self, trust: bool = False) -> TrainConfig:
        """Read the run's options. With ``trust``, its id may come from any module."""
        return TrainConfig.from_stored(self._read_document()["config"], Trust(self.config, trust))

    def read_own_code(self) -> OwnCode:
        try:
            return OwnCode.in_config(self._read_document())
        except (ValueError, KeyError, TypeError) as error:
            raise SettingError(f"{self.config} is damaged ({error}): restore it.") from None

    def _read_document(self) -> dict[str, Any]:
        if not self.config.exists():
            fix = "give the folder that `train` wrote"
            if any(self.path.glob(f"seed-*/{self.config.name}")):
                fix = "add --seeds for the runs inside it"
            raise SettingError(f"{self.path} holds no run: {fix}.")
        raw = read_limited(self.config, MAX_CONFIG_FILE_BYTES, "a run's options", "restore it")
        try:
            document = json.loads(decode_text(raw, self.config))
            version, values = document["version"], dict(document["config"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise SettingError(
                f"{self.config} is damaged, or is not a run's configuration: restore it."
            ) from None
        require_version(version, _VERSION, self.config)
        return {**document, "config": values}

    def read_checkpoint(self, config: TrainConfig) -> Checkpoint | None:
        """Read the checkpoint from which the run can go on, or ``None`` if it never wrote one."""
        path = self.checkpoint
        if not path.exists():
            if self.progress.exists():
                raise SettingError(
                    f"{path} is missing, so this run cannot go on: restore it, or start a new run."
                )
            return None
        checkpoint = Checkpoint.load(path)
        try:
            then = TrainConfig.from_stored(checkpoint.weights.record.config, Trust(path))
            then.resumed_with(config.to_mapping())
        except SettingError:
            raise SettingError(
                f"{path} was written under another configuration than {self.config}: undo the "
                "edit, or start a new run."
            ) from None
        if checkpoint.steps > config.final_steps:
            raise SettingError(
                f"steps={config.steps}: {self.path} has already taken {checkpoint.steps:,}. Ask "
                "for more, or leave it out."
            )
        if not checkpoint.optimizer:  # Before version 3, only a finished run's model held it.
            from ninja_agents.trained.zipped import read_part

            with suppress(Exception):  # Without it, the run says that it has a new optimiser.
                raw = self.model.read_bytes()
                if read_part(raw, "data")["num_timesteps"] == checkpoint.steps:
                    checkpoint.optimizer.update(read_part(raw, "policy.optimizer")["state"])
        return checkpoint

    def read_curves(self) -> dict[str, Curve]:
        """Return the steps and the game's measure at each validation, if the file can be read.

        The main curve is named ``""``. A suite's tasks and ``validate_on`` add others.
        """
        with suppress(ValueError, KeyError, TypeError, AttributeError, csv.Error):
            raw = read_limited(self.progress, MAX_CONFIG_FILE_BYTES, "a run's progress")
            rows = csv.DictReader(io.StringIO(decode_text(raw, self.progress)))
            return curves_in([row for row in rows if row[WIN_RATE_COLUMN]])
        return {}

    def read_curve(self) -> Curve:
        """Return the main one of `read_curves`."""
        return self.read_curves().get("", ())

    def read_files(self) -> dict[str, bytes]:
        """Read the run's files, by relative path, to send them to another machine."""
        files = filter(Path.is_file, reversed(self._own_paths()))
        return {file.relative_to(self.path).as_posix(): file.read_bytes() for file in files}

    def write_files(self, files: Mapping[str, bytes]) -> None:
        """Write the files that `read_files` returned."""
        for name, raw in files.items():
            write_bytes(self.path / name, raw)

    def _is_a_run(self) -> bool:
        try:
            raw = read_limited(self.config, MAX_CONFIG_FILE_BYTES, "a run's configuration")
            return _FORMAT in decode_text(raw, self.config)
        except SettingError:
            return False

    def _own_paths(self) -> list[Path]:
        # The checkpoint is deleted first, so that a half-cleared folder cannot resume the old run.
        progress = self.progress, self.curve, *self.all_events()
        results = self.last_weights, self.best_weights, self.model
        return [self.checkpoint, *progress, *results, self.config]


@dataclass(frozen=True)
class Checkpoint:
    """The state of a run between two rollouts, in one file that can be replaced atomically.

    That is a weights file with further tensors: the optimiser's, and one that holds the pickles.
    Those are opened only under the versions that wrote them, and only through a `Trust`.

    Attributes:
        states: Each process's pickle.
        seconds: The training time so far.
        rows: The progress table so far.
        hooks: What they hold. It is plain data, so any version can open it.
    """

    weights: Weights
    optimizer: OptimizerState
    states: list[bytes]
    seconds: float
    rows: list[Row]
    hooks: bytes = b""

    @property
    def steps(self) -> int:
        return int(self.weights.record.training["steps"])

    @property
    def device(self) -> str:
        return str(self.weights.record.config.get("device"))

    def save(self, path: Path) -> None:
        record, joined = self.weights.record, b"".join([*self.states, self.hooks])
        extra = {"seconds": self.seconds, "rows": self.rows, "crc": zlib.crc32(joined)}
        extra["state_ends"] = list(itertools.accumulate(map(len, self.states)))
        tensors = {**self.weights.tensors, _STATE: np.frombuffer(joined, np.uint8)}
        for place, arrays in self.optimizer.items():
            tensors |= {f"{_OPTIMIZER}{place}/{name}": array for name, array in arrays.items()}
        Weights(replace(record, training={**record.training, **extra}), tensors).save(path)

    @classmethod
    def load(cls, path: Path) -> Checkpoint:
        weights = Weights.load(path, _MAX_CHECKPOINT_BYTES, "restore it")
        training, tensors = weights.record.training, dict(weights.tensors)
        joined = tensors.pop(_STATE, np.empty(0)).tobytes()
        whole = training.keys() >= {"steps", "config", "versions", "seconds", "rows"}
        if not whole or training.get("crc") != zlib.crc32(joined):
            raise SettingError(f"{path} is damaged, or is not a checkpoint: restore it.")
        optimizer: OptimizerState = {}
        for key in [key for key in tensors if key.startswith(_OPTIMIZER)]:
            _, place, name = key.split("/")
            optimizer.setdefault(int(place), {})[name] = tensors.pop(key)
        bounds = itertools.pairwise([0, *training.get("state_ends", [])])
        states = [joined[start:end] for start, end in bounds]
        weights, hooks = replace(weights, tensors=tensors), joined[sum(map(len, states)) :]
        hooks = hooks if weights.record.own_code.hooks else b""
        return cls(weights, optimizer, states, training["seconds"], training["rows"], hooks)

    def changes_since(self, config: TrainConfig, versions: Mapping[str, str]) -> list[str]:
        """List the changes that make the pickles unusable."""
        own, then = self.weights.record.config, self.weights.record.training["versions"]
        device = config.device if self.device == AUTO else self.device  # as earlier versions wrote
        then = {**then, "the device": device, "cores": own.get("cores", 1)}
        now = {**versions, "the device": config.device, "cores": config.cores}
        return [
            f"{name} changed from {then.get(name)} to {value}"
            for name, value in now.items()
            if then.get(name) != value
        ]


class RetryingWriter:
    """Puts off the writes that Windows refuses, as it does while Excel shows ``progress.csv``."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._put_off: dict[Path, Callable[[Path], None]] = {}

    def write(self, path: Path, save: Callable[[Path], None]) -> None:
        """Call ``save`` with the path now or, if the file is in use, later."""
        try:
            save(path)
        except FileInUseError:
            if path not in self._put_off:
                self._say(f"{path} is open in another program, so it will be written later.")
            self._put_off[path] = save
        else:
            self._put_off.pop(path, None)

    def retry(self) -> None:
        for path, save in [*self._put_off.items()]:
            self.write(path, save)

    def close(self) -> None:
        """Write what is left, under another name if need be."""
        self.retry()
        for path, save in self._put_off.items():
            save(other := free_name(path))
            self._say(f"{path} is still open in another program, so its last version is {other}.")
