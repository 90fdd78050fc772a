import pygame
import pytest

from maps import DrawnGame
from ninja_env.ui import DisplayPanel, FocusChanged, KeyPressed, KeyReleased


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
