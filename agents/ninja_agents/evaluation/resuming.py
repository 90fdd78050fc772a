"""Keeping episodes and replies as they come, in the hidden folder ``.resume`` of the results.

Each has a key for its conditions and its agent's own file. It also names a list of all else that
the agent had read by then, and is resumed only while that is unchanged.
"""

from __future__ import annotations

import json
import os
import re
import sys
import uuid
from array import array
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, field, fields, replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.episode import ERROR, NOT_LOADED, Episode, Mistake
from ninja_agents.evaluation.folder import MANIFEST
from ninja_agents.scripts import READS, digest_of
from ninja_agents.spec import AgentSpec
from ninja_agents.trust import users_modules
from ninja_env import SettingError, __version__
from ninja_env.envs import STEP_LIMIT, TEXT, former_limit_for
from ninja_env.envs.text import TEXT_VERSION
from ninja_env.files import fingerprint_of, require_version, write_text

Reads: TypeAlias = Mapping[str, str] | None
_Identity: TypeAlias = dict[str, str]

RESUME, OVERWRITE = "--resume (resume=True)", "--overwrite (overwrite=True)"
_FOLDER, _HEADER, _UNFINISHED, _VERSION = ".resume", "conditions.json", "unfinished", 2
_FIELDS = [each.name for each in fields(Episode) if each.name != "task"]
_READING = re.compile(rb"\b(open|read_\w+|load\w*)\(|environ\b|getenv")


class ResumeFolder:
    """What earlier attempts have left, if they had the same conditions.

    Attributes:
        tasks: The conditions, with their former defaults if the evaluation began with those.
        lines: The episodes and the replies, by their keys.
        attempt: A name for the time from its start until all its results are saved.
        saved: The stems of the agents whose results have been saved since the attempt began.
    """

    def __init__(
        self, out: Path, tasks: Sequence[Conditions], resume: bool, overwrite: bool
    ) -> None:
        self.path = folder = out.absolute() / _FOLDER  # An agent may change the working folder.
        self.lines: dict[str, list[dict[str, Any]]] = {}
        self.changes = cache(partial(_changes, folder))
        self._stems: list[str] = []
        self._was_cut = (folder / _UNFINISHED).exists()
        header = folder / _HEADER
        earlier = _earlier_tasks(header) if resume and header.exists() else []
        self.tasks, self._identities = zip(*(_as_begun(x, earlier) for x in tasks), strict=True)
        if earlier:
            _require_all(earlier, self._identities, out)
            self._read_lines()
        elif header.exists():
            is_unsaved = b'"version": 1' in header.read_bytes() and not (out / MANIFEST).exists()
            if (self._was_cut or is_unsaved) and any(folder.glob("*.jsonl")) and not overwrite:
                raise SettingError(
                    f"{out} holds the episodes of an evaluation that did not finish. Add {RESUME} "
                    f"to go on with it, or {OVERWRITE} to start anew."
                )
            header.unlink()  # First, so that a half-cleared folder is not resumed.
        for path in () if self.lines else (*folder.glob("*.jsonl"), *folder.glob("reads-*.json")):
            path.unlink()
        document = {"version": _VERSION, "conditions": self._identities}
        write_text(header, json.dumps(document, indent=2))
        begun = (folder / _UNFINISHED).read_text("ascii", "ignore") if self._was_cut else ""
        self.attempt, *self.saved = begun.split() or [uuid.uuid4().hex]
        write_text(folder / _UNFINISHED, " ".join([self.attempt, *self.saved]))

    def logs(self, task: int, specs: Sequence[AgentSpec]) -> list[EpisodeLog]:
        """A model goes by its file, so that naming it loses no reply. A second run has its own."""
        identity, logs = json.dumps(self._identities[task], sort_keys=True), []
        game_reads = _reads_of_game(self.tasks[task])
        for spec in specs:
            name = spec.spelling if spec.model and spec.spelling else spec.name
            stem = fingerprint_of(identity.encode(), name.encode())
            while stem in self._stems:
                stem = fingerprint_of(stem.encode())
            self._stems.append(stem)
            logs.append(EpisodeLog(self, stem, self.tasks[task], game_reads, spec))
        return logs

    def finish(self) -> None:
        """Note that the results are saved, though they may lack an agent that has episodes here."""
        if self._was_cut and not all(key.startswith((*self._stems,)) for key in self.lines):
            write_text(self.path / _UNFINISHED, " ".join([self.attempt, *self.saved, *self._stems]))
        else:
            (self.path / _UNFINISHED).unlink()

    def _read_lines(self) -> None:
        for path in self.path.glob("*.jsonl"):
            with path.open("rb") as file:
                for line in file:
                    key, _, text = line.partition(b" ")
                    with suppress(ValueError):  # A kill can cut a line short.
                        values = json.loads(text)
                        self.lines.setdefault(key.decode(), []).append(values)


