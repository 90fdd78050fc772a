"""Trying out rules that may suit only some levels, so that they cannot fail in mid-run."""

from __future__ import annotations

import copy
from typing import Final

from ninja_env.engine.episode.game import Game
from ninja_env.engine.runtime.copying import clone
from ninja_env.engine.runtime.validation import SettingError

_FEWEST_EPISODES: Final = 5
_MOST_LATER_LEVELS: Final = 8


def rehearse(game: Game) -> None:
    """Start some of a game's next episodes on a copy, including one on each text level."""
    rules = game.next_rules
    if not (rules.scatters or rules.winnable):
        return
    sample = clone(game)
    sample.next_rules = rules = copy.copy(rules)
    rules.is_rehearsal = True
    for seed in range(max(_FEWEST_EPISODES, len(rules.text_levels))):
        try:
            sample.reset(seed)
        except SettingError as error:
            if not rules.is_level_set:
                raise
            raise SettingError(f"level_set[{sample.text_level_index}]: {error}") from None
        if rules.winnable and seed < _FEWEST_EPISODES:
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
