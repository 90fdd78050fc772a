"""Runs with several curves: a suite's tasks, and validation on other settings."""

import csv
import json
from dataclasses import replace

import gymnasium as gym
import pytest

from ninja_agents.evaluation import AgentWarning, evaluate, plot_runs
from ninja_agents.evaluation.report.figures import mean_curve
from ninja_agents.evaluation.statistics import wilson_interval
from ninja_agents.trained import Weights
from ninja_agents.training import RunFolder, TrainConfig, resume, train
from ninja_agents.training.folder import Checkpoint
from ninja_agents.training.learner import Learner
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs import SKILL_IDS
from processes import python
from tiny_runs import OPTIONS, ROLLOUT, flags, learner_of, same_weights, stopped, tiny

KEYS, ROOMS, MEMORY, MISSION, CROSSING = SKILL_IDS
EASY, BLOCKED = "###\n@>#\n###\n", "@" + "." * 30 + ">\n"


def suite(ids=(CROSSING, MISSION, ROOMS), **options):
    settings = {"view": 5, "max_episode_steps": 12}
    return TrainConfig(**{**OPTIONS, "suite": ids, "settings": settings, **options})


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return train(suite(), tmp_path_factory.mktemp("suite"), quiet=True)


def test_a_suite_takes_what_its_ids_need():
    config = TrainConfig(suite="skills")
    assert (config.algorithm, config.steps, config.env) == ("recurrent", 13_000_000, KEYS)
    assert [x for x, own in config.suite.items() if own] == [CROSSING]
    assert config.suite[CROSSING] == {"rewards": {"cost": -0.05}}
    assert TrainConfig.from_mapping(json.loads(json.dumps(config.to_mapping()))) == config
    assert replace(config, suite=[ROOMS]).settings == {"spaces_of": [ROOMS]}


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_each_task_has_its_share_of_the_envs_and_its_own_keywords(wrappers):
    learner = learner_of(suite({ROOMS: {"rooms": 2}, CROSSING: {}}, num_envs=5), wrappers=wrappers)
    envs = learner.model.env
    assert [each.id for each in envs.get_attr("preset")] == [ROOMS] * 3 + [CROSSING] * 2
    first, *_, last = envs.get_attr("settings")
    assert (first["rooms"], last["rewards"]["cost"]) == (2, -0.05)
    envs.reset()
    assert len({game.seed for game in envs.get_attr("game")}) == 5


def test_each_task_has_a_curve_and_the_main_one_is_their_mean(tmp_path):
    config = suite({ROOMS: {"level": EASY}, CROSSING: {"level": BLOCKED}}, steps=1)
    curves = train(config, tmp_path, quiet=True).read_curves()
    assert {name: curve[-1][1] for name, curve in curves.items()} == {
        "": 0.5,
        "Rooms": 1,
        "Crossing": 0,
    }


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_the_training_figures_are_means_over_tasks_however_long_their_episodes(
    wrappers, tmp_path, monkeypatch
):
    monkeypatch.setattr("ninja_agents.training.learner._RECENT_EPISODES", 2)
    tasks = {ROOMS: {"level": ">>>\n>@>\n>>>\n"}, CROSSING: {"level": BLOCKED}}
    folder = train(suite(tasks, steps=1), tmp_path, wrappers=wrappers, quiet=True)
    (row,) = Checkpoint.load(folder.checkpoint).rows
    assert (row["validation_win_rate"], row["train_win_rate"]) == (0.5, 0.5)
    assert row["train_length"] == (1 + 12) / 2


def test_the_training_figures_wait_for_an_episode_of_every_task(tmp_path):
    tasks = {ROOMS: {"level": EASY}, CROSSING: {"level": BLOCKED}}
    config = suite(tasks, steps=1, settings={"max_episode_steps": 20})
    (row,) = Checkpoint.load(train(config, tmp_path, quiet=True).checkpoint).rows
    assert (row["train_win_rate"], row["train_return"], row["train_length"]) == (None,) * 3


def test_a_suite_resumes_exactly(run, tmp_path):
    resumed = resume(stopped(suite(), tmp_path, 4), quiet=True)
    assert same_weights(resumed.last_weights, run.last_weights)
    assert resumed.read_curves() == run.read_curves()
    last, again = (Checkpoint.load(each.checkpoint).rows[-1] for each in (run, resumed))
    assert last["train_return"] == again["train_return"]


