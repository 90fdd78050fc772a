"""The notebooks, the example of training, and the code of this manual and of the last release's."""

import csv
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from ninja_env.cli import main
from ninja_env.ui.data.inputs import KeyPressed
from processes import TESTS, python

CHECKOUT = TESTS.parent
NOTEBOOKS = sorted((CHECKOUT / "notebooks").glob("*.ipynb"))
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_pictures(path):
    assert pictures(notebook := nbformat.read(path, 4)) >= 2
    assert not any("execution" in cell.metadata for cell in notebook.cells)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("make"), reason="It needs make.")
def test_make_notebooks_stores_the_outputs_but_no_times(tmp_path):
    (folder := tmp_path / "notebooks").mkdir()
    for name in "ab":
        cell = nbformat.v4.new_code_cell("import os; print(os.path.basename(os.getcwd()))")
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), folder / f"{name}.ipynb")
    ready = [f"VENV={sys.prefix}", f"--assume-old={sys.prefix}/.dev"]
    subprocess.run(
        ["make", "-f", CHECKOUT / "Makefile", *ready, "notebooks"], cwd=tmp_path, check=True
    )
    for name in "ab":
        (cell,) = nbformat.read(folder / f"{name}.ipynb", 4).cells
        assert (cell.outputs[0].text, cell.metadata) == ("notebooks\n", {})


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTEBOOK_STEPS", "40000")
    stored = nbformat.read(path, 4)
    client = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": tmp_path}})
    assert pictures(client.execute()) == pictures(stored)


COUNTED_MODEL = """
tries, paid, led = np.zeros((STATES, 4)), np.zeros((STATES, 4)), np.zeros((STATES, 4, STATES))


def plan(q, hope):
    for _ in range(40):
        q = (paid + GAMMA * led @ q.max(axis=1) + hope) / (tries + 0.3)
    return q


q, (s, _) = np.ones((STATES, 4)), env.reset(seed=0)
for _ in range(3000):
    a = (q[s] + 1e-9 * np.random.random(4)).argmax()
    after, reward, terminated, truncated, _ = env.step(a)
    tries[s, a] += 1
    paid[s, a] += reward
    led[s, a, after] += not terminated
    s, q = (env.reset()[0], plan(q, 0.18)) if terminated or truncated else (after, q)
agent = plan(q, 0)
"""
MORE_ROUNDS = """for _ in range(30):
        q = look_ahead(table, policy_evaluation(table, np.eye(4)[q.argmax(axis=1)]))
    return q"""
# For each notebook: the figure, the target that its exercise states, and an edit that reaches it.
SOLUTIONS = [
    (
        "win_rate",
        0.4,
        '"wall": 99',
        '"wall": 99, "trap": 2, "visited": 2, "visited_twice": 2, "visited_last_16": 1',
    ),
    ("regret", 0.01, "return q.argmax(axis=1)", MORE_ROUNDS),
    ("regret", 0.05, "= reward\n", "= reward + GAMMA * q[after, next_action] * (not terminated)\n"),
    ("regret", 0.15, "*_, (agent, _) = q_learning(3000, epsilon=0.1, start=0.0)", COUNTED_MODEL),
    ("win_rate", 0.45, "horizon=32, learning_rate=1e-3", "horizon=8, learning_rate=5e-3"),
    ("win_rate", 0.72, '"enemies": 1, "num_levels": 3', '"enemies": 5'),
]


@pytest.mark.slow
@pytest.mark.parametrize("lesson", range(len(NOTEBOOKS)))
def test_an_exercise_reaches_its_target_only_once_it_is_solved(lesson, tmp_path, monkeypatch):
    figure, target, before, after = SOLUTIONS[lesson]
    notebook = nbformat.read(NOTEBOOKS[lesson], 4)
    *_, task, exercise, _ = notebook.cells
    monkeypatch.chdir(tmp_path)
    Path("work").mkdir()
    nbformat.write(notebook, "work/unchanged.ipynb")
    exercise.source = exercise.source.replace(before, after)
    nbformat.write(notebook, "work/solved.ipynb")
    command = shlex.split(re.search("ninja-env (grade .*)", task.source)[1])
    assert main([*command, "--load-seconds", "600", "--move-seconds", "20"]) == 0
    rows = csv.DictReader(Path("marks/marks.csv").read_text("utf-8-sig").splitlines())
    marks = {row["student"]: float(row[figure]) for row in rows}
    lower, higher = sorted(marks, key=marks.get, reverse=figure == "regret")
    assert (lower, higher) == ("unchanged", "solved")
    assert min(marks.values()) < target < max(marks.values())


def run_in(folder, code):
    return python("-c", f"import os; os.chdir({str(folder)!r})\n{code}")


@pytest.mark.slow
def test_the_example_of_training_learns(tmp_path):
    printed = run_in(tmp_path, (CHECKOUT / "examples" / "train.py").read_text())
    trained, random = map(float, re.findall(r"^\S+ +([\d.]+)%", printed, re.MULTILINE))
    assert trained > random + 30


