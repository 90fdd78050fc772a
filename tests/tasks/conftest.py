"""Each test works in a folder of its own, and leaves no id or module behind."""

import shutil
import sys

import gymnasium as gym
import pytest

from ninja_env.envs.presets import PRESETS
from processes import TESTS

EXAMPLES = ("key_and_door",)


@pytest.fixture(autouse=True)
def _beside_the_examples(tmp_path, monkeypatch):
    for name in EXAMPLES:
        shutil.copy(TESTS.parent / "examples" / f"{name}.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    before = set(PRESETS)
    yield
    for env_id in set(PRESETS) - before:
        del PRESETS[env_id]
        gym.registry.pop(env_id, None)
    for file in tmp_path.glob("*.py"):
        sys.modules.pop(file.stem, None)
