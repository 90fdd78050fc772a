"""Finds the names in a user's classes that are misspelt, misplaced or taken."""

from __future__ import annotations

import difflib
import dis
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from types import CodeType, FunctionType
from typing import Any

from ninja_env.engine import (
    Creature,
    Enemy,
    Item,
    SettingError,
    Tile,
    TrapTile,
    is_ours,
    members,
    shared_state,
)
from ninja_env.envs.gym_make import STEP_LIMIT
from ninja_env.envs.presets import Preset

# The methods of `Game` that Gymnasium's users are apt to override, and what to do instead
_TAKEN_NAMES = {
    "step": "carry out an action in play(action)",
    "reset": "set up an episode in begin(seed)",
}
_FAMILIES = (Tile, Item, Creature, Enemy, TrapTile)
# What users of Gymnasium and MiniGrid are apt to assign, and what to do instead
_HABITS = {
    "reward": "Call earn(term).",
    **dict.fromkeys(["done", "terminated"], "Call win() or lose()."),
    **dict.fromkeys(["pos", "agent_pos"], "Call dungeon.move(creature, point)."),
    "hp": "Assign health.",
    "is_open": "Call open(), or assign solid.",
    "color": "Did you mean colour?",
}
_PREFIXES = (("on_", "apply"), ("base_",))  # Those of hooks, and of a creature's figures
_READING_OPERATIONS = ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")
_LEAST_LIKENESS = 0.82  # `mark` is like `marks`, but `my_pieces` is not like `pieces`.


def check_names(preset: Preset) -> None:
    """Refuse a name that seems meant for the engine, if neither it nor the user's code reads it."""
    game = preset.game
    for owner, name in _declared(game):
        if name in _TAKEN_NAMES:
            raise SettingError(
                f"{preset.id}: {owner.__name__}.{name} is the engine's: {_TAKEN_NAMES[name]}."
            )
    classes = [base for kind in (game, *game.pieces) for base in _users_bases(kind)]
    modules = {kind.__module__: sys.modules.get(kind.__module__) for kind in classes}
    in_modules = [x for each in modules.values() for x in getattr(each, "__dict__", {}).values()]
    in_classes = [value for kind in classes for value in vars(kind).values()]
    # Other code of the same modules, such as an agent, may be what reads a name.
    definitions = [x for x in in_modules if isinstance(x, type | FunctionType)]
    played = shared_state(game).code
    code = [*played, *_code_in(x for x in definitions if x.__module__ in modules)]
    constants = [value for each in code for value in each.co_consts]
    _check_reward_terms(preset, [*constants, *in_modules, *in_classes])
    read = _names_read_in(code)
    for each in itertools.chain(*map(dis.get_instructions, played)):
        if each.opname == "STORE_ATTR" and (name := each.argval) in _HABITS.keys() - read:
            raise SettingError(f"{preset.id}: nothing reads the attribute {name}. {_HABITS[name]}")
    for kind in (game, *game.pieces):
        known = _engine_members(kind)
        for owner, name in _declared(kind):
            given = vars(owner)[name]
            is_method = name in known and known[name].role == "method"
            if is_method and not (callable(given) or hasattr(given, "__get__")):
                nearest = difflib.get_close_matches(f"base_{name}", known, 1, _LEAST_LIKENESS)
                fix = f"set {nearest[0]}" if nearest else "define it with def, or use another name"
                raise SettingError(f"{preset.id}: {owner.__name__}.{name} is a method: {fix}.")
            if name in known or name in read:
                continue
            advice = _as_option(name, preset) if kind is game else _as_other_family(name)
            if advice := advice or _as_misspelling(name, known):
                raise SettingError(
                    f"{preset.id}: nothing reads {owner.__name__}.{name}. {advice} If it is for "
                    "your own use, give it another name."
                )


def _check_reward_terms(preset: Preset, values: list[Any]) -> None:
    """A misspelt term would be a new one that nothing pays, and the old weight would stay."""
    texts = {value for value in values if isinstance(value, str)}
    inherited = next(filter(is_ours, preset.game.__mro__)).rewards  # type: ignore[attr-defined]
    for term in preset.game.rewards:
        nearest = difflib.get_close_matches(term, inherited, 1, _LEAST_LIKENESS)
        if nearest and term not in inherited and term not in texts:
            raise SettingError(
                f"{preset.id}: nothing pays the reward term {term!r}. Did you mean {nearest[0]!r}? "
                "If it is a term of your own, give it another name."
            )


def _as_option(name: str, preset: Preset) -> str:
    if name == "update":
        return "Put what happens at each step in play(action)."
    options = {
        **{key: keyword.default for key, keyword in preset.game.keywords.items() if keyword},
        **preset.rules,
        STEP_LIMIT: preset.max_episode_steps,
        "view": preset.view,
    }
    # If the id has the same value, the class's may well have been passed to register_game.
    if name not in options or options[name] == getattr(preset.game, name):
        return ""
    return f"Pass {name}= to register_game()."


def _as_other_family(name: str) -> str:
    for family in _FAMILIES:
        if name in _engine_members(family):
            return f"It has an effect only in a subclass of {family.__name__}."
    return ""


def _as_misspelling(name: str, known: dict[str, Any]) -> str:
    if nearest := difflib.get_close_matches(name, known, 1, _LEAST_LIKENESS):
        return f"Did you mean {nearest[0]}?"
    for starts in _PREFIXES:
        alike = sorted(member for member in known if member.startswith(starts))
        if alike and name.startswith(starts[0]):
            return f"The engine uses only {', '.join(alike)}."
    return ""


def _users_bases(kind: type) -> list[type]:
    return [base for base in kind.__mro__[:-1] if not is_ours(base)]


def _declared(kind: type) -> list[tuple[type, str]]:
    """Each public name in the user's part of a class, with the base that declares it."""
    return [(base, name) for base in _users_bases(kind) for name in vars(base) if name[0] != "_"]


def _engine_members(kind: type) -> dict[str, Any]:
    return {name: member for name, member in members(kind).items() if name[0] != "_"}


def _names_read_in(code: list[CodeType]) -> set[str]:
    """It looks at bytecode, because the classes of a notebook have no source file."""
    names: set[str] = set()
    for each in code:
        instructions = dis.get_instructions(each)
        names.update(x.argval for x in instructions if x.opname in _READING_OPERATIONS)
        if "getattr" in each.co_names or "hasattr" in each.co_names:
            names.update(constant for constant in each.co_consts if isinstance(constant, str))
    return names


def _code_in(values: Iterable[Any], *, into_classes: bool = True) -> Iterator[CodeType]:
    for value in values:
        if inspect.isclass(value):
            # A class that is only an attribute of another might lead back to that one.
            yield from _code_in(vars(value).values() if into_classes else (), into_classes=False)
        elif isinstance(value, property):
            yield from _code_in([value.fget, value.fset])
        elif inspect.iscode(value):
            yield value
            yield from _code_in(value.co_consts)
        elif inspect.isfunction(function := inspect.unwrap(value)):
            yield from _code_in([function.__code__])
