"""Sorting a download into one submission for each student."""

from __future__ import annotations

import io
import os
import re
import unicodedata
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from ninja_agents.evaluation.grading.agent_file import (
    AGENT_SUFFIXES,
    DUPLICATE,
    choose_agent_file,
    code_of,
    has_suffix,
    mentions,
)
from ninja_agents.scripts import SCRIPT_SUFFIXES
from ninja_env import SettingError
from ninja_env.files import fingerprint_of, printable

_MOST_BYTES, _MOST_FILES, _DEEPEST_ZIP = 500 * 10**6, 10_000, 3
_NOTHING = "an empty folder"
_CANVAS = re.compile(
    r"(?:(?P<student>.*?)_)??(?P<late>LATE_|late_)?(?P<id>\d+|anon_[^\W_]+)_"
    r"(?:(?P<upload>\d{1,20})_|(?=(?:text|link)\.html$))(?P<file>.+)"
)
_MOODLE = re.compile(r"(?P<student>.*?)(?:_(?P<id>\d+))?_assignsubmission_[a-z]+_?(?P<file>.*)")
# What Canvas adds to the name of a file that it has had before.
_ATTEMPT = re.compile(r"-(?:\d{1,2}|[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?=(?:\.\w+)+$)")
_LITTER = re.compile(r"\.(?!\.$).*|__MACOSX|__pycache__|site-packages|Thumbs\.db|desktop\.ini")
_IN_VENV = ("bin", "Scripts", "lib", "lib64", "Lib", "include", "share", "etc")


class _File(NamedTuple):
    """A file that has not been read yet."""

    size: int
    read: Callable[[], bytes]


_Tree = dict[str, _File]
"""Files by their paths, with ``/`` between the parts."""


@dataclass
class Submission:
    """All that one student handed in.

    Attributes:
        name: What the results call it. No other has this name.
        files: Its files as they lie in the download. In Canvas's, each name begins with the number
            of its upload, which grows with time.
        file: The path of its agent, once that is known. It is empty if there is a `refusal`.
        late: ``None`` unless the download is from Canvas.
        was_on_time: Whether Canvas has a file of it that is not late.
        folder: Where its files are unpacked.
        fingerprint: A hash of all its files.
        notes: What was decided about its files, which the teacher may want to check.
        refusal: Why no agent can be taken from it, if none can.
    """

    name: str
    student: str
    student_id: str
    files: _Tree = field(default_factory=dict, repr=False)
    file: str = ""
    late: bool | None = None
    was_on_time: bool = False
    folder: Path = Path()
    fingerprint: str = ""
    notes: list[str] = field(default_factory=list)
    refusal: str = ""


def unpack_class(
    download: Path,
    target: Path,
    pattern: str | None,
    private: Collection[Path],
    plays_tables: bool = False,
) -> list[Submission]:
    """Unpack each student's files into a folder in ``target``. ``pattern`` names the agent's.

    If the env ``plays_tables``, a loose ``.npy`` file may be somebody's whole submission.
    """
    with ExitStack() as stack:
        if download.is_dir():
            tree = dict(_folder_files(download, {os.path.realpath(x) for x in private}))
        else:
            try:
                tree = _zip_files(stack.enter_context(zipfile.ZipFile(download)), is_class=True)
            except (zipfile.BadZipFile, ValueError, NotImplementedError):
                problem = "is not a whole zip: give the download, or a folder of submissions"
                if download.suffix.lower() not in ("", ".zip"):
                    problem = "is one file, and grade takes a zip or a folder: put it in a folder"
                raise SettingError(f"{download} {problem}.") from None
        if not (submissions := _by_student(_unwrapped(tree, download), plays_tables)):
            raise SettingError(f"{download} holds no submission: give the download of a class.")
        names, ids = set[str](), Counter(each.student_id for each in submissions)
        for number, each in enumerate(submissions):
            while each.name in names:
                each.name += f"-{number}"
            names.add(each.name)
            if each.student_id and ids[each.student_id] > 1:
                each.notes.append("Another row has the same student_id: choose one.")
            each.folder = target / str(number)
            try:
                _unpack(each, pattern)
            except SettingError as error:
                each.file, each.refusal = "", printable(str(error))
    return submissions


