"""The keyword ``legend``: what the signs of somebody else's map mean in this game."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ninja_env.engine import Kinds, SettingError, brief

SPACE = " "


def checked_legend(legend: Any, kinds: Kinds) -> dict[str, str]:
    """A user's legend, with each key as `sign_of` writes it."""
    if legend is None:
        return {}
    if not isinstance(legend, Mapping):
        raise SettingError(
            f"legend={brief(legend)}: use a dict from the map's signs to ours, such as "
            '{"S": "@", "G": ">"}.'
        )
    for theirs, ours in legend.items():
        if not (isinstance(ours, str) and ours in kinds.legend):
            known = ", ".join(f"{sign} {kind.name}" for sign, kind in kinds.legend.items())
            raise SettingError(
                f"legend maps {brief(theirs)} to {brief(ours)}, which is no sign of this game: "
                f"use one of {known}."
            )
    return {sign_of(theirs): str(ours) for theirs, ours in legend.items()}


def sign_of(cell: Any) -> str:
    """A table's cell as text. ``1``, ``1.0`` and ``True`` are alike, and a blank is a space."""
    text = cell.decode("latin-1") if isinstance(cell, bytes) else str(cell)
    if len(text) == 1 and not text.isspace():
        return text
    text = text.strip()
    if text.lower() in ("false", "true"):
        return str(int(text.lower() == "true"))
    with suppress(ValueError):
        number = float(text)
        if number.is_integer():
            return str(int(number))
    return text or SPACE
