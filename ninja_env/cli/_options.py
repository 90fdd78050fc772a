"""The options that the subcommands share."""

from __future__ import annotations

import ast
import json
from pathlib import Path
from typing import Any

import click

from ninja_env.engine._checks import SettingError, brief
from ninja_env.engine._seeding import MAX_SEED, SPLITS
from ninja_env.envs._registry import DEFAULT_ID, find_preset

SEED = click.IntRange(0, MAX_SEED)
SPLIT = click.Choice(SPLITS)


def parse_settings(assignments: tuple[str, ...]) -> dict[str, Any]:
    """Turn ``KEY=VALUE`` texts into env keywords. ``rewards.win=2`` sets one reward term."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise SettingError(f"--set {brief(assignment)}: write KEY=VALUE, such as size=21.")
        if key in ("render_mode", "preset"):
            raise SettingError(f"--set {key}: the command chooses this itself, so leave it out.")
        group, dot, term = key.partition(".")
        if dot and group == "rewards" and isinstance(settings.setdefault(group, {}), dict):
            settings[group][term] = _parse_value(text)
        else:
            settings[key] = _parse_value(text)
    return settings


def _parse_value(text: str) -> Any:
    if text.lower() == "none":
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError):
            continue
    return text


def with_split(settings: dict[str, Any], split: str | None, default: str) -> dict[str, Any]:
    """Join ``--split`` with ``--set``, which may name the split too."""
    if split is not None and settings.get("split", split) != split:
        raise SettingError(f"--split {split} and --set split={settings['split']} differ: drop one.")
    return {"split": split or default, **settings}


def with_level(settings: dict[str, Any], level: Path | None) -> dict[str, Any]:
    """Join ``--level`` with ``--set``."""
    if level is not None and "level" in settings:
        raise SettingError("--level and --set level= both name a level: drop one.")
    return settings if level is None else {**settings, "level": level}


level_option = click.option(
    "--level",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="A text map to play instead of a random maze.",
)
env_option = click.option(
    "--env",
    "env_id",
    default=DEFAULT_ID,
    show_default=True,
    metavar="ID",
    callback=lambda _context, _option, name: find_preset(name).reference,
    help="The environment: one from `ninja-env list`, or module:Id for your own.",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _context, _option, assignments: parse_settings(assignments),
    help="An environment keyword, such as size=21 or rewards.win=2. Repeat it for more.",
)
