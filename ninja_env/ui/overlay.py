"""What a caller asks the window to show besides the game, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple


class Tone(Enum):
    """Whether a message is good or bad news. It adds a colour to what the words already say."""

    NEUTRAL = auto()
    GOOD = auto()
    BAD = auto()


class KeyHint(NamedTuple):
    """A key, as it is labelled, and what it does."""

    key: str
    effect: str


@dataclass(frozen=True)
class Banner:
    """A message over the dimmed map, with the keys that answer it."""

    title: str
    text: str = ""
    tone: Tone = Tone.NEUTRAL
    keys: tuple[KeyHint, ...] = ()


@dataclass(frozen=True)
class Playback:
    """Whose episode is being watched, how fast, and how far along it is if its length is known."""

    name: str
    pace: str
    step: int
    length: int | None


@dataclass(frozen=True)
class Opinion:
    """What an agent makes of the moment shown: a probability for each action, and a value.

    Attributes:
        chosen: The index of the action that it takes next. It and ``value`` are ``None`` when the
            episode has ended.
    """

    actions: tuple[str, ...]
    probabilities: tuple[float, ...]
    chosen: int | None
    value: float | None

    def blank(self) -> Opinion:
        """The same rows with nothing in them."""
        return Opinion(self.actions, (0.0,) * len(self.actions), None, None)


@dataclass(frozen=True)
class Overlay:
    """What the sidebar adds to the game's own figures, and the banner if there is one."""

    keys: tuple[KeyHint, ...] = ()
    banner: Banner | None = None
    playback: Playback | None = None
    opinion: Opinion | None = None
