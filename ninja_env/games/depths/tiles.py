"""The terrain of the depths."""

from __future__ import annotations

from typing import ClassVar, Final

from ninja_env.engine import Creature, FloorTile, StairsTile, WallTile
from ninja_env.games.depths import achievements
from ninja_env.games.depths.buffs import Poison, Soaked, WetTile
from ninja_env.games.depths.hero import Hero

_DEW_CHANCE: Final = 0.25


class Door(FloorTile):
    """Anyone can pass, but nobody sees through it."""

    name: ClassVar[str] = "door"
    sign: ClassVar[str] = "+"
    opaque: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        uuuuuuuuuuuuuuuu
        uoooooouuoooooOu
        uowwTwwOowwTwwOu
        uowwTwwOowwTwwOu
        uowtTwtOowtTwtOu
        uoTTTTTOoTTTTTOu
        uowwTwwOowwTwwOu
        uowwTwkOokwTwwOu
        uowtTwkOoktTwtOu
        uoTTTTTOoTTTTTOu
        uowwTwwOowwTwwOu
        uowtTwtOowtTwtOu
        uooooooOooooooOu
        uoOOOOOuoOOOOOOu
        uOOOOOOuOOOOOOOu
        uuuuuuuuuuuuuuuu
    """
    pixel_icon: ClassVar[str] = (
        "tttttttt tsstsstt tsstsstt tttttttt tsstsstt tsstsstt tttttttt tttttttt"
    )


class Water(WetTile):
    """Soaks whoever wades in: slower and noisier, but safe from fire."""

    name: ClassVar[str] = "water"
    sign: ClassVar[str] = "~"
    sprite: ClassVar[str] = """
        CCCCCCCCCCCCCCCC
        CCCCCCCCCCCCCCCC
        CCCccCCCCCCCCCCC
        CccCCccCCCCCCCCC
        CCCbbCCCCCCCCCCC
        CCCCCCCCCCCbbbCC
        CCCCCCCCCCCCCCCC
        CCCCCCCCCCCCCCCC
        CCCCCCCCCCCCCCCC
        CCCCCCCCCCCccCCC
        CCCCCCCCCccCCccC
        CCCCCCCCCCCbbCCC
        CCCCCCCCCCCCCCCC
        CCCbbbCCCCCCCCCC
        CCCCCCCCCCCCCCCC
        CCCCCCCCCCCCCCCC
    """
    pixel_icon: ClassVar[str] = (
        "bbbbbbbb bccbbbbb bbbbbbbb bbbbccbb bbbbbbbb bccbbbbb bbbbbbbb bbbbbbbb"
    )

    def on_enter(self, creature: Creature) -> None:
        Soaked().start(creature)
        if isinstance(creature, Hero):
            creature.achieve(achievements.WADE)


class Grass(FloorTile):
    """Tall enough to hide behind. A step flattens it, and its dew may heal a little."""

    name: ClassVar[str] = "grass"
    opaque: ClassVar[bool] = True
    sign: ClassVar[str] = '"'
    sprite: ClassVar[str] = """
        ...g.......g....
        g..g..g....g..g.
        g..gh.g..g.gh.g.
        Gg.Gh.G..g.Gh.G.
        .G.GhgG..GgGhgG.
        .GhGhGh..hGGhGh.
        .hGGhGh.g.GGhGh.
        ..hGhh..g.hGhh..
        .g.hh.g.gh.hh..g
        .g..g.g.Gh.g...g
        .Gg.g.GgGh.g.g.G
        ..G.GhhGGhgG.ghG
        g.GhGh.GGhGh.GhG
        GhGGGh.hGhGhgGGh
        hGhGhh..hhh.hGGh
        .hhhh........hh.
    """
    pixel_icon: ClassVar[str] = (
        "fgffgffg fgfgffgf fgfgfgff ffgfgfgf fgfgfgff fgfgfgff fgfgfgff gggggggg"
    )

    def on_enter(self, creature: Creature) -> None:
        dungeon = self.dungeon
        dungeon.remove(self)
        if dungeon.dice.chance(_DEW_CHANCE):
            creature.heal(1)


class Vent(FloorTile):
    """Poisons whoever steps on it."""

    name: ClassVar[str] = "vent"
    sign: ClassVar[str] = ":"
    hazardous: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        ................
        ........g.......
        ..kkkkkkgkkkkk..
        .kssssssSssssSk.
        .kswSSSgSSSSwzk.
        .ksSkkSkgSkkSzk.
        .ksSkkSkkSkgSzk.
        .ksSkhShhShkSzk.
        .ksShGSGGSGhSzk.
        .ksSGgSggSgGSzk.
        .ksSGgSggSgGSzk.
        .ksShGSGGSGhSzk.
        .kswSSSSSSSSwzk.
        .kSzzzzzzzzzzzk.
        ..kkkkkkkkkkkk..
        ................
    """
    pixel_icon: ClassVar[str] = (
        "cccccccc fkfkfkfk ffffffff fkfkfkfk ffffffff fkfkfkfk ffffffff cccccccc"
    )

    def on_enter(self, creature: Creature) -> None:
        Poison().start(creature)


