"""A Q-table or a policy by state, as an agent."""

from __future__ import annotations

import io
from collections import defaultdict
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from ninja_agents.agent import spaces_of
from ninja_env.engine import SettingError, brief, whole_number
from ninja_env.envs import TABULAR_ID

MAX_TABLE_BYTES = 64 * 2**20


def is_table(thing: Any) -> bool:
    """Whether it is an array or a list of numbers, or a dict by the number of the state."""
    if isinstance(thing, Mapping):
        return bool(thing) and all(isinstance(key, Integral) for key in thing)
    if isinstance(thing, list | tuple):
        row = thing[0] if thing and isinstance(thing[0], list | tuple) else thing
        return bool(row) and isinstance(row[0], Real)
    kind = getattr(getattr(thing, "dtype", None), "kind", "f")
    return hasattr(type(thing), "__array__") and kind in "biuf"


def table_in(content: bytes, name: str) -> NDArray[Any]:
    """Read what ``numpy.save`` wrote. An array of objects is a pickle, which could run code."""
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        return array.astype(float, casting="same_kind")
    except Exception as error:  # A damaged header raises many kinds.
        raise SettingError(
            f"{name} holds no array of numbers ({error}): write one with numpy.save."
        ) from None


def by_state(table: Any, env: Any, name: str) -> NDArray[np.float64]:
    """Return a copy with a number or a row for each state. It has NaN where a dict has no entry."""
    observations, actions = spaces_of(env)
    if not isinstance(observations, Discrete):
        raise SettingError(
            f"{name} needs numbered states: use {TABULAR_ID}, or obs_mode='discrete'."
        )
    count = int(observations.n)
    if isinstance(table, Mapping):
        for state in table:
            whole_number(f"{name}'s state", state, 0, count - 1)
        default = table.default_factory if isinstance(table, defaultdict) else None
        blank = np.full(np.shape(next(iter(table.values()), 0)), np.nan)
        table = [table.get(x, blank if default is None else default()) for x in range(count)]
    try:
        array = np.array(table.tolist() if hasattr(table, "tolist") else table, float)
    except (TypeError, ValueError):
        raise SettingError(f"{name}={brief(table)}: use an array of numbers.") from None
    if array.shape not in ((count,), (count, actions.n)):
        raise SettingError(
            f"{name} has the shape {array.shape}, but this env has {count} states and {actions.n} "
            "actions: give a row or a number for each state, for the same level."
        )
    return array


def actions_by_state(table: Any, env: Any, name: str) -> dict[int, int]:
    """Return the action that a table names, or the first of those that it rates highest."""
    array, last = by_state(table, env, name), int(spaces_of(env)[1].n) - 1
    if array.ndim == 2:
        array = np.where(np.isnan(array).any(axis=1), np.nan, array.argmax(axis=1))
    actions = {state: x for state, x in enumerate(array.tolist()) if not np.isnan(x)}
    for state, action in actions.items():
        if action not in range(last + 1):
            raise SettingError(
                f"{name} has {action:g} for state {state}, which is no action from 0 to {last}. "
                "Values of states cannot choose one: give Q or a policy."
            )
    return {state: int(action) for state, action in actions.items()}


class TablePolicy:
    """Plays a table."""

    def __init__(self, table: Any, env: Any) -> None:
        self._actions = actions_by_state(table, env, "The table")

    def __call__(self, state: Any) -> int:
        if int(state) not in self._actions:
            raise SettingError(f"The table has NaN or no entry for state {state}: fill that in.")
        return self._actions[int(state)]
