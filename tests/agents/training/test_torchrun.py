"""One policy trained under ``torchrun``. No test reaches beyond the loopback interface."""

import socket
import sys
from contextlib import nullcontext
from datetime import timedelta
from types import SimpleNamespace

import psutil
import pytest
import torch.distributed as dist

from ninja_agents.training import team, train
from ninja_env.cli import main
from processes import python
from tiny_runs import ROLLOUT, flags, same_weights, tiny

TORCHRUN = ["-m", "torch.distributed.run", "--standalone", "--local-addr", "127.0.0.1"]
TWO_RUNS = """
import os, sys, time
from datetime import timedelta
from pathlib import Path
from ninja_agents.training import team
from ninja_agents.training.learner import Learner
from ninja_env.cli import main

main([*sys.argv[1:], "--steps", "1"])

team._JOINING, finish = timedelta(seconds=5), Learner.finish
Learner.finish = lambda self: time.sleep(6) or finish(self)  # A slow leader is no lost one.
main([*sys.argv[1:], "--overwrite"])
# Such a thread would abort the exit.
assert not any("gloo" in each.read_text() for each in Path("/proc/self/task").glob("*/comm"))
"""


@pytest.mark.slow
def test_torchrun_gives_the_run_that_cores_gives_and_leaves_no_thread(tmp_path):
    (script := tmp_path / "script.py").write_text(TWO_RUNS)
    command = ["--nproc-per-node", 2, script, "train", "--out", tmp_path / "run", *flags()]
    assert python(*TORCHRUN, *command).count("Done.") == 2
    local = train(tiny(cores=2), tmp_path / "local", quiet=True)
    assert same_weights(tmp_path / "run" / "policy.safetensors", local.last_weights)
    assert local.read_curve()[-1][0] == 6 * ROLLOUT


@pytest.mark.posix
@pytest.mark.parametrize(
    ("own", "masters", "expected"),
    [
        ("127.0.0.1", ["127.0.1.1", "192.0.2.1"], "eth1"),  # the master, on Debian
        ("198.51.100.1", ["198.51.100.7", "127.0.1.1"], "eth0"),  # another node
        ("127.0.0.1", ["127.0.1.1", "127.0.1.1"], "lo"),  # a single machine
        ("::1", ["::1", "2001:db8::1"], "eth1"),
    ],
)
def test_gloo_is_given_the_interface_that_leads_to_the_others(own, masters, expected, monkeypatch):
    addresses = {
        "lo": ["127.0.0.1", "::1"],
        "eth0": ["198.51.100.1", "00:00:5e:00:53:01"],
        "eth1": ["192.0.2.1", "2001:db8::1"],
    }
    listed = {k: [SimpleNamespace(address=x) for x in its] for k, its in addresses.items()}
    ends = SimpleNamespace(getsockname=lambda: (own, 1), getpeername=lambda: (masters[0], 1))
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: listed)
    monkeypatch.setattr(socket, "create_connection", lambda *_: nullcontext(ends))
    store = dist.HashStore()
    store.set("master of 1", masters[1])
    assert team._interface(("master", 1), store, 0, 2) == expected


@pytest.mark.skipif(sys.platform != "linux", reason="needs Gloo")
@pytest.mark.parametrize(("rank", "has_store"), [(1, False), (1, True), (0, True)])
def test_a_process_that_cannot_join_gives_up(rank, has_store, tmp_path, monkeypatch, capsys):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        port = held.getsockname()[1]
        if has_store:  # The other process never comes.
            held.listen()
            _store = dist.TCPStore(
                "127.0.0.1", port, is_master=True, master_listen_fd=held.detach()
            )
        place = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "RANK": rank, "WORLD_SIZE": 2}
        agent = {"TORCHELASTIC_RUN_ID": "none", "TORCHELASTIC_USE_AGENT_STORE": True}
        for name, value in (place | agent).items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(team, "_JOINING", timedelta(seconds=0.2))
        assert main(["train", "--out", str(tmp_path), *flags()]) == 2
    message = f"Error: Process {rank} could not join the others through 127.0.0.1:{port} ("
    assert capsys.readouterr().err.startswith(message)
    assert list(tmp_path.iterdir()) == []
