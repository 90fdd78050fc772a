"""Keys: the doors open in one order only."""

import itertools
import math
from collections import Counter

import pytest

from ninja_env.engine import Door, ExitTile, Key
from ninja_env.games.skills.keys import COLOURS
from skills import finish, make, walk_to


def within_reach(env, kind):
    ways = env.dungeon.distances(env.dungeon.player.cell)
    return [piece for piece in env.dungeon.find(kind) if ways.steps(piece.cell) >= 0]


def wins_in_order(env, doorways):
    """Take whatever can be reached, and then try the next of these doors."""
    for doorway in doorways:
        (key,) = within_reach(env, Key)
        walk_to(env, key)
        walk_to(env, env.dungeon.get_tile(doorway))
        if env.game.over:
            return False
    (gate,) = within_reach(env, ExitTile)
    return walk_to(env, gate)[-1][4]["is_success"]


@pytest.mark.parametrize("doors", [1, 2, 3, 4])
def test_exactly_one_order_of_the_doors_wins(doors):
    """So an agent that takes the doors in any order that ignores the keys wins 1 in doors!."""
    env = make("Keys", doors)
    for seed in range(4):
        env.reset(seed=seed)
        start, wins = env.snapshot(), []
        for order in itertools.permutations([door.position for door in env.dungeon.find(Door)]):
            env.restore(start)
            wins.append(wins_in_order(env, order))
        assert (sum(wins), len(wins)) == (1, math.factorial(doors))


def test_neither_the_places_nor_the_colours_have_a_usual_order():
    env, by_place, by_colour = make("Keys"), Counter(), Counter()
    for seed in range(900):
        env.reset(seed=seed)
        chain = env.dungeon.find(Door)
        by_place[tuple(sorted(range(3), key=lambda turn: chain[turn].position))] += 1
        by_colour[tuple(door.colour for door in chain)] += 1
    for orders in (by_place, by_colour):
        assert list(orders.values()) == pytest.approx([150] * 6, abs=40)


def test_the_observation_shows_each_colour_and_the_key_in_hand():
    env = make("Keys", 8, view="full")
    obs, _ = env.reset(seed=0)

    def colours_on(piece):
        shown = dict(zip(env.layout.planes, obs["grid"][:, piece.y, piece.x], strict=True))
        return [colour for colour in COLOURS if shown[colour]]

    def held():
        stats = zip(env.layout.stats, obs["stats"], strict=True)
        return [name for name, value in stats if value and name != "health"]

    keys, doors = env.dungeon.find(Key), env.dungeon.find(Door)
    assert [colours_on(key) for key in keys] == [[door.colour] for door in doors]
    assert [colours_on(door) for door in doors] == [[key.colour] for key in keys]
    assert held() == []
    obs = walk_to(env, keys[0])[-1][0]
    assert (held(), colours_on(keys[0])) == ([f"holds_{keys[0].colour}"], [])
    obs = walk_to(env, doors[0])[-1][0]
    assert (held(), colours_on(doors[0])) == ([], [])


def test_each_door_pays_and_the_alarm_costs_nothing_but_the_episode():
    env = make("Keys", rewards={"step": 0})
    env.reset(seed=0)
    results = finish(env)
    assert [result[1] for result in results if result[1]] == [0.1, 0.1, 0.1, 1.0]
    assert results[-1][4]["doors_opened"] == 3
    env.reset(seed=0)
    _, reward, terminated, _, info = walk_to(env, env.dungeon.find(Door)[1])[-1]
    assert (reward, terminated, info["outcome"]) == (0, True, "died")
