"""A game's symmetries and item slots, as fields of its `Layout`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import pairwise
from typing import Any, Literal, TypedDict

from ninja_env.engine import DIRECTION_NAMES, STAY, Game, SettingError, brief, is_ours, known_names

# By the size of a group of actions, the places that they take in a mirror that swaps east and west,
# and in one that swaps east and south.
_REFLECTIONS = {
    "mirrored": {1: (0,), 2: (1, 0), 4: (0, 1, 3, 2)},
    "transposed": {1: (0,), 2: (1, 0), 4: (2, 3, 0, 1)},
}
_BARE_SLOT = {"actions": {}, "place": "bag", "worn": "", "ignored": ()}


class ItemSlot(TypedDict):
    """An entry of `Game.item_slots`, with every key."""

    kind: str
    actions: dict[str, str]
    place: Literal["floor", "bag", "shop"]
    worn: str
    ignored: tuple[str, ...]


def bearings_in(stats: Sequence[str]) -> dict[str, int]:
    """For each stat ``NAME_east`` that is followed by ``NAME_south``, that name and its place."""
    return {
        east[:-5]: place
        for place, (east, south) in enumerate(pairwise(stats))
        if east.endswith("_east") and south == f"{east[:-5]}_south"
    }


def parts_of(game: Game) -> dict[str, tuple[str, ...]]:
    """The parts of each action. Most have one, which is the action itself."""
    declared = type(game).action_parts
    return {name: tuple(declared.get(name, [name])) for name in game.action_names()}


def action_groups(game: Game) -> list[Sequence[str]]:
    """The groups of actions, or of their parts, that a symmetry turns into one another."""
    listed = type(game).symmetries.get("actions", ())
    groups = [[each] if isinstance(each, str) else each for each in listed]
    return [DIRECTION_NAMES[:STAY], DIRECTION_NAMES[STAY:], *groups]


def declared_by(game: Game, stats: Sequence[str]) -> dict[str, Any]:
    """What a game declares, checked against its actions and its stats."""
    kind, actions = type(game), game.action_names()
    ours: Any = next(base for base in kind.__mro__ if is_ours(base))
    fields: dict[str, Any] = {}

    @contextmanager
    def checking(name: str, key: str = "") -> Iterator[Any]:
        own, usual = (getattr(x, name).get(key) if key else getattr(x, name) for x in (kind, ours))
        try:
            yield own
        except SettingError as error:
            # A subclass of our games may drop the stats and the actions that those speak of.
            if own is not usual and not (key and own is None):
                raise SettingError(f"{kind.__name__}.{name}: {error}") from None

    with checking("symmetries") as symmetries:
        known_names("key", symmetries, ["goal", "heading", "actions"])
    for key in ("goal", "heading"):
        with checking("symmetries", key) as name:
            if name is not None:
                known_names("pair of stats *_east and *_south:", [name], [*bearings_in(stats)])
                fields[key] = name
    with checking("action_parts") as parts:
        known_names("action", _converted(parts, dict[str, list[str]]), [*kind.actions, *actions])
    with checking("symmetries", "actions") as listed:
        _converted(() if listed is None else listed, list[str | list[str]])
        fields |= _reflections(game, listed is ours.symmetries.get("actions"))
    with checking("item_slots") as slots:
        if slots := [_BARE_SLOT | slot for slot in _converted(slots, list[dict[str, Any]])]:
            checked = _converted(slots, tuple[ItemSlot, ...])
            for slot in slots:
                known_names("key", slot, ItemSlot.__annotations__)
                named = [slot["kind"], *slot["ignored"], *filter(None, [slot["worn"]])]
                known_names("stat", named, stats)
                known_names("action", slot["actions"], [*kind.actions, *actions])
            uses = [
                (x, verb, slot["kind"]) for slot in slots for x, verb in slot["actions"].items()
            ]
            if not len(uses) == len({use[0] for use in uses}) == len({use[1:] for use in uses}):
                raise SettingError("Give each action one slot, and a verb of its own in that slot.")
            fields["item_slots"] = checked
    return fields


def _converted(value: Any, form: Any) -> Any:
    if value in ((), {}):  # Most games declare nothing, and need not load msgspec.
        return value
    import msgspec

    try:
        return msgspec.convert(value, form)
    except msgspec.ValidationError as error:
        raise SettingError(f"{error}, in {brief(value)}. See docs/own-training.md.") from None


def _reflections(game: Game, is_inherited: bool) -> dict[str, tuple[str, ...]]:
    parts, groups = parts_of(game), action_groups(game)
    names = {each: name for name, each in parts.items()}
    known = [*type(game).actions, *(part for each in names for part in each)]
    listed = [name for group in groups for name in group]
    for group in () if is_inherited else groups[2:]:
        known_names("action", group, dict.fromkeys(known))
        if len(group) not in (1, 2, 4) or any(listed.count(name) > 1 for name in group):
            raise SettingError(
                f"{brief(group)}: list each action once, but not the moves or wait. It goes alone, "
                "with its mirror image, or in a group of four for up, down, left and right."
            )
    fields = {}
    for field, orders in _REFLECTIONS.items():
        image = {
            x: group[at]
            for group in groups
            for x, at in zip(group, orders[len(group)], strict=True)
        }
        twins = {
            name: names.get(tuple(image.get(x, "") for x in parts[name]), "") for name in parts
        }
        if lone := [name for name, twin in twins.items() if not twin]:
            raise SettingError(
                f"The action {lone[0]!r} has no mirror image: cover every action, or declare none."
            )
        fields[field] = tuple(twins.values())
    return fields


def migrated(layout: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of a stored layout, with those that networks once took from its names."""
    if "item_slots" in layout:
        return dict(layout)
    actions, stats = layout["actions"], layout["stats"]
    bearings = bearings_in(stats)
    fields: dict[str, Any] = {
        "goal": next((name for name in ("exit", "enemy") if name in bearings), ""),
        "heading": "heading" if "heading" in bearings else "",
    }
    ways = DIRECTION_NAMES[:STAY]
    way = f"({'|'.join(ways)})"
    on_item = r"(use|drop|sell|aim|buy) (\d+)( \w+)?"
    if all(re.fullmatch(rf"pick up|act|(wait|{way})(, fire {way})?|{on_item}", x) for x in actions):
        for field, orders in _REFLECTIONS.items():
            image = {name: ways[at] for name, at in zip(ways, orders[4], strict=True)}
            words = (re.split(r"(pick up|\w+)", name) for name in actions)
            fields[field] = tuple("".join(image.get(x, x) for x in each) for each in words)
        if not {*fields["mirrored"], *fields["transposed"]} <= {*actions}:
            del fields["mirrored"], fields["transposed"]
    slots = {"underfoot": _BARE_SLOT | {"place": "floor"}}
    for match in filter(None, (re.fullmatch(r"((slot|ware)_\d+)_kind", x) for x in stats)):
        name, is_ware = match[1], match[2] == "ware"
        ignored = (f"{name}_amount", *[f"{name}_price"] * is_ware)
        own = {"place": "shop"} if is_ware else {"worn": f"{name}_worn"}
        slots[name] = _BARE_SLOT | own | {"ignored": ignored}
    uses = [*filter(None, (re.fullmatch(on_item, name) for name in actions))]
    for match in uses:
        slot: Any = slots.get(
            f"{'ware' if match[1] == 'buy' else 'slot'}_{match[2]}", {**_BARE_SLOT}
        )
        slot["actions"] = slot["actions"] | {match[0]: f"{match[1]} N{match[3] or ''}"}
    listed = tuple({"kind": f"{name}_kind", **slot} for name, slot in slots.items())
    return {**layout, **fields, "item_slots": listed if uses else ()}
