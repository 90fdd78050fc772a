"""Fog: what the ninja knows, and that nothing shows more. A space is an unknown cell."""

import numpy as np
import pytest

from maps import KEYS, maze_pieces, points
from ninja_agents import load
from ninja_env import SettingError
from ninja_env.engine import FloorTile, Rules, WallTile
from ninja_env.engine.events import Died, Trapped
from ninja_env.engine.runtime.seeding import LevelPool
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.maze import FogGame
from trajectories import OBS_MODES, actions, assert_same

ID = "Ninja/Fog-v0"

# The two differ only beyond the corner: in walls, traps, items, enemies and the exit.
TWINS = (
    """
    ###########
    #@.g.!....#
    #.#######.#
    #.#>.^g.#.#
    ####......#
    ###########
    """,
    """
    ###########
    #@.g.!....#
    #.#######.#
    #.#B/.[##.#
    #####>....#
    ###########
    """,
)
TWINS_KEYS = "DDUURRRRRRRLLLL"


def start(level, **keywords):
    env = NinjaEnv(ID, level=level, **{"miss_chance": 0, "view": "full", **keywords})
    env.reset(seed=0)
    return env


def press(env, keys):
    for key in keys:
        env.step(KEYS[key])


def knows(env):
    return env.dungeon.known_text().split("\n")


def marked(env, plane):
    found = np.argwhere(env.observe()["grid"][env.layout.planes.index(plane)])
    return {(x, y) for y, x in found.tolist()}


def test_walls_hide_what_is_behind_them():
    env = start("#####\n#@..#\n###.#\n#>!.#\n#####")
    assert knows(env) == ["#####", "#@..#", "###.#", "     ", "     "]
    press(env, "RRDD")
    assert knows(env) == env.to_text().split()


def test_a_cell_is_unknown_then_visible_then_remembered():
    env = start("@......>", sight=2)
    press(env, "RRRR")
    assert knows(env) == ["....@.. "]
    assert marked(env, "remembered") == {(0, 0), (1, 0)}
    assert marked(env, "unknown") == {(7, 0)}
    assert marked(env, "visited") == {(x, 0) for x in range(5)}
    press(env, "LL")
    assert marked(env, "remembered") == {(5, 0), (6, 0)}
    assert marked(env, "visited_twice") == {(2, 0), (3, 0)}


def test_tiles_and_items_are_remembered_as_last_seen_and_enemies_are_not():
    env = start("!^B@.....>", sight=3)
    env.dungeon.enemies[0].health -= 1
    press(env, "R")
    assert marked(env, "wounded") == marked(env, "brute") == {(2, 0)}
    env.dungeon.enemies[0].time += 10_000  # It stays where it is.
    press(env, "RR")
    env.dungeon.remove(env.dungeon.loose[0])
    press(env, "U")
    assert (env.to_text(), knows(env)) == (".^B...@..>", ["!^....@..>"])
    assert marked(env, "wounded") == marked(env, "resting") == set()
    press(env, "LLL")
    assert knows(env) == [".^B@.....>"]


def test_a_change_of_terrain_changes_the_view_without_a_move():
    env = start("@.!..>")
    cell = env.dungeon.grid.cell_at((1, 0))
    env.dungeon.place(WallTile(), cell)
    press(env, "U")
    assert marked(env, "remembered") == {(x, 0) for x in range(2, 6)}
    env.dungeon.place(FloorTile(), cell)
    press(env, "U")
    assert marked(env, "remembered") == set()


def test_an_opaque_tile_blocks_the_view_but_not_the_way():
    class Reeds(FloorTile):
        name, sign, opaque = "reeds", '"', True

    class Marsh(FogGame):
        pieces = maze_pieces(traps=[Reeds])

    game = Marsh(Rules(Marsh, {"level": '@".>'}), LevelPool())
    game.reset(0)
    assert game.dungeon.known_text() == '@"  '
    game.step(KEYS["R"])
    assert game.dungeon.known_text() == ".@.>"


