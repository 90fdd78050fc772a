"""People play fixed seeds, and are compared with agents."""

import json
import shutil
from dataclasses import replace

import pytest

from ninja_agents.evaluation import evaluate
from ninja_env import SettingError
from ninja_env.app import App, StudyPlay
from ninja_env.app.stack import Visitor
from ninja_env.cli import main
from ninja_env.cli.options import Display
from ninja_env.engine import DIRECTION_NAMES, Point
from ninja_env.replays import Replay, Study
from ninja_env.ui import Clicked, Panel, Sight
from processes import TESTS
from sessions import Desk

TINY, MAZE = "Ninja/Tiny-v0", "Ninja/Maze-v0"


class Participant(Desk):
    """Opens a study as a player. Nothing is ever closed, as if each visit ended in a crash."""

    def __init__(self, study, name="ada"):
        self.app = App(Panel())
        self.app.now = self.clock
        self.driver = StudyPlay(self.app, study.player(name))
        self.app.open(self.driver)
        self.game = self.driver.game

    def copy(self, rows):
        for row in rows:
            self.tap(*(DIRECTION_NAMES[action] for action in row.actions), "return")


def begin(folder, env_id=TINY, seeds=(5, 2, 9), limited=False, **keywords):
    return Study.begin(folder, env_id, {"split": "test", **keywords}, seeds, limited)


@pytest.fixture(scope="module")
def models():
    """What two agents did, for people to copy."""
    return evaluate(["random", "planner"], TINY, seeds=[5, 2, 9]).rows_by_agent


@pytest.fixture(scope="module")
def played(tmp_path_factory, models):
    study = begin(tmp_path_factory.mktemp("people") / "study", limited=True)
    Participant(study, "ada").copy(models["planner"])
    Participant(study, "bo").copy(models["random"])
    Participant(study, "cy").copy(models["planner"][:1])
    Participant(study, "cy").tap("up")
    return study


@pytest.fixture
def folder(played, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return shutil.copytree(played.folder, tmp_path / "study")


def test_a_person_who_moves_as_an_agent_did_gets_its_very_rows(folder, models):
    rows = evaluate(["study", "planner"]).rows_by_agent
    assert [*rows] == ["study/ada", "study/bo", "planner"]
    for person, agent in {"study/ada": "planner", "study/bo": "random"}.items():
        assert [replace(row, agent=agent) for row in rows[person]] == [*models[agent]]
    assert all(row.regret is not None for row in rows["study/bo"])


def test_the_results_say_what_each_saw_and_who_has_not_finished(folder, capsys):
    assert main(["evaluate", "study", "planner", "--no-regret", "--out", "results"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    absence = "study/cy has no row, with 1 of the seeds finished (1 won) and 1 left under way."
    assert "study/ada, study/bo played with screen=limited, view=9." in printed
    assert absence in printed
    assert absence in (folder.parent / "results" / "report.html").read_text("utf-8")
    summary = json.loads((folder.parent / "results" / "summary.json").read_text())
    assert summary["unfinished"] == [{"name": "study/cy", "finished": 1, "won": 1, "begun": 1}]
    assert (summary["seeds"], summary["agents"][0]["privileged"]) == ("5,2,9", False)


def test_fewer_seeds_include_whoever_has_finished_those(folder):
    results = evaluate("study", seeds=[5], regret=False)
    assert ([row.agent[6:] for row in results.rows], results.unfinished) == (
        ["ada", "bo", "cy"],
        (),
    )


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"seeds": range(1000)}, "has no seed 0"),
        ({"split": "train"}, "another split"),
        ({"env_id": MAZE}, "another --env"),
        ({"settings": {"max_episode_steps": 500}}, "another max_episode_steps"),
        ({"settings": {"miss_chance": 0}}, "another miss_chance"),
        ({"suite": "skills"}, "had one task"),
    ],
)
def test_other_conditions_than_the_players_had_are_refused(folder, options, problem):
    with pytest.raises(SettingError, match=problem):
        evaluate(["study", "random"], **options)


@pytest.mark.parametrize("forgery", ["edited", "other seed", "other split", "cut short"])
def test_a_replay_that_is_not_of_the_study_is_refused(folder, forgery):
    path = folder / "players" / "ada" / "seed-5.json"
    real = Replay.load(path)
    {
        "edited": replace(real, result=real.result._replace(total_reward=9)),
        "other seed": Replay.load(path.with_name("seed-2.json")),
        "other split": Replay.record(TINY, {"split": "train"}, 5, []),
        "cut short": Replay.record(TINY, {"split": "test"}, 5, real.actions[:1]),
    }[forgery].save(path)
    with pytest.raises(SettingError, match=r"seed-5\.json cannot count"):
        evaluate("study")


