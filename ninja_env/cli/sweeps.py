"""Reading ``--sweep``."""

from __future__ import annotations

import re
from typing import Any

from ninja_env.cli.options import parse_value
from ninja_env.engine import SettingError, brief

_MULTIPLE = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*\*\s*([\w.]+)")


def parse_sweep(assignments: tuple[str, ...]) -> dict[str, list[Any]] | None:
    """Parse ``size=11,15`` and ``max_episode_steps=15*size`` as each keyword's values."""
    sweep: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not key or not text:
            raise SettingError(
                f"--sweep {brief(assignment)}: write KEY=VALUES, such as size=11,15,21."
            )
        if key in sweep:
            raise SettingError(f"--sweep has {key} twice: list all its values in one.")
        multiple = _MULTIPLE.fullmatch(text)
        sweep[key] = _values(text) if multiple is None else _multiples(sweep, *multiple.groups())
    return sweep or None


def _values(text: str) -> list[Any]:
    if "[" in text or "{" in text:  # Some commas are inside a value, or the whole is a list.
        whole = parse_value(text)
        return list(whole) if isinstance(whole, list | tuple) else [whole]
    return [parse_value(part.strip()) for part in text.split(",") if part.strip()]


def _multiples(sweep: dict[str, list[Any]], factor: str, key: str) -> list[int]:
    values = sweep.get(key, [None])
    try:
        return [round(float(factor) * value) for value in values]
    except (TypeError, ValueError, OverflowError):
        raise SettingError(
            f"--sweep {factor}*{key} needs an earlier --sweep that gives {key} some numbers."
        ) from None