class Shelf(WallTile):
    """Old books, too mouldy to read."""

    name: ClassVar[str] = "shelf"
    sign: ClassVar[str] = "|"
    sprite: ClassVar[str] = """
        uuuuuuuuuuuuuuuu
        uoooooooooooooOu
        uokkkkkkkkkkkkOu
        uoRrkkgGkkkyYkOu
        uoRrBbgGvpkyYkOu
        uoyYBbwsvpkkyYOu
        uoRrwsgGvpkkyYOu
        uoRrBbgGvpkkyYOu
        uoooooooooooooOu
        uokkkkkkkkkkkkOu
        uokkwtkkkBbkRrOu
        uokktOkkkwsgRrOu
        uowtkkwtkBbGyYOu
        uotOkktOkBbGRrOu
        uoOOOOOOOOOOOOOu
        uuuuuuuuuuuuuuuu
    """
    pixel_icon: ClassVar[str] = (
        "mmmmmmmm mrbgyrbm mrbgyrbm mmmmmmmm mgyrbgym mgyrbgym mmmmmmmm mmmmmmmm"
    )


class Stairs(StairsTile):
    """The way down. There is no way back."""

    name: ClassVar[str] = "stairs"
    pixel_icon: ClassVar[str] = (
        "gggggggg gkkkkkkg gkkkkkkg gkmmmmkg gkkkkkkg gssssssg gkkkkkkg gggggggg"
    )

    def on_enter(self, creature: Creature) -> None:
        self.update()  # With haste, the ninja could step off before the tile's own turn.


class SealedStairs(FloorTile):
    """They stay shut while the floor's boss lives."""

    name: ClassVar[str] = "sealed stairs"
    sign: ClassVar[str] = "_"
    sprite: ClassVar[str] = """
        .kkkkkkkkkkkkkk.
        kRqkyyyyyyyykqRk
        krRqkkkkkkkkqRrk
        kkrRqkkkkkkqRrkk
        kykrRqkddkqRrkYk
        kyYkrRqkkqRrkyYk
        kyYkkrRqqRrkkyYk
        kyYkdkrRqrkdkyYk
        kyYSSkqrRqkSSyYk
        kyYzkqRrrRqkzyYk
        kyYkqRrkkrRqkyYk
        kykqRrkSSkrRqkYk
        kkqRrkwwwwkrRqkk
        kqRrksssssskrRqk
        kRrkSSSSSSSSkrRk
        .kk..........kk.
    """
    pixel_icon: ClassVar[str] = (
        "yyyyyyyy yrkkkkry ykrkkrky ykkrrkky ykkrrkky ykrkkrky yrkkkkry yyyyyyyy"
    )
