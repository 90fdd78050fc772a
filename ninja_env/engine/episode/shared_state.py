"""What a task keeps in classes, globals and closures, where no copy of its game can follow."""

from __future__ import annotations

import dis
import functools
import inspect
import os
import pickle
import sys
from collections.abc import Callable
from enum import Enum
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, Final, final

from ninja_env.engine.runtime.copying import Constant, Copyable
from ninja_env.engine.runtime.source import OUR_PACKAGES

KEEP_IN_ATTRIBUTES: Final = (
    "Keep all state in attributes of the game or of its pieces, and set those afresh in begin()."
)
_UNCHANGING: Final[Any] = (str, int, float, bytes, type(None), Enum, Constant, MappingProxyType)
_CODE: Final[Any] = (FunctionType, type, ModuleType)


@final
class SharedState:
    """A task's own code, and the values outside its game that this code could change.

    Attributes:
        classes: The task's classes, and those that its code names.
        code: Their methods, and the task's functions that those name.
        places: For each value's label, the mapping, class or cell that holds it, and its name.
    """

    def __init__(self, game: Any) -> None:
        roots = [base for kind in [game, *game.pieces] for base in kind.__mro__]
        self._packages = {kind.__module__.partition(".")[0] for kind in roots}
        self._packages -= {"ninja_env", *sys.stdlib_module_names}
        self.classes: list[Any] = []
        self.code: list[CodeType] = []
        self._found: dict[str, tuple[Any, str]] = {}
        self._met: dict[int, Any] = {}
        for kind in roots:
            self._follow(kind)
        assigned = {
            each.argval
            for code in self.code
            for each in dis.get_instructions(code)
            if each.opname in ("STORE_ATTR", "STORE_GLOBAL", "STORE_DEREF")
        }
        for kind in self._met.values():  # An assignment can also hide what a class inherits.
            if isinstance(kind, type) and issubclass(kind, Copyable):
                own = set(vars(kind) if kind in self.classes else ())
                for name in sorted(assigned & set(dir(kind)) - own):
                    if _is_data(inspect.getattr_static(kind, name)):
                        self._found.setdefault(f"{kind.__name__}.{name}", (kind, name))
        self.places = {
            label: place
            for label, place in self._found.items()
            if can_change(value_at(place)) or (place[1] in assigned and _is_data(value_at(place)))
        }

    def fingerprint(self) -> dict[str, bytes]:
        """What those values are now."""
        return {label: _as_bytes(value_at(place)) for label, place in self.places.items()}

    def changed_since(self, earlier: dict[str, bytes]) -> list[str]:
        """The labels of the values that differ from an earlier `fingerprint`."""
        return [label for label, now in self.fingerprint().items() if earlier.get(label) != now]

    def _follow(self, value: Any) -> None:
        if id(value) in self._met:
            return
        self._met[id(value)] = value
        if isinstance(value, property):
            for accessor in [value.fget, value.fset]:
                self._follow(accessor)
        elif isinstance(value, type):
            if self._is_own(value.__module__):
                self.classes.append(value)
                for name, member in vars(value).items():
                    is_pythons = name.startswith(("__", "_abc_")) or issubclass(value, Enum)
                    if not (is_pythons and _is_data(member)):
                        self._note(f"{value.__name__}.{name}", vars(value), name)
                for base in value.__bases__:
                    self._follow(base)
        elif isinstance(value, (staticmethod, classmethod, FunctionType)):
            self._follow(getattr(value, "__wrapped__", None))
            if isinstance(value, FunctionType) and self._is_own(value.__globals__.get("__name__")):
                self._follow_function(value)

    def _follow_function(self, function: Any) -> None:
        owner, cells = function.__qualname__, function.__closure__ or ()
        for name, cell in zip(function.__code__.co_freevars, cells, strict=True):
            self._note(f"{name}, in the closure of {owner},", cell, name)
        defaults = (*(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values())
        self._note(f"A default argument of {owner}", {"": defaults}, "")
        for name in vars(function):
            self._note(f"{owner}.{name}", vars(function), name)
        codes = [function.__code__]
        for code in codes:
            codes.extend([inner for inner in code.co_consts if isinstance(inner, CodeType)])
            self.code.append(code)
            for each in dis.get_instructions(code):
                if each.opname.endswith("_GLOBAL"):
                    name = each.argval
                    self._note(f"The global {name}", function.__globals__, name)
                    module = function.__globals__.get(name)
                    if isinstance(module, ModuleType) and self._is_own(module.__name__):
                        for member in vars(module).keys() & set(code.co_names):
                            self._note(f"{name}.{member}", vars(module), member)

    def _note(self, label: str, holder: Any, name: str) -> None:
        while self._found.setdefault(label, (holder, name))[0] is not holder:
            label += " "  # Two modules or classes have the same name in them.
        self._follow(value_at((holder, name)))

    def _is_own(self, module: Any) -> bool:
        """Whether a module is of the task's package, or else is no installed library."""
        package = str(module).partition(".")[0]
        path = getattr(sys.modules.get(module), "__file__", None) or sys.prefix
        is_library = path.startswith((sys.prefix, sys.base_prefix)) or "-packages" in path
        return package in self._packages or not (is_library or f"{package}." in OUR_PACKAGES)


shared_state: Final[Callable[[Any], SharedState]] = functools.cache(SharedState)
"""That of a class of game. It is looked for once."""


def value_at(place: tuple[Any, str]) -> Any:
    """What one of the `SharedState.places` holds, or ``None`` if it is not set yet."""
    holder, name = place
    if isinstance(holder, type):
        return getattr(holder, name, None)
    if hasattr(holder, "get"):
        return holder.get(name)
    try:
        return holder.cell_contents
    except ValueError:
        return None


def can_change(value: Any) -> bool:
    """Whether a value can change without being assigned anew, as a list can."""
    if isinstance(value, (tuple, frozenset)):
        return any(can_change(item) for item in value)
    return _is_data(value) and not isinstance(value, _UNCHANGING)


def _is_data(value: Any) -> bool:
    if inspect.ismethod(value) or inspect.isbuiltin(value):
        owner: Any = value.__self__
        return can_change(owner)
    return not (isinstance(value, _CODE) or hasattr(type(value), "__get__"))


def _as_bytes(value: Any) -> bytes:
    """A set is sorted, since another process would list it in another order."""
    try:
        return pickle.dumps(sorted(map(repr, value)) if isinstance(value, set) else value)
    except (pickle.PicklingError, AttributeError, TypeError):
        # Nobody can tell how far a generator has got, so it always counts as changed.
        return os.urandom(8) if inspect.isgenerator(value) else repr(value).encode()
