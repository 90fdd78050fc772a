"""The ``ninja-env`` command. Each subcommand is a module, imported only when it is used."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Sequence

import click

from ninja_env import SettingError, __version__

__all__ = ["main"]

_COMMANDS = (
    "play",
    "train",
    "evaluate",
    "plot",
    "grade",
    "watch",
    "replay",
    "solve",
    "dataset",
    "list",
)
_MISTAKE_STATUS = 2
_INTERRUPT_STATUS = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ninja-env")
def _cli() -> None:
    """Play a roguelike dungeon, train PPO on it, and evaluate agents on seeded mazes."""


def main(args: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. A user's mistake prints no traceback."""
    try:
        return int(_cli.main(args, prog_name="ninja-env", standalone_mode=False) or 0)
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except (SettingError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return _MISTAKE_STATUS
    except click.Abort:
        print("Interrupted.", file=sys.stderr)
        return _INTERRUPT_STATUS
