"""``ninja-env play``"""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from ninja_env.cli.options import (
    SEED,
    Display,
    display_options,
    env_option,
    keyword_options,
    record_option,
)
from ninja_env.engine import SettingError
from ninja_env.envs import STEP_LIMIT, self_contained


@click.command("play")
@env_option
@keyword_options("train", states_split=False)
@click.option("--seed", type=SEED, metavar="N", help="The first game's seed.  [default: random]")
@record_option
@click.option(
    "--save",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Save an unfinished game here as you play, and continue it if no seed is given.  "
    "[default for Depths: in your data folder]",
)
@display_options
def command(
    env_id: str,
    keywords: dict[str, Any],
    seed: int | None,
    record: Path | None,
    save: Path | None,
    display: Display,
) -> None:
    """Play a game with the keyboard.

    With no options that choose a game, a menu offers every game.

    The arrow keys move and attack. H shows all the keys, P pauses, and Esc quits.
    """
    from ninja_env.app import open_game, open_menu
    from ninja_env.cli.review import review

    if STEP_LIMIT in keywords:
        raise SettingError("--set max_episode_steps: play has no step limit, so leave it out.")
    source = click.get_current_context().get_parameter_source("env_id")
    if source is ParameterSource.DEFAULT and not keywords and (seed, save) == (None, None):
        display.run(lambda app: open_menu(app, review, record))
    else:
        game = partial(open_game, critic=review, record=record, save=save)
        what = env_id, self_contained(env_id, keywords), seed, save
        display.run(lambda app: game(app, env_id, keywords, seed, mark=app.resumed), *what)
