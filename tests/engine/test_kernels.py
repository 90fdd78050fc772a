"""The observation kernels against NumPy. Interpreted, this checks their stand-ins in Python."""

import itertools

import gymnasium as gym
import numpy as np
import pytest
from librt.vecs import vec
from mypy_extensions import i64, u8

from ninja_env import COMPILED
from ninja_env.engine import DIRECTIONS, find_routes, offset
from ninja_env.engine.elements.kinds import MAX_PLANES
from ninja_env.engine.episode.batch import GAMES_IN_CACHE
from ninja_env.engine.episode.text_level import MAX_SIDE
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.runtime.kernels import allow_avx2, copy_window, expand_planes, paint_cells
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.layout import Layout, planes_of
from ninja_env.envs.observers import OBSERVERS
from trajectories import IDS, assert_same, rollout

compiled_only = pytest.mark.skipif(not COMPILED, reason="needs the compiled build")
UNTOUCHED = 0xA5
# Up to 5 a window is less than one vector block, and from 23 it is gathered in several parts.
VIEWS = [3, 5, 7, 9, 21, 23, "beyond the map", "full"]


@pytest.fixture(autouse=True, params=["plain", "avx2"] if COMPILED else ["python"])
def _version(request):
    wanted = request.param == "avx2"
    if allow_avx2(wanted) != wanted:
        assert wanted, "AVX2 could not be switched off"
        pytest.skip("needs a processor with AVX2")
    yield
    allow_avx2(True)


def masks_in(grid, left, top, width, height):
    """A rectangle of a grid's masks, with ``outside`` wherever it overhangs."""
    rows = np.frombuffer(grid.masks, np.int64).reshape(-1, grid.stride)[1:-1, :-1]
    y, x = np.mgrid[top : top + height, left : left + width]
    inside = (x >= 0) & (x < grid.width) & (y >= 0) & (y < grid.height)
    return np.where(inside, rows[y % grid.height, x % grid.width], grid.outside)


def split(masks, count, bits):
    """The lowest ``count`` groups of so many bits, along a new first axis."""
    return np.stack([masks >> bits * group & (1 << bits) - 1 for group in range(count)])


