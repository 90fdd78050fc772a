"""Tabular beside the real FrozenLake, and its table beside its own steps."""

import itertools
import math
from collections import Counter

import gymnasium as gym
import pytest
from gymnasium.envs.toy_text.frozen_lake import MAPS, generate_random_map
from gymnasium.utils.env_checker import check_env

from ninja_agents.solver import SolverLimitError, solve, transition_table
from ninja_env import SettingError, register_game
from ninja_env.engine import ExitTile, Game
from ninja_env.envs import TABULAR_ID, TINY_ID, NinjaEnv, Preset
from ninja_env.games.maze import Potion, TabularGame
from ninja_env.games.maze.tiny import BluntTrap, Novice
from ninja_env.replays import Replay
from trajectories import COPIERS, actions, assert_same, batches, rollout

LEGEND = {"S": "@", "F": ".", "H": "O", "G": ">"}
LAKES = {
    **MAPS,
    "two goals, and a cell that no way leads to": ["GFHFH", "FSFHF", "HFFFG"],
    **{f"random {seed}": generate_random_map(6, 0.7, seed) for seed in range(3)},
}
BUSY = ["@.!.", "^#O.", "h..>"]


def merged(results):
    chances = Counter()
    for probability, *result in results:
        chances[tuple(result)] += probability
    return {result: chance for result, chance in chances.items() if chance}


@pytest.mark.parametrize("slip", [0, 0.2, 2 / 3, 1])
@pytest.mark.parametrize("rows", LAKES.values(), ids=LAKES)
def test_on_a_lake_it_is_frozen_lake(rows, slip):
    lake = gym.make("FrozenLake-v1", desc=rows, success_rate=1 - slip).unwrapped
    ours = gym.make(TABULAR_ID, level=lake.desc, legend=LEGEND, slip=slip).unwrapped
    assert (ours.observation_space, ours.action_space) == (
        lake.observation_space,
        lake.action_space,
    )
    for name in ("initial_state_distrib", "desc", "nrow", "ncol"):
        assert_same(getattr(ours, name), getattr(lake, name))
    assert list(ours.P) == list(lake.P)
    for state, action in itertools.product(lake.P, range(4)):
        assert merged(ours.P[state][action]) == pytest.approx(merged(lake.P[state][action]))


@pytest.mark.parametrize("keywords", [{}, {"level": BUSY, "rewards": {"damage": -1, "step": -0.1}}])
def test_steps_follow_the_table(keywords):
    env, seen = gym.make(TABULAR_ID, slip=0.4, **keywords).unwrapped, {}
    state, _ = env.reset(seed=0)
    for action in actions(0, 20_000, 4):
        after, reward, done, _, _ = env.step(action)
        assert type(after) is int
        seen.setdefault((state, action), Counter())[after, reward, done] += 1
        state = env.reset()[0] if done else after
    for (state, action), counts in seen.items():
        chances, total = merged(env.P[state][action]), counts.total()
        assert counts.keys() <= chances.keys()
        for result, chance in chances.items():
            assert abs(counts[result] - total * chance) < 3 + 4.5 * math.sqrt(total * chance)
    assert all(
        sum(x[0] for x in each) == pytest.approx(1) for y in env.P.values() for each in y.values()
    )


@pytest.mark.parametrize("level", [None, ["@...", ".O..", "...>"], generate_random_map(16, 0.8, 1)])
def test_the_solver_uses_the_envs_numbers(level):
    env, planes = (
        gym.make(TABULAR_ID, level=level, legend=level and LEGEND, obs_mode=mode, slip=0.2)
        for mode in ("discrete", "grid")
    )
    for each in (env, planes):
        each.reset(seed=0)
        each.step(0)
    ours, theirs = solve(env), solve(planes)
    assert (ours.table.start, ours.table.P) == (env.unwrapped.s, env.unwrapped.P)
    assert ours.win_probability == pytest.approx(theirs.win_probability, abs=1e-12)
    assert ours.at(ours.table.start, 30)[0] == pytest.approx(theirs.at(0, 30)[0], abs=1e-12)
    assert ours.expected_steps == pytest.approx(theirs.expected_steps)


def test_each_result_is_listed_once():
    table = gym.make(TABULAR_ID, level=["@.O.>", ".gO..", "..>.."], slip=0.2).unwrapped.P
    assert all(len(merged(each)) == len(each) for row in table.values() for each in row.values())


def test_an_edit_to_one_table_reaches_no_other():
    env = gym.make(TINY_ID, level="@.>")
    env.reset(seed=0)
    transition_table(env).rewards[:] = 7
    assert transition_table(env).rewards.max() == 1


def test_the_default_level_needs_its_blade():
    env = gym.make(TABULAR_ID)
    env.reset(seed=0)
    # With the blade, the first to hit wins, and the ninja strikes first: p = 1/2 + p/4.
    assert solve(env).win_probability == pytest.approx(2 / 3)
    bare = gym.make(TABULAR_ID, level=env.unwrapped.to_text().replace("/", "."))
    bare.reset(seed=0)
    assert solve(bare).win_probability == pytest.approx(2 / 9)


@pytest.mark.parametrize(
    "level", [None, BUSY, ["@./..", "#B#O[", "g...>"], ["!!h", "..>", ".@."], [".g/", ".^@", ".>."]]
)
def test_a_number_means_the_same_state_whatever_the_slip_and_the_rewards(level):
    def states(**keywords):
        env = gym.make(TABULAR_ID, level=level, **keywords).unwrapped
        env.reset(seed=0)
        for state in env.P:
            if not env.states.table.is_terminal(state):
                env.s = state
                env.game.slip = 0.0
                yield state, env.snapshot().key

    assert list(states()) == list(states(slip=0.5, rewards={"step": -1})) == list(states(slip=1))


