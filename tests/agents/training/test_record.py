"""A run is played as it was trained."""

import json
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import pytest
from gymnasium.wrappers import FrameStackObservation, NormalizeObservation, TransformAction
from stable_baselines3 import PPO
from stable_baselines3.common.monitor import Monitor

from ninja_agents import load, make_vec_env
from ninja_agents.evaluation import evaluate
from ninja_agents.evaluation.report.tables import describe_conditions
from ninja_agents.trained import Weights
from ninja_agents.training import RunFolder, TrainConfig, resume, train
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.vec_envs import make_many
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID
from ninja_env.replays import Replay
from processes import python
from tiny_runs import OPTIONS, ROLLOUT, SETTINGS, same_weights, stopped, tiny

PARTS = """
import collections, dataclasses, enum, numpy, torch
import gymnasium as gym
from stable_baselines3.common.callbacks import BaseCallback

class Turn(gym.ActionWrapper):
    def __init__(self, env, by=1):
        super().__init__(env)
        self.by = by

    def action(self, action):
        return (action + self.by) % 4

class Twice(gym.Wrapper):
    def step(self, action):
        result = self.env.step(action)
        return result if result[2] or result[3] else self.env.step(action)

class Bonus(gym.Wrapper):
    def __init__(self, env, beta):
        super().__init__(env)
        self.beta, self.visits = beta, {}

    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        cell = self.unwrapped.dungeon.player.cell
        self.visits[cell] = self.visits.get(cell, 0) + 1
        return obs, reward + self.beta / self.visits[cell], *rest

class Quiet(BaseCallback):
    def __init__(self, strength):
        super().__init__()
        self.strength = strength

    def _on_step(self):
        return True

class Centre(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.means = {"all": [gym.wrappers.utils.RunningMeanStd()]}
        self.seen, self.scale = collections.Counter(), torch.nn.Linear(1, 1)

    def observation(self, obs):
        self.means["all"][0].update(obs[:1])
        self.seen[len(obs), "entries"] += 1
        self.scale.bias.data += 1
        return obs

class SeesReward(gym.Wrapper):
    def step(self, action):
        obs, reward, *rest = self.env.step(action)
        return obs + obs.dtype.type(reward), reward, *rest

class Trail(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.last, self.trail, self.mood = None, [], Mood.CALM

    def observation(self, obs):
        self.last, self.mood = self.unwrapped.dungeon.player.position, Mood.KEEN
        self.trail.append(self.last)
        return obs

Mood = enum.Enum("Mood", "CALM KEEN")

class Louder(gym.RewardWrapper):
    def reward(self, reward):
        return 500 * reward

class Noise(gym.ObservationWrapper):
    def __init__(self, env):
        super().__init__(env)
        self.rng = numpy.random.default_rng()

    def observation(self, obs):
        return obs + self.rng.normal(0, 9, obs.shape).astype(obs.dtype)

class OneLife(gym.Wrapper):
    def step(self, action):
        obs, reward, _, truncated, info = self.env.step(action)
        return obs, reward, True, truncated, info

class Right(gym.ActionWrapper):
    def action(self, action):
        return 3

class Few(Right):
    action_space = gym.spaces.Discrete(2)

@dataclasses.dataclass
class Options:
    strength: int

def clipped(env):
    return gym.wrappers.TransformReward(env, lambda reward: max(reward, 0))

def reverse(action):
    return 3 - action

def reversing(env):
    return gym.wrappers.TransformAction(env, lambda action: 3 - action, None)
"""
FLAT = {**SETTINGS, "obs_mode": "flat"}
WRAPPERS = {
    "a class": lambda own: [partial(own.Turn, by=2)],
    "a class in a lambda": lambda own: [lambda env: own.Turn(env, 3)],
    "a function that makes one": lambda own: [own.reversing],
    "one that takes a function": lambda own: [lambda env: TransformAction(env, own.reverse, None)],
    "one that repeats": lambda own: [own.Twice],
    "one that sees the rewards of another": lambda own: [own.Louder, own.SeesReward],
    "one that keeps positions": lambda own: [own.Trail],
    "several": lambda own: [own.Turn, partial(FrameStackObservation, stack_size=3)],
}


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A user's module, in the working folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("my_parts.py").write_text(PARTS)
    yield __import__("my_parts")
    sys.modules.pop("my_parts", None)


class Tap(gym.Wrapper):
    """Notes the actions that reach the game."""

    def reset(self, **keywords):
        self.actions = []
        return super().reset(**keywords)

    def step(self, action):
        self.actions.append(int(action))
        return super().step(action)


