import numpy as np

MOVES = np.array([(0, -1), (0, 1), (-1, 0), (1, 0)])
PLANES = [0, 2, 12, 13, 14, 15]  # wall, trap and the four marks of a visit


def features(obs):
    """For each move, what lies on the next cell, and how well it follows the compass."""
    x, y = (obs["grid"].shape[-1] // 2 + MOVES).T
    return np.column_stack([obs["grid"][PLANES][:, y, x].T, MOVES @ obs["stats"][3:5]])