def test_the_planes_show_just_what_is_known_of_a_generated_maze():
    env = NinjaEnv(ID, view="full", size=15, enemies=6, items=12, traps=0, miss_chance=0.9)
    env.reset(seed=0)
    explorer, unknown = load("explorer", env), marked(env, "unknown")
    for _ in range(40):
        env.step(explorer.predict(None)[0])
        known, true = knows(env), env.to_text().split()
        assert marked(env, "unknown") == set(points("\n".join(known), " ")) <= unknown
        unknown, remembered = marked(env, "unknown"), marked(env, "remembered")
        assert unknown.isdisjoint(remembered)
        grid = env.observe()["grid"]
        for y, x in np.ndindex(15, 15):
            if (x, y) in unknown:
                assert grid[:, y, x].sum() == 1
            elif (x, y) in remembered:
                assert known[y][x] not in "@ghB"
            else:
                assert known[y][x] == true[y][x]
    assert unknown
    assert remembered


@pytest.mark.parametrize("view", [5, 9, 25, "full"])
@pytest.mark.parametrize("obs_mode", OBS_MODES)
def test_games_that_differ_only_out_of_sight_look_alike(obs_mode, view):
    keywords = {"obs_mode": obs_mode, "view": view, "render_mode": "ansi", "miss_chance": 0.5}
    one, other = (start(level, **keywords) for level in TWINS)
    assert_same(one.observe(), other.observe())
    told, happened = [], []
    for key in TWINS_KEYS:
        assert_same(one.step(KEYS[key]), other.step(KEYS[key]))
        assert_same(one.action_masks(), other.action_masks())
        assert one.render() == other.render()
        assert repr(one.dungeon.witnessed()) == repr(other.dungeon.witnessed())
        told += one.dungeon.witnessed()
        happened += one.dungeon.events
    assert 0 < len(told) < len(happened)


def test_the_explorer_cannot_tell_such_games_apart():
    one, other = map(start, TWINS)
    explorers = load("explorer", one), load("explorer", other)
    assert not explorers[0].privileged
    while knows(one) == knows(other):
        (action,) = {int(explorer.predict(None)[0]) for explorer in explorers}
        one.step(action)
        other.step(action)
    assert one.game.steps > 8


@pytest.mark.parametrize(("sight", "told"), [(2, []), (8, [Trapped, Died])])
def test_a_death_is_told_only_if_it_is_seen(sight, told):
    env = start("@....^g>", sight=sight)
    press(env, "UU")
    assert [type(event) for event in env.dungeon.events] == [Trapped, Died]
    assert [type(event) for event in env.dungeon.witnessed()] == told


def test_an_enemy_that_runs_into_sight_does_not_tell_of_a_trap_behind_it():
    env = start("@..^h>", sight=2)
    env.dungeon.enemies[0].health = env.dungeon.enemies[0].max_health = 9
    press(env, "U")
    assert knows(env) == ["@.h   "]
    assert [type(event) for event in env.dungeon.events] == [Trapped]
    assert env.dungeon.witnessed() == []


def test_there_is_a_heading_and_no_compass():
    env = start("...\n.@.\n..>")
    assert env.layout.stats == ("health", "attack", "defence", "heading_east", "heading_south")
    assert env.game.status().goal is None
    assert env.observe()["stats"][3:].tolist() == [0, 0]
    headings = [env.step(KEYS[key])[0]["stats"][3:].tolist() for key in "UDLR"]
    assert headings == [[0, -1], [0, 1], [-1, 0], [1, 0]]


def test_a_reset_forgets_and_a_restore_remembers():
    env = NinjaEnv(ID, view="full", enemies=0, traps=0)
    first = env.reset(seed=1)[0]
    for action in actions(0, 60, 4):
        env.step(action)
    snapshot, later = env.snapshot(), env.observe()
    assert_same(env.reset(seed=1)[0], first)
    env.restore(snapshot)
    assert_same(env.observe(), later)
    assert marked(env, "remembered")


def test_the_explorer_finds_the_exit():
    env = NinjaEnv(ID, size=15, enemies=0)
    explorer = load("explorer", env)
    for seed in range(3):
        env.reset(seed=seed)
        while not env.game.over and env.game.steps < 400:
            env.step(explorer.predict(None)[0])
        assert env.game.won


@pytest.mark.parametrize("sight", [0, 65, None])
def test_a_bad_sight_is_named(sight):
    with pytest.raises(SettingError, match=f"sight={sight}: use a whole number from 1 to 64"):
        NinjaEnv(ID, sight=sight)
