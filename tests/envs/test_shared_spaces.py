"""The keyword ``spaces_of``."""

from dataclasses import replace
from functools import partial
from itertools import islice, permutations

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.report import replays
from ninja_env import SettingError, register_game
from ninja_env.envs import PRESETS, SKILL_IDS
from ninja_env.episodes import Replay, film_episode
from ninja_env.games.arena import ArenaGame
from sessions import open_play
from tasks.trials import TASK, variant

KEYS, ROOMS, _, MISSION, CROSSING = SKILL_IDS
MAZE, TABULAR, ARENA = "Ninja/Maze-v0", "Ninja/Tabular-v0", "Ninja/Arena-v0"
# Tabular numbers its moves differently from the others, and Timed can wait.
MIXED = [MISSION, TABULAR, "Ninja/Timed-v0", ARENA]


def named(env, obs):
    layout = env.unwrapped.layout
    planes = {name: each.tolist() for name, each in zip(layout.planes, obs["grid"], strict=True)}
    return planes, dict(zip(layout.stats, obs["stats"].tolist(), strict=True))


@pytest.mark.parametrize("obs_mode", ["grid", "flat", "packed", "pixels"])
def test_every_id_gets_the_same_spaces(obs_mode):
    first, *others = (gym.make(x, spaces_of=MIXED, obs_mode=obs_mode) for x in MIXED)
    for env in others:
        assert env.unwrapped.layout == first.unwrapped.layout
        assert env.action_space == first.action_space
        assert env.reset(seed=0)[0] in first.observation_space


def test_the_order_of_the_list_does_not_matter():
    orders = [*permutations([KEYS, ROOMS, MISSION]), f"{ROOMS}, {MISSION},{KEYS}"]
    assert len({gym.make(KEYS, spaces_of=ids).unwrapped.layout for ids in orders}) == 1


@pytest.mark.parametrize("env_id", [*MIXED, CROSSING])
def test_an_episode_is_the_plain_ids_with_each_thing_under_its_name(env_id):
    shared, plain = gym.make(env_id, spaces_of=MIXED), gym.make(env_id, obs_mode="grid")
    names, own = shared.unwrapped.layout.actions, plain.unwrapped.layout.actions
    assert shared.unwrapped.left_out == ["embers", "bridge"] * (env_id == CROSSING)
    results = [env.reset(seed=3) for env in (shared, plain)]
    for action in np.random.default_rng(0).permutation(len(names)):
        for ours, theirs in zip(
            *map(named, (shared, plain), next(zip(*results, strict=True))), strict=True
        ):
            if env_id == ARENA and "level" in theirs:
                theirs["arena_level"] = theirs.pop("level")
            assert all(x == theirs[k] if k in theirs else not np.any(x) for k, x in ours.items())
        allowed = dict(zip(own, plain.unwrapped.action_masks(), strict=True))
        assert [*shared.unwrapped.action_masks()] == [allowed.get(x, False) for x in names]
        name = next(x for x in (names[action], "wait", own[0]) if x in own)
        results = [shared.step(action), plain.step(own.index(name))]
        assert results[0][1:] == results[1][1:]
        if results[0][2]:
            results = [env.reset() for env in (shared, plain)]


@pytest.mark.parametrize("workers", [1, 2])
def test_the_vector_env_equals_single_envs(workers):
    keywords = {"spaces_of": MIXED, "info_mode": "numeric"}
    ours = gym.make_vec(TABULAR, 4, workers=workers, **keywords)
    theirs = gym.make_vec(TABULAR, 4, "sync", **keywords)
    ours.reset(seed=0), theirs.reset(seed=0)
    for actions in np.random.default_rng(0).integers(ours.single_action_space.n, size=(30, 4)):
        (obs, reward, *_, info), (other, paid, *_) = ours.step(actions), theirs.step(actions)
        assert np.array_equal(obs["grid"], other["grid"])
        assert np.array_equal(reward, paid)
        assert np.array_equal(ours.action_masks(), theirs.call("action_masks"))
        assert np.array_equal(ours.action_masks(), info["action_mask"])
    with pytest.raises(SettingError, match=r"actions\[1\]=-1"):
        ours.step(np.array([0, -1, 0, 0]))
    ours.close()


def test_a_baseline_and_a_replay_keep_the_games_own_actions():
    shared, plain = (
        evaluate("optimal", TABULAR, seeds=range(3), settings=settings).rows
        for settings in ({"spaces_of": MIXED}, {})
    )
    assert shared == plain
    replay = Replay.record(TABULAR, {"split": "test"}, 0, shared[0].actions)
    names = gym.make(TABULAR, spaces_of=MIXED).unwrapped.layout.actions
    taken = [step.action for step in replay.transitions(spaces_of=MIXED)]
    assert [names[x] for x in taken] == [PRESETS[TABULAR].game.actions[x] for x in replay.actions]
    assert Replay.record(TABULAR, {"split": "test", "spaces_of": MIXED}, 0, taken) == replay


def test_a_film_plays_the_action_that_a_function_chose():
    env, taken = gym.make(TABULAR, spaces_of=[MISSION, TABULAR]), []
    noting = gym.wrappers.TransformAction(env, lambda x: taken.append(x) or x, None)
    assert len([*islice(film_episode(noting, 0, lambda _: 0), 2)]) == 2
    assert taken == [0]


