"""The tools of `Level`, the splits, and episodes of several levels."""

import pytest

from maps import assert_consistent, points, tidy, walk
from ninja_agents.solver import SolverLimitError, solve
from ninja_env import SettingError
from ninja_env.engine import Area, ExitTile, Game, Keyword, StairsTile, TrapTile
from ninja_env.games.maze import Blade, Guard, MazeGame, Ninja
from tasks.trials import TWINS, Trial, Yard, make, variant
from trajectories import assert_same, rollout

SPLITS = ("train", "validation", "test")


def drawing(*strokes, width=5, height=4, **members):
    """A game whose ``draw`` hands its level to each of some functions."""

    def draw(self, level):
        for stroke in strokes:
            stroke(level)

    pieces = (ExitTile, TrapTile, Guard, Blade)
    size = width, height
    return variant(Game, pieces=pieces, draw=draw, map_size=lambda *_: size, **members)


def hall(level):
    level.room(1, 1, 3, 2)
    level.put_player((1, 1))


def maps_of(env, count=40):
    return {(env.reset(seed=seed), env.to_text())[1] for seed in range(count)}


@pytest.mark.parametrize(
    ("stroke", "expected"),
    [
        (lambda level: None, "##### #@..# #...# #####"),
        (lambda level: level.room(3, 0, 4, 0), "###.. #@..# #...# #####"),
        (lambda level: level.wall(2, 1, 2, 2), "##### #@#.# #.#.# #####"),
        (lambda level: level.put(Blade(), (3, 2)), "##### #@..# #../# #####"),
        (lambda level: level.put(Guard(), [3, 1]), "##### #@.g# #...# #####"),
        (lambda level: level.put(ExitTile(), (4, 1)), "##### #@..> #...# #####"),
        (
            lambda level: [level.put(kind(), (2, 1)) for kind in (TrapTile, ExitTile)],
            "##### #@>.# #...# #####",
        ),
        (
            lambda level: (level.put(TrapTile(), (2, 1)), level.room(1, 1, 3, 1)),
            "##### #@..# #...# #####",
        ),
        (
            lambda level: (level.put(TrapTile(), (2, 1)), level.wall(2, 1, 3, 1)),
            "##### #@### #...# #####",
        ),
    ],
)
def test_a_tool_draws_what_it_says(stroke, expected):
    task = Trial(drawing(hall, stroke))
    assert task.env.to_text().split() == expected.replace("/", Blade.sign).split()
    assert_consistent(task.dungeon)


def test_the_tools_return_what_they_made():
    def check(level):
        room, blade = level.room(1, 1, 2, 2), Blade()
        assert (room.left, room.top, room.right, room.bottom) == (1, 1, 2, 2)
        assert list(room) == level.free_points() == [(1, 1), (2, 1), (1, 2), (2, 2)]
        assert level.put(blade, (2, 1)) is blade
        assert level.put_player((1, 1)) is level.dungeon.player
        level.put(TrapTile(), (1, 2))
        assert level.free_points() == level.free_points(Area(0, 0, 4, 3)) == [(2, 2)]
        assert level.free_points([(0, 0), (1, 1)]) == []
        assert (level.width, level.height, level.depth) == (5, 4, 0)
        splits.append(level.split)

    splits = []
    Trial(drawing(check), split="validation").shows(f"#####\n#@{Blade.sign}##\n#^.##\n#####")
    assert splits[-1] == "validation"


def test_a_pasted_map_starts_at_the_top_left_and_the_edge_is_a_wall():
    task = Trial(drawing(lambda level: level.paste("@.^\n.#>")))
    task.press("ULDL").shows("..^##\n@#>##\n#####\n#####")


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (None, {(2, 1), (3, 1), (1, 2), (2, 2), (3, 2)}),
        (Area(0, 0, 2, 3), {(2, 1), (1, 2), (2, 2)}),
        ([(0, 0), (1, 1), (3, 1), (3, 2)], {(3, 1), (3, 2)}),
    ],
)
def test_a_piece_goes_on_any_free_point_of_those_given(where, expected):
    strokes = hall, lambda level: level.put(Guard(), where)
    env = make(drawing(*strokes, checks_split=True))
    assert {points(text, "g")[0] for text in maps_of(env)} == expected


