"""Search over snapshots for actions that win a maze, and save them as a replay.

A snapshot includes the random number generator, so this search KNOWS EVERY RANDOM OUTCOME before it
moves. It is not an agent, and its wins are not a baseline. A win proves only that the seed can be
won.

    python prove_winnable.py 42          # writes runs/search/seed-42.json
    python prove_winnable.py 0 1000      # searches the test seeds from 0 to 999
"""

import heapq
import itertools
import sys
from collections import Counter

import gymnasium as gym

from ninja_env.episodes import Replay

ENV_ID, SPLIT = "Ninja/Maze-v0", "test"
MOST_POSITIONS = 100_000
# The search expands the position with the fewest steps to the exit. Each point of health counts as
# HEALTH_WORTH steps fewer, and each visit to the same position as REVISIT_COST steps more.
HEALTH_WORTH, REVISIT_COST = 0.5, 0.02


def search(env, seed):
    """Return actions that win within the step limit, or None if the search gives up."""
    env.reset(seed=seed)
    inner = env.unwrapped  # The TimeLimit wrapper would add up the steps of all the branches.
    arrivals, seen = itertools.count(), Counter()
    frontier = [(0, next(arrivals), inner.snapshot(), ())]
    for _ in range(MOST_POSITIONS):
        if not frontier:
            break
        _, _, snapshot, actions = heapq.heappop(frontier)
        for action in range(env.action_space.n):
            inner.restore(snapshot)
            _, _, terminated, _, info = inner.step(action)
            if info["is_success"]:
                return (*actions, action)
            if terminated or len(actions) + 1 == env.spec.max_episode_steps:
                continue
            ninja = inner.dungeon.player
            # A second visit has new random outcomes, so it is worth trying, at a lower priority.
            seen[ninja.cell, ninja.health] += 1
            cost = inner.game.steps_to_exit(ninja.cell) - HEALTH_WORTH * ninja.health
            cost += REVISIT_COST * seen[ninja.cell, ninja.health]
            heapq.heappush(frontier, (cost, next(arrivals), inner.snapshot(), (*actions, action)))
    return None


def main(first=42, end=None):
    seeds = range(first, first + 1 if end is None else end)
    env = gym.make(ENV_ID, split=SPLIT)
    proven = 0
    for seed in seeds:
        actions = search(env, seed)
        if actions is None:
            print(f"Seed {seed}: no win found, which does not prove that there is none.")
            continue
        # Recording plays the actions again from the start, in a new env with the step limit.
        replay = Replay.record(ENV_ID, {"split": SPLIT}, seed, actions)
        replay.save(f"runs/search/seed-{seed}.json")
        proven += replay.result.outcome == "won"
    print(f"{proven} of {len(seeds)} seeds are proven winnable, by a search that knows the dice.")
    print(f"To watch one: ninja-env replay runs/search/seed-{first}.json")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
