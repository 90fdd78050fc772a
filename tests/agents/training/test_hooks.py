"""Hooks, the examples that use them, and what a user's code must not do to validation."""

import copy
import csv
import importlib
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
import torch

from ninja_agents.trained import OwnCode, Weights
from ninja_agents.training import Hooks, TrainConfig, resume, seed_folder, train, train_seeds
from ninja_agents.training.hooks import overridden_by
from ninja_agents.training.plan import RunPlan, UserCode
from ninja_agents.training.vec_envs import make_many
from ninja_env import SettingError
from processes import TESTS, python
from tiny_runs import OPTIONS, ROLLOUT, learner_of, same_weights, stopped, tiny

EXAMPLES = TESTS.parent / "examples"
NEAR, FAR = "###\n@>#\n###\n", "@" + "." * 30 + ">\n"


class Keeping(Hooks):
    def __init__(self, levels=(NEAR, FAR, None), bonus=0.0):
        self.levels, self.bonus = levels, bonus

    def on_start(self, env):
        self.rollouts = []

    def intrinsic_reward(self, rollout):
        self.rollouts.append(vars(rollout))
        return self.bonus * (rollout.actions == 1)

    def next_levels(self, rollout):
        return self.levels


def example(name, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module(name)


def after_a_rollout(hooks, **own_code):
    learner = learner_of(tiny(), hooks=hooks, **own_code)
    learner.learn_rollout()
    return learner


def test_an_intrinsic_reward_gives_the_advantages_that_the_same_reward_from_the_env_would():
    class Paying(gym.Wrapper):
        def step(self, action):
            obs, reward, *rest = super().step(action)
            return obs, reward + 0.5 * (action == 1), *rest

    ours = after_a_rollout(Keeping(bonus=0.5), wrappers=[gym.Wrapper]).model.rollout_buffer
    theirs = after_a_rollout(Keeping(), wrappers=[Paying]).model.rollout_buffer
    assert ours.rewards.max() >= 0.4
    for column in ("rewards", "advantages", "returns"):
        assert getattr(ours, column) == pytest.approx(getattr(theirs, column), abs=1e-5)


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_a_rollout_says_which_level_each_step_was_on_and_how_it_ended(wrappers):
    learner = after_a_rollout(hooks := Keeping(), wrappers=wrappers)
    learner.learn_rollout()
    exit_plane = learner.plan.network.layout.planes.index("exit")
    for rollout in hooks.rollouts:
        levels, dones, wins = rollout["levels"], rollout["dones"], rollout["wins"]
        before, after = (rollout[x]["grid"] for x in ("observations", "next_observations"))
        assert {*levels.flat} == {NEAR, FAR, None}
        assert before[levels == NEAR][:, exit_plane, 2, 3].all()
        assert before[levels == FAR][:, 0, 1].all()  # Beyond the map is wall.
        assert wins[levels == NEAR].any()
        assert not wins[levels == FAR].any()
        assert after[wins][:, exit_plane, 2, 2].all()
        assert np.array_equal(after[:-1][~dones[:-1]], before[1:][~dones[:-1]])


def test_hooks_leave_validation_alone():
    chosen, plain = (
        learner_of(tiny(validation_episodes=40), hooks=x) for x in (Keeping([NEAR], 1.0), None)
    )
    chosen._begin_episodes()
    assert chosen.validate() == plain.validate()


def test_hooks_cannot_train_on_the_maps_that_are_kept_for_validation():
    class Drawing(Keeping):
        def on_start(self, env):
            self.drawn = {env.reset(seed=seed) and env.unwrapped.level for seed in range(20)}

    def learner_with(hooks):
        config = TrainConfig(settings={"level_set": [NEAR, FAR]}, validate_on=[other], **OPTIONS)
        return learner_of(config, hooks=hooks)

    other = {"level": "@.>\n"}
    (trained_on,) = learner_with(hooks := Drawing()).stage.training[0].maps
    assert hooks.drawn == {trained_on}
    learner_with(Keeping([trained_on]))._begin_episodes()
    for level in {NEAR, FAR, other["level"]} - {trained_on}:
        with pytest.raises(SettingError, match="is kept for validation"):
            learner_with(Keeping([level.replace("\n", "\r\n")]))._begin_episodes()


class Choosing(gym.Wrapper):
    def reset(self, *, seed=None, options=None):
        self.unwrapped.configure(enemies=0)
        self.unwrapped.set_next_level(NEAR)
        return self.env.reset(seed=seed % 2, options={"level": NEAR})


class Picky(gym.Wrapper):
    def reset(self, **keywords):
        while (results := self.env.reset())[1]["seed"] % 2:
            pass
        return results


class NeverTwice(gym.Wrapper):
    last = -1

    def action_masks(self):
        return np.arange(self.action_space.n) != self.last

    def step(self, action):
        assert action != self.last
        self.last = action
        return super().step(action)


def test_validation_takes_no_masked_action_in_an_env_whose_episode_has_ended():
    options = {**OPTIONS, "algorithm": "maskable", "validation_episodes": 20}
    learner = learner_of(TrainConfig(settings={"level": NEAR}, **options), wrappers=[NeverTwice])
    assert learner.validate()[0]["win_rate"] == 1


def test_a_wrapper_cannot_choose_the_episodes_of_validation():
    def maps(wrapper):
        envs = make_many(
            RunPlan.of(tiny(), UserCode(wrappers=[wrapper])).stages[0].validation, range(50), True
        )
        envs.seed(0), envs.reset()
        return [x.unwrapped.to_text() for x in envs.envs]

    assert maps(Choosing) == maps(gym.Wrapper)
    with pytest.raises(SettingError, match=r"Hooks\.next_levels"):
        maps(Picky)


def test_rnd_resumes_exactly_and_its_figures_reach_the_table(tmp_path, monkeypatch):
    rnd = example("rnd", monkeypatch).RND
    whole = train(tiny(), tmp_path / "whole", quiet=True, hooks=rnd(0.5))
    folder = stopped(tiny(), tmp_path / "stopped", 4, hooks=rnd(0.5))
    for others in (None, rnd(0.1)):
        with pytest.raises(SettingError, match=r"began with RND\(weight=0.5"):
            resume(folder, hooks=others)
    assert same_weights(resume(folder, quiet=True, hooks=rnd(0.5)).last_weights, whole.last_weights)
    first, last = csv.DictReader(folder.progress.read_text("utf-8-sig").splitlines())
    assert float(last["rnd_error"]) < float(first["rnd_error"])
    record = Weights.load(whole.last_weights).record
    assert record.method != replace(record, own_code=replace(record.own_code, hooks=None)).method


def test_accel_resumes_exactly_and_keeps_edited_levels(tmp_path, monkeypatch):
    hooks = example("accel", monkeypatch).Accel(capacity=12, levels_a_rollout=4, edits=2)
    whole = train(tiny(), tmp_path / "whole", quiet=True, hooks=(used := copy.copy(hooks)))
    folder = stopped(tiny(), tmp_path / "stopped", 4, hooks=copy.copy(hooks))
    assert same_weights(resume(folder, quiet=True, hooks=hooks).last_weights, whole.last_weights)
    assert used.scores == hooks.scores
    assert len(used.scores) == 12
    assert any(used.generations.get(level) for level in used.scores)


@pytest.mark.slow
def test_on_two_cores_the_hooks_see_and_reach_every_env(tmp_path):
    config = tiny(cores=2, steps=2 * ROLLOUT)
    train(config, tmp_path, quiet=True, hooks=(hooks := Keeping([NEAR], 1.0)))
    for rollout in hooks.rollouts:
        assert rollout["observations"]["grid"].shape[:2] == rollout["values"].shape == (16, 4)
        assert (rollout["levels"] == NEAR).all()
        assert rollout["wins"].any(0).all()


def test_each_seed_gets_the_users_code_afresh(tmp_path):
    own = {"hooks": Keeping(bonus=0.5), "wrappers": [gym.Wrapper]}
    _, second = train_seeds(tiny(steps=1), [0, 1], tmp_path, workers=1, quiet=True, **own)
    alone = train(tiny(steps=1, seed=1), tmp_path / "alone", quiet=True, **own)
    assert same_weights(second.last_weights, alone.last_weights)
    assert second.read_own_code() == alone.read_own_code()


@pytest.mark.parametrize("seeds", [[1, 0], [1]])
def test_a_seed_that_is_added_gets_the_code_and_the_steps_of_those_that_began(seeds, tmp_path):
    config, how = tiny(steps=1), {"workers": 1, "quiet": True}
    own = {"wrappers": [gym.wrappers.FlattenObservation], "hooks": Hooks()}
    (first,) = train_seeds(config, [0], tmp_path, **how, **own)
    with pytest.raises(SettingError, match=r"began with .*Hooks"):
        train_seeds(config, seeds, tmp_path, resume=True, **how)
    assert not (tmp_path / "seed-1").exists()
    added, *_ = train_seeds(config, seeds, tmp_path, resume=True, hooks=Hooks(), **how)
    assert len({Weights.load(each.last_weights).record.method for each in (first, added)}) == 1


def test_an_added_seed_does_not_take_the_steps_of_another_network(tmp_path, monkeypatch):
    config, runs = TrainConfig(network="window"), []
    seed_folder(tmp_path, 0).path.mkdir()
    seed_folder(tmp_path, 0).write_config(config, OwnCode())
    monkeypatch.setattr("ninja_agents.training.runs._Run.train", lambda run, _: runs.append(run))
    for asked in (TrainConfig(), TrainConfig(steps=9)):
        train_seeds(asked, [0, 1], tmp_path, workers=1, resume=True)
    assert [run.config.steps for run in runs] == [config.steps] * 3 + [9]


SCRIPT = """
from gymnasium.wrappers import TimeAwareObservation
from ninja_agents.training import Hooks, TrainConfig, train, train_seeds

def timed(env):
    return TimeAwareObservation(env)

class Counting(Hooks):
    def on_validation(self, figures):
        return {"double": 2 * figures["steps"]}

if __name__ == "__main__":
    config = TrainConfig(steps=1, num_envs=2, n_steps=4, validation_episodes=2, cores=1)
    own = {"wrappers": [timed], "hooks": Counting(), "quiet": True}
    first, _ = train_seeds(config, [0, 1], __file__ + ".runs", workers=2, **own)
    assert first.read_own_code() == train(config, __file__ + ".run", **own).read_own_code()
    assert first.progress.read_text().rstrip().endswith(",16")
"""


@pytest.mark.slow
def test_workers_record_a_scripts_code_under_the_scripts_name(tmp_path):
    (tmp_path / "method.py").write_text(SCRIPT)
    python(tmp_path / "method.py")


def hooks_with(**methods):
    return type("Mine", (Hooks,), methods)()


@pytest.mark.parametrize(
    ("hooks", "message"),
    [
        (Hooks, "pass an object of a subclass of Hooks"),
        (hooks_with(intrinsic_reward=lambda *_: [1.0]), r"\(1,\).*shape \(16, 4\)"),
        (hooks_with(intrinsic_reward=lambda _, x: x.rewards * np.nan), "not finite"),
        (hooks_with(next_levels=lambda *_: NEAR), "return a list"),
        (hooks_with(next_levels=lambda *_: ["@#>\n"]), "level, "),
        (
            hooks_with(on_start=lambda self, _: vars(self).update(nets=[torch.nn.Linear(1, 1)])),
            r"cannot keep Mine\.nets",
        ),
    ],
)
def test_a_mistake_is_explained(hooks, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        train(tiny(), tmp_path, quiet=True, hooks=hooks)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["on_start", "intrinsic_rewards"], "intrinsic_rewards is no hook.* intrinsic_reward,"),
        (["on_start", "nextLevels"], "call it next_levels,"),
        (["bonus"], "Mine has no hook: define one of on_start, "),
    ],
)
def test_a_misspelt_hook_is_refused(names, message, tmp_path):
    hooks = type("Mine", (Hooks,), dict.fromkeys(names, lambda self, given: None))()
    with pytest.raises(SettingError, match=message):
        train(tiny(), tmp_path / "run", hooks=hooks)


def test_a_helper_may_be_named_like_a_hook_that_is_there():
    hooks = type("Mine", (Keeping,), {"next_level": lambda self: None})()
    assert overridden_by(hooks) == {"intrinsic_reward", "next_levels"}


def test_generated_mazes_can_validate_a_run_on_maps():
    config = TrainConfig(settings={"level": NEAR}, validate_on=[{"size": 21}])
    with pytest.raises(SettingError, match=r"--validate-on size=21: .* 'level': None"):
        RunPlan.of(config)
    plan = RunPlan.of(replace(config, validate_on=[{"size": 21, "level": None}]))
    assert plan.stages[0].validation[1].settings["size"] == 21
