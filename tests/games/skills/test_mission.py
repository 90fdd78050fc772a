"""Mission: the sentence is all that tells the things apart."""

import itertools
import math
import re
from collections import Counter

import gymnasium as gym
import pytest

from ninja_env.games.skills.mission import ACT, COLOURS, HELD_OUT, Thing
from skills import finish, make, walk_to
from trajectories import assert_same

CLAUSE = r"(?:take|light|defeat) the (\w+) (\w+)"


def obey(env, labels):
    """Act on the things with these labels until the episode ends, and return the last results."""
    for label in labels:
        (thing,) = [each for each in env.dungeon.find(Thing) if each.label() == label]
        walk_to(env, thing)
        result = env.step(ACT)
        if result[2]:
            break
    return result


def labels_in(mission):
    return [" ".join(words) for words in re.findall(CLAUSE, mission)]


def words_in(env, obs):
    stats = zip(env.layout.stats, obs["stats"], strict=True)
    return {name: value for name, value in stats if value and name != "health"}


@pytest.mark.parametrize("clauses", [1, 2, 6])
def test_the_sentence_and_the_stats_say_the_same_and_obeying_them_wins(clauses):
    env = make("Mission", clauses, split="test")
    for seed in range(10):
        obs, info = env.reset(seed=seed)
        mission, labels = info["mission"], labels_in(info["mission"])
        assert re.fullmatch(", then ".join([CLAUSE] * clauses), mission)
        assert env.game.status().caption == f"{mission.capitalize()}."
        for done, label in enumerate(labels):
            assert words_in(env, obs) == {
                f"mission_{slot}_{word}": 1
                for slot, later in enumerate(labels[done:], 1)
                for word in later.split()
            }
            obs, *_, info = obey(env, [label])
            assert (info["mission"], info["clauses_done"]) == (mission, done + 1)
        assert info["is_success"]


def test_each_thing_shows_as_a_noun_and_a_colour():
    env = make("Mission", 6, view="full", split="test")
    obs, _ = env.reset(seed=0)
    for thing in env.dungeon.find(Thing):
        shown = itertools.compress(env.layout.planes, obs["grid"][:, thing.y, thing.x])
        assert set(shown) == set(thing.label().split())


def test_walking_over_things_and_acting_on_bare_floor_do_nothing():
    env = make("Mission")
    start = env.reset(seed=0)[0]
    assert_same(env.step(ACT)[0], start)
    for thing in env.dungeon.find(Thing):
        walk_to(env, thing)
    assert (env.game.over, len(env.dungeon.find(Thing))) == (False, 5)


@pytest.mark.parametrize(("clauses", "orders"), [(1, 4), (2, 20), (3, 120)])
def test_exactly_one_choice_of_things_wins(clauses, orders):
    env = make("Mission", clauses)
    env.reset(seed=0)
    start, wins = env.snapshot(), []
    labels = [thing.label() for thing in env.dungeon.find(Thing)]
    for order in itertools.permutations(labels, clauses):
        env.restore(start)
        wins.append(obey(env, order)[4]["is_success"])
    assert (sum(wins), len(wins)) == (1, orders) == (1, math.perm(clauses + 3, clauses))


def test_without_its_stats_every_mission_looks_the_same_and_is_equally_likely():
    """With the test above, an agent that is denied the mission wins at most 1 in 20."""
    env, missions, sights = make("Mission", num_levels=1, hide=["mission_*"]), Counter(), set()
    for seed in range(2000):
        obs, info = env.reset(seed=seed)
        missions[info["mission"]] += 1
        sights.add((obs["grid"].tobytes(), obs["stats"].tobytes()))
    assert (len(sights), env.layout.stats) == (1, ("health",))
    assert list(missions.values()) == pytest.approx([100] * 20, abs=35)


def test_some_pairs_of_words_occur_only_in_the_test_split():
    def named(split):
        env, labels = make("Mission", split=split), set()
        for seed in range(150):
            info = env.reset(seed=seed)[1]
            mine = labels_in(info["mission"])
            assert info["clauses_held_out"] == len(set(mine) & set(HELD_OUT))
            labels.update(mine)
        return labels

    train, validation, test = map(named, ["train", "validation", "test"])
    assert train == validation
    assert (len(test), test - train) == (len(COLOURS) * 3, set(HELD_OUT))
    assert set(" ".join(test).split()) == set(" ".join(train).split())


def test_only_the_win_pays_unless_clauses_are_given_a_weight():
    for weights, paid in (({}, [1]), ({"clause": 0.25}, [0.25, 1.25])):
        env = make("Mission", rewards={"step": 0, **weights})
        env.reset(seed=0)
        assert [result[1] for result in finish(env) if result[1]] == paid


def test_a_vector_env_gives_each_sentence():
    infos = gym.make_vec("Ninja/Mission-v0", 3).reset(seed=5)[1]
    env = make("Mission")
    assert list(infos["mission"]) == [env.reset(seed=seed)[1]["mission"] for seed in (5, 6, 7)]
