"""Each test works in a folder of its own, and leaves no module behind."""

import shutil
import sys

import pytest

from processes import TESTS

EXAMPLES = ("key_and_door",)


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    for name in EXAMPLES:
        shutil.copy(TESTS.parent / "examples" / f"{name}.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)
