"""Sokoban's rules, its generator, its planner and its files."""

from pathlib import Path

import pytest

from ninja_agents.baselines import sokoban
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import value_map
from ninja_env import SettingError
from ninja_env.engine import RIGHT, SPLITS, LevelPool, Rules
from ninja_env.envs import level_names
from ninja_env.envs.levels import reading
from ninja_env.episodes import Replay
from ninja_env.games.skills import SokobanGame
from skills import finish, make

ID = "Ninja/Sokoban-v0"
BOXOBAN = "; 0\n#####\n#@$.#\n#####\n\n; 1\n######\n#@$.*#\n######\n"
TIDY = ["#####\n#@$.#\n#####\n", "######\n#@$.*#\n######\n"]
COLLECTION = """\
Title: Two puzzles for $2 #1
##########

# A ragged one #
  ####
###  #
# $$ ####
# +.    #
#########
Author: nobody
----------

'Second'
######
#.$_@#
######
"""


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("before", "pushes", "after", "placed"),
    [
        ("@$--.", 1, "-@$-.", 0),
        (".@$#", 1, ".@$#", 0),
        (".@$", 1, ".@$", 0),
        ("@$$..", 1, "@$$..", 0),
        ("@$.-$.", 1, "-@*-$.", 1),
        ("@$.-$.", 2, "--+$$.", 0),
        ("+*-$", 1, ".+$$", -1),
    ],
)
def test_a_box_slides_onto_a_free_cell(before, pushes, after, placed):
    env = make("Sokoban", level=before)
    env.reset(seed=0)
    for _ in range(pushes):
        *_, terminated, _, info = env.step(RIGHT)
    assert (env.to_text(), terminated, info["boxes_placed"]) == (after, False, after.count("*"))
    assert env.reward_totals["box"] == pytest.approx(0.1 * placed)


@pytest.mark.parametrize("level", ["@$.", "@$.*", "@$.#$"])
def test_covering_the_last_target_wins(level):
    env = make("Sokoban", level=level)
    env.reset(seed=0)
    _, reward, terminated, _, info = env.step(RIGHT)
    assert (reward, terminated, info["outcome"]) == (pytest.approx(1.09), True, "won")


@pytest.mark.parametrize(
    ("size", "boxes", "seeds"), [(6, 1, 10), (6, 2, 10), (7, 3, 10), (8, 2, 20), (10, 4, 3)]
)
def test_every_level_is_won_in_time_and_starts_with_no_box_placed(size, boxes, seeds):
    env = make("Sokoban", size=size, boxes=boxes)
    for seed in range(seeds):
        assert env.reset(seed=seed)[1]["boxes_placed"] == 0
        assert env.to_text().count("$") == boxes
        *_, terminated, truncated, info = finish(env)[-1]
        assert (terminated, truncated, info["boxes_placed"]) == (True, False, boxes)


def test_no_room_is_in_two_splits_whatever_stands_in_it():
    def rooms(split, boxes):
        env = make("Sokoban", size=6, boxes=boxes, split=split, view="full")
        return {env.reset(seed=seed)[0]["grid"][0].tobytes() for seed in range(100)}

    each = [rooms(split, 1) | rooms(split, 2) for split in SPLITS]
    assert min(map(len, each)) > 60
    assert len(set.union(*each)) == sum(map(len, each))


def test_the_most_crowded_levels_use_few_of_the_engines_tries():
    class Counted(SokobanGame):
        checks_split = True

        def draw(self, level):
            drawings.append(level)
            super().draw(level)

    drawings = []
    game = Counted(Rules(Counted, {"size": 10, "boxes": 6}), LevelPool())
    for seed in range(5):
        game.reset(seed)
    assert len(drawings) < 25


def test_too_many_boxes_for_the_size_are_refused():
    with pytest.raises(SettingError, match=r"boxes=3: .* 1 to 2"):
        make("Sokoban", size=6, boxes=3)


def test_the_planner_searches_a_hopeless_level_only_once(monkeypatch):
    searches, solve = [], sokoban._Search.solve
    monkeypatch.setattr(sokoban._Search, "solve", lambda *given: searches.append(solve(*given)))
    (row,) = evaluate("planner", ID, seeds=[0], settings={"level": "$@-."}).rows
    assert (row.outcome, row.steps, searches) == ("timeout", 20, [{}])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "  \n"])
def test_a_file_holds_many_levels(encoding, ending):
    Path("000.txt").write_bytes(BOXOBAN.replace("\n", ending).encode(encoding))
    env = make("Sokoban", level_set="000.txt")
    assert env.settings["level_set"] == TIDY
    assert make("Sokoban", **env.settings).settings == env.settings
    assert (env.reset(seed=3)[1]["level"], env.level) == (1, TIDY[1])


