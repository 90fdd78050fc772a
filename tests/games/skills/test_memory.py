"""Memory: once the player is in the stream, nothing but its own memory holds the cue."""

from collections import Counter

import numpy as np
import pytest

from ninja_env.engine import DIRECTIONS, DOWN, LEFT, RIGHT, UP
from ninja_env.games.skills.memory import MOUTH, Moon, Sun
from skills import make
from trajectories import OBS_MODES, assert_same


def both_cues(**keywords):
    """Two envs on the same map. The first shows the sun, and the second the moon."""
    envs = []
    for cue in (Sun, Moon):
        env = make("Memory", num_levels=1, **keywords)
        env.reset(seed=0)
        while not env.dungeon.find(cue):
            env.reset()
        envs.append(env)
    return envs


def arrivals(env):
    """For every way of leaving the shrine: the observation after it, and a snapshot."""
    found, seen, frontier = [], {env.to_text()}, [env.snapshot()]
    for snapshot in frontier:
        for action in DIRECTIONS:
            env.restore(snapshot)
            obs = env.step(action)[0]
            if env.dungeon.player.x >= MOUTH:
                found.append((obs, env.snapshot()))
            elif env.to_text() not in seen:
                seen.add(env.to_text())
                frontier.append(env.snapshot())
    assert len(seen) >= 9
    return found


@pytest.mark.parametrize("obs_mode", OBS_MODES)
@pytest.mark.parametrize("view", [9, "full"])
def test_from_the_stream_on_no_route_tells_the_cues_apart(obs_mode, view):
    """So a policy without memory picks a gate regardless of the cue, and wins at most half."""
    sun, moon = both_cues(distance=3, obs_mode=obs_mode, view=view)
    with pytest.raises(AssertionError):
        assert_same(sun.observe(), moon.observe())
    # The shrine has one way out, so the cue cannot choose a lane.
    ((first, in_sun),), ((second, in_moon),) = arrivals(sun), arrivals(moon)
    assert_same(first, second)

    seen, frontier, endings = set(), [(in_sun, in_moon)], set()
    for pair in frontier:
        for action in DIRECTIONS:
            sun.restore(pair[0])
            moon.restore(pair[1])
            ours, theirs = sun.step(action), moon.step(action)
            assert_same(ours[0], theirs[0])
            if ours[2] or theirs[2]:
                endings.add((ours[4]["outcome"], theirs[4]["outcome"]))
                continue
            assert ours[1] == theirs[1]
            assert {**ours[4], "seed": 0} == {**theirs[4], "seed": 0}
            if sun.to_text() not in seen:
                seen.add(sun.to_text())
                frontier.append((sun.snapshot(), moon.snapshot()))
    assert endings == {("won", "died"), ("died", "won")}


@pytest.mark.parametrize("distance", [1, 8])
def test_no_gait_carries_the_cue_down_the_stream(distance):
    """So a stack of `distance` + 1 frames is no help either."""
    frames = []
    for env, gait in zip(both_cues(distance=distance), ([RIGHT], [UP, LEFT, DOWN]), strict=True):
        ((obs, snapshot),) = arrivals(env)
        env.restore(snapshot)
        frames.append([obs, *(env.step(gait[step % len(gait)])[0] for step in range(distance))])
        assert env.dungeon.player.x == env.dungeon.width - 2
    assert_same(*frames)


def test_the_cue_is_a_fair_coin_on_each_map():
    env, suns = make("Memory", num_levels=3), Counter()
    for seed in range(900):
        env.reset(seed=seed)
        suns[seed % 3] += len(env.dungeon.find(Sun))
    assert list(suns.values()) == pytest.approx([150] * 3, abs=30)


def test_an_agent_with_one_bit_of_memory_wins_from_the_observation_alone():
    env = make("Memory")
    planes = env.layout.planes
    for seed in range(20):
        grid, over = env.reset(seed=seed)[0]["grid"], False
        saw_sun = grid[planes.index("sun")].any()
        assert saw_sun != grid[planes.index("moon")].any()
        (row,), _ = np.nonzero(grid[planes.index("sun" if saw_sun else "moon")])
        for _ in range(abs(row - 4)):
            grid = env.step(UP if row < 4 else DOWN)[0]["grid"]
        while not over:
            at_fork = grid[planes.index("wall"), 4, 5]
            obs, _, over, _, info = env.step((UP if saw_sun else DOWN) if at_fork else RIGHT)
            grid = obs["grid"]
        assert info["is_success"]
