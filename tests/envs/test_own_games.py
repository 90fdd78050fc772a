"""``register_game``, ``--env module:Id``, and the example that uses them."""

import importlib
import json
import shutil
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import catalogue
from maps import KEYS
from ninja_agents.evaluation import evaluate
from ninja_agents.trained.weights import Weights
from ninja_agents.training import RunFolder
from ninja_env import SettingError, register_game
from ninja_env.cli import main
from ninja_env.engine import Game
from ninja_env.envs.presets import DEFAULT_ID, PRESETS
from ninja_env.games.maze import CampaignGame, FogGame, MazeGame
from ninja_env.replays.replay import Replay
from processes import TESTS
from tiny_runs import ROLLOUT, flags
from trajectories import COPIERS, IDS, assert_same, rollout

SWAMP = "Mine/Swamp-v0"
REFERENCE = f"my_game:{SWAMP}"


def forget_own_games():
    for env_id in set(PRESETS) - set(IDS):
        del PRESETS[env_id]
        gym.registry.pop(env_id, None)
        gym.registry.pop(env_id.replace("/", "Flat/"), None)
    sys.modules.pop("my_game", None)


@pytest.fixture(autouse=True)
def _beside_the_example(tmp_path, monkeypatch):
    shutil.copy(TESTS.parent / "examples" / "my_game.py", tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


@pytest.fixture
def my_game(tmp_path):
    sys.path.append(str(tmp_path))
    return importlib.import_module("my_game")


def swamp(level=None, keys=""):
    env = gym.make(SWAMP, level=level, miss_chance=0, view="full").unwrapped
    env.reset(seed=0)
    for key in keys:
        env.step(KEYS[key])
    return env


def test_an_id_has_its_defaults_in_single_and_vector_envs():
    register_game("Mine/Small-v0", MazeGame, max_episode_steps=3, view=5, size=9, enemies=0)
    env, envs = gym.make("Mine/Small-v0"), gym.make_vec("Mine/Small-v0", 2, size=11)
    env.reset(seed=0)
    envs.reset(seed=0)
    assert (env.unwrapped.dungeon.width, envs.envs[0].dungeon.width) == (9, 11)
    assert env.unwrapped.dungeon.enemies == envs.envs[0].dungeon.enemies == []
    assert env.unwrapped.layout.view == envs.envs[0].layout.view == 5
    assert [(env.step(0)[3], envs.step([0, 0])[3][0]) for _ in range(3)][1:] == [
        (False, False),
        (True, True),
    ]


def test_an_id_keeps_its_level_without_the_file():
    Path("level.txt").write_text("@..>")
    register_game("Mine/Drawn-v0", MazeGame, level="level.txt")
    Path("level.txt").unlink()
    env = gym.make("Mine/Drawn-v0").unwrapped
    env.reset(seed=0)
    assert env.to_text() == "@..>"


def test_registering_again_replaces_the_id():
    for size in 9, 11:
        register_game("Mine/Again-v0", MazeGame, size=size)
    assert gym.make("Mine/Again-v0").unwrapped.settings["size"] == 11


@pytest.mark.parametrize(
    ("env_id", "game", "keywords", "message"),
    [
        ("my swamp", MazeGame, {}, "env_id='my swamp': use a name such as"),
        ("mine:Swamp-v0", MazeGame, {}, "use a name such as"),
        ("Mine/Swamp-v01", MazeGame, {}, "use a name such as"),
        (None, MazeGame, {}, "env_id=None"),
        (DEFAULT_ID, MazeGame, {}, "is taken: use a namespace of your own"),
        ("Ninja/Swamp-v0", MazeGame, {}, "is taken"),
        ("CartPole-v1", MazeGame, {}, "is taken"),
        ("CartPole", MazeGame, {}, "env_id='CartPole'.*CartPole-v"),
        (SWAMP, "MazeGame", {}, "game='MazeGame': pass a subclass of a game"),
        (SWAMP, Game, {}, "pass a subclass of a game, such as MazeGame"),
        (SWAMP, MazeGame, {"max_episode_steps": 0}, "max_episode_steps=0"),
        (SWAMP, MazeGame, {"view": 4}, "view=4"),
        (SWAMP, MazeGame, {"sise": 9}, "Unknown rule 'sise'. Did you mean 'size'"),
        (SWAMP, MazeGame, {"size": 2}, "size=2"),
        (SWAMP, MazeGame, {"level": "@.."}, "line 1, column 1: .* no exit"),
    ],
)
def test_a_mistake_is_named_and_registers_nothing(env_id, game, keywords, message):
    before = dict(PRESETS), dict(gym.registry)
    with pytest.raises(SettingError, match=message):
        register_game(env_id, game, **keywords)
    assert before == (PRESETS, gym.registry)


@pytest.mark.usefixtures("my_game")
def test_the_built_in_ids_stay_as_they_were():
    name = f"{DEFAULT_ID} pixels"
    swamp()
    assert catalogue.digest(catalogue.start(name)) == catalogue.recorded()[name]
    with pytest.raises(SettingError, match="unknown sign 't'"):
        gym.make(DEFAULT_ID, level="@t>")


def test_the_new_kinds_spawn_and_show_in_the_observation_and_the_text(my_game):
    env = swamp()
    grid, rows = env.observe()["grid"], env.to_text().split()
    for kind in my_game.Spring, my_game.Toad, my_game.Firecracker:
        cells = np.argwhere(grid[env.layout.planes.index(kind.name)])
        assert [rows[y][x] for y, x in cells] == [kind.sign] * env.to_text().count(kind.sign) != []
        assert kind().description() == kind.__doc__
        assert [len(row) for row in kind.sprite.split()] == [16] * 16
    with pytest.raises(SettingError, match=r"~ spring, .* t toad, .* \* firecracker"):
        swamp("@?>")


@pytest.mark.usefixtures("my_game")
def test_the_new_kinds_act():
    assert swamp("@^^~>", "RRR" + "U" * 9).dungeon.player.health == 18 - 4 - 4 + 5
    assert swamp("@t>", "UUU").dungeon.player.health == 18 - 1 - 2 - 3
    assert [enemy.health for enemy in swamp(">@*#t##t", "R").dungeon.enemies] == [1, 4]


@pytest.mark.usefixtures("my_game")
@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_the_new_kinds_survive_copying(copier):
    env = swamp("@~t.*>", "RU")
    twin = copier(env)
    assert twin.dungeon.get_tile((1, 0)).water == 4
    assert twin.dungeon.enemies[0].attack_power == 3
    assert_same(rollout(env, 40), rollout(twin, 40))


@pytest.mark.parametrize("base", [FogGame, CampaignGame])
def test_the_new_kinds_join_the_other_mazes(my_game, base):
    register_game("Mine/Other-v0", type("Other", (base,), {"pieces": my_game.SwampGame.pieces}))
    env = gym.make("Mine/Other-v0").unwrapped
    env.reset(seed=0)
    assert set("~t*") <= set(env.to_text())
    assert {"spring", "toad", "firecracker"} <= set(env.layout.planes)


def test_list_imports_the_module(capsys):
    assert main(["list", "--env", REFERENCE]) == 0
    printed = capsys.readouterr().out
    assert printed.startswith(f"{SWAMP}: A maze of springs and toads")
    assert all(word in printed for word in ("firecracker", "items=6", "planner"))


@pytest.mark.parametrize(
    ("env_id", "message"),
    [
        (SWAMP, "For a game of your own, pass --env module:Id"),
        (f"no_game:{SWAMP}", "No module named 'no_game'. Install it, or run from the folder"),
        (f"my_game.py:{SWAMP}", "name the module as Python imports it"),
        (f"games/my_game:{SWAMP}", "name the module as Python imports it"),
        ("my_game:Mine/Swamp", f"Did you mean '{SWAMP}'?"),
    ],
)
def test_an_id_that_cannot_be_found_says_why(env_id, message, capsys):
    assert main(["list", "--env", env_id]) == 2
    assert message in capsys.readouterr().err


def test_spawned_workers_find_the_game_and_its_replays_need_it_named(capsys):
    options = f"--env {REFERENCE} --seeds 0:2 --workers 2 --out out --replays"
    assert main(["evaluate", "beeline", *options.split(), "--set", "enemies=0"]) == 0
    assert REFERENCE in json.loads(Path("out/summary.json").read_text()).values()
    here = evaluate(["beeline"], SWAMP, seeds=[1], settings={"enemies": 0}).rows[0]
    file = "out/replays/1-beeline-seed-1.json"
    assert Replay.load(file).actions == tuple(here.actions)

    forget_own_games()
    assert main(["replay", file, "--verify"]) == 2
    assert "pass --env module:Id" in capsys.readouterr().err
    assert main(["replay", file, "--verify", "--env", REFERENCE]) == 0
    assert main(["replay", file, "--verify", "--env", DEFAULT_ID]) == 2


def test_it_trains_in_the_vector_env_and_a_run_finds_its_game_again():
    assert main(["train", "--env", REFERENCE, *flags(steps=ROLLOUT, validate_every=ROLLOUT)]) == 0
    run = Path("runs/swamp-1")
    before = Weights.load(run / "policy.safetensors").tensors
    forget_own_games()
    assert main(["train", "--resume", "--out", str(run), "--steps", str(2 * ROLLOUT)]) == 0
    after = Weights.load(run / "policy.safetensors").tensors
    assert any(not np.array_equal(before[name], after[name]) for name in before)
    assert RunFolder(run).read_config().env == REFERENCE
    assert len(evaluate([run], REFERENCE, seeds=range(2)).rows) == 2


def test_it_is_watched_and_recorded():
    options = f"--env {REFERENCE} --seed 3 --set max_episode_steps=2 --gif a.gif --record a.json"
    assert main(["watch", "beeline", *options.split()]) == 0
    replay = Replay.load("a.json")
    assert (replay.setup.env_id, replay.verify().steps) == (SWAMP, 2)


def test_an_own_id_has_a_flat_twin():
    for size in (9, 11):  # A notebook's cell may run twice.
        register_game("Mine/Twin-v0", MazeGame, size=size)
        env = gym.make("MineFlat/Twin-v0").unwrapped
        assert (env.obs_mode, env.info_mode, env.settings["size"]) == ("flat", "numeric", size)
