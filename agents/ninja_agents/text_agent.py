"""An agent made from a function that answers prompts, such as a language model."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Prediction
from ninja_env.engine import SettingError, brief, whole_number
from ninja_env.envs import TEXT, WAIT

_QUESTION = "Which action do you take?"
_MOST_HISTORY = 1_000_000
_REMEMBERED_CHARACTERS = 500  # of a reply's end, which is where its conclusion is


class TextAgent:
    """Makes an agent from ``complete(prompt) -> reply``. See docs/language-models.md.

    Pass it to ``evaluate``. Or call it with an env of ``obs_mode="text"``, which gives an object
    with ``predict(obs)``, ``seed(seed)`` and a ``transcript``.

    Args:
        complete: Takes the whole prompt, and returns the reply. Both are strings.
        history: How many earlier steps a prompt holds, each with its reply.
        name: What an evaluation calls the agent.
    """

    obs_mode = TEXT

    def __init__(
        self, complete: Callable[[str], str | None], *, history: int = 4, name: str = "TextAgent"
    ) -> None:
        if not callable(complete):
            raise SettingError(
                f"complete={brief(complete)}: pass a function from a prompt to a reply."
            )
        if not (isinstance(name, str) and name):
            raise SettingError(f"name={brief(name)}: use some text, such as the model's name.")
        self.complete = complete
        self.history = whole_number("history", history, 0, _MOST_HISTORY)
        self.__name__ = name

    def __call__(self, env: gym.Env[Any, Any]) -> Conversation:
        return Conversation(env, self.complete, self.history)


class Conversation:
    """A `TextAgent` that plays in one env.

    Attributes:
        transcript: A dict for each step since `seed`, with its ``prompt``, ``reply``, ``action``
            and whether the reply was ``valid``.
    """

    def __init__(
        self, env: gym.Env[Any, Any], complete: Callable[[str], str | None], history: int
    ) -> None:
        if not isinstance(env, gym.Env):
            raise SettingError(f"env={brief(env)}: a TextAgent plays one env, as gym.make gives.")
        inner: Any = env.unwrapped  # An isolated agent gets a stand-in for the `NinjaEnv`.
        if not isinstance(env.observation_space, gym.spaces.Text):
            raise SettingError(
                f"obs_mode={inner.obs_mode!r}: a TextAgent needs an env with obs_mode='text'."
            )
        self._inner = inner
        self._complete = complete
        self._history = deque[str](maxlen=history)
        self._rng = np.random.default_rng()
        self._rules = ""
        self._steps = 0
        self.transcript: list[dict[str, Any]] = []

    def seed(self, seed: int) -> None:
        """Start an episode, with an empty history and transcript."""
        self._rng = np.random.default_rng(seed)
        self._steps = 0
        self.transcript = []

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
        if self._steps == 0 or (episode_start is not None and np.any(episode_start)):
            self._rules, self._steps = self._inner.instructions(), 0
            self._history.clear()
        now = f"Step {self._steps + 1}\n{obs}\n{_QUESTION}"
        prompt = "\n\n".join([self._rules, *self._history, now])
        reply = self._reply_to(prompt)
        try:
            action, valid = self._inner.parse_action(reply), True
        except SettingError:
            action, valid = self._fallback(action_masks), False

        name = self._inner.layout.actions[action]
        result = f"Played: {name}" if valid else f"That named no one action. Played: {name}"
        self._history.append(f"{now}\nYou replied: {reply[-_REMEMBERED_CHARACTERS:]}\n{result}")
        self.transcript.append({"prompt": prompt, "reply": reply, "action": action, "valid": valid})
        self._steps += 1
        return np.asarray(action, np.int64), None

    def _reply_to(self, prompt: str) -> str:
        reply = self._complete(prompt)
        if not isinstance(reply, str | None):  # Clients give None when a model declines.
            raise SettingError(f"complete() returned {brief(reply)}: return the reply as a str.")
        # Half of an emoji, as a reply that was cut off may have, could not be written to a file.
        return (reply or "").encode("utf-8", "replace").decode("utf-8")

    def _fallback(self, masks: NDArray[np.bool_] | None) -> int:
        """Wait if the game allows that, and otherwise take any action that makes sense."""
        allowed = np.flatnonzero(self._inner.action_masks() if masks is None else masks).tolist()
        waits = [action for action in allowed if self._inner.layout.actions[action] == WAIT]
        return int(self._rng.choice(waits or allowed or [0]))
