"""Programs and files of every release keep working. The samples were made by those releases."""

import copy
import dataclasses
import json
import shutil
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import PPO

import ninja_agents
import released
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_agents.training import RunFolder, TrainConfig, train_seeds
from ninja_env.cli import main
from ninja_env.episodes import Replay
from ninja_env.ui import DisplayPanel
from processes import TESTS, python
from tiny_runs import tiny

SAMPLES = TESTS / "samples"
RUNS = {"run-v1": PPO, "run-v1-maskable": MaskablePPO, "run-v1-recurrent": RecurrentPPO}
POSITIONAL = ("POSITIONAL_ONLY", "POSITIONAL_OR_KEYWORD")
# Names and members that were taken out on purpose. The changelog gives the upgrade step for each.
REMOVED = {"Cast", "Roster", "MazeGame.spawns", "ArenaGame.intruders", "DepthsGame.roster"}


def sample(name):
    return json.loads((SAMPLES / name).read_text("utf-8"))


@pytest.fixture(scope="module")
def today():
    return json.loads(python("released.py"))


@pytest.fixture(params=sorted(SAMPLES.glob("api-*.json")), ids=lambda path: path.stem)
def release(request):
    promised = sample(request.param.name)
    for path, then in list(promised["names"].items()):
        name = path.rpartition(".")[2]
        if name in REMOVED:
            del promised["names"][path]
        for member in [each for each in then.get("members", ()) if f"{name}.{each}" in REMOVED]:
            del then["members"][member]
    return promised


# Each id has its own defaults for these. A value that a program states keeps its meaning.
TUNED = [each.name for each in dataclasses.fields(TrainConfig) if each.metadata]


def breaks(then, now):
    """How a call that fitted the parameters ``then`` could fail or differ with those ``now``."""
    if then is None:
        return []
    kept = {name: (kind, default) for name, kind, default in now}
    problems = [name for name, kind, default in then if kept.get(name) != (kind, default)]
    in_order = [[name for name, kind, _ in each if kind in POSITIONAL] for each in (then, now)]
    if in_order[1][: len(in_order[0])] != in_order[0]:
        problems.append("the order")
    old = [name for name, _, _ in then]
    required = [name for name, kind, default in now if default is None and "VAR" not in kind]
    return problems + [name for name in required if name not in old]


@pytest.mark.parametrize(
    ("now", "problems"),
    [
        ([["a", POSITIONAL[1], None], ["b", POSITIONAL[1], "1"], ["c", "KEYWORD_ONLY", "0"]], []),
        ([["a", POSITIONAL[1], None], ["b", POSITIONAL[1], "2"]], ["b"]),
        ([["a", POSITIONAL[1], None]], ["b", "the order"]),
        (
            [["a", POSITIONAL[1], None], ["b", POSITIONAL[1], "1"], ["c", "KEYWORD_ONLY", None]],
            ["c"],
        ),
    ],
)
def test_a_changed_signature_would_be_noticed(now, problems):
    assert breaks([["a", POSITIONAL[1], None], ["b", POSITIONAL[1], "1"]], now) == problems


def test_every_name_keeps_its_signature_its_bases_and_its_members(release, today):
    for path, then in release["names"].items():
        now = today["names"][path]
        if path.endswith(".TrainConfig"):
            then["parameters"] = [
                [name, kind, "..." if name in TUNED else default]
                for name, kind, default in then["parameters"]
            ]
        if path.endswith(".evaluate"):  # Without an id, it is still the maze unless a run has one.
            then["parameters"][1][2] = "None"
        if path.endswith(".NinjaEnv"):  # It is the id's own, which is "grid" for every older id.
            next(each for each in then["parameters"] if each[0] == "obs_mode")[2] = "None"
        if path.endswith(".MultiTaskEvaluation"):  # Only `evaluate` could ever make its arguments.
            then["parameters"] = None
        assert breaks(then.get("parameters"), now.get("parameters")) == [], path
        assert now.get("value") == then.get("value"), path
        assert set(then.get("bases", ())) <= set(now.get("bases", ())), path
        for member, parameters in then.get("members", {}).items():
            assert breaks(parameters, now["members"][member]) == [], f"{path}.{member}"


def test_the_build_under_test_has_them_too(release):
    for path, then in release["names"].items():
        thing = released.look_up(path)
        fields = getattr(thing, "__dataclass_fields__", ())
        members = [name for name in then.get("members", ()) if name not in fields]
        assert [name for name in members if not hasattr(thing, name)] == [], path


def test_every_command_keeps_its_flags(release, today):
    for name, then in release["commands"].items():
        now = today["commands"][name]
        for option in TUNED if name == "train" else ():
            if (flag := "--" + option.replace("_", "-")) in then:
                then[flag]["default"] = now[flag]["default"]
        if name in ("evaluate", "watch", "dataset"):  # A trained run brings its own id.
            then["--env"]["default"] = now["--env"]["default"]
        if name == "grade":  # Only with --example is there no folder, and another place for marks.
            then["argument 0"]["required"], then["--out"]["default"] = False, None
        if name == "replay":  # It has come to take several files.
            then["argument 0"]["repeats"] = True
        assert {flag: now.get(flag) for flag in then} == then, name
        assert [flag for flag in now if flag not in then and now[flag]["required"]] == [], name


