"""Training runs small enough for a test."""

import copy
import signal

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from ninja_agents.trained.weights import Weights
from ninja_agents.training import RunFolder, TrainConfig, TrainingStopped, train, trainer
from ninja_agents.training.learner import Learner
from ninja_agents.training.plan import RunPlan, UserCode
from trajectories import applicable

STOCK = {"ppo": PPO, "maskable": MaskablePPO, "recurrent": RecurrentPPO}
ROLLOUT = 64
OPTIONS = {
    "steps": 6 * ROLLOUT,
    "num_envs": 4,
    "n_steps": 16,
    "batch_size": 32,
    "hidden": (16,),
    "validate_every": 3 * ROLLOUT,
    "validation_episodes": 4,
    "cores": 1,
    "device": "cpu",
}
MUON_WIDTH = 64  # Muon leaves a narrower layer of the network "routes" to Adam.
# Episodes are short, so that each rollout has some that end.
SETTINGS = {"size": 7, "view": 5, "max_episode_steps": 12}


def _picture_of_its_kind(name, curve, measure, draw=trainer._picture, drawn={}):  # noqa: B006
    """Drawing takes most of a tiny run's time, so runs whose curves are alike share a picture."""
    kind = min(len(curve), 3), measure.name
    return drawn.get(kind) or drawn.setdefault(kind, draw(name, curve, measure))


trainer._picture = _picture_of_its_kind


def tiny(settings=(), **options):
    usual = applicable(options["env"], **SETTINGS) if "env" in options else SETTINGS
    return TrainConfig(**{**OPTIONS, **options}, settings={**usual, **dict(settings)})


def learner_of(config, **own_code):
    return Learner(RunPlan.of(config, UserCode(**own_code)))


def one_rollout_each(config, monkeypatch):
    """Our model and a stock one, after each has collected the same rollout with its own code."""
    learner = learner_of(config)
    ours = learner.model
    with torch.no_grad():
        for parameter in ours.policy.parameters():
            parameter.add_(torch.randn_like(parameter) / parameter[0].numel() ** 0.5 / 4)
    names = "n_steps batch_size n_epochs gamma gae_lambda ent_coef vf_coef policy_kwargs"
    options = {name: getattr(ours, name) for name in [*names.split(), "learning_rate"]}
    stock = STOCK[config.algorithm](type(ours.policy), copy.deepcopy(ours.env.unwrapped), **options)
    stock.set_logger(Logger(None, []))
    stock.policy.load_state_dict(ours.policy.state_dict())
    for model in (ours, stock):
        _, callback = model._setup_learn(config.steps)
        model.collect_rollouts(model.env, callback, model.rollout_buffer, config.n_steps)
        actions = iter(torch.from_numpy(ours.rollout_buffer.actions[..., 0]).long())
        monkeypatch.setattr("torch.distributions.Categorical.sample", lambda _, a=actions: next(a))
    return ours, stock


def stopped(config, path, after, number=signal.SIGINT, **own_code):
    """A run that gets a signal in the middle of a rollout."""
    learn = Learner.learn_rollout

    def learn_until_signal(learner):
        if learner.steps == (after - 1) * config.rollout:
            signal.raise_signal(number)
        return learn(learner)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Learner, "learn_rollout", learn_until_signal)
        with pytest.raises(TrainingStopped) as stop:
            train(config, path, quiet=True, **own_code)
    assert (stop.value.signal_number, stop.value.steps) == (number, after * config.rollout)
    return RunFolder(path)


def flags(**options):
    """The same run on the command line."""
    words = [word for pair in SETTINGS.items() for word in ("--set", "{}={}".format(*pair))]
    for name, value in {**OPTIONS, "hidden": "16", **options}.items():
        words += ["--" + name.replace("_", "-"), str(value)]
    return words


def same_weights(one, other):
    """Whether two weights files hold exactly the same parameters."""
    left, right = Weights.load(one).tensors, Weights.load(other).tensors
    return left.keys() == right.keys() and all(np.array_equal(left[n], right[n]) for n in left)


def contents(folder):
    """Every file under a folder, to show that nothing was touched."""
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
