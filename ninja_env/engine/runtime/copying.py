"""Copying and pickling that behave alike in the compiled and the interpreted build.

A compiled object keeps its fields outside ``__dict__``, where the standard protocols do not look,
and a user's subclass adds a ``__dict__`` that mypyc's own protocol does not see. Every stateful
engine class inherits the one workaround from here.
"""

from __future__ import annotations

import copy
import copyreg
import functools
import gc
import inspect
import sys
from enum import Enum
from types import BuiltinMethodType, CellType, FunctionType, MethodType, ModuleType
from typing import Any, Final, TypeVar, cast, final

from librt.vecs import vec
from mypy_extensions import i32, i64, mypyc_attr, u8

from ninja_env.engine.runtime import SettingTypeError
from ninja_env.engine.runtime.kernels import copy_natively
from ninja_env.engine.runtime.source import OUR_PACKAGES
from ninja_env.engine.runtime.validation import SettingError, brief

T = TypeVar("T")

_NEW_DICE: Final = 0  # their key in a memo, which is no object's id

_VEC_TYPES: Final[dict[str, Any]] = {
    "B": type(vec[u8]()),
    "i": type(vec[i32]()),
    "q": type(vec[i64]()),
    "d": type(vec[float]()),
}
_VEC_FORMATS: Final[dict[Any, str]] = {kind: code for code, kind in _VEC_TYPES.items()}


def _pack_vec(values: Any) -> tuple[Any, tuple[Any, Any]]:
    if code := _VEC_FORMATS.get(type(values)):
        return _unpack_vec, (code, memoryview(values).tobytes())
    return _unpack_objects, (_item_class(repr(values[:0])), list(values))


def _unpack_vec(code: Any, raw: bytes) -> Any:
    return _VEC_TYPES[code](memoryview(raw).cast(code))


def _unpack_objects(item_class: Any, items: list[Any]) -> Any:
    return _GENERIC_VEC[item_class](items)


@functools.cache
def _item_class(wanted: str) -> Any:
    """A ``vec`` tells the class of its items only through its repr. Ours are all `Copyable`."""
    classes: list[Any] = [Copyable]
    for kind in classes:
        if repr(_GENERIC_VEC[kind]()) == wanted:
            return kind
        classes.extend(kind.__subclasses__())
    raise TypeError(f"Cannot pickle a {wanted}: its items are not Copyable.")


_GENERIC_VEC: Final[Any] = vec
_OBJECT_VEC: Final[Any] = type(vec[str]())

for _vec_type in [*_VEC_FORMATS, _OBJECT_VEC]:
    copyreg.pickle(_vec_type, _pack_vec)


