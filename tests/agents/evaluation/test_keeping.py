"""No result is lost: a folder holds one evaluation, and a killed one goes on."""

import errno
import itertools
import json
import os
import sys
from pathlib import Path

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.folder import ResultsFolder
from ninja_env import SettingError
from processes import python

BRIEF = {"max_episode_steps": 3}


@pytest.fixture(autouse=True)
def _with_a_quick_report(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.report.page.render_report", lambda *_: "report")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def replace(folder, files):
    ResultsFolder(folder).save(lambda draft, _: write(draft, files))


@pytest.mark.parametrize("failure", [KeyboardInterrupt(), OSError(errno.ENOSPC, "No space")])
def test_a_save_that_fails_at_any_point_leaves_the_earlier_files(failure, tmp_path, monkeypatch):
    replace(tmp_path, {"episodes.csv": b"old", "report.html": b"old", "replays/1.json": b"old"})
    before, real = contents(tmp_path), os.replace
    for point in itertools.count():
        calls = itertools.count()

        def failing(*paths, calls=calls, point=point):
            if next(calls) == point:
                raise failure
            real(*paths)

        monkeypatch.setattr(os, "replace", failing)
        try:
            replace(tmp_path, {"episodes.csv": b"new", "report.html": b"new"})
            break
        except type(failure):
            assert contents(tmp_path) == before
    assert point > 5
    assert set(contents(tmp_path)) == {"episodes.csv", "report.html", ".written.json"}


def test_only_our_own_earlier_files_are_removed(tmp_path):
    evaluate("random", seeds=[1, 2], settings=BRIEF).save(tmp_path, replays=True)
    mine = {"notes.txt": b"mine", "replays/best.json": b"mine", "replays/1-a-seed-9.json": b"mine"}
    write(tmp_path, mine)
    evaluate("beeline", seeds=[3], settings=BRIEF).save(tmp_path, replays=True)
    after = contents(tmp_path)
    assert after.items() >= mine.items()
    ours = [name for name in after if name.startswith("replays/") and name not in mine]
    assert ours == ["replays/1-beeline-seed-3.json"]


@pytest.mark.parametrize("is_edited", [False, True])
@pytest.mark.parametrize("name", ["report.html", "episodes.csv"])
def test_a_users_file_under_one_of_our_names_is_refused_before_any_play(
    name, is_edited, counting, tmp_path
):
    if is_edited:
        evaluate("random", seeds=[0], settings=BRIEF, out=tmp_path)
    write(tmp_path, {name: b"mine"})
    before = contents(tmp_path)
    with pytest.raises(SettingError, match=f"{name} is not as this command wrote it"):
        evaluate(counting.file(), seeds=[0], out=tmp_path, overwrite=True)
    assert (contents(tmp_path), counting.played) == (before, [])


def test_a_users_file_that_turns_out_to_be_in_the_way_sends_the_results_elsewhere(tmp_path):
    write(tmp_path, {"tables/agents.md": b"mine"})
    results = evaluate("random", seeds=[0], settings=BRIEF, out=tmp_path)
    assert (tmp_path / "tables" / "agents.md").read_bytes() == b"mine"
    assert (results.saved_in / "episodes.csv").is_file()


def test_a_list_of_files_cannot_lead_out_of_its_folder(tmp_path):
    names = ["../thesis.txt", str(tmp_path / "thesis.txt")]
    write(
        tmp_path,
        {"thesis.txt": b"mine", "out/.written.json": json.dumps({"files": names}).encode()},
    )
    replace(tmp_path / "out", {"summary.json": b"new"})
    assert (tmp_path / "thesis.txt").read_bytes() == b"mine"


@pytest.mark.parametrize("in_the_way", ["out/episodes.csv/x", "out/report.html/x", "out/replays"])
def test_a_folder_that_cannot_be_written_is_found_before_any_play(in_the_way, counting, tmp_path):
    write(tmp_path, {in_the_way: b""})
    with pytest.raises(SettingError, match=Path(in_the_way).parts[1]):
        evaluate(counting.file(), seeds=[0], out=tmp_path / "out")
    assert counting.played == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf8_can_be_saved(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.py")
    path.write_text("def act(obs):\n    return 0\n")
    evaluate(path, seeds=[0], settings=BRIEF, out=tmp_path / "out")
    assert "caf\\udce9.py" in (tmp_path / "out" / "episodes.csv").read_text("utf-8")


def test_resuming_repeats_no_episode_and_gives_the_same_files(counting, tmp_path):
    options = {"seeds": range(6), "settings": BRIEF}
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting.file(stop_after=4), out=tmp_path / "cut", **options)
    with next((tmp_path / "cut" / ".resume").glob("*.jsonl")).open("a") as file:
        file.write('\nkey {"agent": "Coun')  # A kill can come in the middle of a line.
    resumed = evaluate(counting.file(), out=tmp_path / "cut", resume=True, **options)
    assert counting.played == [0, 1, 2, 3, 4, 5]
    assert resumed.rows == evaluate(counting.file(), out=tmp_path / "whole", **options).rows
    for name in ("episodes.csv", "summary.json"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_without_resume_it_starts_anew(counting, tmp_path):
    for _ in range(2):
        evaluate(counting.file(), seeds=[5], settings=BRIEF, out=tmp_path)
    assert counting.played == [5, 5]


def test_an_interrupted_evaluation_is_resumed_or_overwritten_only_when_asked(counting, tmp_path):
    options = {"seeds": range(3), "settings": BRIEF, "out": tmp_path}
    evaluate("random", **options)
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting.file(stop_after=2), **options)
    before = contents(tmp_path)
    with pytest.raises(SettingError, match=r"did not finish.*--resume.*--overwrite"):
        evaluate(counting.file(), **options)
    assert contents(tmp_path) == before
    evaluate(counting.file(), overwrite=True, **options)
    assert counting.played == [0, 1, 0, 1, 2]


def test_what_workers_played_and_solved_is_kept(tmp_path, monkeypatch):
    options = {"seeds": range(11), "settings": {"enemies": 0}, "out": tmp_path}
    first = evaluate("random", "Ninja/Tiny-v0", workers=2, **options)
    for name in ("running.play_episode", "episode.with_regret"):
        monkeypatch.setattr(f"ninja_agents.evaluation.{name}", None)
    assert evaluate("random", "Ninja/Tiny-v0", resume=True, **options).rows == first.rows
    assert first.rows[0].regret is not None


@pytest.mark.parametrize(
    ("change", "name"),
    [({"settings": {**BRIEF, "size": 9}}, "size"), ({"greedy": True}, "--greedy")],
)
def test_other_conditions_are_not_resumed(change, name, tmp_path):
    options = {"seeds": [0], "settings": BRIEF, "out": tmp_path}
    evaluate("random", **options)
    before = contents(tmp_path)
    with pytest.raises(SettingError, match=f"began with another .*{name}"):
        evaluate("random", resume=True, **options | change)
    assert contents(tmp_path) == before


def test_an_agent_whose_file_changed_plays_anew(tmp_path, capsys):
    for action in (1, 2):
        (tmp_path / "a.py").write_text(f"def act(obs):\n    return {action}\n")
        (row,) = evaluate(tmp_path / "a.py", seeds=[0], out=tmp_path, resume=True).rows
        assert row.actions[0] == action
    assert "has changed" in capsys.readouterr().err


READERS = {
    "a module beside it": ("from helper import ACTION", "helper.py", "ACTION = {}"),
    "a module of a package": ("from pack.deep import ACTION", "pack/deep.py", "ACTION = {}"),
    "a file": ("ACTION = int(open('q' + 'table').read())", "qtable", "{}"),
    "a file that it also adds to": (
        "ACTION = int(open('moves').read())\nopen('moves', 'a').close()",
        "moves",
        "{}",
    ),
    "an array": ("import numpy\nACTION = int(numpy.loadtxt('q.txt'))", "q.txt", "{}"),
    "a module that it imports as it plays": (
        "def act(obs):\n    import late\n    return late.ACTION",
        "late.py",
        "ACTION = {}",
    ),
    "a module that was missing": (
        "try:\n    from tuned2 import ACTION\nexcept ImportError:\n    ACTION = 1",
        "tuned{}.py",
        "ACTION = {}",
    ),
    "a folder's list": ("import os\nACTION = len(os.listdir('runs'))", "runs/{}", ""),
}


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize(
    "how", [{}, pytest.param({"isolate": True}, marks=pytest.mark.slow)], ids=["here", "isolated"]
)
@pytest.mark.parametrize("reader", READERS)
def test_an_agent_plays_anew_once_anything_that_it_reads_has_changed(
    reader, how, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    code, name, content = READERS[reader]
    Path("agent.py").write_text(f"def act(obs):\n    return ACTION\n{code}\n")
    options = {"seeds": [0], "settings": BRIEF, "out": "out", "resume": True, **how}
    for action, has_changed in [(1, False), (1, False), (2, True)]:
        write(tmp_path, {name.format(action): content.format(action).encode()})
        (row,) = evaluate("agent.py", **options).rows
        assert row.actions[0] == action
        assert ("plays every seed anew" in capsys.readouterr().err) == has_changed


UNSEEN = [
    "import os\nos.path.exists('q')",
    "import sqlite3",
    "import os\nrun = os.popen",
    "import os\nrun = os.system",
    "from os import system",
]


@pytest.mark.parametrize("code", UNSEEN)
def test_an_agent_that_reads_out_of_sight_plays_anew_and_the_others_do_not(
    code, counting, tmp_path, capsys
):
    (tmp_path / "a.py").write_text(f"{code}\ndef act(obs):\n    return 0\n")
    for _ in range(2):
        agents = [tmp_path / "a.py", counting.file()]
        evaluate(agents, seeds=[0], settings=BRIEF, out=tmp_path / "out", resume=True)
    assert "a.py or its game may have changed" in capsys.readouterr().err
    assert counting.played == [0]


def test_a_module_that_was_imported_beforehand_is_not_taken_as_seen(tmp_path, monkeypatch, capsys):
    write(tmp_path, {"early.py": b"", "a.py": b"import early\ndef act(obs):\n    return 0"})
    monkeypatch.syspath_prepend(tmp_path)
    __import__("early")
    for _ in range(2):
        evaluate(tmp_path / "a.py", seeds=[0], settings=BRIEF, out=tmp_path / "out", resume=True)
    assert "in a way that we cannot see" in capsys.readouterr().err


def test_two_agents_both_depend_on_what_their_shared_module_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("shared.py").write_text("from pathlib import Path\nACTION = int(Path('q').read_text())")
    for name in "ab":
        Path(f"{name}.py").write_text("import shared\ndef act(obs):\n    return shared.ACTION")
    for action in (1, 2):
        Path("q").write_text(str(action))
        rows = evaluate(["a.py", "b.py"], seeds=[0], settings=BRIEF, out="out", resume=True).rows
        assert [row.actions[0] for row in rows] == [action] * 2


GAME = """
from ninja_agents.evaluation import evaluate
from ninja_env import register_game
from ninja_env.games.maze import MazeGame

class Mine(MazeGame):
    def play(self, action):
        self.{ending}("Over.")

register_game("Mine/Quick-v0", Mine)
print(evaluate("random", "Mine/Quick-v0", seeds=[0], out={out!r}, resume=True).rows[0].won)
"""


@pytest.mark.slow
def test_episodes_of_an_earlier_version_of_a_game_are_not_resumed(tmp_path):
    for ending, printed in [("win", "True\n"), ("lose", "False\n")]:
        (tmp_path / "script.py").write_text(GAME.format(ending=ending, out=str(tmp_path / "out")))
        assert python(tmp_path / "script.py") == printed


def test_episodes_are_kept_in_their_folder_though_an_agent_leaves_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, {"sub/a.py": b"import os\nos.chdir('sub')\ndef act(obs):\n    return 0"})
    evaluate("sub/a.py", seeds=[0], settings=BRIEF, out="out")
    assert list(Path().rglob("*.jsonl")) == [Path("out/.resume/episodes.jsonl")]


def test_ctrl_c_says_how_to_go_on_and_a_resume_finishes_the_evaluation(counting, tmp_path, capsys):
    options = {"seeds": range(3), "settings": BRIEF, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting.file(stop_after=2), **options)
    assert "Add --resume (resume=True)" in capsys.readouterr().err
    evaluate(counting.file(), resume=True, **options)
    assert evaluate("random", **options).rows


def test_an_evaluation_stays_unfinished_while_an_agents_episodes_are_left_out(counting, tmp_path):
    options = {"seeds": range(3), "settings": BRIEF, "out": tmp_path}
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting.file(stop_after=2), **options)
    evaluate("random", resume=True, **options)
    with pytest.raises(SettingError, match="did not finish"):
        evaluate("random", **options)


