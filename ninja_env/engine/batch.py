"""The one loop that steps many games. Both vector envs run on it."""

from __future__ import annotations

from typing import Any, Final, final

from librt.vecs import vec
from mypy_extensions import i32, i64

from ninja_env.engine.copying import Copyable
from ninja_env.engine.game import Game
from ninja_env.engine.observation import Sightings

RUNNING: Final = 0
TERMINATED: Final = 1
TRUNCATED: Final = 2
WON: Final = 4
NO_STEP_LIMIT: Final = 2**62


@final
class Batch(Copyable):
    """Games stepped together, each with its own step limit.

    Each call overwrites the columns below, so callers copy what they hand out.

    Attributes:
        sightings: What each game shows.
        rewards: The last step's rewards.
        flags: `TERMINATED`, `TRUNCATED` and `WON` bits, or `RUNNING`.
        seeds: Each episode's seed.
        returns: Each episode's rewards so far.
        lengths: Each episode's steps so far.
    """

    def __init__(self, games: list[Game], sightings: Sightings, step_limit: i64) -> None:
        self.games = games
        self.sightings = sightings
        self.step_limit = step_limit
        self.rewards = vec[float]([0.0] * len(games))
        self.flags = vec[i32]([RUNNING] * len(games))
        self.seeds = vec[i64]([0] * len(games))
        self.returns = vec[float]([0.0] * len(games))
        self.lengths = vec[i64]([0] * len(games))

    def step(self, actions: vec[i64]) -> list[int]:
        """Step each game, but reset those that had ended. Return the slots that end now."""
        ended: list[int] = []
        for slot in range(len(actions)):
            if self.has_ended(slot):
                self.reset(slot, None)
                continue
            game = self.games[slot]
            reward = game.step(actions[slot])
            self.rewards[slot] = reward
            self.returns[slot] = self.returns[slot] + reward
            self.lengths[slot] = self.lengths[slot] + 1
            self.look(slot)
            if self.flags[slot] != RUNNING:
                ended.append(slot)
        return ended

    def ended(self) -> list[int]:
        """The slots that are waiting for a reset."""
        return [slot for slot in range(len(self.games)) if self.has_ended(slot)]

    def has_ended(self, slot: i64) -> bool:
        """Whether a game is over or out of steps."""
        return self.games[slot].over or self.lengths[slot] >= self.step_limit

    def reset(self, slot: i64, seed: int | None) -> None:
        """Start a game's next episode."""
        self.games[slot].reset(seed)
        self.rewards[slot] = 0.0
        self.returns[slot] = 0.0
        self.lengths[slot] = 0
        self.look(slot)

    def look(self, slot: i64) -> None:
        """Bring a slot's columns up to date with its game."""
        game = self.games[slot]
        flags: i32 = RUNNING
        if game.over:
            flags = TERMINATED | WON if game.won else TERMINATED
        if self.lengths[slot] >= self.step_limit:
            flags |= TRUNCATED
        self.flags[slot] = flags
        self.seeds[slot] = game.seed
        self.sightings.record(slot, game)

    def infos(self, timeout_key: str) -> list[dict[str, Any]]:
        """Each game's ``info``, with whether only the step limit ended it under ``timeout_key``."""
        infos = [game.info() for game in self.games]
        for slot in range(len(self.flags)):
            infos[slot][timeout_key] = self.flags[slot] == TRUNCATED
        return infos
