"""The sprites as surfaces. They are shared, so copy one before drawing on it."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from functools import cache, lru_cache

import pygame

from ninja_env.built_in import BUILT_IN_PIECES
from ninja_env.engine import DungeonElement, FloorTile, SettingError, WallTile, brief, known_names
from ninja_env.ui.art import font
from ninja_env.ui.art.sheets import CLEAR, paint, read_sheet
from ninja_env.ui.art.theme import Colour

TILE = 16
"""The side of a sprite, in pixels."""

INK = (20, 16, 32)

_PALETTE = {
    "k": INK,
    # cloth and skin
    "n": (40, 48, 112),
    "b": (60, 84, 180),
    "B": (112, 144, 232),
    "r": (150, 36, 56),
    "R": (226, 62, 66),
    "q": (255, 140, 120),
    "t": (248, 204, 160),
    "T": (208, 146, 108),
    "g": (138, 204, 96),
    "G": (80, 150, 80),
    "h": (48, 98, 72),
    # metal, wood and fur
    "w": (252, 250, 238),
    "s": (188, 200, 216),
    "S": (124, 138, 166),
    "z": (70, 74, 100),
    "y": (252, 208, 84),
    "Y": (208, 144, 48),
    "o": (238, 140, 56),
    "O": (156, 84, 46),
    "u": (70, 44, 48),
    "c": (140, 228, 236),
    "C": (56, 150, 200),
    "v": (196, 148, 244),
    "p": (138, 84, 204),
    "P": (84, 52, 140),
    # flagstones and their moss
    "1": (112, 100, 94),
    "2": (130, 118, 106),
    "3": (137, 125, 112),
    "4": (146, 134, 118),
    "5": (102, 116, 84),
    "6": (120, 138, 90),
    # walls
    "a": (36, 39, 62),
    "A": (44, 48, 74),
    "d": (38, 38, 60),
    "e": (68, 72, 104),
    "f": (86, 92, 126),
}
_SIGN_COLOURS = [_PALETTE[letter] for letter in "ycqgBow"]
# The light and the dark shade that each colour gives to a picture's yellows.
_DYES = {
    "red": "Rr",
    "blue": "bn",
    "green": "gG",
    "yellow": "yY",
    "purple": "pP",
    "cyan": "cC",
    "orange": "oO",
    "white": "wS",
}
_AROUND = ((-1, 0), (1, 0), (0, -1), (0, 1))
_SHADOW = (*INK, 90)
_SHADOW_AREA = pygame.Rect(2, 12, 12, 4)
_SHEET = read_sheet("sprites.txt")
_SHEET |= {
    name.replace(" ", "_"): tuple(kind.sprite.split())
    for name, kind in BUILT_IN_PIECES.items()
    if len(kind.sprite.split()) == TILE
}


def variants(name: str) -> list[str]:
    """A sprite and its alternatives, which the sheet calls ``name.2`` and so on."""
    return [other for other in _SHEET if other.partition(".")[0] == name]


@cache
def sprite(name: str) -> pygame.Surface:
    """Return the plain picture for a sprite's name, or for the rows that a piece draws."""
    return paint(_rows(name), _PALETTE)


@cache
def mark(name: str) -> pygame.Surface:
    """Return a small picture with an outline, so that it shows on any background."""
    return outlined(sprite(name))


@cache
def figure(name: str) -> pygame.Surface:
    """Return a sprite with an outline and a shadow, so that it stands on the floor."""
    return _standing(sprite(name))


def has_sprite(kind: type[DungeonElement]) -> bool:
    """Whether a class of piece draws its own sprite, or names a built-in one of full size."""
    owner = next(base for base in kind.__mro__ if "sprite" in vars(base))
    if owner in (WallTile, FloorTile) and owner is not kind:
        return False  # The inherited sprite would make it look like a plain tile.
    rows = _rows(kind.sprite)
    if len(kind.sprite.split()) > TILE // 2:
        _check_drawing(kind.__name__, rows)
    return len(rows) == TILE


def check_sprite(kind: type[DungeonElement]) -> None:
    """Raise an error if a class's sprite is badly drawn or names no known picture."""
    if not has_sprite(kind) and kind.sprite not in ("", WallTile.sprite, FloorTile.sprite):
        names = [name for name, rows in _SHEET.items() if len(rows) == TILE and "." not in name]
        known_names(f"{kind.__name__}.sprite", [kind.sprite], sorted(names))


