"""A network is torch from the observation onward, so a traced or exported one still reads it."""

import gymnasium as gym
import numpy as np
import pytest
import torch
from stable_baselines3 import PPO
from torch.fx.experimental.proxy_tensor import make_fx

from processes import TESTS
from tiny_runs import learner_of, tiny
from trajectories import rollout

CONFIGS = {
    "grid": tiny(),
    "window": tiny(network="window"),
    "flat": tiny({"obs_mode": "flat"}),
    "packed": tiny({"obs_mode": "packed"}),
    "full view": tiny({"view": "full"}),
    "fog": tiny(env="Ninja/Fog-v0"),
    "bag": tiny({"max_episode_steps": 99}, env="Ninja/Depths-v0", algorithm="ppo"),
    "released": tiny(),
}
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


class Logits(torch.nn.Module):
    def __init__(self, policy):
        super().__init__()
        self.policy = policy

    def forward(self, *parts):
        obs = dict(zip(("grid", "stats"), parts, strict=True)) if parts[1:] else parts[0]
        return self.policy.action_net(self.policy.extract_features(obs))


def module_and_inputs(name):
    """The policy, and a batch of observations in which the goal lies in several directions."""
    config = CONFIGS[name]
    if name == "released":
        policy = PPO.load(TESTS / "samples" / "run-v1" / "model.zip").policy
    else:
        policy = learner_of(config).model.policy
    env = gym.make(config.env, **config.settings)
    env.reset(seed=0)
    seen = [policy.obs_to_tensor(result[0])[0] for result, _ in rollout(env, 60)]
    parts = zip(*(obs.values() if isinstance(obs, dict) else [obs] for obs in seen), strict=True)
    return Logits(policy).eval().requires_grad_(False), tuple(map(torch.cat, parts))


@pytest.mark.parametrize("name", CONFIGS)
def test_a_traced_policy_gives_the_logits_of_other_observations(name):
    module, inputs = module_and_inputs(name)
    traced = torch.jit.trace(module, tuple(part[:1] for part in inputs))
    assert len(module(*inputs).unique(dim=0)) > 5
    assert traced(*inputs).numpy() == pytest.approx(module(*inputs).numpy(), abs=1e-6)


def test_a_graph_of_the_routes_network_gives_the_logits_of_other_observations():
    module, (obs,) = module_and_inputs("flat")
    graph = make_fx(module)(obs)
    assert graph(obs.flip(0)).numpy() == pytest.approx(module(obs.flip(0)).numpy(), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("dynamo", [False, True])
@pytest.mark.parametrize("name", CONFIGS)
def test_an_onnx_policy_gives_the_logits_of_other_observations(name, dynamo, tmp_path):
    import onnxruntime

    module, inputs = module_and_inputs(name)
    file = str(tmp_path / "policy.onnx")
    torch.onnx.export(module, tuple(part[:1] for part in inputs), file, dynamo=dynamo)
    session = onnxruntime.InferenceSession(file)
    names = [each.name for each in session.get_inputs()]
    logits = [
        session.run(
            None, {key: part[[row]].numpy() for key, part in zip(names, inputs, strict=True)}
        )
        for row in range(len(inputs[0]))
    ]
    assert np.vstack([each[0] for each in logits]) == pytest.approx(
        module(*inputs).numpy(), abs=1e-5
    )
