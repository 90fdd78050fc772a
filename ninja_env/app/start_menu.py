"""The menu of all the games."""

from __future__ import annotations

from functools import cache
from pathlib import Path

from ninja_env.app.dialogs import Choice, Dialog, MenuDialog, QuestionDialog, SeedDialog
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
        self._app = app
        self._critic = critic
        self._record = record
        self._presets = list(PRESETS.values())
        self._emblems = _emblems(self._presets)
        self._choices: list[Choice] = []
        last = app.preferences.settings.game
        selected = list(PRESETS).index(last) if last in PRESETS else 0
        cover = Menu("ninja-env", (), selected, keys=_KEYS, cover=True)
        self._games = MenuDialog(cover, lambda: self._choices)
        self._dialog: Dialog = self._games

    def play(self, seed: int | None = None, mark: Bookmark | None = None) -> None:
        """Open the selected game, or the one of a bookmark."""
        env_id = self._selected.id if mark is None else mark.env_id
        self._app.preferences.change(game=env_id)
        open_game(self._app, env_id, {}, seed, critic=self._critic, record=self._record, mark=mark)

    def resume(self) -> None:
        self._choices = [
            Choice(_item(preset, emblem, self._app.visitor.folder), self.play, closes=False)
            for preset, emblem in zip(self._presets, self._emblems, strict=True)
        ]
        self._show_selected()

    def handle(self, happening: Input) -> Scene:
        happening, app, before = as_meant(happening, {}), self._app, self._selected
        if self._dialog is self._games and happening == KeyPressed("b"):
            best = BestResults(before.id, app.visitor.folder)
            self._dialog = best_results_dialog(best, lambda clip: clip.open(app))
        elif self._dialog is self._games and happening == KeyPressed("s"):
            self._ask_for_seed()
            if usual_save(before.id, app.visitor.folder).is_file():
                text = "Your saved game is not over yet."
                self._dialog = QuestionDialog("New game?", text, self._ask_for_seed)
        else:
            self._dialog.handle(happening)
            self._dialog = self._games if self._dialog.closed else self._dialog
        self.leaving = self._games.closed
        if self._selected is not before and app.scenes[-1] is self:
            self._show_selected()
        return self

    def overlay(self) -> Overlay:
        return self._dialog.over(Overlay(bare=True))

    def buttons(self) -> tuple[KeyHint, ...]:
        return self._dialog.buttons

    @property
    def _selected(self) -> Preset:
        return self._presets[self._games.selected]

    def _ask_for_seed(self) -> None:
        self._dialog = SeedDialog(self.play)

    def _show_selected(self) -> None:
        self._app.panel.show(_preview(self._selected.id).game, self._selected.title)


def _item(preset: Preset, emblem: DungeonElement, folder: Path) -> MenuItem:
    game = _preview(preset.id).game
    pace = "turns" if game.tick_ms is None else "real time"
    if usual_save(preset.id, folder).is_file():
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
