"""The notebooks, the example of training, and the README's code."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from processes import TESTS, python

CHECKOUT = TESTS.parent
NOTEBOOKS = sorted((CHECKOUT / "notebooks").glob("*.ipynb"))
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def pictures(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    return sum("image/png" in output.get("data", ()) for output in outputs)


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_is_stored_with_its_pictures(path):
    assert pictures(nbformat.read(path, 4)) >= 2


@pytest.mark.slow
@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_a_notebook_runs(path, tmp_path, monkeypatch):
    monkeypatch.setenv("NOTEBOOK_STEPS", "40000")
    stored = nbformat.read(path, 4)
    client = NotebookClient(nbformat.read(path, 4), resources={"metadata": {"path": tmp_path}})
    assert pictures(client.execute()) == pictures(stored)


def run_in(folder, code):
    return python("-c", f"import os; os.chdir({str(folder)!r})\n{code}")


@pytest.mark.slow
def test_the_example_of_training_learns(tmp_path):
    printed = run_in(tmp_path, (CHECKOUT / "examples" / "train.py").read_text())
    trained, random = map(float, re.findall(r"^\S+ +([\d.]+)%", printed, re.MULTILINE))
    assert trained > random + 30


def test_the_readmes_code_runs(tmp_path):
    code = "".join(re.findall(r"```python\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL))
    assert run_in(tmp_path, code).split() in (["won"], ["died"], ["timeout"])


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.stem)
def test_a_pages_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not Path(page.parent, target).exists()] == []