def _folder_files(root: Path, private: Collection[str]) -> Iterator[tuple[str, _File]]:
    """The teacher's links in ``root`` are followed, but none that leads out of a student's."""

    def is_work(path: Path) -> bool:
        # An earlier run's marks hold the seeds. A student's own folder may be a venv too.
        is_marks = all(os.path.lexists(path / name) for name in ("grading.json", "episodes.csv"))
        is_other = is_marks or (path.name in _IN_VENV and (path.parent / "pyvenv.cfg").exists())
        return not (is_other or _LITTER.fullmatch(path.name) or os.path.realpath(path) in private)

    for top in filter(is_work, root.iterdir()):
        paths = [top]
        for folder, folders, files in os.walk(top):
            folders[:] = [x for x in folders if is_work(Path(folder, x))]
            paths += filter(is_work, (Path(folder, x) for x in files))
        paths = [x for x in paths if x.is_file() and x.resolve().is_relative_to(top.resolve())]
        if not paths:  # This student still gets a row.
            yield _normal(f"{top.name}/{_NOTHING}"), _File(0, bytes)
        for path in paths:
            name = _normal(path.relative_to(root).as_posix())
            yield name, _File(path.stat().st_size, path.read_bytes)


def _zip_files(archive: zipfile.ZipFile, is_class: bool = False) -> _Tree:
    def read(info: zipfile.ZipInfo) -> bytes:
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise ValueError("it is compressed in an unusual way")  # That could not be limited.
        with archive.open(info) as file:
            return file.read(info.file_size + 1)

    tree, folders = {}, set()
    for info in archive.infolist():
        name = info.filename
        if not info.flag_bits & 0x800:  # Many programs write UTF-8, and do not say so.
            with suppress(UnicodeError):
                name = name.encode("cp437").decode()
        parts = [part for part in _normal(name).replace("\\", "/").split("/") if part != "."]
        if parts and parts[-1] and (".." in parts or not any(map(_LITTER.fullmatch, parts))):
            tree["/".join(parts)] = _File(info.file_size, partial(read, info))
        elif is_class:  # A student whose folder is empty still gets a row.
            folders.add("/".join(takewhile(lambda x: not _LITTER.fullmatch(x), parts[:-1][:2])))
    filled = {"/".join(name.split("/")[:depth]) for name in (*tree, "") for depth in (1, 2)}
    return tree | {f"{name}/{_NOTHING}": _File(0, bytes) for name in folders - filled}


def _normal(name: str) -> str:
    """A Mac stores an accent apart from its letter, and code does not."""
    return unicodedata.normalize("NFC", printable(name))


def _entries(tree: _Tree) -> dict[str, _Tree]:
    """Return what lies directly in a tree. A folder has its files, and a file only the path ''."""
    entries: dict[str, _Tree] = {}
    for path, file in sorted(tree.items(), key=lambda each: each[0]):
        top, _, rest = path.partition("/")
        entries.setdefault(top, {})[rest if top not in ("", "..") else path] = file
    return entries


def _unwrapped(tree: _Tree, download: Path) -> _Tree:
    """Take away a folder round the whole class, as zipping or unzipping it may add."""
    entries = _entries(tree)
    if len(entries) != 1:
        return tree
    ((name, files),) = entries.items()
    inner = _entries(files)
    if "" in files or name in ("", "..") or _MOODLE.fullmatch(name):
        return tree
    is_export = all(_MOODLE.fullmatch(x) or _CANVAS.fullmatch(x) for x in inner)
    has_students = len(inner) > 1 and not any("" in x for x in inner.values())
    is_round = is_export or name == download.stem or (has_students and download.is_file())
    return files if is_round else tree


