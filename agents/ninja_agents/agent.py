"""The base class of agents, their access to envs, and what makes their play repeat exactly."""

from __future__ import annotations

import os
import random
import secrets
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from importlib.machinery import ModuleSpec, PathFinder
from traceback import walk_stack
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from ninja_agents.trust import is_library_file
from ninja_env.engine import SettingError, brief
from ninja_env.envs import masks_of

Prediction = tuple[NDArray[np.int64], Any]

# Within `known_generators`, each unseeded NumPy generator starts from this, and so do Gymnasium's
# envs and spaces.
_ENTROPY = random.Random()
_KNOWN_IN: list[int] = []  # The process of each such block. Those of two threads may overlap.


class Appraisal(NamedTuple):
    """A trained agent's action probabilities and value estimate for one observation."""

    probabilities: NDArray[np.float32]
    value: float


class Agent:
    """An agent with Stable-Baselines3's ``predict`` method, for one env or a vector env.

    Attributes:
        privileged: Whether it reads the whole map from the env, not only the observation.
        reads_masks: False if it never asks its env for action masks.
        spec: What `load` built it from, so that an evaluation can build it for its own env.
    """

    privileged = False
    reads_masks = True
    spec: Any = None

    def __init__(self, env: Any) -> None:
        self.env = env
        self.rng = np.random.default_rng()

    def seed(self, seed: int) -> None:
        """Seed the agent's own random choices."""
        self.rng = np.random.default_rng(seed)

    def predict(
        self,
        obs: Any,
        state: Any = None,
        episode_start: NDArray[np.bool_] | None = None,
        deterministic: bool = False,
        action_masks: NDArray[np.bool_] | None = None,
    ) -> Prediction:
        """Return the action for an observation or for each in a batch, and the recurrent state.

        Without ``action_masks``, an agent that uses masks asks its env for them.
        """
        actions, state = self.act(obs, state, episode_start, deterministic, action_masks)
        batch = np.asarray(actions, np.int64)
        return batch if self.is_batch(obs) else batch.reshape(()), state

    def act(self, obs: Any, state: Any, starts: Any, greedy: bool, masks: Any) -> tuple[Any, Any]:
        """Like `predict`, but list an action for each env, even if there is only one."""
        raise NotImplementedError

    def transcript(self) -> Sequence[Mapping[str, Any]]:
        """Return what a language model was asked and replied in this episode, step by step."""
        return ()

    def close(self) -> None:
        """Stop any process that the agent has started."""

    def appraise(self, obs: Any, state: Any = None) -> Appraisal | None:
        """Return the action probabilities and value, or ``None`` if the agent has none."""
        return None

    def action_masks(self, given: Any = None) -> NDArray[np.bool_]:
        """Return the given masks, or else the env's, with one row for each env."""
        if given is not None:
            return np.atleast_2d(np.asarray(given, np.bool_))
        if isinstance(self.env, gym.Env):
            return np.atleast_2d(self.env.get_wrapper_attr("action_masks")())
        games, maps = each_env(self.env, "game"), self._action_maps
        if all(each.is_identity for each in maps):
            return masks_of(games)
        return np.concatenate([x.masks(masks_of([y])) for x, y in zip(maps, games, strict=True)])

    def is_batch(self, obs: Any) -> bool:
        """Whether ``obs`` is a batch. SB3's ``evaluate_policy`` batches even a single env."""
        key, axes = self._single_shape
        return bool(getattr(obs[key] if isinstance(obs, dict) and key else obs, "ndim", 0) > axes)

    @cached_property
    def _action_maps(self) -> list[Any]:
        return each_env(self.env, "action_map")

    @cached_property
    def _single_shape(self) -> tuple[str | None, int]:
        """The key of one part of an observation, and its number of axes when not batched.

        For a vector env the number is -1, so that every observation counts as a batch.
        """
        if not isinstance(self.env, gym.Env):
            return None, -1
        space: Any = self.env.observation_space
        key = next(iter(space)) if isinstance(space, gym.spaces.Dict) else None
        return key, len((space if key is None else space[key]).shape or ())


def each_env(env: Any, attribute: str) -> list[Any]:
    """Return an attribute of each `NinjaEnv` in a single env, or a Gymnasium or SB3 vector env."""
    if isinstance(env, gym.Env):
        return [getattr(env.unwrapped, attribute)]
    if not hasattr(env, "unwrapped"):
        raise SettingError(f"env={brief(env)}: pass an env, such as gym.make returns.")
    return list(env.unwrapped.get_attr(attribute))


def spaces_of(env: Any) -> tuple[Any, Any]:
    """Return the observation and action spaces of one env, as its outermost wrapper has them."""
    if isinstance(env, gym.vector.VectorEnv):
        return env.single_observation_space, env.single_action_space
    return env.observation_space, env.action_space


def refuse_tuple(obs: Any) -> None:
    """Explain the slip of passing all that ``reset`` or ``step`` returned."""
    if isinstance(obs, tuple):
        raise SettingError(
            "This agent got a tuple: pass only obs. reset() returns (obs, info), and step() "
            "returns (obs, reward, terminated, truncated, info)."
        )


