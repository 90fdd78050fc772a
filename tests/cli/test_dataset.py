"""``ninja-env dataset``, read back by the real Minari."""

import os
import re
import signal
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import extras
from ninja_agents.evaluation import evaluate
from ninja_env.cli import main
from ninja_env.engine import DOWN, LEFT, MAX_SEED, RIGHT, UP
from ninja_env.episodes import Replay
from processes import TESTS, python
from trajectories import IDS

pytestmark = pytest.mark.slow

MAZE = "Ninja/Maze-v0"
NAME = "ninja/maze/test-v0"
EXAMPLES = TESTS.parent / "examples"


@pytest.fixture(autouse=True)
def minari(tmp_path, monkeypatch):
    import minari

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "store"))
    return minari


@pytest.fixture
def written(minari):
    def write(options):
        assert main(["dataset", "--name", NAME, *options.split()]) == 0
        return minari.load_dataset(NAME)

    return write


@pytest.fixture
def refusal(capsys):
    def refuse(options, name=NAME):
        assert main(["dataset", "--name", name, *options.split()]) == 2
        assert list(Path("store").glob("*")) == []
        return " ".join(capsys.readouterr().err.split())

    return refuse


def record(path, seed=0, actions=(UP, DOWN), env_id=MAZE, **settings):
    Path(path).parent.mkdir(exist_ok=True)
    Replay.record(env_id, settings, seed, actions).save(path)


def seeds_of(dataset):
    return [each["seed"] for each in dataset.storage.get_episode_metadata(range(len(dataset)))]


def row(columns, index):
    if isinstance(columns, dict):
        return {key: row(each, index) for key, each in columns.items()}
    return columns[index]


def assert_the_recovered_env_repeats(dataset):
    env = dataset.recover_environment()
    assert env.observation_space == dataset.observation_space
    for seed, episode in zip(seeds_of(dataset), dataset, strict=True):
        first = row(episode.observations, 0), row(episode.infos, 0)
        np.testing.assert_equal(env.reset(seed=seed), first)
        for step, action in enumerate(episode.actions):
            obs, reward, terminated, _, info = env.step(action)
            np.testing.assert_equal(obs, row(episode.observations, step + 1))
            np.testing.assert_equal(info, row(episode.infos, step + 1))
            assert (reward, terminated) == (episode.rewards[step], episode.terminations[step])
        ends = episode.terminations | episode.truncations
        assert np.flatnonzero(ends).tolist() == [len(episode) - 1]


def test_an_agents_episodes_are_those_of_evaluate(written, minari, capsys):
    dataset = written("planner --episodes 5 --seed 3 --set size=9")
    rows = evaluate("planner", seeds=range(3, 8), split="train", settings={"size": 9}).rows
    assert [each.actions.tolist() for each in dataset] == [list(each.actions) for each in rows]
    assert dataset.total_steps == sum(each.steps for each in rows)
    assert f"{sum(each.won for each in rows)} won" in capsys.readouterr().out
    assert_the_recovered_env_repeats(dataset)
    assert dataset.recover_environment(eval_env=True).unwrapped.settings["split"] == "test"
    assert list(minari.list_local_datasets()) == [NAME]
    assert minari.namespace.list_local_namespaces() == ["ninja", "ninja/maze"]


@pytest.mark.parametrize("env_id", IDS)
def test_every_id_is_stored_and_recovered(written, env_id):
    dataset = written(f"random --env {env_id} --episodes 2 --set max_episode_steps=9")
    assert dataset.env_spec.max_episode_steps == 9
    assert_the_recovered_env_repeats(dataset)


@pytest.mark.parametrize("obs_mode", ["flat", "packed", "pixels", "text"])
@pytest.mark.parametrize("agent", ["pretrained", "planner"])
def test_the_stored_observation_does_not_change_the_play(written, agent, obs_mode):
    dataset = written(f"{agent} --episodes 1 --set obs_mode={obs_mode} --set view=5")
    (played,) = evaluate(agent, seeds=[0], split="train").rows
    assert dataset[0].actions.tolist() == list(played.actions)
    assert dataset.observation_space == gym.make(MAZE, obs_mode=obs_mode, view=5).observation_space
    assert_the_recovered_env_repeats(dataset)


def test_the_largest_seed_is_kept(written):
    assert seeds_of(written(f"random --episodes 1 --seed {MAX_SEED}")) == [MAX_SEED]


def test_a_new_process_recovers_the_env_without_the_levels_file(written):
    Path("room.txt").write_text("#####\n#@.>#\n#####\n")
    written("planner --episodes 1 --level room.txt")
    Path("room.txt").unlink()
    code = (
        f"import minari; env = minari.load_dataset({NAME!r}).recover_environment(); "
        "env.reset(seed=0); print(env.unwrapped.dungeon.to_text())"
    )
    assert "#@.>#" in python("-c", code)