@pytest.mark.parametrize(
    ("agents", "problem"),
    [
        ("study/players/ada", r"part of a study: give study\."),
        ("study/study.json", r"part of a study: give study\."),
        ("copied/players/ada", "holds replays but no study"),
        ("copied/players/ada/seed-5.json", "holds replays but no study"),
        ("copied", "holds replays but no study"),
        ("study study/", "listed twice"),
    ],
)
def test_a_persons_games_are_never_a_failed_agent_and_never_count_twice(folder, agents, problem):
    shutil.copytree(folder / "players", "copied/players")
    with pytest.raises(SettingError, match=problem):
        evaluate([*agents.split(), "random"], seeds=[5], keep_going=True)


def test_a_study_of_format_1_opens():
    results = evaluate(TESTS / "samples" / "study-v1", regret=False)
    assert [(row.outcome, row.steps) for row in results.rows] == [("won", 7), ("died", 12)]
    assert [player.begun for player in results.unfinished] == [1]


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [
        ("Ninja/Arena-v0", {}),
        ("Ninja/Depths-v0", {"first_floor": 4}),
        ("Ninja/Tabular-v0", {}),
        (MAZE, {"level_set": ["#@....>#\n", "#>....@#\n"], "rewards": {"step": -1}}),
    ],
)
def test_every_kind_of_game_and_rule_comes_from_the_folder(tmp_path, env_id, keywords):
    ada = Participant(begin(tmp_path, env_id, [1], True, max_episode_steps=2, **keywords))
    ada.tap("down", "up", "down")
    ada.wait(1)
    results = evaluate([tmp_path, "random"], regret=False)
    replay = Replay.load(tmp_path / "players" / "ada" / "seed-1.json")
    person = results.rows[0]
    assert (person.outcome, person.steps, round(person.total_reward, 6)) == replay.result
    assert (results.summary.env_id, results.summary.max_episode_steps) == (env_id, 2)


def test_a_step_limit_that_is_usual_only_for_another_size_comes_from_the_folder(tmp_path):
    begin(tmp_path, MAZE, size=31, max_episode_steps=200)
    with pytest.raises(SettingError, match="Nobody"):  # The conditions have been accepted.
        evaluate(tmp_path)


def test_a_study_that_nobody_has_finished_scores_nothing(tmp_path):
    Participant(begin(tmp_path)).tap("up")
    with pytest.raises(SettingError, match=r"Nobody in .* 1 left under way"):
        evaluate([tmp_path, "random"])


def test_no_key_and_no_restart_gives_a_second_attempt(tmp_path):
    first = Participant(study := begin(tmp_path, MAZE))
    first.tap("up", "left", "r", "return", "n", "return", "b", "w", "x", "p")
    assert {"Retry", "New game", "Play a seed", "Best results"}.isdisjoint(first.labels)
    again = Participant(study)
    assert (again.game.seed, again.game.steps) == (5, 2)
    assert again.game.dungeon.to_text() == first.game.dungeon.to_text()
    assert Participant(study, "bo").game.steps == 0
    again.tap("down")
    with pytest.raises(SettingError, match="another window"):
        first.tap("escape", "up")


def test_the_step_limit_ends_a_game_and_the_last_game_ends_the_study(tmp_path):
    study = begin(tmp_path, MAZE, [1, 2], max_episode_steps=3, enemies=0, traps=0)
    ada = Participant(study)
    ada.tap(*["up"] * 5)
    assert ada.overlay.counters == (("Steps", "3/3"), ("Game", "1/2"))
    assert ada.overlay.banner.title == "Out of time"
    ada.tap("return", "up", "up", "up", "return", "up")
    assert "last game" in Participant(study).overlay.banner.text
    results = evaluate(tmp_path)
    assert [(row.outcome, row.steps) for row in results.rows] == [("timeout", 3)] * 2
    (agent,) = results.summary.agents
    assert (agent.observation, agent.privileged) == ({"screen": "usual"}, True)


def test_a_limited_player_sees_the_agents_cells_and_no_seed_and_finds_their_own_way(tmp_path):
    ada = Participant(begin(tmp_path, "Ninja/Fog-v0", [777], limited=True, view=5))
    x, y = ada.game.dungeon.player.position
    assert Sight(ada.game).window == (x - 2, y - 2, 5, 5)
    ada.tap("x")
    for east, south in [(2, 0), (-2, 0), (0, 2), (0, -2), (1, 1)]:
        ada.driver.handle(Clicked(Point(max(0, x + east), max(0, y + south))))
    assert ada.game.steps == 0
    assert "777" not in str([ada.overlay, *ada.app.panel.journal.lines])