@pytest.mark.parametrize(
    ("stroke", "message"),
    [
        (lambda level: level.room(1, 1, 5, 2), "not a rectangle.*x runs from 0 to 4.*0 to 3"),
        (lambda level: level.room(3, 1, 2, 1), "left=3, top=1, right=2, bottom=1 is not a"),
        (lambda level: level.wall(0, -1, 1, 0), "not a rectangle"),
        (lambda level: level.wall(1, 1, 2, 2), r"bury the piece on \(1, 1\)"),
        (lambda level: level.carve_maze(), "5x4 is too small for carve_maze"),
        (lambda level: level.paste("..."), r"paste\(\) replaces the whole level"),
        (lambda level: level.put(Guard), r"write Guard\(\)"),
        (lambda level: level.put("g"), "pass a piece"),
        (lambda level: level.put(Ninja()), "has a player already"),
        (lambda level: level.put_player(), "has a player already"),
        (lambda level: level.put(StairsTile()), "StairsTile .* add it to `pieces`"),
        (lambda level: level.put(Blade(), (0, 0)), r"Blade cannot go on \(0, 0\)"),
        (lambda level: level.put(Guard(), (1, 1)), "solid or taken"),
        (lambda level: level.put(Guard(), (5, 1)), r"\(5, 1\) is not a point"),
        (lambda level: level.put(Guard(), (-1, 1)), "is not a point"),
        (lambda level: level.put(Guard(), (1, 2, 3)), "is not a point"),
        (lambda level: level.put(Guard(), (1.5, 2)), "is not a point"),
        (lambda level: level.put(Guard(), []), "no free floor for Guard"),
        (lambda level: level.put(Guard(), Area(0, 0, 4, 0)), "no free floor for Guard"),
        (lambda level: [level.put(Blade()) for _ in range(6)], "for Blade in the level"),
        (lambda level: level.free_points([(9, 9)]), "is not a point"),
        (lambda level: level.put(Guard(), Area(1, 1, 9, 9)), "is not a point"),
        (lambda level: level.retry(), r"called level.retry\(\) in 1,000 of 1,000 tries"),
    ],
)
def test_a_misused_tool_says_what_to_do(stroke, message):
    with pytest.raises(SettingError, match=message):
        make(drawing(hall, stroke))


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (drawing(), r"put no player: call level.put_player\(\)"),
        (drawing(hall, lambda level: level.carve_maze(), height=5), r"call it before put\(\)"),
        (drawing(lambda level: level.paste("@.....")), "6x1 does not fit a level of 5x4"),
        (drawing(lambda level: level.paste("@?")), "line 1, column 2: unknown sign"),
        (drawing(hall, width=0), "0x4 cannot be drawn"),
        (drawing(hall, height=2049), "use from 1 to 2048"),
        (variant(Game, keywords=Yard.keywords), r"give it a method draw\(level\)"),
        (variant(keywords={"size": None}), "has no size: declare the keyword size, or override"),
        (variant(begin=lambda self, seed: None), r"must call super\(\).begin"),
    ],
)
def test_a_game_that_cannot_be_drawn_says_why(game, message):
    with pytest.raises(SettingError, match=message):
        make(game)


@pytest.mark.parametrize("width", [5, 6, 9, 24])
@pytest.mark.parametrize("height", [5, 6, 11, 30])
def test_a_maze_of_any_shape_is_connected_inside_its_walls(width, height):
    strokes = (lambda level: level.carve_maze()), (lambda level: level.put_player())
    for text in maps_of(make(drawing(*strokes, width=width, height=height)), 8):
        floor = points(text, ".@")
        assert [len(row) for row in text.split()] == [width] * height
        assert set(walk(text, floor[0])) == set(floor)
        assert all(0 < x < width - 1 and 0 < y < height - 1 for x, y in floor)


def test_a_maze_replaces_the_rooms_drawn_before_it():
    def draw(level):
        level.room(0, 0, 8, 8)
        level.carve_maze()
        level.put_player()

    assert Trial(drawing(draw, width=9, height=9)).env.to_text().split()[0] == "#" * 9


class Erased(MazeGame):
    """Whatever the maze's walls were, only an open room is left."""

    def draw(self, level):
        super().draw(level)
        level.room(1, 1, level.width - 2, level.height - 2)
        level.put(ExitTile(), level.free_points()[0])


class OwnSplits(Yard):
    checks_split = True

    def draw(self, level):
        level.room(1, 1, 5, 5)
        x, y = level.dice.choice(level.free_points())
        level.wall(x, y, x, y)
        if not level.in_split():
            level.retry()
        level.put_player(level.free_points()[0])


@pytest.mark.parametrize(
    ("game", "keywords"),
    [(Yard, {}), (OwnSplits, {}), (Erased, {"size": 7, "enemies": 0, "traps": 0, "items": 0})],
)
def test_the_splits_share_no_map(game, keywords):
    found = [maps_of(make(game, split=split, **keywords)) for split in SPLITS]
    assert len(set.union(*found)) == sum(map(len, found)) > 6