def test_a_game_of_ones_own_is_stored(written, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    dataset = written("random --episodes 2 --env my_game:Mine/Swamp-v0")
    assert_the_recovered_env_repeats(dataset)
    code = f"import minari; print(minari.load_dataset({NAME!r}).recover_environment().spec.id)"
    path = os.pathsep.join([str(EXAMPLES), os.environ.get("PYTHONPATH", "")]).strip(os.pathsep)
    assert python("-c", code, PYTHONPATH=path) == "Mine/Swamp-v0\n"


def test_a_folder_of_replays_becomes_demonstrations(written, capsys):
    record("games/run-10.json", 5, [LEFT], size=9)
    record("games/run-2.json", 4, [UP, RIGHT, DOWN], size=9)
    record("games/run-3.json", 6, [], size=9)
    Path("games/notes.txt").write_text("not a replay")
    dataset = written("games --set obs_mode=flat")
    assert seeds_of(dataset) == [4, 5]
    assert [each.actions.tolist() for each in dataset] == [[UP, RIGHT, DOWN], [LEFT]]
    assert_the_recovered_env_repeats(dataset)
    assert "Left out 1 without a step" in capsys.readouterr().out


@pytest.mark.parametrize("env_id", IDS)
def test_a_replay_of_every_id_is_taken(written, env_id):
    record("games/run.json", 1, [UP], env_id)
    assert_the_recovered_env_repeats(written("games"))


def test_an_evaluations_replays_are_taken(written):
    assert main(["evaluate", "beeline", "--seeds", "0:3", "--out", "results", "--replays"]) == 0
    dataset = written("results --episodes 2")
    assert seeds_of(dataset) == [0, 1]
    assert_the_recovered_env_repeats(dataset)


def test_replays_from_a_set_of_levels_need_that_set(written, refusal):
    Path("maps").mkdir()
    for name, middle in [("a", "#@.>#"), ("b", "#>.@#")]:
        Path("maps", f"{name}.txt").write_text(f"#####\n{middle}\n#####\n")
    assert (
        main(
            [
                "evaluate",
                "beeline",
                "--seeds",
                "0:4",
                "--level",
                "maps",
                "--out",
                "results",
                "--replays",
            ]
        )
        == 0
    )
    assert "give the --level" in refusal("results")
    dataset = written("results --level maps")
    assert len(dataset) == 4
    assert_the_recovered_env_repeats(dataset)


def test_a_game_past_the_step_limit_is_kept_whole(written):
    record("games/long.json", 0, [UP] * 250, enemies=0, traps=0, max_episode_steps=-1)
    dataset = written("games")
    assert dataset[0].truncations.tolist() == [False] * 249 + [True]
    assert dataset.env_spec.max_episode_steps == 200


@pytest.mark.parametrize(
    ("other", "fix", "choice"),
    [
        ({"size": 9}, "--set size=VALUE", "--set size=9"),
        ({"split": "test"}, "--split", "--split test"),
        ({"env_id": "Ninja/Fog-v0"}, "--env", "--env Ninja/Fog-v0"),
    ],
)
def test_replays_of_two_envs_need_a_choice(written, refusal, other, fix, choice):
    record("games/a.json", 1)
    record("games/b.json", 2, **other)
    assert f"choose it with {fix}" in refusal("games")
    assert seeds_of(written(f"games {choice}")) == [2]


def test_an_edited_replay_is_named(refusal):
    record("games/a.json")
    record("games/b.json")
    Path("games/b.json").write_text(Path("games/b.json").read_text().replace("unfinished", "won"))
    assert "b.json does not verify" in refusal("games")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("planner", "add --episodes N"),
        ("nobody --episodes 1", "no agent 'nobody'"),
        ("planner random --episodes 1", "give one agent"),
        ("planner --episodes 1 --set sise=9", "Did you mean 'size'"),
        ("planner --episodes 1 --set obs_mode=words", "obs_mode='words'"),
        ("empty", "neither replays nor"),
        ("missing.json", "missing.json"),
        ("games --greedy", "are for an agent"),
        ("games --set size=21", "No replay is left"),
    ],
)
def test_a_mistake_is_explained_and_writes_nothing(refusal, options, message):
    record("games/a.json")
    Path("empty").mkdir()
    assert message in refusal(options)


@pytest.mark.parametrize("name", ["planner", "../up-v0", "/top/a-v0", "a b-v0", "my/data/a-v0"])
def test_a_name_that_minari_could_not_open_is_refused(refusal, name):
    assert "An example is ninja/maze/planner-v0" in refusal("random --episodes 1", name)


