"""What a task passes, assigns, declares and returns. test_build.py runs this on the other build."""

import functools
import inspect

import cloudpickle
import numpy as np
import pytest

from ninja_env import SettingError
from ninja_env.engine import DOWN, LEFT, RIGHT, Area, Dice, Dungeon, Enemy, FloorTile, Item, offset
from ninja_env.engine.events import Injured, Noted
from ninja_env.games.maze import Guard, MazeGame
from tasks.trials import Trial, Yard, after_each_turn, variant


class Gem(Item):
    name, sign = "gem", "*"


class Court(Yard):
    pieces, marks, score_names = (Gem, Guard), ("paint",), ("gems",)


@pytest.fixture
def task():
    return Trial(Court, "@.*#\n...g")


QUESTIONS = (
    "is_free is_vacant is_solid is_floor is_hazardous is_visible is_known creature_at loose_at"
)


@pytest.mark.parametrize("form", [tuple, list, np.array, lambda point: np.array(point, float)])
def test_a_point_and_its_cell_get_the_same_answer(task, form):
    dungeon = task.dungeon
    walks = dungeon.distances(form((0, 0)))
    questions = [getattr(dungeon, name) for name in QUESTIONS.split()]
    questions += [walks.steps, walks.direction, dungeon.grid.point, dungeon.grid.cell_at]
    questions += [
        lambda where: type(dungeon.get_tile(where)),
        lambda x: dungeon.has_mark(x, "paint"),
    ]
    dungeon.set_mark(form((1, 1)), "paint")
    for point in Area(0, 0, 3, 1):
        cell = task.cell(*point)
        for ask in questions:
            assert ask(form(point)) == ask(cell) == ask(np.int64(cell))
    assert (walks.steps(form((2, 1))), dungeon.has_mark((1, 1), "paint")) == (3, True)


def test_pieces_go_to_points(task):
    dungeon = task.dungeon
    dungeon.move(creature=task.player, cell=(1, 1))
    dungeon.shift(dungeon.find(Gem)[0], [0, 1])
    dungeon.place(Gem(), np.array([0, 0]))
    task.shows("*..#\n*@.g")


def test_a_level_takes_any_kind_of_position():
    def draw(self, level):
        level.room(np.int64(0), 0.0, 3, 0)
        level.put_player(np.array([1, 0]))
        level.put(Gem(), np.int64(level.dungeon.grid.cell_at((3, 0))))

    Trial(variant(Court, draw=draw, map_size=lambda self, depth: [4, np.int8(1)])).shows(".@.*")


def test_a_list_of_points_may_mix_their_forms():
    def draw(self, level):
        level.room(0, 0, 3, 0)
        level.put_player((True, 0))
        given = [(0, 0), (1, 0), [2, 0], (np.int64(3), 0.0)]
        assert (
            level.free_points(given) == level.free_points(iter(given)) == [(0, 0), (2, 0), (3, 0)]
        )
        for beyond in [(4, 0), (0, 1), (-1, 0), (2**64, 0), (0, 0, 0)]:
            with pytest.raises(SettingError, match="is not a point"):
                level.free_points([(0, 0), beyond])

    Trial(variant(Court, draw=draw, map_size=lambda self, depth: (4, 1))).shows(".@..")


def test_a_name_that_is_free_in_one_class_is_still_checked_in_another(task):
    task.game.health = task.game.x = 0.5
    for name in ("health", "x") * 2:
        with pytest.raises(SettingError, match=f"Player.{name}"):
            setattr(task.player, name, 0.5)


def test_a_maze_measures_from_a_point():
    game = Trial(MazeGame, "@..>").game
    assert game.steps_to_exit((1, 0)) == game.steps_to_exit(game.dungeon.grid.cell(1, 0)) == 2


@pytest.mark.parametrize("where", [(-1, 0), (5, 0), (0, 7), (10**30, 0), -9, 9999])
def test_all_beyond_the_map_is_wall(task, where):
    dungeon = task.dungeon
    assert (dungeon.is_solid(where), dungeon.is_free(where)) == (True, False)
    assert (dungeon.creature_at(where), dungeon.distances((0, 0)).steps(where)) == (None, -1)


