"""What an evaluation is going to play."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property

from ninja_agents.agent_source import AgentSource
from ninja_agents.evaluation.conditions import Conditions
from ninja_agents.evaluation.sources import BrokenSource
from ninja_env import SettingError
from ninja_env.envs import STEP_LIMIT, ninja_env_of
from ninja_env.files import fingerprint_of


@dataclass(frozen=True, repr=False)
class Plan:
    """Some agents, the seeds that each plays, and the conditions under which they play."""

    conditions: Conditions
    sources: tuple[AgentSource, ...]
    seeds: tuple[int, ...]

    @property
    def load_failures(self) -> dict[str, str]:
        """Why each agent that could not be loaded was not, by its name."""
        return {x.name: x.error.text for x in self.sources if isinstance(x, BrokenSource)}

    def require_an_agent(self) -> None:
        """Refuse to go on if no agent at all could be loaded."""
        if len(self.load_failures) == len(self.sources):
            raise SettingError("\n".join(self.load_failures.values()))

    @cached_property
    def identity(self) -> dict[str, str]:
        """A hash of each thing that decides an episode, besides the agent and the seed."""
        conditions = self.conditions
        with conditions.make_env() as env:
            values = {
                "env": ninja_env_of(env).preset.id,
                **ninja_env_of(env).settings,
                STEP_LIMIT: conditions.step_limit,
                "--greedy": conditions.greedy,
                "--isolate": conditions.limits is not None,
            }
        if (limits := conditions.limits) is not None:
            values["--move-seconds"] = float(limits.move_seconds)
            values["--memory-mb"] = int(limits.memory_mb)
        return {
            name: fingerprint_of(json.dumps(value, default=repr).encode())
            for name, value in values.items()
        }
