"""The 8x8 icons of pixel observations.

They are apart from the window's art because they are part of an id: trained weights depend on
every pixel, so they never change.
"""

from __future__ import annotations

import hashlib

import numpy as np
from numpy.typing import NDArray

_CLEAR = "."
_PALETTE = {
    "k": (10, 10, 16),
    "f": (36, 36, 48),
    "w": (132, 136, 152),
    "m": (96, 100, 116),
    "s": (224, 228, 236),
    "b": (56, 96, 232),
    "c": (64, 216, 224),
    "g": (64, 216, 88),
    "y": (248, 216, 64),
    "o": (240, 140, 40),
    "r": (232, 48, 48),
    "p": (176, 80, 224),
    "t": (240, 192, 152),
    "1": (24, 64, 56),
    "2": (24, 112, 88),
    "3": (40, 176, 128),
}

# Rows are separated by spaces. Creatures leave the last row clear, so an item's shows under one.
_ICONS = {
    "wall": "wwwmwwww wwwmwwww wwwmwwww mmmmmmmm wwwwwwwm wwwwwwwm wwwwwwwm mmmmmmmm",
    "floor": "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff",
    "exit": "gggggggg gkkkkkkg gkkkkggg gkkkkggg gkkggggg gkkggggg gggggggg gggggggg",
    "trap": "rrrrrrrr rfsffsfr rsssssfr rffffffr rfsffsfr rsssssfr rffffffr rrrrrrrr",
    "ninja": "..bbbb.. ..rrrrr. ..tktk.. .bbbbbb. .bbbbbb. ..bbbb.. ..b..b.. ........",
    "guard": "..yyyy.. ..yyyy.. ..tktk.. .yyyyyy. .yyyyyy. ..yyyy.. ..y..y.. ........",
    "hound": "........ .....o.. ....oko. .oooooo. .ooooo.. .oooo... .o..o... ........",
    "brute": "..s..s.. ..pppp.. .ppkpkp. .pppppp. .pppppp. .pppppp. .pp..pp. ........",
    "potion": "........ ...ss... ...ss... ..rrrr.. .rrsrrr. .rrrrrr. ..rrrr.. .r....r.",
    "blade": "........ ......s. .....ss. ....ss.. .y.ss... ..ys.... .oyy.... ..ss....",
    "armour": "........ .cccccc. .ccsscc. .ccsscc. .cccccc. ..cccc.. ...cc... ....cc..",
    "entrance": "pppppppp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pkkkkkkp pppppppp",
    "wizard": "...bb... ..bbbb.. .bbbbbb. ..tktk.. ..bbbb.. .bbyybb. .bbbbbb. ........",
    "ghoul": "..gggg.. ..gkgk.. ..gggg.. .gggggg. ..gggg.. ..gggg.. ..g..g.. ........",
    "bat": "........ .p....p. .pp..pp. .pppppp. ..pkkp.. ...pp... ........ ........",
    "boar": "........ ..rrr... .rrrrrr. .rrrrkr. .rrrrrs. .rrrrr.. .r...r.. ........",
    "fireball": "........ ...oo... ..oyyo.. .oyssyo. .oyssyo. ..oyyo.. ...oo... ...oo...",
    "stairs": "gggggggg gkkkkkkg gkkkkkkg gkmmmmkg gkkkkkkg gssssssg gkkkkkkg gggggggg",
    "sealed stairs": "yyyyyyyy yrkkkkry ykrkkrky ykkrrkky ykkrrkky ykrkkrky yrkkkkry yyyyyyyy",
    "door": "tttttttt tsstsstt tsstsstt tttttttt tsstsstt tsstsstt tttttttt tttttttt",
    "water": "bbbbbbbb bccbbbbb bbbbbbbb bbbbccbb bbbbbbbb bccbbbbb bbbbbbbb bbbbbbbb",
    "grass": "fgffgffg fgfgffgf fgfgfgff ffgfgfgf fgfgfgff fgfgfgff fgfgfgff gggggggg",
    "vent": "cccccccc fkfkfkfk ffffffff fkfkfkfk ffffffff fkfkfkfk ffffffff cccccccc",
    "shelf": "mmmmmmmm mrbgyrbm mrbgyrbm mmmmmmmm mgyrbgym mgyrbgym mmmmmmmm mmmmmmmm",
    "warning": "........ .y....y. ..y..y.. ...yy... ...yy... ..y..y.. .y....y. .oooooo.",
    "shopkeeper": "..o..o.. ..oooo.. ..kook.. .oottoo. .otttto. .ootooo. ..o..o.. ........",
    "rat": "........ ........ ........ ...www.. .twwwkw. .twwwwt. ..w..w.. ........",
    "weasel": "........ ........ .....yy. .y...yk. .yyyyyy. ..yyyy.. ..y..y.. ........",
    "monkey": "...oo... ..otto.. ..tktk.. .soooo.. .ssooo.. ..oooo.. ..o..o.. ........",
    "centipede": "........ ..gggg.. .....g.. ..gggg.. ..g..... ..ggggr. .g.g.g.. ........",
    "archer": "..sss... ..ksk.o. ..sss.o. ...ssso. ..sss.o. ...s..o. ..s.s... ........",
    "ooze": "........ ........ ...33... ..3333.. .3k33k3. .333333. .333333. ........",
    "wisp": "....c... ...cc... ..cccc.. .cksskc. .cssssc. ..cccc.. ...cc... ........",
    "ronin": "...yy... .yyyyyy. ..tktks. .rrrr.s. .rrrrrs. ..rrrr.. ..r..r.. ........",
    "statue": "..www... .wwkww.. .wwwww.. ..wwww.. ..wwwww. .mmmmmm. .mmmmmm. ........",
    "toad": "..y.y... ..yyy... .gkgggk. .gggggg. .grrrrg. .gggggg. .gg..gg. ........",
    "oni": "..s..s.. .rrrrrr. .ryrryr. .rrssrr. .rrrrrr. .yyyyyy. .rr..rr. ........",
    "weapon": "........ ......s. .....ss. ....ss.. .y.ss... ..ys.... .oyy.... ..ss....",
    "ring": "........ ...cc... ..yyyy.. .y....y. .y....y. .y....y. ..yyyy.. ...p....",
    "shuriken": "........ ...s.... ...ss... .sssks.. ..sksss. ...ss... ....s... .....ss.",
    "wand": "........ .....pp. .....pp. ....o... ...o.... ..o..... .o...... .pp.....",
    "scroll": "........ .tttttt. ..ssss.. ..skks.. ..ssss.. ..skks.. ..ssss.. .wwwwww.",
    "gold": "........ ........ ...yy... ..yyyy.. ..yooy.. .yyyyyy. .yyyyyy. ..o..o..",
    "rice ball": "........ ...ss... ..ssss.. .ssssss. .sskkss. .sskkss. ..skks.. ...kk...",
    "guidebook": "........ .bbbbb.. .bsssbs. .bbbbbs. .bbbbbs. .bbbbbs. .bbbbbs. ..pppp..",
}

