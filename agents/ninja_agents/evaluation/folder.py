"""A folder of results, which holds one evaluation however it ends."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Collection, Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Any

from ninja_env import SettingError
from ninja_env.files import (
    FileInUseError,
    check_writable,
    fingerprint_of,
    free_name,
    lock,
    move,
    write_text,
)

EPISODES, SUMMARY, REPORT, REPLAYS = "episodes.csv", "summary.json", "report.html", "replays"
TABLES, PLOTS, MARKS = "tables", "plots", "marks.csv"
MANIFEST, _MANIFEST_VERSION = ".written.json", 2
_SAVING_SECONDS = 2  # A file that is newer than its manifest by more has been edited.
_LOCK = ".evaluating.lock"
_DRAFT_PREFIX = ".saving-"


class ResultsFolder:
    """Replaces what an earlier evaluation wrote, and keeps every other file."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def require_writable(
        self,
        files: Collection[str] = (EPISODES, SUMMARY, REPORT),
        folders: Iterable[str] = (REPLAYS, TABLES, PLOTS),
    ) -> None:
        """Check that some files and folders can be written, so that nothing is played in vain."""
        for name in self._in_the_way(files, self._earlier_files()):
            raise SettingError(
                f"{self.path / name} is not as this command wrote it, and would be lost: move it "
                "away, or choose another --out."
            )
        for folder in (self.path / name for name in ("", *folders)):
            try:
                check_writable(folder / MANIFEST)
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
        self.path.mkdir(parents=True, exist_ok=True)
        for left in self.path.glob(f"{_DRAFT_PREFIX}*"):  # by a save that was killed
            shutil.rmtree(left, ignore_errors=True)
        try:
            with tempfile.TemporaryDirectory(prefix=_DRAFT_PREFIX, dir=self.path) as scratch:
                (new := Path(scratch, "new")).mkdir()
                write(new, self.path)
                self._swap(new, Path(scratch, "old"))
        except (FileInUseError, FileExistsError) as error:
            other, is_open = free_name(self.path / "newer"), isinstance(error, FileInUseError)
            problem = "is open in another program" if is_open else "is not ours to replace"
            print(f"{error.filename} {problem}, so the results go to {other}.", file=sys.stderr)
            return ResultsFolder(other).save(write)
        return self.path

    def _swap(self, new: Path, old: Path) -> None:
        """Take every old file out before any new one goes in, and undo all that on a failure."""
        written = [path.relative_to(new).as_posix() for path in new.rglob("*") if path.is_file()]
        earlier = self._earlier_files()
        for name in self._in_the_way(written, earlier):
            raise FileExistsError(0, "", str(self.path / name))
        digests = {name: fingerprint_of((new / name).read_bytes()) for name in sorted(written)}
        write_text(new / MANIFEST, json.dumps({"version": _MANIFEST_VERSION, "files": digests}))
        earlier += [MANIFEST] * (self.path / MANIFEST).exists()
        moves = [(self.path / name, old / name) for name in earlier]
        moves += [(new / name, self.path / name) for name in (MANIFEST, *written)]
        begun = 0
        try:
            for source, target in moves:
                begun += 1
                target.parent.mkdir(parents=True, exist_ok=True)
                move(source, target, source)
        except BaseException:
            for source, target in reversed(moves[:begun]):
                if not os.path.lexists(source):
                    move(target, source, target)
            raise
        folders = {folder for name in earlier for folder in Path(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # It goes only if it is empty.
                (self.path / folder).rmdir()

    def _in_the_way(self, names: Collection[str], earlier: Collection[str]) -> list[str]:
        """Return the files that are not ours, or else the main one that another command wrote."""
        there = {name for name in names if os.path.lexists(self.path / name)}
        return sorted(there - {*earlier} or ({SUMMARY, MARKS} - {*names}) & {*earlier})

    def _earlier_files(self) -> list[str]:
        """Return the files that are still as an evaluation wrote them. Version 1 has only names."""
        try:
            listed = json.loads((self.path / MANIFEST).read_bytes())["files"]
            digests = listed if isinstance(listed, dict) else dict.fromkeys(listed)
            # The list may have come from anywhere, so it must not lead out of the folder.
            root = self.path.resolve()
            inside = {x: root / x for x in digests if (root / x).resolve().is_relative_to(root)}
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return []
        latest = (self.path / MANIFEST).stat().st_mtime + _SAVING_SECONDS
        return [
            name
            for name, path in inside.items()
            if path.is_file() and digests[name] in (None, fingerprint_of(path.read_bytes()))
            if digests[name] or path.stat().st_mtime <= latest
        ]
