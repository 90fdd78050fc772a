"""Importing the module of a user's own game or agent."""

from __future__ import annotations

import importlib
import sys
from pathlib import Path
from types import ModuleType

from ninja_env.engine import SettingError, brief


def search_working_folder() -> None:
    """Let Python find the modules of the working folder, after the installed ones."""
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))


def import_users_module(reference: str, what: str) -> ModuleType:
    """Import the module of ``module:name``, looking in the working folder too."""
    name = reference.partition(":")[0]
    if not all(part.isidentifier() for part in name.split(".")) or name.endswith(".py"):
        raise SettingError(
            f"{what} {brief(reference)}: name the module as Python imports it, such as "
            "folder.my_file for folder/my_file.py."
        )
    search_working_folder()
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        raise SettingError(
            f"{what} {brief(reference)}: {error}. Install it, or run from the folder that holds it."
        ) from None
