"""The wizard's one spell."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64, mypyc_attr

from ninja_env.engine import UP, Creature, Direction, DungeonElement


@mypyc_attr(allow_interpreted_subclasses=True)
class Fireball(DungeonElement):
    """Flies straight until it meets a wall or an enemy, and takes that enemy with it.

    Fireballs and enemies both move one cell at a time and check the cell that they enter, so they
    cannot pass through each other.
    """

    name: ClassVar[str] = "fireball"
    sign: ClassVar[str] = "*"
    cell_ms: ClassVar[int] = 50
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        .......R........
        .....RRoRR.R....
        ....RooyooR.....
        ...RooyyyooR....
        ....oyywyyoR....
        ...RoywwwyoR....
        ...RoyywyyoR....
        ....RoyyyoR.....
        ...R.RoooR......
        ......RRR.......
        ................
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ...oo... ..oyyo.. .oyssyo. .oyssyo. ..oyyo.. ...oo... ...oo..."
    )

    heading: Direction

    def __init__(self, heading: Direction = UP) -> None:
        super().__init__()
        self.heading = heading

    def pace_ms(self) -> i64:
        return self.cell_ms

    def update(self) -> None:
        dungeon = self.dungeon
        ahead = dungeon.grid.neighbour(self.cell, self.heading)
        if dungeon.is_solid(ahead):
            dungeon.remove(self)
            return
        dungeon.shift(self, ahead)
        creature = dungeon.creature_at(ahead)
        if creature is not None:
            self.on_enter(creature)

    def on_enter(self, creature: Creature) -> None:
        wizard = self.dungeon.player
        if creature is not wizard:
            self.dungeon.remove(self)
            creature.die(wizard)