def played_by_hand(folder, wrappers, seed, **settings):
    """The game's actions when stock SB3 plays greedily through the wrappers."""
    env = tap = Tap(gym.make(DEFAULT_ID, split="test", **FLAT, **settings))
    for wrapper in wrappers:
        env = wrapper(env)
    model, (obs, _), ended = PPO.load(folder.model), env.reset(seed=seed), [False]
    while not any(ended):
        obs, _, *ended, _ = env.step(int(model.predict(obs, deterministic=True)[0]))
    return tap.actions


@pytest.mark.parametrize("kind", WRAPPERS)
def test_evaluate_plays_through_the_wrappers(kind, own):
    wrappers = WRAPPERS[kind](own)
    folder = train(tiny(FLAT), "run", quiet=True, wrappers=wrappers)
    expected = [played_by_hand(folder, wrappers, seed) for seed in range(4)]
    for agent in (folder, folder.model):
        rows = evaluate(agent, seeds=range(4), greedy=True).rows
        assert [list(row.actions) for row in rows] == expected
        assert not any(row.tampered for row in rows)


def test_watch_load_init_and_a_copy_of_the_weights_have_the_wrappers_too(own):
    folder = train(tiny(FLAT), "run", quiet=True, wrappers=[own.Turn])
    expected = played_by_hand(folder, [own.Turn], 5)
    folder.last_weights.rename("alone.safetensors")
    watch = "watch alone.safetensors --seed 5 --greedy --gif a.gif --record a.json"
    assert main(watch.split()) == 0
    assert list(Replay.load("a.json").actions) == expected

    for outer in (gym.Wrapper, own.Turn):  # An env that has the wrapper does not get it twice.
        env = outer(tap := Tap(gym.make(DEFAULT_ID, split="test", **FLAT)))
        agent, (obs, _), ended = load("alone.safetensors", env), env.reset(seed=5), [False]
        while not any(ended):
            obs, _, *ended, _ = env.step(agent.predict(obs, deterministic=True)[0])
        assert tap.actions == expected
    with pytest.raises(SettingError, match="trained with the wrappers Turn"):
        load("alone.safetensors", make_vec_env(**FLAT))

    config = TrainConfig(init="alone.safetensors", learning_rate=0, **{**OPTIONS, "steps": 1})
    later = train(config, "later", quiet=True)
    assert list(evaluate(later, seeds=[5], greedy=True).rows[0].actions) == expected


@pytest.mark.slow
@pytest.mark.parametrize("how", [{"workers": 2}, {"isolate": True}], ids=str)
def test_other_processes_play_through_the_wrappers(how, own):
    folder = train(tiny(FLAT), "run", quiet=True, wrappers=WRAPPERS["several"](own))
    options = {"seeds": range(20), "greedy": True}
    assert evaluate(folder, **options, **how).rows == evaluate(folder, **options).rows


def test_a_wrapper_from_elsewhere_needs_trust_and_a_missing_one_is_refused(own, monkeypatch):
    folder = RunFolder(train(tiny(), "run", quiet=True, wrappers=[own.Turn]).path.absolute())
    expected = evaluate(folder, seeds=[0]).rows
    monkeypatch.chdir(folder.path)
    for use in (
        partial(evaluate, folder, seeds=[0]),
        partial(resume, folder, quiet=True),
        partial(train, tiny(init=folder.path), "later", quiet=True),
    ):
        with pytest.raises(SettingError, match=r"my_parts:Turn.*--trust"):
            use()
        use(trust=True)
    assert evaluate(folder, seeds=[0], trust=True).rows == expected
    monkeypatch.delattr(own, "Turn")
    with pytest.raises(SettingError, match="'my_parts:Turn', which is not there"):
        evaluate(folder, seeds=[0], trust=True)


def test_a_wrapper_that_has_no_name_is_refused(own):
    wrappers = [lambda env: TransformAction(env, lambda action: 3 - action, None)]
    folder = train(tiny(), "run", quiet=True, wrappers=wrappers)
    with pytest.raises(SettingError, match="wrapper TransformAction, which no name"):
        evaluate(folder, seeds=[0])


def test_the_statistics_of_a_wrapper_travel_with_the_weights(own):
    folder = train(tiny(FLAT), "run", quiet=True, wrappers=[NormalizeObservation])
    env = NormalizeObservation(gym.make(DEFAULT_ID, **FLAT))
    load(folder, env)
    assert env.obs_rms.count > 6 * OPTIONS["n_steps"]
    assert env.obs_rms.mean.any()
    together = evaluate(folder, seeds=range(4)).rows
    assert evaluate(folder, seeds=[3]).rows == together[3:]


def test_statistics_travel_however_a_wrapper_holds_them(own):
    folder = stopped(tiny(FLAT), Path("run"), 2, wrappers=[own.Centre])
    resume(folder, quiet=True)
    env = own.Centre(gym.Wrapper(gym.make(DEFAULT_ID, **FLAT)))
    load(folder, env)
    (count,) = env.seen.values()
    assert count > 6 * OPTIONS["n_steps"]
    assert env.means["all"][0].count == pytest.approx(count, abs=0.01)
    assert env.scale.bias.item() == pytest.approx(count, abs=1)