# Marks keep to the edge columns, which creatures and items leave clear, in colours that no tile has
# there.
_MARKS = {
    "wounded": "o....... o....... o....... o....... ........ ........ ........ ........",
    "resting": ".......s .......s .......s .......s ........ ........ ........ ........",
    "asleep": ".......p .......p .......p .......p ........ ........ ........ ........",
    "visited": "........ ........ ........ ........ 1......1 1......1 1......1 1......1",
    "visited_last_16": "........ ........ ........ ........ 2......2 2......2 2......2 2......2",
    "visited_last_2": "........ ........ ........ ........ 3......3 3......3 3......3 3......3",
    "visited_twice": "........ ........ ........ ........ ........ ........ p......p p......p",
    "unknown": "kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk kkkkkkkk",
    "remembered": "k......k ........ k......k ........ ........ ........ ........ ........",
}


def draw_icon(canvas: NDArray[np.uint8], name: str) -> None:
    """Draw a kind or a mark on an 8x8 RGB canvas. An unknown name gets a pattern of its own."""
    rows = _ICONS.get(name) or _MARKS.get(name)
    if rows is None:
        _draw_pattern(canvas, name)
        return
    for y, row in enumerate(rows.split()):
        for x, colour in enumerate(row):
            if colour != _CLEAR:
                canvas[y, x] = _PALETTE[colour]


def _draw_pattern(canvas: NDArray[np.uint8], name: str) -> None:
    digest = np.frombuffer(hashlib.sha256(name.encode()).digest(), np.uint8)
    half = digest[:18].reshape(6, 3) >= 96
    canvas[1:7, 1:7][np.hstack([half, half[:, ::-1]])] = digest[-3:] // 2 + 128