def test_a_folder_of_collections_is_evaluated_by_level_and_replayed():
    Path("levels").mkdir()
    Path("levels/a.txt").write_text(BOXOBAN)
    Path("levels/b.xsb").write_text(COLLECTION)
    assert make("Sokoban", level_set="levels").settings["level_set"][2:] == [
        "--####---\n###--#---\n#-$$-####\n#-+.----#\n#########\n",
        "######\n#.$-@#\n######\n",
    ]
    names = ["a.txt, line 2", "a.txt, line 7", "b.xsb, line 5", "b.xsb, line 14"]
    assert level_names("levels", SokobanGame) == names
    results = evaluate("planner", ID, seeds=range(4), settings={"level_set": "levels"})
    assert [level.name for level in results.summary.levels] == names
    assert [row.won for row in results.rows] == [True, True, False, True]
    replay = Replay.record(ID, {"level_set": "levels"}, 3, results.rows[3].actions)
    assert replay.verify().outcome == "won"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("#@$  #", "line 7: the map has no target"),
        ("#@$..#", r"line 7: the map has fewer boxes \(1\) than targets \(2\)"),
        ("#+ $.#", r"line 7: the map has fewer boxes \(1\) than targets \(2\)"),
        ("#@  *#", "line 7: the map is solved already"),
        ("#@$.x#", "line 8, column 5: unknown sign 'x'.* . target, .* \\* box on target"),
        ("#pb. #", "line 8: 'p' is one of the letters .* legend={'p': '@', 'P': '\\+'"),
        ("#@$$+#", "line 8, column 5: a second player"),
        ("# $. #", "line 7, column 1: the map that starts here has no player"),
    ],
)
def test_a_bad_level_is_named_by_its_line(row, message):
    Path("bad.xsb").write_text(BOXOBAN.replace("#@$.*#", row))
    with pytest.raises(SettingError, match=f"bad.xsb, {message}"):
        make("Sokoban", level_set="bad.xsb")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5#\n#@$.#\n5#", "line 5: 5# is a run length"),
        ("5#|#@$.#|5#", "line 5: 5# is a run length"),
        ("7#\n#@2-$.#\n7#", "line 5: 7# is a run length"),
        ("#####\n#@$.#\n2#2-#\n#####", "line 7: 2# is a run length"),
        (" #x###\n #@$.#\n #####", "line 5, column 3: unknown sign 'x'"),
        ("-#####\n-#@$.#\n-#x###", "line 7, column 3: unknown sign 'x'"),
    ],
)
def test_a_row_that_cannot_be_read_is_never_skipped(text, message):
    with pytest.raises(SettingError, match=message):
        make("Sokoban", level_set=f"{TIDY[0]}\n{text}\n")


@pytest.mark.parametrize(
    "between",
    [
        "-----",
        "Level #2\n-------",
        "***\nTwo\n...",
        "## Level 2",
        "# Two",
        "\n#2",
        "; #2 a",
        "\n2\n* * *\n",
    ],
)
def test_no_title_or_dividing_line_joins_a_map(between):
    text = f"{TIDY[0]}{between}\n{TIDY[1]}"
    assert make("Sokoban", level_set=text).settings["level_set"] == TIDY


@pytest.mark.parametrize(
    ("title", "level"), [("", "-----\n#####\n#@$.#\n"), ("Open\n", "-----\n-@$.-\n-----\n")]
)
def test_a_row_of_floor_stays_in_its_map(title, level):
    assert make("Sokoban", level=title + level).settings["level"] == level


def test_the_advised_legend_reads_a_file_with_letters():
    legend = {"p": "@", "P": "+", "b": "$", "B": "*"}
    env = make("Sokoban", level="######\n#Bpb.#\n######\n", legend=legend)
    assert env.settings["level"].split()[1] == "#*@$.#"


def test_the_map_of_values_shows_the_targets_and_not_the_floor():
    env = make("Sokoban", level="@-$-.")
    env.reset(seed=0)
    assert [sign for sign in value_map(env).to_text() if sign in "@$.-"] == ["@", "$", "."]


def test_one_level_may_have_a_title_but_not_a_second_level(monkeypatch):
    assert make("Sokoban", level=f"; 0\n{TIDY[0]}Title: one\n").settings["level"] == TIDY[0]
    with pytest.raises(SettingError, match="has several levels: pass it as level_set"):
        make("Sokoban", level=BOXOBAN)
    monkeypatch.setattr(reading, "MAX_LEVELS", 3)
    with pytest.raises(SettingError, match="more than 3 levels"):
        make("Sokoban", level_set=[BOXOBAN, BOXOBAN])
