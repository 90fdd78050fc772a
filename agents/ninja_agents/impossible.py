"""Finding the levels that provably nobody can win, so that no agent gets the blame for them."""

from __future__ import annotations

from collections.abc import Iterable

from ninja_env.engine import Game
from ninja_env.envs import NO_LIMIT


def impossible_seeds(game: Game, seeds: Iterable[int], step_limit: int) -> dict[str, list[int]]:
    """Reset a game with each seed, and list the impossible ones under the game's own reasons."""
    found: dict[str, list[int]] = {}
    if type(game).why_impossible is Game.why_impossible:
        return found
    for seed in seeds:
        game.reset(seed)
        if reason := game.why_impossible(None if step_limit == NO_LIMIT else step_limit):
            found.setdefault(reason, []).append(seed)
    return found


def describe_impossible(count: int, total: int, what: str, reason: str) -> str:
    """Return the warning for some impossible levels."""
    return f"{count:,} of {total:,} {what} ({count / total:.1%}) cannot be won: {reason}"
