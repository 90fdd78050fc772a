"""Playing and watching from Python, in a window or under a notebook's cell."""

from __future__ import annotations

import copy
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

import gymnasium as gym
import msgspec

from ninja_env.app.driver import or_new
from ninja_env.app.keyboard import KeyboardPlay
from ninja_env.app.stack import App, Program, Visitor, run_in_window
from ninja_env.app.visit import Visit
from ninja_env.engine import SettingError, brief, checked_seed
from ninja_env.envs import ninja_env_of
from ninja_env.replays import EpisodeCallback
from ninja_env.replays.films import agent_controller, film_to_gif, function_controller
from ninja_env.ui import SCRIPT, STYLE, Message


def play(
    env: gym.Env[Any, Any],
    seed: int | None = None,
    keep: EpisodeCallback | None = None,
    *,
    window: bool = False,
) -> None:
    """Let a person play a ``render_mode="human"`` env until they quit, then close it.

    In a notebook it returns at once, and shows a copy of any env under the cell. ``window``
    opens the window even there, for a console that has a kernel but no widgets, such as Spyder's.

    Wrappers are bypassed, so there is no step limit. ``keep`` is called with each episode in which
    the person acted, as soon as it ends or they leave it.
    """
    ninja, seed = ninja_env_of(env), checked_seed(seed)

    def program(app: App) -> None:
        app.open(KeyboardPlay(app, ninja, seed, keep=keep))

    if _in_notebook() and not window:
        ninja = copy.deepcopy(ninja)  # Later cells may step the env while the game is on.
        ninja.render_mode = "human"
        _show_widget(program)
    else:
        with closing(env):
            run_in_window(program, ninja.renderer.panel)


def show_film(env: gym.Env[Any, Any], agent: Any, seed: int | None = None) -> None:
    """Play one episode, and show it under a notebook's cell as a GIF that is saved with it.

    ``agent`` is one from ``ninja_agents.load``, or a function from an observation to an action.
    """
    if not _in_notebook():
        raise SettingError("show_film needs a notebook: write a file with save_gif instead.")
    if hasattr(agent, "appraise"):
        controller = agent_controller("agent", agent, env, deterministic=False)
    elif callable(agent):
        controller = function_controller(agent, env)
    else:
        raise SettingError(
            f"agent={brief(agent)}: pass ninja_agents.load(name, env), or a function that takes "
            "an observation and returns an action."
        )
    from IPython.display import Image, display

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "film.gif")
        ending = film_to_gif(env, or_new(seed), controller, path)
        display(Image(path.read_bytes(), format="gif", alt=f"A film of {ending}"))


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def _show_widget(program: Program) -> None:
    import anywidget
    from IPython.display import display

    class Game(anywidget.AnyWidget):
        _esm, _css = SCRIPT, STYLE

        def __repr__(self) -> str:
            return "Run this cell to play. If no game appears, reload the page."

    def answer(widget: Game, message: Any, _buffers: Any) -> None:
        widget.send({}, [visit.answer(msgspec.convert(message, Message))])

    visit, widget = Visit(program, Visitor()), Game()
    widget.on_msg(answer)
    display(widget)
