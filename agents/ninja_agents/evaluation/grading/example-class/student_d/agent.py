"""Takes any way that is new, and forgets that there may be none."""

import random


def act(obs):
    blocked = obs["grid"][0] | obs["grid"][12]  # a wall, or visited
    c = len(blocked) // 2
    cells = [(c - 1, c), (c + 1, c), (c, c - 1), (c, c + 1)]
    return random.choice([move for move, cell in enumerate(cells) if not blocked[cell]])
