"""Rejection sampling: drawing levels until one belongs to the split, and can be won.

Some rules suit too few levels. A rehearsal finds that out at once, and not in mid-run.
"""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.episode.level import Level, LevelRejectedError
from ninja_env.engine.episode.rules import Rules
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
_MOST_LATER_LEVELS: Final = 8


@final
class DrawnLevels(LevelGenerator):
    """The levels of a game's ``draw``. A hash of everything on the map decides each one's split.

    Given a text level, they are those of the game's ``scatter`` on that, which have no split.
    """

    def __init__(
        self,
        game: Game,
        pool: LevelPool,
        width: i64,
        height: i64,
        text_level: LevelGenerator | None,
    ) -> None:
        rules: Rules = game.rules
        super().__init__(rules.kinds, width, height)
        self._text_level = text_level
        self._game = game
        self._pool = pool
        self._player = rules.player

    def build(self, dungeon: Dungeon) -> None:
        game, pool, dice = self._game, self._pool, dungeon.dice
        game.dungeon, dungeon.game = dungeon, game
        text_level = self._text_level
        checks_split: bool = text_level is None and game.checks_split
        unrolled = dice.splitmix_state
        retries = 0
        for _attempt in range(i64(_TRIES_FOR_THE_SPLIT)):
            level = Level(dungeon, self._player, pool, checks_split)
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
                    raise SettingError(
                        f"{type(game).__name__}.draw put no player: call level.put_player()."
                    )
                # A level that rolls no dice is the only one, so like a text level it has no split.
                is_fixed = dice.splitmix_state == unrolled
                if checks_split or is_fixed or pool.admits(dungeon.grid.digest()):
                    return
            dungeon.clear(self.width, self.height)
        if retries > _TRIES_FOR_THE_SPLIT * 9 // 10:
            method = "draw" if text_level is None else "scatter"
            raise SettingError(
                f"{type(game).__name__}.{method} called level.retry() in {retries:,} of "
                f"{_TRIES_FOR_THE_SPLIT:,} tries: make its conditions easier to meet."
            )
        raise SettingError(
            f"{type(game).__name__}.draw made no level of the {pool.split} split in "
            f"{_TRIES_FOR_THE_SPLIT:,} tries, so it has too few different maps to fill the three "
            "splits. Draw more variety, or draw one fixed map and roll the rest in begin()."
        )


@final
class WinnableLevels(LevelGenerator):
    """Those of another generator's levels that the game says can be won."""

    def __init__(self, game: Any, levels: LevelGenerator, is_rehearsal: bool) -> None:
        super().__init__(levels.kinds, levels.width, levels.height)
        self._game = game
        self._levels = levels
        tries = _REHEARSED_CELLS // int(levels.width * levels.height)
        self._tries = max(_FEWEST_REHEARSED_TRIES, min(tries, _MOST_REHEARSED_TRIES))
        if not is_rehearsal:
            self._tries *= _PATIENCE

    def build(self, dungeon: Dungeon) -> None:
        game, dice = self._game, dungeon.dice
        game.dungeon, dungeon.game = dungeon, game
        unrolled = dice.splitmix_state
        for _try in range(self._tries):
            self._levels.build(dungeon)
            if game.can_be_won():
                return
            if dice.splitmix_state == unrolled:
                raise SettingError(
                    "winnable=True found no way to win this map, and a fixed map cannot be drawn "
                    "again: take some traps out of it."
                )
            dungeon.clear(self.width, self.height)
        raise SettingError(
            f"winnable=True drew {self._tries:,} levels of {self.width}x{self.height} in a row, "
            "and found no way to win any of them: use fewer traps or more items, or if the "
            "traps are on your own map, take some out."
        )


def rehearse(game: Game) -> None:
    """Start some of a game's next episodes on a copy, including one on each text level."""
    rules = game.next_rules
    if not (rules.scatters or rules.winnable):
        return
    sample = clone(game)
    sample.next_rules = rules = copy.copy(rules)
    rules.is_rehearsal = True
    for seed in range(max(_FEWEST_REHEARSED_EPISODES, len(rules.text_levels))):
        try:
            sample.reset(seed)
        except SettingError as error:
            if not rules.is_level_set:
                raise
            raise SettingError(f"level_set[{sample.text_level_index}]: {error}") from None
        if rules.winnable and seed < _FEWEST_REHEARSED_EPISODES:
            _draw_larger_levels(sample)


def _draw_larger_levels(game: Game) -> None:
    """Where levels grow, the later ones are the least likely to be winnable."""
    largest = game.largest_map()
    if game.rules.text_levels and largest == game.rules.largest_text_level():
        return
    for _level in range(_MOST_LATER_LEVELS):
        if game.dungeon.width >= largest[0] and game.dungeon.height >= largest[1]:
            return
        game.next_level()
