"""The last layer of a symmetric network, whose actions are those of the transformed observation.

In an item slot the item's kind is one number, which tells an MLP little, and many actions may name
a slot. So each item becomes a token with a learned vector, its key. The network puts out a
query for each verb, such as "use" or "aim left", and an action's logit is its verb's query times
its item's key. What it learns about a potion in one slot then holds for every slot.

Stored weights depend on every number in this module. The methods take arrays or tensors.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ninja_agents.trained.symmetry import SYMMETRIES, transformed_actions
from ninja_env.envs import Layout

KEY_WIDTH = 16
TOKENS = 4 * 65
"""One for each kind of item, or none, in each state: carried, worn, underfoot or for sale."""

_KIND_STEPS = 64
_WORN = _KIND_STEPS + 1
_FIRST_TOKENS = {"bag": 0, "floor": 2 * _WORN, "shop": 3 * _WORN}


class Head:
    """Its outputs are the value, a logit for each action that names no item, and the queries.

    Attributes:
        slots: How many item slots it reads.
        at_hand: How many of them the first layer reads too. Those of a shop come after these.
        item_stats: The stats that the first layer does not read as numbers.
        token_weights: With ``token_bases``, what turns the stats into each slot's token.
        direct: How many outputs come before the queries.
        width: How many there are in all.
        orders: For each symmetry, where each action's logit and then the value are, among the
            direct outputs followed by the `scores`.
    """

    def __init__(self, layout: Layout) -> None:
        stats = np.array(layout.stats)
        slots = [slot for slot in layout.item_slots if slot["kind"] in layout.stats]
        slots.sort(key=lambda slot: slot["place"] == "shop")
        self.slots, self.at_hand = len(slots), sum(slot["place"] != "shop" for slot in slots)
        named = [name for slot in slots for name in (slot["kind"], slot["worn"], *slot["ignored"])]
        self.item_stats = [place for place, name in enumerate(layout.stats) if name in named]
        weights = [_KIND_STEPS * (stats == x["kind"]) + _WORN * (stats == x["worn"]) for x in slots]
        self.token_weights = np.array(weights, np.float32).T
        self.token_bases = np.array([_FIRST_TOKENS[slot["place"]] for slot in slots], np.float32)

        uses = {
            x: (at, verb) for at, slot in enumerate(slots) for x, verb in slot["actions"].items()
        }
        plain = [action for action in layout.actions if action not in uses]
        uses = {action: uses[action] for action in layout.actions if action in uses}
        verbs = list(dict.fromkeys(verb for _, verb in uses.values()))
        self.direct = 1 + len(plain)
        self.width = self.direct + len(verbs) * KEY_WIDTH
        places = {action: 1 + place for place, action in enumerate(plain)}
        for action, (at, verb) in uses.items():
            places[action] = self.direct + at * len(verbs) + verbs.index(verb)
        self.orders = np.array(
            [[*(places[x] for x in transformed_actions(layout, each)), 0] for each in SYMMETRIES]
        )


def tokens_in(stats: Any, weights: Any, bases: Any) -> Any:
    """Return each slot's token, as a whole float."""
    return (stats @ weights + bases).round().clip(0, TOKENS - 1)


def scores(queries: Any, keys: Any) -> Any:
    """Return a logit for each token's key and each verb's query."""
    count, verbs = queries.shape[0], queries.shape[1] // KEY_WIDTH
    return (keys @ queries.reshape(count, KEY_WIDTH, verbs)).reshape(count, -1)