def _by_student(tree: _Tree, plays_tables: bool) -> list[Submission]:
    entries = _entries(tree)
    canvas = {x: match for x in entries if "" in entries[x] and (match := _CANVAS.fullmatch(x))}
    if len({match.group("id", "late") for match in canvas.values()}) == 1 and any(
        len({match[part] for match in canvas.values()}) < len(canvas) for part in ("upload", "file")
    ):
        canvas = {}  # Canvas repeats no number and no name, so these are such as lab_2_1_name.py.
    students: dict[str, Submission] = {}
    others: dict[str, _Tree] = {}
    for name, files in entries.items():
        if not (match := _MOODLE.fullmatch(name) or canvas.get(name)):
            others[name] = files
            continue
        student, number = match["student"] or "", match["id"] or ""
        label = "_".join(filter(None, (student, number))) or name
        submission = students.setdefault(label, Submission(label, student, number))
        own = match["file"] or name
        if match.re is _CANVAS:
            own = f"{match['upload'] or 0}_{own}"
            submission.late = bool(submission.late or match["late"])
            submission.was_on_time |= not match["late"]
        submission.files |= {path or own: file for path, file in files.items()}
    return [*students.values(), *_by_name(others, plays_tables)]


def _by_name(entries: dict[str, _Tree], plays_tables: bool) -> list[Submission]:
    """Make a submission of each file and folder, unless it is the data of a loose agent."""
    found, scripts = dict[str, Submission](), dict[str, str]()
    for name, files in entries.items():
        student = PurePosixPath(name).stem if "" in files else name
        own = {path or name: file for path, file in files.items()}
        found[name] = Submission(name or "/", student, student, own)
        if "" in files and has_suffix(name, SCRIPT_SUFFIXES):
            found[name].file, scripts[name] = name, ""
            with suppress(SettingError):  # Its own row will say why.
                scripts[name] = code_of(_read(own))
    stems = {x: each.student for x, each in found.items() if has_suffix(x, AGENT_SUFFIXES)}
    for name, files in entries.items():
        if name in (*scripts, "", "..") or any(has_suffix(x, AGENT_SUFFIXES) for x in files):
            continue
        naming = [x for x, code in scripts.items() if mentions(code, name)]
        users, is_theirs = _users_of(name, files, stems, scripts, naming)
        for user in dict.fromkeys([*users, *naming]):
            if not (user in users and is_theirs):
                verb = "gets" if user in users else "does not get"
                found[user].notes.append(f"It {verb} {name}, which may be another's.")
        # A model is a submission too. So may be a table, or a folder that only shares a name.
        is_data = any(_opens(scripts[x], name, files) for x in users if x in naming)
        is_data &= not (plays_tables and has_suffix(name, (".npy",)))
        if name not in stems and (is_theirs or is_data):
            del found[name]
        for user in users:
            found[user].files |= {f"{name}/{x}".rstrip("/"): file for x, file in files.items()}
    return list(found.values())


def _users_of(
    name: str, files: _Tree, stems: dict[str, str], scripts: Collection[str], naming: list[str]
) -> tuple[list[str], bool]:
    """Return the loose agents that get a file or a folder, and whether it is surely their own."""
    others = {x: stem for x, stem in stems.items() if x in scripts or name not in stems}
    if same := [x for x, stem in others.items() if stem == PurePosixPath(name).stem]:
        return [x for x in same if x in scripts] or same, True
    starts = [x for x in others.values() if name.startswith((f"{x}.", f"{x}_", f"{x}-"))]
    if not (owners := [x for x in others if starts and others[x] == max(starts, key=len)]):
        return [] if name in stems else naming, False
    if users := [x for x in owners if x in naming]:
        return users, True
    # A script may work out the name of its data. But sam_lee may also be another student.
    return [x for x in owners if x in scripts and "" in files and name not in stems], False


def _opens(code: str, name: str, files: _Tree) -> bool:
    """A folder's name may be a student's, so the code must also name a path or a file in it."""
    inside = (PurePosixPath(x).name for x in files)
    return "" in files or f"{name}/" in code or any(mentions(code, x) for x in inside)


