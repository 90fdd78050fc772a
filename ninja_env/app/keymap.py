"""Which key the player means, on any keyboard layout."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ninja_env.engine import DIRECTION_NAMES, STAY
from ninja_env.envs import Binding
from ninja_env.ui import Input, KeyPressed, KeyReleased

_SIGNS = ("+", "=", "-", ".")
# By name and place: French keys that bear these signs, although SDL names them after another.
_AZERTY_SIGNS = {("6", "6"): "-", (";", ","): "."}


def as_meant(happening: Input, bindings: Mapping[str, Binding]) -> Input:
    """Rename a key to the one that the player means by it.

    Keys that steer go by their place. The others go by their name, and one whose name means nothing
    here, such as a Russian letter, falls back on its place.
    """
    if not isinstance(happening, KeyPressed | KeyReleased) or not happening.place:
        return happening
    key, place = happening.key, happening.place
    if _steers(bindings.get(place)) or _steers(bindings.get(key)):
        return replace(happening, key=place if _steers(bindings.get(place)) else "")
    if key in bindings or key in _SIGNS or (key.isascii() and key.isalpha()):
        return happening
    return replace(happening, key=_AZERTY_SIGNS.get((key, place), place))


def _steers(binding: Binding | None) -> bool:
    """Whether a key's action ends in a direction, as ``left`` and ``fire left`` do."""
    return binding is not None and binding.target.rpartition(" ")[2] in DIRECTION_NAMES[:STAY]
