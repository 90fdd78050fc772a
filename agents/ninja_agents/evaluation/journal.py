"""Keeping episodes as they finish, so that a killed evaluation can be resumed."""

from __future__ import annotations

import json
import os
import shutil
import sys
from array import array
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from ninja_agents.evaluation.episode import ERROR, Episode, Mistake
from ninja_agents.evaluation.errors import NOT_LOADED
from ninja_agents.evaluation.plan import Plan
from ninja_env import SettingError
from ninja_env.envs import TEXT
from ninja_env.files import fingerprint_of, require_version, write_text

_VERSION = 1
_FIELDS = [each.name for each in fields(Episode)]

Played = dict[tuple[str, int], Episode]


@dataclass(frozen=True)
class JournalWriter:
    """Appends the episodes of one plan. It can be sent to a local worker.

    Attributes:
        keys: For each agent, a hash of the conditions, its name and its files.
        retried: The agents whose errors are not kept. A language model's service may be down.
    """

    folder: Path
    keys: Mapping[str, str]
    retried: frozenset[str]

    def __call__(self, row: Episode) -> None:
        if row.cause == NOT_LOADED:  # Nothing was played, and the fault may be mended by next time.
            return
        if row.outcome == ERROR and row.agent in self.retried:
            return
        values = {name: getattr(row, name) for name in _FIELDS} | {"actions": list(row.actions)}
        if (move := row.costliest) is not None:
            values["costliest"] = [move.step, move.action, move.q_values]
        # Each process has its own file. The line break comes first, in case a killed process with
        # the same number left half a line.
        with (self.folder / f"{os.getpid()}.jsonl").open("a", encoding="ascii") as file:
            file.write(f"\n{self.keys[row.agent]} {json.dumps(values, default=str)}")


class Journal:
    """The hidden folder ``.resume`` among an evaluation's files."""

    def __init__(self, out: Path, plans: Sequence[Plan], resume: bool) -> None:
        self._out = out
        self._folder = out / ".resume"
        header = self._folder / "conditions.json"
        conditions = [plan.identity for plan in plans]
        self._kept: dict[str, dict[int, Episode]] = {}
        if resume and header.exists():
            self._require_same(header, conditions)
            self._read_episodes()
        elif self._folder.exists():
            header.unlink(missing_ok=True)  # First, so that a half-cleared folder is not resumed.
            shutil.rmtree(self._folder)
        write_text(header, json.dumps({"version": _VERSION, "conditions": conditions}, indent=2))

    def writer(self, plan: Plan) -> JournalWriter:
        conditions = json.dumps(plan.identity, sort_keys=True).encode()
        keys = {
            source.name: fingerprint_of(conditions, source.name.encode()) + source.fingerprint
            for source in plan.sources
        }
        readers = (each.name for each in plan.sources if each.observation.get("obs_mode") == TEXT)
        return JournalWriter(self._folder.absolute(), keys, frozenset(readers))

    def played(self, plan: Plan) -> Played:
        """Return the episodes of a plan that an earlier attempt finished."""
        played: Played = {}
        keys = self.writer(plan).keys
        for source in plan.sources:
            key = keys[source.name]
            rows = self._kept.get(key, {})
            played |= {(source.name, seed): rows[seed] for seed in plan.seeds if seed in rows}
            stem = key.removesuffix(source.fingerprint)
            if not rows and any(other.startswith(stem) for other in self._kept):
                print(f"{source.name} has changed, so it plays every seed anew.", file=sys.stderr)
        return played

    def _require_same(self, header: Path, conditions: list[dict[str, str]]) -> None:
        try:
            document = json.loads(header.read_bytes())
            version, begun = document["version"], [dict(each) for each in document["conditions"]]
        except (ValueError, KeyError, TypeError):
            raise SettingError(f"{header} is damaged: leave out --resume to start anew.") from None
        require_version(version, _VERSION, header)
        for old in begun:
            if old not in conditions:
                differing = min((_differences(old, new) for new in conditions), key=len)
                raise SettingError(
                    f"The evaluation in {self._out} began with another {' and '.join(differing)}. "
                    "Resume it as it began, or leave out --resume to start anew."
                )

    def _read_episodes(self) -> None:
        for path in self._folder.glob("*.jsonl"):
            with path.open("rb") as file:
                for line in file:
                    key, _, text = line.partition(b" ")
                    with suppress(ValueError, KeyError, TypeError):  # A kill can cut a line short.
                        row = _episode_from(json.loads(text))
                        rows = self._kept.setdefault(key.decode(), {})
                        if row.seed not in rows or row.regret is not None:
                            rows[row.seed] = row


def _differences(old: Mapping[str, str], new: Mapping[str, str]) -> list[str]:
    if old.get("env") != new.get("env"):
        return ["env"]
    return [name for name in {**old, **new} if old.get(name) != new.get(name)]


def _episode_from(values: dict[str, Any]) -> Episode:
    if values["costliest"] is not None:
        step, action, q_values = values["costliest"]
        values["costliest"] = Mistake(step, action, tuple(q_values))
    for name in ("agent", "outcome", "cause", "error"):
        values[name] = sys.intern(values[name])
    values |= {"actions": array("H", values["actions"]), "transcript": tuple(values["transcript"])}
    return Episode(**values)