class GeneratorStates(NamedTuple):
    """Where the generators stand. Unpickling it does not import torch."""

    python: Any
    entropy: Any
    bit_generator: Any  # Its class, since a user may have replaced NumPy's global one
    numpy: Any
    torch: bytes | int  # Its state or a seed

    @classmethod
    def now(cls) -> GeneratorStates:
        torch = sys.modules.get("torch")
        of_torch = _TorchSeeder.due if torch is None else torch.get_rng_state().numpy().tobytes()
        of_numpy = type(get_bit_generator()), np.random.get_state(legacy=False)
        return cls(random.getstate(), _ENTROPY.getstate(), *of_numpy, of_torch)

    def restore(self) -> None:
        random.setstate(self.python)
        _ENTROPY.setstate(self.entropy)
        if type(get_bit_generator()) is not self.bit_generator:
            set_bit_generator(self.bit_generator(0))
        np.random.set_state(self.numpy)
        _TorchSeeder.set(self.torch)


def seed_generators(seed: int) -> None:
    """Seed the global random generators, which a user's code is likely to use."""
    random.seed(seed)
    _ENTROPY.seed(seed)
    np.random.seed(seed % 2**32)
    _TorchSeeder.set(seed % 2**32)


@contextmanager
def known_generators() -> Iterator[None]:
    """Within the block, `GeneratorStates` also decides what new generators will draw."""
    with ExitStack() as stack:
        if os.getpid() not in _KNOWN_IN:
            _ENTROPY.seed()
            _TorchSeeder.due = secrets.randbits(32)
        if "torch" not in sys.modules:  # An agent may be the first to import it.
            sys.meta_path.insert(0, seeder := _TorchSeeder())
            stack.callback(sys.meta_path.remove, seeder)
        vars(np.random.bit_generator)["randbits"] = _entropy
        _KNOWN_IN.append(os.getpid())
        stack.callback(_KNOWN_IN.remove, os.getpid())
        yield


@contextmanager
def fixed_generators(start: GeneratorStates | None = None) -> Iterator[None]:
    """Make a block draw the same numbers each time, and then put the caller's generators back."""
    with known_generators(), ExitStack() as stack:
        stack.callback(GeneratorStates.now().restore)
        stack.callback(set_bit_generator, get_bit_generator())
        set_bit_generator(np.random.MT19937(0))
        if (torch := sys.modules.get("torch")) is not None and torch.cuda.is_initialized():
            stack.callback(torch.cuda.set_rng_state_all, torch.cuda.get_rng_state_all())
        seed_generators(0)
        if start is not None:
            start.restore()
        yield


def _entropy(bits: int) -> int:
    """A forked process gets real entropy, or a learner's envs would all play the same levels."""
    if os.getpid() not in _KNOWN_IN:
        return secrets.randbits(bits)
    frames = (frame for frame, _ in walk_stack(None) if frame.f_code.co_name == "<module>")
    scope = next((frame.f_globals for frame in frames), {})
    if scope.get("__name__") == "__main__" or not is_library_file(scope.get("__file__", "")):
        return _ENTROPY.getrandbits(bits)
    # A library is imported only once, so what it draws then must not shift an agent's draws.
    apart = random.Random(f"{scope['__name__']} {_ENTROPY.getstate()}")
    return int(scope.setdefault("__entropy__", apart).getrandbits(bits))


class _TorchSeeder:
    """Seeds torch as soon as it is imported, which is too slow to do for every agent."""

    due: bytes | int = 0

    @classmethod
    def set(cls, state: bytes | int) -> None:
        """Give torch a state or a seed, now or when it is imported."""
        if (torch := sys.modules.get("torch")) is None:
            cls.due = state
        elif isinstance(state, int):
            torch.manual_seed(state)
        else:
            torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name) if name == "torch" else None
        if spec is not None and spec.loader is not None:
            run = spec.loader.exec_module
            spec.loader.exec_module = lambda torch: (run(torch), self.set(self.due))
        return spec  # type: ignore[no-any-return]


@contextmanager
def limited_threads(
    for_torch: int = 1, pools: ThreadpoolController | None = None
) -> Iterator[None]:
    """Fix the threads, because threaded sums round differently and could change an action.

    Args:
        pools: Saves finding them again, which takes longer than a step.
    """
    with ExitStack() as stack:
        if (torch := sys.modules.get("torch")) is not None:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(for_torch)
        # NumPy's idle threads would spin on the cores that torch needs.
        stack.enter_context((pools or ThreadpoolController()).limit(limits=1, user_api="blas"))
        yield


def joined(batches: Sequence[Any], join: Any = np.concatenate) -> Any:
    """Join some arrays, or the matching arrays of some dicts."""
    if isinstance(batches[0], dict):
        return {key: joined([batch[key] for batch in batches], join) for key in batches[0]}
    return join(batches)
