"""The two bosses, and their heavy attacks."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64

from ninja_env.engine import DIRECTIONS, DOWN, LEFT, RIGHT, STAY, UP, Buff, DungeonElement
from ninja_env.engine.events import Announced, Attacked, Missed, Noted, Warned
from ninja_env.games.depths import achievements
from ninja_env.games.depths.hero import Hero, hero_of
from ninja_env.games.depths.mobs.mob import Mob
from ninja_env.games.depths.tiles import SealedStairs, Stairs


class Omen(DungeonElement):
    """A heavy attack is about to land here. Step off."""

    name: ClassVar[str] = "warning"
    sign: ClassVar[str] = "x"
    lies_flat: ClassVar[bool] = True
    hazardous: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        RRyyRRyyRRyyRRyy
        RyyRRyyRRyyRRyyR
        yykkkkkkkkkkkkRR
        yRkRR......RRkRy
        RRkR........Rkyy
        Ryk..........kyR
        yyk..........kRR
        yRk..........kRy
        RRk..........kyy
        Ryk..........kyR
        yyk..........kRR
        yRkR........RkRy
        RRkRR......RRkyy
        RykkkkkkkkkkkkyR
        yyRRyyRRyyRRyyRR
        yRRyyRRyyRRyyRRy
    """
    pixel_icon: ClassVar[str] = (
        "........ .y....y. ..y..y.. ...yy... ...yy... ..y..y.. .y....y. .oooooo."
    )

    def update(self) -> None:
        """Do nothing, because a warning only marks a cell."""


class Boss(Mob):
    """A mob with a room of its own, and a heavy attack that it announces a move ahead.

    The heavy attack can always be dodged. The boss announces it only if the ninja has a safe cell
    to step to, and then waits for the ninja's move, however slow. If another mob takes the last
    safe cell, the boss cancels the attack.

    Attributes:
        heavy_damage: The heavy attack's damage. It never misses, and armour is no help.
        rest_turns: The number of ordinary turns between two heavy attacks.
        heavy_reach: The greatest distance from which it starts a heavy attack.
    """

    roams: ClassVar[bool] = False
    heavy_damage: ClassVar[int] = 1
    rest_turns: ClassVar[int] = 3
    heavy_reach: ClassVar[int] = 1
    threat: ClassVar[str] = ""

    def __init__(self) -> None:
        super().__init__()
        self.omens: list[Omen] = []
        self._announced_at: i64 = 0
        self._rest: i64 = 0

    def target_cells(self, hero: Hero) -> list[int]:
        """The cells that a heavy attack would strike now."""
        raise NotImplementedError

    def on_defeat(self, hero: Hero) -> None:
        """Open the stairs. This runs when the boss dies."""
        dungeon = self.dungeon
        for seal in dungeon.find(SealedStairs):
            dungeon.place(Stairs(), seal.cell)
        dungeon.emit(Announced("The seal breaks", "The stairs are open."))

    def update(self) -> None:
        hero = hero_of(self.dungeon)
        if not self.omens:
            if self.sees_hero():
                self.hunt()
            super().update()
        elif hero.moves != self._announced_at:
            self._land(hero)

    def fight(self, hero: Hero) -> None:
        self._rest -= 1
        if self._rest >= 0 or self.gap_to(hero) > self.heavy_reach or not self._announce(hero):
            super().fight(hero)

    def frighten(self) -> None:
        """Do nothing, because a boss never flees."""

    def spare_if_cornered(self, hero: Hero) -> None:
        """Cancel the heavy attack just announced, if the ninja can no longer dodge it."""
        cells = [int(omen.cell) for omen in self.omens]
        if cells and hero.moves == self._announced_at and not _can_dodge(hero, cells):
            self._lift_omens()
            self.dungeon.emit(Noted(f"The {self.name} holds back."))

    def die(self, killer: DungeonElement | Buff) -> None:
        if self.in_play:
            super().die(killer)
            self._lift_omens()
            if self.dungeon.player.in_play:
                self.on_defeat(hero_of(self.dungeon))

    def _announce(self, hero: Hero) -> bool:
        dungeon = self.dungeon
        cells = [cell for cell in self.target_cells(hero) if not dungeon.is_solid(cell)]
        if not _can_dodge(hero, cells):
            return False
        for cell in dict.fromkeys(cells):
            self.omens.append(Omen())
            dungeon.place(self.omens[-1], cell)
        self._announced_at = hero.moves
        dungeon.emit(Warned(f"The {self.name} {self.threat}!"))
        return True

    def _land(self, hero: Hero) -> None:
        is_hit = any(omen.cell == hero.cell for omen in self.omens)
        self._lift_omens()
        self._rest = self.rest_turns
        if is_hit:
            hero.suffer(Attacked(self, hero, self.heavy_damage))
        else:
            self.dungeon.emit(Missed(self, hero))
            hero.achieve(achievements.DODGE_BOSS)

    def _lift_omens(self) -> None:
        for omen in self.omens:
            self.dungeon.remove(omen)
        self.omens = []


