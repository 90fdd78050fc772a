"""Sweeps and suites."""

import csv
import json
import shutil
from pathlib import Path

import numpy as np
import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.report.markup import TextTable, _fitting_columns
from ninja_agents.trained import pretrained_path
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.cli.options import parse_series
from ninja_env.replays import Replay
from processes import TESTS

SKILLS = ["Keys", "Rooms", "Memory", "Mission", "Crossing"]
BRIEF = {"max_episode_steps": 2}
TWO = ["Ninja/Keys-v0", "Ninja/Rooms-v0"]


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(arguments):
    return main(["evaluate", *arguments.split()])


def copy_weights(name, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(pretrained_path(f"Ninja/{name}-v0"), path)


def rows_of(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_each_value_of_a_sweep_is_the_evaluation_with_that_setting():
    sweep = {"size": np.array([7, 11]), "max_episode_steps": iter([8, 30]), "rewards.win": [2, 3]}
    settings = {"rewards": {"step": 0}}
    swept = evaluate(iter(["beeline", "random"]), seeds=range(6), settings=settings, sweep=sweep)
    assert list(swept.evaluations) == ["size=7", "size=11"]
    settings = {"size": 11, "max_episode_steps": 30, "rewards": {"step": 0, "win": 3}}
    alone = evaluate(["beeline", "random"], seeds=range(6), settings=settings)
    assert swept.evaluations["size=11"].rows == alone.rows
    result, agent = swept.summary.tasks[1].results["beeline"], alone.summary.agents[0]
    assert (result.win_rate, result.win_rate_ci) == (agent.win_rate, agent.win_rate_ci)
    assert swept.summary.methods == []


def test_a_sweep_writes_one_table_and_one_plot_in_place_of_an_earlier_evaluation(capsys):
    assert run("beeline --seeds 0 --set enemies=0 --set traps=0 --out out") == 0
    capsys.readouterr()
    sweep = "--sweep size=7,11 --sweep max_episode_steps=5*size"
    assert run(f"beeline {sweep} --seeds 0:3 --out out --replays") == 0
    files = sorted(
        path.name for part in ("tables", "plots") for path in Path("out", part).iterdir()
    )
    assert files == ["sweep.md", "sweep.pdf", "sweep.tex"]
    rows, printed = rows_of("out/episodes.csv"), capsys.readouterr().out
    tasks = json.loads(Path("out/summary.json").read_text())["tasks"]
    for number, (task, size) in enumerate(zip(tasks, (7, 11), strict=True), 1):
        rate = np.mean([row["outcome"] == "won" for row in rows if row["task"] == f"size={size}"])
        assert task["results"]["beeline"]["win_rate"] == rate
        assert f"{size} {5 * size} {rate:.1%} (" in " ".join(printed.split())
        assert f"| {size} | {5 * size} | {rate:.1%} (" in Path("out/tables/sweep.md").read_text()
        replay = Replay.load(f"out/replays/{number}-size-{size}/1-beeline-seed-0.json")
        assert replay.setup.settings["size"] == size


def test_one_step_limit_that_confounds_a_sweep_gets_a_warning(capsys):
    common = "beeline --seeds 0:3 --set enemies=0 --set traps=0 --sweep size=7,21"
    run(f"{common} --set max_episode_steps=20")
    assert "reaches it in 100.0% of its episodes at size=21" in capsys.readouterr().out
    run(f"{common} --sweep max_episode_steps=20,21")
    assert "The step limit is always" not in capsys.readouterr().out


def test_the_split_can_be_swept_and_a_view_that_an_agent_ignores_gets_a_warning(capsys):
    sweep = {"split": ["train", "test"], "view": [9, 5]}
    swept = evaluate("pretrained", seeds=[0], settings=BRIEF, sweep=sweep)
    assert [task.summary.split for task in swept.summary.tasks] == ["train", "test"]
    swept.show()
    assert "For split=test: pretrained: It plays with its own view=9" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("11, 15,", [11, 15]),
        ("[11, 15]", [11, 15]),
        ("1e3,none,0.5,true", [1000, None, 0.5, True]),
        ("a.txt,full", ["a.txt", "full"]),
        ('[],["trap","wall"]', [[], ["trap", "wall"]]),
    ],
)
def test_the_values_of_a_sweep_are_read_as_people_write_them(text, values):
    assert repr(parse_series("--sweep", (f"key={text}",))) == repr({"key": values})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("random --sweep size", "write KEY=VALUES"),
        ("random --sweep size=11,2", "For size=2: "),
        ("random --sweep sise=11,15", "Did you mean 'size'"),
        ("random --sweep size=11,11", "listed 2 times"),
        ("random --sweep size=11 --sweep size=15", "size twice"),
        ("random --sweep size=11,15 --set size=11", "both set and swept"),
        ("random --sweep size=11,15 --sweep enemies=1", "2 of size and 1 of enemies"),
        ("random --sweep max_episode_steps=9*size", "needs an earlier --sweep"),
        ("random --sweep size=11 --suite skills", "drop one"),
        ("random --suite skills --env Ninja/Maze-v0", "drop one"),
        ("random --suite skils", "use skills or all, or list ids"),
        ("random --suite skills --set size=11", "For Ninja/Keys-v0: Unknown keyword 'size'"),
        ("runs/{env} --suite skills", "no agent 'runs/Keys'"),
    ],
)
def test_a_mistake_is_explained_before_anything_is_played(arguments, message, capsys):
    assert run(f"{arguments} --out out") == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()


@pytest.mark.parametrize("sweep", ["size=11", {}, {"size": 11}, {"size": range(10**12)}])
def test_python_refuses_what_is_no_sweep(sweep):
    with pytest.raises(SettingError, match="sweep"):
        evaluate("random", sweep=sweep)


