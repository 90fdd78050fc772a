"""What a game's class declares: its tables, keywords, stats and marks."""

from collections.abc import Mapping

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents.solver import solve
from ninja_env import SettingError, register_game
from ninja_env.cli import main
from ninja_env.engine import ExitTile, FloorTile, Game, Keyword
from ninja_env.episodes import Replay
from ninja_env.games.maze import Guard, MazeGame, Ninja
from ninja_env.games.skills.sokoban import Box, SokobanGame
from tasks.trials import TASK, TWINS, Trial, Yard, make, variant
from trajectories import assert_same, rollout

TABLES = [
    name for name, value in vars(Game).items() if isinstance(value, Mapping) and name[0] != "_"
]


class Stain(FloorTile):
    name, sign = "stain", "s"


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("game", [Game, MazeGame, Yard, variant(MazeGame, rewards={"tip": 1})])
def test_a_table_is_read_only(game, table):
    with pytest.raises(TypeError, match="does not support item assignment"):
        getattr(game, table)["more"] = None


def test_a_subclass_never_changes_the_maze():
    def maze():
        task = Trial("Ninja/Maze-v0")
        tables = [dict(getattr(MazeGame, table)) for table in TABLES]
        return tables, task.env.settings, task.env.layout, rollout(task.env, 30)

    before, weights = maze(), {"win": 9, "tip": 1}
    game = variant(
        MazeGame,
        rewards=weights,
        keywords={"luck": Keyword(False)},
        controls={"w": "up"},
        baselines={"planner": None},
        score_names=("tips",),
        marks=("paint",),
        pieces=(ExitTile, Ninja),
    )
    weights["win"] = 0
    assert Trial(game).press("R").env.settings["rewards"]["win"] == 9
    assert_same(before, maze())


def test_dicts_and_scores_add_up_and_other_lists_replace():
    base = variant(rewards={"a": 1, "b": 2}, score_names=["x"], marks=["m"], pieces=[Guard])
    game = variant(base, rewards={"a": None, "c": 3}, score_names=["y"], marks=["n"], pieces=[])
    assert dict(game.rewards) == {**Game.rewards, "b": 2, "c": 3}
    assert game.score_names == ("x", "y")
    assert make(game).layout.planes == ("wall", "player", "n")


@pytest.mark.parametrize("table", TABLES)
def test_every_dict_adds_to_that_of_the_base(table):
    entry = Keyword(False)
    base = variant(**{table: {"a": entry, "b": entry}})
    game = variant(base, **{table: {"a": None, "c": entry}})
    assert getattr(game, table) == {**getattr(Yard, table), "b": entry, "c": entry}


def test_a_new_text_sign_is_read_beside_the_inherited_ones():
    pieces, signs = (*SokobanGame.pieces, Stain), {"&": (Stain, Box)}
    env = make(variant(SokobanGame, pieces=pieces, text_signs=signs), level="+$-*&")
    env.reset(seed=0)
    assert env.level == "+$-*&\n"


def test_the_defaults_are_those_of_the_guide():
    game = variant(Game, draw=Yard.draw, keywords=Yard.keywords)
    env = gym.make(make(game).preset.id)
    layout = env.unwrapped.layout
    assert (game.title, game.aim) == ("Variant", "")
    assert list(Game.keywords) == ["level", "level_set", "legend", "scatter"]
    assert (layout.actions, layout.stats) == (("up", "down", "left", "right"), ("health",))
    assert (layout.planes, layout.view, env.spec.max_episode_steps) == (("wall", "player"), 9, 200)


def test_a_subclass_is_titled_by_its_own_name_unless_a_base_chose_a_title():
    assert variant(MazeGame).title == MazeGame.title
    assert variant(Yard).title == "Variant"


def test_an_episode_has_its_own_aim():
    task = Trial(variant(aim="Wander."))
    task.game.aim = "Go left."
    assert [twin_of(task.env).game.aim for twin_of in (TWINS["snapshot"], TWINS["deepcopy"])] == [
        "Go left."
    ] * 2
    assert type(task.game).aim == "Wander."


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"rules": {}}, "rules is the engine's: declare keywords"),
        ({"scores": ["a"]}, "scores is the engine's: declare score_names"),
        ({"rewards": ["a"]}, "use a dict"),
        ({"rewards": {"a": "much"}}, r"rewards\['a'\]"),
        ({"actions": "wait"}, "use a list of different names"),
        ({"actions": ("up", "up")}, "use a list of different names"),
        ({"actions": ()}, "at least one action"),
        ({"report": lambda self, sheet: None}, "at least one stat"),
        ({"score_names": ("seed",)}, "'seed' is taken"),
        ({"marks": ("wall",)}, "name of its own"),
        ({"marks": [f"m{n}" for n in range(59)]}, "use at most 60"),
        ({"keywords": {"gems": 3}}, "use a Keyword"),
        ({"keywords": {"view": Keyword(False)}}, "'view' is taken"),
        ({"keywords": {"level": Keyword(1, 1, 9)}}, "'level' is a text map"),
        ({"keywords": {"gems": Keyword(3)}}, "gems has no range"),
        ({"keywords": {"gems": Keyword(0, 1, 5)}}, "gems=0"),
        ({"keywords": {"gems": Keyword(1, choices=[1, 2])}}, "list words"),
        ({"keywords": {"sight": Keyword(65, 1, 99)}}, "sight=65"),
        ({"baselines": {"mine": 3}}, "use a function of game"),
    ],
)
def test_a_bad_declaration_is_named(members, message):
    with pytest.raises(SettingError, match=message):
        make(variant(**members))