def _can_dodge(hero: Hero, struck: list[int]) -> bool:
    dungeon = hero.dungeon
    beside = [int(dungeon.grid.neighbour(hero.cell, way)) for way in DIRECTIONS]
    return any(dungeon.is_free(cell) and cell not in struck for cell in beside)


class Toad(Boss):
    """Lashes its tongue through the place where you stand. Step aside."""

    name: ClassVar[str] = "toad"
    sign: ClassVar[str] = "T"
    floors: ClassVar[tuple[int, int]] = (5, 5)
    base_health: ClassVar[int] = 150
    base_least: ClassVar[int] = 6
    base_attack: ClassVar[int] = 20
    base_defence: ClassVar[int] = 2
    base_accuracy: ClassVar[int] = 14
    base_worth: ClassVar[int] = 25
    heavy_damage: ClassVar[int] = 30
    heavy_reach: ClassVar[int] = 4
    threat: ClassVar[str] = "swells its throat"
    sprite: ClassVar[str] = """
        ................
        ......y.y.y.....
        ......yyRyY.....
        ....ggyyyYYgg...
        ...gwykgggwykG..
        ...gyykgggyykG..
        ...GggggggggggG.
        ..gGgkgggggggGk.
        ..gYGgkkkkkkkk..
        .gGGGGgtttRRtT..
        .gYGGGttttttttT.
        .gGgggGtttttttT.
        .GgGGGhgGtttTg..
        .hGGGhhgGTTTgG..
        ..ggggkgggG.ggG.
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..y.y... ..yyy... .gkgggk. .gggggg. .grrrrg. .gggggg. .gg..gg. ........"
    )

    def target_cells(self, hero: Hero) -> list[int]:
        is_wide = abs(hero.x - self.x) > abs(hero.y - self.y)
        ways = (LEFT, STAY, RIGHT) if is_wide else (UP, STAY, DOWN)
        return [int(self.dungeon.grid.neighbour(hero.cell, way)) for way in ways]

    def on_defeat(self, hero: Hero) -> None:
        hero.achieve(achievements.KILL_TOAD)
        super().on_defeat(hero)


class Oni(Boss):
    """Sweeps its club all round itself. Step back."""

    name: ClassVar[str] = "oni"
    sign: ClassVar[str] = "O"
    floors: ClassVar[tuple[int, int]] = (10, 10)
    base_health: ClassVar[int] = 400
    base_least: ClassVar[int] = 12
    base_attack: ClassVar[int] = 32
    base_defence: ClassVar[int] = 5
    base_accuracy: ClassVar[int] = 22
    base_evasion: ClassVar[int] = 6
    base_worth: ClassVar[int] = 60
    heavy_damage: ClassVar[int] = 50
    threat: ClassVar[str] = "raises its club"
    sprite: ClassVar[str] = """
        ................
        ..w.......w.sS..
        ..wy.uuu.ywwsSz.
        ...yqRRRRy..sSw.
        ...qkRRRkr.wsSz.
        ...RykRkyr..sSw.
        ...RRRRRRr..Sz..
        ...RwkkkwR..z...
        .qqrwRRRwrRqRR..
        .qRRrrrrrRRRRr..
        .RRrqRRRRr..z...
        .RRrRRRRrr..S...
        ...ykyykyY......
        ...yykYYkY......
        ..RRRr.RRRr.....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..s..s.. .rrrrrr. .ryrryr. .rrssrr. .rrrrrr. .yyyyyy. .rr..rr. ........"
    )

    def target_cells(self, hero: Hero) -> list[int]:
        grid = self.dungeon.grid
        column = [grid.neighbour(self.cell, way) for way in (UP, STAY, DOWN)]
        block = [int(grid.neighbour(cell, way)) for cell in column for way in (LEFT, STAY, RIGHT)]
        return [cell for cell in block if cell != self.cell]

    def on_defeat(self, hero: Hero) -> None:
        hero.achieve(achievements.KILL_ONI)
        self.dungeon.emit(Noted("The village has its bell again. Victory!"))
        self.dungeon.finish(won=True)
