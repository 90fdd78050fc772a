"""A game of your own: the maze with a new tile, enemy and item. From this folder, run:

ninja-env play --env my_game:Mine/Swamp-v0
ninja-env train --env my_game:Mine/Swamp-v0
"""

import ninja_env
from ninja_env.engine import Enemy, ExitTile, FloorTile, Item, TrapTile
from ninja_env.engine.events import Injured
from ninja_env.games.maze import Guard, MazeGame, Ninja, Potion


class Spring(FloorTile):
    """Heals whoever stands in it by 1 a turn, until it runs dry."""

    name = "spring"
    sign = "~"
    sprite = """
        ................
        ................
        ....SssSSssS....
        ..sSzzzzzzzzSs..
        .SszbbbbbbbbzsS.
        .szbCCCCCCCCbzs.
        .SzCCccCCCCCCzS.
        .szCCCCCCwcCCzs.
        .SzCCCCCCCCCCzS.
        .szCcwcCCCCCCzs.
        .SsCCCCCCccCCsS.
        .GSsCCCCCCCCsSG.
        .gzSssSSssSSSzg.
        ...zzzzzzzzzz...
        ................
        ................
    """

    def __init__(self):
        super().__init__()
        self.water = 5

    def update(self):
        bather = self.creature
        if bather is not None and self.water and bather.health < bather.max_health:
            self.water -= 1
            bather.heal(1)


class Toad(Enemy):
    """Grows stronger with every bite, so kill it quickly."""

    name = "toad"
    sign = "t"
    base_health = 4
    base_attack = 1
    sprite = """
        ................
        ................
        ................
        ................
        .......gg..gg...
        ......gyykgyyk..
        .....ggyykgyyk..
        ...gggggggggggg.
        ..ggGgggggggggg.
        .ggggggGhhhhhhh.
        .gGgggggyyyRRy..
        .ggGGGggyyyyyy..
        .gGgggGgGyyyG...
        .GGgggGGg..Gg...
        ..GGGGGgggGggg..
        ................
    """

    def attack(self, other):
        super().attack(other)
        self.attack_power = min(self.attack_power + 1, 6)


class Firecracker(Item):
    """Goes off when picked up, and hurts every enemy within 4 cells, even behind a wall."""

    name = "firecracker"
    sign = "*"
    sprite = """
        ................
        ...........y.y..
        ............w...
        ..........Ty.o..
        .........T......
        ........T.......
        ......yyyYY.....
        ......qRRRr.....
        ......qRRRr.....
        ......qRyRr.....
        ......qyyyr.....
        ......qRyRr.....
        ......qRRRr.....
        ......qRRRr.....
        ......yyyYY.....
        ................
    """

    def apply(self, player):
        for enemy in self.dungeon.enemies:
            if self.gap_to(enemy) <= 4:
                enemy.suffer(Injured(self, enemy, 3))


class SwampGame(MazeGame):
    """The maze, with the new pieces among those that spawn."""

    title = "Ninja Swamp"
    pieces = (ExitTile, TrapTile, Spring, Ninja, Guard, Toad, Potion, Firecracker)


ninja_env.register_game("Mine/Swamp-v0", SwampGame, summary="A maze of springs and toads", items=6)
