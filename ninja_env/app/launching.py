"""Starting a person's game: a new one, or one that was saved."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from ninja_env.app.hangup import interrupt_on_hangup
from ninja_env.app.keeping import Keeping
from ninja_env.app.preferences import Preferences
from ninja_env.app.session import Critic, Session
from ninja_env.engine import SettingError
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, NinjaEnv, find_preset
from ninja_env.files import is_same_file
from ninja_env.replays import Setup, read_save, usual_save
from ninja_env.ui import DisplayPanel


def launch(
    env_id: str,
    keywords: Mapping[str, Any],
    seed: int | None = None,
    *,
    critic: Critic,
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
    keeping = Keeping(env_id, keywords, record=record, save=save)

    with closing(NinjaEnv(env_id, render_mode="human", **keywords)) as env, interrupt_on_hangup():
        if menu is not None:
            env.renderer.borrow(menu[0])
        if saved is not None:
            env.game.reset(saved.seed)
            for action in saved.actions:
                env.game.step(action)
            keeping.go_on_from(saved)
            print(f"Going on from {save}, after step {len(saved.actions)}.", flush=True)
        session = Session(
            env,
            seed,
            keeping,
            critic,
            so_far=None if saved is None else saved.actions,
            menu_preferences=None if menu is None else menu[1],
        )
        env.render()
        session.run()
