"""Jobs in local workers, and how they are packed."""

import functools
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import pytest

from failing_jobs import check_a_failure_keeps_finished_jobs_and_stops_the_rest, results
from ninja_agents import extras
from ninja_agents.jobs import run_jobs
from ninja_agents.jobs.cluster import _own_code_by_value
from ninja_agents.training import TrainConfig, train_seeds
from ninja_env import SettingError
from ninja_env.processes import WorkerError, dumps
from processes import python


def test_one_worker_is_this_process():
    assert results(lambda n: (n, os.getpid()), [3, 1]) == [(3, os.getpid()), (1, os.getpid())]


def test_no_inputs_give_no_results():
    assert results(abs, [], workers=4) == []


def test_workers_are_other_processes_and_every_item_arrives():
    items = list(run_jobs(lambda n: [(n, os.getpid())] * n, range(4), workers=2))
    assert sorted(n for n, _ in items) == [1, 2, 2, 3, 3, 3]
    assert os.getpid() not in {pid for _, pid in items}


def test_an_error_that_cannot_be_unpickled_still_arrives():
    class PickyError(Exception):
        def __init__(self, one, other):
            super().__init__(f"{one} and {other}")

    def job(_):
        raise PickyError("this", "that")

    with pytest.raises(RuntimeError, match="PickyError: this and that"):
        results(job, [1, 2], workers=2)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, workers):
    check_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, workers=workers)


def test_a_dead_local_worker_is_explained():
    with pytest.raises(WorkerError, match="worker process died"):
        results(os._exit, [1, 1], workers=2)


@pytest.mark.posix
def test_a_workers_death_is_noticed_though_its_fork_lives_on():
    def job(_):
        if os.fork():
            os._exit(1)
        signal.pause()

    with pytest.raises(WorkerError, match="worker process died"):
        results(job, [1, 1], workers=2)


SETS_UP = """
import helper
from ninja_agents.evaluation import evaluate

helper.MOVE = 3

if __name__ == "__main__":
    rows = evaluate(helper.act, seeds=range(20), settings={"max_episode_steps": 1}, workers=2).rows
    print({row.actions[0] for row in rows})
"""


def test_workers_get_a_module_as_a_scripts_top_level_has_set_it(tmp_path):
    (tmp_path / "helper.py").write_text("MOVE = 0\ndef act(obs):\n    return MOVE")
    (tmp_path / "script.py").write_text(SETS_UP)
    assert python(tmp_path / "script.py") == "{3}\n"


ENDLESS_JOBS = """
import os, time
from ninja_agents.jobs import run_jobs

def job(_):
    os.write(1, b"started\\n")
    time.sleep(600)

if __name__ == "__main__":
    list(run_jobs(job, range(4), workers=2))
"""


@pytest.mark.posix
@pytest.mark.parametrize(("sender", "name"), [("kill", "SIGKILL"), ("killpg", "SIGINT")])
def test_no_worker_outlives_a_killed_or_interrupted_parent(tmp_path, sender, name):
    send, number = getattr(os, sender), signal.Signals[name]
    (tmp_path / "script.py").write_text(ENDLESS_JOBS)
    command, pipe = [sys.executable, tmp_path / "script.py"], subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, start_new_session=True) as parent:
        assert [parent.stdout.readline() for _ in range(2)] == [b"started\n"] * 2
        send(parent.pid, number)
        # The workers share these pipes, so this returns only once they have exited too.
        printed, errors = parent.communicate(timeout=60)
    assert (parent.returncode, printed) == (-number, b"")
    assert errors.count(b"Traceback") == (number == signal.SIGINT)


OWN_GAME = """
from ninja_agents.evaluation import evaluate
from ninja_env import register_game
from ninja_env.games.maze import MazeGame

register_game("Mine/Maze-v0", MazeGame)

if __name__ == "__main__":
    print(len(evaluate("random", "Mine/Maze-v0", seeds=range(20), workers=2).rows))
"""


def test_workers_know_a_game_that_the_main_script_registers(tmp_path):
    (tmp_path / "script.py").write_text(OWN_GAME)
    assert python(tmp_path / "script.py") == "20\n"


def test_a_job_that_cannot_be_pickled_is_explained():
    with pytest.raises(SettingError, match=r"cannot be sent to or from a worker.*lock"):
        results(id, [threading.Lock()] * 2, workers=2)


def test_a_path_is_sent_without_the_class_of_its_system():
    packed = dumps(path := Path("runs", "seed-0"))
    assert type(path).__name__.encode() not in packed
    assert pickle.loads(packed) == path


def test_a_cached_function_is_sent_with_its_cache_size():
    @functools.lru_cache(maxsize=7)
    def factorial(n):
        return n * factorial(n - 1) if n else 1

    sent = pickle.loads(dumps(factorial))
    assert (sent(5), sent.cache_info().maxsize) == (120, 7)


def test_only_the_users_own_modules_are_sent_by_value(tmp_path, monkeypatch):
    files = {
        "project/far_own.py": "",
        "project/far.egg-info/SOURCES.txt": "far_own.py",
        "project/far_target.py": "",
        "project/far_target-1.dist-info/RECORD": "far_target.py,,",
        "modules/site-packages/far_library.py": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.syspath_prepend(tmp_path / "project")
    monkeypatch.syspath_prepend(tmp_path / "modules" / "site-packages")
    for name in ("far_own", "far_target", "far_library"):
        __import__(name)
    with _own_code_by_value():
        by_value = cloudpickle.list_registry_pickle_by_value()
    assert by_value & {"far_own", "far_target", "far_library", "json", "numpy"} == {"far_own"}


@pytest.mark.parametrize(("device", "gpus"), [("cpu", 0), ("auto", 0), ("cuda", 1), ("cuda:0", 1)])
def test_a_run_on_cuda_reserves_a_gpu(tmp_path, monkeypatch, device, gpus):
    asked = {}

    def note(*_, **keywords):
        yield from asked.update(keywords) or ()

    monkeypatch.setattr("ninja_agents.training.runs.run_jobs", note)
    train_seeds(TrainConfig(device=device), [0], tmp_path, ray_address="auto")
    assert asked["gpus"] == gpus
    with pytest.raises(SettingError, match="Ray chooses each run's GPU"):
        train_seeds(TrainConfig(device="cuda:1"), [0], tmp_path, ray_address="auto")


@pytest.mark.parametrize("value", [0, 1.5, "2"])
def test_a_bad_count_is_refused(value):
    with pytest.raises(SettingError, match=f"workers={value!r}"):
        results(abs, [1], workers=value)


def test_a_missing_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(SettingError, match=r"pip install .*\[ray\]"):
        results(abs, [1], ray_address="no port")


def test_an_intel_mac_is_told_that_pip_has_no_torch_for_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    for machine, message in [("x86_64", "Intel Mac"), ("arm64", r"pip install .*\[train\]")]:
        monkeypatch.setattr("platform.machine", lambda machine=machine: machine)
        with pytest.raises(SettingError, match=message):
            extras.require_extra("train")
