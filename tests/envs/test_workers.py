"""Vector envs that are spread over processes, against those of one process."""

import gc
import os
import signal
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ClosedEnvironmentError, ResetNeeded
from gymnasium.vector import AutoresetMode

from ninja_agents import make_vec_env
from ninja_env import SettingError
from ninja_env.envs.presets import DEFAULT_ID, Preset
from ninja_env.games.maze import MazeGame
from ninja_env.processes.worker import Channel
from processes import TESTS, python
from trajectories import BUSY, COPIERS, IDS, OBS_MODES, assert_same, batches, busy, guided

COUNT = 5  # The shares are uneven.
STILL = [0] * COUNT

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals")


@pytest.fixture
def make():
    made = []

    def make(env_id=DEFAULT_ID, workers=2, maker=gym.make_vec, **keywords):
        made.append(maker(env_id, COUNT, workers=workers, **keywords))
        return made[-1]

    yield make
    for env in made:
        env.close()


@pytest.fixture
def pair(make):
    return lambda *args, workers=2, **keywords: [
        make(*args, workers=each, **keywords) for each in (workers, 1)
    ]


@pytest.fixture
def troubled(make):
    """An env whose last game runs a function at its next step."""

    class Troubled(MazeGame):
        trouble = None

        def play(self, action):
            trouble, self.trouble = self.trouble, None
            if trouble:
                trouble()
            return super().play(action)

    def troubled(trouble):
        env = make(preset=Preset("Troubled-v0", "", Troubled, 50))
        env.reset(seed=0)
        plant = [None] * (COUNT - 1) + [trouble]
        env._env_batch.each(lambda one, f: setattr(one.game, "trouble", f), range(COUNT), plant)
        return env

    return troubled


def same(envs, method, *args, **keywords):
    spread, single = (getattr(env, method)(*args, **keywords) for env in envs)
    assert_same(spread, single)
    return single


def play_both(envs, steps):
    same(envs, "reset", seed=5)
    for row in guided(envs[1], steps):
        _, _, terminated, truncated, _ = same(envs, "step", row)
        ended = terminated | truncated
        if envs[0].autoreset_mode is AutoresetMode.DISABLED and ended.any():
            with pytest.raises(ResetNeeded, match=str(np.flatnonzero(ended)[-1])):
                envs[0].step(row)
            same(envs, "reset", options={"reset_mask": ended})


def process_of(env):
    return env._env_batch._workers[0]._process


@pytest.mark.parametrize(
    ("obs_mode", "mode"), list(zip(OBS_MODES, [*AutoresetMode] * 2, strict=False))
)
def test_it_equals_one_process_step_for_step(pair, obs_mode, mode):
    play_both(pair(obs_mode=obs_mode, autoreset_mode=mode, **BUSY), 60)


@pytest.mark.slow
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("env_id", IDS)
def test_so_does_every_id_on_three_workers(pair, env_id, mode):
    play_both(pair(env_id, workers=3, autoreset_mode=mode, **busy(env_id)), 100)


def test_so_does_the_env_for_stable_baselines(pair):
    envs = pair(maker=make_vec_env, seed=5, render_mode="rgb_array", **BUSY)
    same(envs, "reset")
    for row in guided(envs[1], 60):
        same(envs, "step", row)
        assert_same(*(env.reset_infos for env in envs))
    same(envs, "set_attr", "note", 7, [-1, 0])
    assert same(envs, "get_attr", "note", [4, 0]) == [7, 7]
    assert (same(envs, "has_attr", "note"), same(envs, "has_attr", "to_text")) == (False, True)
    same(envs, "env_method", "to_text", indices=[3, 0, 4])
    same(envs, "get_images")


def test_the_other_methods_give_the_same(pair):
    envs = pair(render_mode="ansi", **BUSY)
    same(envs, "reset", seed=[9, 9, 2, 0, 4])
    same(envs, "configure", enemies=1)
    same(envs, "reset", seed=[None, 7, None, 1, None])
    same(envs, "reset", options={"reset_mask": np.arange(COUNT) == 3})
    same(envs, "step", STILL)
    same(envs, "set_attr", "note", list("abcde"))
    assert same(envs, "get_attr", "note") == tuple("abcde")
    same(envs, "action_masks")
    same(envs, "render")
    same(envs, "call", "restore", envs[0].call("snapshot")[-1])
    assert len(set(same(envs, "call", "to_text"))) == 1


def test_bad_input_changes_no_game(pair):
    envs = pair(**BUSY)
    with pytest.raises(ResetNeeded):
        envs[0].step(STILL)
    same(envs, "reset", seed=1)
    for bad in (-1, 99):
        with pytest.raises(SettingError, match=rf"actions\[4\]={bad}"):
            envs[0].step(np.array([1, 1, 1, 1, bad]))
    with pytest.raises(SettingError, match="seed=-1"):
        envs[0].reset(seed=[1, 1, 1, 1, -1])
    with pytest.raises(SettingError, match="enemies=-1"):
        envs[0].configure(enemies=-1)
    same(envs, "step", STILL)
    same(envs, "reset")


def test_an_observation_is_never_overwritten_while_any_view_of_it_is_held(pair):
    envs = pair(**BUSY)
    same(envs, "reset", seed=0)
    kept = [[], []]
    for step, row in enumerate(batches(envs[1], 40)):
        for env, views in zip(envs, kept, strict=True):
            grid = env.step(row)[0]["grid"]
            if step % 3 == 0:
                views.append(grid[1:].T)
    envs[0].close()
    assert_same(*kept)


