"""What a release promises: its names, their signatures and members, and the command's flags.

`python tests/released.py` prints that for the source beside it. Each release keeps its own copy in
tests/samples, and test_released.py holds every later version to all of them.
"""

import dataclasses
import importlib
import inspect
import json
import re
import sys
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent

# The members that the manual, the examples and the notebooks show. Subclasses inherit the promise.
MEMBERS = {
    "NinjaEnv": "reset step render close observe snapshot restore configure action_masks to_text "
    "dungeon settings reward_totals",
    "NinjaVectorEnv": "reset step render configure action_masks call get_attr set_attr",
    "Layout": "actions planes stats view height width",
    "Actor": "update",
    "DungeonElement": "name sign sprite lies_flat position gap_to on_enter",
    "Tile": "solid opaque creature on_leave",
    "TrapTile": "damage",
    "Creature": "base_health base_attack base_defence step heal suffer attack damage_to die",
    "Enemy": "speed step_toward",
    "Item": "apply",
    "Buff": "name duration start on_start on_turn on_end",
    "Dice": "below between chance",
    "Dungeon": "enemies width height get_tile creature_at is_free place move remove emit "
    "known_text witnessed",
    "Game": "title aim begin play report action_names action_masks",
    "MazeGame": "steps_to_exit",
    "Intruder": "first_level",
    "Mob": "floors base_least base_accuracy base_evasion base_worth fight on_attack on_defence",
    "Boss": "heavy_damage heavy_reach threat target_cells",
    "Loot": "floors value frequency",
    "MeleeWeapon": "tier least most swing_ms on_hit",
    "Armor": "tier most",
    "Ring": "accuracy evasion noise turns_a_bite",
    "Wand": "damage most_charges turns_a_charge afflict",
    "depths.Potion": "affect",
    "Scroll": "read",
    "Event": "describe",
    "Replay": "record load save to_json verify",
    "DisplayPanel": "show close",
    "TrainConfig": "from_mapping to_mapping",
    "RunFolder": "read_config read_curve last_weights best_weights model curve",
    "Evaluation": "rows_by_agent win_rate summary show save",
    "Episode": "won",
    "Mistake": "cost",
    "Solution": "win_probability expected_steps",
    "TransitionTable": "start won lost n_states n_actions matrices rewards P state_of describe",
    "ValueMap": "to_text to_png",
}


def public_names():
    """Each name of docs/api.md, with its module."""
    page = (CHECKOUT / "docs" / "api.md").read_text("utf-8")
    rows = re.findall(r"^\| `(ninja_[\w.]+)` \|([^|]*)\|", page, re.MULTILINE)
    return [f"{module}.{name}" for module, names in rows for name in re.findall(r"`(\w+)`", names)]


def look_up(path):
    module, _, name = path.rpartition(".")
    return getattr(importlib.import_module(module), name)


def parameters_of(function):
    """Each parameter's name, kind and default. A default that is no plain value is only noted."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:  # an exception, or another class without a signature
        return None

    def default_of(parameter):
        if parameter.default is parameter.empty:
            return None
        is_plain = isinstance(parameter.default, int | float | str | range | None)
        return repr(parameter.default) if is_plain else "..."

    return [
        [each.name, each.kind.name, default_of(each)]
        for each in parameters
        if not each.name.startswith("_")
    ]


def is_method(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def describe(path, everything):
    thing = look_up(path)
    if not inspect.isclass(thing):
        is_plain = isinstance(thing, int | dict) and not isinstance(thing, bool)
        if callable(thing):
            return {"parameters": parameters_of(thing)}
        return {"value": thing} if is_plain else {}
    listed = [names for key, names in MEMBERS.items() if path.endswith(f".{key}")]
    is_record = dataclasses.is_dataclass(thing)
    fields = [each.name for each in dataclasses.fields(thing)] if is_record else []
    members = dict.fromkeys(name for name in fields if not name.startswith("_"))
    for name in " ".join(listed).split():
        member = None if name in fields else getattr(thing, name)
        members[name] = parameters_of(member) if is_method(member) else None
    bases = [other for other in everything if other != path and look_up(other) in thing.__mro__]
    bases += [base.__name__ for base in thing.__mro__[:-1] if base.__module__ == "builtins"]
    return {"parameters": parameters_of(thing), "bases": bases, "members": members}


def commands():
    """Each subcommand's arguments and flags, with their defaults."""
    import click

    group = next(
        each
        for each in vars(importlib.import_module("ninja_env.cli")).values()
        if isinstance(each, click.Group)
    )
    context = click.Context(group)
    found = {name: group.get_command(context, name) for name in group.list_commands(context)}
    return {
        name: {
            (word if word.startswith("-") else f"argument {place}"): {
                "takes_value": not getattr(each, "is_flag", False),
                "repeats": each.multiple or each.nargs == -1,
                "required": each.required,
                "default": each.default if isinstance(each.default, int | float | str) else None,
            }
            for place, each in enumerate(command.params)
            for word in (*each.opts, *each.secondary_opts)
        }
        for name, command in {"": group, **found}.items()
    }


def ids():
    """Each id's step limit, keywords and the names in its spaces."""
    import gymnasium as gym

    described = {}
    for env_id in [each for each in gym.registry if each.startswith("Ninja/")]:
        env = gym.make(env_id)
        layout = dataclasses.asdict(env.unwrapped.layout)
        limit = env.spec.max_episode_steps
        described[env_id] = {"limit": limit, "settings": env.unwrapped.settings, "layout": layout}
    return described


if __name__ == "__main__":
    # Compiled functions do not tell all their defaults, so this reads the source.
    sys.path[:0] = [str(CHECKOUT), str(CHECKOUT / "agents")]
    paths = public_names()
    names = {path: describe(path, paths) for path in paths}
    sections = {"names": names, "commands": commands(), "ids": ids()}
    lines = {
        title: ",\n".join(f"  {json.dumps(key)}: {json.dumps(row)}" for key, row in rows.items())
        for title, rows in sections.items()
    }
    print("{" + ",\n".join(f'"{title}": {{\n{rows}\n}}' for title, rows in lines.items()) + "}")
