"""Playing and watching from Python, in a window or under a notebook's cell."""

from __future__ import annotations

from contextlib import closing
from typing import Any

import gymnasium as gym

from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import run_in_window
from ninja_env.envs import ninja_env_of
from ninja_env.replays import EpisodeCallback


def play(
    env: gym.Env[Any, Any], seed: int | None = None, keep: EpisodeCallback | None = None
) -> None:
    """Let a person play a ``render_mode="human"`` env until they quit, then close it.

    Wrappers are bypassed, so there is no step limit. ``keep`` is called with each episode in which
    the person acted, as soon as it ends or they leave it.
    """
    with closing(env):
        window = ninja_env_of(env).renderer.panel
        run_in_window(lambda app: app.open(KeyboardPlay(env, seed, keep=keep, app=app)), window)
