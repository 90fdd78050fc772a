"""``ninja-env play``"""

from __future__ import annotations

from dataclasses import replace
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
from ninja_env.shell import shell_command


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
@click.option(
    "--seeds",
    metavar="SEEDS",
    help="Play each of these seeds once, under the conditions of evaluate, whose split is test.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="With --seeds: the folder for each player's replays, which `evaluate DIR` reads.",
)
@click.option(
    "--player", metavar="NAME", help="With --seeds: who plays in the window.  [default: player]"
)
@click.option("--agent-view", is_flag=True, help="With --seeds: show only the cells an agent sees.")
@display_options
def command(
    env_id: str,
    keywords: dict[str, Any],
    seed: int | None,
    record: Path | None,
    save: Path | None,
    display: Display,
    **study: Any,
) -> None:
    """Play a game with the keyboard.

    With no options that choose a game, a menu offers every game.

    The arrow keys move and attack. H shows all the keys, P pauses, and Esc quits.
    """
    from ninja_env.app import open_game, open_menu
    from ninja_env.cli.review import review

    if any(study.values()):
        if (seed, record, save) != (None, None, None):
            raise SettingError("A study has its own games: leave out --seed, --record and --save.")
        _run_study(display, env_id, keywords, **study)
        return
    if STEP_LIMIT in keywords:
        raise SettingError("--set max_episode_steps: play has no step limit, so leave it out.")
    source = click.get_current_context().get_parameter_source("env_id")
    if source is ParameterSource.DEFAULT and not keywords and (seed, save) == (None, None):
        display.run(lambda app: open_menu(app, review, record), has_saves=True)
    else:
        game = partial(open_game, critic=review, record=record, save=save)
        what = env_id, self_contained(env_id, keywords), seed, save and save.resolve()
        display.run(
            lambda app: game(app, env_id, keywords, seed, mark=app.resumed), *what, has_saves=True
        )


def _run_study(
    display: Display,
    env_id: str,
    keywords: dict[str, Any],
    seeds: str | None,
    out: Path | None,
    player: str | None,
    agent_view: bool,
) -> None:
    from ninja_agents.evaluation import checked_seeds
    from ninja_agents.spec import agent_words
    from ninja_env.app import App, StudyPlay
    from ninja_env.replays import Study

    if seeds is None or out is None:
        raise SettingError("A study needs both --seeds and --out, as in --seeds 0:10 --out study.")
    if player is not None and display.browser:
        raise SettingError("Each visitor of --browser gets their own name: leave out --player.")
    study = Study.begin(
        out, env_id, {"split": "test", **keywords}, checked_seeds(seeds), agent_view
    )
    if display.browser:
        display = replace(display, port=study.port_for(display.port))
    elif player is None and any(each.name == "player" for each in study.players()):
        raise SettingError(
            f"Someone has played in {out} without a name. Give --player player to go on with "
            "their games, or else a name of your own."
        )

    def program(app: App) -> None:
        if app.visitor.port is not None:
            study.keep_port(app.visitor.port)
        name = f"visitor-{app.visitor.browser}" if display.browser else player or "player"
        app.open(StudyPlay(app, study.player(name)))

    own_game = ["--env", env_id] if ":" in env_id else []
    folder = f"./{out}" if str(out) in agent_words(env_id) else str(out)
    command = shell_command(["ninja-env", "evaluate", *own_game, folder, "random"])
    click.echo(f"Every move is kept in {out}. To compare with an agent: {command}")
    display.run(program, "study", out.resolve())
