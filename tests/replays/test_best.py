"""The table of best results."""

import pytest

from ninja_env.replays import BestResults, Replay, best, data_folder, headline
from sessions import actions_of

MAZE = "Ninja/Maze-v0"


def replay_of(agent, env_id, seed, **settings):
    actions = actions_of(agent, env_id, seed, **settings)
    return Replay.record(env_id, {**settings, "max_episode_steps": -1}, seed, actions)


@pytest.fixture(scope="module")
def wins():
    """Four won mazes, the quickest first."""
    replays = [replay_of("planner", MAZE, seed) for seed in range(8)]
    by_length = {len(each.actions): each for each in replays if each.result.outcome == "won"}
    return [by_length[steps] for steps in sorted(by_length)][:4]


def test_the_table_keeps_the_best_and_says_each_place(wins, monkeypatch):
    monkeypatch.setattr(best, "PLACES", 2)
    table = BestResults(MAZE)
    assert [table.enter(wins[index]) for index in (1, 2, 3, 0)] == [1, 2, None, 1]
    assert [run.replay for run in table.runs()] == wins[:2]
    files = list(data_folder().rglob("*.json"))
    assert [Replay.load(file).verify().outcome for file in files] == ["won"] * 2


def test_a_level_has_only_its_best_run():
    wanderings = (replay_of("random", "Ninja/Tiny-v0", seed) for seed in range(30))
    slow = next(each for each in wanderings if each.result.outcome == "won")
    quick = replay_of("optimal", "Ninja/Tiny-v0", slow.seed)
    table = BestResults("Ninja/Tiny-v0")
    assert [table.enter(each) for each in (slow, quick, quick, slow)] == [1, 1, None, None]
    assert [run.replay for run in table.runs()] == [quick]


def test_easier_settings_unfinished_games_and_lost_mazes_do_not_count():
    lost = replay_of("random", MAZE, 0)
    assert lost.result.outcome == "died"
    others = [replay_of("planner", MAZE, 0, enemies=0), Replay.record(MAZE, {}, 0, [0]), lost]
    assert [BestResults(MAZE).enter(each) for each in others] == [None] * 3
    assert not data_folder().exists()


def test_lost_arenas_rank_by_level_and_score():
    table = BestResults("Ninja/Arena-v0")
    for seed in range(4):
        table.enter(replay_of("random", "Ninja/Arena-v0", seed))
    games = [run.game for run in table.runs()]
    figures = [(game.dungeon.depth, game.scores["score"]) for game in games]
    assert (figures, len(games)) == (sorted(figures, reverse=True), 4)
    assert figures[0] != figures[-1]
    assert headline(games[-1]) == f"lost on level 1/3, score {figures[-1][1]}"


def test_in_crossing_a_safe_win_beats_a_quicker_one():
    table = BestResults("Ninja/Crossing-v0")
    for seed, agent in enumerate(("planner", "beeline")):
        table.enter(replay_of(agent, "Ninja/Crossing-v0", seed))
    first, second = (run.game for run in table.runs())
    assert first.scores["total_cost"] < second.scores["total_cost"]
    assert first.steps > second.steps


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:-20],
        lambda text: "",
        lambda text: text.replace('"version": 1', '"version": 2'),
        lambda text: text.replace('"steps": ', '"steps": 1'),
    ],
)
def test_a_damaged_run_is_passed_over_and_left_alone(wins, monkeypatch, damage):
    monkeypatch.setattr(best, "PLACES", 1)
    table = BestResults(MAZE)
    table.enter(wins[1])
    path = table.runs()[0].path
    path.write_text(damaged := damage(path.read_text()))
    assert [table.enter(wins[index]) for index in (2, 0)] == [1, 1]
    assert ([run.replay for run in table.runs()], path.read_text()) == (wins[:1], damaged)


def test_a_copy_of_a_run_is_never_deleted(wins, monkeypatch):
    monkeypatch.setattr(best, "PLACES", 1)
    table = BestResults(MAZE)
    table.enter(wins[1])
    copy = table.runs()[0].path.with_name("my first win.json")
    wins[1].save(copy)
    assert table.enter(wins[0]) == 1
    assert ([run.replay for run in table.runs()], Replay.load(copy)) == (wins[:1], wins[1])