def test_a_report_films_an_action_that_the_evaluations_spaces_lack():
    settings = {"spaces_of": [KEYS], "max_episode_steps": 9}
    results = evaluate("generalist", MISSION, seeds=range(2), settings=settings)
    row = replace(results.rows[0], actions=[PRESETS[MISSION].game.actions.index("act")], steps=1)
    assert len([*replays._frames(results.conditions, row, range(2))]) == 2


def test_a_person_who_takes_over_has_all_the_games_actions():
    env = gym.make(ARENA, spaces_of="skills", render_mode="human").unwrapped
    open_play(env, 0).play(fire := env.game.action_names().index("wait, fire up"))
    plain = gym.make(ARENA).unwrapped
    plain.reset(seed=0), plain.step(fire)
    assert (env.game.steps, env.to_text()) == (1, plain.to_text())
    assert len(env.action_masks()) == env.action_space.n


@pytest.mark.parametrize(
    ("ids", "stats"),
    [((MAZE, "Ninja/Depths-v0"), ("attack", "defence")), (("Ninja/Campaign-v0", ARENA), ["level"])],
)
def test_stats_of_one_name_on_different_scales_stay_apart(ids, stats):
    shared = [gym.make(each, spaces_of=ids) for each in ids]
    plain = [gym.make(each) for each in ids]
    maze, other, *own = (named(env, env.reset(seed=0)[0])[1] for env in (*shared, *plain))
    prefix = PRESETS[ids[1]].name.lower()
    assert own[1][stats[0]] > 0
    for name in stats:
        assert (maze[name], maze[f"{prefix}_{name}"]) == (own[0][name], 0)
        assert (other[name], other[f"{prefix}_{name}"]) == (0, own[1][name])


def test_a_task_names_its_own_scales():
    register_game(TASK, variant(shared_names={"health": "my_health"}))
    env = gym.make(TASK, spaces_of=[TASK, MAZE])
    stats = named(env, env.reset(seed=0)[0])[1]
    assert (stats["health"], stats["my_health"]) == (0, 1)
    assert gym.make(TASK).unwrapped.layout.stats == ("health",)


def test_a_subclass_adds_to_those_names():
    register_game(TASK, variant(ArenaGame, shared_names={"lives": "my_lives"}))
    stats = gym.make(TASK, spaces_of=[TASK]).unwrapped.layout.stats
    assert stats[:3] == ("my_lives", "time_left", "arena_level")
    with pytest.raises(SettingError, match="a name of its own"):
        register_game(TASK, variant(ArenaGame, shared_names={"lives": "arena_level"}))


def test_an_env_with_such_names_can_be_configured():
    env = gym.make(ARENA, spaces_of=[ARENA, MAZE]).unwrapped
    env.configure(lives=2)
    env.reset(seed=0)
    assert env.dungeon.player.health == 2


@pytest.mark.parametrize("shared_names", [["health"], {"helth": "mine"}, {"health": 3}])
def test_a_mistake_in_those_names_is_refused(shared_names):
    with pytest.raises(SettingError, match=r"Variant\.shared_names"):
        register_game(TASK, variant(shared_names=shared_names))


def test_random_keeps_to_the_games_own_actions():
    envs = gym.make_vec(KEYS, 50, spaces_of="skills")
    assert {*ninja_agents.load("random", envs).predict(envs.reset(seed=0)[0])[0]} == {0, 1, 2, 3}


@pytest.mark.parametrize("name", ["random", "planner", "generalist"])
def test_an_agent_plays_a_vector_env_of_several_ids(name):
    makers = [partial(gym.make, each, spaces_of="skills") for each in (KEYS, MISSION)]
    envs = gym.vector.SyncVectorEnv(makers)
    agent, (obs, _) = ninja_agents.load(name, envs), envs.reset(seed=0)
    assert agent.action_masks().tolist() == [[True] * 4 + [False], [True] * 5]
    assert agent.predict(obs, deterministic=True)[0][0] < 4


def test_a_trained_agent_says_which_spaces_it_needs():
    with pytest.raises(SettingError, match=r"with spaces_of=\['Ninja/Crossing-v0', "):
        ninja_agents.load("generalist", gym.make(KEYS))


def test_hide_applies_to_the_shared_spaces():
    first, second = (gym.make(x, spaces_of="skills", hide="mission_*") for x in (KEYS, MISSION))
    assert first.observation_space == second.observation_space
    assert (len(second.reset(seed=0)[0]["stats"]), second.unwrapped.left_out) == (9, [])


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"spaces_of": []}, r"spaces_of=\[\]: use skills, or list ids"),
        ({"spaces_of": 3}, "spaces_of=3"),
        ({"spaces_of": [MAZE, MAZE]}, "each once"),
        ({"spaces_of": ["Ninja/Mace-v0"]}, "Did you mean 'Ninja/Maze-v0'"),
        ({"spaces_of": [MAZE], "view": "full"}, "give spaces_of a width"),
        ({"spaces_of": [MAZE], "obs_mode": "text"}, "no planes to share"),
        ({"spaces_of": [MAZE, KEYS], "enemy_timer_ms": 300}, "'wait', 'timer_phase'.*register"),
    ],
)
def test_a_mistake_is_explained(keywords, message):
    with pytest.raises(SettingError, match=message):
        gym.make(MAZE, **keywords)
