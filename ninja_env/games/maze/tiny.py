"""The maze at a size that can be solved exactly."""

from __future__ import annotations

from typing import Any, ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine import RewardTable, Rules, TrapTile
from ninja_env.games.maze.cast import Cast
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.rewards import REWARDS
from ninja_env.games.maze.rules import MIN_SIZE, MazeRules


@mypyc_attr(allow_interpreted_subclasses=True)
class Novice(Ninja):
    """A ninja with so little health that one enemy is a danger."""

    base_health: ClassVar[int] = 2


@mypyc_attr(allow_interpreted_subclasses=True)
class BluntTrap(TrapTile):
    """Worn spikes that cost whoever steps on them 1 health, once per entry."""

    # The novice survives one, so a trap never closes the only way out.
    damage: ClassVar[int] = 1


@mypyc_attr(allow_interpreted_subclasses=True)
class TinyRules(MazeRules):
    """A maze's keywords. At this size the usual density is one enemy, one trap and one item."""

    def __init__(self, *, size: Any = MIN_SIZE, **maze: Any) -> None:
        super().__init__(size=size, **maze)


@mypyc_attr(allow_interpreted_subclasses=True)
class TinyGame(MazeGame):
    """Only a win pays, so that the expected return is the probability of winning."""

    title: ClassVar[str] = "Ninja Tiny"
    rules_class: ClassVar[type[Rules]] = TinyRules
    reward_table: ClassVar[RewardTable] = RewardTable(
        REWARDS, {"death": 0.0, "damage": 0.0, "step": 0.0, "explore": 0.0}
    )
    # Brutes are the rarest: good play nearly always escapes one, and they make the most states.
    spawns: ClassVar[Cast] = Cast(
        player=Novice, traps=[BluntTrap], enemies=[Guard, Hound, Brute, Guard, Hound]
    )
