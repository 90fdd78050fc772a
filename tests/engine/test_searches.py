"""The engine's three searches, against a plain one."""

import itertools
import random

from hypothesis import given
from hypothesis import strategies as st

from maps import DrawnGame, maze_pieces, neighbours, points, walk
from ninja_env.engine import STAY, Door
from ninja_env.engine.map.nearby import RANGE, NearbySearch
from ninja_env.engine.map.paths import UNREACHED


@st.composite
def caves(draw):
    """A game on a map of any shape with scattered walls and guards, and no wall around it."""
    width, height = draw(st.integers(2, 40)), draw(st.integers(1, 16))
    chance = random.Random(draw(st.integers(0, 2**32)))
    walls = draw(st.sampled_from([25, 0, 10, 45]))
    signs = chance.choices("#g.", [walls, 10, 90 - walls], k=width * height)
    start, goal = chance.sample(range(len(signs)), 2)
    signs[start], signs[goal] = "@", ">"
    rows = ["".join(signs[at : at + width]) for at in range(0, len(signs), width)]
    return DrawnGame("\n".join(rows))


def some_origins(text):
    floor = points(text, ".@>g")
    return [*floor[:: max(1, len(floor) // 4)], floor[-1]]


@given(caves())
def test_distance_map(game):
    dungeon, text = game.dungeon, game.dungeon.to_text()
    grid = dungeon.grid
    for origin in some_origins(text):
        distances = dungeon.distances(grid.cell_at(origin))
        expected = walk(text, origin)
        for point in points(text, "#.@>g"):
            assert distances.steps(grid.cell_at(point)) == expected.get(point, UNREACHED)
        ranked = [grid.point(distances.nearest(rank)) for rank in range(distances.count)]
        assert [expected[point] for point in ranked] == sorted(expected.values())
        assert distances.count_within(3) == sum(steps <= 3 for steps in expected.values())
        assert set(distances.points(2, 4)) == {at for at in expected if 2 <= expected[at] <= 4}
        for point, steps in expected.items():
            cell = grid.cell_at(point)
            assert distances.steps(grid.neighbour(cell, distances.direction(cell))) == max(
                0, steps - 1
            )


@given(caves())
def test_nearby_search(game):
    dungeon, text = game.dungeon, game.dungeon.to_text()
    search = NearbySearch(dungeon.grid, dungeon.kinds.solid)
    for x, y in some_origins(text):
        search.search(dungeon.grid.cell_at((x, y)))
        expected = walk(text, (x, y))
        for east, south in itertools.product(range(-RANGE, RANGE + 1), repeat=2):
            distance = expected.get((x + east, y + south), RANGE + 1)
            found = [search.is_within(steps, east, south) for steps in range(RANGE + 1)]
            assert found == [distance <= steps for steps in range(RANGE + 1)]


@given(caves())
def test_pursuit_takes_a_shortest_path_when_near_and_closes_the_gap_when_far(game):
    dungeon, text = game.dungeon, game.dungeon.to_text()
    player = dungeon.player
    walking = walk(text, player.position)
    straight = {(x, y): abs(x - player.x) + abs(y - player.y) for x, y in points(text, ".@>g")}
    enterable = set(points(text, ".@>"))
    for enemy in dungeon.enemies:
        here = enemy.position
        distance = walking if walking.get(here, RANGE + 1) <= RANGE else straight
        nearer = [
            direction
            for direction, point in enumerate(neighbours(here))
            if point in enterable and distance[point] < distance[here]
        ]
        assert enemy.direction_to(player) in (nearer or [STAY])


def test_the_way_through_a_removed_tile_is_open_at_once():
    game = DrawnGame("g.D.@>", pieces=maze_pieces(traps=[Door]))
    dungeon = game.dungeon
    (guard,) = dungeon.enemies
    assert (dungeon.distances((4, 0)).steps((0, 0)), guard.alert) == (UNREACHED, False)
    dungeon.remove(dungeon.get_tile((2, 0)))
    assert (dungeon.distances((4, 0)).steps((0, 0)), guard.alert) == (4, True)
