"""Recording the wrappers that a run is trained with, and playing through them afterwards."""

from __future__ import annotations

import inspect
import math
import random
import sys
import threading
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from enum import Enum
from queue import SimpleQueue
from types import FrameType
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np

from ninja_agents.agent import Agent, each_env
from ninja_agents.generators import seed_generators
from ninja_agents.mirror import Mirror, hidden_seed
from ninja_agents.trained.own_code import (
    UNKNOWN,
    Call,
    changes_in,
    is_data,
    plain,
    revived,
    state_of,
)
from ninja_env.engine import Copyable, Game, SettingError, brief, clone
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, NinjaEnv, ninja_env_of

Env: TypeAlias = gym.Env[Any, Any]
Wrapper: TypeAlias = Callable[[Env], Env]
Statistics: TypeAlias = Mapping[str, Any]
"""What the wrappers have gathered, as `plain` values, by paths such as ``Scale 1/rms/mean``."""

_DEEPEST_PART = 8
_LIBRARIES = ("gymnasium.", "stable_baselines3.", "ninja_agents.")
_OF_GYM_MAKE = ("PassiveEnvChecker", "OrderEnforcing", "TimeLimit")
# These leave the observations and the actions alone. A run's rules include its step limit.
_NOT_NEEDED = (*_OF_GYM_MAKE, "Monitor", "GameMonitor", "RecordEpisodeStatistics", "RecordVideo")


@dataclass(frozen=True)
class Wrapping:
    """One wrapper of a run.

    Attributes:
        call: What makes it from an env.
        needed: Whether it can change what the policy sees or does, so that play needs it too.
        layers: What ``call`` makes, if that is a function and not the wrapper's own class.
    """

    call: Call
    needed: bool = True
    layers: list[Call] = field(default_factory=list)

    @property
    def made(self) -> list[Call]:
        return self.layers or [self.call]


def layers_of(env: Env) -> list[Any]:
    """Return the wrappers round an env, innermost first."""
    return [*layers_of(env.env), env] if isinstance(env, gym.Wrapper) else []


def wrapped(env: Env, wrappers: Sequence[Wrapper]) -> Env:
    for wrapper in wrappers:
        env = wrapper(env)
        if not isinstance(env, gym.Env):
            raise SettingError(f"The wrapper {brief(wrapper)} must return a Gymnasium env.")
    return env


def record_wrappings(
    make: Callable[[], Env], maker: Any = None, needed: Sequence[bool] = ()
) -> tuple[Env, list[Wrapping]]:
    """Call ``make``, and describe the wrappers that it builds. ``maker`` is the user's code in it.

    A class with plain arguments can be built again whatever made it, even a lambda. So the name of
    the maker is kept only where that fails. ``needed`` is `needed_in` the finished env.
    """
    calls: dict[int, Call] = {}
    built: dict[int, tuple[Any, dict[str, Any]]] = {}  # Holding each keeps its id its own.

    def notice(frame: FrameType, event: str, _result: Any) -> None:
        code = frame.f_code
        layer = frame.f_locals.get(code.co_varnames[0]) if code.co_name == "__init__" else None
        if isinstance(layer, gym.Wrapper) and event == "call":
            calls.setdefault(id(layer), _constructor_call(layer, frame))
        elif isinstance(layer, gym.Wrapper) and event == "return":
            built[id(layer)] = layer, state_of(layer, functions=True)

    def watched() -> Env:
        sys.setprofile(notice)  # In a thread of its own, this displaces no profiler of the user's.
        return make()

    with ThreadPoolExecutor(1) as thread:
        env = thread.submit(watched).result()
    wrappings = []
    for layer, is_needed in zip(layers_of(env), needed or needed_in(env), strict=False):
        if id(layer) not in calls:
            continue
        call, then = calls[id(layer)], built[id(layer)][1]
        if later := {k: x for k, x in state_of(layer, True).items() if x is not then.get(k)}:
            call = Call(f"{call.name} <changed>", [], Call.of(type(layer), **later).keywords)
        if maker is not None or type(layer).__name__ not in _OF_GYM_MAKE:
            wrappings.append(Wrapping(call, is_needed))
    unnamed = [each for each in wrappings if not each.call.is_whole]
    if maker is None or (wrappings and not unnamed):
        return env, wrappings
    if wrappings and not (Call.of(maker).is_whole or any(each.needed for each in unnamed)):
        return env, wrappings  # They are enough for play.
    is_needed = any(each.needed for each in wrappings) or not wrappings
    return env, [Wrapping(Call.of(maker), is_needed, [each.call for each in wrappings])]