def test_the_neighbour_of_a_point_is_a_point(task):
    grid = task.dungeon.grid
    assert (grid.neighbour((0, 0), LEFT), grid.neighbour((0, 0), DOWN)) == ((-1, 0), (0, 1))
    assert grid.neighbour(task.cell(0), np.int64(RIGHT)) == task.cell(1)


def test_an_area_holds_points_and_refuses_a_cell(task):
    area = Area(np.int64(0), 0, 1, 1)
    assert ([1, 1] in area, (2, 1) in area, task.player.position in area) == (True, False, True)
    with pytest.raises(SettingError, match=r"not a point \(x, y\)"):
        task.player.cell in area  # noqa: B015


def test_what_has_one_clear_meaning_is_accepted(task):
    player, game = task.player, task.game
    player.max_health, player.health, player.attack_power = np.int64(9), 4.0, True
    player.heal(np.int32(2))
    player.suffer(Injured(player, player, np.uint8(1)))
    game.scores["gems"] += np.int64(2)
    game.earn("win", np.float32(0.5))
    game.flag = task.dungeon.flag = 1
    figures = [player.health, player.max_health, player.attack_power, game.scores["gems"]]
    assert (figures, set(map(type, figures))) == ([5, 9, 1, 2], {int})
    assert (task.paid["win"], game.flag, task.dungeon.flag) == (0.5, 1, 1)


def test_a_class_may_state_its_figures_in_any_clear_form():
    class Figures:
        base_health = np.int64(3)

    class Troll(Figures, Enemy):
        name, sign, base_attack, speed = "troll", "t", 2.0, np.float32(1)

        def damage_to(self, other):
            return np.int64(0)

        def direction_to(self, target):
            return np.int64(LEFT)

    class Lava(FloorTile):
        name, sign, hazardous = "lava", "l", 1

    task = Trial(variant(pieces=(Troll, Lava)), "@.tl").press("..")
    task.shows("@t.l")
    (troll,) = task.dungeon.enemies
    assert (troll.health, troll.attack_power, task.dungeon.is_hazardous((3, 0))) == (3, 2, True)


def test_a_subclass_of_our_game_is_checked_too():
    game = variant(MazeGame, play=lambda self, action: MazeGame.play(self, np.int64(RIGHT)))
    Trial(game, "@..>").press("L").shows(".@.>")


@pytest.mark.parametrize(
    "size", [staticmethod(lambda depth: [5, 6]), functools.cache(lambda *_: [5, 6])]
)
def test_a_decorated_override_is_checked_too(size):
    assert Trial(variant(map_size=size)).dungeon.height == 6


def test_an_enemy_takes_a_new_speed_in_play(task):
    task.dungeon.enemies[0].speed = np.int64(2)
    assert task.dungeon.enemies[0].interval == 500


def test_a_checked_class_travels_by_value():
    game = cloudpickle.loads(cloudpickle.dumps(variant(map_size=lambda self, depth: [5, 6.0])))
    dungeon = Trial(game).dungeon
    assert (dungeon.width, dungeon.height) == (5, 6)


def test_a_checked_method_keeps_its_signature_and_docstring():
    assert list(inspect.signature(Dungeon.set_mark).parameters) == ["self", "cell", "name", "on"]
    assert Dungeon.set_mark.__doc__.startswith("Set or clear")


