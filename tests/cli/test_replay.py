from pathlib import Path

import pytest
from PIL import Image

from ninja_env.cli import main
from ninja_env.engine import DOWN, LEFT, RIGHT, UP
from ninja_env.replays import replay as replay_module
from ninja_env.replays.replay import Replay
from ui.typing_ahead import type_ahead

FILE = Path("run.json")


@pytest.fixture(autouse=True)
def _with_a_replay(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    settings = {"enemies": 0, "traps": 0, "split": "test", "rewards": {"win": 70}}
    Replay.record("Ninja/Maze-v0", settings, 7, [UP, DOWN, LEFT]).save(FILE)


def replay(options):
    return main(["replay", *options.split()])


def claim_a_win():
    FILE.write_text(FILE.read_text().replace("unfinished", "won"))


def test_verify_tells_a_grader_which_game_was_played(capsys):
    assert replay("run.json --verify") == 0
    rows = dict(line.split(maxsplit=1) for line in capsys.readouterr().out.splitlines())
    assert (rows["id"], rows["split"], rows["seed"]) == ("Ninja/Maze-v0", "test", "7")
    assert (rows["outcome"], rows["steps"], rows["run.json"]) == ("unfinished", "3", "verifies.")
    assert "enemies=0 (default" in rows["settings"]
    assert "rewards.win=70.0 (default" in rows["settings"]
    assert "size" not in rows["settings"]


def test_verify_fails_on_a_false_claim_and_does_not_repeat_it(capsys):
    claim_a_win()
    assert replay("run.json --verify --gif a.gif") == 1
    out, err = capsys.readouterr()
    assert "won" not in out
    assert "does NOT verify" in err
    assert list(Path().iterdir()) == [FILE]


def test_an_edited_replay_can_still_be_seen_with_a_warning(capsys):
    claim_a_win()
    assert replay("run.json --gif a.gif") == 0
    assert "does NOT verify" in capsys.readouterr().err
    with Image.open("a.gif") as gif:
        assert gif.n_frames == 4 * 3 + 1  # The start and each step are animated; then the banner.


def test_taking_over_records_a_new_run_and_leaves_the_old_one():
    before = FILE.read_bytes()
    type_ahead("right right t right escape")
    assert replay("run.json --record mine.json") == 0
    mine = Replay.load("mine.json")
    assert (mine.actions, mine.verify().steps) == ((UP, DOWN, RIGHT), 3)
    assert mine.setup == Replay.load(FILE).setup
    assert FILE.read_bytes() == before


def test_allow_long_lifts_the_limit(monkeypatch):
    monkeypatch.setattr(replay_module, "MAX_WORK", 1)
    assert replay("run.json --verify") == 2
    assert replay("run.json --verify --allow-long") == 0


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("lost.json --verify", "lost.json does not exist"),
        ("run.json --gif run.json", "holds something else"),
        ("run.json --verify --record new.json", "drop it"),
    ],
)
def test_a_mistake_gets_one_message_and_damages_nothing(capsys, options, named):
    assert replay(options) == 2
    message = capsys.readouterr().err
    assert message.count("Error:") == 1
    assert named in message
    assert (list(Path().iterdir()), Replay.load(FILE).seed) == ([FILE], 7)


def test_verify_names_each_file_that_fails_and_goes_on(capsys):
    Path("good.json").write_bytes(FILE.read_bytes())
    Path("cut.json").write_bytes(FILE.read_bytes()[:40])
    claim_a_win()
    assert replay("--verify cut.json run.json gone.json good.json") == 2
    out, err = capsys.readouterr()
    assert out.endswith("good.json verifies.\n\n1 of 4 replays verify.\n")
    for failure in ("cut.json cannot be checked", "run.json does NOT", "gone.json cannot be"):
        assert failure in err
    assert replay("--verify run.json good.json") == 1
    assert replay("--verify good.json good.json") == 0
    assert replay("good.json good.json") == 2