def test_the_memory_of_a_dropped_observation_is_used_again(make):
    env = make(obs_mode="flat")
    assert len({env.reset(seed=0)[0].ctypes.data for _ in range(10)}) == 1


SCRIPT = """
import multiprocessing
import gymnasium as gym
import ninja_env
from ninja_env.engine import Item
from ninja_env.games.maze import MazeGame

class Charm(Item):
    name, sign, sprite = "charm", "c", "key"

class Mine(MazeGame):
    pieces = (*MazeGame.pieces, Charm)
    rewards = {**MazeGame.rewards, "luck": 0.5}

    def play(self, action):
        self.earn("luck")
        return super().play(action)

ninja_env.register_game("Mine/Luck-v0", Mine, size=7)

def main():
    play = Mine.play
    for workers in (1, 2):
        env = gym.make_vec("Mine/Luck-v0", 3, workers=workers)
        env.reset(seed=0)
        env.call("restore", env.call("snapshot")[-1])
        print(env.step([1, 2, 3])[1].tolist())
        assert {type(game) for game in env.get_attr("game")} == {Mine}
    assert Mine.play is play
"""
IN_A_POOL = """
if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        pool.apply(main)
"""


@pytest.mark.parametrize(
    "ending", ["main()", pytest.param(IN_A_POOL, marks=pytest.mark.slow)], ids=["plain", "pool"]
)
def test_an_id_from_a_script_works(tmp_path, ending):
    (tmp_path / "script.py").write_text(SCRIPT + ending)
    single, spread = python("-u", "-W", "error", tmp_path / "script.py").splitlines()
    assert single == spread


@pytest.mark.slow
def test_a_module_that_starts_workers_when_imported_is_refused(tmp_path):
    (tmp_path / "eager.py").write_text(SCRIPT + "main()")
    with pytest.raises(AssertionError, match="A worker cannot start workers"):
        python("-c", f"import sys; sys.path.append({str(tmp_path)!r}); import eager")


def test_an_exception_arrives_with_its_traceback_and_the_env_goes_on(troubled):
    def stumble():
        print("Printing must not disturb the replies.", flush=True)
        raise KeyError("pebble")

    env = troubled(stumble)
    with pytest.raises(KeyError, match="pebble") as caught:
        env.step(STILL)
    assert "in stumble" in caught.value.__notes__[0]
    assert env.reset(seed=3)[1]["seed"].tolist() == [3, 4, 5, 6, 7]


def test_so_does_one_that_cannot_be_pickled(troubled):
    def stumble():
        raise KeyError("pebble", (each for each in ()))

    with pytest.raises(RuntimeError, match=r"KeyError.*pebble"):
        troubled(stumble).step(STILL)


def test_a_worker_that_dies_in_a_step_is_an_error(troubled):
    env = troubled(lambda: os._exit(3))
    with pytest.raises(ChildProcessError, match="exit code 3"):
        env.step(STILL)
    with pytest.raises(ChildProcessError, match="make a new env"):
        env.reset()


def test_so_is_one_that_dies_between_steps(make):
    env = make()
    process_of(env).kill()
    process_of(env).wait()
    with pytest.raises(ChildProcessError, match="died"):
        env.reset()


def test_the_env_goes_on_after_ctrl_c(pair, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    envs = pair()
    same(envs, "reset", seed=0)
    with monkeypatch.context() as patch:
        patch.setattr(Channel, "wait", interrupt)
        with pytest.raises(KeyboardInterrupt):
            envs[0].step(STILL)
    play_both(envs, 5)


def test_closing_ends_the_workers(make):
    env = make()
    env.close()
    env.close()
    assert process_of(env).returncode is not None
    with pytest.raises(ClosedEnvironmentError):
        env.reset()


def test_so_does_dropping_the_env():
    process = process_of(gym.make_vec(DEFAULT_ID, 2, workers=2))
    gc.collect()
    assert process.returncode is not None


@posix_only
@pytest.mark.slow
@pytest.mark.parametrize("nap", [0, 600], ids=["idle", "stuck"])
def test_so_does_killing_the_parent(nap):
    code = f"""
import os, subprocess, sys, time, gymnasium as gym
env = gym.make_vec("ninja_env:Ninja/Maze-v0", 2, workers=2)
def report():
    os.child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    print(os.getpid(), file=sys.stderr, flush=True)
    time.sleep({nap})
env.set_attr("task", [None, report])
env.call("task")
time.sleep(600)
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], cwd=TESTS, stderr=subprocess.PIPE
    ) as parent:
        worker = int(parent.stderr.readline())
        parent.kill()
        try:
            # The pipe ends only when the worker and its own child, which share it, are gone.
            assert parent.communicate(timeout=30)[1] == b""
        except subprocess.TimeoutExpired:
            os.kill(worker, signal.SIGKILL)
            raise


@pytest.mark.parametrize("workers", [0, -1, COUNT + 1, 1.5, "2", None])
def test_a_bad_number_of_workers_is_refused(make, workers):
    with pytest.raises(SettingError, match=f"workers={workers!r}.* 1 to {COUNT}"):
        make(workers=workers)


def test_what_needs_one_process_says_so(make):
    with pytest.raises(SettingError, match=r"human.*workers=1"):
        make(render_mode="human")
    env = make()
    with pytest.raises(AttributeError, match=r"get_attr.*workers=1"):
        _ = env.envs
    with pytest.raises(SettingError, match=r"cannot be sent.*workers=1"):
        env.set_attr("note", (each for each in ()))
    for copier in COPIERS.values():
        with pytest.raises(TypeError, match="workers=1"):
            copier(env)
