"""``ninja-env grade``"""

import csv
import io
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pytest

from downloads import moving, notebook, write_files, zipped
from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.grading.marks import _page_names
from ninja_agents.evaluation.sandbox import has_landlock
from ninja_agents.trained import pretrained_path
from ninja_env.cli import main
from ninja_env.processes import Worker

# Moving right wins, and nothing else does.
CORRIDOR = "--seeds 0:2 --set level=#@>#"
WEIGHTS = pretrained_path("Ninja/Maze-v0").read_bytes()
SAVES_ITS_TABLE = """
import os, numpy as np
if not os.path.exists("q.npy"):
    np.save("q.npy", {})
act = lambda obs: np.load("q.npy")
"""


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def grade(options, download="class"):
    return main(["grade", download, "--move-seconds", "20", *options.split()])


def marks():
    with Path("marks/marks.csv").open(newline="", encoding="utf-8") as file:
        return {row["submission"]: row for row in csv.DictReader(file)}


def test_each_student_of_a_download_gets_their_own_mark():
    np.save(weights := io.BytesIO(), 3)
    uses_utils = "from utils import MOVE\n" + moving("MOVE")
    plots = "%matplotlib inline\nimport matplotlib.pyplot as plt\nplt.plot([1])\nplt.show()"
    files = {
        "a_1_10_agent.py": uses_utils + "import numpy\nassert numpy.load('weights.npy') == 3",
        "a_1_11_utils.py": "MOVE = 3",
        "a_1_12_weights.npy": weights.getvalue(),
        "a_2_13_agent.py": uses_utils,
        "b_LATE_3_14_agent-1.py": SAVES_ITS_TABLE.format(2),
        "c_4_15_work.zip": zipped({"w/agent.py": SAVES_ITS_TABLE.format(3), "__MACOSX/w/._a": ""}),
        "=D_5_assignsubmission_file/work.ipynb": notebook(plots, moving(3)),
        "e_6_16_report.pdf": "%PDF",
        "f_7_17_work.zip": zipped({"../agent.py": moving(3)}),
    }
    write_files(Path(), {"class.zip": zipped(files)})
    assert grade(CORRIDOR, "class.zip") == 1
    rows = {row["student_id"]: row for row in marks().values()}
    columns = "student", "late", "win_rate", "first_error", "note"
    assert {number: tuple(map(row.get, columns)) for number, row in rows.items()} == {
        "1": ("a", "False", "1.0", "", ""),
        "2": ("a", "False", "", "not loaded", "ModuleNotFoundError: No module named 'utils'"),
        "3": ("b", "True", "0.0", "", ""),
        "4": ("c", "False", "1.0", "", ""),
        "5": ("'=D", "", "1.0", "", ""),
        "6": ("e", "False", "", "no agent", rows["6"]["note"]),
        "7": ("f", "False", "", "no agent", "The name ../agent.py leads out of its folder."),
    }
    assert "only report.pdf" in Path("marks", rows["6"]["feedback"]).read_text("utf-8")
    record = json.loads(Path("marks/grading.json").read_text())
    assert (record["version"], record["seeds"], len(record["submissions"])) == (2, "0:2", 4)
    assert [each["student_id"] for each in record["unmarked"]] == ["2", "6", "7"]


def test_each_loose_file_gets_a_mark_and_a_page_of_its_own_even_without_landlock(
    monkeypatch, capsys
):
    monkeypatch.setattr("ninja_agents.evaluation.sandbox.has_landlock", lambda: False)
    monkeypatch.setattr("tempfile.tempdir", str(Path.cwd()))
    files = {
        "=a [1].py": "MOVE = int(open('notes.txt').read())\n" + moving("MOVE"),
        "b.py": "def act(obs):\n    raise ValueError('<b>mine</b>')\n",
        "b.safetensors": WEIGHTS,
        "broken.py": "def act(obs)\n",
        "empty.py": "",
        "._b.py": "\0",
        "notes.txt": "0",
    }
    write_files(Path("class"), files)
    assert grade("--seeds 0:4 --set max_episode_steps=40") == 1
    assert sorted(path.name for path in Path().iterdir()) == ["class", "marks"]
    assert "This system has no Landlock" in capsys.readouterr().err

    rows = marks()
    assert {name: (row["errors"], row["first_error"]) for name, row in rows.items()} == {
        "'=a [1].py": ("0", ""),
        "b.py": ("4", "raised ValueError"),
        "b.safetensors": ("0", ""),
        "broken.py": ("0", "not loaded"),
        "empty.py": ("0", "not loaded"),
    }
    assert rows["broken.py"]["note"] == "SyntaxError: expected ':'"
    shipped = evaluate("pretrained", seeds=range(4), settings={"max_episode_steps": 40})
    assert float(rows["b.safetensors"]["win_rate"]) == shipped.win_rate("pretrained") > 0
    pages = {name: Path("marks", row["feedback"]).read_text("utf-8") for name, row in rows.items()}
    assert "ValueError: &lt;b&gt;mine" in pages["b.py"]
    assert [name for name, page in pages.items() if str(Path.cwd()) in page] == []
    assert all(f"<h1>Feedback on {name}</h1>" in pages[name] for name in ("b.py", "broken.py"))
    assert "won <b>0 of 4</b>" in pages["b.py"]
    assert [name for name, page in pages.items() if "no mark" in page] == ["broken.py", "empty.py"]
    assert "<img" not in pages["broken.py"]
    assert [name for name, page in pages.items() if "broken.py" in page] == ["broken.py"]


