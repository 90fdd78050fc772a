"""``ninja-env list``"""

from __future__ import annotations

import textwrap
from typing import Any

import click

from ninja_agents.spec import agent_words
from ninja_env.envs import PRESETS, STEP_LIMIT, NinjaEnv, find_preset, step_limit_for

_WIDTH = 100
_LABEL_WIDTH = 14


@click.command("list")
@click.option("--env", "env_id", metavar="ID", help="Show only this id.")
def command(env_id: str | None) -> None:
    """List the environment ids.

    Each comes with its spaces, default keywords, reward weights and agents.
    """
    presets = PRESETS.values() if env_id is None else [find_preset(env_id)]
    click.echo("\n\n".join(_describe(NinjaEnv(preset.id)) for preset in presets))


def _describe(env: NinjaEnv) -> str:
    preset, layout = env.preset, env.layout
    rules = env.game.rules
    defaults = env.settings
    defaults |= {name: rules[name] for name in preset.rule_names if name not in rules.unused}
    defaults[STEP_LIMIT] = step_limit_for(preset.id, {})
    if rules.is_level_set:
        defaults["level_set"] = f"({len(rules.text_levels):,} levels)"
    rewards = defaults.pop("rewards")
    actions = "; ".join(f"{number} {name}" for number, name in enumerate(layout.actions))
    facts = {
        "actions": f"{env.action_space}: {actions}",
        "observation": str(env.observation_space),
        "planes": ", ".join(layout.planes),
        "stats": ", ".join(layout.stats),
        "defaults": _assignments(defaults),
        "rewards": _assignments(rewards),
        "agents": ", ".join(agent_words(preset.id)),
    }
    lines = [
        textwrap.fill(
            text,
            _WIDTH,
            initial_indent=f"  {label}".ljust(_LABEL_WIDTH),
            subsequent_indent=" " * _LABEL_WIDTH,
        )
        for label, text in facts.items()
    ]
    return "\n".join([f"{preset.id}: {preset.summary}", *lines])


def _assignments(values: dict[str, Any]) -> str:
    """Format the values as ``KEY=VALUE`` pairs, as ``--set`` accepts them."""
    return " ".join(f"{name}={value}" for name, value in values.items())
