"""The loops that time ninja-env and its peers alike."""

from __future__ import annotations

import itertools
import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

WARM_UP_SECONDS = 0.5
SECONDS = 1.0
_ACTION_ROWS = 1009


def calls_per_second(call: Callable[[], object]) -> float:
    """How often ``call`` runs in a second, once it has warmed up."""
    for seconds in (WARM_UP_SECONDS, SECONDS):
        calls, started = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - started) < seconds:
            for _ in range(20):
                call()
            calls += 20
    return calls / elapsed


def mean_seconds(timed: Callable[[], float]) -> float:
    """The mean of the durations that ``timed`` reports, for work that is only part of a call."""
    for seconds in (WARM_UP_SECONDS, SECONDS):
        started = time.perf_counter()
        durations = [timed()]
        while time.perf_counter() - started < seconds:
            durations.append(timed())
    return sum(durations) / len(durations)


def batch_rate(env: Any, num_envs: int, choices: int) -> float:
    """Steps a second of a vector env that has been reset. It resets its own episodes."""
    rows = np.random.default_rng(0).integers(choices, size=(_ACTION_ROWS, num_envs))
    actions = itertools.cycle(rows)
    return num_envs * calls_per_second(lambda: env.step(next(actions)))


def single_rate(env: Any) -> float:
    """Steps a second of one env, resets included."""
    rng = np.random.default_rng(0)
    actions = itertools.cycle(rng.integers(env.action_space.n, size=_ACTION_ROWS).tolist())

    def step() -> None:
        _, _, terminated, truncated, _ = env.step(next(actions))
        if terminated or truncated:
            env.reset()

    env.reset(seed=0)
    return calls_per_second(step)


def answer(*measures: Callable[..., float | dict[str, float]]) -> None:
    """Print the measure that the command line names, called with its JSON arguments."""
    name, *arguments = sys.argv[1:]
    measure = next(measure for measure in measures if measure.__name__ == name)
    print(json.dumps(measure(*map(json.loads, arguments))))
