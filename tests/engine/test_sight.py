"""Line of sight, against a plain reference and its own symmetry."""

import itertools
import math
from fractions import Fraction

from hypothesis import given
from hypothesis import strategies as st

from ninja_env.engine.episode.rules import MAX_SIGHT
from ninja_env.engine.map.grid import Grid
from ninja_env.engine.map.sight import FieldOfView

WALL, FLOOR = 1, 2
HALF = Fraction(1, 2)

radii = st.sampled_from([1, 2, 3, 5, 8, MAX_SIGHT])


@st.composite
def caves(draw):
    """A width, a height and the open points. The border may be open too."""
    width, height = draw(st.integers(1, 11)), draw(st.integers(1, 11))
    dice, share = draw(st.randoms(use_true_random=True)), draw(st.sampled_from([0.6, 0.8, 0.95]))
    everywhere = itertools.product(range(width), range(height))
    return width, height, {point for point in everywhere if dice.random() < share}


def views(width, height, floor, radius):
    """The points of the map in sight of each open one, as the engine has them."""
    grid = Grid(width, height, WALL)
    for point in floor:
        grid.replace(grid.cell_at(point), WALL, FLOOR)
    view, seen = FieldOfView(grid, WALL, radius), {}
    on_map = set(itertools.product(range(width), range(height)))
    for point in floor:
        view.cast(grid.cell_at(point))
        seen[point] = {tuple(grid.point(view.cells[index])) for index in range(view.count)} & on_map
    return seen


def reference(floor, origin, radius):
    """Shadowcasting in fractions: each row is lit between pairs of slopes."""
    x, y = origin
    seen = {origin}
    for east, south in (0, -1), (0, 1), (-1, 0), (1, 0):
        beams = [(Fraction(-1), Fraction(1))]
        for depth in range(1, radius + 1):
            passing = []
            for low, high in beams:
                row = {
                    side: (
                        x + east * depth + side * abs(south),
                        y + south * depth + side * abs(east),
                    )
                    for side in range(
                        math.floor(depth * low + HALF), math.ceil(depth * high - HALF) + 1
                    )
                }
                for side, point in row.items():
                    if point not in floor or low <= Fraction(side, depth) <= high:
                        seen.add(point)
                for is_open, run in itertools.groupby(
                    row, lambda side, row=row: row[side] in floor
                ):
                    if is_open:
                        gap = list(run)
                        edges = (gap[0] - HALF) / depth, (gap[-1] + HALF) / depth
                        passing.append((max(low, edges[0]), min(high, edges[1])))
            beams = passing
    return {point for point in seen if math.dist(point, origin) < radius + 0.5}


@given(caves(), radii)
def test_one_open_cell_sees_another_exactly_when_that_one_sees_it(cave, radius):
    seen = views(*cave, radius)
    pairs = {(one, other) for one in seen for other in seen[one] if other in seen}
    assert pairs == {(other, one) for one, other in pairs}
    assert all((point, point) in pairs for point in seen)


@given(caves(), radii)
def test_sight_equals_the_reference(cave, radius):
    width, height, floor = cave
    seen = views(*cave, radius)
    for origin in sorted(floor)[::7]:
        expected = reference(floor, origin, radius)
        assert seen[origin] == {(x, y) for x, y in expected if 0 <= x < width and 0 <= y < height}


def test_an_open_field_is_seen_as_a_disc():
    field = set(itertools.product(range(19), repeat=2))
    disc = {point for point in field if math.dist(point, (9, 9)) < 8.5}
    assert views(19, 19, field, 8)[9, 9] == disc
