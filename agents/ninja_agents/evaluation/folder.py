"""A folder of results, which holds one evaluation however a save ends."""

from __future__ import annotations

import json
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from ninja_env import SettingError
from ninja_env.files import FileInUseError, check_writable, free_name, lock, move, write_text

EPISODES, SUMMARY, REPORT, REPLAYS = "episodes.csv", "summary.json", "report.html", "replays"
TABLES, PLOTS = "tables", "plots"
_MANIFEST = ".written.json"
_LOCK = ".evaluating.lock"
_VERSION = 1
_DRAFT_PREFIX = ".saving-"
# Version 0.1.0 kept no list of its files.
_UNLISTED_REPLAY = re.compile(r"\d+-[\w-]+-seed-\d+\.json")


class ResultsFolder:
    """Replaces what an earlier evaluation wrote, and keeps every other file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def require_writable(
        self,
        files: Iterable[str] = (EPISODES, SUMMARY, REPORT),
        folders: Iterable[str] = (REPLAYS, TABLES, PLOTS),
    ) -> None:
        """Check that some files and folders can be written, so that nothing is played in vain."""
        for path in (self.path / name for name in (*files, _MANIFEST)):
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a very long name)
                raise SettingError(f"{path} is a folder, where a file must go: move it away.")
        for folder in (self.path / name for name in ("", *folders)):
            try:
                check_writable(folder / _MANIFEST)
            except OSError as error:
                raise SettingError(
                    f"--out {self.path}: {folder} is not a writable folder ({error.strerror}). "
                    "Choose another."
                ) from None

    def locked(self) -> AbstractContextManager[Any]:
        """Keep other evaluations out."""
        return lock(
            self.path / _LOCK,
            f"Another evaluation is writing to {self.path}: wait for it, or choose another --out.",
        )

    def save(self, write: Callable[[Path, Path], None]) -> Path:
        """Replace the earlier results, and return the folder that the new ones are in.

        ``write`` is given an empty folder to fill, and the one to which its files will be moved.
        """
        try:
            self._replace(write)
        except FileInUseError as error:
            other = free_name(self.path / "newer")
            message = f"{error.filename} is open in another program, so the results go to {other}."
            print(message, file=sys.stderr)
            return ResultsFolder(other).save(write)
        return self.path

    def _replace(self, write: Callable[[Path, Path], None]) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        for left in self.path.glob(f"{_DRAFT_PREFIX}*"):  # by a save that was killed
            shutil.rmtree(left, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=self.path) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            write(new, self.path)
            self._swap(new, old)

    def _swap(self, new: Path, old: Path) -> None:
        """Take every old file out before any new one goes in, and undo all that on a failure."""
        written = [path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()]
        write_text(new / _MANIFEST, json.dumps({"version": _VERSION, "files": sorted(written)}))
        earlier = [name for name in (*self._earlier_files(), _MANIFEST) if self._holds(name)]
        in_the_way = {name for name in written if self._holds(name)}.difference(earlier)
        aside = [(self.path / name, free_name(self.path / name)) for name in sorted(in_the_way)]
        moves = [
            *aside,
            *((self.path / name, old / name) for name in earlier),
            *((new / name, self.path / name) for name in (_MANIFEST, *written)),
        ]
        begun = 0
        try:
            for source, target in moves:
                begun += 1
                target.parent.mkdir(parents=True, exist_ok=True)
                _move(source, target)
        except BaseException:
            for source, target in reversed(moves[:begun]):
                if not os.path.lexists(source):
                    _move(target, source)
            raise
        for source, target in aside:
            print(f"The earlier {source} is now {target}.", file=sys.stderr)
        folders = {folder for name in earlier for folder in Path(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # It goes only if it is empty.
                (self.path / folder).rmdir()

    def _holds(self, name: str) -> bool:
        return (self.path / name).is_file() or (self.path / name).is_symlink()

    def _earlier_files(self) -> list[str]:
        try:
            names = json.loads((self.path / _MANIFEST).read_bytes())["files"]
            # The list may have come from anywhere, so it must not lead out of the folder.
            listed = [x for x in names if not Path(x).anchor and ".." not in Path(x).parts]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            listed = self._unlisted_files()
        return list(dict.fromkeys(listed))

    def _unlisted_files(self) -> list[str]:
        replays = (self.path / REPLAYS).glob("*.json") if self._holds(SUMMARY) else ()
        names = [path.name for path in replays if _UNLISTED_REPLAY.fullmatch(path.name)]
        return [EPISODES, SUMMARY, REPORT, *(f"{REPLAYS}/{name}" for name in names)]


def _move(source: Path, target: Path) -> None:
    if target.is_dir():
        raise SettingError(f"{target} is a folder, where a file must go: move it away.")
    move(source, target, source)
