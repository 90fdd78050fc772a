"""``ninja-env watch``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.options import (
    SEED,
    SPLIT,
    VIEWER_KEYS,
    env_option,
    gif_option,
    level_option,
    record_option,
    set_option,
    with_level,
    with_split,
)


@click.command("watch", epilog=VIEWER_KEYS)
@click.argument("agent_name", metavar="AGENT")
@env_option
@set_option
@level_option
@click.option("--seed", type=SEED, metavar="N", help="The episode's seed.  [default: random]")
@click.option("--split", type=SPLIT, help="The set of levels to use.  [default: test]")
@click.option(
    "--sampled/--greedy",
    default=True,
    show_default=True,
    help="Sample each action from the policy, or take the most likely action.",
)
@gif_option
@record_option
def command(
    agent_name: str,
    env_id: str,
    settings: dict[str, Any],
    level: Path | None,
    seed: int | None,
    split: str | None,
    sampled: bool,
    gif: Path | None,
    record: Path | None,
) -> None:
    """Watch an agent in a window, or write its episode as a GIF.

    AGENT is a name from `ninja-env list`, a run folder, a weights file, an SB3 .zip, agent.py or
    module:callable. Opening an SB3 .zip can run code, so open only one that you trust.

    With the same seed and options, this shows exactly the episode that `ninja-env evaluate` played.
    """
    from ninja_agents.sources import find_agent
    from ninja_env.app import Showing
    from ninja_env.replays.films import AgentController

    source = find_agent(agent_name, env_id)
    keywords = {**source.observation, **with_split(with_level(settings, level), split, "test")}
    showing = Showing(env_id, keywords, gif, record)
    agent = source.build(showing.env)
    # The sidebar is narrow, so it shows only the last part of a path.
    name = Path(agent_name).name or agent_name
    showing.run(seed, AgentController(name, agent, showing.env, deterministic=not sampled))
