"""The code in the guides runs, and does what the text beside it says."""

import importlib
import re
import shlex
from pathlib import Path

import gymnasium as gym
import pytest

from maps import points, walk
from ninja_agents.evaluation import evaluate
from ninja_env import SettingError, check_game
from ninja_env.cli import main
from ninja_env.engine.events import Injured
from ninja_env.envs.presets import PRESETS
from processes import TESTS
from tasks.trials import Trial
from trajectories import IDS

GUIDES = "".join(
    (TESTS.parent / "docs" / name).read_text(encoding="utf-8")
    for name in ("tasks.md", "recipes.md", "extending.md")
)
CODE = re.findall(r"^```python\n(.*?)^```", GUIDES, re.DOTALL | re.MULTILINE)
BLOCKS = {re.search(r'register_game\("Mine/(\w+)-v0"', code)[1]: code for code in CODE}
SLOW = ("Marsh", "Foundry", "Ninja/Depths-v0", "Ninja/Fog-v0")


def quick_or_slow(names):
    return [pytest.param(name, marks=pytest.mark.slow) if name in SLOW else name for name in names]


def saved(name):
    """Import a block from a file, as its reader would."""
    Path(f"{name.lower()}.py").write_text(BLOCKS[name], encoding="utf-8")
    importlib.invalidate_caches()
    return importlib.import_module(name.lower())


def trial(name, level=None, **keywords):
    saved(name)
    return Trial(f"Mine/{name}-v0", level, **keywords)


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_registers_an_id_that_plays(name):
    assert len(BLOCKS) == len(CODE)
    task = trial(name)
    task.do(task.env.layout.actions[0])
    assert task.observation in task.env.observation_space
    assert task.env.preset.id in set(PRESETS) - set(IDS)


@pytest.mark.parametrize("name", quick_or_slow(BLOCKS))
def test_a_block_passes_the_check(name):
    saved(name)
    assert check_game(f"{name.lower()}:Mine/{name}-v0") is None


@pytest.mark.parametrize("env_id", quick_or_slow(IDS))
def test_a_built_in_id_passes_the_check(env_id):
    assert check_game(env_id) is None


def test_the_last_gem_wins_and_the_spikes_kill():
    task = trial("Gems", "#@*.*#").press("RR")
    task.shows("#..@*#")
    assert (task.over, task.paid) == (False, {"gem": 0.1})
    assert task.press("R").paid == {"gem": 0.2, "win": 1}
    assert "That was the last gem." in task.log
    assert trial("Gems", "@^*").press("R").info["outcome"] == "died"


def test_the_first_task_is_solved_by_the_command_below_it(capsys):
    saved("Gems")
    (command,) = re.findall(r"^ninja-env (solve --env gems.*)", GUIDES, re.MULTILINE)
    assert main(shlex.split(command)) == 0
    assert "win probability  1" in capsys.readouterr().out


@pytest.mark.parametrize("seed", range(8))
def test_the_long_way_is_the_longest(seed):
    text = trial("LongWay", seed=seed).env.to_text()
    steps = walk(text, *points(text, "@"))
    (gate,), (guard,) = points(text, ">"), points(text, "g")
    assert steps[gate] == max(steps.values())
    assert steps[guard] >= 5


def test_only_the_gate_that_the_aim_names_wins():
    seen = set()
    for seed in range(8):
        task = trial("TwoGates", seed=seed)
        wants_left = bool(task.observation["stats"][0])
        seen.add(wants_left)
        assert task.game.aim == f"Leave by the {'left' if wants_left else 'right'} gate."
        assert task.press("LL").paid == ({"win": 1} if wants_left else {"death": -0.2})
    assert seen == {True, False}


def test_the_digger_digs_below_itself():
    task = trial("Digger", "@.>\n###\n...").do("wait", "dig", "down", "dig", "down", "dig")
    task.shows("..>\n.##\n@..")


def test_the_rush_takes_the_shortest_way():
    saved("Rush")
    rows = evaluate(
        "rush", "Mine/Rush-v0", seeds=range(4), settings={"enemies": 0, "traps": 0}
    ).rows
    assert [(row.won, row.steps) for row in rows] == [(True, row.path_length) for row in rows]


def test_the_newt_spawns_and_grows_stronger():
    assert len(trial("Pond").dungeon.enemies) == 6
    assert "n" in trial("Pond").env.to_text()
    assert trial("Pond", "@n>", miss_chance=0).press("UUU").player.health == 18 - 1 - 2 - 3


@pytest.mark.parametrize("seed", range(4))
def test_the_armoury_has_a_blade_near_the_start(seed):
    task = trial("Armoury", seed=seed, items=0)
    (blade,) = task.plane("blade")
    assert walk(task.env.to_text(), task.player.position)[blade] <= 6


def test_the_imp_comes_from_its_first_level_on():
    def imps(level):
        task, found = trial("Imps"), set()
        for seed in range(6):
            task.env.reset(seed=seed)
            if level == 2:
                task.game.next_level()
            for _ in range(150):
                if not task.game.over:
                    found |= {enemy.name for enemy in task.do("wait").dungeon.enemies}
        return "imp" in found

    assert (imps(1), imps(2)) == (False, True)


def test_a_mob_adds_a_plane_and_a_potion_does_not():
    task, usual = trial("Marsh"), gym.make("Ninja/Depths-v0").unwrapped
    marsh = importlib.import_module("marsh")
    assert set(task.env.layout.planes) - set(usual.layout.planes) == {"leech"}
    assert task.game.roster.numbers[marsh.Tonic] == 30
    found = set()
    for seed in range(40):
        task.env.reset(seed=seed)
        found |= {kind for kind in (marsh.Leech, marsh.Tonic) if task.dungeon.find(kind)}
    assert found == {marsh.Leech, marsh.Tonic}


def test_the_forge_lays_embers_that_burn():
    task = trial("Foundry")
    for seed in range(20):
        task.env.reset(seed=seed)
        if embers := task.dungeon.find(importlib.import_module("foundry").Embers):
            break
    assert 1 <= len(embers) <= 5
    assert all(task.dungeon.is_hazardous(tile.cell) for tile in embers)
    task.dungeon.move(task.player, next(tile.cell for tile in embers if tile.creature is None))
    assert [event.damage for event in task.dungeon.events if isinstance(event, Injured)] == [2]


def test_the_text_level_plays_and_a_mistake_in_it_is_located():
    page = (TESTS.parent / "docs" / "levels.md").read_text(encoding="utf-8")
    level = re.search(r"```\n(#.*?)```", page, re.DOTALL)[1]
    Path("my_level.txt").write_text(level)
    Trial("Ninja/Maze-v0", "my_level.txt").shows(level)
    Path("my_level.txt").write_text(level.replace("g#", ""))
    with pytest.raises(SettingError, match=r"my_level\.txt, line 2, column 8: this row has 7"):
        gym.make("Ninja/Maze-v0", level="my_level.txt")
