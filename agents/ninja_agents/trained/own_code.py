"""A user's wrappers, network and callbacks as names and plain arguments, and their state."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import partial
from pathlib import PurePath
from types import FunctionType
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.trust import Trust, code_name, is_gymnasiums
from ninja_env.engine import Game, SettingError, brief
from ninja_env.files import fingerprint_of
from ninja_env.processes import dumps_by_name

UNKNOWN = "<not recorded>"
"""The name of code that a run of ninja-env 0.2.0 had."""

_LONGEST_LIST = 1_000_000
_DEEPEST = 6
_SCALARS = (bool, int, float, str, type(None))
# What Gymnasium and SB3 keep in every wrapper and callback.
_PLUMBING = {
    *("_action_space", "_observation_space", "_metadata", "_cached_spec", "_saved_kwargs"),
    *("model", "locals", "globals", "parent", "verbose", "eval_env", "callback", "callbacks"),
    "callback_on_new_best",
}
# A callback's counters, and where it saves, which differs for each seed of a method
_NO_SETTING = re.compile(r"n_calls|num_timesteps|.*(path|dir|folder|file|prefix)")


@dataclass(frozen=True)
class Call:
    """A class or a function by its name, with its arguments as `plain` gives them.

    A name with ``<`` in it cannot be imported. Its ``keywords`` then only tell it from others.
    """

    name: str
    args: list[Any] = field(default_factory=list)
    keywords: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, code: Any, /, *args: Any, **keywords: Any) -> Call:
        """Describe a class, a function, a partial one, or an object such as a callback."""
        if isinstance(code, partial):
            return cls.of(code.func, *code.args, **code.keywords)
        if isinstance(code, type | FunctionType):
            name = code_name(code)
            keywords |= _captured_by(code) if "<" in name else {}
        else:
            name = f"{code_name(type(code))} <object>"
            state = state_of(code, functions=True).items()
            keywords = {k: x for k, x in state if not _NO_SETTING.fullmatch(k)}
        return cls(name, [*map(plain, args)], {key: plain(x) for key, x in keywords.items()})

    @property
    def short_name(self) -> str:
        return self.name.rpartition(":")[2].rpartition(".")[2].removesuffix(" <object>")

    @property
    def modules(self) -> set[str]:
        """The top-level module of its code and of any in its arguments, unless Gymnasium's."""
        inner = (Call(**each["code"]) for each in _tables_in(self._arguments, "code"))
        where = self.name.partition(":")[0]
        top = "__main__" if where.endswith(".py") else where.partition(".")[0]
        own = set() if is_gymnasiums(self.name) else {top}
        return own.union(*(call.modules for call in inner))

    @property
    def is_whole(self) -> bool:
        """Whether its name and its arguments are enough to make it again."""
        return "<" not in self.name and not _tables_in(self._arguments, "other")

    @property
    def outline(self) -> str:
        """All but what differs when the same code is in another file, or on another Python."""
        arguments = json.dumps([self.args, self.keywords], sort_keys=True)
        return self.short_name + re.sub(r'"bytecode": "\w+"|[\w.]+:([\w<>]+\.)*', "", arguments)

    @property
    def _arguments(self) -> list[Any]:
        return [*self.args, *self.keywords.values()]

    def found(self, trust: Trust) -> Any:
        """Return the class or the function, with its arguments bound after the first."""
        if not self.is_whole:
            raise SettingError(f"{trust.file} needs {self}, which its name cannot bring back.")
        args = [revived(each, trust) for each in self.args]
        keywords = {key: revived(each, trust) for key, each in self.keywords.items()}
        code = trust.find(self.name)
        return partial(code, *args, **keywords) if args or keywords else code

    def __str__(self) -> str:
        listed = [*map(brief, self.args), *(f"{k}={brief(x)}" for k, x in self.keywords.items())]
        return f"{self.short_name}({', '.join(listed)})" if listed else self.short_name


