"""Running a user's agent in a process that gets only observations and masks.

It guards against mistakes and shortcuts. Outside a sandbox, the process has the user's own rights.
"""

from __future__ import annotations

import io
import json
import math
import os
import pickle
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction, limited_threads
from ninja_agents.environments import make_known
from ninja_agents.evaluation.conditions import OBSERVATION_KEYWORDS, Limits
from ninja_agents.evaluation.episode import AgentError, checked_action
from ninja_agents.evaluation.sandbox import Copy
from ninja_agents.generators import fixed_generators
from ninja_agents.mirror import hidden_seed
from ninja_agents.scripts import READS
from ninja_agents.spec import AgentSpec
from ninja_agents.text import CALLS, Calls, RefusedError, ServiceError
from ninja_env import SettingError
from ninja_env.envs import DISCRETE, SPACES_OF, TEXT, NinjaEnv, Preset, ninja_env_of
from ninja_env.processes import Worker, dumps

_MOST_STOPS_IN_A_ROW = 5
_WATCH_SECONDS = 0.02
_SHOWN = ("layout", "obs_mode", "preset", "settings", "instructions", "parse_action")
_SHOWN_OF_STATES = ("P", "initial_state_distrib", "desc", "nrow", "ncol")
# The process that opened the latest agent, so that it need not load twice. Each may be large.
_LATEST: dict[Callable[[], _Process], _Process] = {}


def isolated(
    spec: AgentSpec, preset: Preset, limits: Limits, sandbox: Callable[[], Copy] | None = None
) -> AgentSpec:
    """Open a spec in an isolated process, and return one whose agent plays in such a process."""
    stop_idle_process()
    start = partial(_Process, dumps((spec, preset)), limits, sandbox)
    _LATEST[start] = process = start()
    observation, warning, reads, model = json.loads(process.description)
    if SPACES_OF in observation:  # It must not make this process import a module.
        observation[SPACES_OF] = [str(x).rpartition(":")[2] for x in observation[SPACES_OF]]
    # Whatever it says of itself, it cannot read the map, and cannot choose the game's rules.
    return replace(
        spec,
        factory=partial(IsolatedAgent, start),
        opener=None,
        code=None,
        reads=reads,
        # `watch` would give it another seed. It is offered for no model, which resumes by this.
        spelling=spec.spelling if model else None,
        observation={k: x for k, x in observation.items() if k in OBSERVATION_KEYWORDS},
        privileged=False,
        is_users=False,
        model=dict(model) if model else None,
        warning=str(warning),
    )


def stop_idle_process() -> None:
    while _LATEST:
        _LATEST.popitem()[1].close()


class IsolatedAgent(Agent):
    """Passes observations and masks on. A stopped process is replaced at the next episode."""

    def __init__(self, start: Callable[[], _Process], env: Any) -> None:
        super().__init__(env)
        self._new_process = start
        self._ninja = ninja_env_of(env)
        self._unplayed_env = dumps(self._ninja)  # It has not been given a seed yet.
        self._stops_in_a_row = 0
        self._start()

    def seed(self, seed: int) -> None:
        self._stops_in_a_row = 0 if self._process.is_running else self._stops_in_a_row + 1
        if self._stops_in_a_row >= _MOST_STOPS_IN_A_ROW:
            text = f"Its process was lost in {_MOST_STOPS_IN_A_ROW} episodes in a row."
            raise AgentError("not played", text)
        if not self._process.is_running:
            self._start()
        calls = CALLS.get()
        self._process.ask("seed", hidden_seed(seed), calls and calls.known)

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        masks = self._ninja.action_masks().tobytes() if self.reads_masks else None
        calls = CALLS.get()
        try:
            action = self._process.ask("act", _packed(obs), masks, deterministic)
        except AgentError as error:
            # From here, a service that is down may look like a slow move.
            kinds = {f"raised {kind.__name__}": kind for kind in (ServiceError, RefusedError)}
            kind = ServiceError if calls and error.cause == "too slow" else kinds.get(error.cause)
            if kind and self._process.copy is None:  # No student may stop the marking.
                raise kind(error.text.rpartition(f"{kind.__name__}: ")[2]) from None
            raise
        if calls:
            for key, reply in self._report("new_replies") or ():
                calls.keep(key, reply)
        return action, None

    def transcript(self) -> Sequence[Mapping[str, Any]]:
        return tuple(self._report("transcript") or ()) if self._ninja.obs_mode == TEXT else ()

    def reads(self) -> Any:
        """Return `AgentSpec.reads_so_far` for its process, or ``None`` if that is lost."""
        return self._report("reads")

    def close(self) -> None:
        self._process.close()

    def _report(self, method: str) -> Any:
        with suppress(AgentError):
            return json.loads(self._process.ask(method)) if self._process.is_running else None
        return None

    def _start(self) -> None:
        idle = _LATEST.pop(self._new_process, None)
        self._process = idle or self._new_process()
        self.reads_masks = self._process.load("build", self._unplayed_env)