@dataclass(frozen=True)
class ReplyLog:
    """Keeps one model's replies as they arrive, in whichever process, beside the `EpisodeLog`.

    Attributes:
        known: Those that it has given already, by a hash of the seed and the prompt.
        folder: Where they go, or ``None`` if there is no such place on this machine.
        origin: What is stored with each, to tell later whether it may be used.
    """

    known: Mapping[str, str] = field(default_factory=dict)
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
    """One agent's part of a `ResumeFolder`, for one task."""

    def __init__(
        self, folder: ResumeFolder, stem: str, task: Conditions, game_reads: Reads, spec: AgentSpec
    ) -> None:
        self._folder, self._stem, self._game_reads, self._spec = folder, stem, game_reads, spec
        self._obs_mode = task.settings.get("obs_mode", task.preset.obs_mode)
        name = spec.model and spec.model.get("name")
        self._model = fingerprint_of(ascii(name).encode()) if name else ""
        self._key = stem + self._model + spec.fingerprint
        self._lists: dict[int, str | None] = {}  # An episode comes again when it has its regret.

    def add(self, row: Episode, reads: Reads) -> None:
        # A fault in loading may be mended by next time, and a service that it calls may be up.
        is_text = self._spec.observation.get("obs_mode", self._obs_mode) == TEXT
        if row.cause == NOT_LOADED or (row.outcome == ERROR and is_text):
            return
        if row.seed not in self._lists:
            listed = _listed(self._folder.path, self._game_reads, reads)
            self._lists[row.seed] = listed or self._folder.attempt
        values = {name: getattr(row, name) for name in _FIELDS} | {"actions": list(row.actions)}
        values["costliest"] = row.costliest and astuple(row.costliest)
        values |= {"reads": self._lists[row.seed], "text_version": TEXT_VERSION}
        _append(self._folder.path / "episodes.jsonl", self._key, values)

    def replies(self) -> ReplyLog:
        """Return the replies of an agent that we can see is unchanged.

        Until its results are saved, we also take its word: the name of its model, if it gives one,
        or else the resume itself, for whatever is out of our sight.
        """
        folder, file, model = self._folder, self._spec.fingerprint, self._model
        key, seen = (
            f"{self._stem}{model}-replies",
            model or (file, READS.variables(self._spec.code)),
        )
        state = folder.attempt, folder.saved.count(self._stem), seen
        attempt = fingerprint_of(ascii(state).encode())
        known = {
            line["call"]: line["reply"]
            for line in folder.lines.get(key, ())
            if (line["file"] == file and folder.changes(line["reads"]) == [])
            or (line["attempt"] == attempt and (model or not line["reads"]))
        }
        origin = {"file": file, "attempt": attempt}
        return ReplyLog(known, folder.path, key, origin, self._game_reads)

    def kept(self) -> dict[int, Episode]:
        """Return the episodes that the agent, as it is now, has played already."""
        folder, spec, rows = self._folder, self._spec, dict[int, Episode]()
        # Version 1 has no lists, and played a run without its wrappers.
        is_ours = spec.reads == self._game_reads == {}
        needs_list = not is_ours or bool(spec.record and spec.record.needed_wrappers)
        for line in folder.lines.get(self._key, ()) if spec.reads is not None else ():
            if folder.changes(line["reads"]) != [] if line.get("reads") else needs_list:
                continue
            with suppress(ValueError, KeyError, TypeError):
                row = _episode_from({**line, "agent": spec.name})
                observation = row.revealed.get("observation", spec.observation)
                is_text = observation.get("obs_mode", self._obs_mode) == TEXT
                if is_text and line.get("text_version") != TEXT_VERSION:
                    continue
                if row.seed not in rows or row.regret is not None or row.revealed:
                    rows[row.seed], self._lists[row.seed] = row, line.get("reads")
        lines = [its[-1] for key, its in folder.lines.items() if key.startswith(self._stem)]
        if lines and not (rows or spec.failure):
            print(f"{spec.name} {self._news(lines[-1])}.", file=sys.stderr)
        return rows

    def _news(self, line: dict[str, Any]) -> str:
        if count := len(self.replies().known):
            return (
                f"goes on from its {count:,} replies, which assumes that its model and sampling "
                f"are as they were. If they are not, stop and use {OVERWRITE}"
            )
        changes = ", ".join(self._folder.changes(line.get("reads", "")) or ())
        why = f"has changed ({changes})" if changes else "has changed"
        if None in (self._spec.reads, self._game_reads):
            why = "may have changed in a way that we cannot see"
        return f"or its game {why}, so it plays every seed anew"


