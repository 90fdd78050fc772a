"""What holds in every episode, whatever the rules, the seed and the keys."""

import math
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from maps import assert_consistent, of_type, points
from ninja_agents import load
from ninja_env.engine.events import Attacked, Died, Escaped, Healed, Injured, Missed, PickedUp
from ninja_env.engine.runtime.seeding import MAX_SEED, SPLITS
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.maze import MazeGame
from trajectories import actions

TERMS = list(MazeGame.rewards)

keywords = st.fixed_dictionaries(
    {
        "size": st.integers(9, 16),
        "enemies": st.integers(0, 10),
        "traps": st.integers(0, 10),
        "items": st.integers(0, 8),
        "miss_chance": st.sampled_from([0.5, 0.0, 1.0]),
        "enemy_timer_ms": st.none() | st.integers(10, 700),
        "split": st.sampled_from(SPLITS),
        "view": st.sampled_from([3, 9, "full"]),
        "rewards": st.dictionaries(st.sampled_from(TERMS), st.floats(-1, 1)),
    }
)
episodes = given(keywords=keywords, seed=st.integers(0, MAX_SEED))


def episode(keywords, seed):
    """A started env, and an iterator over the results of some half-purposeful play in it."""
    env = NinjaEnv(**keywords)
    env.reset(seed=seed)
    guide = load("beeline", env)

    def steps():
        for step, action in enumerate(actions(seed, 60, env.action_space.n)):
            if not env.game.over:
                yield env.step(guide.predict(None)[0] if step % 3 else action)

    return env, steps()


@episodes
def test_the_events_account_for_all_health_deaths_and_items(keywords, seed):
    env, steps = episode(keywords, seed)
    dungeon = env.dungeon
    health = {creature: creature.health for creature in dungeon.creatures}
    items = list(dungeon.loose)
    for _ in steps:
        for event in dungeon.events:
            if isinstance(event, (Attacked, Missed)):
                assert health[event.source] > 0
            if isinstance(event, Injured):
                assert health[event.target] > 0
                assert event.damage > 0
                health[event.target] -= event.damage
            elif isinstance(event, Healed):
                health[event.creature] += event.amount
            elif isinstance(event, Died):
                assert health.pop(event.creature) <= 0
            elif isinstance(event, PickedUp):
                assert event.item.position == dungeon.player.position
                items.remove(event.item)
        assert {creature: creature.health for creature in dungeon.creatures} == health
        assert dungeon.loose == items


@episodes
def test_nobody_outruns_its_speed_and_the_walls_stay(keywords, seed):
    env, steps = episode(keywords, seed)
    dungeon = env.dungeon
    walls = points(env.to_text(), "#")
    places = {creature: creature.position for creature in dungeon.creatures}
    for _ in steps:
        swings = Counter(event.source for event in of_type(dungeon.events, (Attacked, Missed)))
        for creature, (x, y) in places.items():
            walked = abs(creature.x - x) + abs(creature.y - y)
            assert walked + swings[creature] <= math.ceil(dungeon.turn_ms / creature.interval)
        places = {creature: creature.position for creature in dungeon.creatures}
    assert points(env.to_text(), "#") == walls
    assert_consistent(dungeon)


@episodes
def test_it_ends_just_when_the_ninja_escapes_or_dies(keywords, seed):
    env, steps = episode(keywords, seed)
    ninja = env.dungeon.player
    for _, _, terminated, truncated, info in steps:
        escaped = ninja.position == env.game.exit.position
        assert (terminated, truncated) == (escaped or not ninja.alive, False)
        assert info["is_success"] == escaped == bool(of_type(env.dungeon.events, Escaped))
        assert info.get("outcome") == ("won" if escaped else None if ninja.alive else "died")
        assert ninja.alive or not escaped


@episodes
def test_observations_stay_in_their_space_and_rewards_add_up(keywords, seed):
    env, steps = episode(keywords, seed)
    earned = 0.0
    for obs, reward, *_ in steps:
        earned += reward
        assert obs in env.observation_space
        assert sum(env.reward_totals.values()) == pytest.approx(earned, abs=1e-9)