@mypyc_attr(allow_interpreted_subclasses=True, serializable=True)
class Copyable:
    """The base of every compiled class whose objects are part of a game's state.

    It makes their fields survive snapshots, ``deepcopy`` and ``pickle``. A plain Python class does
    not need it.
    """

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name, _UNSET) for name in _blueprint(type(self)).fields}
        state.update(getattr(self, "__dict__", {}))
        return {name: value for name, value in state.items() if value is not _UNSET}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            _SET(self, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return _copy_fields(self, None, _blueprint(type(self)), memo)


@mypyc_attr(allow_interpreted_subclasses=True)
class Constant(Copyable):
    """An object that never changes once built, so that copies of a game can share it."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self


@mypyc_attr(allow_interpreted_subclasses=True)
class Chance(Copyable):
    """The base of the dice. A copy can be given other dice, wherever its state holds some."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        if memo.get(_NEW_DICE) is None:
            return super().__deepcopy__(memo)
        if _policy(type(self)) != 3:
            raise SettingError(
                f"{type(self).__name__} cannot be given new rolls: roll plain Dice, and keep what "
                "your subclass adds in a function."
            )
        return memo[_NEW_DICE]


def clone(value: T, dice: Chance | None = None) -> T:
    """Return what ``copy.deepcopy`` would, many times sooner. Any ``dice`` replace all of its."""
    twin = copy_natively(value, None, COPY_POLICY, _copy_foreign, dice)
    return cast(T, _clone(value, {_NEW_DICE: dice}) if twin is NotImplemented else twin)


def copy_in_place(pairs: list[tuple[Any, Any]], dice: Chance | None) -> dict[int, Any]:
    """Make each target a copy of its source, which is slow. Return all the copies by source id."""
    memo: dict[int, Any] = {id(source): target for source, target in pairs}
    memo[_NEW_DICE] = dice
    for source, target in pairs:
        blueprint = _blueprint(type(source))
        getattr(target, "__dict__", {}).clear()
        for name in blueprint.slots:
            if hasattr(target, name):
                delattr(target, name)
        _copy_fields(source, target, blueprint, memo)
    return memo


def copy_into(source: Copyable, target: Copyable, dice: Chance | None = None) -> None:
    """Make ``target`` a `clone` of ``source``, an object of the same class, in place."""
    if (
        _blueprint(type(source)).slots
        or copy_natively(source, target, COPY_POLICY, _copy_foreign, dice) is NotImplemented
    ):
        copy_in_place([(source, target)], dice)


def _policy(kind: Any) -> int:
    """What native/copying.c does: 0 shares, 1 copies, 2 asks ``deepcopy``, 3 may replace dice."""
    if issubclass(kind, Chance) and kind.__module__.startswith(OUR_PACKAGES):
        return 3
    copier = getattr(kind, "__deepcopy__", None)
    if copier is _SHARING_COPIER or issubclass(kind, type):
        return 0
    return 1 if copier is _PLAIN_COPIER and not _blueprint(kind).slots else 2


COPY_POLICY: Final[Any] = _policy


def compiled_fields(kind: Any) -> list[str]:
    """The fields that a class keeps outside ``__dict__``: the compiled ones, and any slots."""
    return _blueprint(kind).fields


_SET: Final[Any] = object.__setattr__  # A copy needs none of the checks on what a task assigns.
_FUNCTION_STATE: Final = ["__closure__", "__defaults__", "__kwdefaults__", "__dict__"]
_UNSET: Final = object()
_EVERYTHING: Final = slice(None)


@final
class _Blueprint:
    """What copying needs to know about a class, looked up once."""

    def __init__(self, kind: Any) -> None:
        listed: Any = getattr(kind, "__mypyc_attrs__", ())
        self.slots: list[str] = [
            name
            for base in kind.__mro__
            if "__slots__" in vars(base)
            for name, member in vars(base).items()
            if inspect.ismemberdescriptor(member)
        ]
        self.fields: list[str] = [sys.intern(name) for name in listed if name != "__dict__"]
        self.fields.extend(self.slots)
        self.has_dict: bool = kind.__dictoffset__ != 0
        self.new = kind.__new__
        self.copier = getattr(kind, "__deepcopy__", None)


_PLAIN_COPIER: Final[Any] = Copyable.__deepcopy__
_SHARING_COPIER: Final[Any] = Constant.__deepcopy__
_BLUEPRINTS: Final[dict[Any, _Blueprint]] = {}


def _blueprint(kind: Any) -> _Blueprint:
    blueprint = _BLUEPRINTS.get(kind)
    if blueprint is None:
        _BLUEPRINTS[kind] = blueprint = _Blueprint(kind)
    return blueprint


def _clone(value: Any, memo: dict[int, Any]) -> Any:
    kind: Any = type(value)
    if kind is int or kind is bool or value is None or kind is float or kind is str:
        return value
    twin = memo.get(id(value))
    if twin is not None:
        return twin
    if isinstance(value, Copyable):
        blueprint = _blueprint(kind)
        if blueprint.copier is _PLAIN_COPIER:
            return _copy_fields(value, None, blueprint, memo)
        return value if blueprint.copier is _SHARING_COPIER else copy.deepcopy(value, memo)
    if kind in _VEC_FORMATS:
        return value[_EVERYTHING]
    if kind is _OBJECT_VEC:
        objects = value[_EVERYTHING]
        for index in range(len(objects)):
            objects[index] = _clone(objects[index], memo)
        return objects
    if kind is tuple:
        # Any cycle through a tuple also passes through an object, which the memo catches.
        is_flat = all(type(item) is str for item in value)
        return value if is_flat else tuple([_clone(item, memo) for item in value])
    if kind is list:
        items: list[Any] = []
        memo[id(value)] = items
        for item in cast(list[Any], value):
            items.append(_clone(item, memo))
        return items
    if kind is dict:
        entries: dict[Any, Any] = {}
        memo[id(value)] = entries
        for key, entry in cast(dict[Any, Any], value).items():
            entries[_clone(key, memo)] = _clone(entry, memo)
        return entries
    return value if kind is bytes else _copy_foreign(value, memo)


def _copy_foreign(value: Any, memo: dict[int, Any]) -> Any:
    """Like ``deepcopy``, which would share a closure or a compiled method, and so their state."""
    try:
        functions = _functions_in(value, memo.get(_NEW_DICE) is not None)
        for function in functions:
            if id(function) not in memo:
                _copy_function(function, memo)
        twin = memo[id(value)] if id(value) in memo else copy.deepcopy(value, memo)
        # From Python 3.14 on, deepcopy shares a function without a look at its memo.
        copied = {id(each) for each in functions if id(each) in memo}
        if copied and any(id(each) in copied for each in _functions_in(twin, False)):
            raise TypeError("it holds a function with a state of its own")
        return twin
    except SettingTypeError:
        raise
    except TypeError as error:
        raise SettingTypeError(
            f"The game holds {brief(value)}, which cannot be copied ({error}): keep numbers, text, "
            "pieces, and lists or dicts of those."
        ) from None


def _functions_in(value: Any, has_new_dice: bool) -> list[Any]:
    """Those that a value holds, other than by way of our own objects, whose fields we see later."""
    found: list[Any] = []
    waiting, met = [value], {id(value)}
    for each in waiting:
        if has_new_dice and is_generator_of_chance(each):
            raise TypeError("it would keep its rolls, so take all chance from dungeon.dice")
        if isinstance(each, (FunctionType, BuiltinMethodType)):
            found.append(each)
        elif isinstance(each, MethodType) and isinstance(each.__self__, Chance):
            found.append(each)  # Other dice may have another method of that name.
        elif isinstance(each, MethodType):
            waiting.append(each.__self__)
        elif not isinstance(each, (Copyable, type, ModuleType, Enum)):
            for part in gc.get_referents(each):
                if gc.is_tracked(part) and id(part) not in met:
                    met.add(id(part))
                    waiting.append(part)
    return found


def is_generator_of_chance(value: Any) -> bool:
    """Whether it is one of `random`'s or NumPy's."""
    return f"{type(value).__module__}.".startswith(("random.", "numpy.random."))


def is_local(function: Any) -> bool:
    """Whether a function was made during play, and so belongs to no module or class."""
    if "<locals>" not in function.__code__.co_qualname:
        return False
    named: Any = sys.modules.get(function.__module__)
    if any(each is function for each in getattr(named, "__dict__", {}).values()):
        return False
    for name in function.__qualname__.split("."):
        named = getattr(named, name, None)
    return named is not function


def _copy_function(function: Any, memo: dict[int, Any]) -> None:
    """Put a copy in the memo, if the function has anything of its own to copy."""
    if isinstance(function, (BuiltinMethodType, MethodType)):
        owner: Any = function.__self__
        if owner is not None and not isinstance(owner, ModuleType):
            memo[id(function)] = getattr(_clone(owner, memo), function.__name__)
    elif is_local(function) and any(getattr(function, name) for name in _FUNCTION_STATE):
        cells: Any = function.__closure__ or ()
        fresh = [cell for cell in cells if id(cell) not in memo]
        memo.update({id(cell): CellType() for cell in fresh})
        closure = tuple([memo[id(cell)] for cell in cells])
        memo[id(function)] = twin = FunctionType(
            function.__code__, function.__globals__, closure=closure
        )
        for name in _FUNCTION_STATE[1:]:
            setattr(twin, name, _clone(getattr(function, name), memo))
        for cell in fresh:
            for contents in gc.get_referents(cell):  # An empty cell has none.
                memo[id(cell)].cell_contents = _clone(contents, memo)


def _copy_fields(source: Copyable, target: Any, blueprint: _Blueprint, memo: dict[int, Any]) -> Any:
    """Copy into ``target``, or into a new object if that is ``None``."""
    memo[id(source)] = target = blueprint.new(type(source)) if target is None else target
    for name in blueprint.fields:
        value = getattr(source, name, _UNSET)
        if value is not _UNSET:
            _SET(target, name, _clone(value, memo))
    if blueprint.has_dict:  # A compiled object makes its `__dict__` only when it first needs one.
        for name, value in getattr(source, "__dict__", {}).items():
            _SET(target, name, _clone(value, memo))
    return target
