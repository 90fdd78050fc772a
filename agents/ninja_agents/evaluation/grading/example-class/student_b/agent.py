"""Scores each move with weights from a file, and with the help of another module."""

import numpy as np
from features import features

WEIGHTS = np.loadtxt("weights.txt")


def act(obs):
    return np.argmax(features(obs) @ WEIGHTS + np.random.random(4))