def _constructor_call(layer: Any, frame: FrameType) -> Call:
    names, rest, more, values = inspect.getargvalues(frame)
    keywords = {name: values[name] for name in names[1:]} | (values[more] if more else {})
    keywords = {name: each for name, each in keywords.items() if not isinstance(each, gym.Env)}
    # Arguments that follow the env by position cannot be bound beforehand.
    unnamed = [each for each in (values[rest] if rest else ()) if not isinstance(each, gym.Env)]
    call = Call.of(type(layer), *unnamed, **keywords)
    return Call(f"{call.name} <unnamed>", call.args, call.keywords) if unnamed else call


def needed_in(env: Env) -> list[bool]:
    """Return whether play needs each wrapper. It needs the rewards if one further out sees them."""
    needed, sees_rewards = list[bool](), False
    usual_steps = gym.Wrapper.step, gym.ObservationWrapper.step, gym.ActionWrapper.step
    for kind in [layer.__class__ for layer in reversed(layers_of(env))]:
        is_users = not kind.__module__.startswith(_LIBRARIES)
        only_pays = (kind.step, kind.reset) == (gym.RewardWrapper.step, gym.Wrapper.reset)
        if only_pays or kind is gym.wrappers.NormalizeReward:
            needed.insert(0, sees_rewards)
        else:
            needed.insert(0, is_users or kind.__name__ not in _NOT_NEEDED)
            sees_rewards |= is_users and kind.step not in usual_steps
    return needed


def statistics_of(env: Env, initial: Sequence[Mapping[str, str | None]]) -> Statistics:
    """Return what an env's wrappers have gathered, given the `digests_of` each when it was new."""
    layers = zip(_by_name(env).items(), initial, needed_in(env), strict=False)
    return {
        path: numbers
        for (name, layer), digests, is_needed in layers
        for attribute, value in (changes_in(layer, digests) if is_needed else {}).items()
        for path, numbers in _numbers_in(value, f"{name}/{attribute}")
    }


def _by_name(env: Env) -> dict[str, Any]:
    names = [type(layer).__name__ for layer in layers_of(env)]
    numbered = (f"{name} {names[: place + 1].count(name)}" for place, name in enumerate(names))
    return dict(zip(numbered, layers_of(env), strict=True))


def _numbers_in(thing: Any, path: str) -> Iterator[tuple[str, Any]]:
    value = thing.numpy(force=True) if hasattr(thing, "requires_grad") else thing
    value = dict(value) if isinstance(value, dict) else value
    if is_data(numbers := plain(list(value) if isinstance(value, set | deque) else value)):
        yield path, numbers
    elif path.count("/") < _DEEPEST_PART and not isinstance(thing, Copyable | Enum | type | tuple):
        for key, part in _parts_of(thing).items():
            yield from _numbers_in(part, f"{path}/{key}") if type(key) in (str, int) else ()


def _parts_of(thing: Any) -> dict[Any, Any]:
    if isinstance(thing, list):
        return dict(enumerate(thing))
    return thing if isinstance(thing, dict) else state_of(thing)


def restore_statistics(env: Env, statistics: Statistics) -> None:
    for path, numbers in statistics.items():
        *keys, last = path.split("/")
        owner: Any = _by_name(env)
        value = revived(numbers, None)
        for key in keys:
            owner = {str(name): part for name, part in _parts_of(owner).items()}.get(key)
        place, now = next((x for x in _parts_of(owner).items() if str(x[0]) == last), (last, None))
        if owner is None or (isinstance(owner, list) and now is None):
            lack = f"{keys[0]} starts without its {keys[1]}"
            warnings.warn(f"{lack}, since its __init__ does not make it.", stacklevel=1)
        elif isinstance(now, dict | set | deque) and isinstance(value, dict | list):
            now.clear()
            (now.extend if isinstance(now, deque) else now.update)(value)
        elif now is not None and hasattr(now, "requires_grad"):
            now.data = now.new_tensor(value)
        else:
            parts: Any = owner if isinstance(owner, dict | list) else vars(owner)
            parts[place] = value


def has_wrappers(env: Any, wrappings: Sequence[Wrapping]) -> bool:
    """Whether the user has put a run's wrappers round an env already. Only some are refused."""
    if isinstance(env, gym.Env):
        there = [type(layer).__name__ for layer in layers_of(env)]
    else:
        there = [x.name for x in getattr(each_env(env, "spec")[0], "additional_wrappers", ())]
    there = [name for name in there if name not in _NOT_NEEDED]
    wanted = [call.short_name.partition(" ")[0] for each in wrappings for call in each.made]
    if any(each.call.name == UNKNOWN for each in wrappings):
        return bool(there)
    missing = [name for name in wanted if name not in (*there, *_NOT_NEEDED)]
    if missing and not (isinstance(env, gym.Env) and set(there).isdisjoint(wanted)):
        raise SettingError(
            f"This agent was trained with the wrappers {', '.join(wanted)}, and the env lacks "
            f"{missing[0]}: give it all of them, or pass a single env with none."
        )
    return not missing


