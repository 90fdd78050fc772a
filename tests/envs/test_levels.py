"""The ``level`` keyword: a text map, or the path of one."""

import json
import re
import textwrap
from pathlib import Path

import gymnasium as gym
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from maps import KEYS, assert_consistent, kinds_in, points, walk
from ninja_agents.evaluation import evaluate
from ninja_agents.training import TrainConfig, train
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.engine.episode.text_level import MAX_SIDE, checked_rows
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.levels.reading import MAX_LEVEL_BYTES, LevelReader
from ninja_env.envs.presets import DEFAULT_ID
from ninja_env.games.maze import MazeGame
from ninja_env.replays.replay import Replay
from tiny_runs import OPTIONS, ROLLOUT
from trajectories import MAZE_IDS, assert_same, rollout

KINDS = kinds_in(MazeGame.pieces)
LEVEL = "#######\n#@.^.g#\n#!###.#\n#/[hB>#\n#######"
CORRIDOR = "#####\n#@.>#\n#####\n"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def start(level, env_id=DEFAULT_ID, seed=0, **keywords):
    env = NinjaEnv(env_id, level=level, **keywords)
    env.reset(seed=seed)
    return env


def saved(text, name="level.txt"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return name


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_a_generated_level_round_trips(env_id):
    for seed in range(3):
        generated = start(None, env_id, seed)
        drawn = start(generated.to_text(), env_id)
        assert drawn.to_text() == generated.to_text()
        assert_same(drawn.observe(), generated.observe())
        assert_consistent(drawn.dungeon)


SAVED = {
    "plain": LEVEL + "\n",
    "no final newline": LEVEL,
    "CRLF": LEVEL.replace("\n", "\r\n") + "\r\n",
    "CR": LEVEL.replace("\n", "\r"),
    "BOM": "\ufeff" + LEVEL,
    "trailing spaces": LEVEL.replace("\n", " \t\n", 2) + "  ",
    "blank lines": f"\n  \n{LEVEL}\n\n \n",
    "indented": textwrap.indent(LEVEL, "    "),
    "tabs": textwrap.indent(LEVEL, "\t"),
    "pasted without the first indent": textwrap.indent(LEVEL, "  ").lstrip(),
    "no-break spaces": textwrap.indent(LEVEL, "\xa0\xa0"),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_a_map_as_people_save_it_is_the_same_level(text):
    for level in text, saved(text), Path(saved(text)):
        assert start(level).to_text() == LEVEL


@pytest.mark.parametrize("mark", ["", "\ufeff"], ids=["bare", "BOM"])
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_read(encoding, mark):
    assert start(saved((mark + SAVED["CRLF"]).encode(encoding))).to_text() == LEVEL


@pytest.mark.parametrize("level", ["@>", "#@..>#", "@./.>", ">.@.g", "@>.B"])
def test_one_line_can_be_a_map(level):
    assert start(level).to_text() == level


@pytest.mark.parametrize("name", ["me@home.txt", "me@home"])
def test_a_file_with_an_at_in_its_name_is_read(name):
    assert start(saved(LEVEL, name)).to_text() == LEVEL


MISTAKES = [
    ("####\n#@>\n####", "line 2, column 4: this row has 3 signs where others have 4"),
    ("###\n#@>#\n####", "line 1, column 4: this row has 3 signs where others have 4"),
    ("####\n#@>#.\n####", "line 2, column 5: this row has 5 signs where others have 4"),
    ("#@>#\n\n####", "line 2, column 1: this row is blank"),
    ("@>\n\n@.>\n...", "line 2, column 1: this row is blank. Remove it, or give each map a file"),
    ("####\n#@x>", "line 2, column 3: unknown sign 'x'. Use one of: # wall, . floor, > exit"),
    ("####\n@ .>", "line 2, column 2: unknown sign ' '"),
    ("\n\r\n   ####\r\n   #@?>", "line 4, column 6: unknown sign '?'"),
    ("\n ..\n .>", "line 2, column 2: the map that starts here has no player. Put one @ in it."),
    ("#..>#", "line 1, column 1: the map that starts here has no player"),
    ("@.\n..", "line 1, column 1: the map that starts here has no exit. Put one > in it."),
    (".@.\n>.@", "line 2, column 3: a second player, after the one at line 1, column 2"),
    ("@#\n#>", "line 2, column 2: the player at line 1, column 1 cannot reach this exit"),
    (" \n\n", "line 1, column 1: there is no map"),
    ("@>" + "." * (MAX_SIDE - 1), "line 1, column 2049: a level has at most 2048 rows of 2048"),
    ("\n@\n>" + "\n." * (MAX_SIDE - 1), "line 2050, column 1: a level has at most 2048 rows"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=range(len(MISTAKES)))
def test_a_mistake_has_its_line_and_column(text, message):
    for level, source in (text, "level"), (saved(text), "level.txt"):
        with pytest.raises(SettingError, match=re.escape(f"{source}, {message}")):
            NinjaEnv(level=level)


@pytest.mark.parametrize(
    ("level", "message"),
    [
        ("gone.txt", "gone.txt does not exist"),
        ("me@gone.txt", "me@gone.txt does not exist"),
        ("", "level='': give a text map, or the path of one"),
        ("x" * 5000, "level='xxx.*: give a text map, or the path of one"),
        ("..", "is not a file"),
        (7, "level=7: give a text map, or the path of one"),
        ([7], "give a text map"),
    ],
    ids=range(7),
)
def test_what_is_no_level_is_refused(level, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(level=level)


@pytest.mark.parametrize(("raw", "message"), [(b"", "is empty"), (b"@>\xe9\n", "save it as UTF-8")])
def test_a_file_that_holds_no_text_is_refused(raw, message):
    with pytest.raises(SettingError, match=message):
        NinjaEnv(level=saved(raw))


def test_oversized_input_is_refused_unread(monkeypatch):
    huge = "@>\n" + "#" * MAX_LEVEL_BYTES
    with pytest.raises(SettingError, match="level is too long: the limit is 2,000,000"):
        NinjaEnv(level=huge)
    monkeypatch.delattr(Path, "read_bytes")
    with pytest.raises(SettingError, match="too large for a text level"):
        NinjaEnv(level=saved(huge))


def test_the_longest_rows_fit_in_a_file_in_any_encoding():
    rows = ["@>".ljust(MAX_SIDE, "#")] + ["#" * MAX_SIDE] * 99
    path = saved("\r\n".join(rows).encode("utf-16"))
    assert LevelReader(MazeGame).level(path).split() == rows


@pytest.mark.parametrize("env_id", MAZE_IDS)
def test_an_open_border_is_a_wall(env_id):
    env = start("@..\n.>.\n...", env_id)
    for keys, after in ("ULRRR", "..@\n.>.\n..."), ("DDDR", "...\n.>.\n..@"):
        for key in keys:
            env.step(KEYS[key])
        assert env.to_text() == after
    with pytest.raises(SettingError, match="cannot reach"):
        start(".#@\n>#.", env_id)  # No row runs on into the next.


@st.composite
def drawings(draw):
    """Maps with one player and one exit, half of them with a slip of the hand."""
    width, height = draw(st.integers(2, 6)), draw(st.integers(1, 5))
    count = width * height - 2
    rest = draw(st.text("###....^ghB!/[", min_size=count, max_size=count))
    signs = "".join(draw(st.permutations(rest + "@>")))
    text = "\n".join(signs[at : at + width] for at in range(0, len(signs), width))
    if draw(st.booleans()):
        at, slip = (
            draw(st.integers(0, len(text))),
            st.text("@>#. \t\r\n\0\f\x85\ufeffx", max_size=2),
        )
        text = text[:at] + draw(slip) + text[at + draw(st.integers(0, 2)) :]
    return text


@settings(max_examples=200)
@given(drawings() | st.text())
def test_any_text_is_a_playable_level_or_a_mistake_with_a_place(text):
    lines = re.split("\r\n|\r|\n", text.removeprefix("\ufeff"))
    rows = "\n".join(line.strip() for line in lines).strip().split("\n")
    tidy = "\n".join(rows)
    playable = (
        len(set(map(len, rows))) == 1
        and set("".join(rows)) <= set(KINDS.legend)
        and tidy.count("@") == 1
        and any(goal in walk(tidy, points(tidy, "@")[0]) for goal in points(tidy, ">"))
    )
    if playable:
        env = start(text + "\n")
        assert env.to_text() == tidy
        rollout(env, 5)
        assert_consistent(env.dungeon)
    else:
        with pytest.raises(SettingError) as caught:
            checked_rows(text, KINDS)
        line, column = map(int, re.match(r"line (\d+), column (\d+): ", str(caught.value)).groups())
        assert 1 <= line <= len(lines)
        assert 1 <= column <= len(lines[line - 1]) + 1


def test_the_seed_rolls_the_dice_and_the_split_does_nothing():
    def fight(**keywords):
        env = start("g@g>", miss_chance=0.8, **keywords)
        return [env.step(KEYS["U"])[1] for _ in range(10)]

    assert fight() == fight(split="test", num_levels=1) != fight(seed=1)


@pytest.mark.parametrize("name", ["size", "enemies", "traps", "items"])
def test_a_keyword_of_the_generator_is_refused_beside_a_level(name):
    with pytest.raises(SettingError, match=f"{name}=9 has no effect on a drawn level"):
        NinjaEnv(level=LEVEL, **{name: 9})


def test_configure_changes_the_level_and_brings_back_the_generator():
    env = start(None, size=9)
    env.configure(level=saved(LEVEL))
    with pytest.raises(SettingError, match="no exit"):
        env.configure(level="@..")
    env.reset()
    assert env.to_text() == LEVEL
    env.configure(level=None)
    env.reset()
    assert env.dungeon.width == 9


def test_the_file_is_read_once_and_every_episode_starts_afresh():
    envs = gym.make_vec(DEFAULT_ID, 2, level=saved("@!>"))
    Path("level.txt").unlink()
    envs.reset(seed=0)
    for _ in range(3):
        envs.step([KEYS["R"], KEYS["U"]])
    assert envs.call("to_text") == ("@!>", "@!>")


def test_a_replay_holds_the_map_and_may_not_name_a_file(capsys):
    Replay.record(DEFAULT_ID, {"level": saved(CORRIDOR)}, 0, [KEYS["R"]] * 2).save("run.json")
    fields = json.loads(Path("run.json").read_text())
    assert fields["settings"]["level"] == CORRIDOR
    assert main(["replay", "run.json", "--verify"]) == 0
    assert "settings  a drawn level\n" in capsys.readouterr().out

    for level, status in (CORRIDOR.replace("#", ".", 1), 1), ("level.txt", 2), ("#@.>#", 2):
        fields["settings"]["level"] = level
        assert main(["replay", saved(json.dumps(fields), "edited.json"), "--verify"]) == status
    assert "can never name a file" in capsys.readouterr().err


def test_evaluate_plays_a_level_file(capsys):
    options = ["--seeds", "0:2", "--out", "out", "--replays"]
    assert main(["evaluate", "beeline", "--level", saved(CORRIDOR), *options]) == 0
    assert "100.0%" in capsys.readouterr().out
    Path("level.txt").unlink()
    assert Replay.load("out/replays/1-beeline-seed-1.json").verify()[:2] == ("won", 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("evaluate beeline --level level.txt", "level.txt, line 2, column 2: unknown sign"),
        ("watch beeline --level level.txt", "level.txt, line 2, column 2: unknown sign"),
        ("train --set level=level.txt", "level.txt, line 2, column 2: unknown sign"),
        ("evaluate beeline --level a.txt --set level=b.txt", "both name a level: drop one"),
    ],
)
def test_a_command_reports_a_bad_level(options, message, capsys):
    saved("@>\n.x")
    assert main(options.split()) == 2
    assert message in capsys.readouterr().err


def test_a_run_keeps_its_level_without_the_file():
    options = {**OPTIONS, "steps": ROLLOUT, "validate_every": ROLLOUT}
    keywords = {"level": Path(saved(CORRIDOR)), "view": 5, "max_episode_steps": 12}
    folder = train(TrainConfig(**options, settings=keywords), "run", quiet=True)
    Path("level.txt").unlink()
    assert folder.read_config().settings["level"] == CORRIDOR
    rows = evaluate(["run"], seeds=[0], settings={"level": CORRIDOR}).rows
    assert [(row.outcome, row.path_length) for row in rows] == [("won", 2)]
