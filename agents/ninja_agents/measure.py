"""The figure that a game ranks agents by."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from ninja_env.engine import WIN_RATE, Game


@dataclass(frozen=True)
class Measure:
    """The win rate, or one of a game's scores.

    Attributes:
        loss_cost: What an episode that is not won adds to a cost, or never trying would be best.
    """

    name: str = WIN_RATE
    lower_is_better: bool = False
    loss_cost: int = 0

    @classmethod
    def of_game(cls, game: type[Game], step_limit: int) -> Measure:
        return cls(game.measure, game.lower_is_better, step_limit * game.lower_is_better)

    def of(self, win_rate: float, scores: Mapping[str, float]) -> float:
        """Return its value for one episode, or from the means of several."""
        return win_rate if self.is_rate else scores[self.name] + self.loss_cost * (1 - win_rate)

    @property
    def is_rate(self) -> bool:
        return self.name == WIN_RATE

    @property
    def sign(self) -> int:
        """The factor that makes a better value the larger one."""
        return -1 if self.lower_is_better else 1

    @property
    def label(self) -> str:
        return "penalised " * self.lower_is_better + self.name.replace("_", " ")

    def number(self, value: float, signed: bool = False) -> str:
        """Write a value without its unit. That of a rate is percentage points."""
        sign = "+" * signed
        return f"{100 * value:{sign}z.1f}" if self.is_rate else f"{value:{sign}z.2f}"

    def text(self, value: float) -> str:
        return self.number(value) + "%" * self.is_rate

    def span(self, interval: tuple[float, float] | None, signed: bool = False) -> str:
        return " to ".join(self.number(each, signed) for each in interval or ()) or "none"


RATE = Measure()
"""The measure of most games. It also writes any other rate."""
