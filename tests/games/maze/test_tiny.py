"""Tiny's levels, counted by putting the real carver through every roll of its dice."""

from collections import Counter

import gymnasium as gym
import pytest

from maps import points, walk
from ninja_agents.solver import MAX_STATES
from ninja_env.engine.map.carving import Carver
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.dice import mix
from ninja_env.engine.runtime.seeding import SPLITS, LevelPool
from ninja_env.envs import NinjaEnv
from ninja_env.envs.states.rolls import EveryRoll
from ninja_env.games.maze.generator import exit_distance, safe_distance

TINY = "Ninja/Tiny-v0"


def test_each_level_has_one_of_each_piece_and_only_a_win_pays():
    env, enemies = gym.make(TINY), Counter()
    for seed in range(300):
        env.reset(seed=seed)
        text = env.unwrapped.to_text()
        assert [len(points(text, signs)) for signs in ("@", ">", "^", "!/[", "ghB")] == [1] * 5
        assert [len(row) for row in text.splitlines()] == [7] * 7
        enemies[env.unwrapped.dungeon.enemies[0].name] += 1
    assert enemies["brute"] < 0.7 * min(enemies["guard"], enemies["hound"])
    weights = env.unwrapped.settings["rewards"]
    assert {name: weight for name, weight in weights.items() if weight} == {"win": 1}


def every_carving(kinds):
    """Each distinct grid of walls, by its text."""
    dice, grid, found = EveryRoll(), Grid(7, 7, kinds.wall), {}
    for _ in dice.outcomes():
        Carver(grid, kinds.floor, dice).carve()
        if (fingerprint := grid.fingerprint(kinds.solid)) not in found:
            found[fingerprint] = kinds.as_text(grid)
    return {text: fingerprint for fingerprint, text in found.items()}


@pytest.mark.slow
def test_the_count_of_levels_in_the_manual():
    cell_at = Grid(7, 7, 0).cell_at
    carvings = every_carving(NinjaEnv(TINY).game.rules.kinds)
    levels, furnished = {}, 0
    for text, fingerprint in carvings.items():
        floor = points(text, ".")
        for start in floor:
            steps = walk(text, start)
            far = sum(count > safe_distance(7) for count in steps.values())
            for goal in (point for point in floor if steps[point] >= exit_distance(7)):
                key = mix(mix(fingerprint, cell_at(start)), cell_at(goal))
                levels[text, start, goal] = next(s for s in SPLITS if LevelPool(s).admits(key))
                # Three kinds of enemy away from the start, then a trap, then three kinds of item.
                furnished += 3 * (far - 1) * (len(floor) - 3) * 3 * (len(floor) - 4)
    counts = Counter(levels.values())
    assert (len(carvings), len(levels), furnished) == (294, 41_620, 952_344_864)
    assert [counts[split] for split in SPLITS] == [13_793, 13_982, 13_845]

    drawn = {}
    for split in SPLITS:
        env = NinjaEnv(TINY, split=split)
        for seed in range(20_000):
            env.reset(seed=seed)
            text = env.to_text()
            bare = "".join(sign if sign in "#\n" else "." for sign in text)
            drawn[bare, *points(text, "@"), *points(text, ">")] = split
    assert drawn.items() <= levels.items()
    assert len(drawn) > len(levels) / 2

    # Two cells, a brute's wait and health, the ninja's health, and whether the item is taken.
    most_floor = max(text.count(".") for text in carvings)
    assert most_floor**2 * 2 * 6 * 2 * 2 < MAX_STATES