class WrappedAgent(Agent):
    """Plays an env that lacks a run's wrappers, by putting them between that env and the policy.

    The env thus gets real actions and pays its own rewards. A wrapper expects to step the env
    itself, so each episode runs in a thread, which waits at every step for the next `predict`.
    """

    def __init__(
        self, env: Env, wrap: Wrapper, build: Callable[[Env], Agent], rewards: Mapping[str, float]
    ) -> None:
        super().__init__(env)
        self._wrap = wrap
        self._payer: Game | None = None  # It plays along, and pays the rewards of training.
        self._mirror: Mirror | None = None
        if isinstance(inner := env.unwrapped, NinjaEnv):
            self._mirror = Mirror(env)
            weights = {term: rewards.get(term, x) for term, x in inner.settings["rewards"].items()}
            keywords = {**inner.settings, "rewards": weights, STEP_LIMIT: NO_LIMIT}
            self._payer = NinjaEnv(inner.preset, **keywords).game
        self._shown = env if self._mirror is None else self._mirror.env
        self._policy = build(wrap(_Relay(self._shown, None)))
        self._seed: int | None = None
        self._relay: _Relay | None = None
        self._action: Any = None

    def seed(self, seed: int) -> None:
        self.close()
        self._seed = hidden_seed(seed)
        seed_generators(self._seed)
        self._policy.seed(seed)

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        is_first = not ninja_env_of(self.env).game.steps if starts is None else starts
        if np.any(is_first) or self._relay is None:
            self.close()
            self._action = None
            if self._payer is not None and self._mirror is not None:
                self._payer.reset(seed := ninja_env_of(self.env).game.seed)
                self._mirror.begin(seed)
            self._relay = _Relay(self._shown, self._seed)
            self._seed, self._end = None, weakref.finalize(self, self._relay.inbox.put, None)
            # New wrappers for each episode keep it from depending on those before.
            self._policy.env = self._wrap(self._relay)
            _seed_generators_in(self._policy.env, self._relay.np_random)
            threading.Thread(target=self._relay.play, args=(self._policy,), daemon=True).start()
        if self.is_batch(obs):
            obs = {key: part[0] for key, part in obs.items()} if isinstance(obs, dict) else obs[0]
        self._relay.inbox.put((obs, greedy, *self._news()))
        self._action = action = self._relay.outbox.get()
        if isinstance(action, BaseException):
            self.close()
            raise action
        return [action], None

    def _news(self) -> tuple[float, dict[str, Any]]:
        """The last step's reward and ``info``. An isolated agent is told neither."""
        if (payer := self._payer) is None or self._mirror is None:
            return math.nan, {}
        self._mirror.update()
        real, reward = ninja_env_of(self.env), math.nan
        if self._action is not None and not payer.over:
            reward = payer.step(real.action_map.to_game[int(self._action)])
        info = real.info_of(real.game)
        info["seed"] = type(info["seed"])(hidden_seed(real.game.seed))
        return reward, clone(info)

    def close(self) -> None:
        if self._relay is not None:
            self._end()
            self._relay = None


class _Relay(gym.Wrapper[Any, Any, Any, Any]):
    """What the wrappers take for the env. It hands each action out, and awaits the observation."""

    np_random: Any = None  # The env's own may not have been seeded.

    def __init__(self, env: Env, seed: int | None) -> None:
        super().__init__(env)
        self.inbox: SimpleQueue[tuple[Any, bool, float, dict[str, Any]] | None] = SimpleQueue()
        self.outbox: SimpleQueue[Any] = SimpleQueue()
        self.np_random = np.random.default_rng(None if seed is None else [seed, 1])

    def play(self, policy: Agent) -> None:
        try:
            self._await_observation()
            (obs, _), state = policy.env.reset(), None
            while True:
                action, state = policy.predict(obs, state, None, self._deterministic)
                obs = policy.env.step(int(action))[0]
                parts = _parts_of(obs).values() or [obs]
                if math.isnan(self._reward) and any(np.isnan(x).any() for x in parts):
                    raise SettingError("Its wrappers need the rewards, so it cannot be isolated.")
        except BaseException as error:
            self.outbox.put(error)

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        return self._obs, self._info

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self.outbox.put(action)
        self._await_observation()
        return self._obs, self._reward, False, False, self._info

    def _await_observation(self) -> None:
        if (message := self.inbox.get()) is None:
            raise GeneratorExit
        self._obs, self._deterministic, self._reward, self._info = message


def _seed_generators_in(env: Env, source: np.random.Generator) -> None:
    for each in (each for layer in layers_of(env) for each in vars(layer).values()):
        if isinstance(each, np.random.Generator) and each is not source:
            each.bit_generator.state = type(each.bit_generator)(source.integers(2**32)).state
        elif isinstance(each, random.Random | np.random.RandomState):
            each.seed(int(source.integers(2**32)))
