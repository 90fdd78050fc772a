"""Memory: a sign in the shrine tells which of two gates wins, at the far end of a stream.

An agent without memory could carry the cue in where it walks, or in how it walks. So the cue goes
out as the player enters the stream, and the stream moves the player on whatever the action is.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import (
    RIGHT,
    Creature,
    DungeonElement,
    ExitTile,
    FloorTile,
    Game,
    Item,
    Keyword,
    Level,
    Tile,
)
from ninja_env.engine.events import Noted

MOUTH: Final = 4
"""The column in which the stream starts."""
STREAM_ROW: Final = 3


class Sun(Item):
    """The sun gate wins."""

    name: ClassVar[str] = "sun"
    sign: ClassVar[str] = "s"
    sprite: ClassVar[str] = """
        ................
        .......oo.......
        ...o........o...
        ....o.yyyy.o....
        .....ywwyyy.....
        ....ywwyyyyY....
        .oo.ywyyyyyY.oo.
        ....yyyyyyyY....
        ....yyyyyyYY....
        .....yyyyYY.....
        ....o.YYYY.o....
        ...o........o...
        .......oo.......
        ................
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ..yyyy.. .yyyyyy. .yyyyyy. .yyyyyy. .yyyyyy. ..yyyy.. ..y..y.."
    )


class Moon(Item):
    """The moon gate wins."""

    name: ClassVar[str] = "moon"
    sign: ClassVar[str] = "m"
    sprite: ClassVar[str] = """
        ................
        ......ccc.......
        ....cwcc........
        ...cwcC.....w...
        ...wcc.....www..
        ..cwcC......w...
        ..cwcC..........
        ..ccccC.........
        ...ccccC....c...
        ...Ccccccccc....
        ....CCcccCC.....
        ......CCC.......
        ................
        ................
        ................
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ..ccc... .ccc.... .cc..... .cc..... .ccc..c. ..cccc.. ...cc..."
    )


class SunGate(ExitTile):
    """Wins if the shrine showed the sun, and else loses."""

    name: ClassVar[str] = "sun gate"
    sign: ClassVar[str] = "S"
    sprite: ClassVar[str] = """
        oooooooooooooooo
        kkOOOOOOOOOOOOkk
        .koOkkkkkkkkoOk.
        kooooooooooooook
        kkoOuuuyyuuuoOkk
        .koOyuuuuuuyoOk.
        .koOuuyyyyuuoOk.
        .koOuywwyyYuoOk.
        .koOuywyyyYuoOk.
        .koOuyyyyyYuoOk.
        .koOuuYYYYuuoOk.
        .koOyuuuuuuyoOk.
        .koOuuuyyuuuoOk.
        kzzzuuuuuuuuzzzk
        kkkkYyyyyyyYkkkk
        ....OYYYYYYO....
    """
    pixel_icon: ClassVar[str] = (
        "yyyyyyyy ykkkkkky ykkookky ykooooky ykooooky ykkookky ykkkkkky ykkkkkky"
    )


class MoonGate(ExitTile):
    """Wins if the shrine showed the moon, and else loses."""

    name: ClassVar[str] = "moon gate"
    sign: ClassVar[str] = "M"
    sprite: ClassVar[str] = """
        BBBBBBBBBBBBBBBB
        kkbbbbbbbbbbbbkk
        .kBbkkkkkkkkBbk.
        kBBBBBBBBBBBBBBk
        kkBbnnnnnnnnBbkk
        .kBbnnnccnnnBbk.
        .kBbnnwcnnwnBbk.
        .kBbnwcnnnnnBbk.
        .kBbnwcnnnnnBbk.
        .kBbncccnnnnBbk.
        .kBbnnccccCnBbk.
        .kBbnnnCCCnnBbk.
        .kBbnnnnnnnnBbk.
        kzzznnnnnnnnzzzk
        kkkkCccccccCkkkk
        ....bCCCCCCb....
    """
    pixel_icon: ClassVar[str] = (
        "cccccccc ckkkkkkc ckkbbkkc ckbbkkkc ckbbkkkc ckkbbbkc ckkkkkkc ckkkkkkc"
    )


class Stream(FloorTile):
    """Carries you to the right, whatever you do."""

    name: ClassVar[str] = "stream"
    sign: ClassVar[str] = "~"
    sprite: ClassVar[str] = """
        nnnnnnnnnnnnnnnn
        bbbbbbbbbbbbbbbb
        bbCCCCbbbbbbbbbb
        CCCCCCCCCCCCCCCC
        CCCcCCCCCCCCCCCC
        CCCCcCCCCCCCCCCC
        CccccwCCCCCCCCCC
        CCCCcCCCCCCcCCCC
        CCCcCCCCCCCCcCCC
        CCCCCCCCCccccwCC
        CCCCCCCCCCCCcCCC
        CCCCCCCCCCCcCCCC
        CCCCCCCCCCCCCCCC
        CCCCCCCCbbbbCCCC
        bbbbbbbbbbbbbbbb
        nnnnnnnnnnnnnnnn
    """
    pixel_icon: ClassVar[str] = (
        "bbbbbbbb bbbbbbbb bbbcbbbb bbbbcbbb bbbbcbbb bbbcbbbb bbbbbbbb bbbbbbbb"
    )

    def on_enter(self, creature: Creature) -> None:
        dungeon = self.dungeon
        if dungeon.loose:
            dungeon.remove(dungeon.loose[0])
            dungeon.emit(Noted("The sign in the shrine fades."))


class Bamboo(Tile):
    """It grows on the banks, and tells you nothing."""

    name: ClassVar[str] = "bamboo"
    sign: ClassVar[str] = "|"
    solid: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        ...gG......gG...
        ...gG..gG..gG.g.
        .g.hh..gG..gGg..
        ..ggG..gG..hh...
        ...gG..hh..gG...
        ...gG..gGg.gG...
        ...gG..gG.ggG...
        ...hh..gG..gG...
        ...gGg.gG..hh.G.
        .G.gG.ghh..gGG..
        ..GgG..gG..gG...
        ...gG..gG..gG...
        ...hh..gG..gG...
        ...gG..hh..hh...
        ..hgGh.gG.hgGh..
        .hhhhhhhhhhhhhh.
    """
    pixel_icon: ClassVar[str] = (
        "mgmmgmmg mgmmgmmg mkmmgmmk mgmmkmmg mgmmgmmg mkmmgmmk mgmmkmmg mgmmgmmg"
    )


