"""What a user's agent gets for the env: a copy, with dice of its own and without the real seed.

It guards against mistakes and shortcuts. It is no sandbox, since the agent runs in our process.
"""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import cached_property
from typing import Any

import gymnasium as gym

from ninja_agents.agent import Agent, Prediction
from ninja_env.engine import (
    KEEP_IN_ATTRIBUTES,
    Dice,
    Game,
    SettingError,
    clone,
    copy_in_place,
    restored_seed,
    shared_state,
)
from ninja_env.envs import NinjaEnv, ninja_env_of
from ninja_env.files import fingerprint_of

_SEED_DIGITS = 8
_STEP_BITS = 31
_NOT_SHARED = ("game", "_np_random", "_np_random_seed")


def hidden_seed(seed: int) -> int:
    """An episode's own seed would give away its dice, so a user's code gets this hash of it."""
    return int(fingerprint_of(b"%d" % seed)[:_SEED_DIGITS], 16)


class EnvCopy(NinjaEnv):
    """The env that a `Mirror` hands out. It has no game until somebody asks for one."""

    _first_copy: Callable[[], Game]
    _real_masks: Callable[[], Any]

    @cached_property
    def game(self) -> Game:  # type: ignore[override]
        return self._first_copy()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """It truncates by itself, since a `TimeLimit` would add up all the branches of a search."""
        obs, reward, terminated, _, info = super().step(action)
        return obs, reward, terminated, 0 < self.step_limit <= self.game.steps, info

    def action_masks(self) -> Any:
        return super().action_masks() if "game" in vars(self) else self._real_masks()

    def __getstate__(self) -> dict[str, Any]:
        state = {"game": self.game, **super().__getstate__()}
        return {k: x for k, x in state.items() if k not in ("_first_copy", "_real_masks")}


class Mirror:
    """Keeps a copy of an env up to date, from the first time that its game is looked at.

    The copy's game, level and pieces stay the same objects, since an agent may hold on to them.
    """

    def __init__(self, env: gym.Env[Any, Any]) -> None:
        self._real = real = ninja_env_of(env)
        self._seed = 0
        self._pairs: dict[int, tuple[Any, Any]] = {}
        self.env = EnvCopy.__new__(EnvCopy)
        vars(self.env).update(
            {k: x for k, x in real.__getstate__().items() if k not in _NOT_SHARED},
            _spec=env.spec,
            observation_space=env.observation_space,
            render_mode=None if real.render_mode == "human" else real.render_mode,
            # A bound method would lead anything that inspects the copy to the real env.
            _first_copy=lambda: self._refresh(clone(real.game)),
            _real_masks=lambda: real.action_masks(),  # noqa: PLW0108
        )

    def begin(self, seed: int) -> int:
        """Start an episode, and return the seed that the user's code may know."""
        self._seed = hidden_seed(seed)
        gym.Env.reset(self.env, seed=self._seed)
        self.update()
        return self._seed

    def update(self) -> None:
        """Undo whatever was done to the copy, and bring it to the present step."""
        if "game" in vars(self.env):
            self._refresh(self.env.game)

    def _refresh(self, twin: Game) -> Game:
        game, pairs = self._real.game, self._pairs
        level: Any = game.dungeon if game.started else None
        if id(level) not in pairs:
            kept = [pair for pair in pairs.values() if level and pair[0] is level.player]
            # Copies usually share these, so a change to one would reach the real game.
            kept += [(each, copy.copy(each)) for each in (game.rules, game.ledger.table, game.pool)]
            self._pairs = pairs = {id(pair[0]): pair for pair in kept}
        seed = restored_seed(self._seed << _STEP_BITS | int(game.steps) % 2**_STEP_BITS)
        copies = copy_in_place([(game, twin), *pairs.values()], Dice(seed))
        twin.reseed(seed)
        if level is not None:
            pieces = (*level.creatures, *level.loose, *level.tiles.values())
            for each in (level, level.grid, level.known, *pieces):
                pairs[id(each)] = each, copies[id(each)]
        return twin


class MirroredAgent(Agent):
    """A user's agent, built on a `Mirror` of the env that it plays."""

    def __init__(self, env: Any, build: Callable[[Any], Agent]) -> None:
        super().__init__(env)
        self._mirror = Mirror(env)
        self._shared = shared_state(type(ninja_env_of(env).game))
        self._agent = agent = build(self._mirror.env)
        vars(self).update(transcript=agent.transcript, close=agent.close, appraise=agent.appraise)

    def seed(self, seed: int) -> None:
        self._agent.seed(self._mirror.begin(seed))

    def predict(self, *args: Any, **keywords: Any) -> Prediction:
        self._mirror.update()
        before = self._shared.fingerprint()
        prediction = self._agent.predict(*args, **keywords)
        if "game" in vars(self._mirror.env) and (changed := self._shared.changed_since(before)):
            raise SettingError(
                f"{changed[0]} changed while the agent chose, and the real episode shares it. "
                f"{KEEP_IN_ATTRIBUTES}"
            )
        return prediction
