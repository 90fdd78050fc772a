"""``ninja-env grade``"""

import csv
import json
import shutil
from pathlib import Path

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.grading import _page_names
from ninja_agents.trained import pretrained_path
from ninja_env.cli import main

SUBMISSIONS = {
    "=ada [1].py": "MOVE = int(open('notes.txt').read())\ndef act(obs):\n    return MOVE\n",
    "bob.py": "def act(obs):\n    raise ValueError('<b>mine</b>')\n",
    "eve.py": "def act(obs)\n",
    "._bob.py": "\0",
    "notes.txt": "0",
}


@pytest.fixture(autouse=True)
def _in_a_folder_with_a_class(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("class").mkdir()


def marks():
    with Path("marks/marks.csv").open(newline="", encoding="utf-8") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def test_each_submission_gets_a_mark_and_a_page_of_its_own(capsys):
    for name, text in SUBMISSIONS.items():
        Path("class", name).write_text(text)
    shutil.copy(pretrained_path("Ninja/Maze-v0"), "class/bob.safetensors")
    options = "--seeds 0:4 --set max_episode_steps=40 --move-seconds 20"
    assert main(["grade", "class", "--out", "marks", *options.split()]) == 1
    assert "Skipped notes.txt" in capsys.readouterr().err

    rows = marks()
    assert {name: (row["errors"], row["first_error"]) for name, row in rows.items()} == {
        "'=ada [1].py": ("0", ""),
        "bob.py": ("4", "raised ValueError"),
        "bob.safetensors": ("0", ""),
        "eve.py": ("4", "not loaded"),
    }
    shipped = evaluate("pretrained", seeds=range(4), settings={"max_episode_steps": 40})
    assert float(rows["bob.safetensors"]["win_rate"]) == shipped.win_rate("pretrained") > 0
    pages = {name: Path("marks", row["feedback"]).read_text("utf-8") for name, row in rows.items()}
    assert "ValueError: &lt;b&gt;mine" in pages["bob.py"]
    assert "SyntaxError" in pages["eve.py"]
    assert [name for name, page in pages.items() if str(Path.cwd()) in page] == []
    assert all(f"<h1>Feedback on {name}</h1>" in pages[name] for name in ("bob.py", "eve.py"))
    assert "Your agent won <b>0 of 4</b>" in pages["bob.py"]
    assert [name for name, page in pages.items() if "could not be loaded" in page] == ["eve.py"]
    assert "<img" not in pages["eve.py"]
    assert [name for name, page in pages.items() if "eve.py" in page] == ["eve.py"]
    record = json.loads(Path("marks/grading.json").read_text())
    assert (record["version"], record["seeds"], len(record["submissions"])) == (1, "0:4", 4)


def test_a_late_submission_is_added_by_resuming():
    for name in ("ada", "bob"):
        shutil.copy(pretrained_path("Ninja/Maze-v0"), f"class/{name}.safetensors")
        assert main(["grade", "class", "--seeds", "1", "--resume"]) == 0
    assert list(marks()) == ["ada.safetensors", "bob.safetensors"]
    (journal,) = Path("marks/.resume").glob("*.jsonl")
    assert len(journal.read_text().strip().splitlines()) == 2


def test_an_empty_folder_is_explained(capsys):
    assert main(["grade", "class"]) == 2
    assert "holds no .py, .safetensors or .zip file" in capsys.readouterr().err
    assert not Path("marks").exists()


def test_no_two_pages_share_a_name_on_any_system():
    pages = _page_names(["Ada.py", "ada.py", "ada.zip", "ada-2.py", "é" * 125 + ".py"])
    assert len({page.casefold() for page in pages}) == 5
    assert max(len(Path(page).name.encode()) for page in pages) < 230
