"""Stored data that omits ``winnable`` was made without it, and new data states it."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import gymnasium as gym
import pytest

from ninja_agents import load
from ninja_agents.evaluation import evaluate
from ninja_agents.trained import Weights, pretrained_path
from ninja_agents.training import RunFolder, resume, train
from ninja_env import SettingError, register_game
from ninja_env.cli import main
from ninja_env.envs import DEFAULT_ID, NinjaEnv
from ninja_env.games.maze import MazeGame
from ninja_env.replays import BestResults, Replay, SaveFile, Transcript
from ninja_env.replays.trajectory import trace
from processes import TESTS
from tiny_runs import ROLLOUT, tiny
from ui.typing_ahead import type_ahead

SAMPLES = TESTS / "samples" / "0.2.0"
IMPOSSIBLE = 12200


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def older_replay(seed, actions, **settings):
    """A replay as it was written while the keyword was off by default."""
    new = Replay.record(DEFAULT_ID, {**settings, "winnable": False}, seed, actions)
    setup = replace(new.setup, settings={**new.setup.settings})
    del setup.settings["winnable"]
    return replace(new, setup=setup, hash=trace(setup, seed, new.actions)[1])


def test_an_older_replay_of_an_impossible_level_verifies_and_is_saved_unchanged():
    replay = Replay.load(path := TESTS / "samples" / "replay-impossible.json")
    assert replay.verify().steps == 6
    assert replay.to_json() == path.read_text()
    env = replay.setup.make_env()
    env.reset(seed=replay.seed)
    assert not env.unwrapped.game.can_be_won()
    assert replay == older_replay(IMPOSSIBLE, replay.actions)


@pytest.mark.parametrize("asked", [{}, {"winnable": True}, {"winnable": False}])
@pytest.mark.parametrize("registered", [{}, {"winnable": True}, {"winnable": False}])
def test_a_new_replay_keeps_the_keyword(registered, asked):
    register_game("Mine/Fair-v0", MazeGame, **registered)
    Replay.record("Mine/Fair-v0", asked, IMPOSSIBLE, [0]).save("new.json")
    env = Replay.load("new.json").setup.make_env().unwrapped
    assert env.game.rules["winnable"] == {"winnable": True, **registered, **asked}["winnable"]


def test_an_older_save_is_replaced_as_its_game_goes_on():
    (older := older_replay(IMPOSSIBLE, [0], max_episode_steps=-1)).save("save.json")
    SaveFile(Path("save.json"), Transcript(DEFAULT_ID, older.setup.keywords)).keep(
        IMPOSSIBLE, [0, 1]
    )
    assert [path.name for path in Path().glob("*.json")] == ["save.json"]
    saved = Replay.load("save.json")
    assert (saved.actions, saved.setup.settings["winnable"]) == ((0, 1), False)


@pytest.mark.parametrize("options", [[], ["--set=size=9"]])
def test_play_goes_on_with_an_older_save(options):
    older_replay(3, [0], size=9, max_episode_steps=-1).save("save.json")
    for _ in range(2):
        type_ahead("up escape")
        assert main(["play", "--save=save.json", *options]) == 0
    saved = Replay.load("save.json")
    assert (saved.seed, saved.actions, saved.setup.keywords["winnable"]) == (3, (0, 0, 0), False)


def test_an_older_best_result_stays_in_the_table():
    old, new, *_ = (x for x in evaluate("planner", seeds=range(4), split="train").rows if x.won)
    assert BestResults(DEFAULT_ID).enter(older_replay(old.seed, old.actions))
    assert BestResults(DEFAULT_ID).enter(Replay.record(DEFAULT_ID, {}, new.seed, new.actions))
    assert len(BestResults(DEFAULT_ID).runs()) == 2


def test_an_older_run_is_evaluated_and_resumed_without_it():
    folder = RunFolder(Path(shutil.copytree(SAMPLES / "training" / "ppo", "run")))
    summary = evaluate(folder, seeds=[0]).summary
    assert (summary.settings["winnable"], "winnable" in summary.inherited) == (False, True)
    assert evaluate(folder, DEFAULT_ID, seeds=[0]).summary.settings["winnable"] is True
    resume(folder, quiet=True, steps=448)
    assert Weights.load(folder.last_weights).record.settings["winnable"] is False
    assert json.loads(folder.config.read_text())["config"]["settings"]["winnable"] is False


def test_a_new_run_states_it_and_resumes_with_it():
    folder = resume(train(tiny(steps=ROLLOUT), "run", quiet=True), steps=2 * ROLLOUT, quiet=True)
    assert json.loads(folder.config.read_text())["config"]["settings"]["winnable"] is True
    assert Weights.load(folder.last_weights).record.settings["winnable"] is True


def test_an_entry_point_that_takes_no_keywords_follows_its_run():
    gym.register("Mine/Plain-v0", lambda: NinjaEnv(size=7), max_episode_steps=5)
    config = replace(tiny(steps=ROLLOUT), env="Mine/Plain-v0", settings={})
    assert config.settings == {"winnable": True}
    folder = train(replace(config, settings={"winnable": False}), "run", quiet=True)
    assert Weights.load(folder.last_weights).record.settings["winnable"] is False
    del gym.registry["Mine/Plain-v0"]


def test_a_shipped_agent_plays_the_present_defaults():
    assert "winnable" not in Weights.load(pretrained_path(DEFAULT_ID)).record.settings
    for agent in "pretrained", load("pretrained", NinjaEnv()):
        summary = evaluate(agent, seeds=[0]).summary
        assert (summary.settings["winnable"], summary.inherited) == (True, [])


def test_an_older_evaluation_resumes_without_it():
    Path(shutil.copytree(SAMPLES / "evaluation", "out"), ".written.json").touch()
    settings = {"enemies": 0, "traps": 0, "size": 7}
    options = {"seeds": range(4), "out": "out", "resume": True}
    with pytest.raises(SettingError, match="began with another winnable"):
        evaluate("beeline", settings={**settings, "winnable": True}, **options)
    assert evaluate("beeline", settings=settings, **options).summary.settings["winnable"] is False
    options["out"] = "new"
    for _ in range(2):
        assert evaluate("beeline", settings=settings, **options).summary.settings["winnable"]
