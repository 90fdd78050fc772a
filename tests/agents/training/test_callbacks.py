"""What a callback does to Stable-Baselines3's model, it does to ours."""

import csv
import shutil
from collections import deque

import numpy as np
import psutil
import pytest
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CallbackList,
    EveryNTimesteps,
    StopTrainingOnMaxEpisodes,
)
from stable_baselines3.common.logger import configure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ninja_agents import make_vec_env
from ninja_agents.trained import Weights
from ninja_agents.trained.policies import tensors_of
from ninja_agents.training import resume, train
from ninja_agents.training.learner import Learner
from ninja_env import SettingError
from tiny_runs import (
    MUON_WIDTH,
    OPTIONS,
    ROLLOUT,
    SETTINGS,
    one_rollout_each,
    same_weights,
    stopped,
    tiny,
)


class Doing(BaseCallback):
    """Calls a function with itself at the start, and another at each step."""

    def __init__(self, at_start=None, at_step=None):
        super().__init__()
        self.at_start, self.at_step = at_start, at_step

    def _on_training_start(self):
        if self.at_start:
            self.at_start(self)

    def _on_step(self):
        return self.at_step is None or self.at_step(self) is not False


def setting(**values):
    return lambda callback: vars(callback.model).update(values)


def freeze_the_head(callback):
    callback.model.policy.features_extractor.head.requires_grad_(False)


CHANGES = {
    "lr_schedule": setting(lr_schedule=lambda _: 0.0005),
    "a falling lr_schedule": setting(lr_schedule=lambda left: left**2 / 1000),
    "target_kl": setting(target_kl=1e-9),
    "normalize_advantage": setting(normalize_advantage=False),
    "clip_range_vf": setting(clip_range_vf=lambda _: 1e-4),
    "clip_range": setting(clip_range=lambda _: 1e-4),
    "ent_coef": setting(ent_coef=5.0),
    "n_epochs": setting(n_epochs=3),
    "a frozen layer": freeze_the_head,
}


def stock_ppo():
    env = make_vec_env(n_envs=OPTIONS["num_envs"], seed=0, **SETTINGS)
    return PPO("MultiInputPolicy", env, n_steps=OPTIONS["n_steps"], n_epochs=1, seed=0)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return train(tiny(), tmp_path_factory.mktemp("plain"), quiet=True)


@pytest.mark.parametrize("name", CHANGES)
def test_an_update_follows_a_change_as_the_stock_one_does(name, monkeypatch):
    ours, stock = one_rollout_each(tiny(epochs=2, batch_size=16, optimizer="adam"), monkeypatch)
    before = ours.policy.parameters_to_vector()
    for model in (ours, stock):
        model._current_progress_remaining = 0.5
        (callback := Doing()).init_callback(model)
        CHANGES[name](callback)
        np.random.seed(0)
        model.train()
    moved, expected = (model.policy.parameters_to_vector() - before for model in (ours, stock))
    assert np.linalg.norm(moved - expected) < 0.002 * np.linalg.norm(expected)


@pytest.mark.parametrize("name", CHANGES)
def test_a_change_lasts_through_a_run_and_its_resume(name, plain, tmp_path):
    def once(callback):
        if callback.num_timesteps == ROLLOUT + OPTIONS["num_envs"]:
            CHANGES[name](callback)

    whole = train(tiny(), tmp_path / "whole", quiet=True, callback=Doing(at_step=once))
    assert not same_weights(whole.last_weights, plain.last_weights)
    folder = stopped(tiny(), tmp_path / "again", 3, callback=Doing(at_step=once))
    resume(folder, quiet=True, callback=Doing(at_step=once))
    assert same_weights(folder.last_weights, whole.last_weights)


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_frozen_layer_stays_still_though_it_has_momentum(optimizer, tmp_path):
    seen = {}

    def freeze(callback):
        if callback.num_timesteps == 2 * ROLLOUT:
            callback.model.policy.features_extractor.layers.requires_grad_(False)
            seen.update(tensors_of(callback.model.policy))

    config = tiny(optimizer=optimizer, hidden=(MUON_WIDTH,) * 2)
    folder = train(config, tmp_path, quiet=True, callback=Doing(at_step=freeze))
    for name, tensor in Weights.load(folder.last_weights).tensors.items():
        assert np.array_equal(tensor, seen[name]) == ("layers" in name), name


@pytest.mark.slow
def test_every_process_follows_a_callback(tmp_path):
    seen, first_step = {}, OPTIONS["num_envs"]

    def change(callback):
        if callback.num_timesteps == 2 * ROLLOUT + first_step and not (tmp_path / "copy").exists():
            shutil.copytree(tmp_path / "run", tmp_path / "copy")
        seen[callback.num_timesteps] = tensors_of(callback.model.policy)
        CHANGES["lr_schedule"](callback)
        CHANGES["a frozen layer"](callback)
        callback.model.policy.features_extractor.layers[0].bias.data += 0.01

    config, before = tiny(cores=2, validate_every=2 * ROLLOUT), psutil.Process().children()
    unbroken = stopped(config, tmp_path / "run", 5, callback=Doing(at_step=change))
    assert psutil.Process().children() == before
    # A resume gives every process the leader's weights and optimiser, so it shows any drift.
    resume(tmp_path / "copy", quiet=True, callback=Doing(at_step=change))
    for name, tensor in Weights.load(unbroken.last_weights).tensors.items():
        assert np.array_equal(tensor, seen[5 * ROLLOUT + first_step][name]), name