class Tuned(Yard):
    keywords = {
        "count": Keyword(8, low=5, high=64),
        "share": Keyword(0.1, low=0, high=1),
        "dark": Keyword(False),
        "mode": Keyword("easy", choices=["easy", "hard"]),
        "limit": Keyword(None, low=1, high=9),
        "spare": Keyword(3, low=1, high=9, optional=True),
    }


CHANGED = {"count": 64, "share": 1.0, "dark": True, "mode": "hard", "limit": 9, "spare": None}


def values(env):
    return {name: env.game.rules[name] for name in CHANGED}


def test_keywords_reach_the_rules_from_make_and_from_the_next_reset_after_configure():
    task = Trial(Tuned)
    task.env.configure(**CHANGED)
    assert list(values(task.env).values()) == [8, 0.1, False, "easy", None, 3]
    task.env.reset()
    assert_same(values(task.env), CHANGED)
    assert_same(values(make(Tuned, **{**CHANGED, "count": np.int64(64), "share": 1})), CHANGED)


def test_keywords_go_from_the_command_line_through_a_replay():
    register_game(TASK, Tuned, max_episode_steps=2)
    words = ["count=64", "share=1", "dark=True", "mode=hard", "limit=9", "spare=None"]
    options = ["--env", TASK, "--seeds=0:1", "--out=out", "--replays"]
    assert main(["evaluate", "random", *options, *[f"--set={word}" for word in words]]) == 0
    replay = Replay.load("out/replays/1-random-seed-0.json")
    assert_same({name: replay.setup.settings[name] for name in CHANGED}, CHANGED)
    assert replay.verify().steps == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("count", value) for value in (4, 65, 8.5, "8", True, None)],
        *[("share", value) for value in (-0.1, 1.1, float("nan"), "half", None)],
        *[("dark", value) for value in (1, "yes", None)],
        *[("mode", value) for value in ("harder", 0, None)],
        ("limit", 0),
        ("spare", 10),
    ],
)
def test_a_value_out_of_range_is_named(name, value):
    with pytest.raises(SettingError, match=name):
        make(Tuned, **{name: value})


def test_a_keyword_can_depend_on_an_earlier_one():
    class WithinSize(Keyword):
        def check(self, name, value, earlier):
            return Keyword(1, 1, earlier["size"]).check(name, value, earlier)

    game = variant(keywords={"gems": WithinSize(1)})
    assert make(game, size=9, gems=9).settings["gems"] == 9
    with pytest.raises(SettingError, match="gems=9"):
        make(game, gems=9)


def test_a_text_level_refuses_only_the_keywords_that_it_replaces():
    assert make(Tuned, level="@.", count=9).settings["count"] == 9
    for game, name in (Tuned, "size"), (variant(Tuned, level_replaces=["count"]), "count"):
        with pytest.raises(SettingError, match=f"{name}=9 has no effect on a drawn level"):
            make(game, level="@.", **{name: 9})


def test_stats_are_named_in_order_and_scaled_by_their_ranges():
    def report(self, sheet):
        Yard.report(self, sheet)
        sheet.put("keys", 3, low=0, high=4)
        sheet.put("debt", -2, -8, 1)
        sheet.put("flag", False)
        sheet.put("rounded", 0.1 * 3 / 0.3)
        sheet.put_clipped("gold", 7)

    task = Trial(variant(report=report))
    assert task.env.layout.stats == ("health", "keys", "debt", "flag", "rounded", "gold")
    assert task.observation["stats"].tolist() == [1, 0.75, -0.25, 0, 1, 1]
    assert list(task.game.stats().values()) == [1, 0.75, -0.25, 0, 1, 1]