def test_a_function_that_shapes_rewards_is_found_by_resume_and_by_init(own):
    folder = resume(stopped(tiny(), Path("run"), 1, wrappers=[own.clipped]), quiet=True)
    for name, stated, count in [("with", {}, 1), ("without", {"wrappers": []}, 0)]:
        later = train(tiny(init="run", steps=1), name, quiet=True, **stated)
        assert later.read_own_code().wrappers == folder.read_own_code().wrappers[:count]


def test_a_wrapper_sees_the_rewards_of_training_or_is_refused(own):
    paid, wrappers = {"rewards": {"step": -5, "explore": 9}}, [own.SeesReward]
    config = tiny({**FLAT, **paid}, steps=1, network="window")
    folder = train(config, "run", quiet=True, wrappers=wrappers)
    (row,) = evaluate(folder, seeds=[0], greedy=True).rows
    assert list(row.actions) == played_by_hand(folder, wrappers, 0, **paid)
    assert list(row.actions) != played_by_hand(folder, wrappers, 0)
    assert abs(row.total_reward) < 2
    (row,) = evaluate(folder, seeds=[0], isolate=True, keep_going=True).rows
    assert "cannot be isolated" in row.error


def test_a_wrappers_own_generator_repeats_with_the_seed(own):
    folder = train(tiny(FLAT, steps=1), "run", quiet=True, wrappers=[own.Noise])
    first, second = (evaluate(folder, seeds=range(3), greedy=True).rows for _ in range(2))
    assert first == second
    assert len(set(first[0].actions)) > 1


def test_validation_plays_on_as_evaluate_does_when_a_wrapper_ends_the_episode(own):
    config = TrainConfig(settings={"level": "#@..>#"}, **{**OPTIONS, "steps": 1})
    folder = train(config, "run", quiet=True, wrappers=[own.Right, own.OneLife, Monitor])
    assert folder.read_curve()[0][1] == evaluate(folder, seeds=[0]).win_rate("run") == 1


def test_masks_that_do_not_fit_a_wrappers_actions_are_refused(own):
    with pytest.raises(SettingError, match="2 actions and 4 masks"):
        train(tiny(algorithm="maskable"), "run", wrappers=[own.Few])


def test_a_refusal_is_one_line(own, monkeypatch, capsys):
    monkeypatch.chdir(train(tiny(steps=1), "run", quiet=True, wrappers=[own.Turn]).path)
    assert main(["evaluate", ".", "--seeds", "0"]) == 2
    assert len(capsys.readouterr().err.splitlines()) == 1


SCRIPT = """
import gymnasium as gym
from ninja_agents.training import TrainConfig, train

class Stay(gym.ActionWrapper):
    def action(self, action):
        return 2

if __name__ == "__main__":
    config = TrainConfig(steps=1, num_envs=2, validation_episodes=1)
    train(config, {out!r}, quiet=True, wrappers=[Stay])
"""


@pytest.mark.slow
def test_a_wrapper_in_a_script_is_found_unless_importing_it_would_train_again(own, tmp_path):
    Path("guarded.py").write_text(SCRIPT.format(out=str(tmp_path / "run")))
    python(tmp_path / "guarded.py")
    assert set(evaluate("run", seeds=[0]).rows[0].actions) == {2}
    sys.modules.pop("guarded")
    Path("guarded.py").write_text(SCRIPT.replace('__name__ == "__main__"', "True"))
    with pytest.raises(SettingError, match="importing that script could train again"):
        evaluate("run", seeds=[0])


def test_a_bonus_shapes_learning_and_stays_out_of_the_returns(own):
    def first_rollout(beta):
        wrappers = [partial(own.Bonus, beta=beta)]
        folder = train(tiny(steps=ROLLOUT), str(beta), quiet=True, wrappers=wrappers)
        return folder.last_weights, Checkpoint.load(folder.checkpoint).rows[0]["train_return"]

    (weights, earned), (other_weights, with_bonus) = first_rollout(0), first_rollout(9)
    assert not same_weights(weights, other_weights)
    assert earned == with_bonus


def test_a_resume_takes_the_wrappers_that_the_run_had_and_no_others(own):
    wrappers = [partial(own.Bonus, beta=1)]
    whole = train(tiny(), "whole", quiet=True, wrappers=wrappers)
    folder = stopped(tiny(), Path("run"), 2, wrappers=wrappers)
    with pytest.raises(SettingError, match=r"Bonus\(beta=1\), and is now given Bonus\(beta=0\)"):
        resume(folder, wrappers=[partial(own.Bonus, beta=0)])
    assert main(["train", "--resume", "--out", "run"]) == 0
    assert same_weights(folder.last_weights, whole.last_weights)


