"""Keys on other layouts. The codes are those that SDL 2 reported under X11 and setxkbmap."""

import pygame
import pytest

from ninja_env import register_game
from ninja_env.engine import LEFT, STAY, UP
from ninja_env.envs import NinjaEnv
from ninja_env.games.maze import MazeGame
from sessions import open_play


@pytest.fixture
def strike():
    """Tap a key in a new game, by the layout's character and the US name of its place."""
    envs = []

    def strike_one(character, place, env_id="Ninja/Depths-v0", mod=0):
        envs.append(env := NinjaEnv(env_id, render_mode="human"))
        play, panel = open_play(env, 1), env.renderer.panel
        panel.wait(0)
        scancode = getattr(pygame, f"KSCAN_{place}")
        for kind in pygame.KEYDOWN, pygame.KEYUP:
            pygame.event.post(pygame.Event(kind, key=ord(character), scancode=scancode, mod=mod))
        for happening in panel.wait(5):
            play.handle(happening)
        return play

    yield strike_one
    for env in envs:
        env.close()


@pytest.mark.parametrize(
    ("character", "place", "title"),
    [
        ("з", "P", "Paused"),
        ("π", "P", "Paused"),
        ("ш", "I", "Bag: all"),
        ("a", "Q", "Achievements"),  # French
        ("p", "R", "Paused"),  # Dvorak
        ("l", "P", None),  # A Latin letter is never taken for another.
    ],
)
def test_a_command_goes_by_its_letter_or_else_by_its_place(strike, character, place, title):
    menu = strike(character, place).overlay().menu
    assert (menu and menu.title) == title


@pytest.mark.parametrize(
    ("character", "place"),
    [("6", "6"), (")", "MINUS"), ("-", "SLASH"), ("ß", "MINUS")],
    ids=["French, by sign", "French, by place", "German, by sign", "German, by place"],
)
def test_minus_zooms_out(strike, character, place):
    assert strike(character, place).overlay().look.zoom == -1


@pytest.mark.parametrize(
    ("character", "place"),
    [(";", "COMMA"), (":", "PERIOD"), (".", "SLASH"), ("ю", "PERIOD")],
    ids=["French, by sign", "French, by place", "Russian, by sign", "Russian, by place"],
)
def test_the_full_stop_waits(strike, character, place):
    assert strike(character, place)._actions == [STAY]


@pytest.mark.parametrize(
    ("character", "place", "actions"),
    [("z", "W", [UP]), ("ц", "W", [UP]), ("q", "A", [LEFT]), ("w", "Z", [])],
)
def test_letters_that_move_go_by_place(strike, character, place, actions):
    register_game("Test/Wasd-v0", MazeGame, controls={"w": "up", "a": "left"})
    assert strike(character, place, "Test/Wasd-v0")._actions == actions


@pytest.mark.parametrize(
    ("character", "place", "closes"), [("ψ", "C", True), ("c", "I", True), ("j", "C", False)]
)
def test_ctrl_c_closes_the_window(strike, character, place, closes):
    assert strike(character, place, mod=pygame.KMOD_LCTRL).app.panel.closed == closes
