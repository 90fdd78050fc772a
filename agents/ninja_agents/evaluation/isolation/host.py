"""The isolated process's end: it holds the agent, and answers with plain values."""

from __future__ import annotations

import json
import os
import pickle
from collections.abc import Callable
from contextlib import ExitStack
from functools import wraps
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.agent import Agent
from ninja_agents.evaluation.errors import AgentError
from ninja_agents.evaluation.referee import checked_action
from ninja_agents.threads import limited_threads
from ninja_env.envs import NinjaEnv

_SHOWN = ("layout", "obs_mode", "preset", "settings", "instructions", "parse_action")


class BlindEnv(gym.Env[Any, Any]):
    """What an isolated agent gets for its ``env``: the spaces, the rules and the masks."""

    def __init__(self, env: NinjaEnv) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.spec = env.spec
        self.masks = b"\1" * len(env.layout.actions)
        for name in _SHOWN:
            setattr(self, name, getattr(env, name, None))

    def action_masks(self) -> Any:
        return np.frombuffer(bytearray(self.masks), np.bool_)

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"An isolated agent gets only observations and masks, so its env has no {name!r}. It "
            f"has the spaces, action_masks, {', '.join(_SHOWN)}."
        )


def packed(observation: Any) -> Any:
    """Turn arrays into bytes, which pickle several times as fast."""
    if isinstance(observation, dict):
        return {key: part.tobytes() for key, part in observation.items()}
    return observation if isinstance(observation, str) else observation.tobytes()


def _unpacker(space: Any) -> Callable[[Any], Any]:
    """Return the inverse of `packed` for one space."""
    if isinstance(space, gym.spaces.Dict):
        parts = {key: _unpacker(part) for key, part in space.items()}
        return lambda raw: {key: parts[key](part) for key, part in raw.items()}
    if isinstance(space, gym.spaces.Text):
        return str
    shape, dtype = space.shape, space.dtype
    return lambda raw: np.ndarray(shape, dtype, bytearray(raw))


def _answered(method: Callable[..., Any]) -> Callable[..., tuple[Any, Any]]:
    """Return the result, or else the failure as text, so that no object of the agent's travels."""

    @wraps(method)
    def answer(*arguments: Any) -> tuple[Any, Any]:
        try:
            return method(*arguments), None
        except BaseException as error:
            return None, AgentError.of(error).args

    return answer


class Host:
    """Runs one agent. Its source arrives pickled, since unpickling can run the agent's code."""

    _agent: Agent
    _env: BlindEnv
    _unpack: Callable[[Any], Any]

    def __init__(self, folder: str | None) -> None:
        if folder is not None:
            os.chdir(folder)
        sink = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (1, 2):
            os.dup2(sink, descriptor)
        self._lasting = ExitStack()
        self._state: Any = None
        self._is_first = True

    @_answered
    def pid(self) -> int:
        return os.getpid()  # In a virtual environment on Windows, the parent knows only a launcher.

    @_answered
    def hidden_fields(self, source: bytes, env_id: str) -> str:
        return json.dumps(pickle.loads(source).hidden_fields(env_id))

    @_answered
    def build(self, source: bytes, env: bytes) -> bool:
        """Build the agent, and return whether it may ask for masks."""
        self._env = BlindEnv(pickle.loads(env))
        self._unpack = _unpacker(self._env.observation_space)
        self._agent = pickle.loads(source).build(self._env)
        self._lasting.enter_context(limited_threads())
        return bool(self._agent.reads_masks)

    @_answered
    def seed(self, seed: int) -> None:
        self._state, self._is_first = None, True
        self._agent.seed(seed)

    @_answered
    def act(self, raw: Any, masks: bytes | None, greedy: bool) -> int:
        self._env.masks = masks or self._env.masks
        observation = self._unpack(raw)
        episode_start, self._is_first = np.array([self._is_first]), False
        action, self._state = self._agent.predict(observation, self._state, episode_start, greedy)
        return checked_action(action, len(self._env.masks))

    @_answered
    def transcript(self) -> str:
        return json.dumps(self._agent.transcript(), default=str)
