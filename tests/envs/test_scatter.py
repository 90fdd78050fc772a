"""``scatter=True``: the seed places what a map lacks."""

import gymnasium as gym
import numpy as np
import pytest

from maps import assert_consistent, points, walk
from ninja_env import SettingError, register_game
from ninja_env.engine import ExitTile, Game, Item, Keyword
from ninja_env.envs import NinjaEnv
from ninja_env.replays import Replay
from trajectories import COPIERS, MAZE_IDS, assert_same, rollout

TABLE = np.array([[0, 0, 1], [1, 0, 1], [1, 0, 0]])
NOTHING = {"enemies": 0, "traps": 0, "items": 0}
HALL = np.zeros((10, 10))


def maps_of(level, seeds=30, env_id="Ninja/Maze-v0", **keywords):
    env, shown = NinjaEnv(env_id, level=level, scatter=True, **keywords), []
    for seed in range(seeds):
        env.reset(seed=seed)
        assert_consistent(env.dungeon)
        shown.append(env.to_text())
    return shown


def counts(text):
    return [len(points(text, signs)) for signs in ("ghB", "^", "!/[")]


def test_the_seed_puts_the_player_anywhere_and_the_exit_in_the_farther_half():
    starts = set()
    for text in maps_of(TABLE, 60, **NOTHING):
        assert text.replace("@", ".").replace(">", ".") == "..#\n#.#\n#.."
        (start,), (goal,) = points(text, "@"), points(text, ">")
        steps = walk(text, start)
        assert steps[goal] >= sorted(steps.values())[-2]
        starts.add(start)
    assert len(starts) == 5


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_the_counts_are_those_asked_for_and_no_enemy_starts_near(env_id):
    for text in maps_of(HALL, 5, env_id, enemies=60, traps=7, items=3):
        assert counts(text) == [60, 7, 3]
        steps = walk(text, points(text, "@")[0])
        assert min(steps[enemy] for enemy in points(text, "ghB")) > 3


def test_by_default_a_map_is_as_crowded_as_a_maze():
    assert counts(maps_of(HALL, 1)[0]) == [4, 6, 4]
    assert counts(maps_of(HALL, 1, "Ninja/Fog-v0")[0]) == [2, 2, 2]
    assert counts(maps_of(TABLE, 1)[0]) == [0, 0, 0]


def test_what_the_map_has_stays_and_only_a_stated_count_adds_to_it():
    rows = ["@^........", *["." * 10] * 8, ".........>"]
    for text in maps_of(rows, 5):
        assert (text[:2], text[-1], counts(text)) == ("@^", ">", [4, 1, 4])
    assert counts(maps_of(rows, 1, traps=2)[0])[1] == 3


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (".#...#..\n", {".#@.>#..", ".#>.@#..", ".#>@.#..", ".#.@>#.."}),
        ("@..#....\n", {"@.>#...."}),
        ("....#..>\n", {"....#@.>"}),
    ],
    ids=["the largest", "the player's", "the exit's"],
)
def test_everything_is_placed_in_one_region(level, expected):
    assert set(maps_of(level)) <= expected


def test_pieces_fill_the_reachable_floor_to_the_last_cell():
    for text in maps_of("@....>#..\n", enemies=2, traps=1, items=1):
        assert (counts(text), text[5:]) == ([2, 1, 1], ">#..")


def test_the_seed_alone_decides_and_num_levels_limits_the_variety():
    usual = maps_of(HALL, 6)
    assert len(set(usual)) == 6
    assert maps_of(HALL, 6, split="test") == usual
    assert maps_of(HALL, 6, num_levels=2) == usual[:2] * 3


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_and_a_replay_scatter_alike(copier):
    env = NinjaEnv(level=HALL, scatter=True, enemies=9)
    env.reset(seed=3)
    twin = Replay.record("Ninja/Maze-v0", env.settings, 3, []).setup.make_env()
    assert_same(twin.reset(seed=3)[0], env.observe())
    assert_same(rollout(copier(env), 80), rollout(env, 80))


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({}, "pass it with level or level_set"),
        ({"level": TABLE, "enemies": 2, "traps": 2}, "enemies=2, traps=2: .* only 3 cells"),
        ({"level": TABLE, "enemies": -1}, "enemies=-1"),
        ({"level": TABLE, "size": 9}, "size=9 has no effect"),
        ({"level": [[1, 1]]}, "no free floor for the player"),
        ({"level": [[0, 1, 0]]}, "no free floor for the exit"),
        ({"level": TABLE, "scatter": "yes"}, "scatter='yes': use True or False"),
        ({"level": "@.>", "scatter": False, "traps": 1}, "leave it out, or pass scatter=True"),
        ({"level_set": [HALL] * 7 + [TABLE], "traps": 5}, r"level_set\[7\]: traps=5"),
    ],
)
def test_what_cannot_be_scattered_is_refused_at_once(keywords, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(**{"scatter": True, **keywords})


def test_configure_keeps_scatter_for_a_map_that_needs_it():
    env = NinjaEnv(level=HALL, scatter=True)
    with pytest.raises(SettingError, match="has no player or exit"):
        env.configure(scatter=False)
    env.configure(level=TABLE, traps=3)
    env.reset(seed=0)
    assert counts(env.to_text()) == [0, 3, 0]
    env.configure(level=None)
    assert env.settings == NinjaEnv(traps=3).settings


class Coin(Item):
    name, sign = "coin", "$"


class Errand(Game):
    pieces = (ExitTile, Coin)
    keywords = {"coins": Keyword(2, 0, 9)}
    level_replaces = ("coins",)


class RichErrand(Errand):
    scatter_uses = ("coins",)

    def scatter(self, level):
        for _ in range(self.rules["coins"]):
            if level.put(Coin()).x == 0:
                level.retry()


def test_a_game_of_your_own_gets_its_player_and_exit_and_can_add_more():
    register_game("Mine/Errand-v0", Errand, level=HALL, scatter=True)
    register_game("Mine/Rich-v0", RichErrand, level=[["x"] * 5], legend={"x": "."}, scatter=True)
    plain, rich = gym.make("Mine/Errand-v0").unwrapped, gym.make("Mine/Rich-v0", coins=1).unwrapped
    for seed in range(10):
        plain.reset(seed=seed)
        rich.reset(seed=seed)
        assert sorted(plain.to_text()) == sorted("@>" + "." * 98 + "\n" * 9)
        assert plain.game.path_length() > 0
        assert sorted(rich.to_text()) == sorted("@>$..")
        assert rich.to_text()[0] != "$"
    with pytest.raises(SettingError, match="coins=1 has no effect"):
        gym.make("Mine/Errand-v0", coins=1)