TRIES = """
import json, os, sys, tempfile, threading
import course_helper

def can(path, mode):
    try:
        os.listdir(path) if mode == "list" else open(path, mode).close()
    except OSError:
        return False
    return True

with open("paths.json") as file:
    paths = json.load(file)
copies = os.path.abspath("../..")
tries = [*((x, "r") for x in paths), (paths[0] + ".new", "w"), (paths[0], "a"), (copies, "list")]
found = [each for each in tries if can(*each)]
found += ["SEEDS"] * ("SEEDS" in os.environ) + ["KEY"] * ("KEY" not in os.environ)
found += ["scratch"] * (not can("new", "w") or not tempfile.mkdtemp())
assert not found, found
act = lambda obs: 3
"""


@pytest.mark.skipif(not has_landlock(), reason="needs Landlock")
def test_a_submission_reaches_only_its_own_files_even_below_a_folder_of_modules(monkeypatch):
    secrets = ["lib/seeds.txt", "lib/class/b/report.txt", "lib/marks/notes.txt", "solution.py"]
    write_files(Path(), dict.fromkeys([*secrets, "lib/course_helper.py"], str(seed := 2**47 + 77)))
    paths = [*(str(Path(x).absolute()) for x in secrets), f"/proc/{os.getpid()}/cmdline"]
    write_files(Path("lib/class/a"), {"agent.py": TRIES, "paths.json": json.dumps(paths)})
    monkeypatch.setattr(sys, "path", [str(Path("lib").absolute()), str(Path.cwd()), *sys.path])
    sent, send = [], Worker.send
    monkeypatch.setattr(Worker, "send", lambda *both: (sent.append(both[1]), send(*both)))
    monkeypatch.setenv("SEEDS", str(seed))
    monkeypatch.setenv("KEY", "1")
    grade("--seeds lib/seeds.txt --out lib/marks --set level=#@># --pass-env KEY", "lib/class")
    monkeypatch.chdir("lib")
    assert (marks()["a"]["note"], marks()["a"]["win_rate"]) == ("", "1.0")
    assert not Path("class/a/new").exists()
    told = b"".join(sent)
    assert b"agent.py" in told
    assert not any(x in told for x in (b"%d" % seed, seed.to_bytes(6, "little"), b"seeds.txt"))


TRAINS = """
import random, gymnasium, numpy as np, ninja_env
env = gymnasium.make("Ninja/Tiny-v0")
rng = np.random.default_rng()
drawn = random.random(), np.random.random(), env.reset()[0]["grid"].tobytes(), hash("a")
table = random.Random(hash((*drawn, int(env.action_space.sample())))).choices(range(4), k=999)
act = lambda obs: table[rng.integers(999)]
ninja_env.processes.Worker("jobs").stop()  # It may start workers, even under a worker of ours.
"""


def episodes():
    lines = Path("marks/.resume/episodes.jsonl").read_text().strip().splitlines()
    rows = [json.loads(line.partition(" ")[2]) for line in lines]
    return {(row["agent"], row["seed"]): (row["actions"], row["regret"]) for row in rows}


TORCH = "import torch; table[:99] = torch.randint(4, [99]).tolist()"


@pytest.mark.slow
@pytest.mark.parametrize("more", ["", TORCH], ids=["numpy", "torch"])
def test_an_agent_that_trains_unseeded_plays_alike_with_any_workers_and_after_a_cut(more):
    write_files(Path("class"), {"a.py": TRAINS + more, "b.pdf": ""})
    options = "--set max_episode_steps=9 --set level=#@.....># --seeds 0:12"
    grade(options)
    first, log = episodes(), Path("marks/.resume/episodes.jsonl")
    assert len({str(each) for each in first.values()}) == 12
    log.write_text("\n".join(log.read_text().splitlines()[:5]))
    grade(f"{options} --workers 2 --resume")
    assert episodes() == first


def test_resuming_plays_only_new_and_changed_work_and_keeps_what_loading_showed():
    sample = Path(__file__).parents[1] / "samples/0.2.0/training/ppo/policy.safetensors"
    write_files(Path("class"), {"a.safetensors": sample.read_bytes(), "b/w.safetensors": WEIGHTS})
    assert grade(CORRIDOR) == 0
    first = marks()
    write_files(Path("class"), {"b/notes.txt": "", "c.safetensors": WEIGHTS})
    assert grade(f"{CORRIDOR} --resume") == 0
    assert first.items() < marks().items()
    assert first["a.safetensors"]["observation"] == "obs_mode=grid view=3"
    log = Path("marks/.resume/episodes.jsonl").read_text()
    assert [log.count(f'"agent": "{name}') for name in "abc"] == [2, 4, 2]