def test_runs_that_differ_in_their_own_code_are_different_methods(own):
    reused = own.Quiet(3)
    kinds = {
        "plain": dict,
        "reused": lambda: {"callback": reused},
        "low": lambda: {"callback": own.Quiet(own.Options(0))},
        "high": lambda: {"callback": own.Quiet(own.Options(1))},
        "weak": lambda: {"callback": own.Quiet(1)},
        "strong": lambda: {"callback": own.Quiet(2)},
        "one": lambda: {"wrappers": [partial(own.Bonus, beta=1)]},
        "two": lambda: {"wrappers": [partial(own.Bonus, beta=2)]},
    }
    runs = [
        train(tiny(steps=1, seed=seed), f"{name}/{seed}", quiet=True, **code())
        for name, code in kinds.items()
        for seed in range(2)
    ]
    methods = evaluate(runs, seeds=[0]).summary.methods
    assert [Path(method.name) for method in methods] == [Path(name, "*") for name in kinds]


def test_the_record_is_plain_data(own):
    folder = train(tiny(steps=1), "run", quiet=True, wrappers=[partial(own.Turn, by=2)])
    (wrapper,) = json.loads(Weights.load(folder.last_weights).record.to_json())["own_code"][
        "wrappers"
    ]
    assert wrapper["call"] == {"name": "my_parts:Turn", "args": [], "keywords": {"by": 2}}


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    folder, options = tmp_path_factory.mktemp("rooms"), {**OPTIONS, "steps": 1}
    shaped = {"rewards": {"win": 7}, "num_levels": 3}
    return {
        count: train(
            TrainConfig("Ninja/Rooms-v0", {"rooms": count, **shaped}, **options),
            folder / str(count),
            quiet=True,
        )
        for count in (2, 6)
    }


def test_a_run_plays_its_own_rules_on_the_test_split_with_the_usual_rewards(rooms):
    summary = evaluate([rooms[6], "random"], seeds=[0]).summary
    stated = evaluate("random", "Ninja/Rooms-v0", seeds=[0], settings={"rooms": 6}).summary
    assert (summary.env_id, summary.split) == ("Ninja/Rooms-v0", "test")
    assert summary.settings == stated.settings
    assert "as trained (rooms=6)" in describe_conditions(summary)


def test_what_the_user_states_wins(rooms):
    def settings(*agents, **options):
        return evaluate(agents, seeds=[0], **options).summary.settings

    usual = gym.make("Ninja/Rooms-v0").unwrapped.settings["rooms"]
    assert settings(rooms[6], env_id="Ninja/Rooms-v0")["rooms"] == usual != 6
    assert settings(*rooms.values(), settings={"rooms": 3})["rooms"] == 3


def test_agents_that_disagree_are_refused_with_the_flags_that_settle_it(rooms, tmp_path):
    with pytest.raises(SettingError, match=r"rooms=2.*rooms=6.*--set rooms=VALUE.*--env"):
        evaluate(rooms.values(), seeds=[0])
    maze = train(tiny(steps=1), tmp_path, quiet=True)
    with pytest.raises(SettingError, match=r"on Ninja/Rooms-v0.*on Ninja/Maze-v0.*--env"):
        evaluate([rooms[2], maze], seeds=[0])


MAPS = [f"#@{'.' * length}>#" for length in range(10)]


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_validation_plays_maps_of_a_set_that_training_does_not(wrappers, tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(
        "ninja_agents.training.learner.make_many",
        lambda *a, **k: made.append(make_many(*a, **k)) or made[-1],
    )
    settings = {"level_set": MAPS + MAPS[:5], "max_episode_steps": 5}
    config = TrainConfig(settings=settings, validation_share=0.3, **{**OPTIONS, "steps": 1})
    folder = train(config, tmp_path, quiet=True, wrappers=wrappers)

    def lengths(envs):
        games = (env.unwrapped.game for _ in range(50) if envs.reset() for env in envs.envs)
        return {game.path_length() for game in games}

    trained, validated = map(lengths, made)
    assert (len(trained), len(validated), len(trained | validated)) == (7, 3, 10)
    assert {row.path_length for row in evaluate(folder, seeds=range(50)).rows} == validated


def test_a_set_that_is_too_small_to_validate_on_is_refused(tmp_path):
    with pytest.raises(SettingError, match="too few different maps"):
        train(TrainConfig(settings={"level_set": MAPS[:1] * 2}), tmp_path)


def test_an_episode_does_not_depend_on_those_before_it(own):
    folder = train(tiny(FLAT), "run", quiet=True, wrappers=WRAPPERS["several"](own))
    forth, back = (evaluate(folder, seeds=each).rows for each in (range(5), range(4, -1, -1)))
    assert forth == back[::-1]
    assert len({tuple(row.actions) for row in forth}) == 5
