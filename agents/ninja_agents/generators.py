"""The global random generators, and what makes a user's code draw the same numbers each time."""

from __future__ import annotations

import os
import random
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ninja_agents.trust import users_files

# Within `known_generators`, each unseeded NumPy generator starts from this, and so do Gymnasium's
# envs and spaces.
_ENTROPY = random.Random()
_KNOWN_IN: list[int] = []  # The process of each such block. Those of two threads may overlap.


class GeneratorStates(NamedTuple):
    """Where the generators stand. Unpickling it does not import torch."""

    python: Any
    entropy: Any
    bit_generator: Any  # Its class, since a user may have replaced NumPy's global one
    numpy: Any
    torch: Any  # A seed, or its state as bytes or as a tensor, which a trace forbids us to read

    @classmethod
    def now(cls) -> GeneratorStates:
        of_numpy = type(get_bit_generator()), np.random.get_state(legacy=False)
        return cls(random.getstate(), _ENTROPY.getstate(), *of_numpy, _TorchState.get())

    def restore(self) -> None:
        random.setstate(self.python)
        _ENTROPY.setstate(self.entropy)
        if type(get_bit_generator()) is not self.bit_generator:
            set_bit_generator(self.bit_generator(0))
        np.random.set_state(self.numpy)
        _TorchState.set(self.torch)

    def __reduce__(self) -> tuple[Any, ...]:
        torch = self.torch.numpy().tobytes() if hasattr(self.torch, "numpy") else self.torch
        return GeneratorStates, (*self[:-1], torch)


def seed_generators(seed: int) -> None:
    """Seed the global random generators, which a user's code is likely to use."""
    random.seed(seed)
    _ENTROPY.seed(seed)
    np.random.seed(seed % 2**32)
    _TorchState.set(seed % 2**32)


@contextmanager
def known_generators() -> Iterator[None]:
    """Within the block, `GeneratorStates` also decides what new generators will draw."""
    if (process := os.getpid()) not in _KNOWN_IN:
        _ENTROPY.seed()
        _TorchState.due = secrets.randbits(32)
    if _LIBRARY_FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _LIBRARY_FINDER)
    vars(np.random.bit_generator)["randbits"] = _entropy
    _KNOWN_IN.append(process)
    try:
        yield
    finally:
        _KNOWN_IN.remove(process)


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
    return _ENTROPY.getrandbits(bits) if os.getpid() in _KNOWN_IN else secrets.randbits(bits)


class _TorchState:
    """Keeps torch's state until it is imported, which is too slow to do for every agent."""

    due: bytes | int = 0

    @staticmethod
    def _torch() -> Any:
        torch = sys.modules.get("torch")
        return torch if hasattr(torch, "get_rng_state") else None  # Its import may have just begun.

    @classmethod
    def get(cls) -> Any:
        return cls.due if (torch := cls._torch()) is None else torch.get_rng_state()

    @classmethod
    def set(cls, state: Any) -> None:
        if (torch := cls._torch()) is None:
            cls.due = state
        elif isinstance(state, int):
            torch.manual_seed(state)
        elif isinstance(state, bytes):
            torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))
        else:
            torch.set_rng_state(state)


class _LibraryFinder:
    """Undoes what a library draws as it is imported, which only the first agent would notice."""

    def __init__(self) -> None:
        self._importing: list[ModuleType] = []

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # Torch is seeded at once, since the library that imports it may go on to draw from it.
        if os.getpid() not in _KNOWN_IN or (self._importing and name != "torch"):
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        is_source = spec and type(spec.loader) is SourceFileLoader
        if is_source and (name == "torch" or not users_files([spec.loader.path])):
            vars(spec.loader)["exec_module"] = partial(self._run, spec.loader)
        return spec  # type: ignore[no-any-return]

    def _run(self, loader: Any, module: ModuleType) -> None:
        vars(loader).pop("exec_module", None)
        before = GeneratorStates.now()
        self._importing.append(module)
        try:
            loader.exec_module(module)
        finally:
            self._importing.remove(module)
            before.restore()


_LIBRARY_FINDER = _LibraryFinder()
