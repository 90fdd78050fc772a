"""Starting a person's game: a new one, or one that was saved."""

from __future__ import annotations

import signal
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.preferences import Preferences
from ninja_env.engine import SettingError
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, NinjaEnv, find_preset
from ninja_env.files import is_same_file
from ninja_env.replays import Recorder, SaveFile, Setup, read_save, usual_save
from ninja_env.signals import handle_signals
from ninja_env.ui import DisplayPanel


def launch(
    env_id: str,
    keywords: Mapping[str, Any],
    seed: int | None = None,
    *,
    record: Path | None = None,
    save: Path | None = None,
    menu: tuple[DisplayPanel, Preferences] | None = None,
) -> None:
    """Let a person play until they quit.

    A saved game is continued, unless a seed or different settings are given. If the game was chosen
    in the start menu, ``menu`` holds that menu's window and preferences.
    """
    preset = find_preset(env_id)
    if save is None and preset.game.long_game:
        save = usual_save(preset.id)
    if save and record and is_same_file(save, record):
        raise SettingError(f"The save and --record are both {save}: give each its own file.")
    saved = read_save(save, env_id) if save and seed is None else None
    if saved is not None and keywords:
        # A save lacks the keywords that came after it was written, and the rest of its level set.
        asked, stored = (
            Setup.complete(env_id, {**each, STEP_LIMIT: NO_LIMIT}).of_episode(saved.seed)
            for each in (keywords, saved.setup.keywords)
        )
        saved = saved if asked == stored else None
    elif saved is not None:
        keywords = {name: x for name, x in saved.setup.keywords.items() if name != STEP_LIMIT}
    files = [
        kind(path, env_id, keywords)
        for kind, path in ((SaveFile, save), (Recorder, record))
        if path
    ]

    def keep(played_seed: int, actions: Sequence[int]) -> None:
        for file in files:
            file.keep(played_seed, actions)

    with closing(NinjaEnv(env_id, render_mode="human", **keywords)) as env, _interrupt_on_hangup():
        if menu is not None:
            env.renderer.borrow(menu[0])
        if saved is not None:
            env.game.reset(saved.seed)
            for action in saved.actions:
                env.game.step(action)
            print(f"Going on from {save}, after step {len(saved.actions)}.", flush=True)
        so_far = None if saved is None else saved.actions
        driver = KeyboardPlay(
            env, seed, keep=keep, so_far=so_far, from_menu=menu is not None, saves=save is not None
        )
        if menu is not None:
            driver.preferences = menu[1]
        env.render()
        driver.run()


def _interrupt_on_hangup() -> AbstractContextManager[None]:
    """Make a closed terminal or a log-out end the game as Ctrl-C does, so that it is saved."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    # A signal that is being ignored, as under nohup, stays ignored.
    unhandled = [number for number in numbers if signal.getsignal(number) is signal.SIG_DFL]
    return handle_signals(unhandled, signal.default_int_handler)
