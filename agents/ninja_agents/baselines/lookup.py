"""Finding an id's baseline agents by name."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ninja_agents.agent import Agent
from ninja_agents.baselines.general import Optimal
from ninja_agents.baselines.scripted import ScriptedAgent
from ninja_agents.custom import CustomAgent, import_callable, parameter_names
from ninja_env.engine import Game, known_names, whole_number
from ninja_env.envs import Preset


@dataclass(frozen=True)
class Baseline:
    """Builds the agent for an entry of `Game.baselines`: an `Agent`, a script or a custom agent."""

    target: Callable[..., Any]

    @property
    def privileged(self) -> bool:
        """Whether the agent reads the whole game. By default, only a script does."""
        return bool(getattr(self.target, "privileged", self._is_script))

    def __call__(self, env: Any) -> Agent:
        target = self.target
        if inspect.isclass(target) and issubclass(target, Agent):
            return target(env)
        agent = _Script(env, target) if self._is_script else CustomAgent(env, target)
        agent.privileged = self.privileged
        return agent

    @property
    def _is_script(self) -> bool:
        return parameter_names(self.target)[:1] == ["game"]


class _Script(ScriptedAgent):
    """Wraps a user's function that takes the game and returns an action's number or name."""

    def __init__(self, env: Any, script: Callable[[Game], Any]) -> None:
        super().__init__(env)
        self._script = script

    def choose(self, game: Game, slot: int = 0) -> int:
        action, names = self._script(game), game.action_names()
        if isinstance(action, str):
            known_names("action", [action], names)
            return names.index(action)
        return whole_number("action", action, 0, len(names) - 1)


def baselines_for(preset: Preset) -> list[str]:
    """The names of an id's baselines."""
    return list(_entries(preset))


def find_baseline(name: str, preset: Preset) -> Baseline | None:
    """Find a baseline by name. Every solvable game also has ``optimal``, for small levels."""
    entry = _entries(preset).get(name)
    if entry is None:
        return Baseline(Optimal) if name == "optimal" and preset.game.solvable else None
    return Baseline(import_callable(entry) if isinstance(entry, str) else entry)


def _entries(preset: Preset) -> dict[str, Any]:
    entries = {**preset.game.baselines, **preset.baselines}
    return {name: entry for name, entry in entries.items() if entry is not None}
