"""A game's controls, checked and completed."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import Any, NamedTuple

from ninja_env.engine import DIRECTION_NAMES, STAY, Game, SettingError, brief, known_names
from ninja_env.envs.symmetries import action_groups, parts_of

WAIT = DIRECTION_NAMES[STAY]

_NAMED_KEYS = (*DIRECTION_NAMES[:STAY], "space", "return", "tab", "backspace")
_SPARE_KEYS = "123456789"


class Binding(NamedTuple):
    """What a key does: an action, a part of one, or a window. ``label`` is for the help."""

    target: str
    label: str
    steers: bool = False  # Whether the target is one of four directions


def bindings_of(game: Game, controls: Mapping[str, Any]) -> dict[str, Binding]:
    """Each key's binding, from the game's own controls and an id's further ones."""
    actions, is_real_time = game.action_names(), game.tick_ms is not None
    if is_real_time and WAIT not in actions:
        raise SettingError(
            f"{type(game).__name__} runs in real time, so add {WAIT!r} to its actions: that is "
            "played while no key is down."
        )
    parts = [part for each in parts_of(game).values() for part in each]
    targets = [*(parts if is_real_time else actions), *game.scheme_targets]
    directed = [name for group in action_groups(game) if len(group) == STAY for name in group]
    bindings = {}
    for key, control in {**type(game).controls, **controls}.items():
        binding = _checked_binding(key, control)
        # Every game inherits keys for the directions and for waiting, even one that lacks those.
        is_spare = binding is not None and binding.target in DIRECTION_NAMES
        if binding is None or (is_spare and binding.target not in targets):
            continue
        known_names(f"action for the key {key!r}:", [binding.target], dict.fromkeys(targets))
        if not (is_real_time and binding.target == WAIT):
            bindings[key] = binding._replace(steers=binding.target in directed)

    bound = {binding.target for binding in bindings.values()} | ({WAIT} if is_real_time else set())
    unbound = [target for target in dict.fromkeys(targets) if target not in bound]
    spare_keys = [key for key in _SPARE_KEYS if key not in bindings]
    if len(unbound) <= len(spare_keys):
        bindings |= {
            key: Binding(name, name) for key, name in zip(spare_keys, unbound, strict=False)
        }
    return bindings


def key_map_of(game: Game, controls: Mapping[str, Any]) -> dict[tuple[int, ...], int]:
    """The action of each combination of pygame's key codes: one key for each part."""
    import pygame

    codes: dict[str, list[int]] = {}
    for key, binding in bindings_of(game, controls).items():
        code = ord(key) if len(key) == 1 else getattr(pygame, f"K_{key.upper()}")
        codes.setdefault(binding.target, []).append(code)
    key_map = {}
    for action, (name, each) in enumerate(parts_of(game).items()):
        parts = [name] if game.tick_ms is None else [part for part in each if part != WAIT]
        for keys in itertools.product(*(codes.get(part, ()) for part in parts)):
            key_map[tuple(sorted(keys))] = action
    key_map.pop((), None)  # Gymnasium takes the action for no key as ``noop``.
    return key_map


def _checked_binding(key: Any, control: Any) -> Binding | None:
    is_character = isinstance(key, str) and len(key) == 1 and key == key.lower().strip()
    if not (is_character or key in _NAMED_KEYS):
        raise SettingError(
            f"controls has the key {brief(key)}: use one lower-case character, or one of "
            f"{', '.join(_NAMED_KEYS)}."
        )
    match control:
        case None:
            return None
        case str():
            return Binding(control, "move" if control in DIRECTION_NAMES[:STAY] else control)
        case (str() as target, str() as label):
            return Binding(target, label)
    raise SettingError(f"controls[{key!r}]={brief(control)}: use the name of an action.")
