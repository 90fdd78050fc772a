"""Jobs in local workers, and how they are packed."""

import functools
import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cloudpickle
import pytest

from failing_jobs import check_a_failure_keeps_finished_jobs_and_stops_the_rest
from ninja_agents import extras
from ninja_agents.jobs import WorkerError, run_jobs
from ninja_agents.jobs.own_code import own_code_by_value
from ninja_agents.jobs.serialization import Jobs, run_packed_job, unpack_result
from ninja_agents.training import train_seeds
from ninja_env import SettingError
from processes import python
from tiny_runs import tiny


def test_one_worker_is_this_process():
    assert run_jobs(lambda n: (n, os.getpid()), [3, 1]) == [(3, os.getpid()), (1, os.getpid())]


def test_no_inputs_give_no_results():
    assert run_jobs(abs, [], workers=4) == []


def test_workers_are_other_processes_and_results_keep_their_order():
    kept = {}
    results = run_jobs(lambda n: (n, os.getpid()), range(6), workers=2, on_result=kept.__setitem__)
    assert [n for n, _ in results] == list(range(6))
    assert os.getpid() not in {pid for _, pid in results}
    assert kept == dict(enumerate(results))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, workers):
    check_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, workers=workers)


def test_a_dead_local_worker_is_explained():
    with pytest.raises(WorkerError, match="worker process died"):
        run_jobs(os._exit, [1, 1], workers=2)


ENDLESS_JOBS = """
import os, signal, time
from ninja_agents.jobs import run_jobs

def job(_):
    os.write(1, b"started\\n")
    time.sleep(600)

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background pytest ignores it.
    run_jobs(job, range(4), workers=2)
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
    with pytest.raises(SettingError, match=r"cannot be sent to a worker.*lock"):
        run_jobs(id, [threading.Lock()] * 2, workers=2)


def sent(function, argument):
    (job,) = Jobs(function, [argument], []).packed()
    return unpack_result(run_packed_job(job.call))


def test_a_shared_object_is_pickled_once_and_goes_only_to_the_jobs_that_hold_it():
    first, second = bytearray(b"1" * 50_000), bytearray(b"2" * 50_000)
    inputs = [[first], [second, first, second], []]
    jobs = Jobs(lambda held: [each[0] for each in held], inputs, [first, second]).packed()
    assert [len(job.shared) for job in jobs] == [1, 2, 0]
    assert jobs[0].shared[0] is jobs[1].shared[1]
    assert max(len(job.call) for job in jobs) < 5000
    results = [unpack_result(run_packed_job(job.call, *job.shared)) for job in jobs]
    assert list(map(bytes, results)) == [b"1", b"212", b""]


def test_a_path_is_sent_without_the_class_of_its_system():
    path = Path("runs", "seed-0")
    (job,) = Jobs(Path.absolute, [path], []).packed()
    result = run_packed_job(job.call)
    assert type(path).__name__.encode() not in job.call + result
    assert unpack_result(result) == path.absolute()


def test_a_cached_function_is_sent_with_its_cache_size():
    @functools.lru_cache(maxsize=7)
    def factorial(n):
        return n * factorial(n - 1) if n else 1

    assert sent(lambda n: (factorial(n), factorial.cache_info().maxsize), 5) == (120, 7)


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
    with own_code_by_value():
        by_value = cloudpickle.list_registry_pickle_by_value()
    assert by_value & {"far_own", "far_target", "far_library", "json", "numpy"} == {"far_own"}


@pytest.mark.parametrize(("device", "gpus"), [("cpu", 0), ("cuda", 1), ("cuda:0", 1)])
def test_a_run_on_cuda_reserves_a_gpu(tmp_path, monkeypatch, device, gpus):
    asked = {}
    monkeypatch.setattr("ninja_agents.training.seeds.run_jobs", lambda *_, **k: asked.update(k))
    train_seeds(tiny(device=device), [0], tmp_path, ray_address="auto")
    assert asked["gpus"] == gpus
    with pytest.raises(SettingError, match="Ray chooses each run's GPU"):
        train_seeds(tiny(device="cuda:1"), [0], tmp_path, ray_address="auto")


@pytest.mark.parametrize("keyword", ["workers", "cpus"])
@pytest.mark.parametrize("value", [0, 1.5, "2"])
def test_bad_counts_are_refused(keyword, value):
    with pytest.raises(SettingError, match=f"{keyword}={value!r}"):
        run_jobs(abs, [1], **{keyword: value})


def test_a_missing_extra_gives_the_install_line(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(SettingError, match=r"pip install .*\[ray\]"):
        run_jobs(abs, [1], ray_address="no port")


def test_an_intel_mac_is_told_that_pip_has_no_torch_for_it(monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    for machine, message in [("x86_64", "Intel Mac"), ("arm64", r"pip install .*\[train\]")]:
        monkeypatch.setattr("platform.machine", lambda machine=machine: machine)
        with pytest.raises(SettingError, match=message):
            extras.require_extra("train")
