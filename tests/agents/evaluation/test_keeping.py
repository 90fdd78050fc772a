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

BRIEF = {"max_episode_steps": 3}


@pytest.fixture(autouse=True)
def _with_a_quick_report(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.saving.render_report", lambda *_: "report")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def replace(folder, files):
    ResultsFolder(folder).save(lambda draft, _: write(draft, files))


def counting(played, stop_at=None):
    class Counting:
        def seed(self, seed):
            if seed == stop_at:
                raise KeyboardInterrupt
            played.append(seed)
            self.action = seed % 4

        def __call__(self, obs):
            return self.action

    return Counting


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


def test_the_replays_of_a_released_evaluation_are_removed_too(tmp_path):
    write(
        tmp_path, dict.fromkeys(["summary.json", "replays/1-a-seed-9.json", "replays/a.json"], b"")
    )
    replace(tmp_path, {"summary.json": b"new"})
    assert set(contents(tmp_path)) == {"summary.json", "replays/a.json", ".written.json"}


def test_a_list_of_files_cannot_lead_out_of_its_folder(tmp_path):
    names = ["../thesis.txt", str(tmp_path / "thesis.txt")]
    write(
        tmp_path,
        {"thesis.txt": b"mine", "out/.written.json": json.dumps({"files": names}).encode()},
    )
    replace(tmp_path / "out", {"summary.json": b"new"})
    assert (tmp_path / "thesis.txt").read_bytes() == b"mine"


@pytest.mark.parametrize("in_the_way", ["out/episodes.csv/x", "out/report.html/x", "out/replays"])
def test_a_folder_that_cannot_be_written_is_found_before_any_play(in_the_way, tmp_path):
    write(tmp_path, {in_the_way: b""})
    played = []
    with pytest.raises(SettingError, match=Path(in_the_way).parts[1]):
        evaluate(counting(played), seeds=[0], out=tmp_path / "out")
    assert played == []


@pytest.mark.skipif(sys.platform != "linux", reason="other systems have no such names")
def test_a_file_name_that_is_not_utf8_can_be_saved(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.py")
    path.write_text("def act(obs):\n    return 0\n")
    evaluate(path, seeds=[0], settings=BRIEF, out=tmp_path / "out")
    assert "caf\\udce9.py" in (tmp_path / "out" / "episodes.csv").read_text("utf-8")


def test_resuming_repeats_no_episode_and_gives_the_same_files(tmp_path):
    played, options = [], {"seeds": range(6), "settings": BRIEF}
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting(played, stop_at=4), out=tmp_path / "cut", **options)
    with next((tmp_path / "cut" / ".resume").glob("*.jsonl")).open("a") as file:
        file.write('\nkey {"agent": "Coun')  # A kill can come in the middle of a line.
    resumed = evaluate(counting(played), out=tmp_path / "cut", resume=True, **options)
    assert played == [0, 1, 2, 3, 4, 5]
    assert resumed.rows == evaluate(counting([]), out=tmp_path / "whole", **options).rows
    for name in ("episodes.csv", "summary.json"):
        assert (tmp_path / "cut" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_without_resume_it_starts_anew(tmp_path):
    played = []
    for _ in range(2):
        evaluate(counting(played), seeds=[5], settings=BRIEF, out=tmp_path)
    assert played == [5, 5]


def test_what_workers_played_and_solved_is_kept(tmp_path, monkeypatch):
    options = {"seeds": range(11), "settings": {"enemies": 0}, "out": tmp_path}
    first = evaluate("random", "Ninja/Tiny-v0", workers=2, **options)
    monkeypatch.delattr("ninja_agents.evaluation.referee.Referee.play")
    monkeypatch.setattr("ninja_agents.evaluation.regret.with_regret", None)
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
