"""The scripted agents: how they behave on drawn maps, and how hard they find the default maze."""

import statistics

import gymnasium as gym
import numpy as np
import pytest
from stable_baselines3.common.vec_env import DummyVecEnv

from maps import KEYS, DrawnGame, of_type, points, walk
from ninja_agents import load, make_vec_env
from ninja_agents.baselines import Beeline, Planner
from ninja_env.engine import TrapTile
from ninja_env.engine.events import Attacked, PickedUp, Trapped
from ninja_env.envs.presets import DEFAULT_ID
from ninja_env.games.maze import Brute, Potion
from trajectories import IDS, MAZE_IDS

NAMES = ["random", "beeline", "planner"]
TEST_MAZES = 1000
RING = """
    #######
    #@.{}.>#
    #.###.#
    #.....#
    #######
"""


def play(agent_class, game):
    """Let an agent finish a drawn game, and return its keys and the events."""
    agent, keys, events = agent_class(None), "", []
    while not game.over:
        assert len(keys) < 200
        keys += list(KEYS)[agent.choose(game)]
        events += game.press(keys[-1])
    return keys, events


def finish(env, agent, seed):
    """Play one episode, and return its last info and its length."""
    obs, _ = env.reset(seed=seed)
    while True:
        obs, _, terminated, truncated, info = env.step(agent.predict(obs)[0])
        if terminated or truncated:
            return info, env.unwrapped.game.steps


def win_rate(name, env_id=DEFAULT_ID, mazes=TEST_MAZES):
    env = gym.make(env_id, split="test")
    agent = load(name, env)
    agent.seed(0)
    return statistics.mean(finish(env, agent, seed)[0]["is_success"] for seed in range(mazes))


def test_beeline_walks_over_a_trap():
    keys, events = play(Beeline, DrawnGame(RING.format("^")))
    assert (keys, len(of_type(events, Trapped))) == ("RRRR", 1)


def test_beeline_hits_whatever_is_in_the_way():
    game = DrawnGame(RING.format("g"))
    assert set(play(Beeline, game)[0]) == {"R"}
    assert (game.won, game.dungeon.enemies) == (True, [])


@pytest.mark.parametrize("name", ["beeline", "planner"])
def test_an_empty_maze_takes_its_shortest_path(name):
    env = gym.make(DEFAULT_ID, enemies=0, traps=0, items=0)
    for seed in range(10):
        env.reset(seed=seed)
        text = env.unwrapped.to_text()
        shortest = walk(text, *points(text, "@"))[points(text, ">")[0]]
        info, steps = finish(env, load(name, env), seed)
        assert (info["outcome"], steps) == ("won", shortest)


def test_the_planner_goes_round_a_trap():
    assert play(Planner, DrawnGame(RING.format("^")))[0] == "DDRRRRUU"


def test_the_planner_crosses_a_trap_when_it_must():
    assert play(Planner, DrawnGame("@.^.>"))[0] == "RRRR"


@pytest.mark.parametrize(("health", "first_key"), [(TrapTile.damage + 1, "R"), (1, "D")])
def test_the_planner_takes_a_very_long_way_only_round_a_fatal_trap(health, first_key):
    game = DrawnGame("\n".join(["@^>", *[".#."] * 50, "..."]))
    game.dungeon.player.health = health
    assert play(Planner, game)[0][0] == first_key
    assert game.won


@pytest.mark.parametrize(("wound", "fetched"), [(0, 0), (Potion.healing, 1)])
def test_the_planner_fetches_a_potion_only_when_hurt(wound, fetched):
    game = DrawnGame("!.@.^.>")
    game.dungeon.player.health -= wound
    assert len(of_type(play(Planner, game)[1], PickedUp)) == fetched


@pytest.mark.parametrize(("text", "fetched"), [("/@.......g.>", 1), ("/...@......>", 0)])
def test_the_planner_fetches_a_blade_only_before_a_fight(text, fetched):
    assert len(of_type(play(Planner, DrawnGame(text))[1], PickedUp)) == fetched


def test_the_planner_waits_to_strike_first():
    for agent, first in ((Beeline, "guard"), (Planner, "ninja")):
        events = play(agent, DrawnGame("@.g.>"))[1]
        assert of_type(events, Attacked)[0].source.name == first


def test_the_planner_turns_on_a_hound_that_it_cannot_outrun():
    assert play(Planner, DrawnGame("h@....>"))[0] == "LRRRRR"


def test_the_planner_takes_the_exit_rather_than_fight():
    assert play(Planner, DrawnGame("h@>"))[0] == "R"


def test_the_planner_beats_a_brute_unhurt():
    def blows_taken(agent):
        game = DrawnGame("......@..B..>")
        events = play(agent, game)[1]
        assert game.won
        return sum(isinstance(event.source, Brute) for event in of_type(events, Attacked))

    assert blows_taken(Beeline) > blows_taken(Planner) == 0


