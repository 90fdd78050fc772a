"""``ninja-env play``"""

from __future__ import annotations

from typing import Any

import click

from ninja_env.cli.options import SEED, SPLIT, env_option, set_option, with_split
from ninja_env.engine.checks import SettingError


@click.command("play")
@env_option
@set_option
@click.option("--seed", type=SEED, metavar="N", help="The first maze.  [default: a random one]")
@click.option("--split", type=SPLIT, help="The levels to draw from.  [default: train]")
def command(env_id: str, settings: dict[str, Any], seed: int | None, split: str | None) -> None:
    """Play with the keyboard.

    The arrow keys move and attack. R retries the maze, N starts a new one, and Esc quits. When
    the enemies are on a timer, P or space pauses.
    """
    from ninja_env.envs.env import NinjaEnv
    from ninja_env.episodes.keyboard import play

    if "max_episode_steps" in settings:
        raise SettingError("--set max_episode_steps: play has no step limit, so leave it out.")
    play(NinjaEnv(env_id, render_mode="human", **with_split(settings, split, "train")), seed)
