"""Maps from elsewhere: rows, arrays, tables, Moving AI's files, and ``legend``."""

import io
import re
import textwrap
import tracemalloc
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from maps import KEYS, points, walk
from ninja_env import SettingError
from ninja_env.engine import MAX_SIDE
from ninja_env.envs import NinjaEnv
from ninja_env.envs.levels.reading import LevelReader
from ninja_env.games.maze import MazeGame
from processes import TESTS
from trajectories import MAZE_IDS, applicable, assert_same, rollout

LAKE = ["SFFF", "FFHF", "HFFG"]
LAKE_LEGEND = {"S": "@", "F": ".", "H": "^", "G": ">"}
TABLE = np.array([[0, 0, 1], [1, 0, 1], [1, 0, 0]])
BARE = {"scatter": True, "enemies": 0, "traps": 0, "items": 0}
COURSE = "#######\n#A  # #\n### # #\n#     B\n#######\n"
COURSE_LEGEND = {"A": "@", "B": ">", " ": "."}
PACMAN = "%%%%%%%\n%P  % %\n% %   %\n%G% %.%\n%%%%%%%\n"
PACMAN_LEGEND = {"%": "#", "P": "@", ".": ">", " ": ".", "G": "g"}
MOVING_AI = "type octile\nheight 4\nwidth 6\nmap\n@@@@@@\n@..T.@\n@....@\n@@@@@@\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(name, text):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


def rows_of(level, **keywords):
    """The map as it was read, before anything is scattered."""
    return NinjaEnv(level=level, **keywords).settings["level"].split()


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_frozen_lake_has_two_traps_and_its_edge_is_wall(env_id):
    env = gym.make(env_id, level=LAKE, legend=LAKE_LEGEND).unwrapped
    env.reset(seed=0)
    for key in "UL":
        env.step(KEYS[key])
    assert env.to_text() == "@...\n..^.\n^..>"


@pytest.mark.parametrize(
    "level",
    [
        tuple(LAKE),
        "\n".join(LAKE),
        [row + "\r\n" for row in LAKE],
        [list(row) for row in LAKE],
        np.array(LAKE),
        np.asarray(LAKE, dtype="c"),
    ],
    ids=["tuple", "text", "readlines", "lists of signs", "array of rows", "FrozenLake's desc"],
)
def test_rows_come_in_many_forms(level):
    assert rows_of(level, legend=LAKE_LEGEND) == ["@...", "..^.", "^..>"]


def test_one_line_of_the_legends_signs_is_a_map():
    assert rows_of("SFG", legend=LAKE_LEGEND) == ["@.>"]


@pytest.mark.parametrize(
    "level",
    [TABLE, TABLE.tolist(), list(TABLE), TABLE.astype(bool), TABLE.astype(np.float32), TABLE.T.T],
    ids=["array", "lists", "list of arrays", "booleans", "floats", "view"],
)
def test_a_table_has_0_for_floor_and_1_for_wall(level):
    assert rows_of(level, **BARE) == ["..#", "#.#", "#.."]


def saved_by_numpy(**options):
    text = io.StringIO()
    np.savetxt(text, TABLE, **options)
    return text.getvalue()


CSV_FILES = {
    "commas": "0,0,1\n1,0,1\n1,0,0\n",
    "semicolons": "0;0;1\n1;0;1\n1;0;0\n",
    "tabs": "0\t0\t1\n1\t0\t1\n1\t0\t0",
    "spaces after commas": "0, 0, 1 \n1, 0, 1\t\n1, 0, 0\n",
    "quoted": '"0","0","1"\n"1","0","1"\n"1","0","0"\n',
    "Excel": "\ufeff0,0,1\r\n1,0,1\r\n1,0,0\r\n",
    "UTF-16": "0\t0\t1\r\n1\t0\t1\r\n1\t0\t0\r\n".encode("utf-16"),
    "empty cells round it": ",,,\n0,0,1,\n1,0,1,\n1,0,0,\n,,,\n",
    "doubled line ends": "0,0,1\r\r\n1,0,1\r\r\n1,0,0\r\r\n",
    "a line of spaces": "0,0,1\n  \n1,0,1\n1,0,0\n",
    "booleans": "FALSE,FALSE,TRUE\nTRUE,FALSE,TRUE\nTRUE,FALSE,FALSE\n",
    "savetxt": saved_by_numpy(),
    "savetxt with commas": saved_by_numpy(delimiter=","),
    "no delimiter": "001\n101\n100\n",
}


