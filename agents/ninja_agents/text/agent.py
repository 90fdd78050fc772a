"""An agent made from a function that answers prompts, such as a language model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Prediction
from ninja_agents.text.service import ask
from ninja_agents.text.session import MOST_HISTORY, TextSession
from ninja_env.engine import SettingError, brief, whole_number
from ninja_env.envs import TEXT

_MOST_CONCURRENCY = 1024
_MOST_RETRIES = 1000


class TextAgent:
    """Makes an agent from ``complete(prompt) -> reply``. See docs/language-models.md.

    Pass it to ``evaluate``. Or call it with an env of ``obs_mode="text"``, which gives an object
    with ``predict(obs)``, ``seed(seed)`` and a ``transcript``.

    Args:
        complete: Takes the whole prompt, and returns the reply, or ``None`` if that was cut off.
            It may be ``async``.
        history: How many earlier steps a prompt holds, each with its reply.
        name: What an evaluation calls the agent.
        model: Names the model, and all else that decides its replies, as ``"qwen3-8b t=0.7"``
            does. The results record it, and a resume takes only replies that came under it.
        chat: Pass ``complete`` a list of chat messages in place of one text.
        concurrency: How many episodes an evaluation plays at once in this process.
        retries: How often a call that raises is tried again, with growing pauses.
    """

    obs_mode = TEXT

    def __init__(
        self,
        complete: Callable[[Any], Any],
        *,
        history: int = 4,
        name: str = "TextAgent",
        model: str = "",
        chat: bool = False,
        concurrency: int = 1,
        retries: int = 7,
    ) -> None:
        if not callable(complete):
            raise SettingError(
                f"complete={brief(complete)}: pass a function from a prompt to a reply."
            )
        if not (isinstance(name, str) and name):
            raise SettingError(f"name={brief(name)}: use some text, such as the model's name.")
        if not isinstance(model, str):
            raise SettingError(f"model={brief(model)}: use some text, such as 'qwen3-8b t=0.7'.")
        if not isinstance(chat, bool):
            raise SettingError(f"chat={brief(chat)}: use True or False.")
        self.complete, self.model, self.chat, self.__name__ = complete, model, chat, name
        self.history = whole_number("history", history, 0, MOST_HISTORY)
        self.concurrency = whole_number("concurrency", concurrency, 1, _MOST_CONCURRENCY)
        self.retries = whole_number("retries", retries, 0, _MOST_RETRIES)

    def __call__(self, env: gym.Env[Any, Any]) -> Conversation:
        return Conversation(env, self)


class Conversation(TextSession):
    """A session whose env somebody else steps, as an evaluation does."""

    def __init__(self, env: gym.Env[Any, Any], agent: TextAgent) -> None:
        super().__init__(env, history=agent.history)
        self._agent = agent

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        """Ask for one action. A true ``episode_start`` empties the history."""
        if not isinstance(obs, str):
            raise SettingError(f"obs={brief(obs)}: pass the text that reset() or step() returned.")
        if episode_start is not None and np.any(episode_start):
            self._steps = 0
        self._observe(obs)
        prompt = self.messages() if self._agent.chat else self.prompt()
        reply = ask(self._agent.complete, prompt, self._agent.retries)
        action, _, _ = self._read(reply, action_masks)
        self.transcript[-1] = {"prompt": prompt, **self.transcript[-1]}
        return np.asarray(action, np.int64), None