def test_the_first_states_are_the_cells_and_every_other_can_be_reached():
    env = gym.make(TABULAR_ID).unwrapped
    env.reset(seed=0)
    signs, reached = "".join(env.to_text().split()), [env.s]
    for state in reached:
        reached += {x[1] for each in env.P[state].values() for x in each} - set(reached)
    assert set(env.P) - set(reached) == {cell for cell, sign in enumerate(signs) if sign == "#"}
    for cell in (cell for cell, sign in enumerate(signs) if sign not in "#O>"):
        env.s = cell
        assert (env.s, env.dungeon.player.position) == (cell, (cell % 5, cell // 5))


def test_assigning_s_keeps_the_dice_the_seeds_and_the_count_of_steps():
    plain, moved = (gym.make(TABULAR_ID, slip=0.5).unwrapped for _ in range(2))
    for env in (plain, moved):
        env.reset(seed=3)
        state = env.step(1)[0]
    moved.s = 30
    moved.s = state
    assert moved.game.steps == 1
    assert_same(rollout(moved, 200), rollout(plain, 200))
    with pytest.raises(SettingError, match="s=24 is terminal"):
        moved.s = 24


def test_an_enemy_falls_into_a_pit_too():
    env = gym.make(TABULAR_ID, level=["@.Og", ">###"]).unwrapped
    env.reset(seed=0)
    env.step(0)
    assert env.to_text().split() == ["@.O.", ">###"]


@pytest.mark.filterwarnings("error")
def test_gymnasium_accepts_numbered_states():
    check_env(gym.make(TABULAR_ID, slip=0.5).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("workers", [1, 2])
def test_the_vector_env_numbers_them_alike(workers, mode):
    ours = gym.make_vec(TABULAR_ID, 3, slip=0.3, workers=workers, autoreset_mode=mode)
    theirs = gym.make_vec(TABULAR_ID, 3, "sync", {"autoreset_mode": mode}, slip=0.3)
    assert_same(ours.reset(seed=1), theirs.reset(seed=1))
    for row in batches(ours, 120):
        assert_same(ours.step(row), theirs.step(row))
    ours.close()


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_has_a_table_of_its_own(copier):
    env = gym.make(TABULAR_ID, slip=0.3).unwrapped
    twin = copier(env)
    assert twin.P == env.P
    twin.P[0][0].clear()
    assert env.P[0][0] == gym.make(TABULAR_ID, slip=0.3).unwrapped.P[0][0] != []


@pytest.mark.parametrize(
    ("env_id", "keywords", "message"),
    [
        (TINY_ID, {}, "one level with one start"),
        (TABULAR_ID, {"level_set": ["@>\n", "@.>\n"]}, "one level with one start"),
        (TABULAR_ID, {"level": "...>\n", "scatter": True}, "one level with one start"),
        (TABULAR_ID, {"hide": ["pit"]}, "whole state"),
        (TABULAR_ID, {"view": 3}, "whole state"),
        (TABULAR_ID, {"slip": 1.5}, "slip=1.5"),
        (TABULAR_ID, {"level": ["@>" + "." * 38] + ["." * 40] * 39}, "too many states"),
        ("Ninja/Maze-v0", {"level": "@.>"}, "'explore': 0"),
    ],
)
def test_what_cannot_be_numbered_is_refused(env_id, keywords, message):
    with pytest.raises(SettingError, match=message):
        gym.make(env_id, obs_mode="discrete", **keywords)


def test_the_table_never_goes_stale():
    env, other = gym.make(TABULAR_ID).unwrapped, gym.make(TABULAR_ID, slip=0.5).unwrapped
    with pytest.raises(SettingError, match="make a new env"):
        env.configure(slip=0.5)
    for keywords in ({"slip": 0.5}, {"rewards": {"win": 5}}):
        other = gym.make(TABULAR_ID, **keywords).unwrapped
        assert other.P != env.P
        other.reset(seed=0)
        env.restore(other.snapshot())
        with pytest.raises(SettingError, match="none of this env's states"):
            env.step(0)
    assert not hasattr(gym.make(TABULAR_ID, obs_mode="grid").unwrapped, "P")


def test_a_replay_that_could_not_be_opened_is_not_recorded():
    level = ["@>" + "." * 38] + ["." * 40] * 39
    with pytest.raises(SolverLimitError):
        Replay.record(TABULAR_ID, {"level": level, "obs_mode": "grid"}, 0, [2])


def test_a_task_of_ones_own_can_have_numbered_states():
    class Corridor(Game):
        pieces = (ExitTile,)

        def map_size(self, depth):
            return 3, 1

        def draw(self, level):
            level.paste("@.>")

    register_game("Mine/Numbered-v0", Corridor, obs_mode="discrete")
    env = gym.make("Mine/Numbered-v0", rewards={"step": 0})
    assert env.unwrapped.P[1][3] == [(1.0, 2, 1.0, True)]


def test_a_table_is_not_reused_once_a_class_has_changed(monkeypatch):
    class Tonic(Potion):
        pass

    class Spa(TabularGame):
        pieces = (ExitTile, BluntTrap, Novice, Tonic)

    def chance():
        env = NinjaEnv(Preset("Mine/Spa-v0", "", Spa, 20), level="@^!^>")
        env.reset(seed=0)
        return solve(env).win_probability

    assert chance() == 1
    monkeypatch.setattr(Tonic, "healing", 0)
    assert chance() == 0