def test_marks_are_not_replaced_by_an_evaluation(tmp_path):
    replace(tmp_path, {"marks.csv": b"marks", "episodes.csv": b""})
    with pytest.raises(SettingError, match=r"marks\.csv is not as this command wrote it"):
        evaluate("random", seeds=[0], out=tmp_path)


def test_what_an_agent_reads_in_a_worker_is_noticed_too(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = "from pathlib import Path\ndef act(obs):\n    return int(Path('q').read_text())\n"
    Path("agent.py").write_text(code)
    options = {"seeds": range(20), "settings": BRIEF, "out": "out", "resume": True}
    for action in (1, 2):
        Path("q").write_text(str(action))
        rows = evaluate("agent.py", workers=2, **options).rows
        assert {row.actions[0] for row in rows} == {action}


def test_an_object_that_could_hold_anything_always_plays_anew(tmp_path, capsys):
    table = {}
    for table["action"] in (1, 2):
        (row,) = evaluate(lambda _: table["action"], seeds=[0], out=tmp_path, resume=True).rows
        assert row.actions[0] == table["action"]
    assert "may have changed in a way that we cannot see" in capsys.readouterr().err


def test_episodes_are_not_resumed_under_other_limits(tmp_path):
    options = {"seeds": [0], "settings": BRIEF, "isolate": True, "out": tmp_path}
    evaluate("random", **options)
    with pytest.raises(SettingError, match="another --move-seconds"):
        evaluate("random", move_seconds=5, resume=True, **options)


def test_a_second_evaluation_cannot_clear_the_episodes_of_one_under_way(tmp_path):
    options = {"seeds": [0], "settings": BRIEF, "out": tmp_path}

    def act(obs):
        with pytest.raises(SettingError, match="Another evaluation is writing"):
            evaluate("random", **options)
        return 0

    assert evaluate(act, **options).rows[0].steps == 3
    evaluate("random", **options)
