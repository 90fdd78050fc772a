"""The lean trainer computes what Stable-Baselines3's own classes do."""

import copy

import numpy as np
import pytest
import torch
from stable_baselines3 import PPO

from ninja_agents.training.muon import Muon
from ninja_agents.training.rollout import Outputs
from tiny_runs import MUON_WIDTH, STOCK, learner_of, one_rollout_each, tiny

CONFIGS = {
    "grid": tiny(epochs=2, batch_size=16, hidden=(MUON_WIDTH, 16)),
    "window": tiny(network="window", hidden=(32, 16)),
    "wide enough for oneDNN": tiny(batch_size=64, hidden=(128, 128)),
    "adam": tiny(optimizer="adam", hidden=(32, 32)),
    "flat": tiny({"obs_mode": "flat"}),
    "packed": tiny({"obs_mode": "packed"}),
    "full view": tiny({"view": "full"}),
    "pixels": tiny({"obs_mode": "pixels"}),
    "masks and a bag": tiny(env="Ninja/Depths-v0", hidden=(16,)),
    # RecurrentPPO draws other minibatches, and keeps the critic's gradient from the LSTM.
    "recurrent": tiny(algorithm="recurrent", batch_size=64, epochs=2, vf_coef=0),
}


@pytest.mark.parametrize("name", CONFIGS)
def test_one_update_equals_the_stock_one_on_the_same_rollout(name, monkeypatch):
    ours, stock = one_rollout_each(CONFIGS[name], monkeypatch)
    assert ours.rollout_buffer.episode_starts[1:].any()
    for column in ("rewards", "values", "log_probs", "advantages", "returns"):
        mine, theirs = (getattr(model.rollout_buffer, column) for model in (ours, stock))
        assert mine == pytest.approx(theirs, abs=1e-4), column

    before = ours.policy.parameters_to_vector()
    monkeypatch.setattr(np.random, "randint", lambda _: 0)  # Or RecurrentPPO cuts a sequence.
    for model in (ours, stock):
        np.random.seed(0)
        model.train()
    moved, expected = (model.policy.parameters_to_vector() - before for model in (ours, stock))
    assert np.linalg.norm(moved - expected) < 0.002 * np.linalg.norm(expected)
    for figure in ("value_loss", "entropy_loss", "policy_gradient_loss", "explained_variance"):
        mine, theirs = (model.logger.name_to_value[f"train/{figure}"] for model in (ours, stock))
        assert mine == pytest.approx(theirs, rel=1e-3, abs=1e-5), figure


def test_sampling_follows_the_probabilities_and_never_takes_a_masked_action():
    logits = torch.tensor([-1e8, 0, -1e8, np.log(3), -1e8]).float().log_softmax(0)
    uniform = np.append(np.arange(999) / 1000, np.nextafter(1, 0))
    actions = Outputs(logits[:, None].repeat(1, 1000), None, None).sample(uniform)
    assert np.bincount(actions, minlength=5).tolist() == pytest.approx([0, 250, 0, 750, 0], abs=1)
    assert set(actions) == {1, 3}


@pytest.mark.parametrize("algorithm", STOCK)
def test_the_stock_class_opens_the_model_and_trains_it_on(algorithm, tmp_path):
    learner = learner_of(tiny(algorithm=algorithm, hidden=(MUON_WIDTH,)))
    learner.learn_rollout()
    learner.model.save(tmp_path / "model.zip")
    assert PPO.load(tmp_path / "model.zip").num_timesteps == 64
    model = STOCK[algorithm].load(tmp_path / "model.zip", learner.model.env)
    first = model.policy.features_extractor.layers[0].weight
    assert "momentum" in model.policy.optimizer.state[first]
    before = model.policy.parameters_to_vector()
    assert np.array_equal(before, learner.model.policy.parameters_to_vector())
    assert not np.array_equal(before, model.learn(64).policy.parameters_to_vector())


@pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="torch 2.8 has none to compare with")
@pytest.mark.parametrize("shape", [(32, 80), (80, 32)])
def test_muon_takes_the_steps_of_torchs_own_and_leaves_the_rest_to_adam(shape):
    torch.manual_seed(0)
    ours, theirs = ([torch.zeros(each) for each in (shape, (4, 80), (80,))] for _ in range(2))
    scale = {"momentum": 0.9, "weight_decay": 0, "adjust_lr_fn": "match_rms_adamw"}
    optimizers = Muon(ours, 0.01), torch.optim.Muon(theirs[:1], 0.01, **scale)
    optimizers += (torch.optim.Adam(theirs[1:], 0.01),)
    for _ in range(3):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    # Torch's own computes in bfloat16.
    assert (ours[0] - theirs[0]).norm() < 0.03 * theirs[0].norm()
    assert all(map(torch.equal, ours[1:], theirs[1:]))


def test_a_copy_of_muon_still_takes_the_same_matrices():
    twin = copy.deepcopy(Muon([torch.nn.Parameter(torch.zeros(8, 40))], narrowest=8))
    (weights,) = twin.param_groups[0]["params"]
    weights.grad = torch.ones_like(weights)
    twin.step()
    assert "momentum" in twin.state[weights]


@pytest.mark.parametrize("kind", [torch.optim.Adam, Muon])
@pytest.mark.filterwarnings("error")
def test_muon_serves_closures_hooks_and_schedulers_as_adam_does(kind):
    weights, calls = torch.nn.Parameter(torch.eye(40)), []
    optimizer = kind([weights], 0.01)
    scheduler = torch.optim.lr_scheduler.StepLR(optimizer, 1, gamma=0)
    for name in ("step_pre", "step_post", "state_dict_pre", "load_state_dict_post"):
        getattr(optimizer, f"register_{name}_hook")(lambda *_, name=name: calls.append(name))

    def closure():
        optimizer.zero_grad()
        (loss := weights.trace()).backward()
        return loss.item()

    assert optimizer.step(closure) == 40
    optimizer.load_state_dict(optimizer.state_dict())
    assert calls == ["step_pre", "step_post", "state_dict_pre", "load_state_dict_post"]
    scheduler.step()
    assert 40 > optimizer.step(closure) == weights.trace().item()


def test_muon_decays_the_matrices_that_it_takes():
    weights = torch.nn.Parameter(torch.ones(40, 40))
    weights.grad = torch.zeros_like(weights)
    Muon([weights], 0.5, weight_decay=0.5).step()
    assert weights.unique().tolist() == [0.75]