def portrait(kind: type[DungeonElement]) -> pygame.Surface:
    """Return the picture of a class of piece: its sprite, or its sign if it has none."""
    if not has_sprite(kind):
        return _token(kind.sign, kind.name)
    return sprite(kind.sprite) if kind.lies_flat else figure(kind.sprite)


def likeness(element: DungeonElement) -> pygame.Surface:
    """Return the picture of one piece: its class's portrait, with a glow if it is enchanted."""
    look = portrait(type(element))
    return _glowing(look) if element.glows() else look


@cache
def _glowing(look: pygame.Surface) -> pygame.Surface:
    whole = outlined(look, _PALETTE["v"], 200)
    # Sparkles show the enchantment to players who cannot tell the glow's colour.
    for x, y in ((2, 2), (TILE - 3, TILE - 4)):
        whole.fill(_PALETTE["w"], (x - 1, y, 3, 1))
        whole.fill(_PALETTE["w"], (x, y - 1, 1, 3))
    return whole


def dyed(picture: pygame.Surface, marks: Iterable[str]) -> pygame.Surface:
    """Return a picture whose yellows have the colour that one of these marks is named after."""
    return next((_dyed(picture, _DYES[name]) for name in marks if name in _DYES), picture)


@lru_cache(maxsize=256)
def _dyed(picture: pygame.Surface, shades: str) -> pygame.Surface:
    twin = picture.copy()
    with pygame.PixelArray(twin) as pixels:
        for old, new in zip(_DYES["yellow"], shades, strict=True):
            pixels.replace(_PALETTE[old], _PALETTE[new])
    return twin


def colour_for(name: str) -> Colour:
    """The colour of this name, or else a bright one that depends only on the name."""
    if name in _DYES:
        return _PALETTE[_DYES[name][0]]
    return _SIGN_COLOURS[zlib.crc32(name.encode()) % len(_SIGN_COLOURS)]


def has_icon(name: str) -> bool:
    """Whether the sheet has a picture of this name."""
    return name in _SHEET


@lru_cache(maxsize=2048)
def enlarged(picture: pygame.Surface, factor: float) -> pygame.Surface:
    """Return a picture scaled up by ``factor``. The result is cached, so do not draw on it."""
    return pygame.transform.scale_by(picture, factor)


def outlined(picture: pygame.Surface, colour: Colour = INK, alpha: int = 127) -> pygame.Surface:
    """Outline what is more opaque than ``alpha``. The picture needs a transparent margin."""
    mask = pygame.mask.from_surface(picture, alpha)
    silhouette = mask.to_surface(setcolor=colour, unsetcolor=(0, 0, 0, 0))
    whole = pygame.Surface(picture.size, pygame.SRCALPHA)
    whole.fblits([(silhouette, offset) for offset in _AROUND])
    whole.blit(picture)
    return whole


@lru_cache(maxsize=256)
def lettering(text: str, colour: Colour) -> pygame.Surface:
    """Return a line of text with an outline, so that it shows on any background."""
    line = font.render(text, colour)
    padded = pygame.Surface((line.width + 2, line.height + 2), pygame.SRCALPHA)
    padded.blit(line, (1, 1))
    return outlined(padded)


@cache
def _rows(name: str) -> tuple[str, ...]:
    return _SHEET.get(name) or tuple(name.split())


@cache
def _check_drawing(owner: str, rows: tuple[str, ...]) -> None:
    letters = CLEAR + "".join(_PALETTE)
    for number, row in enumerate(rows, 1):
        if len(rows) != TILE or len(row) != TILE or row.strip(letters):
            raise SettingError(
                f"{owner}.sprite has {len(rows)} rows, and row {number} is {brief(row)}: "
                f"draw {TILE} rows of {TILE} of these letters: {letters}"
            )


@lru_cache(maxsize=256)
def _token(sign: str, name: str) -> pygame.Surface:
    """Return a token that shows a piece's sign, in a colour chosen from the piece's name."""
    picture = pygame.Surface((TILE, TILE), pygame.SRCALPHA)
    token = pygame.draw.rect(picture, colour_for(name), (2, 2, 11, 12), border_radius=2)
    letter = font.render(sign, INK)
    picture.blit(letter, (token.centerx - letter.width // 2, token.top + 2))
    return _standing(picture)


def _standing(picture: pygame.Surface) -> pygame.Surface:
    whole = pygame.Surface(picture.size, pygame.SRCALPHA)
    pygame.draw.ellipse(whole, _SHADOW, _SHADOW_AREA)
    whole.blit(outlined(picture))
    return whole
