"""Where a task's code meets ours. Here both builds accept the same values, and refuse the rest.

Compiled code insists on exact types, and interpreted code on none. So all that a task passes,
assigns, declares or returns is first converted to the type that our source annotates, if it has one
clear meaning as that. Calls within compiled code bypass this module, which is never compiled.
"""

from __future__ import annotations

import ast
import dis
import functools
import inspect
import itertools
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from ninja_env.engine.elements import events
from ninja_env.engine.elements.buff import Buff
from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy
from ninja_env.engine.elements.locks import Door, Key
from ninja_env.engine.episode.game import Game
from ninja_env.engine.episode.level import Level
from ninja_env.engine.episode.observation import StatSheet
from ninja_env.engine.episode.outcomes import Scores
from ninja_env.engine.episode.status import Status, TextSheet
from ninja_env.engine.map.geometry import STAY, Area, as_direction, coordinates, offset, point_at
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.paths import DistanceMap
from ninja_env.engine.runtime import OpenAttributes, SettingTypeError
from ninja_env.engine.runtime.actor import Actor
from ninja_env.engine.runtime.copying import Copyable
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.source import OUR_PACKAGES, body_of, hints_of, is_ours, members
from ninja_env.engine.runtime.validation import SettingError, brief, real, whole, whole_64

Converter = Callable[[Any], Any]

_ASSIGNED_TO = (Actor, Game, Dungeon, Level, Status, events.Event, Area, Scores, TextSheet)
_ONLY_CALLED = (Dice, DistanceMap, StatSheet)
# The env calls the first two, with values that it has checked. The others are built only by us.
_UNCHECKED = {"Game.step", "Game.reset"} | {
    f"{name}.__init__" for name in ("Game", "Dungeon", "Level", "Status", "DistanceMap")
}
# Modules that would import these in a circle name them only in annotations.
_CLASSES = {kind.__name__: kind for kind in (Buff, Creature, Dungeon, DungeonElement, Game, Player)}

_MOVE = "call dungeon.move(creature, point) or dungeon.shift(item, point)"
_END = "end the episode with the game's win() or lose()"
_TAKEN = "the engine keeps it, so use another name"
_IN_THE_CLASS = "state it in the class, and make a subclass for another value"
_READ_ONLY = [
    (DungeonElement, "cell x y position", _MOVE),
    (DungeonElement, "in_play", "call dungeon.place(piece, point) or dungeon.remove(piece)"),
    (DungeonElement, "sign hazardous frequency covers_subclasses", _IN_THE_CLASS),
    (Actor, "rank scheduled arrival_number", _TAKEN),
    (DungeonElement, "bits stored_health switched_flags", _TAKEN),
    (Game, "rules dungeon scores seed steps started pool ledger", _TAKEN),
    (Game, "next_level_keywords is_seeds_level", _TAKEN),
    (Game, "pieces marks actions keywords rewards score_names symmetries", _IN_THE_CLASS),
    (Game, "won over", _END),
    (Dungeon, "won over", _END),
    (Dungeon, "player grid depth known fog kinds changed in_step creatures loose tiles", _TAKEN),
]


def install() -> None:
    """Put the checks on the engine's classes. Those of a game follow when a task derives one."""
    kinds: list[Any] = [*_ASSIGNED_TO, *_ONLY_CALLED]
    for kind in kinds:
        _check_arguments(kind)
        kinds += kind.__subclasses__()
    for kind in _ASSIGNED_TO:
        setattr(kind, "__setattr__", _assign)  # noqa: B010
    _let_the_grid_take_points(Grid)
    setattr(Copyable, "__init_subclass__", classmethod(_adopt))  # noqa: B010


# Conversions


