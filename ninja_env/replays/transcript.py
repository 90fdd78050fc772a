"""The replay of a game that is still being played."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ninja_env.envs import NO_LIMIT, STEP_LIMIT
from ninja_env.replays.replay import Replay
from ninja_env.replays.setups import Setup
from ninja_env.replays.trajectory import Playthrough, hash_of


class Transcript:
    """Keeps up with a person's game, so that its replay never has to be played from the start.

    Attributes:
        setup: What all its games share. As in any game played by hand, there is no step limit.
    """

    def __init__(self, env_id: str, keywords: Mapping[str, Any]) -> None:
        self.setup = Setup.complete(env_id, {**keywords, STEP_LIMIT: NO_LIMIT})
        self._episode: Playthrough | None = None
        self._seed = 0
        self._actions: tuple[int, ...] = ()
        self._states: list[bytes] = []

    def follow(self, seed: int, actions: Sequence[int]) -> Callable[[], Replay]:
        """Play the actions that are new. Return a function that gives the replay up to here.

        The function does the hashing, and touches no game, so another thread may call it.
        """
        setup, played = self.setup.of_episode(seed), tuple(actions)
        # If this call is interrupted, the next one starts afresh.
        episode, self._episode = self._episode, None
        if episode is None or (seed, played[: len(self._actions)]) != (self._seed, self._actions):
            episode = Playthrough(setup, seed)
            self._actions, self._states = (), [episode.start]
        self._states = states = [*self._states, *episode.play(played[len(self._actions) :])]
        self._seed, self._actions, self._episode = seed, played, episode
        result = episode.result
        # hashlib lets the window's thread run only while it hashes a large block.
        return lambda: Replay(
            setup, seed, played, result, hash_of(setup, seed, played, [b"".join(states)])
        )
