"""What a run learns, and what it leaves in its folder."""

import csv
import json
import tempfile
from dataclasses import replace

import gymnasium as gym
import pytest
from PIL import Image
from stable_baselines3 import PPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from ninja_agents.evaluation import evaluate
from ninja_agents.trained.weights import Weights
from ninja_agents.training import TrainConfig, train
from ninja_agents.training.learner import Learner
from ninja_agents.training.vec_envs import make_many
from ninja_env import SettingError
from ninja_env.envs.presets import DEFAULT_ID, PRESETS
from tiny_runs import ROLLOUT, SETTINGS, contents, learner_of, same_weights, tiny


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(tiny(), tmp_path_factory.mktemp("run"), quiet=True)


def test_ppo_learns_to_cross_small_mazes(tmp_path):
    rules = {"size": 7, "enemies": 0, "traps": 0, "max_episode_steps": 20}
    small = {"num_envs": 32, "n_steps": 16, "batch_size": 256, "hidden": (64, 64), "threads": 1}
    config = TrainConfig(settings={**rules, "view": 7}, steps=120_000, learning_rate=3e-3, **small)
    folder = train(config, tmp_path, quiet=True)
    evaluation = evaluate([folder, "random"], seeds=range(200), settings=rules)
    assert evaluation.win_rate("random") < 0.1
    assert evaluation.win_rate(str(tmp_path)) > 0.7


def test_the_folder_records_the_whole_configuration_and_the_versions(run):
    assert run.read_config() == tiny()
    recorded = json.loads(run.config.read_text())["versions"]
    assert recorded.keys() >= {"ninja-env", "python", "torch", "stable-baselines3", "gymnasium"}
    assert Weights.load(run.last_weights).record.settings.items() >= SETTINGS.items()


def test_the_table_tensorboard_and_the_picture_show_the_progress(run):
    with run.progress.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["steps"]) for row in rows] == [3 * ROLLOUT, 6 * ROLLOUT]
    board = EventAccumulator(str(run.tensorboard)).Reload()
    assert [(event.step, event.value) for event in board.Scalars("train_return")] == [
        (int(row["steps"]), pytest.approx(float(row["train_return"]))) for row in rows
    ]
    with Image.open(run.curve) as picture:
        assert picture.format == "PNG"


