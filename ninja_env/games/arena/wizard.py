"""The hero of the arena, and its one spell."""

from __future__ import annotations

from typing import ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import STAY, UP, Buff, Cell, Creature, Direction, DungeonElement, Player
from ninja_env.engine.events import Injured
from ninja_env.games.arena.horde import Entrance

SAFETY_TICKS: Final = 15


class Safety(Buff):
    """For a moment after losing a life, the wizard cannot lose another."""

    name: ClassVar[str] = "safety"
    aura: ClassVar[str] = "bubble"
    duration: ClassVar[int] = SAFETY_TICKS


class Wizard(Player):
    """Walks one way and throws fire another. Each touch of an enemy costs a life.

    Attributes:
        aim: The direction in which it fires on its next turn, or `STAY`.
        step_wait: The milliseconds until it can step again.
        fire_wait: The milliseconds until it can fire again.
    """

    name: ClassVar[str] = "wizard"
    base_health: ClassVar[int] = 3
    step_ms: ClassVar[int] = 200
    cooldown_ms: ClassVar[int] = 400
    sprite: ClassVar[str] = """
        ................
        .....pp.........
        ......vpp.......
        ......vppp...oy.
        .....vppypP..yw.
        ...vvppppppPP.O.
        .....OOtttt...O.
        .....Otktkt...O.
        .....OtktkT...O.
        ......tttT....O.
        .....vppppPpptt.
        ....vpvpypPP..O.
        ....ttvpppP...O.
        .....vppppPP..O.
        ....vvpppppP..O.
        .....uu..uu.....
    """
    pixel_icon: ClassVar[str] = (
        "...bb... ..bbbb.. .bbbbbb. ..tktk.. ..bbbb.. .bbyybb. .bbbbbb. ........"
    )

    def __init__(self) -> None:
        super().__init__()
        self.aim: Direction = STAY
        self.step_wait: i64 = 0
        self.fire_wait: i64 = 0

    @property
    def safety_left(self) -> int:
        """The number of ticks for which a touch is still harmless."""
        for buff in self.buffs:
            if isinstance(buff, Safety):
                return buff.turns_left
        return 0

    def update(self) -> None:
        if self.intent != STAY and self.step_wait <= 0:
            origin = self.cell
            if self.may_enter(self.dungeon.grid.neighbour(origin, self.intent)):
                self.step(self.intent)
            if self.cell != origin:
                self.step_wait = self.step_ms
        if self.aim != STAY and self.fire_wait <= 0 and self.in_play:
            self.dungeon.place(Fireball(self.aim), self.cell)
            self.fire_wait = self.cooldown_ms
        if self.step_wait > 0:
            self.step_wait -= self.interval
        if self.fire_wait > 0:
            self.fire_wait -= self.interval

    def may_enter(self, cell: Cell) -> bool:
        """Keep the wizard out of the entrances, where it would be safe for ever."""
        dungeon = self.dungeon
        return dungeon.is_floor(cell) or not isinstance(dungeon.tiles.get(cell), Entrance)

    def stride_ms(self) -> int:
        return self.step_ms

    def attack(self, other: Creature) -> None:
        """Treat walking into an enemy as being touched by it."""
        other.attack(self)

    def suffer(self, injury: Injured) -> None:
        if not self.safety_left:
            super().suffer(injury)
            Safety().start(self)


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
