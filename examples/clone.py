"""Behaviour cloning: learn the planner's moves from a Minari data set, and evaluate the clone.

    ninja-env dataset planner --episodes 1000 --name ninja/maze/planner-v0
    python examples/clone.py ninja/maze/planner-v0

A data set of your own replays works too, as long as it holds the default observation, the grid.
"""

import argparse

import minari
import numpy as np
import torch
from torch import nn

from ninja_agents.evaluation import evaluate

REACH = 2  # The clone reads the cells this close to the player. With more, it needs more data.


def features(obs):
    """Flatten one observation, or all those of an episode."""
    middle = obs["grid"].shape[-1] // 2
    near = slice(middle - REACH, middle + REACH + 1)
    cells = torch.as_tensor(obs["grid"][..., near, near]).flatten(-3)
    return torch.cat([cells, torch.as_tensor(obs["stats"])], -1)


def examples_of(dataset):
    inputs, actions = [], []
    for episode in dataset:
        # An episode has one more observation than actions, since nothing follows its last one.
        inputs.append(features(episode.observations)[:-1])
        actions.append(episode.actions)
    return torch.cat(inputs), torch.as_tensor(np.concatenate(actions))


def fit(inputs, actions, choices, epochs=10):
    network = nn.Sequential(nn.Linear(inputs.shape[1], 128), nn.ReLU(), nn.Linear(128, choices))
    optimizer = torch.optim.Adam(network.parameters(), 3e-3)
    for epoch in range(epochs):
        matches = 0
        for batch in torch.randperm(len(actions)).split(256):
            logits = network(inputs[batch])
            optimizer.zero_grad()
            nn.functional.cross_entropy(logits, actions[batch]).backward()
            optimizer.step()
            matches += (logits.argmax(1) == actions[batch]).sum().item()
        print(f"epoch {epoch + 1}: {matches / len(actions):.1%} of the moves match")
    return network


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Clone the player of a data set.")
    parser.add_argument("name", nargs="?", default="ninja/maze/planner-v0")
    parser.add_argument("--eval-split", default="test", help="Use validation while you tune.")
    parser.add_argument("--eval-episodes", type=int, default=1000)
    options = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(0)

    dataset = minari.load_dataset(options.name)
    network = fit(*examples_of(dataset), dataset.action_space.n)

    @torch.no_grad()
    def clone(obs):
        return torch.distributions.Categorical(logits=network(features(obs))).sample().item()

    spec = dataset.env_spec
    chosen_by_evaluate = ("preset", "split", "info_mode")
    settings = {key: each for key, each in spec.kwargs.items() if key not in chosen_by_evaluate}
    levels = {"seeds": range(options.eval_episodes), "split": options.eval_split}
    evaluate([clone, "random"], spec.id, **levels, settings=settings, regret=False).show()