def test_its_agent_plays_every_task_and_says_what_it_cannot_see_in_a_new_one(run):
    with pytest.warns(AgentWarning, match="lacks what Ninja/Keys-v0 adds: door, purple") as caught:
        results = evaluate(run, suite=[ROOMS, MISSION, KEYS], seeds=range(2))
    assert len(caught) == 1
    assert [len(each.rows) for each in results.evaluations.values()] == [2, 2, 2]
    with pytest.raises(SettingError, match=f"--suite {CROSSING},{MISSION},{ROOMS}"):
        evaluate(run)


def test_a_run_that_starts_from_it_keeps_its_suite_or_at_least_its_spaces(run):
    tasks = run.read_config().suite.items()
    assert TrainConfig(init=run).suite == {x: {**own, "obs_mode": "grid"} for x, own in tasks}
    config = TrainConfig(env=KEYS, init=run, **{**OPTIONS, "steps": 1})
    assert (config.suite, config.settings["spaces_of"]) == (None, [CROSSING, MISSION, ROOMS])


def test_a_stored_run_imports_no_module_unasked(run, tmp_path):
    document = json.loads(run.config.read_text())
    document["config"]["settings"]["spaces_of"] = ["colorsys_of_a_stranger:Mine/Game-v0"]
    (tmp_path / "config.json").write_text(json.dumps(document))
    with pytest.raises(SettingError, match="--trust"):
        RunFolder(tmp_path).read_config()


SCRIPT = """
import os, ninja_env
from ninja_agents.evaluation import evaluate
from ninja_agents.training import TrainConfig, resume, train
from ninja_env.games.skills import RoomsGame
from tiny_runs import OPTIONS, same_weights, stopped

class Halls(RoomsGame):
    actions = ("wait", *RoomsGame.actions)

os.chdir({folder!r})
ninja_env.register_game("Mine/Halls-v0", Halls, rooms=2)
ids = ["Mine/Halls-v0", "Ninja/Keys-v0", "Ninja/Mission-v0"]
config = TrainConfig(suite=ids, **{{**OPTIONS, "cores": 2}})
whole, resumed = train(config, "a", quiet=True), resume(stopped(config, "b", 4), quiet=True)
assert same_weights(whole.last_weights, resumed.last_weights)
assert not evaluate(whole, suite=ids, seeds=range(2), workers=2).has_failures
"""


@pytest.mark.slow
def test_a_scripts_own_task_joins_a_suite_on_two_cores(tmp_path):
    python("-c", SCRIPT.format(folder=str(tmp_path)))


def test_other_levels_get_a_curve_each(tmp_path):
    (tmp_path / "maps").mkdir()
    (tmp_path / "maps" / "far.txt").write_text(BLOCKED)
    (tmp_path / "near.txt").write_text(EASY)
    options = ["--validate-on", f"level_set={tmp_path / 'maps'}", "--validate-on", "size=9,11"]
    options += ["--validate-on", f"level={tmp_path / 'near.txt'}", "--out", str(tmp_path / "run")]
    assert main(["train", *flags(steps=1, validation_episodes=2), *options]) == 0
    (tmp_path / "maps" / "far.txt").unlink()  # The run holds its maps.
    curves = resume(tmp_path / "run", steps=2 * ROLLOUT, quiet=True).read_curves()
    assert [*curves] == ["", "level_set=maps", "size=9", "size=11", "level=near.txt"]
    assert (curves["level_set=maps"][-1], curves["level=near.txt"][-1]) == ((128, 0), (128, 1))
    folder = RunFolder(tmp_path / "run")
    agents = {"best": folder.best_weights, "last": folder.last_weights}
    best, last = evaluate(agents, seeds=[0], settings={"level_set": [BLOCKED]}).summary.agents
    assert "its own validation maps" in best.warning
    assert not last.warning


def test_their_mean_chooses_the_best_weights_and_none_plays_the_test_split(tmp_path, monkeypatch):
    rates = iter([(0.9, 0.2, 0.3), (0.1, 0.1, 0.9), (0.9, 0.4, 0.4)])

    def validate(learner):
        assert [(x.pool.split, x.settings["size"]) for x in learner.stage.validation] == [
            ("validation", size) for size in (7, 9, 11)
        ]
        return [{"win_rate": rate} for rate in next(rates)]

    monkeypatch.setattr(Learner, "validate", validate)
    config = tiny(validate_every=2 * ROLLOUT, validate_on={"a": {"size": 9}, "b": {"size": 11}})
    folder = train(config, tmp_path, quiet=True)
    assert Weights.load(folder.best_weights).record.training["steps"] == 4 * ROLLOUT