@pytest.mark.parametrize("text", CSV_FILES.values(), ids=CSV_FILES)
def test_a_csv_gives_the_same_episodes_as_the_array(text):
    ours, theirs = (NinjaEnv(level=level, **BARE) for level in (saved("maze.csv", text), TABLE))
    assert_same(ours.reset(seed=1), theirs.reset(seed=1))
    assert_same(rollout(ours, 20), rollout(theirs, 20))


def test_a_table_without_scatter_says_what_it_lacks():
    for level in TABLE, saved("maze.csv", CSV_FILES["commas"]):
        with pytest.raises(SettingError, match=r"has no player or exit\..*scatter=True"):
            NinjaEnv(level=level)


def test_a_legend_can_invert_a_table_and_name_other_values():
    legend = {0: "#", "1": ".", np.int64(2): "@", -1.0: ">", "hole": "^"}
    assert rows_of([[2, 1, 0], [0, 1, -1]], legend=legend) == ["@.#", "#.>"]
    assert rows_of(saved("a.csv", "2;hole;g\n0;1;-1"), legend=legend) == ["@^g", "#.>"]


def test_the_empty_cells_of_a_spreadsheet_are_spaces():
    sheet = saved("a.CSV", "A,,X\n,,\nX,,B\n,,\n")
    assert rows_of(sheet, legend={**COURSE_LEGEND, "X": "#"}) == ["@.#", "...", "#.>"]


COURSES = {
    "plain": COURSE,
    "indented": "\n" + textwrap.indent(COURSE, "    ") + "    ",
    "trailing spaces": COURSE.replace("\n", "  \r\n", 2),
}


@pytest.mark.parametrize("text", COURSES.values(), ids=COURSES)
def test_a_space_can_be_floor(text):
    expected = ["#######", "#@..#.#", "###.#.#", "#.....>", "#######"]
    for level in text, saved("course.txt", text):
        assert rows_of(level, legend=COURSE_LEGEND) == expected


def test_the_spaces_that_an_editor_stripped_come_back():
    assert rows_of("  A#\n#\n\nB\n", legend=COURSE_LEGEND) == ["..@#", "#...", "....", ">..."]


def test_a_list_of_rows_keeps_the_spaces_at_its_edges():
    assert rows_of([" A B ", "   "], legend=COURSE_LEGEND) == [".@.>.", "....."]


def test_signs_are_mapped_all_at_once():
    expected = ["#######", "#@..#.#", "#.#...#", "#g#.#>#", "#######"]
    assert rows_of(saved("maze.lay", PACMAN), legend=PACMAN_LEGEND) == expected


def test_the_settings_hold_our_signs_and_no_legend():
    env = NinjaEnv(level=PACMAN, legend=PACMAN_LEGEND)
    assert "legend" not in env.settings
    assert NinjaEnv(**env.settings).settings == env.settings
    env.configure(level=LAKE, legend=LAKE_LEGEND)
    env.configure(miss_chance=0.1)
    env.reset()
    assert env.to_text() == "@...\n..^.\n^..>"


def test_a_moving_ai_map_has_its_own_signs():
    expected = ["######", "#..#.#", "#....#", "######"]
    assert rows_of(saved("arena.map", MOVING_AI), scatter=True) == expected
    every_sign = "type octile\r\nheight 1\r\nwidth 7\r\nmap\r\n.GS@OTW"
    assert rows_of(every_sign, scatter=True) == ["...####"]
    assert rows_of(every_sign, scatter=True, legend={"W": "^"}) == ["...###^"]


def test_the_player_and_the_exit_share_a_region_of_a_moving_ai_map():
    text = "type octile\nheight 3\nwidth 7\nmap\n..T...@\n@@T.G.W\n.@@S..@\n"
    env = NinjaEnv(level=saved("split.map", text), scatter=True)
    for seed in range(30):
        env.reset(seed=seed)
        shown = env.to_text()
        assert points(shown, ">")[0] in walk(shown, points(shown, "@")[0])