class _Process:
    """Calls the methods of a `_Host`, while a thread watches its time and its memory."""

    def __init__(self, spec: bytes, limits: Limits, sandbox: Callable[[], Copy] | None) -> None:
        self._limits = limits
        self._deadline = math.inf
        self._breach: tuple[str, str] | None = None
        self._closed = threading.Event()
        self.copy = sandbox() if sandbox else None
        self._worker = Worker("agent", confined=self.copy.variables if self.copy else None)
        self._worker.call(pickle.dumps((_Host, (self.copy and self.copy.entrance,))))
        threading.Thread(target=self._watch, args=(self.load("pid"),), daemon=True).start()
        self.description = self.load("open", spec)

    @property
    def is_running(self) -> bool:
        return not self._closed.is_set()

    def load(self, method: str, *arguments: Any) -> Any:
        """Take a step of loading. After a failure, the process is of no more use."""
        try:
            return self.ask(method, *arguments, is_loading=True)
        except BaseException:
            self.close()
            raise

    def ask(self, method: str, *arguments: Any, is_loading: bool = False) -> Any:
        seconds = self._limits.load_seconds if is_loading else self._limits.move_seconds
        self._deadline, is_lost = time.monotonic() + seconds, False
        try:
            self._worker.send(pickle.dumps(("answer", (method, *arguments))))
            (result, failure), _ = _PlainUnpickler(io.BytesIO(self._worker.reply())).load()
        except Exception:  # It has ended, or has garbled its reply.
            is_lost = True
        is_late, self._deadline = time.monotonic() > self._deadline, math.inf
        if is_late or is_lost:
            self.close()
            if self._breach or not is_late:
                ending = f"Its process ended with exit code {self._worker.exit_code}."
                raise AgentError(*self._breach or ("exited", ending))
            what, flag = ("Loading", "load") if is_loading else ("A move", "move")
            text = f"{what} took over {seconds:g} seconds, the limit of --{flag}-seconds."
            raise AgentError("too slow", text)
        if failure is not None:
            cause, text = map(str, failure)
            raise AgentError(cause, self.copy.without_path(text) if self.copy else text)
        return result

    def close(self) -> None:
        self._closed.set()
        self._worker.stop()
        if self.copy is not None:
            self.copy.remove()

    def _watch(self, pid: int) -> None:
        import psutil

        most = self._limits.memory_mb
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            while not self._closed.wait(_WATCH_SECONDS) and time.monotonic() <= self._deadline:
                if process.memory_info().rss > most * 2**20:
                    text = f"It used over {most:,} MB of memory, the limit of --memory-mb."
                    self._breach = "out of memory", text
                    break
        if self.is_running:
            self._worker.kill()


class _PlainUnpickler(pickle.Unpickler):
    """The agent's code could write to the pipe, and a pickle that names code would run it here."""

    def find_class(self, module: str, name: str) -> Any:
        raise pickle.UnpicklingError(name)


