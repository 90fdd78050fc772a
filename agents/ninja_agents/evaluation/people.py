"""The players of a study as agents, which play their verified replays again."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ninja_agents.agent import Agent
from ninja_agents.spec import AgentSpec, agent_words
from ninja_env.engine import WON, SettingError
from ninja_env.envs import STEP_LIMIT, find_preset, ninja_env_of, step_limit_for
from ninja_env.files import fingerprint_of, printable
from ninja_env.replays import STUDY_FILE, Setup, Study, is_replay


@dataclass(frozen=True)
class UnfinishedPlayer:
    """A player who has no row, since neither a loss nor a win would be true of a missing game.

    Attributes:
        finished: How many of the seeds they have played to the end.
        won: How many of those they won.
        begun: How many more they have made a move on.
    """

    name: str
    finished: int
    won: int
    begun: int

    def describe(self) -> str:
        return (
            f"{self.name} has no row, with {self.finished:,} of the seeds finished "
            f"({self.won:,} won) and {self.begun:,} left under way."
        )


class _Replayer(Agent):
    def __init__(self, env: Any, actions: Mapping[int, Sequence[int]]) -> None:
        super().__init__(env)
        self._actions = actions

    def seed(self, seed: int) -> None:
        self._left = iter(self._actions[seed])

    def predict(self, *_: Any, **__: Any) -> Any:
        return np.array(next(self._left)), None


def study_at(agent: Any, env_id: str | None) -> Study | None:
    """Return the study that a spelling names, if any. As ever, a built-in name comes first."""
    is_path = isinstance(agent, str | os.PathLike)
    is_study = is_path and os.path.isfile(Path(agent, STUDY_FILE))  # noqa: PTH113 (for long texts)
    study = Study.read(Path(agent)) if is_study else None
    return None if study and agent in agent_words(env_id or study.setup.env_id) else study


def refuse_replays(agent: Any) -> None:
    """Raise if what did not load is a person's games, which must not count as an agent's losses."""
    if not (isinstance(agent, str | os.PathLike) and os.path.exists(agent)):  # noqa: PTH110
        return
    path = Path(agent)
    for part in (path, *path.parents):
        if part.name in ("players", STUDY_FILE) and (part.parent / STUDY_FILE).is_file():
            raise SettingError(f"{path} is only a part of a study: give {part.parent}.")
    files = (path, *path.glob("*.json"), *path.glob("players/*/*.json"))
    if any(map(is_replay, files)) and not any(path.glob("*.safetensors")):
        raise SettingError(
            f"{path} holds replays but no {STUDY_FILE}, so they may be the best of many attempts: "
            "collect a person's games with `play --seeds 0:10 --out DIR`."
        )


def conditions_of(
    studies: Sequence[Study], env_id: str | None, split: str, stated: Mapping[str, Any]
) -> tuple[str, dict[str, Any]]:
    """Return the id and the keywords that the players had. Refuse any others."""
    if len({study.folder.resolve() for study in studies}) < len(studies):
        raise SettingError("A study is listed twice: list each once.")
    first, env_id = studies[0].setup, env_id or studies[0].setup.env_id
    usual = Setup.complete(first.env_id, {}).settings
    usual[STEP_LIMIT] = step_limit_for(first.env_id, first.keywords | {STEP_LIMIT: None})
    settings = {name: x for name, x in first.settings.items() if x != usual.get(name)} | {**stated}
    is_same_id = find_preset(env_id).id == first.env_id
    setup = Setup.complete(env_id, {**settings, "split": split} if is_same_id else {})
    for study in studies:
        if names := study.differences(setup):
            fix = f"pass --split {study.setup.split}" if names == ["split"] else "evaluate it apart"
            raise SettingError(
                f"The players in {study.folder} had another {', '.join(names)} than this "
                f"evaluation: {fix}, with no other rules."
            )
    return env_id, settings


def players_of(
    study: Study, name: str, seeds: Sequence[int]
) -> tuple[list[AgentSpec], list[UnfinishedPlayer]]:
    """Verify each player's replays. Return those who have all the seeds, and those who do not."""
    if missing := {*seeds} - {*study.seeds}:
        raise SettingError(f"{name} has no seed {min(missing)}: give --seeds that it has.")
    game = ninja_env_of(study.setup.make_env()).game
    game.reset(seeds[0])
    is_lit = game.dungeon.fog is None and game.status().light_radius is None
    screen = {"screen": "limited", "view": study.view} if study.view else {"screen": "usual"}
    sight: dict[str, Any] = {"screen": screen, "privileged": is_lit and study.view is None}
    specs, unfinished = [], []
    for player in study.players():
        label = printable(f"{name.rstrip('/')}/{player.name}")
        replays = {seed: player.replay(seed) for seed in seeds if player.has_finished(seed)}
        if len(replays) < len(seeds):
            won = sum(replay.result.outcome == WON for replay in replays.values())
            begun = sum(bool(player.moves(seed)) for seed in seeds if seed not in replays)
            unfinished.append(UnfinishedPlayer(label, len(replays), won, begun))
            continue
        factory = partial(_Replayer, actions={seed: x.actions for seed, x in replays.items()})
        fingerprint = fingerprint_of(*(replay.hash.encode() for replay in replays.values()))
        specs.append(AgentSpec(name=label, factory=factory, fingerprint=fingerprint, **sight))
    if not specs:
        progress = "".join(f" {player.describe()}" for player in unfinished)
        raise SettingError(
            f"Nobody in {name} has finished all {len(seeds):,} seeds: let them play on, "
            f"or give fewer --seeds.{progress}"
        )
    return specs, unfinished
