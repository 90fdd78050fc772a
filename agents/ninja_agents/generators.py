"""The global random generators, and what makes a user's code draw the same numbers each time."""

from __future__ import annotations

import ast
import os
import pickle
import random
import secrets
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache, partial
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.random.mtrand import get_bit_generator, set_bit_generator

from ninja_agents.trust import files_installed_in, is_library_file

# Within `known_generators`, each unseeded NumPy generator starts from this, and so do Gymnasium's
# envs and spaces.
_ENTROPY = random.Random()
_KNOWN_IN: list[int] = []  # The process of each such block. Those of two threads may overlap.
_files_installed_in = cache(files_installed_in)


class GeneratorStates(NamedTuple):
    """Where the generators stand. Unpickling it does not import torch."""

    python: Any
    entropy: Any
    bit_generator: Any  # Its class, since a user may have replaced NumPy's global one
    numpy: Any
    torch: bytes | int  # Its state or a seed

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

    def is_current(self) -> bool:
        """Whether nothing has been drawn since."""
        now = self.now()
        return (now.python, now.entropy) == (self.python, self.entropy) and (
            pickle.dumps(now.numpy) == pickle.dumps(self.numpy)
            and now.torch == _TorchState.like_the_current(self.torch)
        )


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
    if IMPORTS not in sys.meta_path:
        sys.meta_path.insert(0, IMPORTS)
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
    def get(cls) -> bytes | int:
        return cls.due if (x := cls._torch()) is None else x.get_rng_state().numpy().tobytes()

    @classmethod
    def set(cls, state: bytes | int) -> None:
        if (torch := cls._torch()) is None:
            cls.due = state
        elif isinstance(state, int):
            torch.manual_seed(state)
        else:
            torch.set_rng_state(torch.frombuffer(bytearray(state), dtype=torch.uint8))

    @classmethod
    def like_the_current(cls, state: bytes | int) -> bytes | int:
        """Turn a seed into its state, if torch has been imported since."""
        if (torch := cls._torch()) is None or isinstance(state, bytes):
            return state
        return bytes(torch.Generator().manual_seed(state).get_state().numpy())


class _ImportWatcher:
    """A module runs only once, so what it draws would fall to the first agent that imports it.

    What a library draws is therefore undone, and a user's modules that draw are noted.

    Attributes:
        drawing: The top-level names of those modules.
    """

    def __init__(self) -> None:
        self.drawing: set[str] = set()
        self._libraries: list[str] = []  # Those that are being imported

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        # Torch is seeded at once, since the library that imports it may go on to draw from it.
        if os.getpid() not in _KNOWN_IN or (self._libraries and name != "torch"):
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        specs = (each.find_spec(name, path, target) for each in later if hasattr(each, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec and type(spec.loader) is SourceFileLoader:
            vars(spec.loader)["exec_module"] = partial(self._run, spec.loader)
        return spec  # type: ignore[no-any-return]

    def _run(self, loader: Any, module: ModuleType) -> None:
        vars(loader).pop("exec_module", None)
        file, before = loader.path, GeneratorStates.now()
        is_library = is_library_file(file) or Path(file).resolve() in _files_installed_in(*sys.path)
        if is_library:
            self._libraries.append(file)
        try:
            loader.exec_module(module)
        except BaseException as error:
            # Python hides its own frames of an import only if ours is not among them.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            raise
        finally:
            if is_library:
                self._libraries.remove(file)
                before.restore()
        if not is_library and (not before.is_current() or self._may_draw(Path(file))):
            self.drawing.add(loader.name.partition(".")[0])

    def _may_draw(self, file: Path) -> bool:
        """Whether it imports a module that drew, or sets a seed, which may be the one in force."""
        for statement in (tree := ast.parse(file.read_bytes())).body:
            match statement:
                case ast.Expr(ast.Call(function)) if "seed" in ast.unparse(function):
                    return True
        return not self.drawing.isdisjoint(imported_by(tree))


def imported_by(tree: ast.AST) -> Iterator[str]:
    """Yield the top-level modules that some code imports."""
    for node in ast.walk(tree):
        match node:
            case ast.Import(names):
                yield from (each.name.partition(".")[0] for each in names)
            case ast.ImportFrom(module=str(module), level=0):
                yield module.partition(".")[0]


IMPORTS = _ImportWatcher()