def test_every_id_keeps_its_keywords_and_its_spaces(release, today):
    for env_id, then in release["ids"].items():
        now = copy.deepcopy(today["ids"][env_id])
        assert now["limit"] == then["limit"]
        assert now["layout"].items() >= {**then["layout"], "hide": []}.items()
        weights = now["settings"]["rewards"]
        newer = weights.keys() - then["settings"]["rewards"].keys()
        assert {weights.pop(term) for term in newer} <= {0}
        assert {name: now["settings"][name] for name in then["settings"]} == then["settings"]


def test_the_members_that_only_an_object_has_are_still_there():
    env = gym.make("Ninja/Tiny-v0").unwrapped
    obs, _ = env.reset(seed=1)
    agent, dungeon = ninja_agents.load("pretrained", env), env.dungeon
    evaluation = evaluate("random", "Ninja/Tiny-v0", seeds=[1])
    objects = [
        (env, "game layout"),
        (env.game, "dungeon steps"),
        (gym.make_vec("Ninja/Tiny-v0"), "envs"),
        (ninja_agents.make_vec_env(), "envs configure"),
        (agent, "predict seed privileged appraise"),
        (agent.appraise(obs), "probabilities value"),
        (dungeon, "player creatures loose events dice grid known"),
        (dungeon.grid, "cell_at point neighbour"),
        (dungeon.player, "dungeon cell in_play health max_health attack_power defence buffs"),
        (Replay.load(SAMPLES / "replay-v1.json").setup, "env_id split settings changes"),
        (Replay.load(SAMPLES / "replay-v1.json").result, "outcome steps total_reward"),
        (evaluation.summary, "agents comparisons methods"),
        (solve(env), "table values q_values policy"),
        (DisplayPanel(), "closed"),
    ]
    for thing, names in objects:
        assert [name for name in names.split() if not hasattr(thing, name)] == [], thing


@pytest.fixture
def start():
    env = gym.make("Ninja/Maze-v0", view=5)
    return env, env.reset(seed=0)[0]


@pytest.mark.parametrize("file", ["policy.safetensors", "model.zip"])
@pytest.mark.parametrize("run", RUNS)
def test_a_released_agent_thinks_as_it_did(run, file, start):
    env, obs = start
    then = sample("run-v1-appraisals.json")[run]
    probabilities, value = ninja_agents.load(SAMPLES / run / file, env).appraise(obs)
    assert [*probabilities, value] == pytest.approx([*then["probabilities"], then["value"]], 1e-4)


@pytest.mark.parametrize("name", ["maze", "depths"])
def test_weights_of_version_2_think_as_they_did(name):
    then = sample("weights-v2-appraisals.json")[name]
    env = gym.make(then["id"], **then["settings"])
    agent = ninja_agents.load(SAMPLES / f"weights-v2-{name}.safetensors", env)
    probabilities, value = agent.appraise(env.reset(seed=0)[0])
    assert [*probabilities, value] == pytest.approx([*then["probabilities"], then["value"]], 1e-4)


@pytest.mark.parametrize("run", RUNS)
def test_stock_load_opens_a_released_model_and_trains_it_on(run, start):
    env, obs = start
    model = RUNS[run].load(SAMPLES / run / "model.zip", env, device="cpu")
    likeliest = np.argmax(sample("run-v1-appraisals.json")[run]["probabilities"])
    assert model.predict(obs, deterministic=True)[0] == likeliest
    before = torch.tensor(model.policy.parameters_to_vector())
    model.learn(16)
    assert not torch.equal(before, torch.tensor(model.policy.parameters_to_vector()))


@pytest.mark.parametrize("run", RUNS)
def test_a_released_run_resumes(run, tmp_path, capsys):
    folder = RunFolder(Path(shutil.copytree(SAMPLES / run, tmp_path / run)))
    assert main(["train", "--resume", "--out", str(folder.path), "--steps", "448"]) == 0
    assert "Resuming at 384 steps" in capsys.readouterr().out
    assert [steps for steps, _ in folder.read_curve()] == [192, 384, 448]


def test_a_released_script_resumes_its_seeds_and_adds_others_of_the_same_method(tmp_path):
    shutil.copytree(SAMPLES / "run-v1", tmp_path / "seed-0")
    folders = train_seeds(tiny(steps=448), [0, 1], tmp_path, workers=1, resume=True, quiet=True)
    old, new = (folder.read_config() for folder in folders)
    assert (old.steps, old.epochs, old.optimizer) == (448, 2, "adam")
    assert new == dataclasses.replace(old, seed=1)


def test_an_agent_still_ignores_keys_that_it_does_not_read(start):
    env, obs = start
    agent = ninja_agents.load(SAMPLES / "run-v1", env)
    assert agent.appraise({**obs, "mask": np.ones(4)}).value == agent.appraise(obs).value
