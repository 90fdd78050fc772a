"""``ninja-env train`` and ``ninja-env list``."""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from ninja_agents import extras
from ninja_agents.training import RunFolder, train
from ninja_env.cli import main
from ninja_env.envs.presets import PRESETS
from processes import python
from tiny_runs import ROLLOUT, contents, flags, same_weights, tiny


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_flags_override_the_file_and_the_rest_is_kept(capsys):
    Path("run.toml").write_text("gamma = 0.5\nseed = 7\n[settings]\nsize = 9\nrewards.win = 2")
    arguments = ["--config", "run.toml", "--set", "rewards.kill=1", *flags(gamma=0.9)]
    assert main(["train", "--out", "run", *arguments]) == 0
    expected = tiny({"rewards": {"win": 2, "kill": 1}}, gamma=0.9, seed=7)
    assert RunFolder(Path("run")).read_config() == expected
    printed = capsys.readouterr().out
    assert printed.count("validation wins") == 2
    assert "ninja-env evaluate run planner\n" in printed


LEAVES_A_FILE_OPEN = """
import sys
from ninja_env.cli import main

class Log:
    def __del__(self):
        print("closed")

main(["train", "--steps", "0", "--out", sys.argv[1]])
log = Log()
log.cycle = log
del log
"""


def test_what_a_users_code_left_open_is_closed_when_the_command_exits(tmp_path):
    assert python("-c", LEAVES_A_FILE_OPEN, tmp_path / "run") == "closed\n"


def test_the_command_to_compare_names_a_baseline_that_the_id_has(monkeypatch, capsys):
    maze = PRESETS["Ninja/Maze-v0"]
    monkeypatch.setitem(PRESETS, maze.id, replace(maze, baselines={"planner": None}))
    assert main(["train", "--out", "run", *flags(steps=1)]) == 0
    assert "ninja-env evaluate run random\n" in capsys.readouterr().out


@pytest.mark.parametrize("order", [1, -1])
def test_two_flags_for_one_table_keep_both_values(order):
    both = [("--set", "rewards.win=2"), ("--set", 'rewards={"kill": 1e0}')][::order]
    assert main(["train", "--out", "run", *both[0], *both[1], *flags(steps="1e0")]) == 0
    assert RunFolder("run").read_config() == tiny({"rewards": {"win": 2, "kill": 1}}, steps=1)


def test_memory_that_runs_out_on_the_way_gets_one_line(monkeypatch, capsys):
    import torch

    monkeypatch.setattr("ninja_agents.training.ppo.LeanPPO.train", lambda _: torch.empty(2**55))
    assert main(["train", "--out", "run", *flags()]) == 2
    assert capsys.readouterr().err.startswith("Error: Memory ran out: lower view")


def test_resume_keeps_the_runs_options_and_can_add_steps(capsys):
    folder = train(tiny(), "run", quiet=True)
    assert main(f"train --resume --out run --set size=7 --steps {9 * ROLLOUT}".split()) == 0
    assert f"Resuming at {6 * ROLLOUT} steps" in capsys.readouterr().out
    assert folder.read_curve()[-1][0] == folder.read_config().steps == 9 * ROLLOUT


@pytest.mark.slow
def test_seeds_on_workers_give_the_runs_that_each_gives_alone():
    assert main(["train", "--out", "runs", "--seeds", "3,5", "--workers", "2", *flags()]) == 0
    for seed in (3, 5):
        alone = train(tiny(seed=seed), f"alone-{seed}", quiet=True)
        assert same_weights(f"runs/seed-{seed}/policy.safetensors", alone.last_weights)

    evaluated = "evaluate runs/seed-3 runs/seed-5 --seeds 0:3 --set max_episode_steps=3 --out out"
    assert main(evaluated.split()) == 0
    (method,) = json.loads(Path("out/summary.json").read_text())["methods"]
    assert method["runs"] == ["runs/seed-3", "runs/seed-5"]


def test_resuming_seeds_keeps_their_lengths_and_starts_those_that_had_not_begun(capsys):
    configs = [tiny(seed=0, steps=2 * ROLLOUT), tiny(seed=1, steps=1), tiny(seed=2, steps=1)]
    for config in configs[:2]:
        train(config, f"runs/seed-{config.seed}", quiet=True)
    assert main(["train", "--resume", "--out", "runs"]) == 2
    assert "add --seeds" in capsys.readouterr().err
    assert main(["train", "--resume", "--out", "runs", "--seeds", "0:3", "--workers", "1"]) == 0
    assert [RunFolder(path).read_config() for path in sorted(Path("runs").iterdir())] == configs


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--steps 0", "steps=0"),
        ("--steps many", "'many'"),
        ("--set view=255 --num-envs 65536", "lower num_envs, n_steps or view"),
        ("--set view=255 --hidden 2048 --num-envs 1 --validation-episodes 1", "hidden or view"),
        ("--set rewards.win=2 --set rewards=3", "both a table and a single value"),
        ("--curriculum size", "write KEY=VALUES"),
        ("--curriculum size=7,9 --curriculum size=11,15", "--curriculum has size twice"),
        ("--curriculum view=5,7 --curriculum size=0.4*view", "size=2"),
        ("--curriculum size=7,2", "size=2"),
        ("--curriculum view=5,7", "A stage of the curriculum has other spaces"),
        ("--init pretrained --hidden 8 --cores 1", "init='pretrained' does not fit this run"),
        ("--init pretrained --set view=5 --cores 1", "view 9 instead of 5"),
        ("--hidden wide", "hidden='wide'"),
        ("--algorithm dqn", "ppo, maskable, recurrent"),
        ("--device cuda:99", "device='cuda:99'"),
        ("--set sise=9", "Did you mean 'size'"),
        ("--set num_envs=9", "Unknown keyword 'num_envs'"),
        ("--set split=test", "training uses the train split"),
        ("--config missing.toml", "missing.toml does not exist"),
        ("--resume", "--resume needs the run's folder"),
        ("--resume --out nowhere", "nowhere holds no run"),
        ("--out file", "file is a file"),
        ("--workers 2", "add --seeds"),
        ("--seed 1 --seeds 0:2", "drop one"),
        ("--seeds 1,1", "listed 2 times"),
    ],
)
def test_a_mistake_gets_one_message_and_writes_nothing(arguments, message, capsys):
    Path("file").write_text("mine")
    assert main(["train", *arguments.split()]) == 2
    printed = capsys.readouterr().err
    assert message in printed
    assert printed.count("Error:") == 1
    assert contents(Path()) == {Path("file"): b"mine"}


def test_a_missing_extra_gives_the_install_line(monkeypatch, capsys):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert main(["train"]) == 2
    assert 'pip install ".[train]"' in capsys.readouterr().err


def test_list_shows_each_id_with_its_spaces_defaults_and_agents(capsys):
    assert main(["list"]) == 0
    pages = capsys.readouterr().out.split("\n\n")
    assert [page.partition(":")[0] for page in pages] == list(PRESETS)
    for fact in ("Discrete(4)", "MultiBinary((16, 9, 9))", "size=15", "planner, pretrained"):
        assert fact in pages[0]
