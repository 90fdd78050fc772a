"""The colours of the panes."""

from __future__ import annotations

from enum import Enum
from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

BACKDROP = (14, 13, 24)
PANE = (26, 26, 44)
BORDER = (58, 62, 94)
TEXT = (232, 230, 226)
MUTED = (150, 156, 186)
ACCENT = (252, 208, 84)
HEALTH = (226, 62, 66)
HEALTH_SHINE = (255, 140, 120)
HEALTH_LOST = (62, 36, 52)

GOOD = (150, 220, 112)
BAD = (255, 128, 116)
WARNING = (200, 32, 44)
HIGHLIGHT = (52, 56, 96)
DIMMED = (150, 146, 170)


class Tone(Enum):
    """Whether a message is good or bad news. It adds a colour to what the words already say."""

    NEUTRAL = TEXT
    GOOD = GOOD
    BAD = BAD
    WARNING = WARNING
