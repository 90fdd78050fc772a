"""A seed and its actions give the same episode everywhere. See catalogue.py when one changes."""

import json

import pytest

import catalogue
from combinations import crossed
from processes import python
from trajectories import IDS

HINT = "If the change is meant, run: python tests/catalogue.py > tests/catalogue.json"


def test_every_trajectory_is_as_recorded():
    assert catalogue.played() == catalogue.recorded(), HINT


def test_no_two_cases_play_alike():
    assert len(set(catalogue.recorded().values())) == len(catalogue.CASES)


@pytest.mark.parametrize("hash_seed", [pytest.param("0", marks=pytest.mark.slow), "4242"])
def test_another_process_plays_alike(hash_seed):
    assert json.loads(python("catalogue.py", PYTHONHASHSEED=hash_seed)) == catalogue.played()


@pytest.mark.parametrize(("env_id", "mode"), crossed(IDS, ["ansi", "rgb_array", "human"]))
def test_a_rendered_env_plays_alike(env_id, mode):
    name, steps = f"{env_id} grid", 60
    with catalogue.start(name, mode) as env:
        env.unwrapped.renderer.fps = None
        assert catalogue.digest(env, steps) == catalogue.digest(catalogue.start(name), steps)