def test_the_suite_of_skills_compares_methods_over_its_five_tasks():
    for name in SKILLS:
        for seed in range(2):
            copy_weights(name, f"runs/{name.lower()}/seed-{seed}.safetensors")
    pattern = "runs/{env}/seed-*.safetensors"
    suite = evaluate([pattern, "random"], seeds=range(3), suite="skills", out="out")
    assert list(suite.evaluations) == [f"Ninja/{name}-v0" for name in SKILLS]
    assert suite.summary.pooled_tasks == list(suite.evaluations)
    trained, random = suite.summary.methods
    assert (trained.name, trained.runs_per_task, len(trained.runs)) == (pattern, 2, 10)
    rates = sorted(each.win_rate("random") for each in suite.evaluations.values())
    assert random.win_rate_iqm == pytest.approx(np.mean(rates[1:4]))
    (pair,) = suite.summary.method_comparisons
    assert (pair.first, pair.probability_of_improvement.value > 0.8) == (pattern, True)
    plots = {path.stem for path in Path("out/plots").iterdir()}
    assert plots == {"suite", "methods", "profiles"}
    assert f"<b>{pattern}</b> wins" in Path("out/report.html").read_text("utf-8")
    rows = rows_of("out/episodes.csv")
    assert (len(rows), None in rows[-1]) == (5 * 3 * 3, False)


@pytest.mark.parametrize("spelling", ["Keys", "keys", "Keys-v0", "Ninja-Keys-v0", "Ninja/Keys-v0"])
def test_a_path_takes_the_id_in_any_usual_spelling_and_the_keywords(spelling):
    copy_weights("Keys", f"{spelling}/2.safetensors")
    path = Path("{env}/{max_episode_steps}.safetensors")
    (row,) = evaluate(path, "Ninja/Keys-v0", seeds=[0], settings=BRIEF).rows
    assert (row.agent, row.steps) == (str(path), 2)


def test_methods_are_pooled_only_where_each_has_all_its_runs():
    for name, seed in (("Keys", 0), ("Keys", 1), ("Rooms", 0)):
        copy_weights(name, f"{name}-{seed}.safetensors")
    agents = {"ppo": "{env}-*.safetensors", "random": "random"}
    summary = evaluate(agents, seeds=[0], settings=BRIEF, suite=TWO).summary
    assert [len(task.results["ppo"].runs) for task in summary.tasks] == [2, 1]
    assert summary.pooled_tasks == TWO[:1]


def test_an_agent_that_lacks_a_skills_task_fails_and_is_not_counted_as_losing(capsys):
    assert run("beeline random --suite skills --seeds 0 --set max_episode_steps=2") == 1
    printed = capsys.readouterr()
    assert "beeline cannot play Ninja/Keys-v0" in printed.err
    assert printed.out.count("not played") == 4
    with pytest.raises(SettingError, match="beeline cannot play"):
        evaluate(["beeline", "random"], suite="skills")


def test_the_suite_all_has_every_id_that_an_agent_fits():
    def four_moves_and_wait(obs):
        return 4

    agents = [pretrained_path("Ninja/Maze-v0"), "turret", four_moves_and_wait]
    suite = evaluate(agents, seeds=[0], settings=BRIEF, regret=False, suite="all")
    weights, turret, waiter = (
        {task.value for task in suite.summary.tasks if name in task.results}
        for name in (str(agents[0]), "turret", "four_moves_and_wait")
    )
    assert (weights, turret) == ({"Maze", "Tiny"}, {"Arena", "ArenaHard"})
    assert ("Timed" in waiter, "Maze" in waiter) == (True, False)
    assert (suite.has_failures, suite.summary.methods) == (False, [])
    with pytest.raises(SettingError, match="turet cannot play"):
        evaluate(["random", "turet"], seeds=[0], regret=False, suite="all")


def test_a_sweep_resumes_and_can_gain_values(counting):
    options = {"seeds": range(3), "settings": BRIEF, "out": "out", "resume": True}
    with pytest.raises(KeyboardInterrupt):
        evaluate(counting.file(stop_after=4), sweep={"view": [5, "full"]}, **options)
    evaluate(counting.file(), sweep={"view": [5, "full", 7]}, **options)
    assert counting.played == [0, 1, 2, 0, 1, 2, 0, 1, 2]
    assert len(rows_of("out/episodes.csv")) == 9


@pytest.mark.slow
def test_workers_and_isolation_change_no_episode_of_a_suite():
    Path("agent.py").write_text("def act(obs):\n    return int(obs['grid'].sum()) % 4\n")
    options = {"seeds": range(12), "suite": TWO}
    plain = evaluate(["agent.py", "random"], **options)
    spread = evaluate(["agent.py", "random"], workers=2, isolate=True, out="out", **options)
    assert [x.rows for x in spread.evaluations.values()] == [
        x.rows for x in plain.evaluations.values()
    ]


def test_a_table_that_is_too_wide_for_the_terminal_is_split_and_not_cut():
    table = TextTable("name", "Title", ("Task", "a", "b", "c"), [("Keys", *["x" * 20] * 3)])
    assert list(_fitting_columns(table, 73)) == [[0, 1, 2, 3]]
    assert list(_fitting_columns(table, 72)) == [[0, 1, 2], [0, 3]]


@pytest.mark.slow
def test_the_manuals_example_runs(capsys):
    page = (TESTS.parent / "docs" / "papers.md").read_text("utf-8")
    exec(page.partition("```python\n")[2].partition("```")[0], {})
    assert "Ninja/Maze-v0 by size, 50 test seeds" in capsys.readouterr().out
    assert Path("skills/plots/suite.pdf").is_file()