def _unpack(submission: Submission, pattern: str | None) -> None:
    files = _read(submission.files)
    if submission.late is not None:
        files = _latest_attempt(files, pattern, submission.notes)
    for _ in range(_DEEPEST_ZIP):
        files = _unzipped(files)
    is_partly_late = bool(submission.late and submission.was_on_time)
    chosen = choose_agent_file(files, submission.file, pattern, is_partly_late, submission.notes)
    plain_names = [DUPLICATE.sub("", name) for name in files]
    for name, plain in zip([*files], plain_names, strict=True):
        if name != plain and plain_names.count(plain) == 1:
            files[plain] = files[name]
    for name, content in files.items():
        path = submission.folder / name
        if not path.is_relative_to(submission.folder):  # On Windows, C:name starts anew.
            raise SettingError(f"The name {name} leads out of its folder.")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        except OSError as error:
            raise SettingError(f"{name} cannot be unpacked: {error.strerror}.") from None
    submission.file = chosen
    contents = (part for name in sorted(files) for part in (name.encode(), files[name]))
    submission.fingerprint = fingerprint_of(chosen.encode(), *contents)


def _read(tree: _Tree, beside: Collection[bytes] = ()) -> dict[str, bytes]:
    if len(tree) + len(beside) > _MOST_FILES:
        raise SettingError(f"It has more than {_MOST_FILES:,} files, which is the limit.")
    if sum(file.size for file in tree.values()) + sum(map(len, beside)) > _MOST_BYTES:
        raise SettingError(
            f"It unpacks to more than {_MOST_BYTES // 10**6} MB, which is the limit."
        )
    files = {}
    for name, file in tree.items():
        if name.startswith("/") or ".." in name.split("/"):
            raise SettingError(f"The name {name} leads out of its folder.")
        try:
            files[name] = file.read()
        except Exception as error:  # A zip can be damaged or locked in many ways.
            reason = getattr(error, "strerror", None) or error
            raise SettingError(f"{name} cannot be read: {reason}.") from None
    return files


def _latest_attempt(
    files: dict[str, bytes], pattern: str | None, notes: list[str]
) -> dict[str, bytes]:
    """Give each of Canvas's files its own name again. Of two with one name, the later counts."""
    code, named = code_of(files), dict[str, bytes]()
    for upload in sorted(files, key=lambda each: int(each.partition("_")[0])):
        name = upload.partition("_")[2]
        is_own = name == pattern or (mentions(code, name) and not has_suffix(name, SCRIPT_SUFFIXES))
        own = name if is_own else _ATTEMPT.sub("", name)
        own = next((x for x in named if DUPLICATE.sub("", own) == x and not is_own), own)
        if own in named:
            notes.append(f"{name} was uploaded after another {own}, and takes its place.")
        named[own] = files[upload]
        # The code may count through layer-1, layer-2.
        if code and not has_suffix(name, AGENT_SUFFIXES):
            named[name] = files[upload]
    return named


def _unzipped(files: dict[str, bytes]) -> dict[str, bytes]:
    """Unpack each zip where it lies, unless it is an SB3 model or the code opens it itself."""
    zips = [name for name in files if has_suffix(name, (".zip",))]
    code, files = code_of(files) if zips else "", dict(files)
    for name in zips:
        place = PurePosixPath(name)
        if mentions(code, place.name):
            continue
        try:
            tree = _zip_files(zipfile.ZipFile(io.BytesIO(files[name])))
        except Exception:
            raise SettingError(f"{name} is damaged, or is not a zip.") from None
        if {"data", "policy.pth"} <= tree.keys():
            continue
        del files[name]
        inner = _read(tree, files.values())
        # Without its folder, the code lies beside any data that was handed in with the zip.
        is_wrapped = not code and len(_entries(tree)) == 1 and all("/" in x for x in tree)
        for path, content in inner.items():
            inside = path.partition("/")[2].lstrip("/") if is_wrapped else path
            target = str(place.parent / inside)
            if files.setdefault(target, content) != content:
                raise SettingError(f"It has two versions of {target}, one of them in {name}.")
    return files
