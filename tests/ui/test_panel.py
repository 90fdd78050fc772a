import pygame
import pytest

from maps import DrawnGame
from ninja_env.ui import DisplayPanel, Menu, MenuItem, Overlay
from ninja_env.ui.data.inputs import (
    Clicked,
    FocusChanged,
    KeyPressed,
    KeyReleased,
    Pointed,
    Row,
    Scrolled,
)


@pytest.fixture
def open_panel():
    panels = []

    def open_one():
        panel = DisplayPanel()
        panels.append(panel)
        panel.show(DrawnGame("#####\n#@.>#\n#####"))
        for each in panels:
            each.wait(0)
        return panel

    yield open_one
    for panel in panels:
        panel.close()


def post(panel, kind, **fields):
    pygame.event.post(pygame.Event(kind, window=panel._window, **fields))


def test_inputs_are_passed_on_in_order_and_once(open_panel):
    panel = open_panel()
    post(panel, pygame.KEYDOWN, key=pygame.K_UP, mod=0)
    post(panel, pygame.KEYUP, key=pygame.K_UP, mod=0)
    post(panel, pygame.WINDOWFOCUSLOST)
    assert panel.wait(5) == [KeyPressed("up"), KeyReleased("up"), FocusChanged(False)]
    assert panel.wait(0) == []


def test_each_window_gets_its_own_inputs(open_panel):
    first, second = open_panel(), open_panel()
    post(second, pygame.KEYDOWN, key=pygame.K_p, mod=0)
    assert first.wait(0) == []
    assert second.wait(0) == [KeyPressed("p")]


@pytest.mark.parametrize(
    ("kind", "fields"),
    [(pygame.WINDOWCLOSE, {}), (pygame.KEYDOWN, {"key": pygame.K_c, "mod": pygame.KMOD_LCTRL})],
)
def test_the_user_closes_only_one_window(open_panel, kind, fields):
    first, second = open_panel(), open_panel()
    post(first, kind, **fields)
    first.wait(5)
    assert (first.closed, second.closed) == (True, False)


def test_the_window_comes_back_after_another_library_quits_pygame(open_panel):
    panel = open_panel()
    pygame.quit()
    panel.wait(0)
    post(panel, pygame.KEYDOWN, key=pygame.K_r, mod=0)
    assert KeyPressed("r") in panel.wait(5)


@pytest.mark.parametrize(
    "calls",
    [[pygame.display.quit], [pygame.display.quit, pygame.quit, pygame.display.init]],
    ids=["display only", "and started again"],
)
def test_several_windows_come_back_and_stay_apart(open_panel, calls):
    panels = [open_panel() for _ in range(3)]
    for call in calls:
        call()
    for panel in panels:
        panel.show(DrawnGame("@>"))
    assert len({panel._window.id for panel in panels} - {0}) == 3


def test_the_mouse_names_the_cell_that_it_clicks(open_panel):
    panel = open_panel()
    pixel = panel._screen.camera.square(2, 1).center
    post(panel, pygame.MOUSEBUTTONDOWN, pos=pixel, button=pygame.BUTTON_LEFT)
    post(panel, pygame.MOUSEBUTTONDOWN, pos=(0, 0), button=pygame.BUTTON_LEFT)
    post(panel, pygame.MOUSEWHEEL, y=-1)
    assert panel.wait(5) == [Clicked((2, 1)), Scrolled(-1)]


def test_a_tooltip_follows_the_mouse_until_a_key_is_pressed(open_panel):
    panel = open_panel()

    def picture():
        panel.wait(0), panel.wait(0)
        return pygame.image.tobytes(panel._window.get_surface(), "RGB")

    plain = picture()
    post(panel, pygame.MOUSEMOTION, pos=panel._screen.camera.square(1, 1).center, rel=(1, 0))
    assert picture() != plain
    post(panel, pygame.KEYDOWN, key=pygame.K_x, mod=0)
    assert picture() == plain


def test_a_key_is_passed_on_before_the_next_frame_of_an_animation(open_panel, monkeypatch):
    panel = open_panel()
    panel._game.press("R")
    panel.show(panel._game)
    panel._next_frame_at = 0
    monkeypatch.setattr(panel, "_paint", lambda: pytest.fail("The key had to wait."))
    post(panel, pygame.KEYDOWN, key=pygame.K_UP, mod=0)
    assert panel.wait(5) == [KeyPressed("up")]


def test_only_a_pointer_that_moves_chooses_a_row(open_panel):
    panel = open_panel()
    panel.set_overlay(Overlay(menu=Menu("", (MenuItem("a"), MenuItem("b")))))
    panel.wait(0)
    pixel = next(spot.area.center for spot in panel._screen._spots if spot.target == Row(1))
    post(panel, pygame.MOUSEMOTION, pos=pixel, rel=(0, 0))
    assert panel.wait(0) == []
    post(panel, pygame.MOUSEMOTION, pos=pixel, rel=(0, 1))
    assert panel.wait(0) == [Pointed(Row(1))]
