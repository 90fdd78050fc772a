"""One policy trained by several processes."""

import os
import pickle
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import psutil
import pytest
import torch

from ninja_agents.trained.weights import Weights
from ninja_agents.training import RunFolder, resume, train
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.learner import Learner
from ninja_agents.training.muon import Muon
from ninja_agents.training.team import _SLOT_BYTES, ALONE, LocalGroup, ProcessGroup
from ninja_env.processes import SharedMemory, Worker, dumps
from processes import TESTS, python
from tiny_runs import flags, learner_of, same_weights, tiny

# Five envs do not divide evenly, and nor do three episodes.
UNEVEN = {"cores": 2, "num_envs": 5, "steps": 480, "validate_every": 240, "validation_episodes": 3}


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    """A run without Gloo, as under torch 2.8 for Windows. Beside it is a copy from half-way."""
    path, learn = tmp_path_factory.mktemp("cores") / "whole", Learner.learn_rollout

    def copy_and_learn(learner):
        if learner.steps == UNEVEN["validate_every"]:
            shutil.copytree(path, path.with_name("half"))
        return learn(learner)

    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(torch.distributed, "init_process_group")
        patch.setattr(Learner, "learn_rollout", copy_and_learn)
        return train(tiny(**UNEVEN), path, quiet=True)


def test_two_processes_resume_exactly_and_leave_none_behind(whole, capsys):
    before = psutil.Process().children()
    resumed = resume(whole.path.with_name("half"))
    assert "Resuming at 240 steps" in capsys.readouterr().out
    assert same_weights(resumed.last_weights, whole.last_weights)
    assert resumed.read_curve() == whole.read_curve()
    assert psutil.Process().children() == before


def test_each_process_has_its_own_envs(whole):
    leader, other = map(pickle.loads, Checkpoint.load(whole.checkpoint).states)
    played = [
        [game.seed for game in state["envs"].__getstate__()["_games"]] for state in (leader, other)
    ]
    assert [len(each) for each in played] == [2, 3]
    assert len({*played[0], *played[1]}) == 5


def test_a_resume_on_other_cores_goes_on_from_the_weights(whole, tmp_path, capsys):
    folder = resume(shutil.copytree(whole.path, tmp_path / "run"), cores=1, steps=560)
    assert "cores changed from 2 to 1" in capsys.readouterr().out
    assert Weights.load(folder.last_weights).record.training["steps"] == 560


@pytest.mark.parametrize("algorithm", ["ppo", "recurrent"])
@pytest.mark.parametrize("batch_size", [3, 20, 32, 80])
def test_the_shares_have_as_many_minibatches_and_use_each_step_once(algorithm, batch_size):
    plan = learner_of(tiny(algorithm=algorithm, num_envs=5, batch_size=batch_size, cores=3)).plan
    counts = set()
    for rank in range(3):
        model = Learner(plan, ProcessGroup(rank, 3)).model
        buffer = model.rollout_buffer
        model.collect_rollouts(model.env, model._setup_learn(1)[1], buffer, 16)
        batches = list(buffer.minibatches(batch_size, 5))
        counts.add(len(batches))
        used = np.concatenate([batch.returns for batch in batches if batch])
        assert sorted(used) == sorted(buffer.returns.ravel())
    assert len(counts) == 1


SCRIPT = """
    import os, sys
    sys.path.append({tests!r})
    import gymnasium as gym
    from ninja_agents.training import resume, train
    from ninja_env import register_game
    from ninja_env.games.maze import MazeGame
    from tiny_runs import same_weights, stopped, tiny

    class Mine(MazeGame):
        def play(self, action):
            if {fails} and os.getpid() != LEADER:
                raise KeyError("my mistake")
            super().play(action)

    LEADER = os.getpid()
    register_game("Mine/Maze-v0", Mine)
    config = tiny(env="Mine/Maze-v0", cores=2)
    whole = train(config, {out!r} + "/whole", quiet=True)
    again = stopped(config, {out!r} + "/again", 2)
    assert b"my mistake" not in again.checkpoint.read_bytes(), "It would resume with old code."
    again = resume(again, quiet=True)
    print(same_weights(whole.last_weights, again.last_weights))
"""


def script(folder, fails):
    code = SCRIPT.format(tests=str(TESTS), out=str(folder), fails=fails)
    (folder / "script.py").write_text(textwrap.dedent(code))
    return folder / "script.py"


@pytest.mark.slow
def test_a_script_without_a_main_guard_trains_its_own_game_and_resumes_it(tmp_path):
    assert python(script(tmp_path, fails=False)).split() == ["True"]