def plain(value: Any, depth: int = 0) -> Any:
    """Return a value as JSON can hold it. A dict has one key, which says what it stands for."""
    inner = partial(plain, depth=depth + 1)
    if isinstance(value, np.generic) and value.dtype.kind in "biuf":
        return value.item()
    if type(value) in _SCALARS:
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in "biuf" and value.size <= _LONGEST_LIST:
        return {"array": [value.tolist(), value.dtype.name]}
    if isinstance(value, np.dtype) or (isinstance(value, type) and issubclass(value, np.generic)):
        return {"dtype": np.dtype(value).name}
    if depth < _DEEPEST and type(value) in (list, tuple) and len(value) <= _LONGEST_LIST:
        return [*map(inner, value)] if type(value) is list else {"tuple": [*map(inner, value)]}
    if depth < _DEEPEST and type(value) is dict:
        return {"dict": [[inner(key), inner(each)] for key, each in value.items()]}
    if isinstance(value, type | FunctionType | partial):
        call = Call.of(value)
        return {"code" if call.is_whole else "other": asdict(call)}
    if isinstance(value, set | frozenset):
        return {"other": sorted(map(str, value))}
    if is_dataclass(value) or isinstance(value, PurePath):
        return {"other": re.sub(r" at 0x\w+", "", repr(value))}
    # These cannot make the object again, but they tell it from another.
    fields = {name: x for name, x in state_of(value).items() if type(x) in _SCALARS}
    return {"other": f"{getattr(value, '__name__', type(value).__name__)}{fields or ''}"}


def revived(value: Any, trust: Trust | None) -> Any:
    """The reverse of `plain`, for a value with no ``other`` in it."""
    match value:
        case list():
            return [revived(each, trust) for each in value]
        case {"array": [entries, dtype]}:
            return np.array(entries, dtype)
        case {"dtype": name}:
            return np.dtype(name).type
        case {"tuple": entries}:
            return tuple(revived(entries, trust))
        case {"dict": pairs}:
            return dict(revived(pairs, trust))
        case {"code": call} if trust is not None:
            return Call(**call).found(trust)
    return value


def is_data(value: Any) -> bool:
    """Whether a `plain` value holds only numbers, text, arrays and containers of those."""
    return not (_tables_in(value, "code") or _tables_in(value, "other"))


def _tables_in(value: Any, key: str) -> list[Any]:
    """Return the parts of a plain value that stand for one kind of thing."""
    if isinstance(value, dict) and key in value:
        return [value]
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return [table for part in parts for table in _tables_in(part, key)]


def _captured_by(code: Any) -> dict[str, Any]:
    """Return what tells one lambda from another: its code, and the numbers that it uses."""
    if isinstance(code, type):
        return {}
    try:
        variables = inspect.getclosurevars(code)
        used = {**variables.globals, **variables.nonlocals}
    except ValueError:  # A variable is not set yet.
        used = {}
    numbers = (*code.__code__.co_consts, *(code.__defaults__ or ()))
    return {
        **{name: each for name, each in used.items() if type(each) in _SCALARS},
        "constants": [each for each in numbers if type(each) in (int, float)],
        "bytecode": fingerprint_of(code.__code__.co_code, *map(str.encode, code.__code__.co_names)),
    }


def callbacks_in(callback: Any) -> list[Any]:
    """Return a user's callbacks, with all that they hold in place of the lists."""
    listed = callback if isinstance(callback, list) else getattr(callback, "callbacks", None)
    if listed is not None or callback is None:
        return [each for one in listed or () for each in callbacks_in(one)]
    held = [getattr(callback, name, None) for name in ("callback", "callback_on_new_best")]
    return [callback, *callbacks_in(held)]


def state_of(thing: Any, functions: bool = False) -> dict[str, Any]:
    """Return the attributes of a wrapper or a callback, without its links to the env."""
    return {
        name: value
        for name, value in getattr(thing, "__dict__", {}).items()
        if not (name in _PLUMBING or isinstance(value, gym.Env | Game))
        and (functions or not inspect.isroutine(value))
    }


def digests_of(thing: Any) -> dict[str, str | None]:
    """Return a hash of each attribute, or ``None`` for one that cannot be pickled."""
    digests: dict[str, str | None] = {}
    for name, value in state_of(thing).items():
        try:
            is_simple = type(value) in _SCALARS
            digests[name] = repr(value) if is_simple else fingerprint_of(dumps_by_name(value))
        except Exception:  # A user's object may raise anything.
            digests[name] = None
    return digests


def changes_in(thing: Any, initial: Mapping[str, str | None]) -> dict[str, Any]:
    """Return the attributes that may have changed. The others are settings, which users state."""
    return {
        name: vars(thing)[name]
        for name, digest in digests_of(thing).items()
        if digest is None or digest != initial.get(name)
    }
