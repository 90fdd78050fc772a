"""The settings that speed a run up cost no precision, and do not reach a user's code."""

import gc

import pytest
import torch
from stable_baselines3.common.torch_layers import CombinedExtractor

from ninja_agents.training import sparse
from tiny_runs import learner_of, tiny


def settings():
    return torch.get_num_threads(), (torch.tensor(1e-30) * 1e-10).item()


def test_a_run_that_fails_undoes_its_settings():
    before = settings()
    learner = learner_of(tiny(threads=before[0] + 1))
    with pytest.raises(KeyError), learner.process_settings(), sparse.quick_products():
        raise KeyError
    assert settings() == before
    assert gc.get_freeze_count() == 0
    assert torch.get_float32_matmul_precision() == "highest"


@pytest.mark.parametrize("shape", [(4096, 128, 128), (128, 4096, 128), (512, 128, 5), (32, 32, 32)])
def test_quick_products_keep_the_precision_of_float32(shape):
    torch.manual_seed(0)
    left, right = torch.randn(shape[:2]), torch.randn(shape[1:])
    with sparse.quick_products():
        product = left @ right
    exact = left.double() @ right.double()
    assert (product - exact).norm() < 1e-5 * exact.norm()


def test_products_that_would_be_rounded_are_left_as_they_were(monkeypatch):
    monkeypatch.setattr(sparse, "_keeps_float32", sparse._keeps_float32.__wrapped__)
    with torch.autocast("cpu", torch.bfloat16), sparse.quick_products():
        assert torch.get_float32_matmul_precision() == "highest"


def test_a_callback_and_a_users_network_find_the_precision_as_they_left_it():
    seen = []

    def look(*_):
        seen.append(torch.get_float32_matmul_precision())

    config = tiny()
    learner_of(config, callback=lambda *_: look() is None).learn_rollout()
    assert seen == ["highest"] * config.n_steps
    own = learner_of(config, extractor=CombinedExtractor)
    own.model.policy.features_extractor.register_forward_hook(look)
    own.learn_rollout()
    assert len(seen) > 2 * config.n_steps
    assert set(seen) == {"highest"}
