"""The optimum, against figures worked out on paper and against play."""

import copy
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

from ninja_agents import load
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import SolverLimitError, solve, value_iteration, value_map
from ninja_env import SettingError
from ninja_env.engine import LEFT, RIGHT, UP, Point

MAZE, TINY = "Ninja/Maze-v0", "Ninja/Tiny-v0"


def started(env_id=TINY, seed=0, **keywords):
    env = gym.make(env_id, **keywords)
    env.reset(seed=seed)
    return env


@pytest.mark.parametrize("miss", [0.5, 0.2, 0.9])
def test_a_duel_with_a_guard_worked_out_on_paper(miss):
    """The novice strikes first. It needs two hits, and the guard one."""
    hit = 1 - miss
    # With one hit to go: land it, or both miss and start again.
    last = hit / (1 - miss * miss)
    # With two: land one and be missed, or both miss and start again.
    both = hit * miss * last / (1 - miss * miss)
    solution = solve(started(level="#@g>#", miss_chance=miss, max_episode_steps=-1))
    assert solution.win_probability == pytest.approx(both, abs=1e-11)
    # Walking into a wall gives the guard a free blow.
    chances = [miss * both, miss * both, miss * both, both]
    assert solution.q_values[0] == pytest.approx(chances, abs=1e-11)
    assert solution.policy[0] == RIGHT


def test_the_steps_of_that_duel():
    # With one hit to go, s = 1 + (2 steps to the exit) / 2 + s / 4, so 8/3.
    # With two, s = 1 + (8/3) / 4 + s / 4, so 20/9.
    solution = solve(started(level="#@g>#"))
    assert (solution.win_probability, solution.expected_steps) == pytest.approx((2 / 9, 20 / 9))


def test_waiting_wins_the_first_blow():
    solution = solve(started(level="#@.g>#"))
    assert solution.q_values[0] == pytest.approx([2 / 9, 2 / 9, 2 / 9, 1 / 9])
    assert solution.policy[0] == UP


@pytest.mark.parametrize(("level", "chance"), [("@^>", 1), ("@^^>", 0), ("@^!^>", 1), ("@!^^>", 0)])
def test_traps_and_potions(level, chance):
    assert solve(started(level=level)).win_probability == chance


def test_of_equally_safe_moves_it_takes_the_quickest():
    solution = solve(started(level=">..@......"))
    assert solution.q_values[0].tolist() == [1, 1, 1, 1]
    assert (solution.policy[0], solution.expected_steps) == (LEFT, 3)


def test_a_safer_way_beats_a_quicker_one():
    solution = solve(started(level="@^^>\n.##.\n....\n"))
    assert (solution.win_probability, solution.expected_steps) == (1, 7)


def test_a_level_that_can_never_end_has_no_chance():
    solution = solve(started(level="#@g>#", miss_chance=1, max_episode_steps=-1))
    assert (solution.win_probability, solution.expected_steps) == (0, np.inf)
    assert solve(started(level="#@g>#", miss_chance=1)).expected_steps == 100


@pytest.mark.parametrize(("limit", "chance"), [(3, 0), (5, 0), (6, 1)])
def test_a_way_that_is_longer_than_the_step_limit_does_not_win(limit, chance):
    assert solve(started(level="#@.....>#", max_episode_steps=limit)).win_probability == chance
    env = gym.wrappers.TimeLimit(started(level="#@.....>#"), limit)
    assert value_map(env).values[Point(1, 0)] == solve(env).win_probability == chance


def test_the_steps_that_were_taken_count_against_the_limit():
    env = started(level="#@.>#", max_episode_steps=3)
    chances = []
    for _ in range(3):
        chances.append(solve(env).q_values[0].tolist())
        env.step(UP)
    assert chances == [[1, 1, 1, 1], [0, 0, 0, 1], [0, 0, 0, 0]]
    with pytest.raises(ResetNeeded, match="out of steps"):
        solve(env)


def test_a_duel_against_the_step_limit_worked_out_on_paper():
    """Two hits and two steps win. A spare step allows one round in which both miss."""
    solution = solve(started(level="#@g>#", max_episode_steps=5))
    assert solution.win_probability == pytest.approx(1 / 8 * (1 + 2 / 4))
    assert [solution.at(0, left)[0].max() for left in (3, 4)] == [0, 1 / 8]
    with pytest.raises(SettingError, match="steps_left=6: use a whole number from 1 to 5"):
        solution.at(0, 6)


def test_optimal_takes_the_risky_way_only_when_the_safe_one_is_too_long():
    level = "#@g>#\n#.#.#\n#.#.#\n#...#\n"
    for limit, chance in [(4, 1 / 8), (100, solve(started(level=level)).win_probability)]:
        settings = {"level": level, "max_episode_steps": limit}
        summary = evaluate("optimal", TINY, seeds=range(300), settings=settings).summary
        (agent,) = summary.agents
        assert (summary.optimum, agent.regret) == (pytest.approx(chance), 0)
        assert agent.win_rate == pytest.approx(chance, abs=0.08)


def test_a_discount_shortens_the_sight():
    table = solve(started(level="@..>", rewards={"step": -0.1})).table
    values, q_values = value_iteration(table, 0.5)
    best = -0.1 + 0.5 * (-0.1 + 0.5 * 0.9)
    assert values[0] == pytest.approx(best)
    assert q_values[0] == pytest.approx([-0.1 + 0.5 * best] * 3 + [best])


