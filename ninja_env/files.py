"""Writing files atomically, and reading files that users supply."""

from __future__ import annotations

import csv
import errno
import hashlib
import io
import itertools
import json
import os
import tempfile
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ninja_env.engine import SettingError, brief

_DRAFT_DIGITS = 8
_DRAFT_STEM_LENGTH = 40
_FINGERPRINT_DIGITS = 16
_FORMULA_STARTS = ("=", "+", "-", "@")
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)  # as on NFS with no lock daemon
_RECLAIM_SECONDS = 0.5  # One try clears a dead process's lock, and the next takes it.


class FileInUseError(PermissionError):
    """Windows refuses to replace or move a file while another program has it open."""


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Write a file, creating its folder. A crash or a full disk leaves the old file intact."""
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f"{_draft_prefix(target.name)}{uuid.uuid4().hex[:_DRAFT_DIGITS]}.part")
    try:
        with draft.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(draft, target, target)
    except FileInUseError:
        raise
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(target)) from error
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path, visible: Path) -> None:
    """Move a file over any other. ``visible`` is the one of the two that a user may have open."""
    try:
        source.replace(target)
    except PermissionError as error:
        if not visible.is_file():
            raise
        reason = f"{error.strerror}. If another program has the file open, close it"
        raise FileInUseError(error.errno, reason, str(visible)) from error


def check_writable(path: Path) -> None:
    """Raise the `OSError` that creating a file and its folders would, but leave nothing behind."""
    path = path.absolute()
    nearest = next(filter(os.path.lexists, path.parents))
    with tempfile.TemporaryDirectory(prefix=".trial-", dir=nearest) as trial:
        missing = (part for part in path.parts[len(nearest.parts) :] if part != "..")
        Path(trial, *missing).mkdir(parents=True)


def lock(path: Path, refusal: str) -> AbstractContextManager[Any]:
    """Take a lock file, or raise the ``refusal``. A process that is killed loses it too."""
    from filelock import FileLock, SoftFileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        try:
            return FileLock(path, timeout=0, fallback_to_soft=False).acquire()
        except OSError as error:
            if error.errno not in _NO_LOCKS:
                raise
        # Such a lock names its process, so that only its own machine can tell when that has died.
        marker = path.with_name(f"{path.name}.held")
        refusal += f" If that was killed on another machine, delete {marker}."
        return SoftFileLock(marker, timeout=_RECLAIM_SECONDS).acquire()
    except Timeout:
        raise SettingError(refusal) from None


def free_name(path: Path) -> Path:
    """Return the first of ``name-1.csv``, ``name-2.csv`` and so on that is not taken."""
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _draft_prefix(name: str) -> str:
    # Only the start of the name, because TensorBoard reads any file with "tfevents" in its own.
    return f".{name.partition('.')[0][:_DRAFT_STEM_LENGTH]}."


def remove_drafts(folder: Path, names: str) -> None:
    """Delete the temporary files left by interrupted writes to files that match ``names``."""
    for draft in folder.glob(f"{_draft_prefix(names)}*{'[0-9a-f]' * _DRAFT_DIGITS}.part"):
        draft.unlink()


def write_bytes(path: str | os.PathLike[str], raw: bytes) -> None:
    """Write bytes atomically."""
    with atomic_write(path) as file:
        file.write(raw)


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically."""
    write_bytes(path, text.encode())


def write_csv(path: Path, rows: Iterable[Sequence[Any]]) -> None:
    """Write a table in which no text can run as a spreadsheet's formula."""
    with atomic_write(path) as file:
        text = io.TextIOWrapper(file, "utf-8", "backslashreplace", newline="")
        csv.writer(text).writerows(map(_escape_formula, row) for row in rows)
        text.detach()


def _escape_formula(cell: Any) -> Any:
    is_formula = isinstance(cell, str) and cell.lstrip().startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell


def printable(text: str) -> str:
    """Escape what UTF-8 cannot hold, such as the stray bytes in a file name from an old system."""
    return text.encode(errors="backslashreplace").decode()


def fingerprint_of(*contents: bytes) -> str:
    """Return a short hash that tells whether some files have changed."""
    digests = b"".join(hashlib.sha256(content).digest() for content in contents)
    return hashlib.sha256(digests).hexdigest()[:_FINGERPRINT_DIGITS]


def is_same_file(first: Path, second: Path) -> bool:
    """Whether two paths name the same file. They need not exist, and symlink loops are allowed."""
    return os.path.realpath(first) == os.path.realpath(second)


def read_limited(path: str | os.PathLike[str], limit_bytes: int, what: str, fix: str = "") -> bytes:
    """Read a file, refusing an empty or oversized one. The usual ``fix`` is another path."""
    source, fix = Path(path), fix or f"give the path of {what}"
    if not source.is_file():
        # Since Python 3.14 `is_file` hides the other reasons, such as a lack of permission.
        with suppress(FileNotFoundError, NotADirectoryError, ValueError):
            source.stat()
        problem = "is not a file" if source.exists() else "does not exist"
        raise SettingError(f"{source} {problem}: {fix}.")
    if source.stat().st_size > limit_bytes:
        raise SettingError(f"{source} is too large for {what}: the limit is {limit_bytes:,} bytes.")
    raw = source.read_bytes()
    if not raw:
        raise SettingError(f"{source} is empty: {fix}.")
    return raw


def decode_text(raw: bytes, path: str | os.PathLike[str]) -> str:
    """Decode text as editors save it: UTF-8 or UTF-16, with or without a BOM, any line ending."""
    try:
        # JSON's detector works on any text, since it looks only at the BOM and zero bytes.
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError as error:
        raise SettingError(
            f"{os.fspath(path)} is not readable text (byte {error.start}): save it as UTF-8."
        ) from None
    return text.replace("\r\n", "\n").replace("\r", "\n")


def require_version(found: object, newest: int, path: str | os.PathLike[str]) -> None:
    """Refuse a file whose format version this release cannot read."""
    if isinstance(found, bool) or not isinstance(found, int) or found < 1:
        raise SettingError(f"{os.fspath(path)} has version={brief(found)}: it should be {newest}.")
    if found > newest:
        raise SettingError(
            f"{os.fspath(path)} is in format version {found}, and this ninja-env reads up to "
            f"{newest}: upgrade ninja-env."
        )
