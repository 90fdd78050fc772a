"""An evaluation's folder: the page, the table and the replays."""

import base64
import csv
import io
import re
import shlex
from dataclasses import replace
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from ninja_agents import plots
from ninja_agents.evaluation import Episode, Evaluation, evaluate
from ninja_agents.evaluation.report.figures import figures_of, win_rates_by_path_length
from ninja_agents.evaluation.report.replays import watch_command, worst_failures
from ninja_agents.evaluation.statistics import wilson_interval
from ninja_agents.measure import RATE
from ninja_env import SettingError
from ninja_env.cli import main
from ninja_env.envs.presets import PRESETS
from ninja_env.replays.replay import Replay

HOSTILE = [
    '<script>alert(1)</script>"><img src=x>',
    "=1+1, '../../$(exit)' {{ 7 * 7 }}\n$\\bad{$ [/bold] 忍者",
]
BRIEF = {"max_episode_steps": 3}


class Page(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.elements, self.texts = [], []
        self.feed((folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.texts.append(data)

    def values(self, attribute):
        return [attrs[attribute] for _, attrs in self.elements if attribute in attrs]

    def commands(self, name):
        return [shlex.split(text) for text in self.texts if text.startswith(f"ninja-env {name} ")]


def content(url):
    return base64.b64decode(url.partition(",")[2])


def staged(clumsy, **losses):
    """An evaluation of ten seeds, from each agent's (cause, return) by lost seed."""
    rows = [
        Episode(name, seed, "died" if seed in lost else "won", 1, total, cause, 10 + seed, [0])
        for name, lost in losses.items()
        for seed in range(10)
        for cause, total in [lost.get(seed, ("", 1.0))]
    ]
    return Evaluation(None, tuple(map(clumsy, losses)), tuple(range(10)), tuple(rows))


@pytest.fixture(scope="module")
def saved(clumsy, tmp_path_factory):
    folder = tmp_path_factory.mktemp("report") / "it's a $folder"
    run = {"curves": {"": ((0, 0.1), (1000, 0.5))}, "method": "ppo"}
    sources = [clumsy(name, spelling=name, **run) for name in HOSTILE]
    evaluation = evaluate(sources, seeds=range(5), settings=BRIEF)
    evaluation.save(folder)
    return evaluation, folder, Page(folder)


def test_the_page_has_every_section_and_needs_nothing_else(saved):
    _, _, page = saved
    assert page.values("id") == [
        "methods",
        "win-rates",
        "causes",
        "path-length",
        "learning",
        "failures",
    ]
    assert {url.partition(":")[0] for url in page.values("src") + page.values("href")} == {"data"}
    assert not any("url(" in text or "@import" in text for text in page.texts)


def test_names_stay_text_in_the_page(saved):
    _, _, page = saved
    assert "script" not in {tag for tag, _ in page.elements}
    assert set(HOSTILE) <= set(page.texts)
    assert {words[-1] for words in page.commands("watch")} == set(HOSTILE)


def test_names_stay_text_in_the_csv_and_in_the_terminal(saved, capsys):
    evaluation, folder, _ = saved
    with (folder / "episodes.csv").open(newline="", encoding="utf-8") as file:
        names = [row["agent"] for row in csv.DictReader(file)]
    assert names == [HOSTILE[0]] * 5 + [f"'{HOSTILE[1]}"] * 5
    evaluation.show()
    assert "[/bold]" in capsys.readouterr().out


def test_each_failure_has_a_film_a_file_and_a_command_that_replays_it(saved):
    evaluation, folder, page = saved
    rows = [row for each in worst_failures(evaluation).values() for row, _ in each]
    films = [content(url) for url in page.values("src") if url.startswith("data:image/gif")]
    cards = list(zip(rows, films, page.commands("replay"), page.values("href"), strict=True))
    assert len(cards) == len(list((folder / "replays").iterdir())) == 6
    for row, film, command, download in cards:
        assert Image.open(io.BytesIO(film)).n_frames == row.steps + 1
        assert main([*command[1:], "--verify"]) == 0
        path = Path(command[-1])
        assert path.parent == folder / "replays"
        assert path.read_bytes() == content(download)
        replay = Replay.load(path)
        assert (replay.seed, replay.actions) == (row.seed, tuple(row.actions))


def test_the_watch_command_plays_the_same_episode(tmp_path):
    settings = {"size": np.int64(11), "rewards": {"win": 2}, "obs_mode": "flat", **BRIEF}
    evaluation = evaluate("random", seeds=[8], split="validation", settings=settings)
    (row,) = evaluation.rows
    outputs = ["--gif", str(tmp_path / "film.gif"), "--record", str(tmp_path / "replay.json")]
    assert main([*shlex.split(watch_command(evaluation, row))[1:], *outputs]) == 0
    conditions = evaluation.conditions
    expected = Replay.record(conditions.env_id, conditions.keywords, row.seed, row.actions)
    assert Replay.load(tmp_path / "replay.json") == expected


def test_a_function_that_the_shell_cannot_name_has_no_watch_command():
    evaluation = evaluate(lambda obs: 0, seeds=[0], settings=BRIEF)
    assert watch_command(evaluation, evaluation.rows[0]) is None


def test_settings_that_no_replay_can_hold_still_give_a_page(tmp_path, monkeypatch):
    def refuse(*_):
        raise SettingError("only numbers")

    monkeypatch.setattr("ninja_env.replays.setups.Setup.complete", refuse)
    evaluate("random", seeds=[0], settings=BRIEF).save(tmp_path)
    page = Page(tmp_path)
    assert (len(page.commands("replay")), len(page.commands("watch"))) == (0, 1)


def test_sections_with_nothing_to_show_are_left_out(tmp_path):
    evaluate("beeline", seeds=[0], settings={"enemies": 0, "traps": 0}).save(tmp_path)
    assert Page(tmp_path).values("id") == ["win-rates", "causes"]


@pytest.mark.parametrize("env_id", PRESETS)
@pytest.mark.slow
def test_every_id_has_a_report(env_id, tmp_path):
    evaluate("random", env_id, seeds=[0], settings={"max_episode_steps": 1}).save(tmp_path)
    (command,) = Page(tmp_path).commands("replay")
    assert Replay.load(command[-1]).setup.env_id == env_id


def test_the_worst_failures_cover_the_causes_and_prefer_seeds_that_others_won(clumsy):
    evaluation = staged(
        clumsy,
        weak={0: ("trapped", -9), 1: ("trapped", -1), 2: ("trapped", -2), 3: ("looping", 0)},
        strong={0: ("trapped", -1)},
        perfect={},
    )
    chosen = {
        name: [(row.seed, won_by_others) for row, won_by_others in failures]
        for name, failures in worst_failures(evaluation).items()
    }
    assert chosen == {"weak": [(2, 2), (3, 2), (1, 2)], "strong": [(0, 1)]}


def test_win_rates_are_grouped_by_path_length(clumsy):
    evaluation = staged(clumsy, tiring=dict.fromkeys((6, 7, 8, 9), ("looping", 0)))
    assert win_rates_by_path_length(evaluation) == {
        "tiring": [(12, 1, wilson_interval(5, 5)), (17, 0.2, wilson_interval(1, 5))]
    }
    pathless = tuple(replace(row, path_length=None) for row in evaluation.rows)
    assert win_rates_by_path_length(replace(evaluation, rows=pathless)) == {}


def test_a_run_that_has_no_points_yet_can_be_plotted():
    picture = plots.png_of(plots.learning_curves({"": {"new": []}}, RATE))
    assert Image.open(io.BytesIO(picture)).format == "PNG"


def test_the_tables_and_plots_come_as_files_for_print(saved):
    _, folder, _ = saved
    tables = sorted(path.name for path in (folder / "tables").iterdir())
    names = ("agents", "differences", "methods")
    assert tables == [f"{name}.{suffix}" for name in names for suffix in ("md", "tex")]
    pdfs = {path.stem: path.read_bytes() for path in (folder / "plots").iterdir()}
    assert pdfs.keys() == {"win-rates", "methods", "profiles", "path-length", "learning"}
    for pdf in pdfs.values():
        assert pdf.startswith(b"%PDF")
        assert (b"/FontFile2" in pdf, b"/Type3" in pdf, b"/Image " in pdf) == (True, False, False)


def text_in(folder, start, end):
    page = (folder / "report.html").read_text("utf-8")
    return " ".join(re.sub("<.*?>", "", page.partition(start)[2].partition(end)[0]).split())


@pytest.fixture
def _no_films(monkeypatch):
    monkeypatch.setattr("ninja_agents.evaluation.report.replays.worst_failures", lambda _: {})


@pytest.mark.usefixtures("_no_films")
def test_the_headline_is_about_the_users_own_agent(tmp_path):
    settings = {"enemies": 0, "traps": 0, "size": 7, "max_episode_steps": 30}
    agents = {"best": "beeline", "other": "random", "mine": lambda obs: 0}
    evaluate(agents, seeds=range(10), settings=settings, out=tmp_path)
    assert text_in(tmp_path, '"verdict">', "</p>") == (
        "mine wins 0.0% of its episodes (95% interval 0.0% to 27.8%). It is behind best, which "
        "reads the whole map: -100.0 points (95% interval -100.0 to -60.8)."
    )


@pytest.mark.usefixtures("_no_films")
def test_the_page_says_so_where_a_measure_has_no_interval(tmp_path, capsys):
    agents = {"mine": lambda obs: 3, "other": lambda obs: 0}
    settings = {"level": "@.>", **BRIEF}
    evaluate(agents, "Ninja/Crossing-v0", seeds=range(9), settings=settings, out=tmp_path).show()
    assert text_in(tmp_path, '"verdict">', "</p>") == (
        "mine has a mean penalised total cost of 0.00 (no interval). There is no interval for its "
        "difference from other: -3.00 in penalised total cost."
    )
    assert re.search(r"mine +other +-3.00 +none +0.004", capsys.readouterr().out)


def test_a_plot_draws_each_interval_and_nothing_in_place_of_a_missing_one():
    some = (0.2, 0.8)
    curve = [(x, 0.5, each) for x, each in enumerate([some, some, None, some, None])]
    band, lone = plots.curves_of({"a": curve}, RATE, "x").collections
    assert {y for path in band.get_paths() for _, y in path.vertices} == {*some}
    assert np.array_equal(lone.get_segments(), [[(3, 0.2), (3, 0.8)]])
    dots = plots.dots_of({"a": (0.5, some), "b": (0.5, None)}, RATE, "x")
    assert [label.get_text() for label in dots.get_yticklabels()] == ["a", "b (no interval)"]


def test_the_band_of_a_profile_reaches_across_the_plot():
    runs = {"one": [lambda obs: 0, lambda obs: 0]}
    (band,) = figures_of(evaluate(runs, seeds=range(2), settings=BRIEF))["profiles"].collections
    (path,) = band.get_paths()
    assert path.get_extents().bounds == pytest.approx((0, 0, 1, wilson_interval(0, 2)[1]))


@pytest.mark.usefixtures("_no_films")
def test_the_results_state_the_observation_that_each_agent_played_with(clumsy, tmp_path):
    trained = clumsy("trained", observation={"obs_mode": "flat", "view": 5})
    settings = {"view": 7, **BRIEF}
    summary = evaluate([trained, "random"], seeds=[0], settings=settings, out=tmp_path).summary
    assert [agent.observation for agent in summary.agents] == [
        {"obs_mode": "flat", "view": 5},
        {"obs_mode": "grid", "view": 7},
    ]
    assert "its own view=5, and not with view=7" in summary.agents[0].warning
    footer = text_in(tmp_path, "<footer", "</footer>")
    assert footer.count("view=") == 2
    assert footer.endswith(
        "trained played with obs_mode=flat, view=5. random played with obs_mode=grid, view=7."
    )
    assert "view" not in text_in(tmp_path, "<h1>", '"verdict"')
    assert evaluate(trained, seeds=[0], settings=BRIEF).summary.settings["view"] == 5