def test_an_existing_data_set_is_kept(written, minari, capsys):
    written("random --episodes 2")
    assert main(["dataset", "planner", "--episodes", "1", "--name", NAME]) == 2
    assert "exists already" in capsys.readouterr().err
    assert main(["dataset", "planner", "--episodes", "1", "--name", f"{NAME}/inner-v0"]) == 2
    assert "lies in the data set" in capsys.readouterr().err
    assert len(minari.load_dataset(NAME)) == 2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_command_leaves_nothing(monkeypatch, number):
    monkeypatch.setattr(
        "click._termui_impl.ProgressBar.update", lambda *_: signal.raise_signal(number)
    )
    assert main(["dataset", "random", "--episodes", "3", "--name", NAME]) == 130
    assert list(Path("store").iterdir()) == []


def test_a_missing_extra_gives_the_install_line(refusal, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert 'pip install ".[data]"' in refusal("random --episodes 1")


def test_the_example_clones_the_planner(written):
    written("planner --episodes 200")
    printed = python(EXAMPLES / "clone.py", NAME, "--eval-episodes", "100")
    clone, random = map(float, re.findall(r"^\S+ +([\d.]+)%", printed, re.MULTILINE))
    assert clone > random + 30


def test_the_manuals_code_runs(capsys):
    assert main(["dataset", "planner", "--episodes", "2", "--name", "ninja/maze/planner-v0"]) == 0
    record("games/run.json")
    page, names = (TESTS.parent / "docs" / "offline.md").read_text("utf-8"), {}
    exec("".join(re.findall("```python\n(.*?)```", page, re.DOTALL)), names)
    assert len(names["wins"]) == 2
    assert capsys.readouterr().out.endswith(" False True\n")


def test_a_combined_data_set_is_still_evaluated_on_the_test_split(minari):
    names = [f"ninja/maze/part-v{seed}" for seed in range(2)]
    for seed, name in enumerate(names):
        assert main(f"dataset beeline --episodes 1 --seed {seed} --name {name}".split()) == 0
    both = minari.combine_datasets(list(map(minari.load_dataset, names)), NAME)
    assert both.total_episodes == 2
    for keywords, split in [
        ({}, "train"),
        ({"eval_env": True}, "test"),
        ({"eval_env": True, "split": "validation"}, "validation"),
    ]:
        env, plain = both.recover_environment(**keywords), gym.make(MAZE, split=split)
        for each in (env, gym.make(env.spec)):
            assert np.array_equal(each.reset(seed=0)[0]["grid"], plain.reset(seed=0)[0]["grid"])


def own_env():
    return gym.make(MAZE, max_episode_steps=1).unwrapped


@pytest.mark.filterwarnings("ignore:.* is set to None", "ignore:Implicitly cleaning up")
def test_so_is_one_whose_entry_point_calls_gym_make_itself(minari):
    spec = gym.envs.registration.EnvSpec("Mine/Own-v0", f"{__name__}:own_env", max_episode_steps=1)
    env = minari.DataCollector(gym.make(spec))
    env.reset(seed=0), env.step(RIGHT)
    dataset = env.create_dataset(NAME)
    env.close()
    del env
    recovered = [dataset.recover_environment(eval_env=x).unwrapped for x in (False, True)]
    assert [env.settings["split"] for env in recovered] == ["train", "test"]


@pytest.mark.parametrize(
    ("env_id", "keywords", "record_infos"),
    [
        *((env_id, {}, False) for env_id in IDS),
        ("NinjaFlat/Sokoban-v0", {}, True),
        (MAZE, {"obs_mode": "packed", "info_mode": "numeric"}, True),
        (MAZE, {"obs_mode": "text"}, False),
    ],
)
@pytest.mark.filterwarnings("ignore:.* is set to None", "ignore:Implicitly cleaning up")
def test_minaris_collector_stores_episodes_that_play_again(minari, env_id, keywords, record_infos):
    env = minari.DataCollector(
        gym.make(env_id, max_episode_steps=5, **keywords), record_infos=record_infos
    )
    level = {"level": "@>\n"} if env_id == MAZE else {}
    for reset in (
        {},
        {"seed": MAX_SEED},
        {"seed": 1, "options": {"minari_autoseed": False, **level}},
    ):
        env.reset(**reset)
        while not any(env.step(RIGHT)[2:4]):
            pass
    dataset = env.create_dataset(NAME)
    env.close()
    del env  # It leaves its temporary folders to their finalisers.
    assert dataset.total_episodes == 3
    twin = dataset.recover_environment()
    for episode, about in zip(dataset, dataset.storage.get_episode_metadata(range(3)), strict=True):
        twin.reset(seed=int(about["seed"]), options=about.get("options"))
        *_, (obs, *_, info) = results = [twin.step(action) for action in episode.actions]
        assert [result[1] for result in results] == episode.rewards.tolist()
        stored = episode.observations
        pair = (obs["grid"], stored["grid"]) if isinstance(obs, dict) else (obs, stored)
        assert np.array_equal(pair[0], pair[1][-1])
        assert not record_infos or episode.infos["seed"][-1] == info["seed"]
    assert dataset.recover_environment(eval_env=True).unwrapped.settings["split"] == "test"
