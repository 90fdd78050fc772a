"""How an env fits in with ``gym.make``: its step limit, its errors and its `EnvSpec`.

The step limit is the one that a user or an id states, or else `Game.max_steps`. A stated limit is
kept by a `TimeLimit` wrapper, and the game's by the env itself.
"""

from __future__ import annotations

import inspect
import traceback
from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum
from numbers import Integral
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec

from ninja_env.engine import NO_STEP_LIMIT, SettingError, brief, known_names

STEP_LIMIT = "max_episode_steps"
"""Gymnasium's keyword for the step limit."""
NO_LIMIT = -1
"""Gymnasium's way to switch the step limit off."""

_GYMNASIUMS_SUFFIX = " was raised from the environment creator"
_MAP_KEYWORDS = {"level", "level_set", "legend"}


def first_limit(fixed: int | None, usual: int | None, keywords: dict[str, Any]) -> int | None:
    """The stated limit of an env that is being made, given its id's fixed and usual limits.

    Gymnasium keeps the limit from the env, and adds a `TimeLimit` afterwards. But the env must
    know it to pay ``timeout``, and to let it replace the game's. So it asks ``gym.make``'s frame.
    """
    is_off = isinstance(keywords.get(STEP_LIMIT), int) and keywords[STEP_LIMIT] == NO_LIMIT
    if is_off:
        del keywords[STEP_LIMIT]  # See `NinjaEnv.as_spec`.
    code = inspect.unwrap(gym.envs.registration.make).__code__
    if not {STEP_LIMIT, "env_spec"} <= {*code.co_varnames, *code.co_cellvars}:
        raise RuntimeError(
            f"ninja-env cannot read the step limit from the gym.make of Gymnasium "
            f"{gym.__version__}: upgrade ninja-env, or install an earlier Gymnasium."
        )
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        # Until it has a spec, it is only importing the module of ``module:Id``.
        if frame.f_code is code and "env_spec" in (given := frame.f_locals):
            asked: int | None = given[STEP_LIMIT] or given["env_spec"].max_episode_steps
            if asked == NO_LIMIT:  # Only a `TimeLimit` insists on an ``int``.
                return NO_LIMIT
            return asked or (NO_LIMIT if is_off or fixed else None)
    return NO_LIMIT if is_off or usual else None


def first_split(split: str) -> str:
    """The split of an env that is being made, which is the test split for Minari's evaluations.

    ``combine_datasets`` drops a data set's evaluation env, and ``DataCollector`` stores none by
    default. ``recover_environment(eval_env=True)`` then asks for the env of the training data,
    and only its frame tells that call from one that wants the data's own env.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        if frame.f_code.co_qualname == "MinariDataset.recover_environment":
            asked = frame.f_locals
            is_stand_in = asked["eval_env"] and asked["self"]._eval_env_spec is None  # noqa: SLF001
            return "test" if is_stand_in and "split" not in asked["kwargs"] else split
    return split


def step_limit_of(env: Any) -> int:
    """The step at which an env or its wrappers end an episode, or `NO_LIMIT`."""
    if not isinstance(env, gym.Wrapper):
        return int(env.step_limit)
    inner, is_clock = step_limit_of(env.env), isinstance(env, gym.wrappers.TimeLimit)
    own: int = vars(env)["_max_episode_steps"] if is_clock else NO_STEP_LIMIT
    return inner if own >= NO_STEP_LIMIT or 0 < inner < own else own


class UnknownKeywordError(SettingError, TypeError):
    """Also Python's own error for this, by which TorchRL finds out what an env does not take."""

    def __init__(self, message: str) -> None:
        # ``gym.make`` raises a `TypeError` anew, with every keyword's whole value appended.
        super().__init__(message.partition(_GYMNASIUMS_SUFFIX)[0])


def refuse_unknown_keywords(names: Collection[str], known: Collection[str]) -> None:
    """Refuse the first of ``names`` that is not in ``known``, suggesting the nearest."""
    for name in names:
        try:
            known_names("keyword", [name], known)
        except SettingError as error:
            raise UnknownKeywordError(
                f"{error} (The env got an unexpected keyword argument {brief(name)}.)"
            ) from None


def with_plain_keywords(spec: EnvSpec, settings: Mapping[str, Any]) -> EnvSpec:
    """The spec, with the env's own ``settings`` for the keywords that JSON cannot hold."""
    keywords = dict(spec.kwargs)
    unfit = {name for name, value in keywords.items() if not _is_plain(value)}
    if "preset" in keywords and keywords.get("split", "train") != settings["split"]:
        keywords["split"] = settings["split"]  # See `first_split`.
    if unfit & _MAP_KEYWORDS:
        # The settings hold the maps in the game's own signs, which a legend would change again.
        keywords.pop("legend", None)
        unfit |= _MAP_KEYWORDS
    for name in unfit & keywords.keys():
        keywords[name] = settings.get(name, _plain_scalar(keywords[name]))
    return replace(spec, kwargs=keywords)


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(isinstance(key, str) and _is_plain(each) for key, each in value.items())
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    return int(value) if isinstance(value, Integral) else value