class Adaptive(BaseCallback):
    """Keeps parts of the model, and sets a schedule that follows its own state."""

    def _on_training_start(self):
        self.rate, self.frozen = 0.01, [self.model.policy.features_extractor.layers]
        self.frozen[0].requires_grad_(False)
        self.model.lr_schedule = lambda _: self.rate

    def _on_step(self):
        self.rate *= 0.98
        self.frozen[0].requires_grad_(self.num_timesteps > 4 * ROLLOUT)
        return True


def test_a_callback_still_reaches_the_model_after_a_resume(tmp_path):
    whole = train(tiny(), tmp_path / "whole", quiet=True, callback=Adaptive())
    folder = stopped(tiny(), tmp_path / "again", 2, callback=Adaptive())
    resume(folder, quiet=True, callback=Adaptive())
    assert same_weights(folder.last_weights, whole.last_weights)


def test_a_callback_gets_back_what_it_had_gathered(tmp_path):
    def gathering():
        callback = Doing(at_step=lambda each: each.recent.append(each.n_calls))
        callback.recent = deque(maxlen=90)
        return callback

    resume(stopped(tiny(), tmp_path, 2, callback=gathering()), callback=(later := gathering()))
    assert list(later.recent) == list(range(7, 97))


def test_a_resume_with_nothing_left_to_do_keeps_what_a_callback_had_gathered(tmp_path):
    resume(train(tiny(), tmp_path, quiet=True, callback=Doing()), quiet=True, callback=Doing())
    resume(tmp_path, quiet=True, steps=7 * ROLLOUT, callback=(later := Doing()))
    assert later.n_calls == 7 * OPTIONS["n_steps"]


def test_a_resume_needs_a_callback_that_another_one_held(tmp_path):
    def nested(inner):
        return CallbackList([EveryNTimesteps(8, inner)])

    folder = stopped(tiny(), tmp_path, 1, callback=nested(Doing()))
    with pytest.raises(SettingError, match="began with the callback Doing"):
        resume(folder, callback=nested(StopTrainingOnMaxEpisodes(10**6)))


def test_a_callback_with_other_settings_is_followed_after_a_resume(tmp_path):
    def weighing(weight):
        return Doing(lambda callback: setattr(callback.model, "vf_coef", weight))

    folder = stopped(tiny(), tmp_path, 1, callback=weighing(1.0))
    assert PPO.load(resume(folder, quiet=True, callback=weighing(0.25)).model).vf_coef == 0.25


def pay_more(callback):
    callback.locals["rewards"] += 1


@pytest.mark.parametrize(
    ("change", "cores", "message"),
    [
        (setting(n_steps=8), 1, "changed n_steps"),
        (lambda x: x.model.policy.value_net.requires_grad_(False), 1, "features_extractor.head"),
        (lambda x: x.model.policy.features_extractor.requires_grad_(False), 1, "Every weight"),
        pytest.param(pay_more, 2, "changed the rewards.*cores=1", marks=pytest.mark.slow),
        pytest.param(setting(gamma=0.5), 2, "changed the discount", marks=pytest.mark.slow),
    ],
)
def test_a_change_that_cannot_be_followed_is_refused(change, cores, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        train(tiny(cores=cores), tmp_path, quiet=True, callback=Doing(at_step=change))


def test_a_stop_leaves_the_weights_that_the_callback_saw(tmp_path):
    def stop(callback):
        callback.seen = tensors_of(callback.model.policy)
        return callback.num_timesteps < 2 * ROLLOUT

    stock = stock_ppo().learn(6 * ROLLOUT, theirs := Doing(at_step=stop))
    folder = train(tiny(), tmp_path, quiet=True, callback=(ours := Doing(at_step=stop)))
    left = tensors_of(stock.policy), Weights.load(folder.last_weights).tensors
    for callback, tensors in zip((theirs, ours), left, strict=True):
        assert all(np.array_equal(tensors[name], x) for name, x in callback.seen.items())


def log(callback):
    steps = callback.num_timesteps
    if steps % 24 == 0:
        for name, value in [("tensor", torch.tensor(0.5)), ("text", "a, b"), ("big", 1234567)]:
            callback.logger.record(name, value)
        callback.logger.dump(steps)
    if steps == 4 * ROLLOUT:
        callback.logger.record("validation_late", 7)


def columns_of(path):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows if row[name]] for name in rows[0]}


def test_the_log_holds_what_the_stock_one_does(tmp_path):
    (stock := stock_ppo()).set_logger(configure(str(tmp_path), ["csv"]))
    stock.learn(6 * ROLLOUT, Doing(at_step=log)).logger.close()
    folder = train(tiny(), tmp_path / "ours", quiet=True, callback=Doing(at_step=log))
    ours, theirs = columns_of(folder.progress), columns_of(tmp_path / "progress.csv")
    for name in ("text", "big", "validation_late"):
        assert ours[name] == theirs[name]
    assert (ours["big"], ours["tensor"]) == (["1234567"] * 16, ["0.5"] * 16)
    assert len(folder.read_curve()) == 2
    board = EventAccumulator(str(folder.tensorboard)).Reload()
    assert [event.step for event in board.Scalars("big")] == list(range(24, 385, 24))


def test_a_logged_value_cannot_pass_for_a_validation(tmp_path, monkeypatch):
    monkeypatch.setattr(Learner, "validate", lambda _: [{"win_rate": 0.25}])
    callback = Doing(at_step=lambda each: each.logger.record("validation_win_rate", 1.0))
    folder = train(tiny(), tmp_path, quiet=True, callback=callback)
    assert folder.read_curve() == ((3 * ROLLOUT, 0.25), (6 * ROLLOUT, 0.25))
