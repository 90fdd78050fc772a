"""Choosing a game, playing it, and choosing again, all in one window."""

from __future__ import annotations

from contextlib import closing
from functools import cache
from pathlib import Path

from ninja_env.app.dialogs import Choice, MenuDialog
from ninja_env.app.driver import QUIT
from ninja_env.app.preferences import Preferences
from ninja_env.app.schemes import as_meant
from ninja_env.app.session import Critic, best_results_dialog, launch
from ninja_env.engine import DungeonElement, Enemy
from ninja_env.envs import DEFAULT_ID, PRESETS, NinjaEnv, Preset
from ninja_env.replays import BestResults, Recorder, usual_save
from ninja_env.ui import DisplayPanel, KeyHint, KeyPressed, Menu, MenuItem, Overlay

_KEYS = (KeyHint("Enter", "play"), KeyHint("B", "best"), QUIT)
_PREVIEW_SEED = 1


def play_from_menu(critic: Critic, record: Path | None = None) -> None:
    """Alternate between the start menu and the chosen game until the window closes."""
    if record is not None:
        Recorder(record, DEFAULT_ID, {})  # A bad path is refused before the window opens.
    with closing(DisplayPanel()) as panel:
        panel.paints_at_once = False
        preferences = Preferences()
        while (chosen := _choose(panel, preferences)) is not None:
            preferences.change(game=chosen)
            launch(chosen, {}, critic=critic, record=record, menu=(panel, preferences))


def _choose(panel: DisplayPanel, preferences: Preferences) -> str | None:
    """Show the menu over a level of the selected game. Return its id, or ``None`` to quit."""
    presets, ids, last = list(PRESETS.values()), list(PRESETS), preferences.settings.game
    chosen: list[bool] = []
    choices = [
        Choice(_item(preset, emblem), lambda: chosen.append(True))
        for preset, emblem in zip(presets, _emblems(presets), strict=True)
    ]
    cover = Menu("ninja-env", (), ids.index(last) if last in ids else 0, keys=_KEYS, cover=True)
    dialog = games = MenuDialog(cover, lambda: choices)
    while not (games.closed or panel.closed):
        panel.set_overlay(dialog.over(Overlay()))
        panel.show(_preview(ids[games.selected]).game, presets[games.selected].title)
        for happening in (as_meant(each, {}) for each in panel.wait()):
            if dialog is games and happening == KeyPressed("b"):
                dialog = best_results_dialog(
                    BestResults(ids[games.selected]), lambda clip: clip.show(panel, preferences)
                )
            elif not games.closed:
                dialog.handle(happening)
                dialog = games if dialog.closed else dialog
    return ids[games.selected] if chosen else None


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
