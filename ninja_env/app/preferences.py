"""The user's settings for the window, and the keys and menu items that change them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from ninja_env.engine import SettingError, whole_number
from ninja_env.files import write_bytes
from ninja_env.replays import data_folder, print_message, read_record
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
                stored = read_record(self._path, Settings, _VERSION, _MAX_FILE_BYTES)
                whole_number("zoom", stored.zoom, _ZOOMS[0], _ZOOMS[-1])
                self.settings = stored
        except (SettingError, OSError) as error:
            self._give_up(f"mend or delete {self._path}", error)

    def change(self, **changes: Any) -> None:
        """Change some of the `Settings`, and remember them."""
        self.settings = replace(self.settings, **changes)
        if self._remembers:
            try:
                write_bytes(self._path, msgspec.json.format(msgspec.json.encode(self.settings)))
            except OSError as error:
                self._give_up(f"make {self._path} writable", error)

    def handle(self, happening: Input) -> None:
        """Change a setting if the input asks for that."""
        match happening:
            case KeyPressed(key) if key in _ZOOM_KEYS:
                self._zoom(_ZOOM_KEYS[key])
            case Scrolled(notches):
                self._zoom(1 if notches > 0 else -1)
            case KeyPressed(key) if key in _SWITCH_KEYS:
                self._flip(_SWITCH_KEYS[key])

    def items(self) -> list[MenuItem]:
        """A menu item for each setting."""
        zoom = self.settings.zoom
        value, note = f"{zoom:+}" if zoom else "auto", "Left and right change it."
        cycle = partial(self._zoom, 1 if zoom < _ZOOMS[-1] else 1 - len(_ZOOMS))
        items = [MenuItem("Zoom", value, note, choose=cycle, closes=False, adjust=self._zoom)]
        for name, (label, note) in _SWITCHES.items():
            value, flip = "on" if getattr(self.settings, name) else "off", partial(self._flip, name)
            items.append(MenuItem(label, value, note, choose=flip, closes=False, adjust=flip))
        return items

    def _zoom(self, nearer: int) -> None:
        if self.settings.zoom + nearer in _ZOOMS:
            self.change(zoom=self.settings.zoom + nearer)

    def _flip(self, name: str, _way: int = 0) -> None:
        self.change(**{name: not getattr(self.settings, name)})

    def _give_up(self, remedy: str, error: Exception) -> None:
        self._remembers = False
        print_message(f"Your settings are not remembered until you {remedy}. {error}")
