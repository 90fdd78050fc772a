"""Choosing a game, playing it, and choosing again, all in one window."""

from __future__ import annotations

from dataclasses import replace
from functools import cache
from pathlib import Path

from ninja_env.app.dialogs import Choice, MenuDialog
from ninja_env.app.driver import QUIT
from ninja_env.app.launching import launch
from ninja_env.app.preferences import Preferences
from ninja_env.engine import DungeonElement, Enemy
from ninja_env.envs import DEFAULT_ID, PRESETS, NinjaEnv, Preset
from ninja_env.replays import Recorder, usual_save
from ninja_env.ui import DisplayPanel, KeyHint, Menu, MenuItem, Overlay

_COVER = Menu(
    "ninja-env", (), keys=(KeyHint("↑↓", "select"), KeyHint("Enter", "play"), QUIT), cover=True
)
_PREVIEW_SEED = 1


def play_from_menu(record: Path | None = None) -> None:
    """Alternate between the start menu and the chosen game until the window closes."""
    if record is not None:
        Recorder(record, DEFAULT_ID, {})  # A bad path is refused before the window opens.
    panel, preferences, presets = DisplayPanel(), Preferences(), list(PRESETS.values())
    panel.paints_at_once = False
    chosen: int | None = 0
    try:
        while (chosen := _choose(panel, presets, chosen or 0)) is not None:
            launch(presets[chosen].id, {}, record=record, menu=(panel, preferences))
    finally:
        panel.close()


def _choose(panel: DisplayPanel, presets: list[Preset], selected: int) -> int | None:
    """Show the menu over a level of the selected game. ``None`` means that the user quit."""
    chosen: list[bool] = []
    choices = [
        Choice(_item(preset, emblem), lambda: chosen.append(True))
        for preset, emblem in zip(presets, _emblems(presets), strict=True)
    ]
    dialog = MenuDialog(replace(_COVER, selected=selected), lambda: choices)
    while not (dialog.closed or panel.closed):
        panel.set_overlay(dialog.over(Overlay()))
        panel.show(_preview(presets[dialog.selected].id).game)
        for happening in panel.wait():
            if not dialog.closed:
                dialog.handle(happening)
    return dialog.selected if chosen else None


def _item(preset: Preset, emblem: DungeonElement) -> MenuItem:
    game = _preview(preset.id).game
    pace = "turns" if game.tick_ms is None else "real time"
    if usual_save(preset.id).is_file():
        pace = "continue"
    return MenuItem(preset.name, pace, preset.summary, emblem)


def _emblems(presets: list[Preset]) -> list[DungeonElement]:
    """Return each game's menu icon: its player, or else the first piece that no earlier one has."""
    emblems: list[DungeonElement] = []
    for preset in presets:
        player = type(_preview(preset.id).dungeon.player)
        enemies = [kind for kind in preset.game.pieces if issubclass(kind, Enemy)]
        taken = [emblem.sprite for emblem in emblems]
        unused = [
            kind for kind in (player, *enemies, *preset.game.pieces) if kind.sprite not in taken
        ]
        emblems.append((unused[0] if unused else player)())
    return emblems


@cache
def _preview(env_id: str) -> NinjaEnv:
    env = NinjaEnv(env_id)
    env.reset(seed=_PREVIEW_SEED)
    return env