@functools.cache
def _converter(hint: str, module: str) -> Converter | None:
    """What makes a value fit an annotation, or ``None`` if compiled code takes anything there."""
    if hint in _SIMPLE:
        return _SIMPLE[hint]
    if hint.endswith(" | None"):
        convert = _converter(hint.removesuffix(" | None"), module)
        return convert and (lambda value: None if value is None else convert(value))
    if hint.startswith("tuple["):
        return functools.partial(_tuple, hint[len("tuple[") : -1].split(", "), module)
    kinds = _classes_for(hint, module)
    if not kinds:
        return None

    def instance(value: Any) -> Any:
        if isinstance(value, kinds):
            return value
        if isinstance(value, type) and issubclass(value, kinds):
            raise SettingError(f"{value.__name__} is a class: write {value.__name__}().")
        wanted = " or ".join(kind.__name__ for kind in kinds)
        article = "an" if wanted[0] in "AEIOU" else "a"
        raise SettingError(
            f"{brief(value)} is of type {type(value).__name__}: use {article} {wanted}."
        )

    return instance


def _classes_for(hint: str, module: str) -> tuple[type, ...]:
    """Those that an annotation allows, if compiled code checks them."""
    names = {"str": str, "list": list, "dict": dict, **_CLASSES, **vars(sys.modules[module])}
    kinds: Any = tuple(names.get(name) for name in hint.partition("[")[0].split(" | "))
    checked = [
        kind in (str, list, dict) or (isinstance(kind, type) and is_ours(kind)) for kind in kinds
    ]
    return kinds if all(checked) else ()


def _tuple(hints: list[str], module: str, value: Any) -> tuple[Any, ...]:
    if type(value) is tuple and [type(item).__name__ for item in value] == hints:
        return value
    is_open = hints[-1] == "..."
    is_sequence = hasattr(value, "__len__") and not isinstance(value, str | set | dict)
    if not is_sequence or not (is_open or len(value) == len(hints)):
        raise SettingError(f"{brief(value)} will not do: use a tuple ({', '.join(hints)}).")
    converters = [
        _converter(hint, module) for hint in (hints[:1] * len(value) if is_open else hints)
    ]
    return tuple(each(item) if each else item for each, item in zip(converters, value, strict=True))


def _point(value: Any) -> tuple[int, int]:
    return point_at(*coordinates(value))


def _truth(value: Any) -> bool:
    if isinstance(value, str) or inspect.isroutine(value):
        raise SettingError(f"{brief(value)} is not a truth value: use True or False.")
    return bool(value)


def _nothing(value: Any) -> None:
    if value is not None:
        raise SettingError(
            f"It gave {brief(value)}, which nothing reads: return nothing. Pay a reward with "
            "earn(term), end the episode with win() or lose(), and give a stat with sheet.put()."
        )


_SIMPLE: dict[str, Converter] = {
    **dict.fromkeys(["i64", "Cell", "AnyCell"], whole_64),
    **{"int": whole, "float": real, "bool": _truth, "None": _nothing},
    **{"Direction": as_direction, "Point": _point},
}
# The usual values need no call of a converter.
_QUICK_TESTS = {
    **{hint: f"type({{0}}) is {hint}" for hint in ("int", "float", "bool")},
    "i64": "type({0}) is int and -2**62 < {0} < 2**62",
    "Direction": "type({0}) is int and 0 <= {0} <= 4",
}


def _converted(owner: type, name: str, value: Any) -> Any:
    member = members(owner)[name]
    convert = _converter(member.hint, member.module)
    try:
        return convert(value) if convert else value
    except SettingError as error:
        raise SettingError(f"{owner.__name__}.{name}: {error}") from None


# What a task passes


@functools.cache
def _check_arguments(kind: type) -> None:
    for node in body_of(kind):
        if isinstance(node, ast.FunctionDef) and not node.decorator_list:
            is_public = node.name[0] != "_" or node.name in ("__init__", "__setitem__")
            if is_public and f"{kind.__name__}.{node.name}" not in _UNCHECKED:
                _check_method(kind, node)