def test_values_that_grow_for_ever_are_an_error(monkeypatch):
    monkeypatch.setattr("ninja_agents.solver.solution._MAX_SWEEPS", 100)
    with pytest.raises(SettingError, match="not settled after 100 sweeps"):
        value_iteration(solve(started(level="@>", rewards={"step": 1})).table, 1)


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        (TINY, {"level": "#@.h.^>#"}),
        (TINY, {"level": "#!@.B>#", "miss_chance": 0.3}),
        (TINY, {"level": "#@.g>#", "enemy_timer_ms": 130}),
        (MAZE, {"level": "#@BB>#"}),
    ],
)
def test_optimal_wins_as_often_as_computed(env_id, keywords):
    solution = solve(started(env_id, **keywords))
    rows = evaluate("optimal", env_id, seeds=range(1500), settings=keywords, regret=False).rows
    assert 0.05 < solution.win_probability < 0.97
    for found, expected in (
        ([row.won for row in rows], solution.win_probability),
        ([row.steps for row in rows], solution.expected_steps),
    ):
        assert abs(np.mean(found) - expected) < 3.5 * np.std(found) / len(rows) ** 0.5


def test_optimal_wins_generated_levels_as_often_as_computed_in_a_vector_env():
    keywords = {"split": "test", "num_levels": 4}
    chances = [solve(started(seed=seed, **keywords)).win_probability for seed in range(4)]
    envs = gym.make_vec(TINY, 2000, **keywords)
    obs, _ = envs.reset(seed=0)
    agent, playing, won = load("optimal", envs), np.ones(2000, bool), np.zeros(2000, bool)
    while playing.any():
        obs, _, terminated, truncated, infos = envs.step(agent.predict(obs)[0])
        assert not (playing & truncated).any()
        won |= playing & infos["is_success"]
        playing &= ~terminated
    assert min(chances) < 0.8
    for level, chance in enumerate(chances):
        assert (
            abs(won[level::4].mean() - chance) <= 3.5 * (chance * (1 - chance) / 500) ** 0.5 + 1e-6
        )


def test_solving_leaves_the_env_and_its_dice_alone():
    env, twin = started(level="#@g>#", seed=5), started(level="#@g>#", seed=5)
    solve(env)
    value_map(env)
    assert env.unwrapped.dungeon.dice.below(10**9) == twin.unwrapped.dungeon.dice.below(10**9)
    assert env.unwrapped.to_text() == "#@g>#"


def test_the_map_of_values():
    chart = value_map(started(level="#^@.g.>#"))
    values = [chart.values.get(Point(x, 0)) for x in range(8)]
    # Beside the guard the ninja strikes first, and behind it nothing is in the way.
    assert values == pytest.approx([None, 2 / 9, 2 / 9, 2 / 9, None, 1, 1, None])
    assert [chart.actions.get(Point(x, 0)) for x in (2, 3, 5, 6)] == [UP, RIGHT, RIGHT, None]
    assert chart.to_text().replace("#", "").split()[-3:] == ["g", "100→", ">100"]
    assert chart.to_png().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (MAZE, {}, "5 creatures on .* limit is 20,000. Use Ninja/Tiny-v0"),
        (MAZE, {"level": "@" + "." * 40 + ">\n" + ("." * 42 + "\n") * 40}, "1,722 cells"),
        (MAZE, {"level": "@" + "^" * 40 + ">"}, "42 pieces"),
        ("Ninja/Campaign-v0", {}, "Campaign cannot be solved"),
        ("Ninja/Arena-v0", {}, "Arena cannot be solved"),
        ("Ninja/Depths-v0", {}, "Depths cannot be solved"),
    ],
)
def test_what_is_plainly_too_large_is_refused_before_any_step(
    env_id, keywords, message, monkeypatch
):
    monkeypatch.setattr("ninja_env.envs.states.exploring._Search", None)
    with pytest.raises(SolverLimitError, match=message):
        solve(started(env_id, **keywords))


def test_the_limit_on_states_is_exact():
    env = started(level="@...>")
    assert solve(env, max_states=6).table.n_states == 6
    with pytest.raises(SolverLimitError, match="limit of 5 states"):
        solve(env, max_states=5)


def test_too_many_rolls_in_a_step_are_refused():
    # Twenty bites a step, and eighteen health.
    with pytest.raises(SolverLimitError, match="more work than the solver allows"):
        solve(started(MAZE, level="#@h>#", enemy_timer_ms=10), max_states=100)


def test_it_needs_a_game_that_is_under_way():
    env = gym.make(TINY, level="@>")
    with pytest.raises(ResetNeeded):
        solve(env)
    env.reset()
    env.step(RIGHT)
    with pytest.raises(ResetNeeded):
        solve(env)


def test_other_ids_lack_optimal():
    with pytest.raises(SettingError, match=r"Maze-v0 has no agent 'optimal'.*Use Ninja/Tiny-v0"):
        load("optimal", gym.make(MAZE))
    with pytest.raises(SettingError, match="Arena-v0 has no agent 'optimal'"):
        load("optimal", gym.make("Ninja/Arena-v0"))


def test_optimal_solves_each_level_once_even_if_the_env_hands_out_copies(monkeypatch):
    envs = gym.make_vec(TINY, 2, level="@....>")
    obs, _ = envs.reset(seed=0)
    agent, get_attr = load("optimal", envs), envs.get_attr
    monkeypatch.setattr(envs, "get_attr", lambda name: copy.deepcopy(get_attr(name)))
    solved = Mock(wraps=agent.memory.solve)
    monkeypatch.setattr(agent.memory, "solve", solved)
    for _ in range(5):
        obs, _, _, _, infos = envs.step(agent.predict(obs)[0])
    assert (infos["is_success"].all(), solved.call_count) == (True, 2)
