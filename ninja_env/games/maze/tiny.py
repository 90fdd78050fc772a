"""The maze at a size that can be solved exactly."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from ninja_env.engine import DungeonElement, ExitTile, Keyword, TrapTile
from ninja_env.games.maze.creatures import Brute, Guard, Hound, Ninja
from ninja_env.games.maze.game import MazeGame
from ninja_env.games.maze.items import Armour, Blade, Potion
from ninja_env.games.maze.keywords import MIN_SIZE, MazeSize


class Novice(Ninja):
    """A ninja with so little health that one enemy is a danger."""

    base_health: ClassVar[int] = 2


class BluntTrap(TrapTile):
    """Worn spikes that cost whoever steps on them 1 health, once per entry."""

    # The novice survives one, so a trap never closes the only way out.
    damage: ClassVar[int] = 1


class TinyGame(MazeGame):
    """Only a win pays, so that the expected return is the probability of winning."""

    title: ClassVar[str] = "Ninja Tiny"
    # Brutes are the rarest: good play nearly always escapes one, and they make the most states.
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (
        *(ExitTile, BluntTrap, Novice),
        *(Guard, Hound, Brute, Guard, Hound),
        *(Potion, Blade, Armour),
    )
    # At this size the usual density is one enemy, one trap and one item.
    keywords: ClassVar[Mapping[str, Keyword | None]] = {"size": MazeSize(MIN_SIZE)}
    rewards: ClassVar[Mapping[str, float]] = {"death": 0, "damage": 0, "step": 0, "explore": 0}
    baselines: ClassVar[Mapping[str, Any]] = {"optimal": "ninja_agents.baselines:Optimal"}
    training: ClassVar[Mapping[str, Any]] = {"gamma": 0.995, "gae_lambda": 0.8}
    measures_regret: ClassVar[bool] = True
