"""The table of best results, as a menu whose rows play their replays."""

from __future__ import annotations

from collections.abc import Callable

from ninja_env.app.dialogs import Choice, MenuDialog
from ninja_env.app.viewer import BACK, Clip
from ninja_env.replays import BestResults, Run, headline
from ninja_env.replays.films import ReplayController, ending_banner
from ninja_env.ui import KeyHint, Menu, MenuItem

BEST = KeyHint("B", "best results")

_KEYS = (KeyHint("↑↓", "select"), KeyHint("Enter", "watch"), BACK)
_EMPTY = "There is nothing here yet. Games count if they are played with the default settings."


def best_results_dialog(
    best: BestResults, show: Callable[[Clip], object], place: int | None = None
) -> MenuDialog:
    """Return the table, with ``place`` selected. ``show`` is called with a chosen run."""
    choices = [_choice(number, run, show) for number, run in enumerate(best.runs(), 1)]
    text, keys = ("", _KEYS) if choices else (_EMPTY, (BACK,))
    menu = Menu(f"Best of {best.preset.name}", (), (place or 1) - 1, text, keys)
    return MenuDialog(menu, lambda: choices, ["b"])


def _choice(place: int, run: Run, show: Callable[[Clip], object]) -> Choice:
    replay, setup = run.replay, run.replay.setup
    note = f"{ending_banner(run.game).text} Seed {replay.seed} ({setup.split})."
    item = MenuItem(f"{place}. {headline(run.game).capitalize()}", run.date, note)
    controller = lambda _env: ReplayController(f"Number {place}", replay.actions)  # noqa: E731
    clip = Clip(setup.env_id, setup.keywords, replay.seed, controller)
    return Choice(item, lambda: show(clip), closes=False)
