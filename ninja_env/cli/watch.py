"""``ninja-env watch``"""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ninja_env.cli.options import SEED, SPLIT, env_option, set_option, with_split


@click.command("watch")
@click.argument("agent_name", metavar="AGENT")
@env_option
@set_option
@click.option("--seed", type=SEED, metavar="N", help="The episode.  [default: a random one]")
@click.option("--split", type=SPLIT, help="The levels to draw from.  [default: test]")
@click.option("--sampled/--greedy", default=True, help="How a trained agent picks its actions.")
@click.option("--gif", type=click.Path(dir_okay=False, path_type=Path), required=True)
def command(
    agent_name: str,
    env_id: str,
    settings: dict[str, Any],
    seed: int | None,
    split: str | None,
    sampled: bool,
    gif: Path,
) -> None:
    """Film an agent. Opening an SB3 .zip can run code."""
    import numpy as np

    from ninja_agents.sources import find_agent
    from ninja_env.episodes.gif import save_gif
    from ninja_env.episodes.setups import make_env
    from ninja_env.episodes.unwrapping import ninja_env_of
    from ninja_env.episodes.watching import film_episode

    source = find_agent(agent_name, env_id)
    env = make_env(env_id, {**source.observation, **with_split(settings, split, "test")})
    agent, game = source.build(env), ninja_env_of(env).game
    state = None

    def act(obs: Any) -> Any:
        nonlocal state
        if game.steps == 0:
            agent.seed(game.seed)
        action, state = agent.predict(obs, state, np.array([game.steps == 0]), not sampled)
        return action

    save_gif(film_episode(env, seed, act), gif)
