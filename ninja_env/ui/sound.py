"""Sound effects for a game's events. Each is a few notes, made here from plain waves."""

from __future__ import annotations

import io
import os
import sys
import wave
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygame
from numpy.typing import NDArray

from ninja_env.engine import Game, events
from ninja_env.ui.data.sight import Sight

_RATE = 44_100
_VOLUME = 0.25
_ONSET_S = 0.004  # A note that starts at once clicks.
_MOST_AT_ONCE = 3
_STDERR = 2


class _Note(NamedTuple):
    """A tone in hertz that slides by a factor, with a share of noise."""

    pitch: float
    seconds: float
    slide: float = 1.0
    noise: float = 0.0


def _tune(seconds: float, *semitones: int) -> tuple[_Note, ...]:
    """Notes above middle C, of which the last rings longer."""
    lengths = [seconds] * (len(semitones) - 1) + [3 * seconds]
    return tuple(map(_Note, [261.6 * 2 ** (step / 12) for step in semitones], lengths))


# If too much happens in one step, the earlier entries are heard.
_SOUNDS = {
    "victory": _tune(0.1, 7, 12, 16, 19, 24),
    "defeat": _tune(0.16, 3, 2, 0, -5),
    "level": _tune(0.07, 19, 14, 12, 7),
    "hurt": (_Note(180, 0.16, slide=0.45, noise=0.35),),
    "kill": (_Note(520, 0.05, noise=0.3), _Note(390, 0.14, slide=0.3, noise=0.3)),
    "hit": (_Note(340, 0.07, slide=0.6, noise=0.5),),
    "heal": _tune(0.05, 9, 14, 21),
    "pick up": _tune(0.04, 19, 26),
    "throw": (_Note(1200, 0.09, slide=0.5, noise=0.6),),
    "miss": (_Note(1800, 0.06, slide=1.8, noise=1.0),),
}


@contextmanager
def audio() -> Iterator[None]:
    """Keep the audio device open, if there is one."""
    with ExitStack() as stack:
        if not pygame.mixer.get_init():
            with suppress(pygame.error), _alsa_hushed():
                pygame.mixer.init(_RATE)
                stack.callback(pygame.mixer.quit)
        yield


def sounds_of(game: Game) -> list[str]:
    """Return the names of the last step's sounds. Nothing is heard of what is not shown."""
    if game.over:
        return ["victory" if game.won else "defeat"]
    heard = {_sound_of(event, game) for event in Sight(game).events()}
    return [name for name in _SOUNDS if name in heard][:_MOST_AT_ONCE]


def _sound_of(event: events.Event, game: Game) -> str | None:
    match event:
        case events.Injured() if event.damage > 0:
            return "hurt" if event.target is game.dungeon.player else "hit"
        case events.Injured() | events.Missed():
            return "miss"
        case events.Died():
            return "kill"
        case events.Healed() if event.creature is game.dungeon.player:
            return "heal"
        case events.PickedUp():
            return "pick up"
        case events.Launched():
            return "throw"
        case events.Descended() | events.Announced() | events.Warned():
            return "level"
    return None


@cache
def wave_file(name: str) -> bytes:
    samples = np.concatenate([_samples(note) for note in _SOUNDS[name]])
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, _RATE, len(samples), "NONE", ""))
        file.writeframes((samples * _VOLUME * 2**15).astype(np.int16).tobytes())
    return content.getvalue()


def _samples(note: _Note) -> NDArray[np.float64]:
    progress = np.linspace(0, 1, round(note.seconds * _RATE))
    cycles = np.cumsum(note.pitch * note.slide**progress) / _RATE
    triangle = 4 * np.abs(cycles % 1 - 0.5) - 1
    # Noise that changes a few times in each cycle has a pitch, as on an old sound chip.
    changes = (4 * cycles).astype(int)
    hiss = np.random.default_rng(0).uniform(-1, 1, changes[-1] + 1)[changes]
    loudness = np.minimum(progress * note.seconds / _ONSET_S, 1) * (1 - progress) ** 1.5
    samples: NDArray[np.float64] = loudness * ((1 - note.noise) * triangle + note.noise * hiss)
    return samples


@contextmanager
def _alsa_hushed() -> Iterator[None]:
    """On Linux without a sound card, ALSA would print eight lines of errors from C."""
    with ExitStack() as stack:
        if sys.platform == "linux":
            earlier = os.dup(_STDERR)
            stack.callback(os.close, earlier)
            stack.callback(os.dup2, earlier, _STDERR)
            os.dup2(stack.enter_context(Path(os.devnull).open("wb")).fileno(), _STDERR)
        yield
