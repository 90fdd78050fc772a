"""``ninja-env play``"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from ninja_env.cli.options import (
    SEED,
    SPLIT,
    env_option,
    level_option,
    set_option,
    with_level,
    with_split,
)
from ninja_env.cli.watch import record_option
from ninja_env.engine.checks import SettingError

if TYPE_CHECKING:
    from ninja_env.episodes.driver import Keeper


@click.command("play")
@env_option
@set_option
@level_option
@click.option("--seed", type=SEED, metavar="N", help="The first level.  [default: a random one]")
@click.option("--split", type=SPLIT, help="The levels to draw from.  [default: train]")
@record_option
def command(
    env_id: str,
    settings: dict[str, Any],
    level: Path | None,
    seed: int | None,
    split: str | None,
    record: Path | None,
) -> None:
    """Play with the keyboard. With no option but --record, a menu offers every game.

    The arrow keys move and attack. H shows all the keys, P pauses, and Esc quits.
    """
    from ninja_env.envs.env import NinjaEnv
    from ninja_env.episodes import keyboard, start_menu
    from ninja_env.episodes.recorder import Recorder

    if "max_episode_steps" in settings:
        raise SettingError("--set max_episode_steps: play has no step limit, so leave it out.")
    keywords = with_split(with_level(settings, level), split, "train")

    def keeper_for(chosen_id: str) -> Keeper | None:
        return Recorder(record, chosen_id, keywords).keep if record else None

    keep = keeper_for(env_id)
    named = (
        click.get_current_context().get_parameter_source("env_id") is not ParameterSource.DEFAULT
    )
    if named or settings or (level, seed, split) != (None, None, None):
        keyboard.play(NinjaEnv(env_id, render_mode="human", **keywords), seed, keep)
    else:
        start_menu.play_from_menu(keeper_for)
