"""``ninja-env watch``"""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ninja_env.cli.options import (
    SEED,
    VIEWER_KEYS,
    Display,
    display_options,
    env_of_runs_option,
    gif_option,
    keyword_options,
    record_option,
    trust_option,
)
from ninja_env.engine import SettingError
from ninja_env.envs import NO_LIMIT, step_limit_for

if TYPE_CHECKING:
    from ninja_agents.spec import AgentSpec
    from ninja_env.replays.films import Controller


@click.command("watch", epilog=VIEWER_KEYS)
@click.argument("agent_name", metavar="AGENT")
@env_of_runs_option
@keyword_options("test")
@click.option("--seed", type=SEED, metavar="N", help="The episode's seed.  [default: random]")
@click.option(
    "--sampled/--greedy",
    default=True,
    show_default=True,
    help="Sample each action from the policy, or take the most likely action.",
)
@gif_option
@record_option
@trust_option
@display_options
def command(
    agent_name: str,
    env_id: str | None,
    keywords: dict[str, Any],
    seed: int | None,
    sampled: bool,
    gif: Path | None,
    record: Path | None,
    trust: bool,
    display: Display,
) -> None:
    """Watch an agent in a window or a browser, or write its episode as a GIF.

    AGENT is a name from `ninja-env list`, a run folder, a weights file, an SB3 .zip, a Q-table's
    .npy, agent.py or module:callable.

    With the same seed and options, this shows exactly the episode that `ninja-env evaluate` played.
    """
    from ninja_agents.generators import fixed_generators
    from ninja_agents.spec import find_agent
    from ninja_env.app import Clip
    from ninja_env.replays import make_env
    from ninja_env.replays.films import Turns

    spec, env_id, keywords = find_agent(agent_name, env_id, keywords, trust)
    # The sidebar is narrow, so it shows only the last part of a path.
    name = Path(agent_name).name or agent_name
    keywords = {**spec.observation, **keywords}
    controller = partial(controller_of, name, spec, sampled)
    clip = Clip(env_id, keywords, seed, controller)
    # A model's episodes overlap in evaluate too, and each of its moves may cost money.
    if display.browser and (spec.is_users or spec.code is not None) and not spec.model:
        if step_limit_for(env_id, keywords) == NO_LIMIT:
            raise SettingError("Visitors take turns with your agent: give it a step limit.")
        turns = Turns(partial(make_env, env_id, keywords), controller)
        clip = replace(clip, controller=partial(turns.controller, name))
    with fixed_generators():
        display.show(clip, gif, record, agent_name, sampled)


def controller_of(name: str, spec: AgentSpec, sampled: bool, env: Any) -> Controller:
    """As in an evaluation, the agent may use every thread while it is built, and one to play."""
    from threadpoolctl import ThreadpoolController

    from ninja_agents.agent import limited_threads
    from ninja_env.replays.films import agent_controller

    controller = agent_controller(name, spec.build(env), env, deterministic=not sampled)
    limited = limited_threads(pools=ThreadpoolController())
    return controller._replace(decide=limited(controller.decide))
