import pytest

from ninja_env.ui.art import font


@pytest.fixture
def written(monkeypatch):
    """Every text that is drawn from now on."""
    texts, render = [], font.render
    monkeypatch.setattr(font, "render", lambda text, ink: texts.append(text) or render(text, ink))
    return texts
