"""``ninja-env dataset``"""

from __future__ import annotations

import sys
from typing import Any

import click

from ninja_env.cli.options import (
    SEED,
    env_of_runs_option,
    greedy_option,
    keyword_options,
    trust_option,
)
from ninja_env.engine import MAX_SEED, SettingError, whole_number
from ninja_env.envs import DEFAULT_ID

_MOST_EPISODES = 1_000_000


@click.command("dataset")
@click.argument("sources", metavar="AGENT | REPLAYS...", nargs=-1, required=True)
@click.option("--name", required=True, help="The data set's id, such as ninja/maze/planner-v0.")
@click.option(
    "--episodes",
    type=click.IntRange(1, _MOST_EPISODES),
    metavar="N",
    help="How many episodes the agent plays. With replays, take at most this many.",
)
@env_of_runs_option
@keyword_options("train", states_split=False)
@click.option("--seed", type=SEED, metavar="N", help="The agent's first seed.  [default: 0]")
@greedy_option
@trust_option
def command(
    sources: tuple[str, ...],
    name: str,
    episodes: int | None,
    env_id: str | None,
    keywords: dict[str, Any],
    seed: int | None,
    greedy: bool,
    trust: bool,
) -> None:
    """Write a Minari data set, for offline RL and imitation.

    AGENT is any agent that `ninja-env evaluate` takes, and needs --episodes. REPLAYS are replay
    files, or folders of them. A replay has its own id and settings, so with replays, --env,
    --split, --level and --set only choose which ones to take.

    `--set obs_mode=...` chooses the observation that is stored.

    The data set goes to ~/.minari/datasets, or to $MINARI_DATASETS_PATH if that is set.
    """
    from ninja_agents.extras import require_extra

    require_extra("data")
    from ninja_agents import datasets

    path = datasets.free_path(name)
    agents = [
        source for source in sources if not datasets.names_replays(source, env_id or DEFAULT_ID)
    ]
    if not agents:
        if greedy or seed is not None:
            raise SettingError("--seed and --greedy are for an agent: leave them out for replays.")
        played = datasets.recorded_in(sources, env_id, keywords, episodes)
    elif len(sources) > 1:
        raise SettingError(f"{agents[0]} is not a replay: give one agent, or only replays.")
    elif episodes is None:
        raise SettingError(
            f"{agents[0]} is not a folder of replays. If it is an agent, add --episodes N."
        )
    else:
        first = whole_number("--seed", seed or 0, 0, MAX_SEED - episodes + 1)
        seeds = range(first, first + episodes)
        played = datasets.played_by(agents[0], env_id, keywords, seeds, greedy, trust)
    for reason, count in played.left_out.items():
        click.echo(f"Left out {count:,} {reason}.")
    with click.progressbar(
        length=played.count, file=sys.stderr, hidden=not sys.stderr.isatty()
    ) as bar:
        outcomes = datasets.write_dataset(name, played, lambda: bar.update(1))
    endings = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes.most_common())
    click.echo(f"Episodes from {played.player}: {endings}.")
    click.echo(f'Wrote {path}. Open it with minari.load_dataset("{name}").')
