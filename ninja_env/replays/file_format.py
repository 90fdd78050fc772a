"""The JSON of a replay file: its fields, their types and its layout."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Mapping
from typing import Any

from ninja_env.engine import SettingError, brief, known_names
from ninja_env.files import require_version

FORMAT = "ninja-env replay"
VERSION = 1

_FIELDS: dict[str, Any] = {
    "format": str,
    "version": int,
    "id": str,
    "settings": dict,
    "split": str,
    "seed": int,
    "actions": list,
    "result": dict,
    "hash": str,
}
_RESULT_FIELDS: dict[str, Any] = {"outcome": str, "steps": int, "return": int | float}
_TYPE_NAMES = {
    str: "text",
    int: "a whole number",
    int | float: "a number",
    dict: "an object",
    list: "a list",
}
_LINE_WIDTH = 100


def dump(fields: Mapping[str, Any]) -> str:
    """Return a file's text. Each field starts on its own line, and long lists are wrapped."""
    stamped = {"format": FORMAT, "version": VERSION, **fields}
    lines = [f'  "{name}": {_format_value(value)}' for name, value in stamped.items()]
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse(text: str) -> dict[str, Any]:
    """Return a file's fields, after checking that each is present and has the right type."""
    try:
        fields = json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise SettingError(
            f"This is not valid JSON at line {error.lineno}, column {error.colno}: "
            "it may be cut short or have text added, so copy the file again."
        ) from None
    except SettingError:
        raise
    except ValueError:
        raise SettingError("A number in it has too many digits for a replay.") from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise SettingError(f'This is not a replay, which would have "format": "{FORMAT}".')
    require_version(fields.get("version"), VERSION, "This replay")
    _check_fields(fields, _FIELDS)
    _check_fields(fields["result"], _RESULT_FIELDS)
    return fields


def _format_value(value: Any) -> str:
    indent = "    "
    if isinstance(value, list) and value:
        rows = textwrap.wrap(json.dumps(value)[1:-1], _LINE_WIDTH - len(indent))
        return "[\n" + "\n".join(indent + row for row in rows) + "\n  ]"
    if isinstance(value, dict):
        return json.dumps(value, indent=2).replace("\n", "\n  ")
    return json.dumps(value)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Refuse a repeated field, since a person would read its first value and JSON its last."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if name in fields:
            raise SettingError(f"The field {brief(name)} appears twice: keep one.")
        fields[name] = value
    return fields


def _check_fields(fields: Mapping[str, Any], types: Mapping[str, Any]) -> None:
    known_names("field", fields, types)
    for name, kind in types.items():
        if name not in fields:
            raise SettingError(f"The field {name!r} is missing: record the replay again.")
        if isinstance(fields[name], bool) or not isinstance(fields[name], kind):
            raise SettingError(f"{name}={brief(fields[name])}: it must be {_TYPE_NAMES[kind]}.")