@pytest.mark.parametrize(("seconds", "rollouts"), [(-1, [3, 4, 5]), (10**6, [])])
def test_the_picture_is_drawn_now_and_then_and_at_the_end(seconds, rollouts, tmp_path, monkeypatch):
    there, learn = [], Learner.learn_rollout

    def look_and_learn(learner):
        there.extend(learner.steps // ROLLOUT for _ in tmp_path.glob("*.png"))
        return learn(learner)

    monkeypatch.setattr("ninja_agents.training.trainer._PICTURE_SECONDS", seconds)
    monkeypatch.setattr(Learner, "learn_rollout", look_and_learn)
    assert train(tiny(), tmp_path, quiet=True).curve.exists()
    assert there == rollouts


def test_stock_ppo_opens_the_model_and_learns_on(run):
    model = PPO.load(run.model, gym.make(DEFAULT_ID, **SETTINGS))
    assert model.learn(16, reset_num_timesteps=False).num_timesteps == 6 * ROLLOUT + 16


def test_a_run_leaves_nothing_in_the_systems_temporary_folder(run, tmp_path, monkeypatch):
    monkeypatch.delenv("SB3_LOGDIR")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    folder = train(tiny(steps=1), tmp_path / "run", quiet=True, callback=lambda *_: True)
    evaluate(folder.model, seeds=[0])
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


def test_a_seed_repeats_its_run_and_another_does_not(run, tmp_path):
    again, other = (train(tiny(seed=seed), tmp_path / str(seed), quiet=True) for seed in (0, 1))
    assert same_weights(run.last_weights, again.last_weights)
    assert not same_weights(run.last_weights, other.last_weights)


def test_neighbouring_training_seeds_share_no_levels():
    def first_seeds(seed):
        env = learner_of(tiny(seed=seed)).model.env
        env.reset()
        return {info["seed"] for info in env.reset_infos}

    assert first_seeds(0).isdisjoint(first_seeds(1))


def test_the_best_weights_are_those_that_validated_best(tmp_path, monkeypatch):
    rates = iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(Learner, "validate", lambda *_: [{"win_rate": next(rates)}])
    folder = train(tiny(validate_every=2 * ROLLOUT), tmp_path, quiet=True)
    assert Weights.load(folder.best_weights).record.training["steps"] == 4 * ROLLOUT
    assert Weights.load(folder.last_weights).record.training["steps"] == 6 * ROLLOUT


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_validation_plays_the_whole_validation_split(wrappers, tmp_path, monkeypatch):
    made = []
    monkeypatch.setattr(
        "ninja_agents.training.learner.make_many",
        lambda *a, **k: made.append(make_many(*a, **k)) or made[-1],
    )
    train(tiny({"num_levels": 2}, steps=1), tmp_path, quiet=True, wrappers=wrappers)
    settings = [env.get_attr("settings")[0] for env in made]
    pools = [(each["split"], each["num_levels"]) for each in settings]
    assert pools == [("train", 2), ("validation", None)]


def test_a_first_result_does_not_wait_for_the_usual_validation(tmp_path, monkeypatch):
    monkeypatch.setattr("ninja_agents.training.trainer.FIRST_VALIDATION", 100)
    folder = train(tiny(validate_every=10**6), tmp_path, quiet=True)
    assert [steps for steps, _ in folder.read_curve()] == [2 * ROLLOUT, 6 * ROLLOUT]


@pytest.mark.parametrize("env_id", PRESETS)
def test_every_id_trains(env_id, tmp_path):
    folder = train(tiny(env=env_id, steps=1), tmp_path, quiet=True)
    assert Weights.load(folder.last_weights).record.id == env_id


def test_a_run_is_never_overwritten_unasked(run):
    before = contents(run.path)
    with pytest.raises(SettingError, match=r"already holds a run.*--resume.*--overwrite"):
        train(tiny(seed=1), run)
    assert contents(run.path) == before


def test_overwriting_clears_the_old_run_but_not_the_users_files(tmp_path):
    train(tiny(), tmp_path, quiet=True)
    for name in ("notes.txt", "tensorboard/mine"):
        (tmp_path / name).write_text("mine")
    folder = train(tiny(steps=1), tmp_path, overwrite=True, quiet=True)
    assert [steps for steps, _ in folder.read_curve()] == [ROLLOUT]
    assert len(folder.all_events()) == 1
    assert {(tmp_path / name).read_text() for name in ("notes.txt", "tensorboard/mine")} == {"mine"}


@pytest.mark.parametrize(
    ("config", "message"),
    [(tiny({"size": 2}), "size=2"), (tiny(device="abacus"), "device='abacus'")],
)
def test_a_mistake_does_not_cost_the_run_that_it_would_overwrite(run, config, message):
    before = contents(run.path)
    with pytest.raises(SettingError, match=message):
        train(config, run, overwrite=True)
    assert contents(run.path) == before


def test_two_trainers_cannot_share_a_folder(run):
    with run.locked(), pytest.raises(SettingError, match="Another process is training"):
        train(tiny(), run, overwrite=True)


def test_unnamed_runs_go_beside_each_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths = [train(tiny(steps=1), quiet=True).path.as_posix() for _ in range(2)]
    assert paths == ["runs/maze-1", "runs/maze-2"]


@pytest.mark.parametrize("name", ["config.json", "model.zip", "progress.csv"])
def test_a_users_file_under_one_of_a_runs_names_is_never_replaced(tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("{}")
    with pytest.raises(SettingError, match="was not written by `train`"):
        train(tiny(), tmp_path, overwrite=True)
    assert contents(tmp_path) == {tmp_path / name: b"{}"}


def test_only_a_runs_own_drafts_are_swept_up(tmp_path):
    for name in (".checkpoint.ckpt.0123abcd.part", ".film.part", ".notes.0123abcd.part"):
        (tmp_path / name).touch()
    train(tiny(steps=1), tmp_path, quiet=True)
    assert {path.name for path in tmp_path.glob(".*.part")} == {
        ".film.part",
        ".notes.0123abcd.part",
    }


def test_only_distinct_seeds_that_got_as_far_are_runs_of_one_method(run, tmp_path):
    weights = Weights.load(run.last_weights)
    for name, seed, steps in [("copy", 0, 6), ("other", 1, 6), ("unfinished", 2, 3)]:
        config = {**weights.record.training["config"], "seed": seed}
        training = {**weights.record.training, "config": config, "steps": steps * ROLLOUT}
        Weights(replace(weights.record, training=training), weights.tensors).save(tmp_path / name)
    agents = [run, run.best_weights, *sorted(tmp_path.iterdir())]
    (method,) = evaluate(agents, seeds=[0], settings={"max_episode_steps": 1}).summary.methods
    assert method.runs == [str(run.path), str(tmp_path / "other")]
