"""Rejection sampling: drawing levels until one belongs to the split, and can be won.

Some rules suit too few levels. A rehearsal finds that out at once, and not in mid-run.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.episode.level import Level, LevelRejectedError
from ninja_env.engine.episode.text_level import MAX_SIDE
from ninja_env.engine.runtime.copying import clone
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError

if TYPE_CHECKING:
    from ninja_env.engine.episode.game import Game

_TRIES_FOR_THE_SPLIT: Final = 1000

# A rehearsal gives up after so many cells in all, so that a large maze is refused quickly too.
_REHEARSED_CELLS: Final = 2_000_000
_FEWEST_REHEARSED_TRIES: Final = 10
_MOST_REHEARSED_TRIES: Final = 1000
# Rules that have passed a rehearsal get far more tries, so that no long run meets the limit.
_PATIENCE: Final = 50

_FEWEST_REHEARSED_EPISODES: Final = 5
_LARGE_CELLS: Final = 10_000  # A larger level is slow to search, so it is rehearsed once.
_MOST_LATER_LEVELS: Final = 8


@final
class DrawnLevels(LevelGenerator):
    """The levels of a game's ``draw``. A hash of everything on the map decides each one's split.

    Given a text level, they are those of the game's ``scatter`` on that, which have no split.
    """

    def __init__(
        self, game: Game, pool: LevelPool, depth: int, text_level: LevelGenerator | None
    ) -> None:
        if text_level is None:
            width, height = game.map_size(depth)
        else:
            width, height = int(text_level.width), int(text_level.height)
        if not (0 < width <= MAX_SIDE and 0 < height <= MAX_SIDE):
            raise SettingError(
                f"A level of {width}x{height} cannot be drawn: use from 1 to {MAX_SIDE} each way."
            )
        super().__init__(game.rules.kinds, width, height)
        self._game = game
        self._pool = pool
        self._text_level = text_level

    def build(self, dungeon: Dungeon) -> None:
        """Draw until the game says that the level can be won. A fixed map is played as it is."""
        game, dice, text_level = self._game, dungeon.dice, self._text_level
        game.dungeon, dungeon.game = dungeon, game
        few = _REHEARSED_CELLS // (self.width * self.height)
        few = max(i64(_FEWEST_REHEARSED_TRIES), min(few, i64(_MOST_REHEARSED_TRIES)))
        tries = few if game.rules.is_rehearsal else few * _PATIENCE
        unrolled = dice.splitmix_state
        for attempt in range(1, tries + 1):
            self._draw(dungeon)
            if not game.rules.winnable or dice.splitmix_state == unrolled or game.can_be_won():
                return
            dungeon.clear(self.width, self.height)
            if attempt == few and text_level is not None and self._is_lost(text_level, dungeon):
                dice.splitmix_state = unrolled
                self._draw(dungeon)
                return
        raise SettingError(
            f"Found no way to win any of {tries:,} levels of {self.width}x{self.height} in a row: "
            "use fewer traps or more items. To play such levels all the same, pass winnable=False."
        )

    def _draw(self, dungeon: Dungeon) -> None:
        """Draw until the level belongs to the split."""
        game, pool, dice, text_level = self._game, self._pool, dungeon.dice, self._text_level
        checks_split: bool = text_level is None and game.checks_split
        unrolled = dice.splitmix_state
        retries = 0
        for _attempt in range(i64(_TRIES_FOR_THE_SPLIT)):
            level = Level(dungeon, game.rules.player, pool, checks_split)
            try:
                if text_level is not None:
                    text_level.build(dungeon)
                    game.scatter(level)
                    return
                game.draw(level)
            except LevelRejectedError:
                retries += 1
            else:
                if not level.has_player():
                    name = type(game).__name__
                    raise SettingError(f"{name}.draw put no player: call level.put_player().")
                # A level that rolls no dice is the only one, so like a text level it has no split.
                is_fixed = dice.splitmix_state == unrolled
                if checks_split or is_fixed or pool.admits(dungeon.grid.digest()):
                    return
            dungeon.clear(self.width, self.height)
        method = f"{type(game).__name__}.{'draw' if text_level is None else 'scatter'}"
        if retries > _TRIES_FOR_THE_SPLIT * 9 // 10:
            raise SettingError(
                f"{method} called level.retry() in {retries:,} of {_TRIES_FOR_THE_SPLIT:,} tries: "
                "make its conditions easier to meet."
            )
        raise SettingError(
            f"{method} made no level of the {pool.split} split in "
            f"{_TRIES_FOR_THE_SPLIT:,} tries, so it has too few different maps to fill the three "
            "splits. Draw more variety, or draw one fixed map and roll the rest in begin()."
        )

    def _is_lost(self, text_level: LevelGenerator, dungeon: Dungeon) -> bool:
        """Whether a user's map cannot be won even before anything is scattered on it."""
        state = dungeon.dice.splitmix_state
        text_level.build(dungeon)
        is_impossible = not self._game.can_be_won()
        dungeon.dice.splitmix_state = state
        dungeon.clear(self.width, self.height)
        return is_impossible


def rehearse(game: Game) -> None:
    """Start some of a game's next episodes on a copy, and one on each map that it scatters on."""
    rules = game.next_rules
    if not (rules.scatters or rules.winnable):
        return
    sample = clone(game)
    sample.next_rules = rules = copy.copy(rules)
    rules.is_rehearsal = True
    for seed in range(max(_FEWEST_REHEARSED_EPISODES, len(rules.text_levels) * rules.scatters)):
        try:
            sample.reset(seed)
        except SettingError as error:
            if not rules.is_level_set:
                raise
            raise SettingError(f"level_set[{sample.text_level_index}]: {error}") from None
        if rules.winnable and seed < _FEWEST_REHEARSED_EPISODES:
            _draw_larger_levels(sample)
        if not rules.scatters and sample.dungeon.width * sample.dungeon.height > _LARGE_CELLS:
            return


def _draw_larger_levels(game: Game) -> None:
    """Where levels grow, the later ones are the least likely to be winnable."""
    largest = game.largest_map()
    if game.rules.text_levels and largest == game.rules.largest_text_level():
        return
    for _level in range(_MOST_LATER_LEVELS):
        if game.dungeon.width >= largest[0] and game.dungeon.height >= largest[1]:
            return
        game.next_level()
