"""The settings that speed a run up cost no precision, and end with the run."""

import gc

import pytest
import torch
from stable_baselines3.common.torch_layers import CombinedExtractor

from ninja_agents.training import device
from ninja_agents.training.plan import Plan
from ninja_agents.training.process_settings import process_settings
from tiny_runs import tiny


def precision():
    return torch.backends.mkldnn.matmul.fp32_precision


def settings():
    return torch.get_num_threads(), precision(), (torch.tensor(1e-30) * 1e-10).item()


def test_a_run_that_fails_undoes_its_settings():
    before = settings()
    with pytest.raises(KeyError), process_settings(Plan.of(tiny(threads=before[0] + 1))):
        raise KeyError
    assert settings() == before
    assert gc.get_freeze_count() == 0


@pytest.mark.parametrize("shape", [(4096, 128, 128), (128, 4096, 128), (512, 128, 5), (32, 32, 32)])
def test_products_keep_the_precision_of_float32(shape):
    torch.manual_seed(0)
    left, right = torch.randn(shape[:2]), torch.randn(shape[1:])
    with process_settings(Plan.of(tiny())):
        product = left @ right
    exact = left.double() @ right.double()
    assert (product - exact).norm() < 1e-5 * exact.norm()


def test_products_that_would_be_rounded_stay_as_they_were():
    usual = precision()
    with torch.autocast("cpu", torch.bfloat16), process_settings(Plan.of(tiny())):
        assert precision() == usual


def test_a_users_network_multiplies_as_the_user_set_it_up():
    usual = precision()
    with process_settings(Plan.of(tiny(), CombinedExtractor)):
        assert precision() == usual


@pytest.mark.parametrize(("found", "sparse"), [("cpu", True), ("cuda", False)])
def test_only_a_cpu_takes_the_sparse_first_layer(monkeypatch, found, sparse):
    monkeypatch.setattr(device, "checked_device", lambda _: torch.device(found))
    assert Plan.of(tiny(device="auto")).is_sparse == sparse