def test_a_new_draw_does_not_inherit_the_claim_to_check_its_split():
    assert (variant(MazeGame).checks_split, Erased.checks_split) == (True, False)


def test_a_map_that_rolls_no_dice_is_in_every_split():
    found = [maps_of(make(drawing(hall), split=split), 3) for split in SPLITS]
    assert found == [{"#####\n#@..#\n#...#\n#####"}] * 3


def test_too_few_maps_for_three_splits_are_an_error():
    game = drawing(hall, lambda level: level.put(Blade(), [(2, 1), (3, 1)]))
    with pytest.raises(SettingError, match=r"too few different maps.*roll the rest in begin"):
        [make(game, split=split) for split in SPLITS]


def test_a_retry_starts_from_solid_wall_with_new_rolls():
    def draw(level):
        assert level.dungeon.to_text() == "\n".join(["#" * 7] * 7)
        room = level.room(1, 1, 5, 5)
        level.put(Guard(), room)
        if level.put_player(room).x != 1:
            level.retry()

    env = make(drawing(draw, width=7, height=7))
    for seed in range(10):
        env.reset(seed=seed)
        assert (env.dungeon.player.x, len(env.dungeon.enemies)) == (1, 1)


def test_the_dice_roll_within_their_bounds():
    dice, cards = Trial(Yard).dungeon.dice, list(range(9))
    assert {dice.below(3) for _ in range(60)} == {0, 1, 2}
    assert {dice.between(2, 4) for _ in range(60)} == {2, 3, 4}
    assert {dice.choice(["a", "b"]) for _ in range(60)} == {"a", "b"}
    assert {dice.choice(range(2)) for _ in range(60)} == {0, 1}
    assert {(dice.chance(0), dice.chance(1)) for _ in range(60)} == {(False, True)}
    dice.shuffle(cards)
    assert cards != sorted(cards) == list(range(9))


def test_draw_refuses_a_combination_when_the_env_is_made():
    class Picky(Yard):
        keywords = {"gems": Keyword(1, low=1, high=99)}

        def draw(self, level):
            if self.rules["gems"] > level.width:
                raise SettingError("Use fewer gems.")
            super().draw(level)

    with pytest.raises(SettingError, match="Use fewer gems"):
        make(Picky, gems=8)


class Tower(Game):
    pieces = (Ninja, StairsTile, TrapTile)

    def map_size(self, depth):
        return 3 + depth, 1

    def largest_map(self):
        return 5, 1

    def draw(self, level):
        level.room(0, 0, level.width - 1, 0)
        level.put_player((0, 0))
        level.put(TrapTile(), (1, 0))
        level.put(StairsTile(), (2 + level.depth, 0))

    def play(self, action):
        super().play(action)
        if self.won and self.dungeon.depth < 2:
            self.next_level()
        elif self.won:
            self.win("The top.")


def test_the_same_player_climbs_each_level_and_only_the_win_pays():
    task = Trial(Tower)
    player, task.player.coins = task.player, 3
    task.press("RR").shows("@^.>")
    assert (task.player, player.coins, player.health) == (player, 3, 14)
    assert (task.over, task.paid) == (False, {"damage": -0.08})
    task.press("RRR").shows("@^..>")
    assert task.press("RRRR").paid == {"damage": -0.24, "win": 1}
    assert (task.info["outcome"], task.game.steps) == ("won", 9)


def test_a_text_level_replaces_only_the_first_level():
    Trial(Tower, "@>").press("R").shows("@^.>")


def test_later_levels_keep_to_their_split_and_to_one_player():
    def second_maps(split):
        env, found = make(Yard, split=split), set()
        for seed in range(30):
            env.reset(seed=seed)
            player = env.dungeon.player
            env.game.next_level()
            assert env.dungeon.creatures == [player]
            found.add(env.to_text())
        return found

    assert not second_maps("train") & (second_maps("test") | maps_of(make(Yard, split="test")))


@pytest.mark.parametrize("twin_of", TWINS.values(), ids=TWINS)
def test_a_copy_goes_on_to_the_same_levels(twin_of):
    env = Trial(Tower).press("RRRR").env
    twin = twin_of(env)
    assert twin.to_text() == tidy(".^@>")
    assert_same(rollout(env, 60), rollout(twin, 60))


def test_the_solver_refuses_an_episode_of_several_levels():
    with pytest.raises(SolverLimitError, match="Tower has several levels in an episode"):
        solve(Trial(Tower).env)
