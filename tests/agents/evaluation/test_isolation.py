"""Agents in processes of their own."""

import os
import sys
import time

import numpy as np
import psutil
import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_env import SettingError

BRIEF = {"max_episode_steps": 12}


def isolated(agent, seeds=range(2), env_id="Ninja/Maze-v0", **options):
    options = {"settings": BRIEF, "keep_going": True, "move_seconds": 20, **options}
    return evaluate(agent, env_id, seeds=seeds, isolate=True, **options).rows


def failing_once(tmp_path, fail):
    """An agent that calls ``fail`` at its first move, and never again in any process."""

    def act(obs):
        if not (tmp_path / "failed").exists():
            (tmp_path / "failed").touch()
            fail()
        return 0

    return act


@pytest.mark.parametrize("env_id", ["Ninja/Maze-v0", "Ninja/Depths-v0"])
def test_it_sees_the_same_observations_and_masks(env_id):
    class Digest:
        def predict(self, obs, state, episode_start, deterministic, action_masks):
            total = (0 if episode_start[0] else state) + int(obs["grid"].sum() + obs["stats"].sum())
            return np.flatnonzero(action_masks)[total % action_masks.sum()], total

    rows = isolated(Digest, env_id=env_id)
    assert rows == evaluate(Digest, env_id, seeds=range(2), settings=BRIEF).rows
    assert len(set(rows[0].actions)) > 1


def test_it_gets_neither_the_game_nor_the_seed():
    class Spy:
        def __init__(self, env):
            self.env = env.unwrapped

        def seed(self, seed):
            self.given = seed

        def __call__(self, obs):
            known = self.given, self.env.np_random_seed, vars(self.env)
            raise ValueError(hasattr(self.env, "game"), "123456789" in repr(known))

    (row,) = isolated(Spy, [123456789])
    assert row.error.endswith("ValueError: (False, False)")


def test_the_solver_says_that_the_stand_in_has_no_game():
    (row,) = isolated(lambda env: solve(env), [0], "Ninja/Tabular-v0")  # noqa: PLW0108
    assert "stand-in, which has no game to play or solve" in row.error


@pytest.mark.parametrize(
    ("fail", "limits", "cause"),
    [
        (lambda: time.sleep(60), {"move_seconds": 1}, "too slow"),
        (lambda: os._exit(3), {}, "exited"),
        (lambda: (b"x" * 2**28, time.sleep(60)), {"memory_mb": 200}, "out of memory"),
    ],
)
def test_a_lost_process_costs_one_episode(fail, limits, cause, tmp_path):
    before = set(psutil.Process().children())
    first, second = isolated(failing_once(tmp_path, fail), **limits)
    assert (first.outcome, first.cause) == ("error", cause)
    assert second.outcome != "error"
    assert set(psutil.Process().children()) <= before


def test_an_agent_that_always_exits_is_given_up(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.isolation._MOST_STOPS_IN_A_ROW", 2)
    rows = isolated(lambda obs: os._exit(0), range(4))
    assert [row.cause for row in rows] == ["exited"] * 2 + ["not played"] * 2


def test_a_reply_that_names_code_is_not_run(tmp_path):
    class Reply:
        def __reduce__(self):
            return os.mkdir, (tmp_path / "made",)

    def act(obs):
        sys.modules["ninja_agents.evaluation.isolation"].AgentError.of = lambda _: Exception(
            Reply()
        )
        raise ValueError

    assert [row.cause for row in isolated(act, [0])] == ["exited"]
    assert not (tmp_path / "made").exists()


def test_a_flood_of_output_goes_nowhere(capfd):
    def loud(obs):
        print("x" * 10**6)
        os.write(2, b"x" * 10**6)
        return 0

    assert "error" not in [row.outcome for row in isolated(loud)]
    assert capfd.readouterr() == ("", "")


def test_its_file_is_never_run_in_the_evaluating_process(tmp_path):
    (tmp_path / "agent.py").write_text("import os\nos._exit(7)\n")
    rows = isolated(tmp_path / "agent.py")
    assert [row.cause for row in rows] == ["not loaded"] * 2
    assert "exit code 7" in rows[0].error


def test_a_lone_agent_is_loaded_only_once(tmp_path):
    code = "with open(__file__ + '.log', 'a') as log: log.write('x')\nact = lambda obs: 0"
    (tmp_path / "agent.py").write_text(code)
    assert "error" not in [row.outcome for row in isolated(tmp_path / "agent.py")]
    assert (tmp_path / "agent.py.log").read_text() == "x"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"move_seconds": 2}, "add --isolate"),
        ({"isolate": True, "move_seconds": 0}, "move_seconds=0"),
        ({"isolate": True, "memory_mb": 1}, "memory_mb=1"),
    ],
)
def test_wrong_limits_are_explained(options, message):
    with pytest.raises(SettingError, match=message):
        evaluate("random", seeds=[0], **options)
