"""An ``environment_factory`` for TRL's ``GRPOTrainer``. It imports nothing of TRL's."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ninja_agents.text import GAME, TextSession, session_maker
from ninja_env import SettingError
from ninja_env.envs import TINY_ID
from ninja_env.envs.text import HOW_TO_REPLY

_HOW_TO_CALL = "Call the tool play with the name of one action, until the episode is over."


def environment_factory(
    env_id: str = TINY_ID, *, settings: Mapping[str, Any] | None = None, reward: str = GAME
) -> Callable[[], Any]:
    """Return the factory. Each row of the data set has a ``seed``, and may have a ``split``.

    Args:
        settings: Env keywords.
        reward: ``"game"`` or ``"regret"``, as for a `TextSession`.
    """
    return partial(Ninja, session_maker(env_id, settings, reward))


class Ninja:
    """One rollout. TRL offers the model each public method but ``reset`` and ``get_reward``."""

    def __init__(self, make_session: Callable[[str], TextSession]) -> None:
        self._make_session = make_session

    def reset(self, seed: int | None = None, split: str | None = None, **_: Any) -> str:
        if seed is None:
            raise SettingError(
                "A group's rollouts must share their level: give the data set a column 'seed', as "
                "Dataset.from_dict({'seed': range(1000)}) does."
            )
        self.session = self._make_session("train" if split is None else split)
        return self.session.reset(seed).replace(HOW_TO_REPLY, _HOW_TO_CALL)

    def play(self, action: str) -> str:
        """Take one step in the game.

        Args:
            action: The name of one action.
        """
        if self.session.done:
            return "The episode is over."
        self.session.step(action if isinstance(action, str) else None)
        return self.session.turn

    def get_reward(self) -> float:
        return self.session.finish()
