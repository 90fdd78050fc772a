"""The base class of the agents that read the game directly."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction, each_env


class ScriptedAgent(Agent):
    """Ignores the observation and reads each env's game. It never looks at the dice."""

    privileged = True

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        games = each_env(self.env, "game")
        if not all(game.started for game in games):
            raise ResetNeeded("There is no game yet: call reset() before predict().")
        actions = [
            0 if game.over else self._action_maps[slot].from_game(self.choose(game, slot))
            for slot, game in enumerate(games)
        ]
        return self.shaped(actions, obs), None

    @abstractmethod
    def choose(self, game: Any, slot: int = 0) -> int:
        """Return the action for one game that is not over. ``slot`` is the index of its env."""
