"""Drawing levels until one belongs to the split."""

from __future__ import annotations

from typing import Any, Final, final

from mypy_extensions import i64

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.episode.level import Level, LevelRejectedError
from ninja_env.engine.episode.rules import Rules
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError

_MAX_ATTEMPTS: Final = 1000


@final
class DrawnLevels(LevelGenerator):
    """The levels of a game's ``draw``. A hash of everything on the map decides each one's split.

    Given a text level, they are those of the game's ``scatter`` on that, which have no split.
    """

    def __init__(
        self,
        game: Any,
        rules: Rules,
        width: i64,
        height: i64,
        text_level: LevelGenerator | None = None,
    ) -> None:
        super().__init__(rules.kinds, width, height)
        self._text_level = text_level
        self._game = game
        self._player = rules.player

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        game = self._game
        game.dungeon, dungeon.game = dungeon, game
        text_level = self._text_level
        checks_split: bool = text_level is None and game.checks_split
        unrolled = dice.splitmix_state
        retries = 0
        for _attempt in range(i64(_MAX_ATTEMPTS)):
            level = Level(dungeon, self._player, pool, checks_split)
            try:
                if text_level is not None:
                    text_level.build(dungeon, dice, pool)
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
        if retries > _MAX_ATTEMPTS * 9 // 10:
            method = "draw" if text_level is None else "scatter"
            raise SettingError(
                f"{type(game).__name__}.{method} called level.retry() in {retries:,} of "
                f"{_MAX_ATTEMPTS:,} tries: make its conditions easier to meet."
            )
        raise SettingError(
            f"{type(game).__name__}.draw made no level of the {pool.split} split in "
            f"{_MAX_ATTEMPTS:,} tries, so it has too few different maps to fill the three splits. "
            "Draw more variety, or draw one fixed map and roll the rest in begin()."
        )
