"""The modules that an agent's file has to itself."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from pickle import PicklingError
from types import ModuleType
from typing import Any

from ninja_agents.trust import is_library_file, users_files

_ENTERED: list[ImportScope] = []  # The last one is in force.
_SWITCHING = threading.RLock()


class ImportScope:
    """The user's modules that a script has imported, and its changes to ``sys.path``.

    They are in force only while the script runs or plays. Two folders may each have a ``utils.py``,
    and what one script draws or sets in a shared module would change the results of another.

    Attributes:
        modules: Those modules by name, as they were when it was last left.
    """

    def __init__(self, folder: Path) -> None:
        self.modules: dict[str, ModuleType] = {}
        self._folder, self._path = folder, list[str]()
        # Another folder may hold a library that is installed as editable, and must run only once.
        self._users_folders = {folder.resolve(), Path.cwd()}
        self._tops: set[str] = set()  # A package belongs to it whole or not at all.

    def __reduce__(self) -> tuple[Any, ...]:
        if self.modules:  # Their functions would each arrive with a copy of their globals.
            raise PicklingError(
                f"This agent has its own copy of the module {min(self.modules)}, so it cannot be "
                "pickled. Import that module in your program before you load the agent."
            )
        return ImportScope, (self._folder,)

    def __deepcopy__(self, _: Any) -> ImportScope:
        return self

    @contextmanager
    def entered(self) -> Iterator[None]:
        """Put it in force. Blocks may nest, or overlap in several threads."""
        with _SWITCHING:
            self._switch_to([*_ENTERED, self])
        try:
            yield
        finally:
            with _SWITCHING:
                last = len(_ENTERED) - 1 - _ENTERED[::-1].index(self)
                self._switch_to(_ENTERED[:last] + _ENTERED[last + 1 :])

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        """It is asked last, so that a student's ``queue.py`` cannot take the place of a library."""
        spec = None if path is not None else PathFinder.find_spec(name, [str(self._folder)])
        if spec is not None:
            self._tops.add(name)
        return spec

    def _enter(self) -> None:
        is_hiding = any(name in sys.modules for name in self._tops)
        self._hidden = self._take_out(list(sys.modules) if is_hiding else ())
        sys.modules.update(self.modules)
        self._modules_before, self._path_outside = sys.modules.copy(), list(sys.path)
        sys.path[:] = self._path + [x for x in sys.path if x not in self._path]
        self._path_before = list(sys.path)
        sys.meta_path.append(self)

    def _leave(self) -> None:
        sys.meta_path.remove(self)
        if sys.path != self._path_before:
            self._path = [x for x in sys.path if isinstance(x, str)]
            added = [x for x in self._path if self._path.count(x) > self._path_before.count(x)]
            self._users_folders |= {Path(folder).resolve() for folder in added}
            self._path_outside += filter(is_library_file, added)  # as a library may add
        sys.path[:] = self._path_outside
        for folder in {*self._path} - {*sys.path}:
            sys.path_importer_cache.pop(folder, None)  # Another script's "src" is another folder.
        new = set()
        if len(sys.modules) != len(self._modules_before):
            self._claim(new := sys.modules.copy().keys() - self._modules_before.keys())
        self.modules = self._take_out([*self.modules, *new])
        sys.modules.update(self._hidden)

    def _claim(self, new: set[str]) -> None:
        names = {
            spec.origin: name
            for name in new
            if name.partition(".")[0] in new and type(module := sys.modules.get(name)) is ModuleType
            if (spec := vars(module).get("__spec__")) and spec.has_location
        }
        for file in users_files(names):
            depth = names[file].count(".") + (Path(file).stem == "__init__")
            if any(x.resolve() in self._users_folders for x in Path(file).parents[depth:][:1]):
                self._tops.add(names[file].partition(".")[0])

    def _take_out(self, names: Iterable[str]) -> dict[str, ModuleType]:
        own = {name for name in names if name.partition(".")[0] in self._tops}
        return {name: sys.modules.pop(name) for name in own if name in sys.modules}

    @staticmethod
    def _switch_to(scopes: list[ImportScope]) -> None:
        if (old := _ENTERED[-1:]) != (new := scopes[-1:]):
            for scope in old:
                scope._leave()  # noqa: SLF001
            for scope in new:
                scope._enter()  # noqa: SLF001
        _ENTERED[:] = scopes
