"""Copying and pickling that behave alike in the compiled and the interpreted build.

A compiled object keeps its fields outside ``__dict__``, where the standard protocols do not look,
and a user's subclass adds a ``__dict__`` that mypyc's own protocol does not see. Every stateful
engine class inherits the one workaround from here.
"""

from __future__ import annotations

import copy
import copyreg
from typing import Any, Final, TypeVar, cast

from librt.vecs import vec
from mypy_extensions import i32, i64, mypyc_attr, u8, u16

T = TypeVar("T")

_VEC_TYPES: Final[dict[str, Any]] = {
    "B": type(vec[u8]()),
    "H": type(vec[u16]()),
    "i": type(vec[i32]()),
    "q": type(vec[i64]()),
    "d": type(vec[float]()),
}
_VEC_FORMATS: Final[dict[Any, str]] = {kind: code for code, kind in _VEC_TYPES.items()}


def _pack_vec(values: Any) -> tuple[Any, tuple[str, bytes]]:
    return _unpack_vec, (_VEC_FORMATS[type(values)], memoryview(values).tobytes())


def _unpack_vec(code: Any, raw: bytes) -> Any:
    return _VEC_TYPES[code](memoryview(raw).cast(code))


def _pack_objects(values: Any) -> tuple[Any, tuple[Any, list[Any]]]:
    return _unpack_objects, (_item_class(values), list(values))


def _unpack_objects(item_class: Any, items: list[Any]) -> Any:
    return _GENERIC_VEC[item_class](items)


def _item_class(values: Any) -> Any:
    """A ``vec`` tells the class of its items only through its repr. Ours are all `Copyable`."""
    wanted = repr(values[:0])
    classes: list[Any] = [Copyable]
    for kind in classes:
        if repr(_GENERIC_VEC[kind]()) == wanted:
            return kind
        classes.extend(kind.__subclasses__())
    raise TypeError(f"Cannot pickle a {wanted}: its items are not Copyable.")


_GENERIC_VEC: Final[Any] = vec
_OBJECT_VEC: Final[Any] = type(vec[str]())

copyreg.pickle(_OBJECT_VEC, _pack_objects)
for _vec_type in _VEC_FORMATS:
    copyreg.pickle(_vec_type, _pack_vec)


@mypyc_attr(allow_interpreted_subclasses=True, serializable=True)
class Copyable:
    """An object whose fields, a subclass's included, survive ``deepcopy`` and ``pickle``."""

    def __getstate__(self) -> dict[str, Any]:
        state = {name: getattr(self, name, _UNSET) for name in _native_fields(type(self))}
        state.update(getattr(self, "__dict__", {}))
        return {name: value for name, value in state.items() if value is not _UNSET}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value)

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return _clone_object(self, memo)


@mypyc_attr(allow_interpreted_subclasses=True)
class Constant(Copyable):
    """An object that never changes once built, so that copies of a game can share it."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Any:
        return self


def clone(value: T) -> T:
    """Return what ``copy.deepcopy`` would, several times sooner."""
    return cast(T, _clone(value, {}))


def copy_into(source: Copyable, target: Copyable) -> None:
    """Make ``target`` a deep copy of ``source``, an object of the same class, in place."""
    getattr(target, "__dict__", {}).clear()
    _copy_fields(source, target, {})


_UNSET: Final = object()
_FIELDS: Final[dict[Any, list[str]]] = {}


def _native_fields(kind: Any) -> list[str]:
    fields = _FIELDS.get(kind)
    if fields is None:
        fields = [name for name in getattr(kind, "__mypyc_attrs__", ()) if name != "__dict__"]
        _FIELDS[kind] = fields
    return fields


def _clone(value: Any, memo: dict[int, Any]) -> Any:
    kind = type(value)
    if kind is int or kind is bool or value is None or kind is float or kind is str:
        return value
    if kind in _VEC_FORMATS:
        return value[:]
    if kind is _OBJECT_VEC:
        objects = value[:]
        for index in range(len(objects)):
            objects[index] = _clone(objects[index], memo)
        return objects
    twin = memo.get(id(value))
    if twin is not None:
        return twin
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
    if kind is tuple and not value:
        return value
    if isinstance(value, Copyable):
        return value.__deepcopy__(memo)
    return copy.deepcopy(value, memo)


def _clone_object(source: Any, memo: dict[int, Any]) -> Any:
    kind: Any = type(source)
    twin = kind.__new__(kind)
    _copy_fields(source, twin, memo)
    return twin


def _copy_fields(source: Any, target: Any, memo: dict[int, Any]) -> None:
    memo[id(source)] = target
    for name in _native_fields(type(source)):
        value = getattr(source, name, _UNSET)
        if value is not _UNSET:
            setattr(target, name, _clone(value, memo))
    for name, value in getattr(source, "__dict__", {}).items():
        setattr(target, name, _clone(value, memo))