LOGGING = """
import os
import gymnasium as gym
from ninja_agents.training import train
from tiny_runs import tiny

class Log(gym.Wrapper):
    file = None

    def step(self, action):
        Log.file = Log.file or open(f"{os.getpid()}.log", "w")
        Log.file.write(".")
        return super().step(action)

if __name__ == "__main__":
    train(tiny(cores=2, steps=1), "run", quiet=True, wrappers=[Log])
"""


@pytest.mark.slow
def test_what_a_wrapper_has_written_in_another_process_is_kept(tmp_path):
    (tmp_path / "script.py").write_text(LOGGING)
    paths = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    environment = {**os.environ, "PYTHONPATH": paths}
    subprocess.run([sys.executable, "script.py"], cwd=tmp_path, env=environment, check=True)
    assert [file.stat().st_size >= 32 for file in tmp_path.glob("*.log")] == [True, True]


@pytest.mark.slow
def test_an_error_in_another_process_is_shown_and_ends_the_run(tmp_path):
    command = [sys.executable, script(tmp_path, fails=True)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 1
    assert "KeyError: 'my mistake'" in done.stderr
    assert "It was raised in a worker process" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["leader", "follower"])
def test_no_process_outlives_one_that_is_killed(victim, tmp_path):
    options = flags(cores=2, steps=10**8, checkpoint_seconds=0)
    command = [sys.executable, "-m", "ninja_env", "train", "--out", "run", *options]
    where = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(tmp_path)}}
    with psutil.Popen(command, **where, stdout=subprocess.DEVNULL) as leader:
        while leader.poll() is None and not RunFolder(tmp_path / "run").checkpoint.exists():
            time.sleep(0.01)
        (follower,) = leader.children()
        assert leader.net_connections() == follower.net_connections() == []
        (leader if victim == "leader" else follower).send_signal(signal.SIGKILL)
        _, alive = psutil.wait_procs([leader, follower], 30)
        assert [each for each in alive if each.status() != psutil.STATUS_ZOMBIE] == []


UNTIL_A_WORKER_STARTS = """
import sys
from ninja_agents.training import team
from ninja_env.cli import main

team.Worker = lambda *_: sys.exit(print("loaded:", *{"torch", "matplotlib"} & {*sys.modules}))
main(["train", "--cores", "2", "--out", sys.argv[1]])
"""


def test_the_other_processes_start_before_the_leader_loads_torch(tmp_path):
    assert python("-c", UNTIL_A_WORKER_STARTS, tmp_path).split() == ["loaded:"]


def add_up(group):
    lengths = [1, 2**20 + 3, 1000, *[7] * 50]
    tensors = [torch.arange(length).float() * (group.rank + 1) for length in lengths]
    for tensor in tensors:
        group.all_reduce(tensor)
    return torch.cat(tensors)


def in_threads(size, work, monkeypatch):
    """Run ``work(group)`` for each rank of a group that shares memory, and return the results."""
    barrier = threading.Barrier(size)
    monkeypatch.setattr(LocalGroup, "all_gather", lambda *_: barrier.wait(60))
    with closing(SharedMemory(2 * size * _SLOT_BYTES)) as memory, ThreadPoolExecutor(size) as pool:
        return list(pool.map(work, [LocalGroup(rank, size, memory) for rank in range(size)]))


def test_shared_memory_adds_up_tensors_of_any_length_one_after_another(monkeypatch):
    assert all(each.equal(6 * add_up(ALONE)) for each in in_threads(3, add_up, monkeypatch))


def test_processes_that_divide_muons_work_take_the_step_of_one_alone(monkeypatch):
    gradients = [torch.randn(shape) for shape in ((32, 80), (64, 40), (32, 32), (5,))]

    def work(group):
        weights = [torch.zeros_like(each) for each in gradients]
        for each, gradient in zip(weights, gradients, strict=True):
            each.grad = gradient.clone()
        optimizer = Muon(weights, 0.01)
        optimizer.processes = group
        optimizer.step()
        return torch.cat([each.ravel() for each in weights])

    alone = work(ALONE)
    assert alone.all()
    assert all(each.equal(alone) for each in in_threads(2, work, monkeypatch))


def test_a_leader_names_the_exit_code_of_a_worker_that_has_died():
    worker = Worker("learner")
    worker.send(dumps((os._exit, (3,))))
    with pytest.raises(ChildProcessError, match=r"ended with exit code 3.*--resume"):
        LocalGroup(0, 2, None, [worker]).broadcast()
