"""Letting an agent's file import the modules that lie beside it."""

from __future__ import annotations

import sys
from collections import defaultdict
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any


class _Neighbours:
    """Finds modules in one folder at a time, since two folders may each have a ``utils.py``.

    It is asked last, so that a student's ``queue.py`` cannot take the place of a library.
    """

    def __init__(self) -> None:
        self._folder = ""
        self._found: defaultdict[str, set[str]] = defaultdict(set)
        self._set_aside: dict[str, dict[str, ModuleType]] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = None if path is not None else PathFinder.find_spec(name, [self._folder])
        if spec is not None:
            self._found[self._folder].add(name)
        return spec

    def turn_to(self, folder: str) -> None:
        """Set aside the modules of the folder before, and bring back those of this one."""
        if self not in sys.meta_path:
            sys.meta_path.append(self)
        if folder != self._folder:
            found = self._found[self._folder]
            names = [name for name in list(sys.modules) if name.partition(".")[0] in found]
            self._set_aside[self._folder] = {name: sys.modules.pop(name) for name in names}
            sys.modules.update(self._set_aside.pop(folder, {}))
            self._folder = folder


NEIGHBOURS = _Neighbours()