class Painter(Yard):
    """Waiting paints a cell or wipes it, and a painted map wins."""

    marks = ("paint",)

    def play(self, action):
        super().play(action)
        dungeon = self.dungeon
        if self.actions[action] == "wait":
            here = dungeon.player.cell
            dungeon.set_mark(here, "paint", not dungeon.has_mark(here, "paint"))
        cells = [dungeon.grid.cell_at((x, 0)) for x in range(dungeon.width)]
        if all(dungeon.has_mark(cell, "paint") for cell in cells):
            self.win()


def test_an_own_mark_is_set_and_cleared_on_its_plane():
    task = Trial(Painter, "@..")
    assert task.press(".R.").plane("paint") == [(0, 0), (1, 0)]
    assert task.press(".").plane("paint") == [(0, 0)]
    task.shows(".@.")
    assert not task.env.reset()[0]["grid"][-1].any()


def test_the_last_of_sixty_planes_works():
    task = Trial(variant(Painter, marks=[*[f"m{n}" for n in range(57)], "paint"]), "@.")
    assert (len(task.env.layout.planes), task.press(".").plane("paint")) == (60, [(0, 0)])


def test_an_own_mark_shows_in_pixels_on_its_cell_alone():
    level = "\n".join(["@....", *["....."] * 4])
    marked, bare = (Trial(Painter, level, obs_mode="pixels").press(keys) for keys in (".R", "R"))
    changed = np.argwhere(marked.observation != bare.observation)[:, :2]
    assert set((changed // 8).ravel()) == {0}


def test_fog_hides_an_own_mark_until_it_is_seen():
    task = Trial(variant(Painter, keywords={"sight": Keyword(2, 1, 9)}), "@.....")
    task.dungeon.set_mark(task.cell(4), "paint")
    assert task.press("U").plane("paint") == []
    assert task.press("RR").plane("paint") == [(4, 0)]
    task.press("LL").dungeon.set_mark(task.cell(4), "paint", False)
    remembered = task.plane("paint")
    assert task.press("U").plane("paint") == remembered
    assert task.press("RR").plane("paint") == []


def test_the_solver_tells_states_apart_by_own_marks():
    solution = solve(Trial(Painter, "@..").env)
    assert (solution.win_probability, solution.expected_steps) == pytest.approx((1, 5))


@pytest.mark.parametrize("name", ["ink", "visited"])
def test_only_an_own_mark_can_be_set(name):
    task = Trial(variant(marks=["visited"]), "@.")
    with pytest.raises(SettingError, match="not one of this game's own marks"):
        task.dungeon.set_mark(task.cell(0), name)


def test_the_engine_fills_in_its_own_marks():
    marks = ("visited", "visited_twice", "visited_last_2", "wounded")
    task = Trial(variant(pieces=(Ninja, Guard), marks=marks), "@...#g").press("RRL")
    assert task.plane("visited") == [(0, 0), (1, 0), (2, 0)]
    assert task.plane("visited_twice") == [(1, 0)]
    assert (0, 0) not in task.plane("visited_last_2") != []
    assert Trial(type(task.game), "@g").press("R").plane("wounded") == [(1, 0)]


@pytest.mark.parametrize("value", [np.float32(0.5), np.float64(0.5), np.int64(1), np.True_])
def test_a_stat_or_a_count_can_be_a_numpy_number(value):
    game = variant(
        report=lambda self, sheet: sheet.put("value", value),
        play=lambda self, action: self.earn("win", value),
    )
    task = Trial(game).press(".")
    assert (task.observation["stats"].tolist(), task.paid) == ([value], {"win": value})


def test_agents_are_ranked_by_their_wins_unless_a_game_names_a_score():
    assert (Yard.measure, Yard.lower_is_better) == ("win_rate", False)
    miner = variant(variant(score_names=["gems"]), measure="gems")
    assert (miner.measure, miner.lower_is_better) == ("gems", False)


@pytest.mark.parametrize("measure", ["gem", "steps", ""])
def test_a_measure_must_be_the_win_rate_or_a_score(measure):
    with pytest.raises(SettingError, match=r"Variant\.measure=.*: use one of win_rate, gems\."):
        variant(score_names=["gems"], measure=measure)


def test_no_score_can_be_called_win_rate():
    with pytest.raises(SettingError, match="'win_rate' is taken"):
        variant(score_names=["win_rate"])


@pytest.mark.parametrize("members", [{}, {"measure": "win_rate"}])
def test_a_lower_win_rate_is_never_better(members):
    with pytest.raises(SettingError, match=r"Variant\.lower_is_better is for a score"):
        variant(score_names=["falls"], lower_is_better=True, **members)


def test_a_direction_is_inherited_only_with_its_measure():
    base = variant(score_names=["falls", "gems"], measure="falls", lower_is_better=True)
    games = [variant(base), variant(base, measure="gems"), variant(base, measure="win_rate"), base]
    assert [game.lower_is_better for game in games] == [True, False, False, True]