class MemoryGame(Game):
    """Leave by the gate whose sign was in the shrine.

    Attributes:
        gate: The gate that wins.
    """

    title: ClassVar[str] = "Memory"
    aim: ClassVar[str] = "Remember the sign, and leave by its gate."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (
        *(Sun, Moon, SunGate, MoonGate),
        *(Stream, Bamboo),
    )
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "distance": Keyword(8, 1, 256),
        "level": None,
    }
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:SubgoalPlanner"}
    training: ClassVar[Mapping[str, Any]] = {
        **{"steps": 1_000_000, "validate_every": 200_000, "num_envs": 256, "batch_size": 2048},
        **{"algorithm": "recurrent", "hidden": (64,), "gamma": 0.97, "gae_lambda": 0.95},
    }

    gate: ExitTile

    def max_steps(self) -> int:
        distance: int = self.rules["distance"]
        return 50 + distance

    def map_size(self, depth: int) -> tuple[int, int]:
        return MOUTH + self.rules["distance"] + 2, 7

    def draw(self, level: Level) -> None:
        dice, fork = level.dice, level.width - 2
        shrine = level.room(1, dice.between(1, 2), MOUTH - 1, dice.between(4, 5))
        level.room(fork, 1, fork, 5)
        level.put(SunGate(), (fork, 1))
        level.put(MoonGate(), (fork, 5))
        for x in range(MOUTH, fork):
            level.put(Stream(), (x, STREAM_ROW))
            if dice.chance(0.5):
                level.put(Bamboo(), (x, STREAM_ROW + dice.choice((-2, -1, 1, 2))))
        level.put_player(shrine)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        # If `draw` rolled the cue, it would help to decide the split, and the map would hint at it.
        dungeon = self.dungeon
        is_day = dungeon.dice.chance(0.5)
        dungeon.place(Sun() if is_day else Moon(), dungeon.grid.cell(0, STREAM_ROW))
        self.gate = dungeon.find(SunGate)[0] if is_day else dungeon.find(MoonGate)[0]

    def play(self, action: i64) -> None:
        dungeon = self.dungeon
        if MOUTH <= dungeon.player.x < dungeon.width - 2:
            self.play_turn(RIGHT)
        else:
            super().play(action)
        if self.won and dungeon.player.cell != self.gate.cell:
            self.lose(f"That was the wrong gate. The sign stood for the {self.gate.name}.")

    def subgoal(self) -> DungeonElement:
        """Where ``planner`` goes next."""
        return self.gate
