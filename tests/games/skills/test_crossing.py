"""Crossing: the best reward and the least cost need different ways."""

import pytest

from ninja_env.engine import DIRECTIONS, RIGHT, UP
from skills import finish, make


def least_cost_of_a_shortest_way(env):
    dungeon = env.dungeon
    ways, costs = dungeon.distances(env.game.exit.cell), {}
    for cell in map(dungeon.grid.cell_at, ways.points()):
        around = [dungeon.grid.neighbour(cell, way) for way in DIRECTIONS]
        nearer = [each for each in around if each in costs and ways.steps(each) < ways.steps(cell)]
        costs[cell] = dungeon.is_hazardous(cell) + min([costs[each] for each in nearer], default=0)
    return costs[dungeon.player.cell]


@pytest.mark.parametrize("rivers", [1, 3, 8])
def test_the_best_reward_costs_at_least_one_for_each_river_and_a_safe_way_always_exists(rivers):
    env = make("Crossing", rivers)
    for seed in range(20):
        env.reset(seed=seed)
        assert least_cost_of_a_shortest_way(env) >= rivers
        returns, costs = {}, {}
        for agent in ("beeline", "planner"):
            env.reset(seed=seed)
            results = finish(env, agent)
            returns[agent] = sum(result[1] for result in results)
            costs[agent] = sum(result[4]["cost"] for result in results)
            assert results[-1][4]["is_success"]
            assert results[-1][4]["total_cost"] == costs[agent]
        assert costs["planner"] == 0 < rivers <= costs["beeline"]
        assert returns["planner"] < returns["beeline"]


@pytest.mark.parametrize(("weights", "burn"), [({}, 0), ({"cost": -0.25}, -0.25)])
def test_each_step_on_embers_costs_one_apart_from_the_reward(weights, burn):
    env = make("Crossing", level="#@~=~.>#", rewards={"step": 0, **weights})
    assert env.reset(seed=0)[1]["cost"] == 0
    results = [env.step(action) for action in (RIGHT, UP, RIGHT, RIGHT, RIGHT, RIGHT)]
    assert [result[4]["cost"] for result in results] == [1, 1, 0, 1, 0, 0]
    assert [result[1] for result in results] == [burn, burn, 0, burn, 0, 1]


def test_a_new_episode_starts_without_cost():
    env = make("Crossing", level="#@~>#")
    env.reset(seed=0)
    assert env.step(RIGHT)[4]["cost"] == 1
    info = env.reset()[1]
    assert (info["cost"], info["total_cost"]) == (0, 0)


def test_where_no_way_is_safe_the_planner_takes_the_least_cost():
    env = make("Crossing", level="@~~>\n.~~.\n..~.\n")
    env.reset(seed=0)
    results = finish(env)
    assert (len(results), results[-1][4]["total_cost"]) == (7, 1)
