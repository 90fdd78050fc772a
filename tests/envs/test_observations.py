"""Observations against the text map and the objects, which the engine keeps apart from them."""

import itertools
import re
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest

import homebrew
from maps import DrawnGame, kinds_in, maze_pieces
from ninja_env.engine import STAY, Creature, FloorTile, Tile
from ninja_env.engine.elements.kinds import MAX_PLANES
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.layout import Layout
from ninja_env.envs.observers import OBSERVERS
from ninja_env.envs.observers.pixels import CELL_PIXELS, PixelPainter
from ninja_env.envs.presets import DEFAULT_ID, PRESETS, TABULAR_ID
from ninja_env.games.maze import Armour, Blade, FogGame, MazeGame, Ninja
from trajectories import IDS, MAZE_IDS, actions, applicable

CLEAR_MAZES = [env_id for env_id in MAZE_IDS if not issubclass(PRESETS[env_id].game, FogGame)]
CROWDED = {"size": 9, "enemies": 4, "traps": 3, "items": 6}


def play_alike(*envs, steps=150):
    """Give several envs the same random actions, and yield their observations."""
    yield [env.reset(seed=3)[0] for env in envs]
    for action in actions(0, steps, envs[0].action_space.n):
        results = [env.step(action) for env in envs]
        yield [result[0] for result in results]
        if results[0][2] or results[0][3]:
            yield [env.reset()[0] for env in envs]


def observe(game, obs_mode="grid", view="full"):
    layout = Layout.of(game, view)
    return layout, OBSERVERS[obs_mode](game, layout, layout).look(game)


def plane_points(grid, layout, name):
    return {(x, y) for y, x in np.argwhere(grid[layout.planes.index(name)]).tolist()}


def assert_planes_match(grid, layout, dungeon):
    """Each kind's plane has just its elements, and what is on top is what the text shows."""
    rows = dungeon.to_text().splitlines()
    everywhere = [(x, y) for y in range(dungeon.height) for x in range(dungeon.width)]
    elements = [*map(dungeon.get_tile, everywhere), *dungeon.loose, *dungeon.creatures]
    for kind in dungeon.kinds.classes:
        if kind is FloorTile:
            continue
        shown = plane_points(grid, layout, kind.name)
        assert shown == {each.position for each in elements if type(each) is kind}, kind
        written = {(x, y) for x, y in everywhere if rows[y][x] == kind.sign}
        on_top = issubclass(kind, Creature) or (issubclass(kind, Tile) and kind.solid)
        assert written == shown if on_top else written <= shown, kind
    wounded = {each.position for each in dungeon.enemies if each.health < each.max_health}
    assert plane_points(grid, layout, "wounded") == wounded
    resting = {each.position for each in dungeon.enemies if each.resting}
    assert plane_points(grid, layout, "resting") == resting


@pytest.mark.parametrize("env_id", [*CLEAR_MAZES, homebrew.PRESET.id])
def test_the_planes_show_the_map(env_id, monkeypatch):
    monkeypatch.setitem(PRESETS, homebrew.PRESET.id, homebrew.PRESET)
    env = NinjaEnv(env_id, view="full", **CROWDED, **applicable(env_id, levels=1))
    ever_set = np.zeros(len(env.layout.planes), bool)
    for (obs,) in play_alike(env):
        assert_planes_match(obs["grid"], env.layout, env.dungeon)
        ever_set |= obs["grid"].any(axis=(1, 2))
    assert ever_set[: env.layout.planes.index("wounded") + 1].all()


def test_planes_reach_across_every_byte_of_a_mask():
    gems = homebrew.many_items(MAX_PLANES - len(kinds_in(maze_pieces(items=[])).planes))
    game = DrawnGame("@" + "".join(gem.sign for gem in gems) + ">", pieces=maze_pieces(items=gems))
    layout, obs = observe(game)
    assert_planes_match(obs["grid"], layout, game.dungeon)
    cells = np.split(observe(game, "pixels", 2 * len(gems) + 3)[1], 2 * len(gems) + 3, axis=1)
    assert len({cell[:-CELL_PIXELS].tobytes() for cell in cells[-len(gems) - 1 : -1]}) == len(gems)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize("view", [3, 9, 35])
