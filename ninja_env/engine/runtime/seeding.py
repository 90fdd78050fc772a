"""How a split and a seed name an episode."""

from __future__ import annotations

from typing import Any, Final

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine.runtime.copying import Constant
from ninja_env.engine.runtime.dice import Dice, mix
from ninja_env.engine.runtime.validation import whole_number

SPLITS: Final = ("train", "validation", "test")
MAX_SEED: Final = 2**64 - 1
EPISODE_SEEDS: Final = 2**63  # An `info` holds seeds as int64.
DRAWN_SEED_BITS: Final = 53  # JSON and spreadsheets hold no more

_LAYOUT_STREAM: Final = 0
_COMBAT_STREAM: Final = 1
_LATER_SEED_STREAM: Final = 2
_RESTORE_STREAM: Final = 3
_FAR_FROM_ROUND_NUMBERS: Final = 0x4F1BBCDCBFA53E0A


@mypyc_attr(allow_interpreted_subclasses=True)
class LevelPool(Constant):
    """The levels that episodes come from: a split, or only its first ``num_levels``.

    Attributes:
        maps: The places in a ``level_set`` that seeds pick from. If there are none, they pick any.
    """

    def __init__(
        self, split: str = "train", num_levels: int | None = None, maps: tuple[int, ...] = ()
    ) -> None:
        self.maps = maps
        self.split = split
        self.num_levels = num_levels
        self._split_index: i64 = SPLITS.index(split)

    def layout_dice(self, seed: int, depth: i64 = 0) -> Dice:
        """The stream that builds this seed's level, ``depth`` levels after its first."""
        level = seed if self.num_levels is None else seed % self.num_levels
        return self._dice(_LAYOUT_STREAM, level, depth)

    def combat_dice(self, seed: int, depth: i64 = 0) -> Dice:
        """The stream for everything that happens once the level is built."""
        return self._dice(_COMBAT_STREAM, seed, depth)

    def is_like(self, other: LevelPool) -> bool:
        """Whether each seed names the same level in both."""
        is_same_split = self._split_index == other._split_index
        return is_same_split and self.num_levels == other.num_levels and self.maps == other.maps

    def admits(self, content_hash: i64) -> bool:
        """Whether a level with this hash is in the split. Each hash is in exactly one."""
        return content_hash % len(SPLITS) == self._split_index

    def _dice(self, stream: i64, seed: i64, depth: i64) -> Dice:
        key = mix(mix(stream, self._split_index), seed)
        return Dice(mix(key, depth) if depth else key)


def checked_seed(seed: Any) -> int | None:
    """A user's seed as a plain ``int``, or ``None``."""
    return None if seed is None else whole_number("seed", seed, 0, MAX_SEED)


def episode_seed(seed: int) -> int:
    """The seed below `EPISODE_SEEDS` that names the same episode."""
    return seed if seed < EPISODE_SEEDS else (seed + _FAR_FROM_ROUND_NUMBERS) % EPISODE_SEEDS


def restored_seed(seed: int) -> int:
    """What a game that is restored with a seed goes on with. It is not that seed's own episode."""
    return int(mix(_RESTORE_STREAM, episode_seed(seed)) >> (63 - DRAWN_SEED_BITS))


def later_seed(first_seed: int, episode: int) -> int:
    """The seed of the ``episode``-th unseeded reset after ``reset(seed=first_seed)``."""
    first = episode_seed(first_seed)
    return int(mix(mix(_LATER_SEED_STREAM, first), episode) >> (63 - DRAWN_SEED_BITS))
