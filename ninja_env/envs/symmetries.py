"""A game's symmetries and item slots, as fields of its `Layout`."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, Literal, TypedDict

from ninja_env.engine import DIRECTION_NAMES, STAY, Game, SettingError, brief, is_ours, known_names

_WAYS = DIRECTION_NAMES[:STAY]
_USUAL_GROUPS = (_WAYS, DIRECTION_NAMES[STAY:])
# By the size of a group of actions, the places that they take in a mirror that swaps east and west,
# and in one that swaps east and south.
_REFLECTIONS = {
    "mirrored": {1: (0,), 2: (1, 0), 4: (0, 1, 3, 2)},
    "transposed": {1: (0,), 2: (1, 0), 4: (2, 3, 0, 1)},
}


class ItemSlot(TypedDict):
    """An entry of `Game.item_slots`, with every key."""

    kind: str
    actions: dict[str, str]
    place: Literal["floor", "bag", "shop"]
    worn: str
    ignored: tuple[str, ...]


def _slot(**stated: Any) -> Any:
    slot: Any = {"actions": {}, "place": "bag", "worn": "", "ignored": (), **stated}
    return {**slot, "actions": dict(slot["actions"]), "ignored": tuple(slot["ignored"])}


def bearings_in(stats: Sequence[str]) -> dict[str, int]:
    """For each stat ``NAME_east`` that is followed by ``NAME_south``, that name and its place."""
    pairs = ((x.removesuffix("_east"), at, x, y) for at, (x, y) in enumerate(pairwise(stats)))
    return {name: at for name, at, x, y in pairs if (x, y) == (f"{name}_east", f"{name}_south")}


def parts_of(game: Game) -> dict[str, tuple[str, ...]]:
    """The parts of each action. Most have one, which is the action itself."""
    return {name: tuple(game.action_parts.get(name, [name])) for name in game.action_names()}


def action_groups(game: Game) -> list[Sequence[str]]:
    """The groups of actions, or of their parts, that a symmetry turns into one another."""
    listed = type(game).symmetries.get("actions", ())
    return [*_USUAL_GROUPS, *([each] if isinstance(each, str) else each for each in listed)]


def declared_by(game: Game, stats: Sequence[str]) -> dict[str, Any]:
    """What a game declares. Only a user's part must fit, so a subclass can drop our stats."""
    kind = type(game)
    ours: Any = next(base for base in kind.__mro__ if is_ours(base))
    for name, check in _CHECKS.items():
        stated, usual = getattr(kind, name), getattr(ours, name)
        if isinstance(usual, Mapping):  # A dict holds what it inherits too.
            stated, usual = {key: x for key, x in stated.items() if x != usual.get(key)}, {}
        try:
            if stated != usual:
                check(stated, game, stats)
        except SettingError as error:
            raise SettingError(f"{kind.__name__}.{name}: {error}") from None
    return {
        **{key: name for key, name in kind.symmetries.items() if key != "actions"},
        **_reflected(parts_of(game), action_groups(game))[0],
        "item_slots": tuple(_slot(**slot) for slot in kind.item_slots),
    }


def _reflected(
    parts: Mapping[str, tuple[str, ...]], groups: Sequence[Sequence[str]]
) -> tuple[dict[str, tuple[str, ...]], list[str]]:
    """Each action's image in each mirror, or else the actions that have none."""
    names, fields = {each: name for name, each in parts.items()}, {}
    for field, orders in _REFLECTIONS.items():
        image = {x: each[orders[len(each)][at]] for each in groups for at, x in enumerate(each)}
        twins = {name: tuple(image.get(x, "") for x in each) for name, each in parts.items()}
        if lone := [name for name, twin in twins.items() if twin not in names]:
            return {}, lone
        fields[field] = tuple(names[twin] for twin in twins.values())
    return fields, []


def _check_parts(stated: Any, game: Game, stats: Sequence[str]) -> None:
    _check_form(stated, dict[str, list[str]])
    known_names("action", stated, dict.fromkeys([*game.actions, *game.action_names()]))


