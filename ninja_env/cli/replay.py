"""``ninja-env replay``"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path

import click

from ninja_env.cli.options import VIEWER_KEYS, Display, display_options, gif_option, record_option
from ninja_env.engine import SettingError
from ninja_env.envs import find_preset
from ninja_env.files import printable
from ninja_env.replays import Replay, ReplayMismatchError

_MISMATCH_STATUS = 1
_BAD_FILE_STATUS = 2


@click.command("replay", epilog=VIEWER_KEYS)
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
@click.option(
    "--verify",
    is_flag=True,
    help="Check each file's result without a window. Exit with 1 if one differs, or 2 if one "
    "cannot be read.",
)
@click.option("--env", "env_id", metavar="MODULE:ID", help="Needed for a replay of your own game.")
@gif_option
@record_option
@click.option("--allow-long", is_flag=True, help="Accept a replay that is slow to play back.")
@display_options
def command(
    files: tuple[Path, ...],
    verify: bool,
    env_id: str | None,
    gif: Path | None,
    record: Path | None,
    allow_long: bool,
    display: Display,
) -> int:
    """Show a recorded episode, or check any number of them.

    A replay runs no code and reads no other file, so it is safe to open one from anyone.
    """
    if verify and record:
        raise SettingError("--verify plays nothing new to record: drop it or --record.")
    if verify and display.browser:
        raise SettingError("--verify shows nothing: drop it or --browser.")
    wanted = None if env_id is None else find_preset(env_id).id

    def load(file: Path) -> Replay:
        replay = Replay.load(file, allow_long=allow_long)
        if wanted not in (None, replay.setup.env_id):
            raise SettingError(f"--env {env_id}: {file} is of {replay.setup.env_id}. Leave it out.")
        return replay

    if len(files) > 1:
        if gif or not verify:
            raise SettingError(f"{len(files)} replays cannot be shown at once: give one file.")
        return _verify_each(files, load)
    (file,) = files
    replay = load(file)
    if not _report(file, replay) and verify:
        return _MISMATCH_STATUS
    if gif or not verify:
        from ninja_env.app import Clip

        display.show(Clip.of_replay(file.name, replay), gif, record, replay.hash)
    return 0


def _verify_each(files: Sequence[Path], load: Callable[[Path], Replay]) -> int:
    """Report on every file, whatever is wrong with the others. Return the worst exit status."""
    statuses = []
    for file in files:
        try:
            statuses.append(0 if _report(file, load(file)) else _MISMATCH_STATUS)
        except (SettingError, OSError) as error:
            click.echo(f"{printable(str(file))} cannot be checked: {error}", err=True)
            statuses.append(_BAD_FILE_STATUS)
        click.echo()
    click.echo(f"{statuses.count(0):,} of {len(files):,} replays verify.")
    return max(statuses)


def _report(file: Path, replay: Replay) -> bool:
    """Print the replay's setup, then its result or the mismatch. Return whether it verifies."""
    setup = replay.setup
    changes = [
        "a drawn level" if name == "level" else f"{name}={value} (default {default})"
        for name, (value, default) in setup.changes().items()
    ]
    shown = printable(str(file))
    _print_rows(id=setup.env_id, split=setup.split, seed=replay.seed)
    _print_rows(settings=", ".join(changes) or "the defaults")
    try:
        outcome, steps, total_reward = replay.verify()
    except ReplayMismatchError as error:
        click.echo(f"{shown} does NOT verify.\n{error}", err=True)
        return False
    _print_rows(outcome=outcome, steps=steps, **{"return": total_reward})
    click.echo(f"{shown} verifies.")
    return True


def _print_rows(**rows: object) -> None:
    for name, value in rows.items():
        click.echo(f"{name:<9} {value}")
