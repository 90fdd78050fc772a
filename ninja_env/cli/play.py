"""``ninja-env play``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.options import SEED, SPLIT, env_option, set_option, with_split
from ninja_env.cli.watch import record_option
from ninja_env.engine.checks import SettingError


@click.command("play")
@env_option
@set_option
@click.option("--seed", type=SEED, metavar="N", help="The first maze.  [default: a random one]")
@click.option("--split", type=SPLIT, help="The levels to draw from.  [default: train]")
@record_option
def command(
    env_id: str, settings: dict[str, Any], seed: int | None, split: str | None, record: Path | None
) -> None:
    """Play with the keyboard.

    The arrow keys move and attack. R retries the maze, N starts a new one, and Esc quits. When
    the enemies are on a timer, P or space pauses.
    """
    from ninja_env.envs.env import NinjaEnv
    from ninja_env.episodes.keyboard import play
    from ninja_env.episodes.recorder import Recorder

    if "max_episode_steps" in settings:
        raise SettingError("--set max_episode_steps: play has no step limit, so leave it out.")
    keywords = with_split(settings, split, "train")
    keep = Recorder(record, env_id, keywords).keep if record else None
    play(NinjaEnv(env_id, render_mode="human", **keywords), seed, keep)