def test_a_window_is_cut_from_the_whole_map_with_wall_or_fog_beyond(env_id, view):
    whole, window = (NinjaEnv(env_id, obs_mode="grid", view=x) for x in ("full", view))
    reach, planes = view // 2, whole.layout.planes
    beyond = planes.index("unknown" if "unknown" in planes else "wall")
    for full, part in play_alike(whole, window):
        padded = np.pad(full["grid"], [(0, 0), (reach, reach), (reach, reach)])
        padded[beyond] = np.pad(full["grid"][beyond], reach, constant_values=1)
        x, y = whole.dungeon.player.position
        assert np.array_equal(part["grid"], padded[:, y : y + view, x : x + view])
        assert np.array_equal(part["stats"], full["stats"])


@pytest.mark.parametrize("env_id", IDS)
def test_flat_is_the_grid_and_then_the_stats(env_id):
    for grid, flat in play_alike(*(gym.make(env_id, obs_mode=x) for x in ("grid", "flat"))):
        assert np.array_equal(flat, np.append(grid["grid"], grid["stats"]))


@pytest.mark.parametrize("env_id", IDS)
def test_pixels_tell_apart_all_that_the_grid_does(env_id):
    rules = applicable(env_id, size=9, enemies=4, traps=4, items=6, doors=8, rooms=2)
    if env_id == TABULAR_ID:
        rules["level"] = ["@.!/[", "^.O..", "B##.#", ".h#g>"]
    envs = [NinjaEnv(env_id, obs_mode=mode, **rules) for mode in ("grid", "pixels")]
    contents, gauges = {}, {}
    for obs, picture in play_alike(*envs, steps=300):
        _, height, width = obs["grid"].shape
        cells = picture.reshape(height, CELL_PIXELS, width, CELL_PIXELS, 3)
        # The gauges cover part of the last row.
        for y, x in np.ndindex(height - 1, width):
            planes = obs["grid"][:, y, x].tolist()
            assert contents.setdefault(cells[y, :, x].tobytes(), planes) == planes
        stats = obs["stats"].tolist()
        # Of many stats each gets one pixel, which has only so many shades.
        blur = 1 / 255 if len(stats) > width * CELL_PIXELS else 0
        assert gauges.setdefault(picture[-2:].tobytes(), stats) == pytest.approx(stats, abs=blur)
    assert len(contents) > min(len(envs[0].layout.planes), 15)


@pytest.mark.parametrize("env_id", IDS)
def test_no_icon_hides_another(env_id):
    kinds = NinjaEnv(env_id).game.rules.kinds

    def each_of(layer):
        return [bit for bit in map(kinds.bit, kinds.classes) if bit & layer]

    idle = kinds.resting or kinds.asleep
    states = [0, kinds.wounded, idle, kinds.wounded | idle]
    inhabitants = [0, *(bit | state for bit in each_of(kinds.creatures) for state in states)]
    ground = each_of(kinds.tiles & ~kinds.solid)
    masks = [*map(sum, itertools.product(ground, [0, *each_of(kinds.loose)], inhabitants))]
    masks += each_of(kinds.solid)
    # Each above a second cell, which takes the gauges.
    columns = np.array([[[mask], [kinds.wall]] for mask in masks])
    pictures = PixelPainter(kinds, 2, 1, 1).paint(columns, np.zeros((len(masks), 1)))
    seen = {}
    for mask, picture in zip(masks, pictures, strict=True):
        assert seen.setdefault(picture.tobytes(), mask) == mask, kinds.stack(mask)


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_the_trail_shows_where_the_ninja_has_been(env_id):
    env = NinjaEnv(env_id, view="full", enemies=0, traps=0)
    spans = {
        name: int(found[1] or 0)
        for name in env.layout.planes
        if (found := re.fullmatch(r"visited(?:_last_(\d+))?", name))
    }
    assert spans
    env.reset(seed=0)
    history = [env.dungeon.player.position]
    for action in actions(0, 120, env.action_space.n):
        grid = env.step(action)[0]["grid"]
        if action != STAY:  # Standing idle between ticks does not age the trail.
            history.append(env.dungeon.player.position)
        for name, span in spans.items():
            assert plane_points(grid, env.layout, name) == set(history[-span:]), name
        entered = Counter(point for point, _ in itertools.groupby(history))
        twice = {point for point, times in entered.items() if times > 1}
        assert plane_points(grid, env.layout, "visited_twice") == twice
    assert twice


