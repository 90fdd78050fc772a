"""The source of all chance: SplitMix64, so that no library release can change a seed's game."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Final, TypeVar

from mypy_extensions import i64, mypyc_attr, u64

from ninja_env.engine.runtime.copying import Chance
from ninja_env.engine.runtime.validation import SettingError

T = TypeVar("T")

# Compiled integers wrap and interpreted ones grow; masking makes the two agree.
_WORD: Final[u64] = 0xFFFFFFFFFFFFFFFF
_STRIDE: Final[u64] = 0x9E3779B97F4A7C15
_FIRST_MIX: Final[u64] = 0xBF58476D1CE4E5B9
_SECOND_MIX: Final[u64] = 0x94D049BB133111EB
_SMALL_LIMIT: Final = 2**31
_MOST_FACES: Final = 2**62
_FRACTIONS: Final = 9007199254740992.0  # 2**53


def _scramble(word: u64) -> u64:
    word = ((word ^ (word >> 30)) * _FIRST_MIX) & _WORD
    word = ((word ^ (word >> 27)) * _SECOND_MIX) & _WORD
    return word ^ (word >> 31)


def mix(key: i64, value: i64) -> i64:
    """Hash two non-negative numbers into one of 63 bits. Chain it to hash more."""
    salt = _scramble((u64(key) + _STRIDE) & _WORD)
    return i64(_scramble(salt ^ u64(value)) >> 1)


@mypyc_attr(allow_interpreted_subclasses=True)
class Dice(Chance):
    """A seeded random number generator. A game must take all its randomness from one.

    Every roll goes through `below` or `chance`, which the solver overrides to list all outcomes.
    """

    def __init__(self, seed: i64) -> None:
        self.splitmix_state: u64 = u64(seed)

    def below(self, limit: i64) -> i64:
        """Roll a whole number from 0 to ``limit - 1``."""
        if 0 < limit <= _SMALL_LIMIT:
            return (i64(_advance(self) >> 32) * limit) >> 32
        return _below_large(self, limit)

    def between(self, low: i64, high: i64) -> i64:
        """Roll a whole number from ``low`` to ``high``, both included."""
        if low > high or (high >> 1) - (low >> 1) >= _MOST_FACES >> 1:  # Halves cannot overflow.
            raise SettingError(
                f"dice.between({low}, {high}) cannot be rolled: give the lower number first, and "
                "keep them less than 2**62 apart."
            )
        return low + self.below(high - low + 1)

    def chance(self, probability: float) -> bool:
        """Roll for something that happens with this probability."""
        return float(i64(_advance(self) >> 11)) < probability * _FRACTIONS

    def choice(self, options: Sequence[T]) -> T:
        """Pick one item of a list or a tuple."""
        if len(options) == 0:
            raise IndexError("choice() got an empty sequence: give it at least one option.")
        return options[self.below(len(options))]

    def shuffle(self, items: list[Any]) -> None:
        """Put a list in a random order, in place."""
        for last in range(len(items) - 1, 0, -1):
            other = int(self.below(last + 1))
            items[last], items[other] = items[other], items[last]


def _below_large(dice: Dice, limit: i64) -> i64:
    if limit < 1:
        raise SettingError(f"dice.below({limit}) has no number to roll: use a limit of 1 or more.")
    return int(_advance(dice)) * int(limit) >> 64


def _advance(dice: Dice) -> u64:
    dice.splitmix_state = (dice.splitmix_state + _STRIDE) & _WORD
    return _scramble(dice.splitmix_state)