def edges_and_middle(grid):
    return itertools.product(*((0, side // 2, side - 1) for side in (grid.width, grid.height)))


def midway(env_id, view):
    env = NinjaEnv(env_id)
    env.reset(seed=1)
    rollout(env, 20)
    if view == "beyond the map":
        view = 2 * max(env.dungeon.width, env.dungeon.height) + 1
    return env.game, Layout.of(env.game, view)


def standpoints(game, layout):
    """Put the player at each edge and corner, and yield the masks that it should see."""
    grid, player = game.dungeon.known, game.dungeon.player
    if layout.view == "full":
        yield masks_in(grid, 0, 0, layout.width, layout.height)
        return
    for x, y in edges_and_middle(grid):
        for name, value in {"x": x, "y": y}.items():  # No move could take it into the outer wall.
            object.__setattr__(player, name, value)
        reach = layout.view // 2
        yield masks_in(grid, x - reach, y - reach, layout.view, layout.view)


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("env_id", IDS)
def test_the_planes_are_the_bits_of_the_masks_in_view(env_id, view):
    game, layout = midway(env_id, view)
    observer = OBSERVERS["grid"](game, layout, layout)
    for masks in standpoints(game, layout):
        assert_same(
            observer.look(game)["grid"], split(masks, len(layout.planes), 1).astype(np.int8)
        )


@compiled_only
@pytest.mark.parametrize("view", VIEWS[1:])
@pytest.mark.parametrize("env_id", IDS)
def test_a_picture_is_what_numpy_paints(env_id, view, monkeypatch):
    game, layout = midway(env_id, view)
    observer = OBSERVERS["pixels"](game, layout, layout)
    answers = []

    def by_the_kernel(*arguments):
        answers.append(paint_cells(*arguments))
        return answers[-1]

    for _ in standpoints(game, layout):
        monkeypatch.setattr("ninja_env.envs.observers.pixels.paint_cells", lambda *_: False)
        expected = observer.look(game)
        monkeypatch.setattr("ninja_env.envs.observers.pixels.paint_cells", by_the_kernel)
        assert_same(observer.look(game), expected)
    assert set(answers) == {True}


def noisy_grid(width, height):
    rng = np.random.default_rng([width, height])
    grid = Grid(width, height, 0x0102030405060708)
    for x, y in itertools.product(range(width), range(height)):
        grid.masks[grid.cell(x, y)] = int(rng.integers(-(2**63), 2**63))
    return grid


def assert_window_copied(grid, left, top, width, height, layers):
    """It must also leave alone the bytes on both sides, which belong to other games."""
    margin = [UNTOUCHED] * 37
    expected = split(masks_in(grid, left, top, width, height), layers, 8).ravel().tolist()
    out = vec[u8]([UNTOUCHED] * (len(expected) + 2 * len(margin)))
    grid.copy_window(left, top, width, height, out, len(margin), layers)
    assert list(out) == [*margin, *expected, *margin], (left, top)


@pytest.mark.parametrize("layers", range(1, 9))
def test_a_window_has_as_many_layers_as_asked(layers):
    assert_window_copied(noisy_grid(8, 8), -2, 3, 9, 9, layers)


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (13, 6)])
@pytest.mark.parametrize("width", [*range(1, 11), 17, 31, 32, 33])
def test_a_window_of_any_width_may_overhang_any_edge(size, width):
    grid = noisy_grid(*size)
    for x, y in edges_and_middle(grid):
        assert_window_copied(grid, x - width // 2, y - 2, width, 5, 3)


@pytest.mark.parametrize(("width", "height"), [(MAX_SIDE, 3), (257, 3), (1, 515), (32, 16)])
def test_a_window_may_be_as_long_as_the_largest_map(width, height):
    for top in (-1, 0, 1):
        assert_window_copied(noisy_grid(width, height), 0, top, width, height, 2)


@compiled_only
@pytest.mark.parametrize(
    "mistake",
    [
        *({"width": 0}, {"width": MAX_SIDE + 1}, {"height": 0}, {"layers": 9}),
        *({"at": -1}, {"at": 9_999}, {"rows": 5}, {"stride": 0}),
    ],
    ids=str,
)
def test_a_window_that_does_not_fit_is_refused(mistake):
    sound = {"masks": vec[i64]([0] * 20), "stride": 4, "rows": 3, "outside": 0, "left": 0, "top": 0}
    sound |= {"width": 3, "height": 3, "out": vec[u8]([0] * 10_000), "at": 0, "layers": 1}
    copy_window(**sound)
    with pytest.raises(ValueError, match="does not fit"):
        copy_window(**sound | mistake)


@pytest.mark.parametrize("area", [1, 9, 31, 32, 33, 64, 81])
def test_any_number_of_planes_is_expanded(area):
    rng = np.random.default_rng(area)
    for planes in range(1, MAX_PLANES + 1):
        layers = rng.integers(256, size=(3, -(-planes // 8), 1, area), dtype=np.uint8)
        bits = [layers[:, plane // 8] >> plane % 8 & 1 for plane in range(planes)]
        expected = np.stack(bits, axis=1).astype(np.int8)
        assert_same(planes_of(layers, (planes, 1, area)), expected)

        padded = np.full(expected.size + 64, UNTOUCHED, np.uint8)
        assert expand_planes(layers, padded[32:-32], planes, area) == COMPILED
        assert {*padded[:32], *padded[-32:]} == {UNTOUCHED}


@compiled_only
def test_planes_that_do_not_fit_are_refused():
    layers, out = np.zeros((2, 2, 9), np.uint8), np.zeros((2, 10, 9), np.int8)
    assert expand_planes(layers, out, 10, 9)
    for mistaken in [(layers[:1], out, 10, 9), (layers, out[:1], 10, 9), (layers, out, 0, 9)]:
        with pytest.raises(ValueError, match="do not fit"):
            expand_planes(*mistaken)
    with pytest.raises(ValueError, match="contiguous"):
        expand_planes(layers[..., ::-1], out, 10, 9)
    out.flags.writeable = False
    with pytest.raises(ValueError, match="read-only"):
        expand_planes(layers, out, 10, 9)


def palette(count):
    rng = np.random.default_rng(count)
    keys = np.sort(rng.integers(-(2**62), 2**62, count) * 2)
    return keys, rng.integers(256, size=(count, 8, 8, 3), dtype=np.uint8)


@compiled_only
@pytest.mark.parametrize("count", [1, 2, 1000])  # The kernel remembers 256 masks at a time.
def test_each_cell_gets_the_icon_of_its_mask(count):
    keys, icons = palette(count)
    places = np.random.default_rng(0).integers(count, size=(60, 35))
    out = np.zeros((60, 8, 35, 8, 3), np.uint8)
    assert paint_cells(keys[places], keys, icons, out, 35)
    assert_same(out, icons[places].swapaxes(1, 2))


def test_a_mask_with_no_icon_is_left_to_the_caller():
    keys, icons = palette(5)
    out = np.zeros((8, 16, 3), np.uint8)
    for stranger in (keys[0] - 1, keys[2] + 1, keys[-1] + 1):
        assert not paint_cells(np.array([keys[0], stranger]), keys, icons, out, 2)
    assert not paint_cells(keys[:2], keys[:0], icons[:0], out, 2)


@compiled_only
def test_pictures_that_do_not_fit_are_refused():
    keys, icons = palette(4)
    out = np.zeros((16, 16, 3), np.uint8)
    assert paint_cells(keys, keys, icons, out, 2)
    for mistaken in [(icons[:3], out, 2), (icons, out[:8], 2), (icons, out, 3), (icons, out, 0)]:
        with pytest.raises(ValueError, match="do not fit"):
            paint_cells(keys, keys, *mistaken)


def routes_by_hand(planes, bands, wall):
    """One row of `find_routes`, from a search that keeps the first moves of each cell in a set."""
    side = planes.shape[1]
    found = np.zeros((4, max(bands) + 1, len(planes) + 1), np.bool_)
    reached = np.zeros((4, side, side), np.bool_)
    ring = {(side // 2, side // 2): set()}
    seen = set(ring)
    for band in bands:
        last, ring = ring, {}
        for ((x, y), moves), move in itertools.product(last.items(), DIRECTIONS):
            column, row = x + offset(move)[0], y + offset(move)[1]
            is_open = 0 <= column < side and 0 <= row < side and not planes[wall, row, column]
            if is_open and (column, row) not in seen:
                ring.setdefault((column, row), set()).update(moves or {move})
        seen.update(ring)
        for (x, y), moves in ring.items():
            found[list(moves), band] |= np.append(planes[:, y, x], not planes[:, y, x].any())
            reached[list(moves), y, x] = True
    return np.append(found, reached)


@compiled_only
@pytest.mark.parametrize("density", [0, 0.3, 1])
@pytest.mark.parametrize("side", [3, 5, 11])
def test_routes_are_those_of_a_plain_search(side, density):
    grids = np.random.default_rng(side).random((6, 3, side, side)) < density
    bands = np.array([0, 1, 1, 2, 2, 2, 3, 3, 3, 3, 3, 3], np.uint8)
    expected = np.array([routes_by_hand(planes, bands, 1) for planes in grids])
    out = np.ones_like(expected)
    assert find_routes(grids, bands, out, 3, side, 1)
    assert_same(out, expected)
    for mistaken in [(out[1:], 3, side, 1), (out, 3, side, 3), (out, 0, side, 0), (out, 3, 0, 1)]:
        with pytest.raises(ValueError, match="do not fit"):
            find_routes(grids, bands, *mistaken)


@pytest.mark.parametrize("env_id", IDS)
def test_a_batch_that_prefetches_plays_as_one_that_is_too_small_to(env_id):
    count = GAMES_IN_CACHE + 1
    large, small = (
        gym.make_vec(env_id, size, max_episode_steps=5, obs_mode="grid") for size in (count, 1)
    )
    large.reset(seed=0)
    small.reset(seed=count - 1)
    for step in range(8):
        ours, theirs = (envs.step([step % 4] * envs.num_envs)[0] for envs in (large, small))
        assert_same(ours["grid"][-1], theirs["grid"][0])
        assert_same(large.action_masks()[-1], small.action_masks()[0])
