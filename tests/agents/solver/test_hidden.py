"""The solver is exact, or refuses: rules that depend on more than a state."""

import random

import numpy as np
import pytest

from ninja_agents.solver import SolverLimitError, solve
from ninja_env import SettingError
from ninja_env.engine import RIGHT, Actor, Dice, ExitTile, Game
from ninja_env.envs import NinjaEnv, Preset
from ninja_env.games.arena import ArenaGame
from ninja_env.games.maze import FogGame, MazeGame

CALLS = []


def started(rule, base=MazeGame, setup=lambda game: None):
    """A corridor in which the player loses if ``rule(game)`` is true before a step."""

    class Task(base):
        def begin(self, seed):
            super().begin(seed)
            setup(self)

        def play(self, action):
            if rule(self):
                self.lose()
            else:
                super().play(action)

    env = NinjaEnv(Preset("Task-v0", "", Task, 50), level="#@..>#")
    env.reset(seed=0)
    return env


def was_visited(game):
    dungeon = game.dungeon
    return dungeon.grid.has(dungeon.player.cell, dungeon.kinds.mark("visited_twice"))


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        (lambda game: game.steps == 17, "<lambda> reads Game.steps"),
        (lambda game: getattr(game, "ste" + "ps") > 1, "Game.steps"),
        (lambda game: game.seed % 2, "Game.seed"),
        (lambda game: game.info()["seed"] % 2, "Game.info"),
        (lambda game: game.dungeon.scheduler.now > 1000, "Scheduler.now"),
        (lambda game: game.dungeon.player.time > 1000, "Actor.time"),
        (lambda game: game.ledger.totals()["step"] < -0.001, "Ledger.totals"),
        (lambda game: game.dungeon.player.intent == RIGHT, "Player.intent"),
        (was_visited, "was_visited reads Grid.has"),
        (lambda game: random.random() < 0.5, "generator of random has changed"),
        (lambda game: np.random.random() < 0.5, "generator of NumPy has changed"),
    ],
)
def test_a_rule_that_depends_on_what_a_state_leaves_out_is_refused(rule, message):
    with pytest.raises(SolverLimitError, match=f"cannot be solved exactly. .*{message}"):
        solve(started(rule))


def test_so_is_one_that_counts_in_a_global():
    class Counting(MazeGame):
        def play(self, action):
            CALLS.append(action)
            super().play(action)

    env = NinjaEnv(Preset("Counting-v0", "", Counting, 50), level="#@.>#")
    env.reset(seed=0)
    with pytest.raises(SolverLimitError, match="The global CALLS has changed"):
        solve(env)


def test_so_is_one_that_depends_on_what_was_seen():
    with pytest.raises(SolverLimitError, match=r"Dungeon\.is_known"):
        solve(started(lambda game: not game.dungeon.is_known(game.exit.cell), FogGame))


def test_so_is_a_generator_of_its_own():
    env = started(lambda game: False, setup=lambda game: setattr(game, "rng", random.Random(1)))
    with pytest.raises(SettingError, match=r"dungeon\.dice"):
        solve(env)


def test_so_is_a_game_of_ours_that_reads_the_clock():
    env = NinjaEnv(Preset("Small-v0", "", type("Small", (ArenaGame,), {"solvable": True}), 50))
    env.reset(seed=0)
    with pytest.raises(SolverLimitError, match="cannot be solved exactly"):
        solve(env)


@pytest.mark.parametrize(("turns", "chance"), [(2, 0), (3, 1)])
@pytest.mark.parametrize("owner", [lambda game: game, lambda game: game.dungeon.player])
def test_a_countdown_is_solved_exactly(owner, turns, chance):
    def is_late(game):
        owner(game).left -= 1
        return owner(game).left < 0

    env = started(is_late, setup=lambda game: setattr(owner(game), "left", turns))
    assert solve(env).win_probability == chance


class Helper:
    def __init__(self, dice):
        self.dice = dice


@pytest.mark.parametrize(
    ("keep", "roll"),
    [
        (lambda game: game.dungeon.dice, lambda kept: kept.below(2)),
        (lambda game: Dice(game.seed), lambda kept: kept.below(2)),
        (lambda game: game.dungeon.dice.below, lambda kept: kept(2)),
        (lambda game: lambda dice=game.dungeon.dice: dice.below(2), lambda kept: kept()),
        (lambda game: Helper(game.dungeon.dice), lambda kept: kept.dice.below(2)),
    ],
)
def test_dice_that_a_task_keeps_go_through_every_roll(keep, roll):
    env = started(
        lambda game: roll(game.kept), setup=lambda game: setattr(game, "kept", keep(game))
    )
    assert solve(env).win_probability == 1 / 8


def test_what_only_shows_the_step_count_or_reads_this_steps_intent_is_no_rule():
    class Shown(Game):
        pieces = (ExitTile,)

        def play(self, action):
            super().play(action)
            self.went_right = self.dungeon.player.intent == RIGHT

        def report(self, sheet):
            sheet.put("time", self.steps / 50)

    env = NinjaEnv(Preset("Shown-v0", "", Shown, 50), level="#@..>#")
    env.reset(seed=0)
    assert solve(env).win_probability == 1


def test_the_classes_are_left_as_they_were():
    before = [dict(vars(kind)) for kind in (Game, Actor, Dice)]
    with pytest.raises(SolverLimitError):
        solve(started(lambda game: game.steps))
    assert [dict(vars(kind)) for kind in (Game, Actor, Dice)] == before
