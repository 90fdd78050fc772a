"""Training runs small enough for a test."""

import numpy as np

from ninja_agents.trained.weights import Weights
from ninja_agents.training import TrainConfig
from trajectories import applicable

ROLLOUT = 64
OPTIONS = {
    "steps": 6 * ROLLOUT,
    "num_envs": 4,
    "n_steps": 16,
    "batch_size": 32,
    "hidden": (16,),
    "validate_every": 3 * ROLLOUT,
    "validation_episodes": 4,
    "threads": 1,
}
# Episodes are short, so that each rollout has some that end.
SETTINGS = {"size": 7, "view": 5, "max_episode_steps": 12}


def tiny(settings=(), **options):
    usual = applicable(options["env"], **SETTINGS) if "env" in options else SETTINGS
    return TrainConfig(**{**OPTIONS, **options}, settings={**usual, **dict(settings)})


def flags(**options):
    """The same run on the command line."""
    words = [word for pair in SETTINGS.items() for word in ("--set", "{}={}".format(*pair))]
    for name, value in {**OPTIONS, "hidden": "16", **options}.items():
        words += ["--" + name.replace("_", "-"), str(value)]
    return words


def same_weights(one, other):
    """Whether two weights files hold exactly the same parameters."""
    left, right = Weights.load(one).tensors, Weights.load(other).tensors
    return left.keys() == right.keys() and all(np.array_equal(left[n], right[n]) for n in left)


def contents(folder):
    """Every file under a folder, to show that nothing was touched."""
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
