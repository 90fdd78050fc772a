"""The planner on large maps and on changing terrain, and what it keeps between steps."""

import gymnasium as gym
import pytest

from maps import KEYS, DrawnGame
from ninja_agents.baselines import Planner, horizon
from ninja_env.engine import TrapTile, WallTile
from ninja_env.envs.presets import DEFAULT_ID

RING = """
    #######
    #@...>#
    #.###.#
    #.....#
    #######
"""


@pytest.fixture
def small_squares(monkeypatch):
    """Give a small maze as many districts as a large one has."""
    monkeypatch.setattr(horizon, "SQUARE_SIDE", 6)
    monkeypatch.setattr(horizon, "_ENOUGH_CELLS", 30)


def started(seed=0, **keywords):
    env = gym.make(DEFAULT_ID, **keywords).unwrapped
    env.reset(seed=seed)
    return env


def key(agent, game):
    return list(KEYS)[agent.choose(game)]


def put(game, tile, x, y):
    game.dungeon.place(tile, game.dungeon.grid.cell(x, y))
    return tile


def horizon_of(game):
    dungeon = game.dungeon
    return horizon.HorizonCache(dungeon, dungeon.distances(game.exit.cell)).horizon(
        dungeon.player.cell
    )


@pytest.mark.parametrize("size", [31, horizon.SQUARE_SIDE])
def test_a_small_maze_is_searched_whole(size):
    game = started(size=size).game
    seen = horizon_of(game)
    assert len(seen.ways) == game.dungeon.distances(game.exit.cell).count
    assert seen.ends == {game.exit.cell: 0}


@pytest.mark.usefixtures("small_squares")
@pytest.mark.parametrize("size", [31, 101])
def test_the_work_of_a_step_does_not_grow_with_the_maze(size, monkeypatch):
    game, agent = started(size=size, enemies=0, traps=0, items=0).game, Planner(None)
    flood, flooded = horizon.HorizonCache._flood, []

    def counted(cache, start):
        district = flood(cache, start)
        flooded.extend(district.ways)
        return district

    monkeypatch.setattr(horizon.HorizonCache, "_flood", counted)
    actions = []
    while not game.over:
        before = len(flooded)
        actions.append(agent.choose(game))
        assert len(flooded) - before < 400
        game.step(actions[-1])
    assert len(flooded) == len(set(flooded))
    game.reset(0)
    for action in actions:
        assert len(horizon_of(game).ways) < 100
        game.step(action)


@pytest.mark.usefixtures("small_squares")
@pytest.mark.parametrize("seed", range(8))
def test_traps_and_items_out_of_sight_never_make_it_pace_up_and_down(seed):
    game, agent = started(seed, size=31, enemies=0).game, Planner(None)
    game.dungeon.player.health = game.dungeon.player.max_health = 1000
    while not game.over:
        assert game.steps < 300
        game.step(agent.choose(game))
    assert game.won


@pytest.mark.usefixtures("small_squares")
def test_a_used_planner_chooses_as_a_new_one_does():
    env, other, used = started(size=25), started(size=25), Planner(None)
    for seed in range(3):
        env.reset(seed=seed)
        while not env.game.over and env.game.steps < 60:
            other.restore(env.snapshot())
            action = used.choose(env.game)
            assert Planner(None).choose(other.game) == action
            env.step(action)


def test_each_env_of_a_batch_keeps_its_own_districts(monkeypatch):
    env = gym.make_vec(DEFAULT_ID, 3)
    obs, _ = env.reset(seed=0)
    agent = Planner(env)
    obs = env.step(agent.predict(obs)[0])[0]
    monkeypatch.delattr(horizon.HorizonCache, "_flood")
    assert agent.predict(obs)[0].shape == (3,)


def test_it_notices_tiles_that_come_change_and_go():
    game, agent = DrawnGame(RING), Planner(None)
    assert key(agent, game) == "R"
    door = put(game, WallTile(), 3, 1)
    assert key(agent, game) == "D"
    door.solid = False
    assert key(agent, game) == "R"
    trap = put(game, TrapTile(), 3, 1)
    assert key(agent, game) == "D"
    game.dungeon.remove(trap)
    assert key(agent, game) == "R"


def test_it_plays_on_while_no_way_is_open():
    game, agent = DrawnGame("@.#.>"), Planner(None)
    game.press(key(agent, game))
    game.dungeon.get_tile((2, 0)).solid = False
    assert key(agent, game) == "R"


def test_it_walks_up_to_a_shut_exit():
    game = DrawnGame("@..>")
    game.exit.solid = True
    assert key(Planner(None), game) == "R"


def test_it_steps_off_a_tile_that_has_turned_solid():
    game = DrawnGame("@..>")
    game.dungeon.get_tile((0, 0)).solid = True
    assert key(Planner(None), game) == "R"