def _check_turns(stated: Any, game: Game, stats: Sequence[str]) -> None:
    known_names("key", stated, ["goal", "heading", "actions"])
    pairs = [stated[key] for key in stated.keys() - {"actions"}]
    known_names("pair of stats NAME_east and NAME_south:", pairs, [*bearings_in(stats)])
    if "actions" not in stated:
        return
    _check_form(stated["actions"], list[str | list[str]])
    parts, groups = parts_of(game), action_groups(game)
    known = dict.fromkeys([*game.actions, *(part for each in parts.values() for part in each)])
    listed = [name for group in groups for name in group]
    for group in groups[len(_USUAL_GROUPS) :]:
        known_names("action", group, known)
        if len(group) not in (1, 2, 4) or any(listed.count(name) > 1 for name in group):
            raise SettingError(
                f"{brief(group)}: list each action once, but not the moves or wait. It goes alone, "
                "with its mirror image, or in a group of four for up, down, left and right."
            )
    if lone := _reflected(parts, groups)[1]:
        raise SettingError(f"{lone[0]!r} has no mirror image: cover every action, or list none.")


def _check_slots(stated: Any, game: Game, stats: Sequence[str]) -> None:
    _check_form(stated, list[dict[str, Any]])
    free = dict.fromkeys([*game.actions, *game.action_names()])
    for slot in stated:
        known_names("key", slot, ItemSlot.__annotations__)
        _check_form(slot := {**_slot(), **slot}, ItemSlot)
        known_names("stat", [slot["kind"], slot["worn"] or slot["kind"], *slot["ignored"]], stats)
        known_names("action, or one of an earlier slot:", slot["actions"], free)
        free = {name: None for name in free if name not in slot["actions"]}
        if len({*slot["actions"].values()}) < len(slot["actions"]):
            raise SettingError(f"{brief(slot['actions'])}: give each action a verb of its own.")


def _check_names(stated: Any, game: Game, stats: Sequence[str]) -> None:
    _check_form(stated, dict[str, str])
    known_names("stat", stated, stats)
    if len({game.shared_names.get(name, name) for name in stats}) < len(stats):
        raise SettingError(f"{brief(stated)}: give each stat a name of its own.")


_CHECKS = {
    "action_parts": _check_parts,
    "symmetries": _check_turns,
    "item_slots": _check_slots,
    "shared_names": _check_names,
}


def _check_form(value: Any, form: Any) -> None:
    import msgspec

    try:
        msgspec.convert(value, form)
    except msgspec.ValidationError as error:
        raise SettingError(f"{error}, in {brief(value)}. See docs/extending.md.") from None


def migrated(layout: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a stored layout, with those that networks once took from its names."""
    if "item_slots" in layout:
        return dict(layout)
    actions, stats, bearings = layout["actions"], layout["stats"], bearings_in(layout["stats"])
    groups = [*_USUAL_GROUPS, ["pick up"], ["act"], [f"fire {way}" for way in _WAYS]]
    verbs: dict[str, dict[str, str]] = {}
    on_item = re.compile(r"(use|drop|sell|aim|buy) (\d+)( \w+)?")
    for use in filter(None, map(on_item.fullmatch, actions)):
        verb, number, way = use.groups("")
        groups.append([f"{verb} {number} {x}" for x in _WAYS] if way[1:] in _WAYS else [use[0]])
        name = f"{'ware' if verb == 'buy' else 'slot'}_{number}"
        verbs.setdefault(name, {})[use[0]] = f"{verb} N{way}"
    slots = [_slot(kind="underfoot_kind", place="floor")]
    for name in (x[:-5] for x in stats if re.fullmatch(r"(slot|ware)_\d+_kind", x)):
        own: Any = {"worn": f"{name}_worn", "ignored": [f"{name}_amount"]}
        if name.startswith("ware"):
            own = {"place": "shop", "ignored": [f"{name}_amount", f"{name}_price"]}
        slots.append(_slot(kind=f"{name}_kind", actions=verbs.get(name, {}), **own))
    return {
        **layout,
        **_reflected({name: tuple(name.split(", ")) for name in actions}, groups)[0],
        "goal": next((name for name in ("exit", "enemy") if name in bearings), ""),
        "heading": "heading" if "heading" in bearings else "",
        "item_slots": tuple(slots) if verbs else (),
    }
