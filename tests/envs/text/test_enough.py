"""The text is enough: it gives every plane back, and a script plays on it as on the grid."""

import heapq
import re

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import load
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from trajectories import IDS

STEPS = [(0, -1), (0, 1), (-1, 0), (1, 0)]
IMPLIED = {
    "visited_last_2": {"visited_last_16", "visited"},
    "visited_last_16": {"visited"},
    "visited_twice": {"visited"},
}


def entries(text, heading, number=0):
    return (re.findall(f"^{heading}: (.*)", text, re.MULTILINE) + [""] * 2)[number].split("; ")


def place_of(words):
    cells = {way: int(count) for count, way in re.findall(r"(\d+) (east|west|south|north)", words)}
    return cells.get("east", 0) - cells.get("west", 0), cells.get("south", 0) - cells.get(
        "north", 0
    )


def cells_in_text(text, planes):
    """The planes that are set in each cell, by its place relative to the player."""
    cells = {}
    maps = re.findall(r"^(?:Map|Marks):\n(.*?)\nLegend", text, re.MULTILINE | re.DOTALL)
    for number, rows in enumerate(map(str.splitlines, maps)):
        legend = {each[0]: each[2:].split(", ") for each in entries(text, "Legend", number)}
        for y, row in enumerate(rows, -(len(rows) // 2)):
            for x, sign in enumerate(row, -(len(rows) // 2)):
                cells.setdefault((x, y), set()).update(legend.get(sign, ()))
    names = re.compile("|".join(rf"\b{name}\b" for name in sorted(planes, key=len, reverse=True)))
    for entry in filter(None, entries(text, "Near")):
        things, _, place = entry.rpartition(", ")
        cells[place_of(place)].update(names.findall(things))
    for found in cells.values():
        found.update(*(IMPLIED.get(name, ()) for name in list(found)))
        found.intersection_update(planes)
    return cells


def cells_in_grid(grid, planes):
    half = len(grid[0]) // 2
    cells = {(x - half, y - half): set() for x, y in np.ndindex(grid[0].shape)}
    for plane, y, x in np.argwhere(grid).tolist():
        cells[x - half, y - half].add(planes[plane])
    return cells


@pytest.mark.parametrize("env_id", IDS)
def test_every_plane_can_be_read_back(env_id):
    env = NinjaEnv(env_id, obs_mode="text")
    text, planes = env.reset(seed=1)[0], env.layout.planes
    agent = load("planner" if "planner" in env.game.baselines else "random", env)
    agent.seed(0)
    for _ in range(40):
        expected = cells_in_grid(env.observe_as("grid")["grid"], planes)
        expected[0, 0].remove(env.dungeon.player.name)  # The text calls it "you".
        assert cells_in_text(text, planes) == expected
        text, _, is_over, _, _ = env.step(agent.predict(text)[0])
        text = env.reset()[0] if is_over else text


COSTS = {"trap": 8, "guard": 4, "brute": 9, "hound": 2, "visited": 1, "visited_twice": 3}


def script(cells, exit_at):
    """The first step of the cheapest way to the exit, or to the best place at the view's edge."""
    queue, settled, ends = [(0, (0, 0), -1)], set(), []
    while queue:
        cost, (x, y), first = heapq.heappop(queue)
        if (x, y) in settled:
            continue
        settled.add((x, y))
        if (x, y) == exit_at or (x, y) not in cells:
            ends.append((cost + 2 * (abs(exit_at[0] - x) + abs(exit_at[1] - y)), first))
            continue
        for action, (east, south) in enumerate(STEPS):
            there = cells.get(place := (x + east, y + south), ())
            if "wall" not in there:
                price = 1 + sum(COSTS.get(name, 0) for name in there)
                heapq.heappush(queue, (cost + price, place, action if first < 0 else first))
    return min(ends)[1]


def on_text(text, layout):
    return script(cells_in_text(text, layout.planes), place_of(entries(text, "Stats")[-1]))


def on_grid(obs, layout):
    exit_at = (obs["stats"][[layout.stats.index("exit_east"), -1]] * 15).round().astype(int)
    return script(cells_in_grid(obs["grid"], layout.planes), tuple(exit_at.tolist()))


def episodes_of(act, obs_mode, count):
    env = gym.make(DEFAULT_ID, obs_mode=obs_mode, split="test")
    for seed in range(count):
        obs, taken, is_over = env.reset(seed=seed)[0], [], False
        while not is_over:
            taken.append(act(obs, env.unwrapped.layout))
            obs, _, terminated, truncated, info = env.step(taken[-1])
            is_over = terminated or truncated
        yield info["is_success"], taken


@pytest.mark.parametrize("count", [10, pytest.param(300, marks=pytest.mark.slow)])
def test_a_script_plays_the_same_on_the_text_as_on_the_grid(count):
    episodes = list(episodes_of(on_text, "text", count))
    assert episodes == list(episodes_of(on_grid, "grid", count))
    wins = sum(won for won, _ in episodes)
    print(f"The script wins {wins} of {count}.")
    assert wins >= count / 2


def test_a_script_carries_out_missions_from_the_text_alone():
    env = gym.make("Ninja/Mission-v0", obs_mode="text", split="test", clauses=4)
    for seed in range(5):
        text, is_over = env.reset(seed=seed)[0], False
        while not is_over:
            thing = re.search(r"Next: \w+ the (.*)\.", text)[1]
            way = re.search(rf"a {thing}, (?:\d+ )?(\w+)", text)[1]
            action = env.unwrapped.parse_action("act" if way == "here" else f"Go {way}.")
            text, _, terminated, truncated, info = env.step(action)
            is_over = terminated or truncated
        assert info["is_success"]
