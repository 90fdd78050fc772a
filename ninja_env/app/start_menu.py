"""The menu of all the games."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path

from ninja_env.app.dialogs import MenuDialog, SeedDialog, question
from ninja_env.app.driver import QUIT
from ninja_env.app.schemes import as_meant
from ninja_env.app.session import Critic, best_results_dialog, open_game
from ninja_env.app.stack import App, Bookmark, Scene
from ninja_env.engine import DungeonElement, Enemy
from ninja_env.envs import DEFAULT_ID, PRESETS, NinjaEnv, Preset
from ninja_env.replays import BestResults, Recorder, usual_save
from ninja_env.ui import Input, KeyHint, KeyPressed, Menu, MenuItem, Overlay

_KEYS = (KeyHint("Enter", "play"), KeyHint("S", "seed"), KeyHint("B", "best"), QUIT)
_PREVIEW_SEED = 1


def open_menu(app: App, critic: Critic, record: Path | None = None) -> None:
    """Open the start menu, and over it the game that a restarted server goes on with."""
    if record is not None:
        Recorder(record, DEFAULT_ID, {})  # A bad path is refused before any game.
    app.open(menu := StartMenu(app, critic, record))
    if app.resumed is not None:
        menu.play(mark=app.resumed)


class StartMenu(Scene):
    """Lists the games over a level of the selected one."""

    def __init__(self, app: App, critic: Critic, record: Path | None) -> None:
        super().__init__(app)
        self._critic, self._record = critic, record
        self._presets = list(PRESETS.values())
        self._emblems = _emblems(self._presets)
        self._items: list[MenuItem] = []
        last = app.preferences.settings.game
        selected = list(PRESETS).index(last) if last in PRESETS else 0
        cover = partial(Menu, "ninja-env", selected=selected, keys=_KEYS, cover=True)
        self._games = MenuDialog(lambda: cover(self._items))
        self.open(self._games)

    def play(self, seed: int | None = None, mark: Bookmark | None = None) -> None:
        """Open the selected game, or the one of a bookmark."""
        env_id = self._selected.id if mark is None else mark.env_id
        self.app.preferences.change(game=env_id)
        open_game(self.app, env_id, {}, seed, critic=self._critic, record=self._record, mark=mark)

    def resume(self) -> None:
        self._items = [*map(self._item, self._presets, self._emblems)]
        self._show_selected()

    def handle(self, happening: Input) -> None:
        app, before = self.app, self._selected
        shortcut = as_meant(happening, {}) if self.dialogs == [self._games] else None
        if shortcut == KeyPressed("b"):
            best = BestResults(before.id, app.visitor.folder)
            self.open(best_results_dialog(best, lambda clip: clip.watch(app)))
        elif shortcut == KeyPressed("s") and self._has_save(before):
            ask_for_seed = partial(self.open, SeedDialog(self.play))
            self.open(question("New game?", "Your saved game is not over yet.", ask_for_seed))
        elif shortcut == KeyPressed("s"):
            self.open(SeedDialog(self.play))
        else:
            super().handle(happening)
        self.leaving = self._games.closed
        if self._selected is not before and app.scenes[-1] is self:
            self._show_selected()

    def _own_overlay(self) -> Overlay:
        return Overlay(bare=True)

    @property
    def _selected(self) -> Preset:
        return self._presets[self._games.selected]

    def _show_selected(self) -> None:
        self.app.panel.show(_preview(self._selected.id).game, self._selected.title)

    def _has_save(self, preset: Preset) -> bool:
        return usual_save(preset.id, self.app.visitor.folder).is_file()

    def _item(self, preset: Preset, emblem: DungeonElement) -> MenuItem:
        pace = "turns" if _preview(preset.id).game.tick_ms is None else "real time"
        pace = "continue" if self._has_save(preset) else pace
        return MenuItem(preset.name, pace, preset.summary, emblem, self.play, closes=False)


def _emblems(presets: list[Preset]) -> list[DungeonElement]:
    """Return each game's menu icon: its player, or else the first piece that no earlier one has."""
    emblems: list[DungeonElement] = []
    for preset in presets:
        player = type(_preview(preset.id).dungeon.player)
        enemies = [kind for kind in preset.game.pieces if issubclass(kind, Enemy)]
        taken = [emblem.sprite for emblem in emblems]
        unused = (x for x in (player, *enemies, *preset.game.pieces) if x.sprite not in taken)
        emblems.append(next(unused, player)())
    return emblems


@cache
def _preview(env_id: str) -> NinjaEnv:
    env = NinjaEnv(env_id)
    env.reset(seed=_PREVIEW_SEED)
    return env
