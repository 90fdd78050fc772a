"""The creature that the keys or the agent control."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import mypyc_attr

from ninja_env.engine.elements.creature import Creature
from ninja_env.engine.map.geometry import STAY, Direction


@mypyc_attr(allow_interpreted_subclasses=True)
class Player(Creature):
    """The hero. The episode is lost when it dies.

    Attributes:
        intent: The direction that it takes on its next turn.
    """

    name: ClassVar[str] = "player"
    sign: ClassVar[str] = "@"
    sprite: ClassVar[str] = """
        ................
        ......bbbb......
        .....bBBBbb.....
        .R..bBBbbbbn....
        ..RRRRRRRRRr....
        .R..bttkttkt....
        ....bTtkttkT....
        ....nbbbbbbn..w.
        .....nnnnnn..ws.
        ....bBBbbbbbws..
        ...bBnbBbbnty...
        ...ttRRRRRr.....
        .....bbbRbn.....
        .....bn..bn.....
        .....nnn.nnn....
        ................
    """

    intent: Direction

    def __init__(self) -> None:
        super().__init__()
        self.intent = STAY

    def update(self) -> None:
        self.step(self.intent)

    def occupy_cell(self) -> None:
        super().occupy_cell()
        creatures = self.dungeon.creatures
        if len(creatures) > 1:
            creatures.insert(0, creatures.pop())
        self.dungeon.player = self

    def vacate_cell(self) -> None:
        super().vacate_cell()
        self.dungeon.finish(won=False)
