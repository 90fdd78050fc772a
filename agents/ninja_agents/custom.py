"""A user's own function or class, as an agent."""

from __future__ import annotations

import inspect
import random
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any

import numpy as np
from gymnasium.spaces import Text
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction, spaces_of
from ninja_env import SettingError
from ninja_env.importing import import_users_module


class CustomAgent(Agent):
    """Wraps ``act(obs) -> action``, or a class or function that makes an agent from ``env``.

    That agent must be callable with one observation, or have SB3's ``predict``. If ``predict`` has
    an ``action_masks`` parameter, as MaskablePPO's does, it is given the masks.
    """

    def __init__(self, env: Any, target: Callable[..., Any]) -> None:
        super().__init__(env)
        self._policy: Any = target
        self.holds_env = takes_env(target)
        if self.holds_env:
            _check_call(target, target, env)
            self._policy = target(env)
        if inspect.isclass(self._policy):
            _check_call(target, self._policy)
            self._policy = self._policy()
        predict = getattr(self._policy, "predict", None)
        self._takes_masks = "action_masks" in parameter_names(predict)
        if predict is None:
            _check_call(target, self._policy, "obs")
        else:
            names = ["state", "episode_start", "deterministic"]
            names += ["action_masks"] * self._takes_masks
            _check_call(target, predict, "obs", **dict.fromkeys(names))
        self.reads_masks = self.holds_env or self._takes_masks
        self._reads_text = isinstance(spaces_of(env)[0], Text)
        self.privileged = bool(getattr(self._policy, "privileged", False))

    def seed(self, seed: int) -> None:
        """Seed every random number generator that the user's code is likely to use."""
        short_seed = seed % 2**32
        random.seed(seed)
        np.random.seed(short_seed)
        self.env.action_space.seed(seed)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(short_seed)
        if callable(getattr(self._policy, "seed", None)):
            self._policy.seed(seed)

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        if hasattr(self._policy, "predict"):
            extra = {}
            if self._takes_masks:
                masks = self.action_masks(action_masks)
                extra["action_masks"] = masks if self.is_batch(obs) else masks[0]
            action, state = self._policy.predict(
                obs, state=state, episode_start=episode_start, deterministic=deterministic, **extra
            )
            return np.asarray(action), state
        if not self.is_batch(obs):
            return np.asarray(self._policy(obs)), None
        batch = iterate(batch_space(spaces_of(self.env)[0]), obs)
        return np.asarray([self._policy(one) for one in batch]), None

    def transcript(self) -> Sequence[Mapping[str, Any]]:
        kept = getattr(self._policy, "transcript", None) if self._reads_text else None
        # A user's agent may keep something else under that name.
        exchanges = kept if isinstance(kept, list | tuple) else ()
        return tuple(each for each in exchanges if isinstance(each, Mapping))


@contextmanager
def global_generators_kept() -> Iterator[None]:
    """Put back the generators that `CustomAgent.seed` seeds."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state(legacy=False))
        if (torch := sys.modules.get("torch")) is not None:
            gpus = torch.cuda.device_count() if torch.cuda.is_initialized() else 0
            stack.enter_context(torch.random.fork_rng(range(gpus), device_type="cuda"))
        else:  # An agent may be the first to import it.
            stack.callback(lambda: "torch" in sys.modules and sys.modules["torch"].seed())
        yield


def import_callable(name: str) -> Callable[..., Any]:
    """Import ``module:callable``, looking in the working folder too, as ``python -m`` does."""
    module_name, _, path = name.partition(":")
    return callable_in(import_users_module(name, "Agent"), path, module_name)


def callable_in(module: ModuleType, path: str, module_name: str) -> Callable[..., Any]:
    """Return the function, class or object that a dotted path leads to."""
    target: Any = module
    for attribute in path.split("."):
        target = getattr(target, attribute, None)
    if not is_agent(target):
        raise SettingError(f"{module_name} has no function or class {path!r}: check the name.")
    found: Callable[..., Any] = target
    return found


def is_agent(target: Any) -> bool:
    """Whether something could be a user's agent."""
    return callable(target) or hasattr(target, "predict")


def could_play(target: Any) -> bool:
    """Whether it has an agent's shape, which ``main()`` or a class of settings has not."""
    if inspect.isclass(target):
        return bool({"__call__", "predict"} & set(dir(target)))
    return hasattr(target, "predict") or _call_problem(target, "obs") is None


def takes_env(target: Any) -> bool:
    """Whether a user's function or class makes an agent from the env."""
    return parameter_names(target)[:1] == ["env"]


def name_of(target: Any) -> str:
    """Return the name of a user's function, class or object, for messages."""
    return str(getattr(target, "__name__", type(target).__name__))


def _signature(function: Any) -> inspect.Signature | None:
    try:
        return inspect.signature(function)
    except (TypeError, ValueError):
        return None


def parameter_names(function: Any) -> list[str]:
    """Return the parameter names of a function or class, or none if it has no signature."""
    signature = _signature(function)
    return [] if signature is None else list(signature.parameters)


def _call_problem(function: Any, *args: Any, **keywords: Any) -> str | None:
    if (signature := _signature(function)) is not None:
        try:
            signature.bind(*args, **keywords)
        except TypeError as error:
            return str(error)
    return None if callable(function) else "it gives nothing to call"


def _check_call(target: Any, function: Any, *args: Any, **keywords: Any) -> None:
    """Report a wrong signature early, so errors in the user's code can keep their tracebacks."""
    if (problem := _call_problem(function, *args, **keywords)) is not None:
        raise SettingError(
            f"{name_of(target)} is not an agent ({problem}). Write act(obs), or a class that takes "
            "env and has __call__(obs) or predict(obs, state, episode_start, deterministic)."
        )
