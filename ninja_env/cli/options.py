"""The options that the subcommands share."""

from __future__ import annotations

import ast
import functools
import json
import os
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ninja_env.engine import MAX_SEED, SPLITS, SettingError, brief
from ninja_env.envs import DEFAULT_ID, find_preset, overlaid, self_contained

if TYPE_CHECKING:
    from ninja_env.app import Clip, Program

VIEWER_KEYS = (
    "In the window, P or space pauses, left and right step, up and down change the speed, "
    "R restarts, T hands the game over to you, and Esc quits."
)
_MULTIPLE = re.compile(r"(\d{1,9}(?:\.\d+)?)\s*\*\s*([\w.]+)")
_TABLES = ("rewards", "legend")
_OUTPUT_FILE = click.Path(dir_okay=False, path_type=Path)


class _Seed(click.types.IntParamType):
    """A plain `click.IntRange` would print its twenty-digit limit in the help."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return click.IntRange(0, MAX_SEED).convert(value, param, ctx)


SEED = _Seed()


def parse_settings(assignments: tuple[str, ...]) -> dict[str, Any]:
    """Parse ``KEY=VALUE`` strings as env keywords. ``rewards.win=2`` sets one entry of a table."""
    settings: dict[str, Any] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise SettingError(f"--set {brief(assignment)}: write KEY=VALUE, such as size=21.")
        if key in ("render_mode", "preset"):
            raise SettingError(f"--set {key}: the command chooses this itself, so leave it out.")
        value = parse_value(text)
        group, dot, term = key.partition(".")
        if dot and group in _TABLES:
            key, value = group, {term: value}
        if key in settings and isinstance(settings[key], dict) != isinstance(value, dict):
            raise SettingError(f"--set gives {key} both a table and a single value: drop one.")
        settings = overlaid(settings, {key: value})
    return settings


def parse_value(text: str) -> Any:
    """Read a value as JSON or Python would, or else as text. ``1e3`` is a whole number."""
    if text.lower() == "none":
        return None
    for parse in (json.loads, ast.literal_eval):
        try:
            value = parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        is_whole = isinstance(value, float) and value.is_integer() and "e" in text.lower()
        return int(value) if is_whole else value
    return text


def parse_series(flag: str, assignments: tuple[str, ...]) -> dict[str, list[Any]]:
    """Parse ``size=11,15`` and ``max_episode_steps=15*size`` as each keyword's values."""
    series: dict[str, list[Any]] = {}
    for assignment in assignments:
        key, _, text = (part.strip() for part in assignment.partition("="))
        if not key or not text:
            raise SettingError(
                f"{flag} {brief(assignment)}: write KEY=VALUES, such as size=11,15,21."
            )
        if key in series:
            raise SettingError(f"{flag} has {key} twice: list all its values in one.")
        if (multiple := _MULTIPLE.fullmatch(text)) is None:
            series[key] = _values(text)
            continue
        factor, other = multiple.groups()
        try:
            series[key] = [round(float(factor) * value) for value in series[other]]
        except (KeyError, TypeError, ValueError, OverflowError):
            raise SettingError(
                f"{flag} {factor}*{other} needs an earlier {flag} that gives {other} some numbers."
            ) from None
    return series


def _values(text: str) -> list[Any]:
    if "[" in text or "{" in text:  # Some commas are inside a value, or the whole is a list.
        whole = parse_value(text)
        return list(whole) if isinstance(whole, list | tuple) else [whole]
    return [parse_value(part.strip()) for part in text.split(",") if part.strip()]


def keyword_options(usual_split: str, *, states_split: bool = True) -> Callable[..., Any]:
    """Make ``--set``, ``--level`` and ``--split``, which reach a command as one table ``keywords``.

    Without ``states_split``, the table has a split only if the user gives one.
    """

    def decorate(command: Callable[..., Any]) -> Any:
        @set_option
        @click.option(
            "--level",
            type=click.Path(path_type=Path),
            metavar="PATH",
            help="A map to play instead of a random maze, or a folder of maps for the seed to "
            "pick from.",
        )
        @click.option(
            "--split",
            type=click.Choice(SPLITS),
            help=f"The set of levels to use.  [default: {usual_split}]",
        )
        @functools.wraps(command)
        def joined(settings: Any, level: Path | None, split: str | None, **options: Any) -> Any:
            if level is not None:
                for name in settings.keys() & {"level", "level_set"}:
                    raise SettingError(f"--level and --set {name}= both name a level: drop one.")
                settings["level_set" if os.path.isdir(level) else "level"] = level  # noqa: PTH112
            if split is not None and (other := settings.get("split", split)) != split:
                raise SettingError(f"--split {split} and --set split={other} differ: drop one.")
            if split is not None or states_split:
                settings.setdefault("split", split or usual_split)
            return command(keywords=settings, **options)

        return joined

    return decorate


