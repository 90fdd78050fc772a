"""Refusing an unknown keyword in a way that both people and other libraries understand."""

from __future__ import annotations

from collections.abc import Collection

from ninja_env.engine import SettingError, brief, known_names

_GYMNASIUMS_SUFFIX = " was raised from the environment creator"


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
