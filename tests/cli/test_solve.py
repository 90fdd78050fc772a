"""``ninja-env solve``, and the examples that search."""

import json
import runpy
from pathlib import Path

import pytest
from PIL import Image

from ninja_agents.evaluation import evaluate
from ninja_env.cli import main
from ninja_env.episodes import Replay
from processes import TESTS, python

DUEL = ["--env", "Ninja/Tiny-v0", "--level", "duel.txt"]


@pytest.fixture(autouse=True)
def _beside_a_level(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("duel.txt").write_text("#####\n#@g>#\n#####\n")


def figures(capsys, *arguments):
    assert main(["solve", "--json", *arguments]) == 0
    return json.loads(capsys.readouterr().out)


def test_it_prints_and_draws_the_optimum(capsys):
    assert main(["solve", *DUEL, "--png", "new/values.png"]) == 0
    printed = capsys.readouterr().out
    for expected in (
        "win probability  0.222222",
        "right  0.222222  best",
        "up     0.111111",
        "@ 22→",
    ):
        assert expected in printed
    with Image.open("new/values.png") as picture:
        assert len(picture.getcolors(10**6)) > 50


def test_the_json_has_the_same(capsys):
    found = figures(capsys, *DUEL)
    assert (found["win_probability"], found["best_action"]) == (pytest.approx(2 / 9), "right")
    assert found["values"][1] == [None, pytest.approx(2 / 9), None, 1, None]
    assert found["policy"][1] == [None, "right", None, None, None]


def test_the_default_is_tiny_but_a_level_is_played_as_in_the_other_commands(capsys):
    found = figures(capsys, "--seed", "4", "--split", "validation")
    assert [found[key] for key in ("env_id", "split", "seed")] == ["Ninja/Tiny-v0", "validation", 4]
    found = figures(capsys, "--level", "duel.txt")
    assert found["env_id"] == "Ninja/Maze-v0"
    assert 0.99 < found["win_probability"] < 1


def test_a_map_that_takes_too_many_states_is_left_out(capsys):
    found = figures(capsys, "--set", "level=@>..", "--max-states", "3")
    assert (found["win_probability"], found["values"]) == (1, None)


def test_a_pipe_without_arrows_gets_letters(tmp_path):
    arguments = ["solve", *DUEL[:-1], tmp_path / "duel.txt"]
    assert "@ 22R" in python("-m", "ninja_env", *arguments, PYTHONIOENCODING="cp1252")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--env Ninja/Maze-v0", "too many states: the solver's limit is 20,000"),
        ("--env Ninja/Depths-v0", "cannot be solved exactly"),
        ("--env Ninja/Tiny", "Did you mean 'Ninja/Tiny-v0'"),
        ("--max-states 10", "limit of 10 states"),
        ("--max-states 0", "max_states=0"),
        ("--level duel.txt --png duel.txt", "--png duel.txt holds something else"),
        ("--set max_episode_steps=0", "max_episode_steps=0"),
        ("--level nowhere.txt", "nowhere.txt does not exist"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message, capsys):
    assert main(["solve", *arguments.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert message in printed.err


def test_the_tree_search_wins_seeds_that_beeline_loses(capsys):
    seed = next(row.seed for row in evaluate("beeline", seeds=range(20)).rows if not row.won)
    runpy.run_path(TESTS.parent / "examples" / "prove_winnable.py")["main"](seed)
    assert "1 of 1 seeds are proven winnable" in capsys.readouterr().out
    replay = Replay.load(f"runs/search/seed-{seed}.json")
    assert (replay.verify().outcome, replay.setup.split, replay.setup.changes()) == (
        "won",
        "test",
        {},
    )


def test_it_keeps_to_the_step_limit(capsys):
    found = figures(capsys, "--set", "level=#@.....>#", "--set", "max_episode_steps=3")
    assert (found["win_probability"], found["settings"]["max_episode_steps"]) == (0, 3)


@pytest.mark.slow
def test_the_regret_of_the_honest_tree_search_falls():
    search = runpy.run_path(TESTS.parent / "examples" / "tree_search.py")["TreeSearch"]
    agents = {str(n): type("Search", (search,), {"simulations": n}) for n in (2, 300)}
    settings = {"level": "#@.g>#", "max_episode_steps": 12}
    few, many = evaluate(agents, "Ninja/Tiny-v0", seeds=range(6), settings=settings).summary.agents
    assert many.regret < 0.03 < 0.08 < few.regret


def test_endless_steps_are_null(capsys):
    found = figures(capsys, *DUEL, "--set", "miss_chance=1", "--set", "max_episode_steps=-1")
    assert (found["win_probability"], found["expected_steps"], found["split"]) == (0, None, None)
