"""Keys, and the doors that they open."""

from __future__ import annotations

from typing import ClassVar

from mypy_extensions import i64

from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.element import DungeonElement, Item
from ninja_env.engine.elements.events import Noted
from ninja_env.engine.elements.tiles import Tile


class Key(Item):
    """Opens the door of its colour.

    Attributes:
        colour: Any word. If the game has a mark of that name, the agent sees it on that plane.
    """

    name: ClassVar[str] = "key"
    sign: ClassVar[str] = "k"
    sprite: ClassVar[str] = """
        ................
        ......yyyy......
        .....ywyyyY.....
        ....yyy..yyY....
        ....yy....yY....
        ....yyy..yYY....
        .....yyyyYY.....
        ......YyYY......
        .......yY.......
        .......yY.......
        .......yyyy.....
        .......yYYY.....
        .......yY.......
        .......yyyyy....
        .......YYYYY....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ...ss... ..s..s.. ...ss... ...s.... ...ss... ...ss... ........"
    )

    def __init__(self, colour: str = "yellow") -> None:
        super().__init__()
        self.colour = colour

    def label(self) -> str:
        return f"{self.colour} {self.name}"

    def apply(self, player: Player) -> None:
        player.carry(self)

    def occupy_cell(self) -> None:
        self.bits |= _colour_bit(self, self.colour)
        super().occupy_cell()


class Door(Tile):
    """Walk into it with the key of its colour.

    Attributes:
        colour: That of its `Key`.
    """

    name: ClassVar[str] = "door"
    sign: ClassVar[str] = "D"
    solid: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        kkkkkkkkkkkkkkkk
        kyyyyyyyyyyyyyYk
        kywyyyyyyyyyywYk
        kyyYYYYYYYYYYyYk
        kyyYyyyyyyyyYyYk
        kyyYyyykkyyyYyYk
        kyyYyykkkkyyYyYk
        kyyYyykkkkyyYyYk
        kyyYyyykkyyyYyYk
        kyyYyyykkyyyYyYk
        kyyYyykkkkyyYyYk
        kyyYyyyyyyyyYyYk
        kyyYYYYYYYYYYyYk
        kywyyyyyyyyyywYk
        kYYYYYYYYYYYYYYk
        kkkkkkkkkkkkkkkk
    """
    pixel_icon: ClassVar[str] = (
        "tttttttt tttttttt tttkkttt tttkkttt tttkkttt ttkkkktt tttttttt tttttttt"
    )

    def __init__(self, colour: str = "yellow") -> None:
        super().__init__()
        self.colour = colour

    def label(self) -> str:
        return f"{self.colour} {self.name}"

    def on_bump(self, creature: Creature) -> None:
        if isinstance(creature, Player):
            for item in creature.carrying if isinstance(creature.carrying, tuple) else ():
                if isinstance(item, Key) and item.colour == self.colour:
                    creature.stop_carrying(item)
                    self.open()
                    return
            self.on_locked()

    def open(self) -> None:
        """Turn into floor, and pay the reward term ``door`` if the game has one."""
        dungeon = self.dungeon
        if "door" in type(dungeon.game).rewards:
            dungeon.game.earn("door")
        dungeon.remove(self)
        dungeon.emit(Noted(f"The {self.label()} opens."))

    def on_locked(self) -> None:
        """React to a player who walks into it without the key."""
        self.dungeon.emit(Noted(f"The {self.label()} is locked."))

    def occupy_cell(self) -> None:
        self.bits |= _colour_bit(self, self.colour)
        super().occupy_cell()


def _colour_bit(piece: DungeonElement, colour: str) -> i64:
    kinds = piece.dungeon.kinds
    return kinds.mark(colour) if colour in kinds.own_marks else 0
