"""The agent that stands in for one in an isolated process."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction
from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.conditions import Limits
from ninja_agents.evaluation.errors import AgentError
from ninja_agents.evaluation.isolation.host import packed
from ninja_agents.evaluation.isolation.process import IsolatedProcess
from ninja_agents.evaluation.isolation.spare import Spare
from ninja_env.envs import ninja_env_of
from ninja_env.files import fingerprint_of
from ninja_env.processes import pack_request

_MOST_STOPS_IN_A_ROW = 5
_SEED_DIGITS = 8


@dataclass(frozen=True, kw_only=True)
class IsolatedSource(AgentSource):
    """Holds another source, pickled, which only an isolated process opens.

    Attributes:
        folder: The working folder of that process, if it is not ours.
    """

    inner: bytes = field(repr=False)
    limits: Limits
    folder: str | None
    spare: Spare = field(repr=False, compare=False)

    def build(self, env: Any) -> Agent:
        return IsolatedAgent(env, self)


def isolated(
    source: AgentSource, env_id: str, limits: Limits, folder: str | None, spare: Spare
) -> AgentSource:
    """Open a source in an isolated process, and return one whose agent plays in such a process."""
    inner = pack_request(source)
    spare.keep(inner, process := IsolatedProcess(limits, folder))
    found = json.loads(process.load("hidden_fields", inner, env_id))
    known = {each.name: getattr(source, each.name) for each in fields(AgentSource)}
    # Whatever it says of itself, it cannot read the map, and cannot choose the game's rules.
    wanted = found.get("observation", source.observation)
    known |= {name: str(found[name]) for name in ("fingerprint", "warning") if name in found}
    known |= {
        "privileged": False,
        "observation": {key: wanted[key] for key in ("obs_mode", "view", "hide") if key in wanted},
    }
    return IsolatedSource(**known, inner=inner, limits=limits, folder=folder, spare=spare)


class IsolatedAgent(Agent):
    """Passes observations and masks on. A stopped process is replaced at the next episode."""

    def __init__(self, env: Any, source: IsolatedSource) -> None:
        super().__init__(env)
        self._source = source
        self._ninja = ninja_env_of(env)
        self._unplayed_env = pack_request(self._ninja)  # It has not been given a seed yet.
        self._stops_in_a_row = 0
        self._process = self._started()

    def seed(self, seed: int) -> None:
        self._stops_in_a_row = 0 if self._process.is_running else self._stops_in_a_row + 1
        if self._stops_in_a_row >= _MOST_STOPS_IN_A_ROW:
            text = f"Its process was lost in {_MOST_STOPS_IN_A_ROW} episodes in a row."
            raise AgentError("not played", text)
        if not self._process.is_running:
            self._process = self._started()
        # The episode's own seed would give away the level and the dice.
        self._process.move("seed", int(fingerprint_of(b"%d" % seed)[:_SEED_DIGITS], 16))

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        masks = self._ninja.action_masks().tobytes() if self._reads_masks else None
        return self._process.move("act", packed(obs), masks, deterministic), None

    def transcript(self) -> Sequence[Mapping[str, Any]]:
        if self._ninja.obs_mode == "text" and self._process.is_running:
            with suppress(AgentError):
                return tuple(json.loads(self._process.move("transcript")))
        return ()

    def close(self) -> None:
        self._process.close()

    def _started(self) -> IsolatedProcess:
        source = self._source
        process = source.spare.take(source.inner) or IsolatedProcess(source.limits, source.folder)
        try:
            self._reads_masks = process.load("build", source.inner, self._unplayed_env)
        except BaseException:
            process.close()
            raise
        return process