@pytest.mark.parametrize("name", ["mine.map", "mine.csv"])
def test_a_text_level_keeps_working_whatever_its_file_is_called(name):
    assert rows_of(saved(name, "#@.>#\n#####\n")) == ["#@.>#", "#####"]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"fmt": "%d"},
        {"fmt": "%d", "delimiter": ","},
        {"fmt": "%4.1f"},
        {"fmt": "%d", "delimiter": ""},
        {"header": "my maze, the first\nrows: 3", "footer": "the end"},
        {"fmt": "%d", "delimiter": "", "header": "my maze"},
    ],
)
@pytest.mark.parametrize("legend", [None, {" ": "."}, {0: ".", 1: "#"}])
def test_a_table_in_a_txt_is_the_same_maze_as_in_a_csv(options, legend):
    np.savetxt("maze.txt", TABLE, **options)
    assert rows_of("maze.txt", legend=legend, **BARE) == ["..#", "#.#", "#.."]


@pytest.mark.parametrize("env_id", [*MAZE_IDS, "Ninja/Rooms-v0", "Ninja/Crossing-v0"])
@pytest.mark.parametrize("keys", ["LLL", "RR"])
def test_either_of_two_exits_wins(env_id, keys):
    env = NinjaEnv(env_id, level=">#>..@.>", **applicable(env_id, levels=1))
    env.reset(seed=0)
    assert env.dungeon.nearest_exit().position == (7, 0)
    assert getattr(env.game, "exit", env.dungeon.nearest_exit()).position == (7, 0)
    assert [env.step(KEYS[key]) for key in keys][-1][-1]["outcome"] == "won"


def test_progress_is_toward_the_nearest_exit():
    env = NinjaEnv(level=">#>....@..>#.", rewards={"progress": 1})
    env.reset(seed=0)
    steps = [env.game.steps_to_exit((x, 0)) for x in range(-1, 13)]
    assert steps == [-1, 0, -1, 0, 1, 2, 3, 4, 3, 2, 1, 0, -1, -1]
    totals = []
    for _ in range(5):
        env.step(KEYS["L"])
        totals.append(env.reward_totals["progress"])
    assert totals == [-1, 0, 1, 2, 3]


def test_a_game_may_still_refuse_a_second_exit():
    game = type("Single", (MazeGame,), {"single_exit": True})
    with pytest.raises(SettingError, match="line 2, column 1: a second exit, after the one at"):
        LevelReader(game).level("@>\n>.")


def test_a_moving_ai_map_may_be_as_wide_as_the_collections_widest():
    text = "type octile\nheight 2\nwidth 1491\nmap\n" + "." * 1491 + "\n" + "T" * 1491
    env = NinjaEnv(level=saved("wide.map", text), view="full", **BARE)
    walls = env.reset(seed=0)[0]["grid"][0]
    assert walls.tolist() == [[0] * 1491, [1] * 1491]


def test_deeply_indented_rows_are_refused_in_little_memory():
    text = " " * 900_000 + "A" + "\n" * 2000 + " " * 900_000 + "?\n"
    tracemalloc.start()
    with pytest.raises(SettingError, match=r"line 2001, column 900001: unknown sign '\?'"):
        NinjaEnv(level=text, legend=COURSE_LEGEND)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * len(text)


def test_signs_between_tabs_are_a_table():
    Path("sheet.txt").write_text("#\t@\t.\r\n#\t#\t>\r\n", "utf-16", newline="")
    assert NinjaEnv(level="sheet.txt").settings["level"] == "#@.\n##>\n"
    for title in ("", "; one\n"):
        Path("sheet.txt").write_text(title + "#\t@\t$\t.\n-\t-\t-\t-\n")
        assert NinjaEnv("Ninja/Sokoban-v0", level="sheet.txt").settings["level"] == "#@$.\n----\n"


BAD_FILES = [
    ("a.txt", "# a maze\n0 1\n0 0\n", "line 1, column 2: unknown sign 'a'.*1 is wall.*no headings"),
    ("a.txt", "S 1\n0 0\n", "line 1, column 1: unknown sign 'S'.*0 is floor and 1 is wall"),
    ("a.csv", "x,y\n0,0\n", "line 1, column 1: unknown sign 'x'.*there are no headings"),
    ("a.csv", ",0,1\n0,0,0\n", "line 1, column 1: unknown sign ' '"),
    ("a.csv", "0,0\n\n0,0.5\n", r"line 3, column 2: unknown sign '0.5'.*legend=\{'0.5': SIGN\}"),
    ("a.csv", "0,0;1,0\n", "line 1, column 1: unknown sign '0,0'"),
    ("a.csv", "\n0,0,0\n\n0,0\n0,0,0\n", "line 4, column 3: this row has 2 signs"),
    ("a.csv", '0,0\n0,"0\n', "line 3: this is no table"),
    ("a.csv", ",,\n,,\n", "there is no map"),
    ("a.csv", "0,0\n" * (MAX_SIDE + 1), "line 2049, column 1: a level has at most 2048 rows"),
    ("a.csv", "0," * (MAX_SIDE + 1), "line 1, column 2049: a level has at most 2048 rows"),
    ("a.map", MOVING_AI.replace("T", "?"), r"line 6, column 4: unknown sign '\?'"),
    ("a.map", MOVING_AI[:-7], "says 4 rows of 6 signs, but it has 3 rows of 6"),
    ("a.map", MOVING_AI.replace("width 6\n", ""), "starts with the four lines"),
    ("a.map", MOVING_AI.replace("4", "4096"), "4096 rows of 6 signs, but a level has at most 2048"),
]