def _check_method(kind: type, node: ast.FunctionDef) -> None:
    """The wrapper is written out, since one that loops over ``*args`` is five times slower."""
    scope = {**vars(sys.modules[kind.__module__]), "_refusal": _refusal}
    scope["_unchecked_method"] = vars(kind)[node.name]  # native/prelude.h knows a wrapper by this.
    names, lines = [each.arg for each in node.args.args], []
    for name, hint in hints_of(node).items():
        scope[f"_as_{name}"] = convert = _converter(hint, kind.__module__)
        if hint.endswith("Cell") and kind in (Dungeon, DistanceMap):
            lines.append(f"{name} = self.grid.{'cell_at' if hint == 'Cell' else 'locate'}({name})")
        elif convert:
            scope[f"_is_{name}"] = _classes_for(hint, kind.__module__)
            test = _QUICK_TESTS.get(hint, "isinstance({0}, _is_{0})").format(name)
            lines.append(f"if not ({test}): {name} = _as_{name}({name})")
    if lines:
        names += [f"*{node.args.vararg.arg}"] if node.args.vararg else []
        passed = ", ".join([*names, *(f"{each.arg}={each.arg}" for each in node.args.kwonlyargs)])
        checks = "".join(f"        {line}\n" for line in lines)
        source = (
            f"def {node.name}({ast.unparse(node.args)}):\n"
            f"    try:\n{checks}"
            "    except ValueError as error:\n"
            f"        raise _refusal(error, {node.name!r}, {passed}) from None\n"
            f"    return _unchecked_method({passed})"
        )
        exec(compile(source, "<ninja_env.engine.boundary>", "exec"), scope)
        checked = scope[node.name]
        checked.__doc__ = ast.get_docstring(node)
        checked.__qualname__ = f"{kind.__name__}.{node.name}"
        setattr(kind, node.name, checked)


def _refusal(error: Exception, name: str, owner: Any, /, *values: Any, **_: Any) -> Exception:
    called = f"{type(owner).__name__}.{name}".removesuffix(".__init__")
    return type(error)(f"{called}({', '.join(map(brief, values))}): {error}")


def checked_offset(direction: Any) -> tuple[int, int]:
    """How many columns east and rows south a step moves. Each is -1, 0 or 1."""
    return offset(as_direction(direction))


def _let_the_grid_take_points(grid: Any) -> None:
    cell, neighbour, point = grid.cell, grid.neighbour, grid.point

    def checked_cell(self: Grid, x: Any, y: Any) -> Any:
        if type(x) is type(y) is int and 0 <= x < self.width and 0 <= y < self.height:
            return cell(self, x, y)
        return self.locate((x, y))

    def checked_neighbour(self: Grid, cell: Any, direction: Any) -> Any:
        if type(cell) is type(direction) is int and 0 <= direction <= STAY and abs(cell) < 2**62:
            return neighbour(self, cell, direction)
        if not hasattr(cell, "__len__"):
            return neighbour(self, whole_64(cell), as_direction(direction))
        (x, y), (east, south) = coordinates(cell), checked_offset(direction)
        return point_at(x + east, y + south)

    def checked_point(self: Grid, cell: Any) -> Any:
        return _point(cell) if hasattr(cell, "__len__") else point(self, whole_64(cell))

    grid.cell = functools.wraps(cell)(checked_cell)
    grid.neighbour = functools.wraps(neighbour)(checked_neighbour)
    grid.point = functools.wraps(point)(checked_point)


# What a task assigns

_FREE_NAMES: defaultdict[type, set[str]] = defaultdict(set)
"""For each class, the names that have been found to need no check."""
_set_attribute = object.__setattr__


def _assign(self: Any, name: str, value: Any) -> None:
    kind: Any = type(self)
    if name in _FREE_NAMES[kind] or (
        sys._getframe(1).f_globals.get("__name__", "").startswith(OUR_PACKAGES)  # noqa: SLF001
    ):
        return _set_attribute(self, name, value)
    member = members(kind).get(name)
    is_closed = is_ours(kind) and not isinstance(self, OpenAttributes)
    if (member or is_closed) and (advice := _instead_of_assigning(self, kind, name)):
        raise SettingError(f"{kind.__name__}.{name} cannot be assigned: {advice}.")
    if member and _converter(member.hint, member.module):
        value = _converted(kind, name, value)
    else:
        _FREE_NAMES[kind].add(name)
    _set_attribute(self, name, value)
    if name == "speed" and isinstance(self, Enemy) and getattr(self, "in_play", False):
        self.interval = self.pace_ms()


