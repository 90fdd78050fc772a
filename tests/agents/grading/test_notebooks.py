"""A notebook as an agent."""

import sys

import pytest

from downloads import moving, notebook, write_files
from ninja_agents.evaluation import evaluate

# Each leaves 3 in `move`.
CELLS = [
    ["%matplotlib inline\n!pip install -q \\\n  nothing\npip install it\nmove = 3\ndisplay(move)"],
    ["%%time\n%load_ext autoreload\nmove = 3", "%%bash\nmove = 0", "%%timeit\nmove = 0"],
    ["%time move = 1", "more = %time 2\nmove += more\nfiles = !ls\nmove?"],
    ["move = (7\n  % 4)\nif move:\n    !echo it's"],
    ["text = '''\n!a\n'''\n%who\nmove = len(text) - 1"],
    ["%%writefile helper.py\nmove = 3\n", "from helper import move"],
    ["%%writefile run.py\nmove = 3\n", "%run -i run.py"],
    ["%%writefile run.py\nmove = 3\n", "%run 'run.py'  # again", "%run run"],
    ["move = 0", "if __name__ == '__main__':\n    move = 3"],
    ["  move = 3", ("move = 0", "skip-grading"), "from __future__ import annotations"],
    ["from ninja_agents import evaluation\nevaluation.evaluate('random', seeds=[0])\nmove = 3"],
    ["import pickle\nclass Q: move = 3", "move = pickle.loads(pickle.dumps(Q())).move"],
]


def played(folder, text):
    write_files(folder, {"work.ipynb": text})
    options = {"seeds": [0], "settings": {"level": "#@>#", "max_episode_steps": 1}}
    return evaluate(folder / "work.ipynb", keep_going=True, **options).rows[0]


@pytest.mark.parametrize("cells", CELLS, ids=range(len(CELLS)))
def test_its_cells_run_as_in_jupyter(cells, tmp_path):
    main = sys.modules["__main__"]
    row = played(tmp_path, notebook(*cells, moving("move")))
    assert (row.error, row.outcome) == ("", "won")
    assert sys.modules["__main__"] is main


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            notebook("x = 1", "%%time\ny = x / 0"),
            'work.ipynb, cell 3", line 2, in <module>\n    y =',
        ),
        (notebook("def act(obs)"), "SyntaxError"),
        (notebook("x = 1"), "defines no function"),
        ("<html>", "work.ipynb is not a notebook"),
        ('{"cells": [1]}', "work.ipynb is not a notebook"),
    ],
    ids=range(5),
)
def test_a_fault_is_explained(text, message, tmp_path):
    assert message in played(tmp_path, text).error


@pytest.mark.parametrize("line", ["%run train.py --episodes 5", "%run helpers.ipynb"])
def test_a_run_that_cannot_be_followed_is_not_left_out(tmp_path, line):
    assert "cannot be marked" in played(tmp_path, notebook(line, "act = lambda obs: 3")).error
