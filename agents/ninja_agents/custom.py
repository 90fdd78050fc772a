"""A user's own function or class, as an agent."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from types import ModuleType
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.spaces import Text
from gymnasium.vector.utils import batch_space, iterate
from numpy.typing import NDArray

from ninja_agents.agent import Agent, Prediction, spaces_of
from ninja_agents.generators import seed_generators
from ninja_agents.tabular import is_table, table_policy
from ninja_env import SettingError
from ninja_env.envs import NinjaEnv
from ninja_env.importing import import_users_module


class CustomAgent(Agent):
    """Wraps a table, ``act(obs) -> action``, or what makes an agent from ``env``.

    That agent must be callable with one observation, or have SB3's ``predict``. If ``predict`` has
    an ``action_masks`` parameter, as MaskablePPO's does, it is given the masks.

    Args:
        scope: Gives the context in which the user's code plays.
    """

    def __init__(
        self,
        env: Any,
        target: Callable[..., Any],
        scope: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        super().__init__(env)
        self._scope = scope
        self._policy: Any = target
        if takes_env(target):
            _check_call(target, target, env)
            self._policy = target(env)
        if inspect.isclass(self._policy):
            _check_call(target, self._policy)
            self._policy = self._policy()
        if is_table(self._policy):
            self._policy = table_policy(self._policy, env)
        scales = getattr(getattr(self._policy, "_vec_normalize_env", None), "norm_obs", False)
        if scales and not hasattr(env, "normalize_obs"):
            raise SettingError(
                f"{name_of(target)} was trained under VecNormalize: save it and its statistics, "
                "and give them as model.zip:stats.pkl."
            )
        predict = getattr(self._policy, "predict", None)
        self._takes_masks = "action_masks" in parameter_names(predict)
        if predict is None:
            _check_call(target, self._policy, "obs")
        else:
            names = ["state", "episode_start", "deterministic"]
            names += ["action_masks"] * self._takes_masks
            _check_call(target, predict, "obs", **dict.fromkeys(names))
        self.reads_masks = takes_env(target) or self._takes_masks
        self._reads_text = isinstance(spaces_of(env)[0], Text)
        self.privileged = any(getattr(x, "privileged", False) for x in (target, self._policy))

    def seed(self, seed: int) -> None:
        seed_generators(seed)
        self.env.action_space.seed(seed)
        if callable(getattr(self._policy, "seed", None)):
            with self._scope():
                self._policy.seed(seed)

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        with self._scope():
            if hasattr(self._policy, "predict"):
                extra = {}
                if self._takes_masks:
                    masks = self.action_masks(action_masks)
                    extra["action_masks"] = masks if self.is_batch(obs) else masks[0]
                action, state = self._policy.predict(
                    obs,
                    state=state,
                    episode_start=episode_start,
                    deterministic=deterministic,
                    **extra,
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


def import_callable(name: str) -> Any:
    """Import ``module:callable``, looking in the working folder too, as ``python -m`` does."""
    module_name, _, path = name.partition(":")
    return callable_in(import_users_module(name, "Agent"), path, module_name)


def callable_in(module: ModuleType, path: str, module_name: str) -> Any:
    """Return the function, class or object that a dotted path leads to."""
    target: Any = module
    for attribute in path.split("."):
        target = getattr(target, attribute, None)
    if not is_agent(target):
        raise SettingError(f"{module_name} has no function or class {path!r}: check the name.")
    return target


def is_agent(target: Any) -> bool:
    """Whether something could be a user's agent."""
    return callable(target) or hasattr(target, "predict") or is_table(target)


def could_play(target: Any) -> bool:
    """Whether it has an agent's shape, which ``main()`` or a class of settings has not."""
    if inspect.isclass(target):
        return bool({"__call__", "predict"} & set(dir(target)))
    return hasattr(target, "predict") or _call_problem(target, "obs") is None


def takes_env(target: Any) -> bool:
    """Whether a user's function or class makes an agent from the env."""
    return parameter_names(target)[:1] == ["env"]


def holds_an_env(target: Any) -> bool:
    """Whether an object, or a function's variable, is an env or an agent that reads one."""
    target = getattr(target, "__self__", target)
    held = [target, *getattr(target, "__dict__", {}).values()]
    if inspect.isfunction(target):
        with suppress(ValueError):  # A variable may not be set yet.
            variables = inspect.getclosurevars(target)
            held = [*variables.nonlocals.values(), *variables.globals.values()]
    envs = [each.unwrapped for each in held if isinstance(each, gym.Env)]
    agents = [each for each in held if isinstance(each, Agent)]
    return any(isinstance(x, NinjaEnv) for x in envs) or any(x.privileged for x in agents)


def name_of(target: Any) -> str:
    """Return the name of a user's function, class or object, for messages."""
    return "table" if is_table(target) else str(getattr(target, "__name__", type(target).__name__))


def parameter_names(function: Any) -> list[str]:
    """Return the parameter names of a function or class, or none if it has no signature."""
    with suppress(TypeError, ValueError):
        return list(inspect.signature(function).parameters)
    return []


def _call_problem(function: Any, *args: Any, **keywords: Any) -> str | None:
    try:
        with suppress(ValueError):  # Compiled code may have no signature.
            inspect.signature(function).bind(*args, **keywords)
    except TypeError as error:
        lack = f"the class {type(function).__name__} has neither __call__ nor predict"
        return str(error) if callable(function) else lack
    return None


def _check_call(target: Any, function: Any, *args: Any, **keywords: Any) -> None:
    """Report a wrong signature early, so errors in the user's code can keep their tracebacks."""
    if (problem := _call_problem(function, *args, **keywords)) is not None:
        raise SettingError(
            f"{name_of(target)} is not an agent ({problem}). Write a function act(obs), or a class "
            "with the method __call__(obs) or predict(obs, state, episode_start, deterministic)."
        )
