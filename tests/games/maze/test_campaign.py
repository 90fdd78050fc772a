"""The campaign: what grows, what carries over, and what a change of level must not disturb."""

import gymnasium as gym
import numpy as np
import pytest

from homebrew import Poison
from maps import assert_consistent, of_type
from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from ninja_env.engine import LEFT, RIGHT, UP
from ninja_env.engine.events import Announced, Descended
from ninja_env.engine.runtime.seeding import SPLITS
from ninja_env.envs.env import NinjaEnv
from ninja_env.games.maze import Armour, Blade, Ninja
from ninja_env.games.maze.keywords import fewest_floor_cells
from ninja_env.replays.replay import Replay
from trajectories import COPIERS, OBS_MODES, assert_same, rollout

ID = "Ninja/Campaign-v0"
EMPTY = {"enemies": 0, "traps": 0, "items": 0}


def start(seed=0, **keywords):
    env = NinjaEnv(ID, **keywords)
    env.reset(seed=seed)
    return env


def take_the_stairs(env):
    """Stand the ninja beside the stairs, and return the result of the step onto them."""
    dungeon, stairs = env.dungeon, env.game.exit.cell
    dungeon.get_tile(dungeon.grid.point(stairs)).creature = None
    beside = [dungeon.grid.neighbour(stairs, way) for way in range(4)]
    way = next(way for way in range(4) if not dungeon.grid.has(beside[way], dungeon.kinds.solid))
    if dungeon.player.cell != beside[way]:
        dungeon.get_tile(dungeon.grid.point(beside[way])).creature = None
        dungeon.move(dungeon.player, beside[way])
    dungeon.player.health = dungeon.player.max_health
    return env.step(way ^ 1)  # the opposite way


def levels_of(env, count):
    """The first few levels' dungeons, each as it begins."""
    yield env.dungeon
    for _ in range(count - 1):
        take_the_stairs(env)
        yield env.dungeon


def maps_of(count=3, **keywords):
    return [dungeon.to_text() for dungeon in levels_of(start(**keywords), count)]


def test_five_growing_mazes_win():
    env, sizes, crowds = start(), [], []
    for cleared in range(1, 6):
        sizes.append((env.dungeon.width, env.dungeon.height))
        crowds.append(len(env.dungeon.enemies))
        assert env.game.stats()["level"] == cleared / 16
        assert_consistent(env.dungeon)
        _, _, over, _, info = take_the_stairs(env)
        assert (over, info["is_success"]) == (cleared == 5, cleared == 5)
        assert info["levels_cleared"] == cleared
    assert info["outcome"] == "won"
    assert sizes == [(size, size) for size in (11, 15, 19, 23, 27)]
    assert crowds == [2, 4, 7, 10, 15]
    assert env.reset()[1]["levels_cleared"] == 0
    assert env.dungeon.width == 11


@pytest.mark.parametrize(
    ("keywords", "sizes"),
    [
        ({}, [11, 15, 19, 23, 27, 31, 31, 31]),
        ({"size": 7, "max_size": 13}, [7, 11, 13, 13]),
        ({"size": 35}, [35, 35]),
    ],
)
def test_an_endless_campaign_stops_growing_but_goes_on(keywords, sizes):
    env = start(levels=None, **keywords)
    assert [dungeon.width for dungeon in levels_of(env, len(sizes))] == sizes
    _, _, over, _, info = take_the_stairs(env)
    assert (over, info["levels_cleared"]) == (False, len(sizes))


def test_given_counts_keep_their_density():
    env = start(size=7, enemies=1, traps=0, items=2)
    counts = [(len(d.enemies), len(d.tiles) - 1, len(d.loose)) for d in levels_of(env, 3)]
    assert counts == [(1, 0, 2), (3, 0, 6), (7, 0, 14)]