def test_a_click_takes_one_step_even_from_a_trap(tmp_path):
    ada = Participant(begin(tmp_path, MAZE, level="#@^....>#"))
    for x in (2, 3, 5):
        ada.driver.handle(Clicked(Point(x, 0)))
        ada.wait(1)
    assert (ada.game.steps, ada.game.dungeon.player.x) == (2, 3)


def test_a_study_keeps_its_conditions_even_before_the_first_move(tmp_path):
    study = begin(tmp_path, limited=True)
    with pytest.raises(SettingError, match="another miss_chance, --seeds, --agent-view"):
        begin(tmp_path, seeds=[1], miss_chance=0)
    assert begin(tmp_path, limited=True) == study


def test_no_study_is_written_over_another_file_or_for_earlier_players(folder):
    (path := folder / "study.json").unlink()
    with pytest.raises(SettingError, match="restore that file"):
        begin(folder)
    shutil.rmtree(folder / "players")
    path.write_text('{"my": "notes"}')
    with pytest.raises(SettingError, match="cannot be used"):
        begin(folder)
    assert path.read_text() == '{"my": "notes"}'


def test_the_advice_for_an_empty_file_works(tmp_path):
    study = begin(tmp_path)
    (path := tmp_path / "study.json").write_text("")
    with pytest.raises(SettingError, match="empty: restore it, or delete it if nobody has played"):
        begin(tmp_path)
    path.unlink()
    assert begin(tmp_path) == study


def test_after_a_timeout_a_touch_screen_offers_the_next_game(tmp_path):
    ada = Participant(begin(tmp_path, "Ninja/Arena-v0", max_episode_steps=1))
    ada.tap("up")
    ada.wait(1)
    assert [hint.key for hint in ada.driver.buttons()] == ["Enter", "Esc"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ("--seeds=0:3", "needs both"),
        ("--out=new", "needs both"),
        ("--agent-view", "needs both"),
        ("--seeds=0:3 --out=new --seed=1", "leave out --seed"),
        ("--seeds=0:3 --out=new --player=../up", "--player"),
        ("--seeds=0:3 --out=new --player=ada --browser", "own name"),
        ("--seeds=0:3 --out=new --set=hide=trap", "what a person sees"),
        ("--seeds=0:3 --out=new --set=max_episode_steps=-1", "max_episode_steps"),
    ],
)
def test_a_mistaken_command_is_refused(tmp_path, monkeypatch, capsys, options, problem):
    monkeypatch.chdir(tmp_path)
    assert main(["play", *options.split()]) == 2
    assert problem in capsys.readouterr().err


def test_a_study_stays_on_the_port_of_its_first_visitor(tmp_path, monkeypatch, capsys):
    served = []
    monkeypatch.setattr(Display, "run", lambda self, run, *_: served.append((self.port, run)))
    command = ["play", "--seeds=0:3", f"--out={tmp_path}", "--browser"]
    assert (main([*command, "--port=9001"]), main([*command, "--port=9002"])) == (0, 0)
    served[0][1](App(Panel(), Visitor("", "ann", 9001)))
    with pytest.raises(SettingError, match="only on port 9001"):
        served[1][1](App(Panel(), Visitor("", "ann", 9002)))
    assert [main([*command, *x]) for x in ([], ["--port=0"], ["--port=9002"])] == [0, 0, 2]
    assert [port for port, _ in served[2:]] == [9001, 9001]
    assert "second attempt" in capsys.readouterr().err


def test_two_people_without_a_name_are_not_merged(tmp_path, capsys):
    Participant(begin(tmp_path), "player").tap("up")
    assert main(["play", f"--env={TINY}", "--seeds=5,2,9", f"--out={tmp_path}"]) == 2
    assert "--player player to go on" in capsys.readouterr().err


def test_the_terminal_names_each_player_and_no_seed(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(Panel, "echo", lambda _, text: print(text))
    study = begin(tmp_path, MAZE, [777, 778], max_episode_steps=2, level="#@....>#")
    Participant(study).tap("right")
    Participant(study).tap("right", "return", "right", "right")
    assert capsys.readouterr().out == "ada has begun.\nada has finished.\n"


def test_a_move_at_which_the_game_raises_is_not_stored(tmp_path, monkeypatch):
    ada = Participant(study := begin(tmp_path))
    monkeypatch.setattr(ada.driver.env, "step_game", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        ada.tap("up")
    assert study.player("ada").moves(5) == []


def test_a_study_changes_neither_an_agents_view_nor_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = begin(tmp_path / "random", MAZE, [1], True, view=3, max_episode_steps=1)
    Participant(study).tap("up")
    widths = []

    def act(obs):
        widths.append(obs["grid"].shape[-1])
        return 0

    assert [*evaluate(["./random", "random", act]).rows_by_agent] == [
        "./random/ada",
        "random",
        "act",
    ]
    evaluate(["./random", act], settings={"view": 3})
    assert widths == [9, 3]
