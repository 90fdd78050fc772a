"""Jobs on a Ray cluster, which listens on the loopback interface alone."""

import os
import re
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from failing_jobs import check_a_failure_keeps_finished_jobs_and_stops_the_rest, results
from ninja_agents.evaluation import evaluate
from ninja_agents.jobs import cluster
from ninja_agents.training import train_seeds
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.processes import WorkerError, dumps
from processes import python
from tiny_runs import ROLLOUT, same_weights, tiny

LOOPBACK_ONLY = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_AUTH_MODE": "token",
    "RAY_AUTH_TOKEN": secrets.token_hex(32),  # or Ray writes one into the home folder
}


def on_ray(test):
    # Ray leaves log files open, and announces changes to defaults that jobs do not use.
    ignored = ("ResourceWarning", "FutureWarning", "pytest.PytestUnraisableExceptionWarning")
    return pytest.mark.slow(pytest.mark.filterwarnings(*(f"ignore::{w}" for w in ignored))(test))


@contextmanager
def loopback_ray(**settings):
    # Not tmp_path: Ray's sockets go in this folder, and their paths must be short.
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        for name, value in LOOPBACK_ONLY.items():
            patch.setenv(name, value)
        from ray._private import ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported before its settings"
        command = [sys.executable, Path(__file__).with_name("loopback_ray.py"), folder]
        pipe = subprocess.PIPE
        where = {"cwd": folder, "env": os.environ | settings}
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, **where) as head:
            address = head.stdout.readline().strip()
            assert address.startswith("127.0.0.1:")
            yield address


@pytest.fixture(scope="module")
def ray_address():
    with loopback_ray() as address:
        yield address


@pytest.mark.parametrize(
    "address", ["", "local", "head:port", ":6379", "[", "ray://head", "a://:1"]
)
def test_a_malformed_address_is_refused(address):
    with pytest.raises(SettingError, match="write HOST:PORT"):
        results(abs, [1], ray_address=address)


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_closed_port_is_refused(scheme):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(SettingError, match=f"No Ray cluster answers at '{address}'"):
            results(abs, [1], ray_address=address)


def test_another_service_is_not_taken_for_ray():
    def answer_as_a_web_server():
        with server.accept()[0] as connection:
            connection.recv(100)
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=answer_as_a_web_server, daemon=True).start()
        with pytest.raises(SettingError, match="another service"):
            results(abs, [1], ray_address=f"127.0.0.1:{server.getsockname()[1]}")


@on_ray
def test_ray_gives_the_same_rows_without_the_agents_files(ray_address, tmp_path, monkeypatch):
    files = {
        tmp_path / "far_helper.py": "import random\ndef pick(): return random.randrange(4)\n",
        tmp_path / "far_agent.py": "import far_helper\ndef act(obs): return far_helper.pick()\n",
    }
    for path, text in files.items():
        path.write_text(text)
    monkeypatch.syspath_prepend(tmp_path)
    agents = ["random", "beeline", "far_agent:act"]
    here = evaluate(agents, seeds=range(25))
    for path in files:
        path.unlink()
    assert evaluate(agents, seeds=range(25), ray_address=ray_address).rows == here.rows


CACHING_AGENT = """
import functools
import numpy as np

class Model:
    @functools.cached_property
    def weights(self):
        return np.arange(4)

@functools.cache
def model():
    return Model()

def act(obs):
    return np.random.choice(model().weights)
"""
EVALUATE_TWICE = """
import sys
sys.path.insert(0, sys.argv[1])
from ninja_agents.evaluation import evaluate
import numpy

assert numpy.__file__.startswith(sys.argv[2])
away = evaluate("caching:act", seeds=range(12), ray_address=sys.argv[3])
here = evaluate("caching:act", seeds=range(12))
print(away.rows == here.rows)
"""


@on_ray
def test_ray_runs_an_agent_that_caches_with_numpy_on_the_python_path(ray_address, tmp_path):
    (tmp_path / "caching.py").write_text(CACHING_AGENT)
    modules = tmp_path / "modules"
    for installed in Path(np.__file__).parents[1].glob("numpy*"):
        shutil.copytree(installed, modules / installed.name)
    path = os.pathsep.join(filter(None, [str(modules), os.environ.get("PYTHONPATH")]))
    assert python("-c", EVALUATE_TWICE, tmp_path, modules, ray_address, PYTHONPATH=path) == "True\n"


@on_ray
def test_an_agents_weights_are_sent_once(ray_address, monkeypatch):
    sizes = []

    def counted(value):
        sizes.append(len(packed := dumps(value)))
        return packed

    monkeypatch.setattr(cluster, "dumps", counted)
    evaluate("pretrained", seeds=range(50), ray_address=ray_address)
    assert len(sizes) > 5
    assert sum(size > 100_000 for size in sizes) == 1


@on_ray
def test_a_job_that_reserves_a_gpu_is_shown_one(ray_address):
    seen = results(os.getenv, ["CUDA_VISIBLE_DEVICES"], ray_address=ray_address, gpus=1)
    assert seen == ["0"]


PROGRESS = """
import pathlib, sys, time
from ninja_agents.jobs import run_jobs

def job(seed, folder=pathlib.Path(sys.argv[1])):
    (folder / str(seed)).touch()
    while len(list(folder.iterdir())) < 2:  # Ray merges only the lines of different workers.
        time.sleep(0.01)
    for steps in range(5):
        print(f"seed {seed}: {steps} steps", flush=True)
    return []

list(run_jobs(job, [0, 1], ray_address=sys.argv[2]))
"""


