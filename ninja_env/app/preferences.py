"""The user's settings for the window, and the keys and menu items that change them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ninja_env.app.dialogs import Choice
from ninja_env.engine import SettingError, whole_number
from ninja_env.files import decode_text, read_limited, require_version, write_bytes
from ninja_env.replays import data_folder, print_message
from ninja_env.ui import Input, KeyHint, KeyPressed, Look, MenuItem, Scrolled

SETTING_KEYS = (
    KeyHint("+ -", "zoom"),
    KeyHint("M", "minimap"),
    KeyHint("O", "agent's view"),
    KeyHint("V", "sound on, off"),
)

_VERSION = 1
_MAX_FILE_BYTES = 100_000
_ZOOMS = range(-3, 4)
_ZOOM_KEYS = {"+": 1, "=": 1, "[+]": 1, "-": -1, "[-]": -1}
_SWITCH_KEYS = {"m": "minimap", "o": "agent_view", "v": "sound"}
_SWITCHES = {
    "animation": ("Animation", "Gliding, flashes and bursts. It never slows the game."),
    "damage_text": ("Damage text", "Numbers that float up from each hit."),
    "minimap": ("Minimap", "The small map and the compass."),
    "sound": ("Sound", "Short effects for what happens. V switches them too."),
    "agent_view": ("Agent's view", "What an agent is given at each step."),
}


@dataclass(frozen=True, kw_only=True)
class Settings(Look):
    """What the file of settings holds.

    Attributes:
        game: The id that was last chosen in the start menu.
    """

    version: int
    sound: bool = True
    agent_view: bool = False
    game: str = ""


class Preferences:
    """The user's settings, which are written to a file at each change.

    A file that cannot be read or written is reported once and left alone. The settings then last
    until the window closes.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self.settings = Settings(version=_VERSION)
        self._path = (folder or data_folder()) / "settings.json"
        self._remembers = True
        try:
            if self._path.exists():
                self.settings = self._read()
        except (SettingError, OSError, msgspec.DecodeError, RecursionError) as error:
            self._give_up(f"mend or delete {self._path}", error)

    def change(self, **changes: Any) -> None:
        """Change some of the `Settings`, and remember them."""
        self.settings = replace(self.settings, **changes)
        if self._remembers:
            try:
                write_bytes(self._path, msgspec.json.format(msgspec.json.encode(self.settings)))
            except OSError as error:
                self._give_up(f"make {self._path} writable", error)

    def handle(self, happening: Input) -> bool:
        """Change a setting if the input asks for that, and return whether it did."""
        match happening:
            case KeyPressed(key) if key in _ZOOM_KEYS:
                self._zoom(_ZOOM_KEYS[key])
            case Scrolled(notches):
                self._zoom(1 if notches > 0 else -1)
            case KeyPressed(key) if key in _SWITCH_KEYS:
                self._flip(_SWITCH_KEYS[key])
            case _:
                return False
        return True

    def choices(self) -> list[Choice]:
        """A menu item for each setting."""
        zoom = self.settings.zoom
        item = MenuItem("Zoom", f"{zoom:+}" if zoom else "auto", "Left and right change it.")
        return [
            Choice(item, self._next_zoom, self._zoom, closes=False),
            *map(self._switch, _SWITCHES),
        ]

    def _switch(self, name: str) -> Choice:
        label, note = _SWITCHES[name]
        item = MenuItem(label, "on" if getattr(self.settings, name) else "off", note)
        return Choice(item, partial(self._flip, name), lambda _way: self._flip(name), closes=False)

    def _zoom(self, nearer: int) -> None:
        if self.settings.zoom + nearer in _ZOOMS:
            self.change(zoom=self.settings.zoom + nearer)

    def _next_zoom(self) -> None:
        self._zoom(1 if self.settings.zoom < _ZOOMS[-1] else 1 - len(_ZOOMS))

    def _flip(self, name: str) -> None:
        self.change(**{name: not getattr(self.settings, name)})

    def _read(self) -> Settings:
        text = decode_text(read_limited(self._path, _MAX_FILE_BYTES, "settings"), self._path)
        settings = msgspec.json.decode(text, type=Settings)
        require_version(settings.version, _VERSION, self._path)
        whole_number("zoom", settings.zoom, _ZOOMS[0], _ZOOMS[-1])
        return settings

    def _give_up(self, remedy: str, error: Exception) -> None:
        self._remembers = False
        print_message(f"Your settings are not remembered until you {remedy}. {error}")
