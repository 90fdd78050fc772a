"""How an env fits in with ``gym.make``: its errors and its `EnvSpec`."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import replace
from enum import Enum
from numbers import Integral
from typing import Any

from gymnasium.envs.registration import EnvSpec

from ninja_env.engine import SettingError, brief, known_names

_GYMNASIUMS_SUFFIX = " was raised from the environment creator"
_MAP_KEYWORDS = {"level", "level_set", "legend"}


class UnknownKeywordError(SettingError, TypeError):
    """Also Python's own error for this, by which TorchRL finds out what an env does not take."""

    def __init__(self, message: str) -> None:
        # ``gym.make`` raises a `TypeError` anew, with every keyword's whole value appended.
        super().__init__(message.partition(_GYMNASIUMS_SUFFIX)[0])


def refuse_unknown_keywords(names: Collection[str], known: Collection[str]) -> None:
    """Refuse the first of ``names`` that is not in ``known``, suggesting the nearest."""
    for name in names:
        try:
            known_names("keyword", [name], known)
        except SettingError as error:
            raise UnknownKeywordError(
                f"{error} (The env got an unexpected keyword argument {brief(name)}.)"
            ) from None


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
