"""The env keywords of a run, its curriculum and its validations, as its files will hold them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from ninja_agents.environments import portable_settings
from ninja_env.engine import SettingError, brief
from ninja_env.envs import Preset, has_text_levels, level_names, overlaid
from ninja_env.files import fingerprint_of

_MAX_STAGES = 100


def _checked_curriculum(curriculum: Any) -> dict[str, list[Any]]:
    """Check that each keyword has a value for every stage."""
    if isinstance(curriculum, Mapping):
        if isinstance(terms := curriculum.get("rewards"), Mapping):  # TOML reads a dot as a table.
            others = {name: values for name, values in curriculum.items() if name != "rewards"}
            curriculum = {**{f"rewards.{term}": values for term, values in terms.items()}, **others}
        lists = [v for v in curriculum.values() if isinstance(v, Sequence) and type(v) is not str]
        lengths = {len(values) for values in lists}
        even = len(lists) == len(curriculum) and len(lengths) <= 1
        if even and all(1 <= length <= _MAX_STAGES for length in lengths):
            return {name: list(values) for name, values in curriculum.items()}
    raise SettingError(
        f"curriculum={brief(curriculum)}: list 1 to {_MAX_STAGES} values for a keyword, such as "
        "size = [7, 11, 15], and as many for each further keyword."
    )


def by_stage(curriculum: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return the keywords that each stage sets. Without a curriculum there is one, empty stage."""
    rows = zip(*curriculum.values(), strict=True)
    return [_nested(dict(zip(curriculum, row, strict=True))) for row in rows] or [{}]


def _nested(keywords: Mapping[str, Any]) -> dict[str, Any]:
    """Read a name such as ``rewards.kill`` as an entry of a table."""
    nested: dict[str, Any] = {}
    for name, value in keywords.items():
        table, dot, term = str(name).partition(".")
        nested = overlaid(nested, {table: {term: value}} if dot else {name: value})
    return nested


def _with_levels(preset: Preset, settings: Mapping[str, Any], changes: Any) -> dict[str, Any]:
    """Check some changes to the settings, and read their levels as the settings would."""
    reading = {name: settings[name] for name in ("legend", "scatter") if name in settings}
    return checked_settings(preset, reading | changes if has_text_levels(changes) else changes)


def portable(
    preset: Preset, settings: Mapping[str, Any], curriculum: Any
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Check the settings and the curriculum, and read the levels that either names."""
    curriculum = _checked_curriculum(curriculum)
    stages = [_with_levels(preset, settings, stage) for stage in by_stage(curriculum)]
    if has_text_levels(curriculum) and not has_text_levels(settings):
        settings = {name: value for name, value in settings.items() if name != "legend"}
    # A legend is used up by reading the levels.
    paths = {name: name.split(".", 1) for name in curriculum if name != "legend"}
    return checked_settings(preset, settings), {
        name: [reduce(getitem, path, stage) for stage in stages] for name, path in paths.items()
    }


def map_names(
    preset: Preset, given: Mapping[str, Any], settings: Any, curriculum: Any
) -> dict[str, str]:
    """Add the names of the files that ``given`` names, and whose maps the other two now hold."""
    if not isinstance(known := given["map_names"] or {}, Mapping):
        raise SettingError(f"map_names={brief(known)} is filled in by train: leave it out.")
    files = [given["settings"].get("level_set"), *given["curriculum"].get("level_set", ())]
    read = [settings.get("level_set"), *curriculum.get("level_set", ())]
    names, legend = dict(known), given["settings"].get("legend")
    for source, maps in zip(files, read, strict=True):
        pairs = zip(maps, level_names(source, preset.game, legend), strict=True) if maps else ()
        names |= {fingerprint_of(text.encode()): name for text, name in pairs if name}
    return names


def checked_settings(preset: Preset, settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings.get("split", "train") != "train":
        raise SettingError(
            f"split={brief(settings['split'])}: training uses the train split and validation its "
            "own, which keeps the test split unseen. Leave it out."
        )
    settings = portable_settings(preset.id, settings)
    try:
        # Convert the values to what a run's JSON files will hold. NumPy's numbers are valid
        # keywords, but JSON needs plain ones.
        return dict(json.loads(json.dumps(dict(settings), default=lambda number: number.item())))
    except (AttributeError, TypeError, ValueError, RecursionError):
        raise SettingError(
            f"settings={brief(settings)}: use only numbers, text and tables of them."
        ) from None


def checked_validations(preset: Preset, values: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Name each table of ``validate_on``, and read the levels that it names."""
    given = values["validate_on"] or {}
    tables = [*given.values()] if isinstance(given, Mapping) else given
    is_list = isinstance(tables, Sequence) and len(tables) <= _MAX_STAGES
    if is_list and all(isinstance(each, Mapping) and each for each in tables):
        names = [*map(str, given)] if isinstance(given, Mapping) else [*map(_curve_name, tables)]
        if all(names) and len({*names}) == len(names):
            for key in ("split", "num_levels"):
                if any(key in each for each in tables):
                    raise SettingError(
                        f"validate_on always plays the validation split: drop {key}."
                    )
            checked = (_with_levels(preset, values["settings"], _nested(each)) for each in tables)
            return dict(zip(names, checked, strict=True))
    raise SettingError(
        f"validate_on={brief(given)}: list up to {_MAX_STAGES} different tables of keywords, such "
        "as [{'size': 21}], or give each a name, as in {'large': {'size': 21}}."
    )


def _curve_name(table: Mapping[str, Any]) -> str:
    shown = {k: Path(x).name if isinstance(x, str | Path) else x for k, x in table.items()}
    return " ".join(f"{k}={brief(x)}".replace("'", "") for k, x in shown.items())