@dataclass(frozen=True)
class Display:
    """Where a command shows its game: in a window, or else in a browser."""

    browser: bool
    host: str | None
    port: int | None

    def run(self, program: Program, *what: object, has_saves: bool = False) -> None:
        """Run a program. A server goes on with its games if it restarts with the same ``what``."""
        from ninja_env.app import run_in_browser, run_in_window

        if self.browser:
            run_in_browser(program, repr(what), self.host, self.port, has_saves)
        else:
            run_in_window(program)

    def show(self, clip: Clip, gif: Path | None, record: Path | None, *what: object) -> None:
        """Let the user watch a clip, or film it if ``gif`` is a path."""
        if gif is None:
            settings = self_contained(clip.env_id, clip.keywords)
            self.run(lambda app: clip.watch(app, record), clip.env_id, settings, clip.seed, *what)
        elif self.browser:
            raise SettingError("--gif writes a film and shows nothing: drop it or --browser.")
        else:
            clip.film(gif, record)


def display_options(command: Callable[..., Any]) -> Any:
    """Add ``--browser``, ``--host`` and ``--port``, which reach a command as one ``display``."""

    @click.option("--browser", is_flag=True, help="Use a web page instead of a window.")
    @click.option(
        "--host",
        metavar="ADDRESS",
        help="Where --browser listens. 0.0.0.0 lets other machines in.  [default: 127.0.0.1]",
    )
    @click.option(
        "--port",
        type=click.IntRange(0, 65535),
        metavar="N",
        help="The port of --browser.  [default: the one used before, or 8642, or a free one]",
    )
    @functools.wraps(command)
    def joined(browser: bool, host: str | None, port: int | None, **options: Any) -> Any:
        if not browser and (host, port) != (None, None):
            raise SettingError("--host and --port are for --browser: add that, or leave them out.")
        return command(display=Display(browser, host, port), **options)

    return joined


def picture_option(kind: str, text: str) -> Callable[..., Any]:
    """Make ``--gif`` or ``--png``. It replaces only a picture that bears our mark."""

    def checked(
        _context: click.Context, _option: click.Parameter, path: Path | None
    ) -> Path | None:
        from ninja_env.replays import may_replace_picture, require_suffix

        if path is not None and not may_replace_picture(path, kind):
            raise SettingError(
                f"--{kind} {path} holds something else, and not a {kind.upper()} marked as "
                "ninja-env's own: give another name, or delete that file first."
            )
        if path is not None:
            require_suffix(path, kind)
        return path

    return click.option(f"--{kind}", type=_OUTPUT_FILE, callback=checked, help=text)


gif_option = picture_option("gif", "Write a GIF instead of opening a window.")
record_option = click.option(
    "--record",
    type=_OUTPUT_FILE,
    help="Save the latest game as a replay. An existing FILE is renamed with a number.",
)


def id_option(find: Callable[[str], Any], of_runs: bool = False) -> Callable[..., Any]:
    """Make ``--env``. It passes on the ``reference`` of what ``find`` returns for the id.

    With ``of_runs``, it passes on ``None`` if it is left out, so that trained runs can choose.
    """
    default = f"a run's own id and rules, or else {DEFAULT_ID}" if of_runs else DEFAULT_ID
    return click.option(
        "--env",
        "env_id",
        default=None if of_runs else DEFAULT_ID,
        metavar="ID",
        callback=lambda _context, _option, name: None if name is None else find(name).reference,
        help=f"An id from `ninja-env list`, or module:Id for your own.  [default: {default}]",
    )


env_option, env_of_runs_option = id_option(find_preset), id_option(find_preset, of_runs=True)
trust_option = click.option(
    "--trust",
    is_flag=True,
    help="Let the files of a trained agent run code from outside the working folder.",
)
greedy_option = click.option(
    "--greedy/--sampled",
    default=False,
    help="Take the likeliest action, or sample one with the episode's seed.  [default: sampled]",
)
set_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="KEY=VALUE",
    callback=lambda _context, _option, assignments: parse_settings(assignments),
    help="An environment keyword, such as size=21 or rewards.win=2. Can be repeated.",
)
