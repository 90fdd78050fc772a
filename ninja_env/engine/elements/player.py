"""The creature that the keys or the agent control."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.map.geometry import STAY, Direction


@mypyc_attr(allow_interpreted_subclasses=True)
class Player(Creature):
    """The hero. The game is lost when it leaves the map.

    Attributes:
        intent: The direction that it takes on its next turn.
    """

    name: ClassVar[str] = "player"
    sign: ClassVar[str] = "@"

    intent: Direction

    def __init__(self) -> None:
        super().__init__()
        self.intent = STAY

    def update(self) -> None:
        self.step(self.intent)

    def _attach(self) -> None:
        super()._attach()
        self.dungeon.player = self

    def _detach(self) -> None:
        super()._detach()
        self.dungeon.finish(won=False)
