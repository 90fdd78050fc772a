"""The folder of a study, in which people play fixed seeds under an evaluation's conditions."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ninja_env.engine import MAX_SEED, UNFINISHED, SettingError, brief, whole_number
from ninja_env.envs import STEP_LIMIT, ninja_env_of
from ninja_env.files import write_bytes
from ninja_env.replays.replay import Replay, ReplayMismatchError, read_record
from ninja_env.replays.setups import PRESENTATION_KEYWORDS, Setup, make_env

STUDY_FILE = "study.json"

_VERSION = 1
_MOST_STEPS = 10**9
_NAME = re.compile(r"\w[\w-]{0,39}")


class _File(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal["ninja-env study"]
    version: int
    id: str
    split: str
    settings: dict[str, Any]
    seeds: tuple[int, ...]
    view: int | None
    port: Annotated[int, msgspec.Meta(ge=1, le=65535)] | None = None


@dataclass(frozen=True)
class Study:
    """What every player in a folder plays.

    Attributes:
        view: The width of the agent's view, if the players are limited to that.
        port: Where browsers have played it, if any has.
    """

    folder: Path
    setup: Setup
    seeds: tuple[int, ...]
    view: int | None
    port: int | None = None

    @classmethod
    def begin(
        cls,
        folder: Path,
        env_id: str,
        keywords: Mapping[str, Any],
        seeds: Sequence[int],
        agent_view: bool,
    ) -> Study:
        """Write a new study, or check that the folder holds this very one."""
        for name in PRESENTATION_KEYWORDS:
            if name in keywords and not (name == "view" and agent_view):
                fix = "add --agent-view" if name == "view" else "leave it out"
                raise SettingError(f"--set {name} would not change what a person sees: {fix}.")
        view = ninja_env_of(make_env(env_id, keywords)).layout.view if agent_view else None
        if isinstance(view, str):
            raise SettingError(f"view={view} hides nothing: leave out --agent-view.")
        setup = Setup.complete(env_id, keywords)
        whole_number(STEP_LIMIT, setup.settings[STEP_LIMIT], 1, _MOST_STEPS)
        # Even a study with no moves yet is kept, since its server may be waiting for visitors.
        if not (folder / STUDY_FILE).exists():
            if (folder / "players").exists():
                raise SettingError(f"{folder} has players but no {STUDY_FILE}: restore that file.")
            cls(folder, setup, tuple(seeds), view).write()
        study = cls.read(folder)
        differences = study.differences(setup)
        differences += ["--seeds"] * (study.seeds != tuple(seeds))
        differences += ["--agent-view"] * (study.view != view)
        if differences:
            raise SettingError(
                f"The study in {folder} has another {', '.join(differences)}: give the options "
                f"that its {STUDY_FILE} holds, or choose another --out."
            )
        return study

    @classmethod
    def read(cls, folder: Path) -> Study:
        path, fix = folder / STUDY_FILE, "restore it, or delete it if nobody has played yet"
        try:
            file = read_record(path, _File, _VERSION, fix=fix)
            keywords = Setup.untrusted(file.id, file.split, file.settings).keywords
            seeds = tuple(whole_number("seed", seed, 0, MAX_SEED) for seed in file.seeds)
            if not seeds or len({*seeds}) < len(seeds):
                raise SettingError("It must list some seeds, and each only once.")
            return cls(folder, Setup.complete(file.id, keywords), seeds, file.view, file.port)
        except SettingError as error:
            raise SettingError(f"{path} cannot be used. {error}") from None

    def port_for(self, wanted: int | None) -> int | None:
        """Return the port to serve it on. A browser remembers its player for one port only."""
        if self.port and wanted and wanted != self.port:
            raise SettingError(
                f"The players in {self.folder} are known only on port {self.port}, and would get a "
                f"second attempt on {wanted}: free that port and use it, or choose another --out."
            )
        return self.port or wanted

    def keep_port(self, port: int) -> None:
        """Remember the port of its first visitor, and refuse a visitor on any other."""
        now = Study.read(self.folder)  # Another server may have begun since.
        if now.port_for(port) != now.port:
            replace(now, port=port).write()

    def write(self) -> None:
        setup = self.setup
        fields = setup.env_id, setup.split, setup.settings, self.seeds, self.view, self.port
        content = msgspec.json.encode(_File("ninja-env study", _VERSION, *fields))
        write_bytes(self.folder / STUDY_FILE, msgspec.json.format(content))

    def differences(self, other: Setup) -> list[str]:
        """Return the names of what another complete setup has otherwise."""
        if other.env_id != self.setup.env_id:
            return ["--env"]
        ours, theirs = self.setup.keywords, other.keywords
        return [name for name in ours | theirs if ours.get(name) != theirs.get(name)]

    def players(self) -> list[Attempts]:
        """Return the attempts of everyone who has made a move."""
        names = {path.parent.name for path in self.folder.glob("players/*/seed-*")}
        return [Attempts(self, name) for name in sorted(names)]

    def player(self, name: str) -> Attempts:
        """Return the attempts of a player, who may be new."""
        if not _NAME.fullmatch(name):
            raise SettingError(f"--player {brief(name)}: use up to 40 letters, digits, - and _.")
        return Attempts(self, name)


@dataclass(frozen=True)
class Attempts:
    """One player's attempt at each seed: the replay if it has ended, or else its moves so far."""

    study: Study
    name: str

    def has_finished(self, seed: int) -> bool:
        return self._path(seed, "json").exists()

    def replay(self, seed: int) -> Replay:
        """Return a finished attempt, after checking that it is a true one of this study."""
        path, expected = self._path(seed, "json"), self.study.setup.of_episode(seed)
        replay = Replay.load(path, allow_long=True)
        try:
            outcome = replay.verify().outcome
            setup = Setup.complete(replay.setup.env_id, replay.setup.keywords).of_episode(seed)
            if (setup, replay.seed) != (expected, seed) or outcome == UNFINISHED:
                raise ReplayMismatchError("It is not a finished game of this seed and study.")
        except ReplayMismatchError as error:
            raise SettingError(f"{path} cannot count. {error} Restore it, or remove it.") from None
        return replay

    def moves(self, seed: int) -> list[int]:
        """Return the actions of an attempt, whether it has ended or not."""
        if self.has_finished(seed):
            return [*self.replay(seed).actions]
        path = self._path(seed, "moves")
        try:
            return [int(word) for word in path.read_bytes().split()] if path.exists() else []
        except ValueError:
            raise SettingError(f"{path} is damaged: it must hold only actions' numbers.") from None

    def add(self, seed: int, so_far: list[int], action: int) -> None:
        """Store a move. It is done before its result shows, so not even a crash takes it back."""
        if self.has_finished(seed) or self.moves(seed) != so_far:
            raise SettingError(f"{self.name} has played on in another window: go on there.")
        path = self._path(seed, "moves")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(b"%d\n" % action)

    def finish(self, seed: int, actions: Sequence[int]) -> None:
        """Put the replay of an attempt that has ended in the place of its moves."""
        setup = self.study.setup.of_episode(seed)
        Replay.record(setup.env_id, setup.keywords, seed, actions).save(self._path(seed, "json"))
        self._path(seed, "moves").unlink(missing_ok=True)

    def _path(self, seed: int, suffix: str) -> Path:
        return self.study.folder / "players" / self.name / f"seed-{seed}.{suffix}"