def _instead_of_assigning(owner: Any, kind: type, name: str) -> str:
    if isinstance(owner, Creature) and name.startswith("base_") and hasattr(owner, "buffs"):
        return "it only gives the starting value, so assign health, attack_power or defence"
    if isinstance(owner, Key | Door) and name == "colour" and owner.in_play:
        return "it is on the map already, so remove it, and place another"
    return _standing_advice(kind, name)


@functools.cache
def _standing_advice(kind: type, name: str) -> str:
    for base, names, advice in _READ_ONLY:
        if issubclass(kind, base) and name in names.split():
            return advice
    member = members(kind).get(name)
    if member is None:
        return "there is no such attribute, so keep your value on the game or on a piece"
    if member.role == "method":
        return "it is a method, so call it, override it in a subclass, or use another name"
    if member.role == "property" and name not in ("health", "creature", "carrying"):
        given = inspect.getattr_static(kind, name)
        if inspect.isdatadescriptor(given) and getattr(given, "fset", None) is None:
            return "it is worked out, so use another name"
    return ""


# What a task declares and returns


def _adopt(kind: Any, /, **keywords: Any) -> None:
    """Check a new class, if it is a task's."""
    super(Copyable, kind).__init_subclass__(**keywords)
    if kind.__module__.startswith(OUR_PACKAGES):
        return
    for base in filter(is_ours, kind.__mro__):
        if base.__module__.startswith("ninja_env.games"):
            _check_arguments(base)
    for name, member in members(kind).items():
        owner = next((base for base in kind.__mro__ if name in vars(base)), Copyable)
        is_checked_already = owner is not kind and issubclass(owner, Copyable)
        if name[:2] == "__" or is_ours(owner) or is_checked_already:
            continue
        given = vars(owner)[name]
        if member.role == "field" or (name in ("health", "creature") and member.role == "property"):
            raise SettingTypeError(_about_hidden_field(kind, name))
        checked = given
        if isinstance(given, property) and given.fget:
            checked = given.getter(_with_checked_result(given.fget, kind, name))
        elif hasattr(given, "__get__") and member.role == "method":
            checked = _with_checked_result(given, kind, name)
        elif not hasattr(given, "__get__") and member.role != "method":
            checked = _converted(kind, name, given)
        if checked is not given:
            setattr(kind, name, checked)


def _about_hidden_field(kind: type, name: str) -> str:
    """Compiled code would ignore ``health = 99`` in the body of a class."""
    if issubclass(kind, Game):
        advice = {"rules": "declare keywords", "scores": "declare score_names"}.get(name)
        return f"{kind.__name__}.{name} is the engine's: {advice or 'use another name'}."
    owner = [base for base in kind.__mro__ if name in members(base)][-1]
    figures = " or ".join(figure for figure in dir(kind) if figure.startswith("base_"))
    return (
        f"{kind.__name__}.{name} would hide a field that each {owner.__name__} has for itself. "
        f"Assign self.{name} in __init__{figures and f', or set {figures} in the class'}."
    )


def _with_checked_result(function: Any, kind: type, name: str) -> Any:
    member = members(kind)[name]
    if _converter(member.hint, member.module) is None:
        return function
    if member.hint == "None" and name != "die" and _returns_nothing(function):
        return function

    @functools.wraps(function)
    def checked(self: Any, *arguments: Any, **keywords: Any) -> Any:
        if name == "die" and isinstance(self, Creature) and not self.in_play:
            return None  # A creature dies once, though a task may not know that it has.
        result = function.__get__(self, type(self))(*arguments, **keywords)
        return _converted(type(self), name, result)

    return checked


def _returns_nothing(function: Any) -> bool:
    """Most hooks plainly do, and need no wrapper to slow them down."""
    is_plain = inspect.isfunction(function) and not inspect.isgeneratorfunction(function)
    return is_plain and all(
        "CONST" in last.opname and last.argval is None and not this.is_jump_target
        if this.opname == "RETURN_VALUE"
        else this.opname != "RETURN_CONST" or this.argval is None
        for last, this in itertools.pairwise(dis.get_instructions(function))
    )