def blocks(page, language):
    return re.findall(f"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def test_the_readmes_code_runs(tmp_path):
    code = "".join(blocks(PAGES[0], "python"))
    assert run_in(tmp_path, code).split() in (["won"], ["died"], ["timeout"])


def promised_output(code):
    """What the comments beside its calls of `print` say, up to any explanation."""
    return re.findall(r"^print\(.*  # ([^:\n]*)", code, re.MULTILINE)


def test_the_code_of_the_envs_and_the_replays_prints_what_it_says(tmp_path):
    pages = [CHECKOUT / "docs" / name for name in ("environment.md", "replays.md")]
    code = "".join(block for page in pages for block in blocks(page, "python"))
    assert run_in(tmp_path, code).splitlines() == promised_output(code) != []
    assert (tmp_path / "random.gif").exists()


FILES_OF_THE_READER = """
from pathlib import Path
from ninja_env.cli import main
from ninja_env.episodes import Replay

Path("games").mkdir()
for path in ("submission.json", "games/run.json"):
    Replay.record("Ninja/Maze-v0", {}, seed=42, actions=[0]).save(path)
main("dataset planner --episodes 2 --name ninja/maze/planner-v0".split())
"""
SMALL_BUDGETS = {
    r"range\((1000|100|50|4)\)": "range(2)",
    r"steps=(2_000_000|500_000)": "steps=2000, validation_episodes=2",
    r"TrainConfig\(\)": "TrainConfig(steps=64, num_envs=2, validation_episodes=2)",
    "workers=4": "workers=2, seeds=range(2)",
}


@pytest.mark.slow
def test_the_programs_of_the_released_manual_still_run(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    code = "".join(blocks(TESTS / "samples" / "0.2.0" / "manual.md", "python"))
    for large, small in SMALL_BUDGETS.items():
        code = re.sub(large, small, code)
    ids = re.findall(r'register_game\("(.*?)"', code)
    playing = f"evaluate('random', seeds=[0], suite={ids}, settings={{'max_episode_steps': 20}})"
    printed = run_in(tmp_path, FILES_OF_THE_READER + code + playing).splitlines()
    assert [line for line in promised_output(code) if line not in printed] == []
    for path in ("skills/plots/suite.pdf", "policy.pt", "runs/ppo/seed-1/model.zip"):
        assert (tmp_path / path).exists()


@pytest.mark.slow
def test_the_examples_of_training_with_own_code_run(tmp_path):
    own, registered, export = blocks(CHECKOUT / "docs" / "own-training.md", "python")
    assert "runs/own" in run_in(tmp_path, own.replace("500_000", "2000"))
    assert "mean_reward" in (tmp_path / "runs" / "own" / "progress.csv").read_text()
    run_in(tmp_path, export)
    assert (tmp_path / "policy.pt").exists()
    (tmp_path / "stacked.py").write_text(registered)
    options = "train --env stacked:Mine/Stacked-v0 --steps 1 --num-envs 2 --validation-episodes 2"
    command = f"from ninja_env.cli import main; main({options.split()})"
    assert "Done." in run_in(tmp_path, command)


def test_the_readmes_commands_run_at_a_small_budget(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("ninja_env.ui.DisplayPanel.wait", lambda *_: [KeyPressed("escape")])
    budgets = {
        "train": ["--steps", "64", "--num-envs", "2", "--validation-episodes", "2"],
        "evaluate": ["--seeds", "0:1", "--set", "max_episode_steps=3"],
    }
    lines = "".join(blocks(PAGES[0], "sh")).splitlines()
    for _, command, *rest in (
        shlex.split(line, True) for line in lines if line.startswith("ninja-env ")
    ):
        assert main([command, *rest, *budgets.get(command, ())]) == 0
    printed = capsys.readouterr().out
    for expected in ("New game: seed 42", "Wrote maze.gif", "runs/mine ", "win probability"):
        assert expected in printed
    assert (tmp_path / "results" / "report.html").exists()


def test_the_solvers_page_computes_what_its_command_prints(tmp_path, capsys):
    printed = run_in(tmp_path, blocks(CHECKOUT / "docs" / "solver.md", "python")[0])
    assert main(["solve", "--seed", "1"]) == 0
    assert f"win probability  {float(printed.split()[0]):.6f}" in capsys.readouterr().out


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_a_pages_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        path = Path(page.parent, target) if target else page
        assert path.exists(), target
        assert not anchor or anchor in anchors_of(path), f"{target}#{anchor}"


@pytest.mark.slow
def test_the_page_of_tabular_runs(tmp_path):
    printed = run_in(tmp_path, "".join(blocks(CHECKOUT / "docs" / "tabular.md", "python")))
    assert re.search(r"table +0\.0 +0\.0 to 0\.4", printed)
    assert "Discrete(16)" in printed
