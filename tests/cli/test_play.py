import pytest

from ninja_env.app import App
from ninja_env.cli import main
from ninja_env.engine import DOWN, LEFT, RIGHT, UP
from ninja_env.replays.replay import Replay
from ninja_env.ui import DisplayPanel
from ninja_env.ui.data.inputs import KeyPressed
from ui.typing_ahead import type_ahead


def test_the_options_reach_the_env(monkeypatch):
    calls = []
    monkeypatch.setattr(App, "close", lambda app: calls.append(app.scenes[0].env))
    monkeypatch.setattr(DisplayPanel, "wait", lambda panel, _: panel.close() or [])
    options = "--env Ninja/Timed-v0 --set size=9 --seed 4 --split test"
    assert main(["play", *options.split()]) == 0
    [env] = calls
    assert (env.preset.id, env.render_mode, env.game.seed) == ("Ninja/Timed-v0", "human", 4)
    assert (env.settings["size"], env.settings["split"]) == (9, "test")


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--env Ninja/Maize-v0", "Ninja/Maze-v0"),
        ("--set size=2", "size=2"),
        ("--set sise=9", "'size'"),
        ("--set max_episode_steps=9", "no step limit"),
        ("--seed -1", "--seed"),
        ("--level nowhere.txt", "nowhere.txt does not exist"),
        ("--split test --set split=train", "differ"),
    ],
)
def test_a_mistake_gets_one_message(capsys, options, named):
    assert main(["play", *options.split()]) == 2
    message = capsys.readouterr().err
    assert message.count("Error:") == 1
    assert named in message


def play(path, keys):
    type_ahead(f"{keys} escape")
    return main(["play", "--seed=4", "--set=enemies=0", "--set=traps=0", f"--record={path}"])


def test_record_keeps_each_game_that_was_played(tmp_path):
    assert play(tmp_path / "run.json", "up down r y r left n y") == 0
    assert sorted(file.name for file in tmp_path.iterdir()) == ["run-1.json", "run.json"]
    first, last = Replay.load(tmp_path / "run-1.json"), Replay.load(tmp_path / "run.json")
    assert (first.actions, last.actions) == ((UP, DOWN), (LEFT,))
    assert (last.seed, last.setup.split, last.verify().outcome) == (4, "train", "unfinished")


def test_record_writes_nothing_if_no_key_was_played(tmp_path):
    assert play(tmp_path / "run.json", "n") == 0
    assert list(tmp_path.iterdir()) == []


def test_a_path_that_cannot_be_written_is_refused_before_the_game(tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["play", f"--record={tmp_path}/file/run.json"]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert "record to another path" in err


def test_a_drawn_level_is_played_and_its_replay_needs_no_file(tmp_path):
    level, record = tmp_path / "hall.txt", tmp_path / "run.json"
    level.write_text("#@.>#\n")
    type_ahead("right right escape")
    assert main(["play", f"--level={level}", f"--record={record}"]) == 0
    level.unlink()
    replay = Replay.load(record)
    assert (replay.actions, replay.verify().outcome) == ((RIGHT, RIGHT), "won")


def test_the_start_menu_leads_to_a_game_and_back_in_one_window(tmp_path, monkeypatch):
    keys = iter("down return left escape y down s 4 2 return up p up up return y escape".split())  # noqa: SIM905
    panels = set()

    def wait(panel, seconds=None):
        panels.add(panel)
        return [KeyPressed(next(keys))]

    monkeypatch.setattr(DisplayPanel, "wait", wait)
    assert main(["play", f"--record={tmp_path}/run.json"]) == 0
    played = [Replay.load(tmp_path / name) for name in ("run-1.json", "run.json")]
    assert [(each.setup.env_id, each.actions) for each in played] == [
        ("Ninja/Campaign-v0", (LEFT,)),
        ("Ninja/Fog-v0", (UP,)),
    ]
    assert played[1].seed == 42
    assert [panel.closed for panel in panels] == [True]
