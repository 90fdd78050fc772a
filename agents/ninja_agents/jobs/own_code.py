"""Telling a user's own modules, which a cluster's nodes lack, from installed libraries."""

from __future__ import annotations

import sys
import sysconfig
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.metadata import distributions
from pathlib import Path
from types import ModuleType

import cloudpickle  # type: ignore[import-untyped]

_OUR_PACKAGES = ("ninja_env", "ninja_agents")
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}


@contextmanager
def own_code_by_value() -> Iterator[None]:
    """Within the block, pickle the user's own modules by value instead of by name.

    A job then carries the code that it needs to a node that lacks the files. Ray's ``runtime_env``
    cannot do this for a program that is already connected to its cluster.
    """
    registered = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as stack:
        for module in _own_modules():
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        yield


def _own_modules() -> Iterator[ModuleType]:
    """Yield the imported modules that are not part of Python, an installed package or ninja-env."""
    standard_library, installed = Path(sysconfig.get_path("stdlib")).resolve(), _installed_files()
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or name.partition(".")[0] in _OUR_PACKAGES:
            continue
        file = vars(module).get("__file__") or ""
        if file.endswith(".py") and module.__name__ == name and not _in_library_folder(file):
            path = Path(file).resolve()
            if path not in installed and not path.is_relative_to(standard_library):
                yield module


def _installed_files() -> set[Path]:
    """The files that pip put elsewhere on the path, as ``pip install --target`` does."""
    return {
        Path(file.locate()).resolve()
        for distribution in distributions(path=[p for p in sys.path if not _in_library_folder(p)])
        # The .egg-info in a user's own project has no RECORD.
        if distribution.read_text("RECORD")
        for file in distribution.files or ()
    }


def _in_library_folder(path: str) -> bool:
    return not _LIBRARY_FOLDERS.isdisjoint(Path(path).parts)