@pytest.mark.slow
def test_work_that_loads_too_slowly_has_no_mark_until_the_limit_is_raised():
    write_files(Path("class"), {"a.py": "import time\ntime.sleep(1.1)\n" + moving(3)})
    options = "--env Ninja/Tiny-v0 --seeds 0 --resume --load-seconds"
    assert grade(f"{options} 1") == 1
    assert marks()["a.py"]["win_rate"] == marks()["a.py"]["regret"] == ""
    assert "the limit of --load-seconds" in marks()["a.py"]["note"]
    assert grade(f"{options} 60") == 0
    alone = evaluate(lambda obs: 3, "Ninja/Tiny-v0", seeds=[0]).rows[0]
    assert float(marks()["a.py"]["regret"]) == pytest.approx(alone.regret, abs=1e-6)


def test_a_q_table_is_marked_as_a_file_or_in_a_notebook():
    np.save(table := io.BytesIO(), policy := [2, 0])
    files = {"a/q.npy": table.getvalue(), "b/work.ipynb": notebook(f"agent = {policy}")}
    write_files(Path("class"), files | {"c.npy": table.getvalue()[:-1], "map.txt": "@>"})
    grade("--env Ninja/Tabular-v0 --level class/map.txt --seeds 0:2")
    rates = {name: row["win_rate"] for name, row in marks().items()}
    assert rates == {"a": "1.0", "b": "1.0", "c.npy": ""}


def test_the_regret_is_printed_a_warning_is_noted_and_the_trial_has_the_limits(capsys):
    own_env = "import gymnasium\nenv = gymnasium.make('Ninja/Tiny-v0')\nact = lambda obs: env and 0"
    write_files(Path("class"), {"a.py": own_env, "b.py": ""})
    grade("--env Ninja/Tabular-v0 --set level=O@> --seeds 0:2 --memory-mb 3000")
    printed, rows = "".join(capsys.readouterr()), marks()
    assert re.search(r"(?s)Regret.*a\.py +100\.0 ", printed)
    assert printed.count("It holds an env") == rows["a.py"]["note"].count("It holds an env") == 1
    page = Path("marks", rows["b.py"]["feedback"]).read_text("utf-8")
    assert "--move-seconds 20 --memory-mb 3000" in page


def test_one_students_file_is_no_class(capsys):
    Path("a.py").write_text(moving(3))
    assert grade("", "a.py") == 2
    assert "a.py is one file" in capsys.readouterr().err


def test_the_example_class_is_marked_with_one_command():
    assert main(["grade", "--example", "--move-seconds", "20", *CORRIDOR.split()]) == 1
    Path("example_marks").rename("marks")
    assert {name: (row["episodes"], row["errors"]) for name, row in marks().items()} == {
        **{f"student_{letter}": ("2", "0") for letter in "abcd"},
        "student_e": ("0", "0"),
    }


def test_a_missing_class_is_explained(capsys):
    Path("class").mkdir()
    assert main(["grade", "class"]) == main(["grade"]) == 2
    assert "class holds no submission" in capsys.readouterr().err
    assert not Path("marks").exists()


def test_options_that_would_leak_or_do_nothing_are_refused(capsys):
    write_files(Path("class"), {"a.py": moving(3)})
    assert main(["grade", "class", "--out", "class"]) == grade("--pass-env NO_SUCH_NAME") == 2
    assert re.search("(?s)among the students.*NO_SUCH_NAME", capsys.readouterr().err)


def test_resuming_notices_the_seeds_the_variables_and_the_teachers_modules(monkeypatch, tmp_path):
    write_files(Path("class"), {"a.safetensors": WEIGHTS})
    monkeypatch.syspath_prepend(write_files(tmp_path / "lib", {"course.py": ""}))
    monkeypatch.setenv("KEY", "1")

    def lines_after(options):
        assert grade(f"{CORRIDOR} --resume {options}") == 0
        return Path("marks/.resume/episodes.jsonl").read_text()

    logs = [lines_after(""), lines_after("--pass-env KEY"), lines_after("--seeds 1:2")]
    assert lines_after("--seeds 1:2") == logs[-1]
    os.utime("lib/course.py", (0, 0))
    assert len({*logs, lines_after("--seeds 1:2")}) == 4


def test_no_two_pages_share_a_name_on_any_system():
    pages = _page_names(["A", "a", "a?", "a-2", "é" * 125, "..", ""])
    assert len({page.casefold() for page in pages}) == 7
    assert max(len(Path(page).name.encode()) for page in pages) < 230
