"""Playing, rewinding and filming episodes that someone watches. Importing this loads pygame."""

from __future__ import annotations

import gc
import os
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap, zip_longest
from typing import Any, NamedTuple, Protocol, TypeAlias

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_env import ui
from ninja_env.engine import Game, whole_number
from ninja_env.envs import Snapshot, ninja_env_of
from ninja_env.replays import FRAME_MS, EpisodeCallback, save_gif
from ninja_env.ui import Banner, Journal, KeyHint, Line, PolicyReadout, Tone

MAX_SNAPSHOTS = 64

_ANIMATED_FRAME_MS = 50


class Decision(NamedTuple):
    """The game's next action, and the policy's output for the window if there is any."""

    action: Any
    readout: PolicyReadout | None = None


class Controller(NamedTuple):
    """Chooses one episode's actions. It is asked once per step, even if the viewer rewinds.

    Attributes:
        name: What the window calls it.
        decide: Gives the decision for an observation, or ``None`` to stop the episode there.
        length: How many actions it has, if that is known beforehand.
    """

    name: str
    decide: Callable[[Any], Decision | None]
    length: int | None = None


class AgentLike(Protocol):
    """The methods of a `ninja_agents` agent. This package must not import that one."""

    def seed(self, seed: int) -> None: ...

    def predict(
        self, obs: Any, state: Any, episode_start: NDArray[np.bool_], deterministic: bool
    ) -> tuple[Any, Any]: ...

    def appraise(self, obs: Any, state: Any) -> tuple[NDArray[np.float32], float] | None: ...


def agent_controller(
    name: str, agent: AgentLike, env: gym.Env[Any, Any], *, deterministic: bool
) -> Controller:
    """Seed and call an agent just as an evaluation does, so that it plays the same episode."""
    ninja, state = ninja_env_of(env), None
    names, to_game = ninja.layout.actions, ninja.action_map.to_game

    def decide(observation: Any) -> Decision:
        nonlocal state
        if starting := ninja.game.steps == 0:
            agent.seed(ninja.game.seed)
        appraisal = agent.appraise(observation, state)
        choice, state = agent.predict(observation, state, np.array([starting]), deterministic)
        action = whole_number(f"Agent {name!r}: action", choice, 0, len(names) - 1)
        if appraisal is None:
            return Decision(to_game[action])
        probabilities, value = appraisal
        shares = tuple(map(float, probabilities))
        return Decision(to_game[action], PolicyReadout(names, shares, action, float(value)))

    return Controller(name, decide)


def function_controller(act: Callable[[Any], Any], env: gym.Env[Any, Any]) -> Controller:
    """Play what a function chooses among the env's actions."""
    action_map = ninja_env_of(env).action_map
    return Controller("", lambda observation: Decision(action_map.for_game(act(observation))))


def replay_controller(
    name: str, actions: Sequence[int], readouts: Sequence[PolicyReadout] = ()
) -> Controller:
    """Play a replay's actions, with a readout for each if there are any."""
    decisions = starmap(Decision, zip_longest(actions, readouts))
    return Controller(name, lambda _: next(decisions, None), len(actions))


_Episode: TypeAlias = Iterator[Decision | BaseException]


class Turns:
    """Makes controllers whose episodes never overlap, for code that has global state.

    Each plays in an env of its own from ``make_env``. Before another begins, it plays to its end.
    """

    def __init__(
        self,
        make_env: Callable[[], gym.Env[Any, Any]],
        make_controller: Callable[[gym.Env[Any, Any]], Controller],
    ) -> None:
        self._make_env, self._make_controller = make_env, make_controller
        self._lock = threading.Lock()
        self._unfinished = weakref.WeakSet[_Episode]()
        self._ahead = weakref.WeakKeyDictionary[_Episode, _Episode]()  # What is left to be shown

    def controller(self, name: str, env: gym.Env[Any, Any]) -> Controller:
        episode = self._play(ninja_env_of(env).game)

        def decide(_observation: Any) -> Decision | None:
            with self._lock:
                if episode not in self._ahead and episode not in self._unfinished:
                    gc.collect()  # An episode that nobody watches any more need not be finished.
                    self._ahead.update({other: iter([*other]) for other in self._unfinished})
                    self._unfinished = weakref.WeakSet([episode])
                decision = next(self._ahead.get(episode, episode), None)
            if isinstance(decision, BaseException):
                raise decision
            return decision

        return Controller(name, decide)

    def _play(self, watched: Game) -> _Episode:
        """Yield an error too, since it belongs to this episode's visitor and to no other."""
        try:
            env = self._make_env()
            decide, ends = self._make_controller(env).decide, [False]
            observation, _ = env.reset(seed=watched.seed)
            while not any(ends) and (decision := decide(observation)) is not None:
                yield decision
                action = ninja_env_of(env).action_map.from_game(decision.action)
                observation, _, *ends, _ = env.step(action)
        except (Exception, SystemExit) as error:
            yield error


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
        action = self._ninja.action_map.from_game(action)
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


def film_episode(
    env: gym.Env[Any, Any], seed: int | None, act: Callable[[Any], Any]
) -> Iterator[NDArray[np.uint8]]:
    """Yield a frame of the start, one of each step, and one with the ending's banner.

    The episode is played as the frames are taken, so a long one need not fit in memory. They are
    ``rgb_array`` frames with a running log, and need no display.
    """
    timeline = Timeline(env, seed, function_controller(act, env), Journal())
    yield from _frames(timeline, animated=False)


def film_to_gif(
    env: gym.Env[Any, Any],
    seed: int | None,
    controller: Controller,
    path: str | os.PathLike[str],
    keep: EpisodeCallback | None = None,
) -> str:
    """Film an episode with animation and the agent's readout. Return its seed and its ending."""
    timeline = Timeline(env, seed, controller, Journal())
    save_gif(_frames(timeline, animated=True), path, frame_ms=_ANIMATED_FRAME_MS)
    if keep is not None:
        keep(timeline.game.seed, timeline.actions_to(timeline.furthest))
    ending = timeline.banner()
    assert ending is not None
    return " ".join([f"seed {timeline.game.seed}.", *ending.text.splitlines()])


def step_ms(game: Game) -> int:
    """Return how long a step is shown at normal speed, which is one tick in a real-time game."""
    return game.tick_ms or FRAME_MS


def _frames(timeline: Timeline, *, animated: bool) -> Iterator[NDArray[np.uint8]]:
    screen, name, game = ui.Screen(timeline.title), timeline.controller.name, timeline.game
    per_step = max(1, step_ms(game) // _ANIMATED_FRAME_MS) if animated else 1

    def frame(now: float, ending: bool = False) -> NDArray[np.uint8]:
        overlay = ui.Overlay(
            banner=timeline.banner() if ending else None,
            playback=ui.Playback(name, "", timeline.step, timeline.length) if name else None,
            readout=timeline.readout,
        )
        return screen.frame(game, timeline.journal.lines, overlay, now)

    while True:
        now = timeline.step * step_ms(game) / 1000
        if animated:
            screen.animator.watch(game, now, ui.Look())
        for part in range(1, per_step + 1):
            yield frame(now + part * _ANIMATED_FRAME_MS / 1000)
        if timeline.at_end:
            break
        timeline.seek(timeline.step + 1)
    later = now + (per_step + 1) * _ANIMATED_FRAME_MS / 1000
    while screen.animator.is_moving(later):
        yield frame(later)
        later += _ANIMATED_FRAME_MS / 1000
    yield frame(later, ending=True)
