"""An episode in words: the prompts, the reading of replies, and the reward."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from ninja_agents.environments import portable_settings
from ninja_agents.mirror import hidden_seed
from ninja_agents.solver import MAX_STATES, RegretMeter, SolutionMemory, check_size
from ninja_env.engine import SettingError, brief, one_of, whole_number
from ninja_env.envs import NO_LIMIT, TEXT, WAIT, find_preset, ninja_env_of, step_limit_of

GAME, REGRET = "game", "regret"
MOST_HISTORY = 1_000_000

_QUESTION = "Which action do you take?"
_REMEMBERED_CHARACTERS = 500  # of a reply's end, which is where its conclusion is


class TextSession:
    """Plays an env of ``obs_mode="text"`` by replies. See docs/language-models.md.

    Args:
        history: How many earlier steps a prompt holds, each with its reply.
        reward: ``"game"`` for the env's rewards, or ``"regret"`` for minus each move's regret.
        memory: Lets several sessions of one game share the levels that they have solved.

    Attributes:
        instructions: The rules, with which each prompt begins.
        turn: What the model is told now: the move that was played, and the observation.
        done: Whether the episode is over. ``won`` says how, and ``total_reward`` what it paid.
        transcript: A dict for each step, with its ``reply``, its ``action`` and whether the reply
            was ``valid``.
    """

    def __init__(
        self,
        env: gym.Env[Any, Any],
        *,
        history: int = 4,
        reward: str = GAME,
        memory: SolutionMemory | None = None,
    ) -> None:
        if not isinstance(env, gym.Env):
            raise SettingError(f"env={brief(env)}: a model plays one env, as gym.make gives.")
        inner: Any = env.unwrapped  # An isolated agent gets a stand-in for the `NinjaEnv`.
        if not isinstance(env.observation_space, gym.spaces.Text):
            raise SettingError(
                f"obs_mode={inner.obs_mode!r}: a model needs an env with obs_mode='text'."
            )
        self._env, self._inner, self._memory = env, inner, memory or SolutionMemory()
        self._pays_regret = one_of("reward", reward, (GAME, REGRET)) == REGRET
        self._meter: RegretMeter | None = None
        self._history = deque[tuple[str, str, str]](
            maxlen=whole_number("history", history, 0, MOST_HISTORY)
        )
        self._rng = np.random.default_rng()
        self.transcript: list[dict[str, Any]] = []
        self.instructions = self.turn = self._question = ""
        self._steps, self.total_reward, self.done, self.won = 0, 0.0, True, False

    def reset(self, seed: int | None = None) -> str:
        """Start an episode, and return its first prompt."""
        self.done = True
        observation, _ = self._env.reset(seed=seed)
        game, limit = ninja_env_of(self._env).game, step_limit_of(self._env)
        if limit == NO_LIMIT:
            raise SettingError("A model can loop for ever: give the env a max_episode_steps.")
        self._meter = RegretMeter(game, limit, self._memory) if self._pays_regret else None
        self.seed(hidden_seed(game.seed))  # as in an evaluation
        self.total_reward, self.done, self.won = 0.0, False, False
        self.turn = self._observe(observation)
        return self.prompt()

    def step(self, reply: str | None) -> float:
        """Play a reply, and return its reward. Pass ``None`` for one that was cut off."""
        if self.done:
            raise ResetNeeded("There is no episode in play: call reset() before step().")
        q_values = self._meter and self._meter.q_values()
        action, valid, result = self._read(reply)
        if q_values and not valid:
            # A move in its place would earn credit, and a fine would make an early death pay.
            self.transcript[-1]["action"] = None
            self.turn, self.done = "That named no one action, so you have lost.", True
            reward = -max(q_values)
        else:
            observation, paid, terminated, truncated, _ = self._env.step(action)
            self.done, self.won = terminated or truncated, self._inner.game.won
            self.turn = f"{result}\n\n{observation if self.done else self._observe(observation)}"
            reward = q_values[action] - max(q_values) if q_values else float(paid)
        self.total_reward += reward
        return reward

    def finish(self) -> float:
        """Return the episode's total reward. Each reply that it still lacks counts as invalid."""
        self._require_episode()
        while not self.done:
            self.step(None)
        return self.total_reward

    def prompt(self) -> str:
        """The instructions, the history and the observation, as one text."""
        self._require_episode()
        earlier = (
            f"{asked}\nYou replied: {said}\n{result}" for asked, said, result in self._history
        )
        return "\n\n".join([self.instructions, *earlier, self._question])

    def messages(self) -> list[dict[str, str]]:
        """The same as chat messages, each with a ``role`` and its ``content``."""
        self._require_episode()
        chat, news = [("system", self.instructions)], ""
        for asked, said, result in self._history:
            # Some services refuse an empty message.
            chat += [("user", news + asked), ("assistant", said.strip() or "(no reply)")]
            news = f"{result}\n\n"
        chat.append(("user", news + self._question))
        return [{"role": role, "content": content} for role, content in chat]

    def seed(self, seed: int) -> None:
        """Start an episode that the caller resets and steps, with an empty transcript."""
        self._rng, self._steps, self.transcript = np.random.default_rng(seed), 0, []

    def _require_episode(self) -> None:
        if not self._question:
            raise ResetNeeded("No episode has begun: call reset() first.")

    def _observe(self, observation: str) -> str:
        if self._steps == 0:
            self.instructions = self._inner.instructions()
            self._history.clear()
        self._question = f"Step {self._steps + 1}\n{observation}\n{_QUESTION}"
        return self._question

    def _read(self, reply: str | None, masks: Any = None) -> tuple[int, bool, str]:
        """Return the action to play, whether the reply chose it, and what the model is told."""
        reply = checked_reply(reply)
        try:
            action, valid = self._inner.parse_action(reply), True
        except SettingError:
            action, valid = self._fallback(masks), False
        result = f"Played: {self._inner.layout.actions[action]}"
        result = result if valid else f"That named no one action. {result}"
        self._history.append((self._question, reply[-_REMEMBERED_CHARACTERS:], result))
        self.transcript.append({"reply": reply, "action": action, "valid": valid})
        self._steps += 1
        return action, valid, result

    def _fallback(self, masks: Any) -> int:
        """Wait if the game allows that, and otherwise take any action that makes sense."""
        allowed = np.flatnonzero(self._inner.action_masks() if masks is None else masks).tolist()
        waits = [action for action in allowed if self._inner.layout.actions[action] == WAIT]
        return int(self._rng.choice(waits or allowed or [0]))


def checked_reply(reply: Any) -> str:
    """Clients give ``None`` when a model declines, and half of an emoji when it is cut off."""
    if not isinstance(reply, str | None):
        raise SettingError(f"The model gave {brief(reply)}: return the reply as a str.")
    return (reply or "").encode("utf-8", "replace").decode("utf-8")


def session_maker(
    env_id: str, settings: Mapping[str, Any] | None, reward: str, history: int = 0
) -> Callable[[str], TextSession]:
    """Check an adapter's arguments, and return what makes a session for a split."""
    if "split" in (settings or {}):
        raise SettingError("settings has 'split', which is an argument of its own: pass it there.")
    keywords = {"obs_mode": TEXT, **portable_settings(env_id, settings or {})}
    make = partial(gym.make, find_preset(env_id).id, **keywords)
    session = partial(TextSession, history=history, reward=reward, memory=SolutionMemory())
    session(env := make(), reward=GAME if reward == REGRET else reward).reset(0)
    if reward == REGRET:
        check_size(ninja_env_of(env).game, MAX_STATES)
    return lambda split: session(make(split=split))
