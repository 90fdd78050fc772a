import json
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from ninja_env import SettingError
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.presets import PRESETS
from ninja_env.replays.replay import MAX_FILE_BYTES, Replay, ReplayMismatchError

MAZE = "Ninja/Maze-v0"
SAMPLE = Path(__file__).parents[1] / "samples" / "replay-v1.json"
CALM = {"enemies": 0, "traps": 0}


@pytest.fixture(scope="module")
def replay():
    return Replay.record(MAZE, {**CALM, "rewards": {"step": -0.25}}, 7, [0, 1, 2, 3, 0, 1])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.json"


def edited(replay, place, value):
    """The file with a new value at a dotted place; ``...`` removes what is there."""
    fields = holder = json.loads(replay.to_json())
    *parents, name = place.split(".")
    for parent in parents:
        holder = holder[parent]
    if value is ...:
        del holder[name]
    else:
        holder[name] = value
    return json.dumps(fields)


def refusal(path, **keywords):
    with pytest.raises(SettingError) as caught:
        Replay.load(path, **keywords)
    assert path.name in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("env_id", PRESETS)
def test_an_episode_of_any_id_survives_the_round_trip(env_id, path):
    env = gym.make(env_id, split="validation")
    env.reset(seed=11)
    env.action_space.seed(11)
    actions, total, ended, stopped = [], 0.0, False, False
    while not (ended or stopped):
        actions.append(env.action_space.sample())
        _, reward, ended, stopped, info = env.step(actions[-1])
        total += reward
    recorded = Replay.record(env_id, {"split": "validation"}, np.int64(11), actions)
    recorded.save(path)
    loaded = Replay.load(path)
    assert loaded == recorded
    outcome = info.get("outcome", "timeout")
    assert loaded.verify() == (outcome, len(actions), pytest.approx(total, abs=1e-6))


def test_the_stored_sample_verifies_and_is_written_the_same_way():
    sample = Replay.load(SAMPLE)
    assert sample.verify().steps == len(sample.actions) > 0
    assert sample.to_json() == SAMPLE.read_text()


@pytest.mark.parametrize(("actions", "outcome"), [([], "unfinished"), ([0, 1, 0], "timeout")])
def test_an_episode_need_not_be_won_or_lost(path, actions, outcome):
    Replay.record(MAZE, {**CALM, "max_episode_steps": 3}, 0, actions).save(path)
    assert Replay.load(path).verify()[:2] == (outcome, len(actions))


def test_the_observation_is_no_part_of_a_replay():
    seen_otherwise = Replay.record(MAZE, {"obs_mode": "flat", "view": 5}, 1, [0])
    assert seen_otherwise == Replay.record(MAZE, {}, 1, [0])


@pytest.mark.parametrize(
    ("settings", "seed", "actions", "named"),
    [
        ({"max_episode_steps": 1}, 0, [0, 0], "after 1 of 2 actions"),
        ({}, 0, [0, 9], r"actions\[1\]=9"),
        ({}, None, [0], "seed=None"),
        ({"sise": 9}, 0, [0], "'size'"),
    ],
)
def test_record_refuses_what_is_not_one_episode(settings, seed, actions, named):
    with pytest.raises(SettingError, match=named):
        Replay.record(MAZE, settings, seed, actions)


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        ("id", "Ninja/Timed-v0", "hash"),
        ("split", "test", "hash"),
        ("seed", 8, "hash"),
        ("actions", [0, 1, 2, 3, 0, 2], "hash"),
        ("actions", [0, 1, 2, 3, 0], "steps"),
        ("settings.size", 21, "hash"),
        ("settings.miss_chance", 0.123, "hash"),
        ("settings.miss_chance", ..., "hash"),
        ("settings.num_levels", 1000, "hash"),
        ("settings.rewards.death", -77, "hash"),
        ("settings.rewards.step", 1, "return"),
        ("settings.max_episode_steps", 2, "after 2 of 6 actions"),
        ("result.outcome", "won", "says 'won', but playing it gives 'unfinished'"),
        ("result.steps", 5, "steps"),
        ("result.return", 99, "return"),
        ("result.return", float("nan"), "return"),
        ("hash", "sha256:0", "hash"),
    ],
)
def test_any_edit_fails_even_one_that_changes_no_step(replay, path, place, value, named):
    path.write_text(edited(replay, place, value))
    with pytest.raises(ReplayMismatchError, match=named):
        Replay.load(path).verify()


def test_a_replay_made_under_other_rules_fails(replay, monkeypatch):
    reset = NinjaEnv.reset

    def reset_wounded(env, **keywords):
        start = reset(env, **keywords)
        env.dungeon.player.health -= 1
        return start

    monkeypatch.setattr(NinjaEnv, "reset", reset_wounded)
    with pytest.raises(ReplayMismatchError, match="other rules"):
        replay.verify()


