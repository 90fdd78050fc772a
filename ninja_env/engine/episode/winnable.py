"""Drawing levels until one can be won."""

from __future__ import annotations

from typing import Any, Final, final

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.generator import LevelGenerator
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.engine.runtime.validation import SettingError

# A rehearsal gives up after so many cells in all, so that a large maze is refused quickly too.
_REHEARSED_CELLS: Final = 2_000_000
_FEWEST_TRIES: Final = 10
_MOST_TRIES: Final = 1000
# Rules that have passed a rehearsal get far more tries, so that no long run meets the limit.
_PATIENCE: Final = 50


@final
class WinnableLevels(LevelGenerator):
    """Those of another generator's levels that the game says can be won."""

    def __init__(self, game: Any, levels: LevelGenerator, is_rehearsal: bool) -> None:
        super().__init__(levels.kinds, levels.width, levels.height)
        self._game = game
        self._levels = levels
        tries = _REHEARSED_CELLS // int(levels.width * levels.height)
        self._tries = max(_FEWEST_TRIES, min(tries, _MOST_TRIES))
        if not is_rehearsal:
            self._tries *= _PATIENCE

    def build(self, dungeon: Dungeon, dice: Dice, pool: LevelPool) -> None:
        game = self._game
        game.dungeon, dungeon.game = dungeon, game
        unrolled = dice.splitmix_state
        for _try in range(self._tries):
            self._levels.build(dungeon, dice, pool)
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
