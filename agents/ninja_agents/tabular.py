"""A Q-table or a policy by state, as an agent."""

from __future__ import annotations

import io
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from numpy.typing import NDArray

from ninja_agents.agent import refuse_tuple, spaces_of
from ninja_env.engine import SettingError, brief, whole_number
from ninja_env.envs import TABULAR_ID

MAX_TABLE_BYTES = 64 * 2**20


def is_table(thing: Any) -> bool:
    """Whether it holds numbers: as an array, or as a list or a dict of numbers or of rows."""
    if isinstance(thing, Mapping):
        key, entry = next(iter(thing.items()), ("", None))
        return isinstance(key, Integral | tuple) and _is_entry(entry)
    if isinstance(thing, list | tuple):
        return len(thing) > 1 and _is_entry(thing[0])
    kind = getattr(getattr(thing, "dtype", None), "kind", "f")
    return hasattr(type(thing), "__array__") and kind in "biuf"


def _is_entry(entry: Any) -> bool:
    if isinstance(entry, Mapping | list | tuple):
        entry = next(iter(entry.values() if isinstance(entry, Mapping) else entry), None)
    return isinstance(entry, Real) or getattr(entry, "ndim", None) in (0, 1)


def table_in(content: bytes, name: str) -> NDArray[Any]:
    """Read what ``numpy.save`` wrote. An array of objects is a pickle, which could run code."""
    try:
        array = np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
        return array.astype(float, casting="same_kind")
    except Exception as error:  # A damaged header raises many kinds.
        raise SettingError(
            f"{name} holds no array of numbers ({error}): numpy.save an array, not a dict."
        ) from None


def by_state(table: Any, env: Any, name: str) -> NDArray[np.float64]:
    """Return a copy with a number or a row for each state. It has NaN where a dict has no entry."""
    observations, actions = spaces_of(env)
    if not isinstance(observations, Discrete):
        raise SettingError(
            f"{name} needs numbered states: use {TABULAR_ID}, or obs_mode='discrete'."
        )
    count = int(observations.n)
    for state in table if isinstance(table, Mapping) else ():
        if isinstance(state, tuple):
            raise SettingError(
                f"{name} has the key {brief(state)}, but a key must be a state's number. For keys "
                "(s, a), copy each value to q[s, a] of an array with a row for each state."
            )
        whole_number(f"{name}'s state", state, 0, count - 1)
    try:
        if isinstance(table, Mapping):
            default = getattr(table, "default_factory", None) or (lambda: np.nan)
            rows = (table[state] if state in table else default() for state in range(count))
            table = np.broadcast_arrays(*rows)
        array = np.array(table.tolist() if hasattr(table, "tolist") else table, float)
    except (TypeError, ValueError):
        raise SettingError(f"{name}={brief(table)}: use an array, or a dict of rows.") from None
    if array.shape not in ((count,), (count, actions.n)):
        raise SettingError(
            f"{name} has the shape {array.shape}, but this env has {count} states and {actions.n} "
            "actions: give a row or a number for each state, for the same level."
        )
    return array


def actions_in(array: NDArray[np.float64], env: Any, name: str) -> dict[int, int]:
    """Return the action that each state's entry names, or the first that it rates highest."""
    last = int(spaces_of(env)[1].n) - 1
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


def table_policy(table: Any, env: Any) -> Callable[[Any], int]:
    """Return the function that plays a table."""
    array = by_state(table, env, "The table")
    if array.ndim == 2 and _holds_chances(array[array.any(axis=1)]):
        raise SettingError(
            "The table's rows sum to 1, like chances, but a table always takes its best "
            "action: pass its argmax(axis=1), or write an act(state) that samples."
        )
    actions = actions_in(array, env, "The table")

    def act(state: Any) -> int:
        refuse_tuple(state)
        if (number := int(state)) not in actions:
            raise SettingError(f"The table has NaN or no entry for state {state}: fill that in.")
        return actions[number]

    return act


def _holds_chances(rows: NDArray[np.float64]) -> bool:
    """A policy that is sure of its actions may still leave the terminal states at even chances."""
    if not (len(rows) and rows.min() >= 0 and np.allclose(rows.sum(axis=1), 1)):
        return False
    is_sure, is_even = np.isclose(rows.max(axis=1), 1), np.ptp(rows, axis=1) == 0
    return not (is_sure.any() and (is_sure | is_even).all())
