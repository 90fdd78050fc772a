"""Follows the compass, even into a wall, and takes every other step at random."""

import random


def act(obs):
    if random.random() < 0.5:
        return random.randrange(4)
    east, south = obs["stats"][3:5]
    if abs(east) > abs(south):
        return 3 if east > 0 else 2
    return 1 if south > 0 else 0