def _identity(task: Conditions) -> _Identity:
    """Return a hash of each thing that decides an episode, besides the agent and the seed."""
    former, settings = task.preset.former_defaults.items(), task.all_settings().items()
    values: dict[str, Any] = {"env": task.preset.id}
    values |= {name: value for name, value in settings if (name, value) not in former}
    values |= {STEP_LIMIT: task.step_limit, "--greedy": task.greedy, "--isolate": bool(task.limits)}
    if task.limits is not None:
        values["--move-seconds"] = float(task.limits.move_seconds)
        values["--memory-mb"] = int(task.limits.memory_mb)
    return {k: fingerprint_of(json.dumps(x, default=repr).encode()) for k, x in values.items()}


def _earlier_tasks(header: Path) -> list[_Identity]:
    try:
        document = json.loads(header.read_bytes())
        version, tasks = document["version"], [dict(each) for each in document["conditions"]]
    except (ValueError, KeyError, TypeError):
        raise SettingError(f"{header} is damaged: use {OVERWRITE} in place of --resume.") from None
    require_version(version, _VERSION, header)
    return tasks


def _as_begun(task: Conditions, earlier: list[_Identity]) -> tuple[Conditions, _Identity]:
    """Give a task its former defaults, if the evaluation began with them."""
    identity = _identity(task)
    if earlier and identity not in earlier:
        former = {**task.preset.former_defaults, **task.settings}
        ungrown = {STEP_LIMIT: former_limit_for(task.env_id, task.settings), **former}
        for settings in (former, ungrown):
            with suppress(SettingError):  # Its keywords may not go with them.
                if (its := _identity(old := replace(task, settings=settings))) in earlier:
                    return old, its
    return task, identity


def _require_all(earlier: list[_Identity], tasks: Sequence[_Identity], out: Path) -> None:
    for old in (each for each in earlier if each not in tasks):
        lists = ([x for x in old | new if old.get(x) != new.get(x)] for new in tasks)
        names = min((["env"] if "env" in each else each for each in lists), key=len)
        raise SettingError(
            f"The evaluation in {out} began with another {' and '.join(names)}. "
            f"Resume it as it began, or use {OVERWRITE} in place of --resume."
        )


def _reads_of_game(task: Conditions) -> Reads:
    """As an agent's `reads`, for a user's game. Any module of theirs could be part of it."""
    if (module := task.preset.game.__module__).startswith("ninja_env."):
        return {}
    files = [getattr(x, "__file__", "") for x in (sys.modules.get(module), *users_modules())]
    is_seen = all(file and not _READING.search(Path(file).read_bytes()) for file in files)
    return {file: digest_of(file) for file in files} if is_seen else None


def _listed(folder: Path, game: Reads, agent: Reads) -> str | None:
    """Store the list of what a game and an agent have read, if that is known. Return its name."""
    if game is None or agent is None:
        return None
    text = json.dumps({"version": __version__, "digests": {**game, **agent}})
    if not (path := folder / f"reads-{fingerprint_of(text.encode())}.json").exists():
        write_text(path, text)
    return path.name


def _changes(folder: Path, name: str) -> list[str] | None:
    """Return what has changed on a list of reads, or ``None`` if we cannot tell."""
    with suppress(OSError, ValueError, KeyError, TypeError, AttributeError):
        reads = json.loads((folder / name).read_bytes())
        if reads["version"] == __version__:
            return [x for x, digest in reads["digests"].items() if digest_of(x) != digest]
    return None


def _append(path: Path, key: str, values: Mapping[str, Any]) -> None:
    # The line break comes first, in case a killed evaluation left half a line.
    with path.open("a", encoding="ascii") as file:
        file.write(f"\n{key} {json.dumps(values, default=str)}")


def _episode_from(line: Mapping[str, Any]) -> Episode:
    values = {name: line[name] for name in _FIELDS if name in line}
    if values["costliest"] is not None:
        step, action, q_values = values["costliest"]
        values["costliest"] = Mistake(step, action, tuple(q_values))
    for name in ("agent", "outcome", "cause", "error"):
        values[name] = sys.intern(values[name])
    values |= {"actions": array("H", values["actions"]), "transcript": tuple(values["transcript"])}
    return Episode(**values)
