"""Checks what the class of a game declares, and joins it with what the class inherits."""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Final

from ninja_env.engine.elements.creature import Player
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.episode.outcomes import WIN_RATE
from ninja_env.engine.episode.rewards import COMMON_REWARDS
from ninja_env.engine.episode.rules import LEVEL_KEYWORDS, Keyword, LevelKeyword
from ninja_env.engine.runtime.source import is_ours
from ninja_env.engine.runtime.validation import SettingError, brief, one_of

_TABLES: Final = [
    *("keywords", "rewards", "controls", "baselines", "text_signs"),
    *("action_parts", "symmetries", "training", "shared_names"),
]
# Our games sort their `pieces` into these, and would overwrite what a user's class had set.
_MADE_FROM_PIECES: Final = ("spawns", "intruders", "roster")
# The env, the registry or Gymnasium would take these before the game saw them.
_TAKEN_KEYWORDS: Final = [
    *("obs_mode", "view", "hide", "spaces_of", "info_mode", "split", "num_levels", "rewards"),
    *("render_mode", "preset", "max_episode_steps", "num_envs", "seed", "autoreset_mode"),
    *("n_envs", "workers", "env_id", "game", "summary", "controls", "baselines"),
]
# `info` or the table of an evaluation has these already.
_TAKEN_SCORES: Final = [
    *("seed", "is_success", "outcome", "reward_totals", "agent", "steps", "return", "cause"),
    *("path_length", "episode", "optimum", "regret", "costliest_step", WIN_RATE),
]


def complete(game: Any) -> None:
    """Make a new subclass of `Game` whole. Its tables are then read-only."""
    _refuse_other_lists_of_pieces(game)
    for name in _TABLES:
        setattr(game, name, MappingProxyType(_joined(game, name)))
    for name in ("actions", "marks", "score_names"):
        _check_names(game, name)
    inherited = [vars(base).get("score_names", ()) for base in game.__mro__[::-1]]
    game.score_names = tuple(dict.fromkeys([name for names in inherited for name in names]))
    chosen = [base for base in game.__mro__ if vars(base).get("title") not in (None, base.__name__)]
    game.title = chosen[0].title or game.__name__
    # A claim about one `draw` does not hold for another that overrides it.
    drawer = next(base for base in game.__mro__ if "draw" in vars(base))
    game.checks_split = bool(vars(drawer).get("checks_split", False))
    _check_keywords(game)
    _refuse_taken(game, "score_names", _TAKEN_SCORES)
    _check_measure(game)
    _settle_pieces(game)


def _refuse_other_lists_of_pieces(game: Any) -> None:
    ours = next(base for base in game.__mro__ if is_ours(base) and hasattr(base, "pieces"))
    # A base that is a game was checked when it was made, but a mixin was not.
    unchecked = [base for base in game.__mro__ if base is game or not hasattr(base, "play_turn")]
    for name in _MADE_FROM_PIECES:
        if ours is not game and hasattr(ours, name) and any(name in vars(b) for b in unchecked):
            raise SettingError(
                f"{game.__name__}.{name} cannot be set: list your classes in `pieces`, as in "
                f"pieces = (*{ours.__name__}.pieces, YourPiece)."
            )


def _joined(game: Any, table: str) -> dict[Any, Any]:
    """A table with the entries of all the bases. An entry that is ``None`` is taken out."""
    entries: dict[Any, Any] = {}
    for base in [*game.__bases__[::-1], game]:
        own = getattr(base, table, {})
        if not isinstance(own, Mapping):
            raise SettingError(f"{base.__name__}.{table}={brief(own)}: use a dict.")
        entries.update(own)
    if table == "keywords":
        has_levels = entries.get("level") is not None
        for name, usual in LEVEL_KEYWORDS.items():  # They read best after those that they replace.
            stated = entries.pop(name, None) or usual
            entries[name] = stated if has_levels or not isinstance(stated, LevelKeyword) else None
    if table == "rewards":  # The engine pays these in every game, so they can only weigh nothing.
        entries.update({name: 0.0 for name in COMMON_REWARDS if entries[name] is None})
    return {name: entry for name, entry in entries.items() if entry is not None}


def _check_names(game: Any, attribute: str) -> None:
    names = getattr(game, attribute)
    is_list = isinstance(names, (list, tuple)) and all(isinstance(name, str) for name in names)
    if not is_list or len(set(names)) < len(names):
        raise SettingError(
            f"{game.__name__}.{attribute}={brief(names)}: use a list of different names."
        )


def _check_keywords(game: Any) -> None:
    for name, keyword in game.keywords.items():
        if not isinstance(keyword, Keyword):
            raise SettingError(
                f"{game.__name__}.keywords has {name}={brief(keyword)}: use a Keyword, such as "
                "Keyword(8, 5, 64)."
            )
        if name in LEVEL_KEYWORDS and not isinstance(keyword, LevelKeyword):
            raise SettingError(
                f"{game.__name__}.keywords: {name!r} is a text map's keyword. Rename yours."
            )
    _refuse_taken(game, "keywords", _TAKEN_KEYWORDS)


def _check_measure(game: Any) -> None:
    # A direction belongs to one measure, so a class that changes the measure does not inherit it.
    if "measure" in vars(game) and "lower_is_better" not in vars(game):
        game.lower_is_better = False
    one_of(f"{game.__name__}.measure", game.measure, (WIN_RATE, *game.score_names))
    if game.lower_is_better and game.measure == WIN_RATE:
        raise SettingError(f"{game.__name__}.lower_is_better is for a score: name it as `measure`.")


def _refuse_taken(game: Any, attribute: str, taken: list[str]) -> None:
    for name in getattr(game, attribute):
        if name in taken:
            raise SettingError(f"{game.__name__}.{attribute}: {name!r} is taken. Use another name.")


def _settle_pieces(game: Any) -> None:
    """A player that is listed later takes the place of an inherited one."""
    if not isinstance(game.pieces, (list, tuple)):
        raise SettingError(f"{game.__name__}.pieces={brief(game.pieces)}: use a list of classes.")
    for kind in game.pieces:
        if not (isinstance(kind, type) and issubclass(kind, DungeonElement)):
            raise SettingError(
                f"{game.__name__}.pieces has {brief(kind)}: use a subclass of DungeonElement."
            )
    if "pieces" in vars(game):
        players = [kind for kind in game.pieces if issubclass(kind, Player)]
        game.pieces = tuple([players[-1] if kind in players else kind for kind in game.pieces])
