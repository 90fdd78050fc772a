"""An episode that can be wound back and forth, and the banner at its end."""

from __future__ import annotations

from typing import Any

import gymnasium as gym

from ninja_env.engine import Game
from ninja_env.envs import Snapshot, ninja_env_of
from ninja_env.replays.films.controllers import Controller, Decision
from ninja_env.ui import Banner, Journal, KeyHint, Line, PolicyReadout, Tone

MAX_SNAPSHOTS = 64


class Timeline:
    """Resets an env, and moves its game and a journal to any step of the episode.

    Only a step played for the first time goes through the wrappers, the renderer and the
    controller. Rewinding therefore does not affect the step limit, the agent's random choices or
    the terminal's log.

    Attributes:
        journal: The log up to the step that the game is at.
        furthest: The last step that has been reached.
        title: The id's name for the game, if it is not the game's own.
    """

    def __init__(
        self, env: gym.Env[Any, Any], seed: int | None, controller: Controller, journal: Journal
    ) -> None:
        self.controller = controller
        self.furthest = 0
        self._env = env
        self._ninja = ninja_env_of(env)
        self.game = self._ninja.game
        self.title = self._ninja.preset.title
        self.journal = journal
        self._decisions: list[Decision] = []
        self._bookmarks: list[tuple[Snapshot, tuple[Line, ...]]] = []
        self._bookmark_gap = 1
        self._timed_out = False
        observation, _ = env.reset(seed=seed)
        self._arrive(observation, ended=False)

    @property
    def step(self) -> int:
        """The step that the game is at."""
        return self.game.steps

    @property
    def at_end(self) -> bool:
        return self.step == len(self._decisions)

    @property
    def length(self) -> int | None:
        """The number of steps in the episode, or ``None`` if that is not yet known."""
        return self.furthest if self.furthest == len(self._decisions) else self.controller.length

    @property
    def readout(self) -> PolicyReadout | None:
        """The agent's output at this step. It is blank at the end, to keep the sidebar's layout."""
        if not self.at_end:
            return self._decisions[self.step].readout
        last = self._decisions[-1].readout if self._decisions else None
        return None if last is None else last.blank()

    def actions_to(self, step: int) -> list[Any]:
        """Return the actions up to a step that has already been reached."""
        return [decision.action for decision in self._decisions[:step]]

    def banner(self, keys: tuple[KeyHint, ...] = ()) -> Banner | None:
        """Return the ending's banner, or ``None`` before the last step."""
        if not self.at_end:
            return None
        return ending_banner(self.game, keys, timed_out=self._timed_out)

    def seek(self, step: int) -> None:
        """Go to a step, or as near to it as the episode reaches."""
        step = max(0, step)
        if step < self.step:
            snapshot, lines = self._bookmarks[step // self._bookmark_gap]
            self._ninja.restore(snapshot)
            self.journal.rewind(self.game, lines)
        while self.step < step and not self.at_end:
            self._forward()

    def _forward(self) -> None:
        action = self._decisions[self.step].action
        if self.step < self.furthest:
            self.game.step(int(action))
            self.journal.record(self.game)
            return
        observation, _, terminated, self._timed_out, _ = self._env.step(action)
        self.furthest = self.step
        self._arrive(observation, ended=terminated or self._timed_out)

    def _arrive(self, observation: Any, ended: bool) -> None:
        self.journal.record(self.game)
        if self.step >= len(self._bookmarks) * self._bookmark_gap:
            self._bookmarks.append((self._ninja.snapshot(), tuple(self.journal.lines)))
        if len(self._bookmarks) > MAX_SNAPSHOTS:
            self._bookmarks = self._bookmarks[::2]
            self._bookmark_gap *= 2
        if not ended and (decision := self.controller.decide(observation)) is not None:
            self._decisions.append(decision)


def ending_banner(game: Game, keys: tuple[KeyHint, ...] = (), *, timed_out: bool = False) -> Banner:
    """Return the banner for an episode that was won, lost, timed out or left unfinished."""
    player = game.dungeon.player
    steps = f"{game.steps} step{'' if game.steps == 1 else 's'}"
    tally = game.tally()
    if not game.over:
        title = "Out of time" if timed_out else "Unfinished"
        return Banner(title, f"Stopped after {steps}.", Tone.NEUTRAL, keys)
    if game.won:
        health = f", with {player.health} health" if player.max_health > 1 else ""
        text = f"Won in {steps}{health}."
        return Banner("Victory!", tally or text, Tone.GOOD, keys)
    killer = game.dungeon.killer()
    cause = "Lost" if killer is None else f"Killed by the {killer.name}"
    return Banner("Defeat", f"{cause} after {steps}.\n{tally}".strip(), Tone.BAD, keys)
