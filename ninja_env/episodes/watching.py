"""An agent's episode, shown in the window or filmed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env.episodes.endings import ending_banner
from ninja_env.episodes.unwrapping import ninja_env_of
from ninja_env.ui import Journal, KeyHint, KeyPressed, Overlay, Screen

Policy: TypeAlias = Callable[[Any], Any]
"""Gives the action for an observation."""

_KEYS = (KeyHint("Esc", "quit"),)


def watch_episode(env: gym.Env[Any, Any], seed: int | None, act: Policy) -> None:
    """Show one episode of a ``render_mode="human"`` env, and its ending until the user quits.

    Quitting sooner stops the episode. Either way the env is closed.
    """
    ninja = ninja_env_of(env)
    try:
        panel = ninja.renderer.panel
        panel.set_overlay(Overlay(_KEYS))
        for _ in _moments(env, seed, act):
            if panel.closed:
                return
        panel.set_overlay(Overlay(_KEYS, ending_banner(ninja.game, _KEYS)))
        while not panel.closed and KeyPressed("escape") not in panel.wait():
            pass
    finally:
        env.close()


def film_episode(
    env: gym.Env[Any, Any], seed: int | None, act: Policy
) -> Iterator[NDArray[np.uint8]]:
    """Yield a frame of the start, one of each step, and one with the ending's banner.

    The episode is played as the frames are taken, so a long one need not fit in memory. They are
    ``rgb_array`` frames with a running log, and need no display.
    """
    game = ninja_env_of(env).game
    screen, journal = Screen(), Journal()
    for _ in _moments(env, seed, act):
        journal.record(game)
        yield screen.frame(game, journal.lines)
    yield screen.frame(game, journal.lines, Overlay(banner=ending_banner(game)))


def _moments(env: gym.Env[Any, Any], seed: int | None, act: Policy) -> Iterator[None]:
    """Play an episode, halting after the reset and after each step."""
    observation, _ = env.reset(seed=seed)
    yield
    terminated = truncated = False
    while not (terminated or truncated):
        observation, _, terminated, truncated, _ = env.step(act(observation))
        yield
