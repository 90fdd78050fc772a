"""Checks for values that users pass in. Each error names the value and what would work."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Collection
from typing import Any

from ninja_env.engine.runtime import SettingError as SettingError  # noqa: PLC0414


def whole(value: Any) -> int:
    """The ``int`` that equals a value, such as ``2.0`` or one of NumPy's."""
    if type(value) is int:
        return value
    try:
        number = int(value)
    except (TypeError, ValueError, OverflowError):
        number = None
    if number is None or number != value:
        raise SettingError(f"{brief(value)} is not a whole number: use one, or round() it.")
    return number


def whole_64(value: Any) -> int:
    """A `whole` number that fits a native integer."""
    number = whole(value)
    if abs(number) >> 61 >= 4:
        raise SettingError(f"{brief(value)} is too large: use a number below 2**63.")
    return number


def real(value: Any) -> float:
    """The ``float`` for any kind of number."""
    try:
        number = value if type(value) is float else value + 0.0  # Text cannot be added to.
        return number if type(number) is float else float(number)
    except (TypeError, OverflowError):
        raise SettingError(f"{brief(value)} is not a number: use one.") from None


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    """Return ``value`` as a plain ``int`` from ``low`` to ``high``. NumPy's integers will do."""
    try:
        number = None if isinstance(value, bool) else operator.index(value)
    except TypeError:
        number = None
    if number is None or not low <= number <= high:
        raise SettingError(f"{name}={brief(value)}: use a whole number from {low} to {high}.")
    return number


def real_number(name: str, value: Any, low: float, high: float) -> float:
    """Return ``value`` as a plain ``float`` from ``low`` to ``high``."""
    given: Any = value
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not low <= given <= high:
        raise SettingError(f"{name}={brief(given)}: use a number from {low:g} to {high:g}.")
    return float(given)


def one_of(name: str, value: Any, choices: Collection[str]) -> str:
    """Return ``value`` if it is one of ``choices``."""
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"{name}={brief(value)}: use one of {', '.join(choices)}.")
    return str(value)


def known_names(what: str, names: Collection[Any], known: Collection[str]) -> None:
    """Refuse the first of ``names`` that is not in ``known``, suggesting the nearest."""
    for name in names:
        if name not in known:
            import difflib

            nearest = difflib.get_close_matches(str(name), list(known), 1)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise SettingError(
                f"Unknown {what} {brief(name)}.{hint} Choose from: {', '.join(known)}."
            )


def brief(value: object) -> str:
    """Show a value in an error message, however long it is."""
    try:
        text = repr(value)
    except (ValueError, RecursionError):  # A number with thousands of digits, or a very deep list
        text = f"<a huge {type(value).__name__}>"
    return text if len(text) <= 80 else text[:77] + "..."