def stats_of(game):
    layout, obs = observe(game)
    return dict(zip(layout.stats, obs["stats"].tolist(), strict=True))


def test_the_stats_follow_the_ninja():
    game = DrawnGame(f"@^{Blade.sign}{Armour.sign}.>")
    history = [stats_of(game)]
    for key in "RRR":
        game.press(key)
        history.append(stats_of(game))
    assert history[0]["health"] == 1
    assert history[1]["health"] == pytest.approx(game.dungeon.player.health / Ninja.base_health)
    assert history[0]["attack"] == history[1]["attack"] < history[2]["attack"]
    assert history[0]["defence"] == history[2]["defence"] < history[3]["defence"]


def test_a_stat_beyond_its_scale_stays_in_the_space():
    game = DrawnGame("@>")
    game.dungeon.player.attack_power, game.dungeon.player.defence = 1000, -1000
    assert (stats_of(game)["attack"], stats_of(game)["defence"]) == (1, -1)


@pytest.mark.parametrize(
    ("text", "east", "south"),
    [("@..>\n....", 3, 0), (">...\n...@", -3, -1), (".@..\n>...", -1, 1)],
)
def test_the_compass_points_at_the_exit(text, east, south):
    stats, gap = stats_of(DrawnGame(text)), abs(east) + abs(south)
    assert (stats["compass_east"], stats["compass_south"]) == (east / gap, south / gap)
    assert (stats["exit_east"], stats["exit_south"]) == (east / 4, south / 2)


def test_the_timer_phase_tells_when_the_enemies_move():
    game = DrawnGame("@......g>", enemy_timer_ms=400)
    (guard,) = game.dungeon.enemies
    moves = []
    for _ in range(12):
        phase, before = stats_of(game)["timer_phase"], guard.x
        game.press(".")
        moves.append((phase, guard.x != before))
    assert moves == [(0, False), (0.25, False), (0.5, False), (0.75, True)] * 3
    assert "timer_phase" not in stats_of(DrawnGame("@>"))


def test_the_default_spaces():
    env = gym.make(DEFAULT_ID)
    layout, view = env.unwrapped.layout, PRESETS[DEFAULT_ID].view
    assert layout.actions == ("up", "down", "left", "right")
    assert layout.planes == kinds_in(MazeGame.pieces).planes
    assert env.observation_space == gym.spaces.Dict(
        grid=gym.spaces.MultiBinary((len(layout.planes), view, view)),
        stats=gym.spaces.Box(-1, 1, (len(layout.stats),), np.float32),
    )
    assert gym.make("Ninja/Timed-v0").action_space == gym.spaces.Discrete(5)
    assert gym.make(DEFAULT_ID, enemy_timer_ms=250).action_space == gym.spaces.Discrete(5)


def test_a_picture_has_a_gauge_for_every_stat_however_many_there_are():
    env = gym.make("Ninja/Depths-v0", obs_mode="pixels", view=5).unwrapped
    layout = env.layout
    layers = np.zeros((1, -(-len(layout.planes) // 8), 5, 5), np.uint8)
    rows = np.vstack([np.eye(len(layout.stats)), -np.eye(len(layout.stats))])
    pictures = {env.observer.encode(layers, row[None]).tobytes() for row in rows}
    assert len(pictures) == len(rows) > 2 * 40
