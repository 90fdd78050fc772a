"""The device and the cores that a run gets, on machines that are simulated."""

import io
import json
import os
import sys

import pytest
import torch
from stable_baselines3.common.torch_layers import CombinedExtractor

from ninja_agents.training import TrainConfig, resume, runs, train, train_seeds
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.plan import RunPlan, UserCode
from ninja_env import SettingError
from processes import python
from tiny_runs import same_weights, stopped, tiny

PIXELS = {"settings": {"obs_mode": "pixels"}, "num_envs": 256, "n_steps": 2}
V1, V2 = "/sys/fs/cgroup/cpu/cpu.cfs_{}_us", "/sys/fs/cgroup/cpu.max"


@pytest.fixture
def machine(monkeypatch):
    """A function that pretends to so many cores, a GPU, and the files of a cgroup."""

    def pretend(cores, gpu=False, files=()):
        exists = os.path.exists
        monkeypatch.delenv("LOKY_MAX_CPU_COUNT", raising=False)
        monkeypatch.setattr(os, "cpu_count", lambda: 128)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(cores), raising=False)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: gpu)
        monkeypatch.setattr(
            os.path, "exists", lambda x: x in files if "/fs/cgroup" in str(x) else exists(x)
        )
        monkeypatch.setattr(
            "loky.backend.context.open", lambda x: io.StringIO(files[x]), raising=False
        )

    return pretend


def hardware(own=(), **options):
    config = RunPlan.of(TrainConfig(**options), UserCode(**dict(own))).config
    return config.device, config.cores


@pytest.fixture
def seeds_at_once(monkeypatch, tmp_path):
    asked = []

    def run_jobs(*_, workers, **__):
        yield from asked.append(workers) or ()

    monkeypatch.setattr(runs, "run_jobs", run_jobs)
    return lambda **options: train_seeds(TrainConfig(**options), [0], tmp_path) and asked.pop()


@pytest.mark.parametrize(
    ("usable", "options", "expected"),
    [
        (1, {}, 1),
        (3, {}, 3),
        (3, {"device": "auto"}, 3),
        (3, PIXELS, 3),
        (64, {}, 4),
        (64, {"num_envs": 8}, 1),
        (2, {"cores": 6}, 6),
        (4, {"threads": 2}, 2),
        (1, {"threads": 2}, 1),
        (4, {"own": {"callback": print}}, 1),
    ],
)
def test_without_a_gpu_a_run_has_the_usable_cores_up_to_a_limit(usable, options, expected, machine):
    machine(usable)
    assert hardware(**options) == ("cpu", expected)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ("cpu", 4)),
        (PIXELS, ("cuda", 1)),
        ({"own": {"extractor": CombinedExtractor}}, ("cuda", 1)),
        (PIXELS | {"device": "cpu"}, ("cpu", 4)),
        (PIXELS | {"cores": 1}, ("cpu", 1)),
        ({"device": "mps"}, ("mps", 1)),
    ],
)
def test_a_gpu_is_chosen_for_the_networks_that_suit_it(options, expected, machine):
    machine(8, gpu=True)
    assert hardware(**options) == expected


def test_torchruns_processes_do_not_depend_on_the_leaders_gpu(machine, monkeypatch):
    machine(8, gpu=True)
    monkeypatch.setenv("TORCHELASTIC_RUN_ID", "none")
    monkeypatch.setenv("WORLD_SIZE", "6")
    assert hardware(**PIXELS) == ("cpu", 6)


@pytest.mark.parametrize(("options", "workers"), [({}, 6), ({"cores": 2}, 3), ({"threads": 4}, 1)])
def test_seeds_share_the_usable_cores(options, workers, machine, seeds_at_once):
    machine(6)
    assert seeds_at_once(**options) == workers


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({V2: "100000 100000\n"}, 1),
        ({V2: "50000 100000\n"}, 1),
        ({V2: "250000 100000\n"}, 3),
        ({V2: "max 100000\n"}, 16),
        ({V1.format("quota"): "200000\n", V1.format("period"): "100000\n"}, 2),
        ({V1.format("quota"): "-1\n", V1.format("period"): "100000\n"}, 16),
    ],
)
def test_a_containers_quota_limits_the_cores(files, cores, machine, seeds_at_once):
    machine(16, files=files)
    assert hardware() == ("cpu", min(cores, 4))
    assert seeds_at_once() == cores


@pytest.mark.parametrize(("device", "is_sparse"), [("cpu", True), ("cpu:0", True), ("cuda", False)])
def test_only_a_cpu_takes_the_sparse_first_layer(device, is_sparse):
    assert RunPlan.of(tiny(device=device)).is_sparse == is_sparse


@pytest.mark.skipif(sys.platform == "darwin", reason="may have the device")
def test_a_missing_device_is_refused_with_torchs_reason(tmp_path):
    with pytest.raises(SettingError, match=r"'mps' is not available to this torch \(.*MPS.*\): "):
        train(tiny(device="mps"), tmp_path)


def test_a_run_records_the_choice_and_resumes_exactly_even_if_it_recorded_auto(tmp_path, capsys):
    config = tiny(device="auto")
    whole = train(config, tmp_path / "whole")
    assert "Training with --network routes --device cpu --cores 1." in capsys.readouterr().out
    assert whole.read_config().device == "cpu"

    old = stopped(config, tmp_path / "old", 2)
    document = json.loads(old.config.read_text())
    document["config"]["device"] = "auto"
    old.config.write_text(json.dumps(document))
    checkpoint = Checkpoint.load(old.checkpoint)
    checkpoint.weights.record.training["config"]["device"] = "auto"
    checkpoint.save(old.checkpoint)
    if not torch.cuda.is_available():
        assert same_weights(resume(old, quiet=True).last_weights, whole.last_weights)


ON_A_GPU = """
import sys
from dataclasses import replace
import numpy as np
import simulated_gpu
from ninja_agents.trained import Weights
from ninja_agents.training import resume, train
from tiny_runs import MUON_WIDTH, same_weights, stopped, tiny

mine = {"wrappers": [simulated_gpu.doubles], "callback": lambda *_: True}
for number, (options, own) in enumerate([
    ({"hidden": (MUON_WIDTH,) * 2}, {}),
    ({"algorithm": "recurrent"}, {}),
    ({"algorithm": "maskable", "env": "Ninja/Depths-v0"}, {}),
    ({"settings": {"obs_mode": "pixels"}}, {}),
    ({"settings": {"obs_mode": "flat"}, "hidden": (MUON_WIDTH,) * 2, "cores": 2}, mine),
]):
    config, out = tiny(device="sim", steps=192, **options), f"{sys.argv[1]}/{number}"
    whole = train(config, out + "/whole", quiet=True, **own)
    again = resume(stopped(config, out + "/again", 2, **own), quiet=True, **own)
    print(same_weights(whole.last_weights, again.last_weights))

on_cpu = train(replace(config, device="cpu"), out + "/cpu", quiet=True, **own)
ours, its = (Weights.load(run.last_weights).tensors for run in (whole, on_cpu))
print(all(np.allclose(ours[name], its[name], atol=1e-4) for name in ours))
"""


@pytest.mark.slow
def test_every_kind_of_run_trains_and_resumes_on_a_simulated_gpu(tmp_path):
    assert python("-c", ON_A_GPU, tmp_path).split() == ["True"] * 6
