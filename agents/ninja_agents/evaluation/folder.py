"""A folder of results, which holds one evaluation however it ends, and its episodes so far."""

from __future__ import annotations

import json
import os
import shutil
import sys
import tempfile
import uuid
from array import array
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import astuple, dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import ERROR, NOT_LOADED, Episode, Mistake
from ninja_agents.scripts import READS, digest_of
from ninja_agents.spec import AgentSpec
from ninja_env import SettingError, __version__
from ninja_env.envs import STEP_LIMIT, TEXT, former_limit_for
from ninja_env.envs.text import TEXT_VERSION
from ninja_env.files import (
    FileInUseError,
    check_writable,
    fingerprint_of,
    free_name,
    lock,
    move,
    require_version,
    write_text,
)

Reads: TypeAlias = Mapping[str, str] | None

EPISODES, SUMMARY, REPORT, REPLAYS = "episodes.csv", "summary.json", "report.html", "replays"
TABLES, PLOTS, MARKS = "tables", "plots", "marks.csv"
RESUME, OVERWRITE = "--resume (resume=True)", "--overwrite (overwrite=True)"
_MANIFEST, _MANIFEST_VERSION = ".written.json", 2
_LOG, _LOG_HEADER, _LOG_VERSION = ".resume", "conditions.json", 2
_UNFINISHED, _REPLIES = "unfinished", "-replies"
_SAVING_SECONDS = 2  # A file that is newer than its manifest by more has been edited.
_LOCK = ".evaluating.lock"
_DRAFT_PREFIX = ".saving-"
_FIELDS = [each.name for each in fields(Episode) if each.name != "task"]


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
        for path in (self.path / name for name in (*files, _MANIFEST)):
            if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a very long name)
                raise SettingError(f"{path} is a folder, where a file must go: move it away.")
        for name in self._in_the_way(files):
            raise SettingError(
                f"{self.path / name} is not as this command wrote it, and would be lost: move it "
                "away, or choose another --out."
            )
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
        except (FileInUseError, FileExistsError) as error:
            other, is_open = free_name(self.path / "newer"), isinstance(error, FileInUseError)
            problem = "is open in another program" if is_open else "is not ours to replace"
            print(f"{error.filename} {problem}, so the results go to {other}.", file=sys.stderr)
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
        for name in self._in_the_way(written):
            raise FileExistsError(0, "", str(self.path / name))
        digests = {name: fingerprint_of((new / name).read_bytes()) for name in sorted(written)}
        write_text(new / _MANIFEST, json.dumps({"version": _MANIFEST_VERSION, "files": digests}))
        earlier = [*self._earlier_files(), *[_MANIFEST] * (self.path / _MANIFEST).exists()]
        moves = [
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
        folders = {folder for name in earlier for folder in Path(name).parents[:-1]}
        for folder in sorted(folders, reverse=True):
            with suppress(OSError):  # It goes only if it is empty.
                (self.path / folder).rmdir()

    def _in_the_way(self, names: Collection[str]) -> list[str]:
        """Return the files that are not ours, or else the main one that another command wrote."""
        earlier = self._earlier_files()
        there = {name for name in names if os.path.lexists(self.path / name)}
        return sorted(
            there.difference(earlier) or {SUMMARY, MARKS}.intersection(earlier) - {*names}
        )

    def _earlier_files(self) -> list[str]:
        """Return the files that are still as an evaluation wrote them. Version 1 has only names."""
        try:
            listed = json.loads((self.path / _MANIFEST).read_bytes())["files"]
            digests = listed if isinstance(listed, dict) else dict.fromkeys(listed)
            # The list may have come from anywhere, so it must not lead out of the folder.
            inside = {
                x: self.path / x
                for x in digests
                if (self.path / x).resolve().is_relative_to(self.path.resolve())
            }
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return []
        latest = (self.path / _MANIFEST).stat().st_mtime + _SAVING_SECONDS
        return [
            name
            for name, path in inside.items()
            if path.is_file() and digests[name] in (None, fingerprint_of(path.read_bytes()))
            if digests[name] or path.stat().st_mtime <= latest
        ]


def _move(source: Path, target: Path) -> None:
    if target.is_dir():
        raise SettingError(f"{target} is a folder, where a file must go: move it away.")
    move(source, target, source)


@dataclass(frozen=True)
class ReplyLog:
    """Keeps one model's replies as they arrive, in whichever process, beside the `EpisodeLog`.

    Attributes:
        known: Those that it has given already, by a hash of the seed and the prompt.
        folder: Where they go, or ``None`` if there is no such place on this machine.
        origin: What is stored with each, to tell later whether it may be used.
    """

    known: Mapping[str, str]
    folder: Path | None = None
    key: str = ""
    origin: Mapping[str, str] = field(default_factory=dict)
    game_reads: Reads = None

    def add(self, reads: Callable[[], Reads], call: str, reply: str) -> None:
        if self.folder is not None:
            with READS.watching(None):
                listed = _listed(self.folder, self.game_reads, reads())
                values = {"call": call, "reply": reply, "reads": listed, **self.origin}
                _append(self.folder / f"replies-{os.getpid()}.jsonl", self.key, values)


class EpisodeLog:
    """Keeps episodes as they finish, in the hidden folder ``.resume`` among an evaluation's files.

    Each has a key for its conditions and its agent's own file. It also names a list of all else
    that the agent had read by then, and is resumed only while that is unchanged.
    """

    def __init__(
        self, out: Path, tasks: Sequence[Conditions], resume: bool, overwrite: bool
    ) -> None:
        self._out = out
        self._folder = folder = out.absolute() / _LOG  # An agent may change the folder.
        self._lines: dict[str, list[dict[str, Any]]] = {}
        self._lists: dict[tuple[str, int], str | None] = {}
        self._changes = cache(self._changes)  # type: ignore[method-assign]
        self._stems: dict[tuple[str, str], str] = {}
        self._was_cut = (folder / _UNFINISHED).exists()
        header, conditions = folder / _LOG_HEADER, [each.identity for each in tasks]
        if resume and header.exists():
            self._require_same(header, conditions)
            self._read_lines()
        elif header.exists():
            is_unsaved = b'"version": 1' in header.read_bytes() and not (out / _MANIFEST).exists()
            if (self._was_cut or is_unsaved) and any(folder.glob("*.jsonl")) and not overwrite:
                raise SettingError(
                    f"{out} holds the episodes of an evaluation that did not finish. Add {RESUME} "
                    f"to go on with it, or {OVERWRITE} to start anew."
                )
            header.unlink()  # First, so that a half-cleared folder is not resumed.
        for path in () if self._lines else (*folder.glob("*.jsonl"), *folder.glob("reads-*.json")):
            path.unlink()
        write_text(
            header, json.dumps({"version": _LOG_VERSION, "conditions": conditions}, indent=2)
        )
        begun = (folder / _UNFINISHED).read_text("ascii", "ignore") if self._was_cut else ""
        # The agents whose results have been saved since the attempt began are listed after it.
        self._attempt, *self._saved = begun.split() or [uuid.uuid4().hex]
        write_text(folder / _UNFINISHED, " ".join([self._attempt, *self._saved]))

    def finish(self) -> None:
        """Note that the results are saved, though they may lack an agent that has episodes here."""
        stems = (*self._stems.values(),)
        if self._was_cut and not all(key.startswith(stems) for key in self._lines):
            write_text(self._folder / _UNFINISHED, " ".join([self._attempt, *self._saved, *stems]))
        else:
            (self._folder / _UNFINISHED).unlink()

    def add(self, conditions: Conditions, spec: AgentSpec, row: Episode, reads: Reads) -> None:
        # A fault in loading may be mended by next time, and a service that it calls may be up.
        is_text = _reads_text(conditions, spec.observation)
        if row.cause == NOT_LOADED or (row.outcome == ERROR and is_text):
            return
        values = {name: getattr(row, name) for name in _FIELDS} | {"actions": list(row.actions)}
        values["costliest"] = row.costliest and astuple(row.costliest)
        key = self._stem(conditions, spec) + _model_of(spec) + spec.fingerprint
        if (key, row.seed) not in self._lists:  # An episode comes again when it has its regret.
            listed = _listed(self._folder, conditions.game_reads, reads)
            self._lists[key, row.seed] = listed or self._attempt
        values |= {"reads": self._lists[key, row.seed], "text_version": TEXT_VERSION}
        _append(self._folder / "episodes.jsonl", key, values)

    def replies(self, conditions: Conditions, spec: AgentSpec) -> ReplyLog:
        """Return the replies of an agent that we can see is unchanged.

        Until its results are saved, we also take its word: the name of its model, if it gives one,
        or else the resume itself, for whatever is out of our sight.
        """
        stem, model = self._stem(conditions, spec), _model_of(spec)
        key, seen = stem + model + _REPLIES, model or (spec.fingerprint, READS.variables(spec.code))
        attempt = fingerprint_of(ascii((self._attempt, self._saved.count(stem), seen)).encode())
        known = {
            line["call"]: line["reply"]
            for line in self._lines.get(key, ())
            if (line["file"] == spec.fingerprint and self._changes(line["reads"]) == [])
            or (line["attempt"] == attempt and (model or not line["reads"]))
        }
        origin = {"file": spec.fingerprint, "attempt": attempt}
        return ReplyLog(known, self._folder, key, origin, conditions.game_reads)

    def kept(self, conditions: Conditions, spec: AgentSpec) -> dict[int, Episode]:
        """Return the episodes that the agent, as it is now, has played already."""
        rows: dict[int, Episode] = {}
        key = (stem := self._stem(conditions, spec)) + _model_of(spec) + spec.fingerprint
        # Version 1 has no lists, and played a run without its wrappers.
        is_ours = spec.reads == conditions.game_reads == {}
        needs_list = not is_ours or bool(spec.record and spec.record.needed_wrappers)
        for values in self._lines.get(key, ()) if spec.reads is not None else ():
            if self._changes(values["reads"]) == [] if values.get("reads") else not needs_list:
                with suppress(ValueError, KeyError, TypeError):
                    row = _episode_from({**values, "agent": spec.name})
                    is_text = _reads_text(
                        conditions, row.revealed.get("observation", spec.observation)
                    )
                    if is_text and values.get("text_version") != TEXT_VERSION:
                        continue
                    if row.seed not in rows or row.regret is not None or row.revealed:
                        rows[row.seed] = row
                        self._lists[key, row.seed] = values.get("reads")
        lines = [line for each, its in self._lines.items() if each.startswith(stem) for line in its]
        if lines and not (rows or spec.failure):
            print(f"{spec.name} {self._news(conditions, spec, lines)}.", file=sys.stderr)
        return rows

    def _news(self, conditions: Conditions, spec: AgentSpec, lines: list[dict[str, Any]]) -> str:
        if count := len(self.replies(conditions, spec).known):
            return (
                f"goes on from its {count:,} replies, which assumes that its model and sampling "
                f"are as they were. If they are not, stop and use {OVERWRITE}"
            )
        changes = ", ".join(self._changes(lines[-1].get("reads", "")) or ())
        why = f"has changed ({changes})" if changes else "has changed"
        if None in (spec.reads, conditions.game_reads):
            why = "may have changed in a way that we cannot see"
        return f"or its game {why}, so it plays every seed anew"

    def _stem(self, conditions: Conditions, spec: AgentSpec) -> str:
        """A model goes by its file, so that naming it loses no reply. A second run has its own."""
        task = json.dumps(conditions.identity, sort_keys=True)
        if (task, spec.name) not in self._stems:
            name = spec.spelling if spec.model and spec.spelling else spec.name
            stem = fingerprint_of(task.encode(), name.encode())
            while stem in self._stems.values():
                stem = fingerprint_of(stem.encode())
            self._stems[task, spec.name] = stem
        return self._stems[task, spec.name]

    def _changes(self, name: str) -> list[str] | None:
        """Return what has changed on a list of reads, or ``None`` if we cannot tell."""
        with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
            reads = json.loads((self._folder / name).read_bytes())
            if reads["version"] == __version__:
                return [x for x, digest in reads["digests"].items() if digest_of(x) != digest]
        return None

    def _require_same(self, header: Path, conditions: list[dict[str, str]]) -> None:
        try:
            document = json.loads(header.read_bytes())
            version, begun = document["version"], [dict(each) for each in document["conditions"]]
        except (ValueError, KeyError, TypeError):
            raise SettingError(
                f"{header} is damaged: use {OVERWRITE} in place of --resume."
            ) from None
        require_version(version, _LOG_VERSION, header)
        for old in begun:
            if old not in conditions:
                differing = min((_differences(old, new) for new in conditions), key=len)
                raise SettingError(
                    f"The evaluation in {self._out} began with another {' and '.join(differing)}. "
                    f"Resume it as it began, or use {OVERWRITE} in place of --resume."
                )

    def _read_lines(self) -> None:
        for path in self._folder.glob("*.jsonl"):
            with path.open("rb") as file:
                for line in file:
                    key, _, text = line.partition(b" ")
                    with suppress(ValueError):  # A kill can cut a line short.
                        values = json.loads(text)
                        self._lines.setdefault(key.decode(), []).append(values)


def _listed(folder: Path, game: Reads, agent: Reads) -> str | None:
    """Store the list of what a game and an agent have read, if that is known. Return its name."""
    if game is None or agent is None:
        return None
    text = json.dumps({"version": __version__, "digests": {**game, **agent}})
    if not (path := folder / f"reads-{fingerprint_of(text.encode())}.json").exists():
        write_text(path, text)
    return path.name


def _append(path: Path, key: str, values: Mapping[str, Any]) -> None:
    # The line break comes first, in case a killed evaluation left half a line.
    with path.open("a", encoding="ascii") as file:
        file.write(f"\n{key} {json.dumps(values, default=str)}")


def _reads_text(conditions: Conditions, observation: Mapping[str, Any]) -> bool:
    keywords = {"obs_mode": conditions.preset.obs_mode, **conditions.settings, **observation}
    return bool(keywords["obs_mode"] == TEXT)


def as_begun(conditions: Conditions, out: Path) -> Conditions:
    """Return the conditions with their former defaults, if the evaluation there began with them."""
    former = {**conditions.preset.former_defaults, **conditions.settings}
    ungrown = {STEP_LIMIT: former_limit_for(conditions.env_id, conditions.settings), **former}
    with suppress(OSError, ValueError, KeyError, TypeError):  # `EpisodeLog` reports any damage.
        begun = json.loads((out / _LOG / _LOG_HEADER).read_bytes())["conditions"]
        for settings in (conditions.settings, former, ungrown):
            if (earlier := replace(conditions, settings=settings)).identity in begun:
                return earlier
    return conditions


def _model_of(spec: AgentSpec) -> str:
    name = spec.model and spec.model.get("name")
    return fingerprint_of(ascii(name).encode()) if name else ""


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    if old.get("env") != new.get("env"):
        return ["env"]
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _episode_from(line: Mapping[str, Any]) -> Episode:
    values = {name: line[name] for name in _FIELDS if name in line}
    if values["costliest"] is not None:
        step, action, q_values = values["costliest"]
        values["costliest"] = Mistake(step, action, tuple(q_values))
    for name in ("agent", "outcome", "cause", "error"):
        values[name] = sys.intern(values[name])
    values |= {"actions": array("H", values["actions"]), "transcript": tuple(values["transcript"])}
    return Episode(**values)
