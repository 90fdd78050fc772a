"""The ninja and its enemies."""

from __future__ import annotations

from typing import ClassVar

from ninja_env.engine import Enemy, Player


class Ninja(Player):
    """The hero of the maze."""

    name: ClassVar[str] = "ninja"
    base_health: ClassVar[int] = 18
    base_attack: ClassVar[int] = 2
    pixel_icon: ClassVar[str] = (
        "..bbbb.. ..rrrrr. ..tktk.. .bbbbbb. .bbbbbb. ..bbbb.. ..b..b.. ........"
    )


class Guard(Enemy):
    """As fast as the ninja, so it never hits one who keeps running."""

    name: ClassVar[str] = "guard"
    sign: ClassVar[str] = "g"
    base_health: ClassVar[int] = 4
    base_attack: ClassVar[int] = 2
    sprite: ClassVar[str] = """
        ................
        .......yy.....w.
        .....yyyyYY...w.
        ...yyyyyyyYYY.s.
        ..YYYYYYYYYYO.O.
        .....TkTTkT...O.
        .....tkttkt...O.
        ......tttT....O.
        ...qRRrrrrRRr.O.
        ...RrRRyyRRrRtt.
        ...RrRRRRRr...O.
        ...ttzzzzzz...O.
        ....RRrRRrRr..O.
        .....zz..zz...O.
        .....uuu.uuu..O.
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..yyyy.. ..yyyy.. ..tktk.. .yyyyyy. .yyyyyy. ..yyyy.. ..y..y.. ........"
    )


class Hound(Enemy):
    """Too fast to outrun, but one hit kills it."""

    name: ClassVar[str] = "hound"
    sign: ClassVar[str] = "h"
    base_health: ClassVar[int] = 2
    base_attack: ClassVar[int] = 1
    speed: ClassVar[float] = 2.0
    sprite: ClassVar[str] = """
        ................
        ................
        ................
        ........O.o.....
        ........Ooo.....
        .o......ooooo...
        .ow.....oookoook
        .oo....Rooowwww.
        ..oOOOORRookwk..
        ..ooooooRRwww...
        ..oooooooRw.....
        ..ooOOOooww.....
        ..oO.O..oO......
        ..o..O..o.O.....
        ..ww.ss.wwss....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ .....o.. ....oko. .oooooo. .ooooo.. .oooo... .o..o... ........"
    )


class Brute(Enemy):
    """Tough and hits hard, but rests every other turn: strike then, and step back."""

    name: ClassVar[str] = "brute"
    sign: ClassVar[str] = "B"
    base_health: ClassVar[int] = 6
    base_attack: ClassVar[int] = 6
    speed: ClassVar[float] = 0.5
    sprite: ClassVar[str] = """
        ................
        ..w......w...oO.
        ..wsggggsw..soOO
        ...gggggGG...oOs
        ...gkkggkk..soO.
        ...ggyggyG...oO.
        .ggGgwkkwGgg.O..
        .gggGGGGGgggGO..
        .gGggggggggGgg..
        .gGgggggggG.GG..
        .ggGGgggGGG.....
        .GGyykyykyY.....
        ...ykyYYykY.....
        ...gGG..gGG.....
        ...gggG.gggG....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "..s..s.. ..pppp.. .ppkpkp. .pppppp. .pppppp. .pppppp. .pp..pp. ........"
    )