@pytest.mark.parametrize("size", [7, 8, 9])
def test_the_most_crowded_first_maze_leaves_later_ones_playable(size):
    floor = fewest_floor_cells(size)
    crowd = {"enemies": floor // 2, "traps": 0, "items": floor - 2 - floor // 2}
    for dungeon in levels_of(start(size=size, levels=None, max_size=size + 9, **crowd), 5):
        assert_consistent(dungeon)
        assert len(dungeon.enemies) >= floor // 2 - 1


def test_enemies_get_tougher_and_the_legend_says_so():
    env = start()
    for depth, dungeon in enumerate(levels_of(env, 5)):
        for enemy in dungeon.enemies:
            for each in enemy, env.game.specimen(type(enemy)):
                assert each.health == each.max_health == each.base_health + depth
                assert each.attack_power == each.base_attack + depth // 2


def test_health_attack_and_defence_carry_over_but_not_past_a_reset():
    env = start(level="@^/[>\n")
    for _ in range(4):
        env.step(RIGHT)
    ninja = env.dungeon.player
    assert (env.dungeon.depth, ninja.dungeon) == (1, env.dungeon)
    assert ninja.health == Ninja.base_health - 4
    assert (ninja.attack_power, ninja.defence) == (Ninja.base_attack + Blade.bonus, Armour.bonus)
    env.reset()
    ninja = env.dungeon.player
    assert (ninja.health, ninja.attack_power, ninja.defence) == (18, Ninja.base_attack, 0)


@pytest.mark.parametrize("timer", [None, 300])
def test_a_buff_runs_its_course_across_the_stairs(timer):
    env = start(level="@>\n", enemy_timer_ms=timer, **EMPTY)
    poison, health = Poison(), []
    poison.start(env.dungeon.player)
    for action in RIGHT, UP, UP, UP:
        env.step(action)
        health.append(env.dungeon.player.health)
    assert health == [17, 16, 15, 15]
    assert poison.calls == ["start", "turn", "turn", "turn", "end"]


def test_the_stairs_are_announced_and_the_trail_starts_afresh():
    env = start(level="@.>\n", view="full")
    env.step(RIGHT)
    grid = env.step(RIGHT)[0]["grid"]
    assert [type(event) for event in env.dungeon.events] == [Descended, Announced]
    assert of_type(env.dungeon.events, Announced)[0].title == "Level 2 of 5"
    x, y = env.dungeon.player.position
    assert np.argwhere(grid[env.layout.planes.index("visited")]).tolist() == [[y, x]]


def test_what_happened_on_a_larger_drawn_level_can_be_told_on_the_next():
    rows = ["#" * 40] * 30 + ["g^" + "." * 38, "#" * 37 + ".@>"]
    env = start(level="\n".join(rows))
    env.step(UP)
    env.dungeon.move(env.dungeon.player, env.game.exit.cell - 1)
    env.step(RIGHT)
    assert env.dungeon.width == 15
    assert len(env.dungeon.witnessed()) == 4  # trapped, died, descended, announced


def test_each_level_pays_and_only_the_last_wins():
    env = start(level="@!>\n", levels=2, **EMPTY)
    assert env.step(RIGHT)[1] == pytest.approx(0.02 + 0.005 - 0.001)
    assert env.step(RIGHT)[1] == pytest.approx(0.5 + 0.005 - 0.001)
    totals = take_the_stairs(env)[4]["reward_totals"]
    assert (totals["level"], totals["win"], totals["pickup"]) == (1, 1, 0.02)


def test_the_jump_to_a_new_maze_is_no_progress():
    env = start(level="@>\n", rewards={"compass": 1, "progress": 1}, **EMPTY)
    guide = load("beeline", env)
    env.step(RIGHT)
    assert env.reward_totals["compass"] == env.reward_totals["progress"] == 1
    env.step(guide.predict(None)[0])
    assert env.reward_totals["progress"] == 2
    assert env.reward_totals["compass"] in (0, 2)


def test_a_death_keeps_the_levels_cleared():
    env = start(level="@>\n", **EMPTY)
    env.step(RIGHT)
    env.dungeon.player.health = 1
    Poison().start(env.dungeon.player)
    info = env.step(UP)[4]
    assert (info["outcome"], info["is_success"], info["levels_cleared"]) == ("died", False, 1)


@pytest.mark.parametrize("obs_mode", OBS_MODES)
@pytest.mark.parametrize(("levels", "side"), [(1, 11), (3, 19), (None, 31)])
def test_a_full_view_has_room_for_the_largest_maze(obs_mode, levels, side):
    env = start(view="full", obs_mode=obs_mode, levels=levels)
    assert (env.layout.height, env.layout.width) == (side, side)
    for _ in levels_of(env, levels or 7):
        assert env.observe() in env.observation_space


def test_a_full_view_has_wall_beyond_a_small_maze():
    env = start(view="full", level="@" + "." * 20 + ">\n", levels=2)
    walls = env.observe()["grid"][env.layout.planes.index("wall")]
    assert walls.shape == (15, 22)
    assert walls.sum(axis=1).tolist() == [0] + [22] * 14


def test_no_later_level_is_in_two_splits_or_comes_twice():
    def layout(text):
        return "".join(sign if sign in "#@>" else "." for sign in text)

    small = {"size": 7, "max_size": 7, "levels": None, **EMPTY}
    found = [{layout(text) for text in maps_of(150, split=split, **small)} for split in SPLITS]
    assert min(map(len, found)) > 50
    assert len(set().union(*found)) == sum(map(len, found))
    assert len(set(maps_of(8, levels=None, max_size=11))) == 8


def test_num_levels_repeats_whole_campaigns():
    assert maps_of(seed=1, num_levels=3) == maps_of(seed=4, num_levels=3) == maps_of(seed=1)
    assert set(maps_of(seed=1, num_levels=3)).isdisjoint(maps_of(seed=2, num_levels=3))


def test_a_later_maze_does_not_depend_on_the_play_before_it():
    env = start(level="g@>\n", miss_chance=0.9)
    for _ in range(3):
        env.step(LEFT)
    take_the_stairs(env)
    assert env.to_text() == maps_of(2)[1]


def test_configure_waits_for_the_next_episode():
    env = start(levels=3)
    env.configure(levels=1, size=21, enemies=0, miss_chance=0)
    assert [dungeon.to_text() for dungeon in levels_of(env, 3)] == maps_of(3)
    assert env.dungeon.miss_chance == 0.5
    env.reset()
    assert (env.dungeon.width, env.dungeon.enemies) == (21, [])
    assert take_the_stairs(env)[4]["outcome"] == "won"


def test_configure_refuses_more_levels_than_a_full_view_holds():
    with pytest.raises(SettingError, match="would change the spaces"):
        start(view="full").configure(levels=6)


@pytest.mark.parametrize("keywords", [{"levels": 0}, {"levels": "many"}, {"max_size": 9}])
def test_a_bad_keyword_is_named(keywords):
    with pytest.raises(SettingError, match=rf"{next(iter(keywords))}=.*: use a whole number"):
        NinjaEnv(ID, **keywords)


def test_gymnasiums_vector_env_has_each_score():
    envs = gym.make_vec(ID, 2, level="@>\n", levels=1)
    assert envs.reset(seed=0)[1]["levels_cleared"].tolist() == [0, 0]
    first, second = envs.step([RIGHT, UP])[4], envs.step([UP, RIGHT])[4]
    assert first["levels_cleared"].tolist() == [1, 0]
    assert second["levels_cleared"].tolist() == [0, 1]
    assert second["_levels_cleared"].all()


def test_sb3s_vector_env_has_the_score_of_an_episode_that_ends():
    envs = make_vec_env(ID, 2, seed=0, level="@>\n", levels=1)
    envs.reset()
    infos = envs.step(np.array([RIGHT, UP]))[3]
    assert [info["levels_cleared"] for info in infos] == [1, 0]
    assert envs.reset_infos[0]["levels_cleared"] == 0


def test_an_evaluation_reports_the_levels_cleared(capsys):
    settings = {"level": "@>\n", "max_episode_steps": 3}
    evaluation = evaluate(["planner"], ID, seeds=range(2), settings=settings)
    assert [row.scores for row in evaluation.rows] == [{"levels_cleared": 1}] * 2
    assert evaluation.summary.agents[0].mean_scores == {"levels_cleared": 1}
    evaluation.show()
    assert "1.00" in capsys.readouterr().out


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("steps_before", [0, 1])
def test_a_copy_plays_alike_on_either_side_of_the_stairs(copier, steps_before):
    env = start(level="@>\n")
    Poison().start(env.dungeon.player)
    for _ in range(steps_before):
        env.step(RIGHT)
    twin, snapshot = copier(env), env.snapshot()
    expected = env.step(RIGHT), rollout(env, 40)
    env.restore(snapshot)
    for each in env, twin:
        assert_same((each.step(RIGHT), rollout(each, 40)), expected)


def test_a_whole_campaign_replays(tmp_path):
    settings = {"size": 7, "levels": 3, "traps": 0}
    env, played = start(**settings), []
    planner = load("planner", env)
    while not env.game.over:
        played.append(planner.predict(None)[0])
        env.step(played[-1])
    Replay.record(ID, settings, 0, played).save(tmp_path / "run.json")
    total = pytest.approx(sum(env.reward_totals.values()), abs=1e-5)
    assert Replay.load(tmp_path / "run.json").verify() == ("won", len(played), total)
