"""Sound effects, on SDL's dummy audio driver."""

import io
import wave
from unittest.mock import Mock

import gymnasium as gym
import numpy as np
import pygame
import pytest

from maps import DrawnGame
from ninja_env.cli import main
from ninja_env.ui import sound, window
from ui.typing_ahead import type_ahead

PLAY = ["play", "--set=level=#@/^.>#"]


@pytest.fixture
def heard(monkeypatch):
    names, wave_file = [], sound.wave_file
    monkeypatch.setattr(window, "wave_file", lambda name: names.append(name) or wave_file(name))
    return names


@pytest.mark.parametrize("name", sound._SOUNDS)
def test_a_sound_is_short_audible_and_free_of_clicks(name):
    with wave.open(io.BytesIO(sound.wave_file(name))) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), np.int16) / 2**15
        assert len(samples) < file.getframerate()
    assert 0.1 < np.abs(samples).max() <= 0.25
    assert samples[0] == samples[-1] == 0


def test_events_make_sounds_and_v_mutes_them(heard):
    type_ahead("right right v right right v r y right escape")
    assert main(PLAY) == 0
    assert heard == ["pick up", "hurt", "pick up"]
    assert not pygame.mixer.get_init()


@pytest.mark.parametrize(
    ("level", "miss_chance", "names"),
    [("@h.>", 0, ["kill", "hit"]), ("@h.>", 1, ["miss"]), ("@>", 0, ["victory"]), ("@..>", 0, [])],
)
def test_the_sounds_of_a_step(level, miss_chance, names):
    game = DrawnGame(level, miss_chance=miss_chance)
    game.press("R")
    assert sound.sounds_of(game) == names


def test_no_audio_device_is_no_error(heard, monkeypatch):
    monkeypatch.setattr(pygame.mixer, "init", Mock(side_effect=pygame.error("No such device")))
    type_ahead("right right escape")
    assert (main(PLAY), heard) == (0, [])


def test_human_mode_is_silent_even_with_the_device_open(heard):
    with sound.audio(), gym.make("Ninja/Maze-v0", render_mode="human", level="#@/>#") as env:
        assert pygame.mixer.get_init()
        env.reset(seed=0)
        env.step(3)
    assert heard == []
