"""The user's settings for the window, and the keys and menu items that change them."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

from ninja_env.app.dialogs import Choice
from ninja_env.ui import Input, KeyHint, KeyPressed, Look, MenuItem, Scrolled

KEYS = (KeyHint("+ -", "zoom"), KeyHint("M", "minimap"), KeyHint("O", "agent's view"))

_ZOOMS = range(-3, 4)
_ZOOM_KEYS = {"+": 1, "=": 1, "[+]": 1, "-": -1, "[-]": -1}
_SWITCHES = {
    "animation": ("Animation", "Gliding, flashes and bursts. It never slows the game."),
    "damage_text": ("Damage text", "Numbers that float up from each blow."),
    "minimap": ("Minimap", "The small map and the compass."),
}


class Preferences:
    """The window's settings, which last until it closes.

    Attributes:
        shows_agent_view: Whether the agent's observation is shown.
    """

    def __init__(self) -> None:
        self.look = Look()
        self.shows_agent_view = False

    def handle(self, happening: Input) -> bool:
        """Change a setting if the input asks for that, and return whether it did."""
        match happening:
            case KeyPressed(key) if key in _ZOOM_KEYS:
                self._zoom(_ZOOM_KEYS[key])
            case Scrolled(notches):
                self._zoom(1 if notches > 0 else -1)
            case KeyPressed("m"):
                self._flip("minimap")
            case KeyPressed("o"):
                self._flip_agent_view()
            case _:
                return False
        return True

    def choices(self) -> list[Choice]:
        """A menu item for each setting."""
        zoom = MenuItem(
            "Zoom", f"{self.look.zoom:+}" if self.look.zoom else "auto", "Left and right change it."
        )
        agent_view = MenuItem(
            "Agent's view",
            _on_or_off(self.shows_agent_view),
            "What an agent is given at each step.",
        )
        switches = [
            _switch(
                MenuItem(label, _on_or_off(getattr(self.look, name)), note),
                partial(self._flip, name),
            )
            for name, (label, note) in _SWITCHES.items()
        ]
        return [
            Choice(zoom, self._next_zoom, self._zoom, closes=False),
            *switches,
            _switch(agent_view, self._flip_agent_view),
        ]

    def _zoom(self, nearer: int) -> None:
        if self.look.zoom + nearer in _ZOOMS:
            self.look = replace(self.look, zoom=self.look.zoom + nearer)

    def _next_zoom(self) -> None:
        self._zoom(1 if self.look.zoom < _ZOOMS[-1] else 1 - len(_ZOOMS))

    def _flip(self, name: str) -> None:
        change: dict[str, Any] = {name: not getattr(self.look, name)}
        self.look = replace(self.look, **change)

    def _flip_agent_view(self) -> None:
        self.shows_agent_view = not self.shows_agent_view


def _switch(item: MenuItem, flip: Any) -> Choice:
    return Choice(item, flip, lambda _way: flip(), closes=False)


def _on_or_off(setting: bool) -> str:
    return "on" if setting else "off"
