"""A person's best results. An id's table is a folder of replays, and nothing else is stored."""

from __future__ import annotations

import datetime
from dataclasses import dataclass
from pathlib import Path

from ninja_env.engine import WON, Game, SettingError
from ninja_env.envs import find_preset, ninja_env_of
from ninja_env.replays.replay import Replay
from ninja_env.replays.saves import data_folder, file_name_of
from ninja_env.replays.trajectory import catch_up

PLACES = 10

_COST = "total_cost"  # The usual name in safe RL for a score that should be low.


@dataclass(frozen=True)
class Run:
    """A row of the table.

    Attributes:
        game: The game as the replay leaves it.
    """

    path: Path
    replay: Replay
    game: Game

    @property
    def date(self) -> str:
        return self.path.stem.rpartition("_")[0]

    @property
    def merit(self) -> tuple[float, ...]:
        """What the table is sorted by. Higher is better."""
        game = self.game
        finish = -int(game.steps) if game.won else self.replay.result.total_reward
        cost = game.named_scores().get(_COST, 0)
        return game.won, int(game.dungeon.depth), game.status().score or 0, -cost, finish


class BestResults:
    """The best games of an id at its default settings, with at most one for each level.

    A file that is not such a replay, or that `enter` did not name, is passed over and left alone.
    """

    def __init__(self, env_id: str, folder: Path | None = None) -> None:
        self.preset = find_preset(env_id)
        self._folder = (folder or data_folder()) / "best" / file_name_of(self.preset.id)

    def runs(self) -> list[Run]:
        """Return the table, best first. Of equal runs, the older comes first."""
        runs = filter(None, map(self._read, sorted(self._folder.glob("*.json"))))
        return sorted(runs, key=lambda run: run.merit, reverse=True)

    def enter(self, replay: Replay) -> int | None:
        """Add a game if it earns a place, and return that place, counted from 1."""
        path = self._folder / _file_name(str(datetime.date.today()), replay)
        if (new := self._run_of(path, replay)) is None:
            return None
        runs = self.runs()
        beaten = [run for run in runs if _level(run) == _level(new)]
        others = [run for run in runs if _level(run) != _level(new)]
        place = 1 + sum(run.merit >= new.merit for run in others)
        if place > PLACES or any(run.merit >= new.merit for run in beaten):
            return None
        replay.save(new.path)
        for run in (*beaten, *others[PLACES - 1 :]):
            run.path.unlink(missing_ok=True)
        return place

    def _read(self, path: Path) -> Run | None:
        try:
            return self._run_of(path, Replay.load(path, allow_long=True))
        except (SettingError, OSError):
            return None

    def _run_of(self, path: Path, replay: Replay) -> Run | None:
        setup, claim = replay.setup, replay.result
        is_ours = path.name == _file_name(path.name[: len("yyyy-mm-dd")], replay)
        if not is_ours or setup.env_id != self.preset.id or not setup.is_usual:
            return None
        game = ninja_env_of(setup.make_env()).game
        catch_up(game, replay.seed, replay.actions)
        is_true = game.over and (game.won, game.steps) == (claim.outcome == WON, claim.steps)
        # A loss is a result only in a game that says how far one got.
        is_result = game.won or _has_levels(game) or game.status().score is not None
        return Run(path, replay, game) if is_true and is_result else None


def headline(game: Game) -> str:
    """Return a few words on how a game went, such as ``won in 24 steps``."""
    status, scores = game.status(), game.named_scores()
    steps = f"{game.steps} step{'' if game.steps == 1 else 's'}"
    if game.won:
        words = f"won in {steps}" if status.score is None else "won"
    else:
        ending = "lost" if game.over else "ran out of time"
        words = (
            f"{ending} on level {status.level}" if _has_levels(game) else f"{ending} after {steps}"
        )
    figures = {"score": status.score, "cost": scores.get(_COST)}
    return ", ".join([words, *(f"{name} {x}" for name, x in figures.items() if x is not None)])


def _file_name(date: str, replay: Replay) -> str:
    return f"{date}_{replay.hash[-8:]}.json"


def _has_levels(game: Game) -> bool:
    return game.status().level != "1"


def _level(run: Run) -> tuple[str, int]:
    return run.replay.setup.split, run.replay.seed
