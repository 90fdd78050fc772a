"""The keywords that a game declares."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Final, final

from mypy_extensions import mypyc_attr

from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.validation import (
    SettingError,
    brief,
    one_of,
    real_number,
    whole_number,
)


@mypyc_attr(allow_interpreted_subclasses=True)
class Keyword(Constant):
    """A keyword of ``gym.make``: its default, and the values that it accepts.

    ``Keyword(8, 5, 64)`` is a whole number from 5 to 64, and ``Keyword(0.1, 0, 1)`` is any number
    from 0 to 1. ``Keyword(False)`` is a switch, and ``Keyword("easy", choices=["easy", "hard"])``
    is one of some words. It also accepts ``None`` if it is ``optional``, or if that is its default.
    """

    def __init__(
        self,
        default: Any,
        low: Any = None,
        high: Any = None,
        *,
        choices: Sequence[str] = (),
        optional: bool = False,
    ) -> None:
        self.default = default
        self.low = low
        self.high = high
        self.choices = tuple(choices)
        self.optional = optional or default is None

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        """Return a user's value as a plain one, or raise `SettingError`.

        ``earlier`` holds the values of the keywords that are declared before this one. Override
        this method for a range that depends on them.
        """
        low, high = self.low, self.high
        if value is None and self.optional:
            return None
        if self.choices:
            if not all(isinstance(each, str) for each in list[Any](self.choices)):
                raise SettingError(f"The keyword {name} has choices={self.choices}: list words.")
            return one_of(name, value, self.choices)
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise SettingError(f"{name}={brief(value)}: use True or False.")
            return value
        if low is None or high is None:
            raise SettingError(
                f"The keyword {name} has no range: declare it as Keyword(default, low, high), or "
                "give it choices=."
            )
        if any(isinstance(number, float) for number in [self.default, low, high]):
            return real_number(name, value, low, high)
        return whole_number(name, value, low, high)


@final
class LevelKeyword(Keyword):
    """A keyword for text levels. The env has read and checked the maps already."""

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        if self.default is not None:
            return super().check(name, value, earlier)
        return tuple(value) if isinstance(value, list) else value


LEVEL_KEYWORDS: Final[dict[str, Keyword]] = {
    "level": LevelKeyword(None),
    "level_set": LevelKeyword(None),
    "legend": LevelKeyword(None),
    "scatter": LevelKeyword(False),
}
"""A game takes all of these or, if it takes out ``level``, none."""
