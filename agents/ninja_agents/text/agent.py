"""An agent made from a function that answers prompts, such as a language model."""

from __future__ import annotations

import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Prediction
from ninja_agents.text.service import ask
from ninja_agents.text.session import MOST_HISTORY, TextSession
from ninja_agents.trust import is_library_file
from ninja_env.engine import SettingError, brief, whole_number
from ninja_env.envs import TEXT
from ninja_env.files import fingerprint_of

_MOST_CONCURRENCY = 1024
_MOST_RETRIES = 1000
_DEPTH = 5
_WEIGHTS_SEEN = 64  # of each tensor, since training changes them all
_SECRET = re.compile("api_?key|secret|password|token$", re.IGNORECASE)


class TextAgent:
    """Makes an agent from ``complete(prompt) -> reply``. See docs/language-models.md.

    Pass it to ``evaluate``. Or call it with an env of ``obs_mode="text"``, which gives an object
    with ``predict(obs)``, ``seed(seed)`` and a ``transcript``.

    Args:
        complete: Takes the whole prompt, and returns the reply, or ``None`` if that was cut off.
            It may be ``async``.
        history: How many earlier steps a prompt holds, each with its reply.
        name: What an evaluation calls the agent.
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
        if not isinstance(chat, bool):
            raise SettingError(f"chat={brief(chat)}: use True or False.")
        self.complete, self.chat, self.__name__ = complete, chat, name
        self.history = whole_number("history", history, 0, MOST_HISTORY)
        self.concurrency = whole_number("concurrency", concurrency, 1, _MOST_CONCURRENCY)
        self.retries = whole_number("retries", retries, 0, _MOST_RETRIES)
        self.has_replied = False

    def __call__(self, env: gym.Env[Any, Any]) -> Conversation:
        return Conversation(env, self)

    def fingerprint(self) -> str:
        """A hash of what tells one model from another: code, texts, floats and weights."""
        return fingerprint_of(ascii([*_identity(self.complete, "", _DEPTH)]).encode())


def _identity(thing: Any, name: str, depth: int) -> Iterator[Any]:
    """Whole numbers and lists are left out, as they count and log calls. A key may be renewed."""
    parts: dict[Any, Any] = {}
    torch = sys.modules.get("torch")
    if isinstance(thing, str | float):
        yield from [(name, thing)] * (not _SECRET.search(name))
    elif torch and isinstance(thing, torch.nn.Module):
        yield [x.flatten()[:_WEIGHTS_SEEN].tolist() for x in thing.parameters() if not x.is_meta]
    elif isinstance(thing, CodeType):
        yield thing.co_code, thing.co_names, [x for x in thing.co_consts if isinstance(x, int)]
        parts = dict(enumerate(thing.co_consts))
    elif isinstance(thing, FunctionType):
        parts = {"code": thing.__code__, "defaults": thing.__defaults__, **vars(thing)}
        if not is_library_file(thing.__code__.co_filename):
            with suppress(ValueError):  # A variable may not be set yet.
                held = inspect.getclosurevars(thing)
                parts |= {**held.nonlocals, **held.globals, **(thing.__kwdefaults__ or {})}
    elif isinstance(thing, MethodType):
        parts = {"function": thing.__func__, "self": thing.__self__}
    elif isinstance(thing, partial):
        parts = {"function": thing.func, "arguments": thing.args, **thing.keywords}
    elif isinstance(thing, dict | tuple):
        parts = dict(thing if isinstance(thing, dict) else enumerate(thing))
    elif not isinstance(thing, ModuleType | type):
        parts = {**getattr(thing, "__dict__", {}), "call": vars(type(thing)).get("__call__")}
        if is_library_file(
            getattr(sys.modules.get(type(thing).__module__), "__file__", None) or ""
        ):
            # A client's other attributes change with its connections.
            parts = {x: parts[x] for x in parts if re.match("_?(model|base_url|temperature)", x)}
            parts |= {x: str(parts[x]) for x in parts if x.endswith("url")}
    for key, part in parts.items() if depth else ():
        yield from _identity(part, str(key), depth - 1)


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
        reply = ask(self._agent.complete, prompt, self._agent.retries, self._agent.has_replied)
        self._agent.has_replied = True
        action, _, _ = self._read(reply, action_masks)
        self.transcript[-1] = {"prompt": prompt, **self.transcript[-1]}
        return np.asarray(action, np.int64), None
