"""Keeping an env's `EnvSpec` fit for ``to_json()``, whatever form its keywords came in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from enum import Enum
from numbers import Integral
from typing import Any

from gymnasium.envs.registration import EnvSpec

_MAP_KEYWORDS = {"level", "level_set", "legend"}


def with_plain_keywords(spec: EnvSpec, settings: Mapping[str, Any]) -> EnvSpec:
    """The spec, with the env's own ``settings`` for the keywords that JSON cannot hold."""
    keywords = dict(spec.kwargs)
    unfit = {name for name, value in keywords.items() if not _is_plain(value)}
    if unfit & _MAP_KEYWORDS:
        # The settings hold the maps in the game's own signs, which a legend would change again.
        keywords.pop("legend", None)
        unfit |= _MAP_KEYWORDS
    for name in unfit & keywords.keys():
        keywords[name] = settings.get(name, _plain_scalar(keywords[name]))
    return replace(spec, kwargs=keywords) if unfit else spec


def _is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(isinstance(key, str) and _is_plain(each) for key, each in value.items())
    if type(value) in (list, tuple):
        return all(map(_is_plain, value))
    return value is None or isinstance(value, str | int | float)


def _plain_scalar(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.value
    return int(value) if isinstance(value, Integral) else value