class _Host:
    """The isolated process's end. Its spec arrives pickled, since unpickling can run its code."""

    def __init__(self, enter_sandbox: Callable[[], None] | None) -> None:
        sink = os.open(os.devnull, os.O_WRONLY)
        for descriptor in (1, 2):
            os.dup2(sink, descriptor)
        self._lasting = ExitStack()
        if enter_sandbox is not None:
            enter_sandbox()
        self._lasting.enter_context(fixed_generators())

    def answer(self, method: str, *arguments: Any) -> tuple[Any, Any]:
        """Return the result, or the failure as text, so that no object of the agent's travels."""
        try:
            return getattr(self, method)(*arguments), None
        except BaseException as error:
            return None, AgentError.of(error).args

    def pid(self) -> int:
        return os.getpid()  # In a virtual environment on Windows, the parent knows only a launcher.

    def open(self, inner: bytes) -> str:
        spec, preset = pickle.loads(inner)
        make_known(preset)
        self._spec = spec = spec.opened(preset.reference)
        return json.dumps([spec.observation, spec.warning, spec.reads, spec.model])

    def build(self, env: bytes) -> bool:
        """Build the agent, and return whether it may ask for masks."""
        self._env = BlindEnv(pickle.loads(env))
        self._agent = self._spec.build(self._env, mirrored=False)
        self._lasting.enter_context(limited_threads())
        self._lasting.enter_context(READS.watching(self._spec.code))
        return bool(self._agent.reads_masks)

    def seed(self, seed: int, known: Mapping[str, str] | None) -> None:
        self._state, self._is_first = None, True
        self._replies: dict[str, str] = {}
        CALLS.set(Calls(seed, known or {}, self._replies.__setitem__))
        self._agent.seed(seed)

    def act(self, raw: Any, masks: bytes | None, greedy: bool) -> int:
        self._env.masks = masks or self._env.masks
        observation = _unpacked(raw, self._env.observation_space)
        episode_start, self._is_first = np.array([self._is_first]), False
        action, self._state = self._agent.predict(observation, self._state, episode_start, greedy)
        return checked_action(action, len(self._env.masks))

    def transcript(self) -> str:
        return json.dumps(self._agent.transcript(), default=str)

    def new_replies(self) -> str:
        return json.dumps([self._replies.popitem() for _ in range(len(self._replies))])

    def reads(self) -> str:
        return json.dumps(self._spec.reads_so_far())


class BlindEnv(gym.Env[Any, Any]):
    """What an isolated agent gets for its ``env``: the spaces, the rules and the masks."""

    def __init__(self, env: NinjaEnv) -> None:
        self.observation_space, self.action_space = env.observation_space, env.action_space
        self.spec = env.spec
        self.masks = b"\1" * len(env.layout.actions)
        for name in _SHOWN + _SHOWN_OF_STATES * (env.obs_mode == DISCRETE):
            setattr(self, name, getattr(env, name, None))

    def action_masks(self) -> Any:
        return np.frombuffer(bytearray(self.masks), np.bool_)

    def reset(self, *_: Any, **__: Any) -> Any:
        raise SettingError(
            "An isolated agent cannot play its env. To train, make one of your own: "
            "gym.make(env.spec.id, **env.unwrapped.settings)."
        )

    step = reset

    def __repr__(self) -> str:
        return "<an isolated agent's stand-in, which has no game to play or solve>"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"An isolated agent gets only observations and masks, so its env has no {name!r}. It "
            f"has the spaces, action_masks, {', '.join(_SHOWN)}."
        )


def _packed(observation: Any) -> Any:
    """Turn arrays into bytes, which pickle several times as fast."""
    if isinstance(observation, dict):
        return {key: part.tobytes() for key, part in observation.items()}
    return observation.tobytes() if isinstance(observation, np.ndarray) else observation


def _unpacked(raw: Any, space: Any) -> Any:
    if isinstance(raw, dict):
        return {key: _unpacked(part, space[key]) for key, part in raw.items()}
    return np.ndarray(space.shape, space.dtype, bytearray(raw)) if isinstance(raw, bytes) else raw