@pytest.mark.parametrize(("name", "text", "message"), BAD_FILES, ids=range(len(BAD_FILES)))
def test_a_mistake_in_a_file_is_named(name, text, message):
    with pytest.raises(SettingError, match=f"^{name}, .*{message}"):
        NinjaEnv(level=saved(name, text), scatter=True)


BAD_KEYWORDS = [
    ({"level": LAKE}, "unknown sign 'S'. Use one of: # wall"),
    ({"level": LAKE}, "pass legend={'S': SIGN}, or --set legend.S=SIGN. If not, choose an id"),
    ({"level": COURSE, "legend": {"A": "@"}}, "line 2, column 3: unknown sign ' '"),
    ({"level": "\n  A?B\n", "legend": COURSE_LEGEND}, "line 2, column 4: unknown sign '?'"),
    ({"level": "A" + " " * 2100 + "B\n", "legend": COURSE_LEGEND}, "column 2049: a level has"),
    ({"level": "A" + "\n" * 2100 + "B", "legend": COURSE_LEGEND}, "line 2049, column 1: a level"),
    ({"level": LAKE, "legend": {"S": "start"}}, "legend maps 'S' to 'start', which is no sign"),
    ({"level": LAKE, "legend": "S@"}, "legend='S@': use a dict"),
    ({"legend": LAKE_LEGEND}, "pass it together with level or level_set"),
    ({"level": [[0, 2]]}, "line 1, column 2: unknown sign '2'"),
    ({"level": [[0, float("nan")]]}, "unknown sign 'nan'"),
    ({"level": [[0, 0], [0], [0, 0]]}, "line 2, column 2: this row has 1 signs"),
    ({"level": []}, "level=[]: give a text map"),
    ({"level": np.zeros(4)}, "or a 2-D array"),
    ({"level": np.zeros((2, 3, 3))}, "has the shape (2, 3, 3): give the rows of one level"),
    ({"level": ["@>\n", "@.\n.>"]}, "pass several levels as level_set"),
    ({"level": np.broadcast_to(0, (10**6, 10**6))}, "a level has at most 2048 rows"),
    ({"level": np.broadcast_to(0, (2000, 2000))}, "level is too long"),
    ({"level": "maze.png"}, "maze.png is no text map: load it yourself"),
    ({"level": "maze.rtf"}, "maze.rtf is not plain text: export it as .txt"),
    ({"level": "maze.XLSX"}, "or a sheet as .csv"),
    ({"level": "#@\t>#\n"}, "column 3: unknown sign '\\t'"),
    ({"level_set": ["maze.NPY"]}, "and pass a 2-D array"),
    ({"level": [range(10**12)]}, "a level has at most 2048 rows"),
]


@pytest.mark.parametrize(("keywords", "message"), BAD_KEYWORDS, ids=range(len(BAD_KEYWORDS)))
def test_a_mistake_in_a_keyword_is_named(keywords, message):
    with pytest.raises(SettingError, match=re.escape(message)):
        NinjaEnv(**keywords)


@pytest.mark.parametrize("name", ["level", "level_set", "legend", "scatter"])
def test_a_game_without_text_levels_has_none_of_their_keywords(name):
    with pytest.raises(SettingError, match=f"Unknown keyword '{name}'"):
        NinjaEnv("Ninja/Arena-v0", **{name: None})


def test_the_manuals_examples_print_what_they_say(capsys):
    page = (TESTS.parent / "docs" / "levels.md").read_text("utf-8")
    examples = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    assert len(examples) == 2
    for code in examples:
        exec(code, {})
        assert capsys.readouterr().out == code.rpartition("  # ")[2]