@on_ray
def test_every_line_of_each_jobs_progress_is_shown(ray_address, tmp_path, monkeypatch):
    monkeypatch.delenv("RAY_DEDUP_LOGS", raising=False)
    printed = python("-c", PROGRESS, tmp_path, ray_address)
    assert len(set(re.findall(r"seed \d: \d steps", printed))) == 10


@on_ray
def test_a_job_that_ray_kills_for_memory_is_given_up():
    with (
        loopback_ray(RAY_memory_usage_threshold="0.001") as address,
        pytest.raises(WorkerError, match=r"OutOfMemoryError.*3 retries"),
    ):
        results(time.sleep, [60], ray_address=address)


@on_ray
def test_the_command_prints_the_same_table_from_ray(ray_address, capsys):
    arguments = ["evaluate", "beeline", "--seeds", "0:20"]
    assert main(arguments) == 0
    here = capsys.readouterr().out
    assert main([*arguments, "--ray", ray_address]) == 0
    assert capsys.readouterr().out == here


@on_ray
@pytest.mark.parametrize("mistake", ["missing", "wrong", "turned off"])
def test_without_the_clusters_token_the_command_says_how_to_get_it(mistake, ray_address, tmp_path):
    pytest.importorskip("ray._private.authentication.authentication_token_setup")
    settings = {k: x for k, x in os.environ.items() if not k.startswith("RAY_AUTH_TOKEN")}
    settings |= {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    settings |= {"RAY_AUTH_TOKEN": secrets.token_hex(32)} if mistake == "wrong" else {}
    settings |= {"RAY_AUTH_MODE": "disabled"} if mistake == "turned off" else {}
    command = [sys.executable, "-m", "ninja_env", "evaluate", "random", "--ray", ray_address]
    where = {"cwd": tmp_path, "env": settings}
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False, **where
    )
    assert done.returncode == 2
    assert re.search(r"Error: Cannot join .*`ray get-auth-token`", done.stderr)
    assert "versions" not in done.stderr


@on_ray
def test_ray_trains_resumes_and_evaluates_the_runs_of_this_machine(ray_address, tmp_path):
    for steps, resume in [(3 * ROLLOUT, False), (6 * ROLLOUT, True)]:
        here, away = (
            train_seeds(
                tiny(steps=steps), [0, 1], tmp_path / name, resume=resume, quiet=True, **where
            )
            for name, where in [("here", {"workers": 1}), ("away", {"ray_address": ray_address})]
        )
        for one, other in zip(here, away, strict=True):
            assert same_weights(one.last_weights, other.last_weights)
            assert one.read_curve() == other.read_curve()
            assert other.read_config().steps == steps
    rows = evaluate(away, seeds=range(12)).rows
    assert evaluate(away, seeds=range(12), ray_address=ray_address).rows == rows


@on_ray
def test_a_ray_worker_killed_in_mid_job_is_replaced(ray_address, tmp_path):
    killed = tmp_path / "killed"

    def job(n):
        if n == 2 and not killed.exists():
            killed.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return n * n

    assert sorted(results(job, range(4), ray_address=ray_address)) == [0, 1, 4, 9]
    assert killed.exists()


@on_ray
def test_a_job_that_always_kills_its_ray_worker_is_given_up(ray_address, tmp_path):
    def job(_):
        (tmp_path / str(os.getpid())).touch()
        os._exit(1)

    with pytest.raises(WorkerError, match="lost a job"):
        results(job, [1], ray_address=ray_address)
    assert len(list(tmp_path.iterdir())) == 1 + cluster.RETRIES


@on_ray
def test_a_failure_on_ray_keeps_finished_jobs_and_stops_the_rest(ray_address, tmp_path):
    import ray

    def job(_):
        return ray.get_runtime_context().get_assigned_resources()["CPU"]

    ray.init(ray_address)
    try:
        check_a_failure_keeps_finished_jobs_and_stops_the_rest(tmp_path, ray_address=ray_address)
        # This needs the whole node, so the endless job has gone, and the connection is still open.
        assert results(job, [0], ray_address=ray_address, cpus=2) == [2]
        assert ray.is_initialized()
    finally:
        ray.shutdown()


@on_ray
def test_ray_is_left_as_it_was_found(ray_address):
    import ray

    handler = signal.getsignal(signal.SIGTERM)
    assert results(bytes, [3_000_000], ray_address=ray_address) == [bytes(3_000_000)]
    assert not ray.is_initialized()
    assert signal.getsignal(signal.SIGTERM) == handler


@on_ray
def test_a_module_that_a_node_lacks_is_named(ray_address):
    with pytest.raises(SettingError, match="node cannot import 'not_on_the_node'"):
        results(__import__, ["not_on_the_node"], ray_address=ray_address)


@on_ray
def test_another_ninja_env_version_is_refused(ray_address, monkeypatch):
    found = cluster.__version__
    monkeypatch.setattr(cluster, "__version__", "0.0.0")
    with pytest.raises(SettingError, match=f"has ninja-env {found}, and this machine has 0.0.0"):
        results(abs, [1], ray_address=ray_address)


@on_ray
def test_another_ray_version_is_refused(ray_address, monkeypatch):
    monkeypatch.setattr("ray.__version__", "2.0.0")
    with pytest.raises(SettingError, match=r"Cannot join.*Version mismatch.*2\.0\.0"):
        results(abs, [1], ray_address=ray_address)