MISTAKES = {
    "player.health = 0.5": r"Player\.health: 0\.5 is not a whole number",
    "player.defence = '1'": "'1' is not a whole number",
    "player.x += 1": r"Player\.x cannot be assigned: call dungeon\.move",
    "player.cell = 9": r"dungeon\.move",
    "player.position = (1, 1)": r"dungeon\.move",
    "player.alive = False": "it is worked out",
    "player.attack = 3": "it is a method",
    "player.update = lambda: None": "override it in a subclass",
    "player.base_health = 9": "assign health",
    "player.intent = 'up'": "'up' is not a direction",
    "player.step((0, 1))": r"Player\.step\(\(0, 1\)\): .* use UP, DOWN",
    "player.step(7)": "7 is not a direction",
    "player.spend(2**70)": "too large",
    "player.rank = 2": "the engine keeps it",
    "Area(0, 0, 1, 1).kind = 'vault'": "no such attribute",
    "offset((1, 0))": "is not a direction",
    "guard.step_toward((0, 0))": "use a Creature",
    "gem.hazardous = True": "state it in the class",
    "game.steps = 0": "use another name",
    "game.step = 0": "it is a method",
    "game.won = True": r"win\(\) or lose\(\)",
    "game.win = True": "it is a method",
    "game.rewards = {}": "state it in the class",
    "game.win(1)": "1 is of type int: use a str",
    "game.earn('win', '2')": "'2' is not a number",
    "game.scores['gems'] += 0.5": "0.5 is not a whole number",
    "game.status().score = 1.5": r"Status\.score: 1\.5 is not",
    "game.status().title = 'x'": "no such attribute",
    "Noted(3)": r"Noted\(3, None\): 3 is of type int",
    "Area(0.5, 0, 1, 1)": "not a whole number",
    "dungeon.emit('Hello')": "use an Event",
    "dungeon.place(type(gem), (1, 0))": r"write Gem\(\)",
    "dungeon.is_free(player)": r"not a point \(x, y\)",
    "dungeon.is_free((0.5, 0))": r"not a point \(x, y\)",
    "dungeon.dice.shuffle((1, 2))": "use a list",
    "dungeon.dice.below(0)": "use a limit of 1 or more",
    "dungeon.dice.between(5, 1)": "give the lower number first",
    "dungeon.dice.between(-2**62, 2**62)": "less than 2",
}


@pytest.mark.parametrize("line", MISTAKES)
def test_the_rest_is_refused_in_our_own_words(task, line):
    dungeon = task.dungeon
    names = {
        "offset": offset,
        "Noted": Noted,
        "Area": Area,
        "game": task.game,
        "dungeon": dungeon,
        "player": task.player,
    }
    with pytest.raises(SettingError, match=MISTAKES[line]):
        exec(line, {**names, "guard": dungeon.enemies[0], "gem": dungeon.find(Gem)[0]})


@pytest.mark.parametrize(
    ("base", "members", "message"),
    [
        (Enemy, {"base_attack": 1.5}, r"Variant\.base_attack: 1\.5 is not a whole number"),
        (Enemy, {"speed": "fast"}, "'fast' is not a number"),
        (Enemy, {"health": 9}, "set base_attack or base_defence or base_health in the class"),
        (FloorTile, {"solid": "no"}, "use True or False"),
        (FloorTile, {"sign": 7}, "use a str"),
        (Yard, {"steps": 0}, r"Variant\.steps is the engine's"),
        (Yard, {"tick_ms": 0.1}, "not a whole number"),
    ],
)
def test_a_class_is_refused_when_it_is_made(base, members, message):
    with pytest.raises(SettingError, match=message):
        variant(base, **members)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        (variant(play=lambda self, action: 1.0), r"Variant\.play: It gave 1\.0.*earn\(term\)"),
        (variant(play=lambda self, action: action and None), r"It gave 0"),
        (variant(map_size=lambda self, depth: 7), r"use a tuple \(int, int\)"),
        (variant(enemy_turn_ms=property(lambda self: 0.5)), "not a whole number"),
    ],
)
def test_a_wrong_result_is_refused(game, message):
    with pytest.raises(SettingError, match=message):
        Trial(game).press("U")


def test_large_rolls_are_in_range_and_the_same_on_both_builds():
    dice = Dice(np.int64(1))
    rolls = [dice.between(0, 10**10) for _ in range(500)]
    assert 0 <= min(rolls) < 10**9 < 9 * 10**9 < max(rolls) <= 10**10
    assert rolls[0] == 0x910A2DEC89025CC1 * (10**10 + 1) >> 64  # SplitMix64's first word for 1


def test_a_flag_on_the_dungeon_is_part_of_a_snapshot():
    task = Trial(after_each_turn(lambda game: setattr(game.dungeon, "flag", game.steps)))
    before = task.press(".").env.snapshot()
    task.press("..").env.restore(before)
    assert task.dungeon.flag == 0