@pytest.mark.parametrize(
    ("place", "value", "named"),
    [
        ("version", 2, "upgrade"),
        ("version", True, "version=True"),
        ("version", ..., "version=None"),
        ("format", "notes", "not a replay"),
        ("id", "this:Ninja/Maze-v0", "would import"),
        ("id", "ninja_env:Ninja/Maze-v0", "would import"),
        ("id", "CartPole-v1", "Ninja/Maze-v0"),
        ("split", "exam", "split='exam'"),
        ("seed", -1, "seed=-1"),
        ("seed", "7", "seed='7'"),
        ("hash", ..., "'hash' is missing"),
        ("remarks", "", "'remarks'"),
        ("actions", "0123", "a list"),
        ("actions", [0, 4], "actions[1]=4"),
        ("actions", [True], "actions[0]=True"),
        ("settings.level", "other.txt", "level"),
        ("settings.render_mode", "human", "'render_mode'"),
        ("settings.preset", "this:Id", "'preset'"),
        ("settings.size", "other.txt", "only numbers"),
        ("settings.size", 10**9, "size=1000000000"),
        ("settings.rewards", 5, "rewards=5"),
        ("settings.rewards.win", float("inf"), "inf"),
        ("settings.max_episode_steps", 0, "max_episode_steps=0"),
        ("result.outcome", "drawn", "outcome='drawn'"),
        ("result.return", None, "a number"),
    ],
)
def test_a_bad_field_is_named(replay, path, place, value, named):
    path.write_text(edited(replay, place, value))
    assert named in refusal(path)


DAMAGED = {
    "is empty": b"",
    "too large": b" " * (MAX_FILE_BYTES + 1),
    "not readable text": b"GIF89a\xff\xfe",
    "text added": b"```json\n{}\n```",
    "not a replay": b"[1, 2]",
    "appears twice": b'{"seed": 1, "seed": 2}',
    "nests too deeply": b"[" * 1_000_000,
    "too many digits": b"9" * 5000,
}


@pytest.mark.parametrize("named", DAMAGED)
def test_a_damaged_file_is_refused_and_left_alone(path, named):
    path.write_bytes(DAMAGED[named])
    assert named in refusal(path)
    assert path.read_bytes() == DAMAGED[named]


def test_a_file_cut_short_anywhere_is_refused(replay, path):
    text = replay.to_json().rstrip()
    for length in range(1, len(text), 7):
        path.write_text(text[:length])
        assert "cut short" in refusal(path)


def test_a_missing_file_or_a_folder_is_refused(path):
    assert "does not exist" in refusal(path)
    assert "not a file" in refusal(path.parent)


def test_a_replay_that_would_take_long_needs_permission(replay, path):
    fields = json.loads(edited(replay, "settings.size", 75))
    path.write_text(json.dumps({**fields, "actions": [0] * 30_000}))
    assert "--allow-long" in refusal(path)
    assert len(Replay.load(path, allow_long=True).actions) == 30_000


def as_javascript_would(text):
    fields = json.loads(text, parse_float=lambda word: json.loads(word.removesuffix(".0")))
    return json.dumps(fields, sort_keys=True).encode()


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"\n{text}\n\n".replace("  ", "\t").encode(),
        as_javascript_would,
    ],
    ids=["Notepad", "PowerShell", "tabs and blank lines", "sorted, with 1 for 1.0"],
)
def test_saving_it_another_way_is_no_edit(replay, path, resave):
    path.write_bytes(resave(replay.to_json()))
    assert Replay.load(path).verify() == replay.result


AUDIT = """
import json, sys
from ninja_env import SettingError
from ninja_env.replays.replay import Replay

def check(name):
    try:
        Replay.load(name).verify()
    except SettingError:
        pass

# Whatever ninja-env imports on demand is loaded before the audit starts.
import difflib
check("good.json")
seen = []
WATCHED = ("open", "import", "exec", "compile", "os.", "subprocess.", "socket.", "pickle.")
sys.addaudithook(lambda event, args: event.startswith(WATCHED) and seen.append(str(args[0])))
for name in sys.argv[1:]:
    check(name)
print(json.dumps([seen, "pygame" in sys.modules, "planted" in sys.modules]))
"""


def test_a_replay_opens_no_other_file_and_imports_nothing(replay, tmp_path):
    (tmp_path / "planted.py").touch()
    files = {
        "good.json": replay.to_json(),
        "id.json": edited(replay, "id", f"planted:{MAZE}"),
        "level.json": edited(replay, "settings.level", "planted.py"),
        "preset.json": edited(replay, "settings.preset", f"planted:{MAZE}"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    output = subprocess.check_output([sys.executable, "-c", AUDIT, *files], cwd=tmp_path)
    assert json.loads(output) == [list(files), False, False]