def test_each_curve_has_the_games_measure_with_its_own_step_limit(tmp_path):
    others = {"far": {"level": BLOCKED, "max_episode_steps": 7}}
    folder = train(tiny(env=CROSSING, steps=1, validate_on=others), tmp_path, quiet=True)
    (row,) = csv.DictReader(folder.progress.read_text("utf-8-sig").splitlines())
    assert float(row["validation_measure/far"]) == folder.read_curves()["far"][0][1] == 7


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"suite": "skills", "env": ROOMS}, "--env and --suite"),
        ({"suite": "all"}, "suite='all': use skills, or list ids"),
        ({"suite": "skills"}, "give each id of the suite an env"),
        ({"suite": [ROOMS, KEYS], "settings": {"rooms": 3}}, f"For {KEYS}: Unknown keyword"),
        ({"suite": {ROOMS: {}, KEYS: {"view": 5}}}, "Keys has other spaces"),
        ({"suite": {ROOMS: {"spaces_of": "skills"}}}, "without spaces_of"),
        ({"validate_on": [{"split": "test"}]}, "always plays the validation split"),
        ({"validate_on": [{"num_levels": 3}]}, "validation split: drop num_levels"),
        ({"settings": {"level": EASY}, "validate_on": [{"level": EASY}]}, "that the run trains on"),
        ({"validate_on": [{"view": 5}]}, "view=5 has other spaces"),
        ({"validate_on": [{"spaces_of": "skills"}]}, "the same for a whole run"),
        ({"validate_on": {"size": 21}}, "list up to 100 different tables"),
        ({"validate_on": [{"size": 9}, {"size": 9}]}, "different tables"),
        (
            {
                "settings": {"level_set": [EASY, BLOCKED]},
                "validate_on": [{"level_set": [EASY, BLOCKED]}],
            },
            "has maps that the run trains on",
        ),
    ],
)
def test_a_mistake_is_explained_before_anything_is_written(options, message, tmp_path):
    with pytest.raises(SettingError, match=message):
        train(TrainConfig(**{**OPTIONS, **options}), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_methods_curve_is_the_interquartile_mean_at_the_steps_that_all_its_runs_have():
    curves = [[(1, 0.5), (2, value)] for value in (0.0, 0.2, 0.4, 1.0)]
    first, second = mean_curve([[*curves[0], (3, 1.0)], *curves[1:]])
    assert first == (1, 0.5, None)
    assert second.interval[0] < second.y == pytest.approx(0.3)
    assert 0.4 < second.interval[1] <= 1
    assert mean_curve(curves[:1])[0].interval is None


def test_the_band_of_runs_that_never_win_allows_for_their_few_validation_episodes(run, tmp_path):
    for seed in (0, 1):
        (folder := RunFolder(tmp_path / f"seed-{seed}")).write_files(run.read_files())
        weights = Weights.load(folder.last_weights)
        weights.record.config["seed"] = seed
        weights.save(folder.last_weights)
        folder.progress.write_text("steps,validation_win_rate\n64,0\n")
    ((point,),) = plot_runs(tmp_path, tmp_path / "curves.pdf")["Mean"].values()
    assert point.interval == pytest.approx(wilson_interval(0, OPTIONS["validation_episodes"]))


def test_plot_draws_a_panel_for_each_curve_and_a_line_for_each_method(run, tmp_path, capsys):
    for seed, rate in enumerate(("0.25", "0.75")):
        (folder := RunFolder(tmp_path / "two" / f"seed-{seed}")).write_files(run.read_files())
        weights = Weights.load(folder.last_weights)
        weights.record.config["seed"] = seed
        weights.record.training["steps"] -= seed * ROLLOUT  # It is still training.
        weights.save(folder.last_weights)
        folder.progress.write_text(f"steps,validation_win_rate\n64,{rate}\n")
    runs, out = [f"a={run.path}", f"b={tmp_path / 'two'}"], tmp_path / "curves.pdf"
    panels = plot_runs(runs, out)
    assert [*panels] == ["Mean", "Crossing", "Mission", "Rooms"]
    assert panels["Mean"]["b"] == [(64, 0.5, (0.25, 0.75))]
    assert [point[:2] for point in panels["Rooms"]["a"]] == [*run.read_curves()["Rooms"]]
    assert [*plot_runs(f"{tmp_path}/two/seed-*", out)["Mean"].values()] == [panels["Mean"]["b"]]
    assert out.read_bytes().startswith(b"%PDF")
    for words, message in (
        ([*runs, "--curve", "Room"], "Did you mean 'Rooms'"),
        (["random"], "has no progress.csv"),
        ([f"a={run.path}", f"a={tmp_path / 'two'}"], "no validation in common"),
    ):
        assert main(["plot", *words, "--out", str(out)]) == 2
        assert message in capsys.readouterr().err
