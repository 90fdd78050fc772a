"""The last layer of a symmetric network, whose actions are those of the transformed observation.

In the depths an item's kind is one number, which tells an MLP little, and most actions name a slot
of the bag. So each item becomes a token with a learned vector, its key. The network puts out a
query for each verb, such as "use" or "aim left", and an action's logit is its verb's query times
its item's key. What it learns about a potion in one slot then holds for every slot.

Stored weights depend on every number in this module. The methods take arrays or tensors.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from ninja_agents.trained.symmetry import SYMMETRIES, transformed_action
from ninja_env.envs import Layout

# We know how these actions change in a mirror. Of a user's own, such as "dash north", we do not.
_PLAIN_ACTION = re.compile(r"pick up|act|(wait|up|down|left|right)(, fire (up|down|left|right))?")
ITEM_ACTION = re.compile(r"(use|drop|sell|aim|buy) (\d+)( \w+)?")
KEY_WIDTH = 16
TOKENS = 4 * 65
"""One for each kind of item, or none, in each state: carried, worn, underfoot or for sale."""

_KIND_STEPS = 64
_WORN, _UNDERFOOT, _FOR_SALE = (state * (_KIND_STEPS + 1) for state in (1, 2, 3))
_SLOT_STATS, _WARE_STATS = ("kind", "amount", "worn"), ("kind", "amount", "price")


@dataclass(frozen=True)
class Bag:
    """Where a layout lists items, and the verbs of the actions that name them.

    Attributes:
        underfoot: The stat of the item underfoot. Those of the slots and the wares follow it.
    """

    underfoot: int
    slots: int
    wares: int
    verbs: tuple[tuple[str, str | None], ...]

    @classmethod
    def of(cls, layout: Layout) -> Bag | None:
        """Return the layout's bag, if it has one like that of the depths."""
        slots, wares = (
            sum(bool(re.fullmatch(rf"{group}_\d+_kind", name)) for name in layout.stats)
            for group in ("slot", "ware")
        )
        names = (
            "underfoot_kind",
            *(f"slot_{slot}_{stat}" for slot in range(slots) for stat in _SLOT_STATS),
            *(f"ware_{ware}_{stat}" for ware in range(wares) for stat in _WARE_STATS),
        )
        first = layout.stats.index(names[0]) if names[0] in layout.stats else 0
        found = [match for match in map(ITEM_ACTION.fullmatch, layout.actions) if match]
        fit = all(int(match[2]) < (wares if match[1] == "buy" else slots) for match in found)
        if not (found and fit and layout.stats[first : first + len(names)] == names):
            return None
        return cls(first, slots, wares, tuple(dict.fromkeys((m[1], m[3]) for m in found)))

    @property
    def stats(self) -> slice:
        """The stats that describe items."""
        return slice(self.underfoot, self.underfoot + 1 + 3 * (self.slots + self.wares))

    def score_of(self, action: re.Match[str]) -> int:
        """Return where an action's logit is in what `scores` returns."""
        place = 1 + int(action[2]) + (self.slots if action[1] == "buy" else 0)
        return place * len(self.verbs) + self.verbs.index((action[1], action[3]))

    def tokens_in(self, stats: Any) -> Any:
        """Return the tokens of the item underfoot, the slots and the wares, as whole floats."""
        listed = stats[:, self.stats]
        tokens = listed[:, : 1 + self.slots + self.wares] * _KIND_STEPS
        tokens[:, 1:] = listed[:, 1::3] * _KIND_STEPS
        tokens[:, 0] += _UNDERFOOT
        tokens[:, 1 : 1 + self.slots] += listed[:, 3 : 1 + 3 * self.slots : 3] * _WORN
        tokens[:, 1 + self.slots :] += _FOR_SALE
        return tokens.round()

    def scores(self, queries: Any, keys: Any) -> Any:
        """Return a logit for each token's key and each verb's query."""
        count = queries.shape[0]
        return (keys @ queries.reshape(count, KEY_WIDTH, -1)).reshape(count, -1)


class Head:
    """Its outputs are the value, a logit for each action that names no item, and a bag's queries.

    Attributes:
        direct: How many outputs come before the queries.
        width: How many there are in all.
        orders: For each symmetry, where each action's logit and then the value are, among the
            direct outputs followed by the bag's scores.
    """

    def __init__(self, layout: Layout) -> None:
        self.bag = bag = Bag.of(layout)
        plain = [action for action in layout.actions if _PLAIN_ACTION.fullmatch(action)]
        self.direct = 1 + len(plain)
        self.width = self.direct + (0 if bag is None else len(bag.verbs) * KEY_WIDTH)
        places = {action: 1 + place for place, action in enumerate(plain)}
        for match in filter(None, map(ITEM_ACTION.fullmatch, layout.actions if bag else ())):
            assert bag is not None
            places[match[0]] = self.direct + bag.score_of(match)
        self.orders = np.array(
            [
                [*(places[transformed_action(action, symmetry)] for action in layout.actions), 0]
                for symmetry in SYMMETRIES
            ]
        )

    @staticmethod
    def fits(layout: Layout) -> bool:
        """Whether every action of a layout has a known counterpart under each symmetry."""
        try:
            Head(layout)
        except KeyError:
            return False
        return True
