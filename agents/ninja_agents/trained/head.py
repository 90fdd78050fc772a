"""The last layer of a symmetric network, whose actions are those of the transformed observation.

Stored weights depend on the order of its outputs.
"""

from __future__ import annotations

import re

import numpy as np

from ninja_agents.trained.bag import ITEM_ACTION, KEY_WIDTH, Bag
from ninja_agents.trained.symmetry import SYMMETRIES, transformed_action
from ninja_env.envs import Layout

# We know how these actions change in a mirror. Of a user's own, such as "dash north", we do not.
_PLAIN_ACTION = re.compile(r"pick up|act|(wait|up|down|left|right)(, fire (up|down|left|right))?")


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
