"""Winning, losing, rewards and scores."""

import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_env import SettingError, register_game
from ninja_env.engine import ExitTile, Item, StairsTile, TrapTile
from ninja_env.engine.events import Injured, Noted
from ninja_env.games.maze import Ninja
from tasks.trials import TASK, Trial, Yard, make, variant

WIN, LOSS = {"win": 1}, {"death": -0.2}


def kill(game):
    player = game.dungeon.player
    player.suffer(Injured(player, player, 1))


DEEDS = {
    "turn": lambda game: Yard.play(game, game.actions.index("right")),
    "win": lambda game: game.win("Well done."),
    "lose": lambda game: game.lose("Too bad."),
    "die": kill,
}


@pytest.mark.parametrize(
    ("tile", "deeds", "paid"),
    [
        (ExitTile, "turn", WIN),
        (ExitTile, "win", WIN),
        (ExitTile, "win win", WIN),
        (ExitTile, "win turn", WIN),
        (ExitTile, "turn win", WIN),
        (ExitTile, "lose", LOSS),
        (ExitTile, "lose lose", LOSS),
        (ExitTile, "lose win", LOSS),
        (ExitTile, "win lose", LOSS),
        (ExitTile, "win lose win", LOSS),
        (ExitTile, "lose turn", LOSS),
        (ExitTile, "turn lose", LOSS),
        (ExitTile, "die win", LOSS),
        (ExitTile, "die lose", LOSS),
        (ExitTile, "lose die", LOSS),
        (ExitTile, "win die", LOSS),
        (ExitTile, "turn die", LOSS),
        (StairsTile, "turn win", WIN),
        (StairsTile, "turn lose", LOSS),
    ],
)
def test_a_step_has_one_ending_and_a_loss_beats_a_win(tile, deeds, paid):
    def play(self, action):
        for deed in deeds.split():
            DEEDS[deed](self)

    task = Trial(variant(pieces=(tile,), play=play), "@>", rewards={"damage": 0}).press("R")
    assert (task.over, task.game.won, task.info["is_success"]) == (True, paid == WIN, paid == WIN)
    assert (task.info["outcome"], task.paid) == ("won" if paid == WIN else "died", paid)
    assert task.reward == pytest.approx(sum(paid.values()) - 0.001)


def test_the_log_has_the_text_of_the_ending_that_stands():
    def play(self, action):
        self.dungeon.emit(Noted("The gate creaks."))
        self.win("Well done.")
        self.lose("Too bad.")

    assert Trial(variant(play=play), "@.").press("R").log == ["The gate creaks.", "Too bad."]


@pytest.mark.parametrize(("deed", "paid"), [("win", WIN), ("lose", LOSS)])
def test_a_piece_can_end_the_episode(deed, paid):
    idol = variant(
        Item, name="idol", sign="i", apply=lambda self, _: DEEDS[deed](self.dungeon.game)
    )
    task = Trial(variant(pieces=(idol,)), "@i").press("R")
    assert (task.over, task.paid) == (True, paid)


def test_the_common_terms_have_their_usual_weights():
    usual = {"win": 1, "death": -0.2, "damage": -0.02, "step": -0.001, "kill": 0, "pickup": 0}
    assert make(Yard).settings["rewards"] == {**usual, "timeout": 0}
    task = Trial(variant(pieces=(Ninja, TrapTile)), "@^").press("R")
    assert (task.player.health, task.reward) == (14, pytest.approx(-0.081))


def test_a_term_is_weighed_by_the_class_and_then_by_the_user():
    def play(self, action):
        self.earn("tip")
        self.earn("tip", 2)
        self.win()

    game = variant(rewards={"tip": 0.1, "win": 5, "step": 0}, play=play)
    assert Trial(game).press(".").reward == pytest.approx(5.3)
    totals = Trial(game, rewards={"tip": 0.5}).press(".").info["reward_totals"]
    assert (totals["tip"], totals["win"]) == (1.5, 5)


def test_an_undeclared_term_or_score_is_named():
    game = Trial(Yard).game
    with pytest.raises(SettingError, match=r"'tip' is not a reward term.*add it to `rewards`"):
        game.earn("tip")
    with pytest.raises(SettingError, match=r"'gems' is not a score.*add it to `score_names`"):
        game.scores["gems"] += 1
    with pytest.raises(SettingError, match="Unknown reward term 'tip'"):
        make(Yard, rewards={"tip": 1})


@pytest.mark.parametrize("term", ["win", "death", "damage", "step", "kill", "pickup"])
def test_removing_a_common_term_leaves_the_others_as_they_were(term):
    coin = variant(Item, name="coin", sign="c")
    pieces = (Ninja, coin, TrapTile, ExitTile)
    expected = Trial(variant(pieces=pieces, rewards={term: 0, "tip": 9}), "@c^>").press("RRR")
    task = Trial(variant(pieces=pieces, rewards={term: None, "tip": 9}), "@c^>").press("RRR")
    assert (task.paid, task.reward) == (expected.paid, expected.reward)


def test_exploring_pays_for_new_cells_if_they_are_marked():
    rewards = {"explore": 0.5}
    assert Trial(variant(rewards=rewards, marks=["visited"]), "@..").press("RLRR").paid == {
        "explore": 1
    }
    assert Trial(variant(rewards=rewards), "@..").press("RR").paid == {}


class Counting(Yard):
    score_names = ("paces", "achievement_pace")

    def play(self, action):
        self.scores["paces"] += 1
        self.scores["achievement_pace"] = 1
        if self.scores["paces"] == 3:
            self.win()


def test_scores_start_at_zero_and_appear_in_info():
    task = Trial(Counting)
    assert (task.info["paces"], task.press("..").info["paces"]) == (0, 2)
    assert task.env.reset()[1]["paces"] == 0


def test_scores_reach_the_solver_and_an_evaluation(capsys):
    assert solve(Trial(Counting).env).expected_steps == pytest.approx(3)
    register_game(TASK, Counting)
    evaluation = evaluate("random", TASK, seeds=range(2))
    assert [row.scores["paces"] for row in evaluation.rows] == [3, 3]
    evaluation.show()
    assert "Crafter" in capsys.readouterr().out


def test_the_solver_weighs_the_dice_that_a_task_rolls():
    def play(self, action):
        dice = self.dungeon.dice
        if dice.chance(0.25) or dice.below(3) == 0:
            self.win()
        else:
            self.lose()

    assert solve(Trial(variant(play=play)).env).win_probability == pytest.approx(0.5)