@pytest.mark.parametrize("env_id", MAZE_IDS)
@pytest.mark.parametrize("name", ["beeline", "planner"])
def test_choosing_neither_reads_nor_rolls_the_dice(env_id, name):
    env, other = gym.make(env_id, num_levels=1).unwrapped, gym.make(env_id).unwrapped
    agent, blind = load(name, env), load(name, other)
    for seed in range(3):
        env.reset(seed=seed)
        while not env.game.over:
            other.restore(env.snapshot())
            # Without the dice and without the seed that they came from, the choice is the same.
            other.dungeon.dice = type(other.dungeon.dice)(12345)
            other.game.reseed(other.game.seed + 1)
            untouched = other.dungeon.dice.__getstate__()
            action = agent.predict(None)[0]
            assert blind.predict(None)[0] == action
            assert other.dungeon.dice.__getstate__() == untouched
            env.step(action)


@pytest.mark.parametrize("env_id", IDS)
def test_random_is_even_and_repeatable(env_id):
    env = gym.make_vec(env_id, 100)
    obs, _ = env.reset(seed=0)
    agent = load("random", env)

    def choices(seed):
        agent.seed(seed)
        return np.ravel([agent.predict(obs, deterministic=True)[0] for _ in range(40)])

    masks = env.action_masks()
    even = (masks / masks.sum(axis=1, keepdims=True)).mean(axis=0)
    assert np.bincount(choices(0), minlength=len(even)) / 4000 == pytest.approx(even, abs=0.03)
    assert choices(0).tolist() == choices(0).tolist() != choices(1).tolist()


def test_random_keeps_to_the_masks(monkeypatch):
    agent = load("random", env := gym.make(DEFAULT_ID))
    monkeypatch.setattr(env.unwrapped, "action_masks", lambda: np.array([False, True, False, True]))
    agent.seed(0)
    assert {int(agent.predict(None)[0]) for _ in range(50)} == {1, 3}


@pytest.mark.parametrize("name", NAMES)
def test_an_agent_serves_one_env_or_any_batch(name):
    single = gym.make(DEFAULT_ID)
    expected = []
    for seed in range(3):
        action, state = load(name, single).predict(single.reset(seed=seed)[0])
        assert (action.shape, action in single.action_space, state) == ((), True, None)
        expected.append(int(action))
    envs = [gym.make_vec(DEFAULT_ID, 3), gym.make_vec(DEFAULT_ID, 3, "sync")]
    starts = [env.reset(seed=0)[0] for env in envs]
    for env in make_vec_env(DEFAULT_ID, 3), DummyVecEnv([lambda: gym.make(DEFAULT_ID)] * 3):
        env.seed(0)
        envs.append(env)
        starts.append(env.reset())
    for env, obs in zip(envs, starts, strict=True):
        agent = load(name, env)
        chosen = agent.predict(obs)[0]
        assert (chosen.shape, chosen.dtype, agent.privileged) == ((3,), np.int64, name != "random")
        assert name == "random" or chosen.tolist() == expected


def test_the_way_out_is_long():
    env = gym.make(DEFAULT_ID, split="test").unwrapped
    lengths = []
    for seed in range(TEST_MAZES):
        env.reset(seed=seed)
        lengths.append(env.game.steps_to_exit(env.dungeon.player.cell))
    assert statistics.median(lengths) >= 20


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [
        ("random", 0, 0.10),
        ("beeline", 0.65, 0.88),
        pytest.param("planner", 0.92, 1, marks=pytest.mark.slow),
    ],
)
def test_decisions_matter_in_the_default_maze(name, least, most):
    assert least <= win_rate(name) <= most


def test_planning_pays_on_a_sample_of_mazes():
    assert win_rate("planner", mazes=80) > win_rate("beeline", mazes=80)


@pytest.mark.slow
@pytest.mark.parametrize("env_id", [env_id for env_id in MAZE_IDS if env_id != DEFAULT_ID])
def test_the_baselines_keep_their_order_on_other_ids(env_id):
    random, beeline, planner = (win_rate(name, env_id, 100) for name in NAMES)
    # Running straight at the stairs never wins a whole campaign.
    assert random <= beeline <= planner
    assert planner > random + 0.3


@pytest.mark.parametrize(
    ("env_id", "script"), [("Ninja/TimedHard-v0", "beeline"), ("Ninja/ArenaHard-v0", "turret")]
)
@pytest.mark.slow
def test_a_hard_id_is_hard_for_the_planner_and_too_hard_for_the_simple_script(env_id, script):
    assert 0.3 < win_rate("planner", env_id, 100) < 0.9
    assert win_rate(script, env_id, 400) < 0.2
