"""The folder of a training run. It can be read without torch."""

from __future__ import annotations

import csv
import io
import itertools
import json
import platform
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from gymnasium.envs.registration import parse_env_id

import ninja_env
from ninja_agents.trained import LAST_WEIGHTS
from ninja_agents.training.config import CONFIG_VERSION, TrainConfig
from ninja_env import SettingError
from ninja_env.files import (
    decode_text,
    lock,
    read_limited,
    remove_drafts,
    require_version,
    write_bytes,
    write_text,
)

_FORMAT = "ninja-env run"
_LIBRARIES = ("gymnasium", "numpy", "sb3-contrib", "stable-baselines3", "torch")
_MAX_FILE_BYTES = 100_000_000  # A configuration holds the run's text levels.

Row = dict[str, Any]


def versions() -> dict[str, str]:
    """Return the versions of everything that an exact resume depends on."""
    return {
        "ninja-env": ninja_env.__version__,
        "python": platform.python_version(),
        **{library: metadata.version(library) for library in _LIBRARIES},
    }


def write_progress(rows: Sequence[Row], path: Path) -> None:
    """Write a run's ``progress.csv``."""
    text = io.StringIO()
    columns = list(dict.fromkeys(name for row in reversed(rows) for name in row))
    writer = csv.DictWriter(text, columns, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    write_text(path, text.getvalue())


@dataclass(frozen=True)
class RunFolder:
    """The files of one training run."""

    path: Path

    def __post_init__(self) -> None:
        object.__setattr__(self, "path", Path(self.path))

    @property
    def config(self) -> Path:
        return self.path / "config.json"

    @property
    def progress(self) -> Path:
        return self.path / "progress.csv"

    @property
    def curve(self) -> Path:
        return self.path / "learning_curve.png"

    @property
    def tensorboard(self) -> Path:
        return self.path / "tensorboard"

    @property
    def last_weights(self) -> Path:
        return self.path / LAST_WEIGHTS

    @property
    def best_weights(self) -> Path:
        return self.path / "best.safetensors"

    @property
    def model(self) -> Path:
        return self.path / "model.zip"

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.ckpt"

    def __fspath__(self) -> str:
        return str(self.path)

    @classmethod
    def next_unused(cls, config: TrainConfig) -> RunFolder:
        """Return the first of ``runs/maze-1``, ``runs/maze-2`` and so on that does not exist."""
        game = parse_env_id(config.env.rpartition(":")[2])[1].lower()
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
            if path.is_dir():
                shutil.rmtree(path)
            path.unlink(missing_ok=True)

    def write_config(self, config: TrainConfig, own_code: Sequence[str] = ()) -> None:
        """``own_code`` names the parts of the run that a user passed from Python."""
        document = {
            "format": _FORMAT,
            "version": CONFIG_VERSION,
            "config": config.to_mapping(),
            "own_code": list(own_code),
            "versions": versions(),
            "compiled": ninja_env.COMPILED,
            "platform": platform.platform(),
        }
        write_text(self.config, json.dumps(document, indent=2) + "\n")

    def read_config(self) -> TrainConfig:
        return TrainConfig.from_stored(self._read_document()["config"])

    def require_own_code(self, given: Sequence[str]) -> None:
        """Refuse to resume with other parts from Python than the run began with."""
        began = self._read_document().get("own_code", [])
        if began != list(given):
            raise SettingError(
                f"{self.path} began with {' and '.join(began) or 'no code of your own'}: resume it "
                "from Python, and pass resume() the same as train()."
            )

    def _read_document(self) -> dict[str, Any]:
        if not self.config.exists():
            fix = "give the folder that `train` wrote"
            if any(self.path.glob(f"seed-*/{self.config.name}")):
                fix = "add --seeds for the runs inside it"
            raise SettingError(f"{self.path} holds no run: {fix}.")
        raw = read_limited(self.config, _MAX_FILE_BYTES, "a run's configuration")
        try:
            document = json.loads(decode_text(raw, self.config))
            version, values = document["version"], dict(document["config"])
        except (ValueError, KeyError, TypeError, RecursionError):
            raise SettingError(
                f"{self.config} is damaged, or is not a run's configuration: restore it."
            ) from None
        require_version(version, CONFIG_VERSION, self.config)
        return {**document, "config": values}

    def read_curve(self) -> tuple[tuple[int, float], ...]:
        """Return (steps, validation win rate) pairs, or none if the file is missing or damaged."""
        try:
            raw = read_limited(self.progress, _MAX_FILE_BYTES, "a run's progress")
            rows = csv.DictReader(io.StringIO(decode_text(raw, self.progress)))
            return tuple((int(row["steps"]), float(row["validation_win_rate"])) for row in rows)
        except (ValueError, KeyError, TypeError, csv.Error):
            return ()

    def read_files(self) -> dict[str, bytes]:
        """Read the run's files, by relative path, to send them to another machine."""
        found = [file for path in self._own_paths() for file in (path, *sorted(path.glob("*")))]
        return {
            file.relative_to(self.path).as_posix(): file.read_bytes()
            for file in reversed(found)
            if file.is_file()
        }

    def write_files(self, files: Mapping[str, bytes]) -> None:
        """Write the files that `read_files` returned."""
        for name, raw in files.items():
            write_bytes(self.path / name, raw)

    def _is_a_run(self) -> bool:
        try:
            raw = read_limited(self.config, _MAX_FILE_BYTES, "a run's configuration")
            return _FORMAT in decode_text(raw, self.config)
        except SettingError:
            return False

    def _own_paths(self) -> list[Path]:
        # The checkpoint is deleted first, so that a half-cleared folder cannot resume the old run.
        return [
            self.checkpoint,
            self.progress,
            self.curve,
            self.tensorboard,
            self.last_weights,
            self.best_weights,
            self.model,
            self.config,
        ]
