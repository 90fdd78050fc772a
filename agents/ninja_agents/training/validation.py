"""Measuring a policy on the validation split, so that the test split never picks a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from ninja_agents.training.acting import Actor
from ninja_env.engine import ACHIEVEMENT_PREFIX


@torch.no_grad()
def play(actor: Actor, env: Any, first_seed: int, scores: Sequence[str]) -> Counter[str]:
    """Play one episode in each env of an SB3 vector env, with sampled actions.

    Return the sums of the ``win_rate`` and of the game's scores. The achievements count as one.
    """
    names = {name: name for name in scores} | {"is_success": "win_rate"}
    names |= {name: "achievements" for name in scores if name.startswith(ACHIEVEMENT_PREFIX)}
    totals = Counter(dict.fromkeys(["win_rate", *names.values()], 0))
    rng, memory = np.random.default_rng(first_seed), actor.blank_memory(env.num_envs)
    env.unwrapped.only_last_infos = True
    env.seed(first_seed)
    obs, playing = env.reset(), np.ones(env.num_envs, np.bool_)
    while playing.any():
        outputs = actor.run(actor.inputs.encode(obs), actor.masks_of(env), memory, ~playing)
        obs, _, dones, infos = env.step(outputs.sample(rng.random(env.num_envs)))
        for slot in np.flatnonzero(playing & dones):
            for key, name in names.items():
                totals[name] += int(infos[slot].get(key, 0))
        memory, playing = outputs.memory, playing & ~dones
    return totals
