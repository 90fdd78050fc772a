"""What a file may have us import and call. Unless the user trusts it, opening it runs no code.

A file may name classes of the libraries that only hold data, and the user's own code. That is the
running script, and the modules in the working folder.
"""

from __future__ import annotations

import importlib
import io
import pickle
import re
import sys
import sysconfig
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from importlib.util import find_spec
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

import gymnasium as gym

from ninja_env.engine import OUR_PACKAGES, Copyable, SettingError, brief
from ninja_env.envs import PRESETS
from ninja_env.importing import import_users_module, search_working_folder

# Asked for now, since the first call imports a module, which an audit hook must not set off.
_STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
_PARENTS_SCRIPT = "__parents_script__"
_LIBRARY_FOLDERS = {"site-packages", "dist-packages"}
_MAIN_GUARD = re.compile(
    rb"^if\b.*(__name__\s*==\s*.__main__|__main__.\s*==\s*__name__)", re.MULTILINE
)
# Making an object of any class in these modules only fills in its fields.
_DATA_MODULES = re.compile(
    r"gymnasium\.(spaces\.\w+|wrappers\.utils)|numpy\.random\.\w+|torch\.(nn\.modules|optim)\.\w+"
    r"|(stable_baselines3|sb3_contrib)\.(\w+\.)+"
    r"(policies|torch_layers|vec_normalize|running_mean_std|rmsprop_tf_like)"
    r"|ninja_agents\.(_?trained\.(policies|trunk)|training\.muon)|ninja_env\.envs\._?layout"
)
_DATA_NAMES = re.compile(
    r"builtins:(set|frozenset|list|dict|tuple|int|float|complex|range|slice|bytearray)"
    r"|collections:(OrderedDict|defaultdict|deque|Counter)|functools:partial|random:Random"
    r"|numpy:(dtype|ndarray|u?int\d+|float\d+|bool)"
    r"|numpy\._?core\.(multiarray:(_reconstruct|scalar)|numeric:_frombuffer)"
    r"|numpy\.random\.(_pickle:__\w+_ctor|bit_generator:__pyx_unpickle_SeedSequence)"
    r"|ninja_env\.engine\.runtime\.copying:_unpack_\w+"
    r"|ninja_agents\.trained\.policies:_default_extractor"
    r"|torch:Size|torch\._utils:_rebuild_(parameter|tensor_v2)"
)


class UntrustedError(SettingError):
    """A file needs code that only the user can vouch for."""


@dataclass(frozen=True)
class Trust:
    """What one file may use.

    Attributes:
        granted: Whether the user lets it run any code.
        modules: Further modules that the user has brought in, by passing code from them.
    """

    file: Path
    granted: bool = False
    modules: frozenset[str] = frozenset()

    def import_id(self, *ids: str) -> None:
        """Make sure that each id such as ``module:Id`` is registered."""
        for env_id in ids:
            module, _, name = env_id.rpartition(":")
            if module and name not in PRESETS and module not in sys.modules:
                self._imported(module, env_id)

    def find(self, name: str) -> Any:
        """Return the class or the function that `code_name` gave this name."""
        where, _, path = name.partition(":")
        if is_gymnasiums(name):
            return getattr(gym.wrappers, path, gym.Wrapper)
        is_data = _DATA_MODULES.fullmatch(where) and path[:1].isupper()  # such as torch's ReLU
        module = importlib.import_module(where) if is_data else self._imported(where, name)
        try:
            found = attrgetter(path)(module)
        except AttributeError:
            found = None
        # What a module has only imported, such as os.system, is not its own.
        if getattr(found, "__module__", None) != module.__name__:
            raise SettingError(f"{self.file} needs {brief(name)}, which is not there: restore it.")
        return found

    def loads(self, raw: bytes) -> Any:
        """Read a pickle. Anything in it that could run code raises `UntrustedError` beforehand."""
        trust = self

        class Unpickler(pickle.Unpickler):
            def find_class(self, module: str, name: str) -> Any:
                if trust.granted or _DATA_NAMES.fullmatch(f"{module}:{name}"):
                    return super().find_class(module, name)
                if (module, name) == ("torch.storage", "_load_from_bytes"):
                    return load_tensors_only  # Torch's own would open any pickle.
                is_own = module == "__main__" or trust.is_own(module)
                if is_own or module in sys.modules or _DATA_MODULES.fullmatch(module):
                    found = super().find_class(module, name)
                    if _holds_data(found) or (is_own and getattr(found, "__module__", 0) == module):
                        return found
                raise trust.refusal(f"{module}:{name}")

        return Unpickler(io.BytesIO(raw)).load()

    def is_own(self, module: str) -> bool:
        """Whether a module lies in the working folder, and did not come with the file."""
        if module in self.modules:
            return True
        search_working_folder()
        try:
            spec = find_spec(module.partition(".")[0])  # For a top-level name this imports nothing.
        except (ImportError, ValueError):
            return False
        places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
        return bool(places) and all(
            place.parent == Path.cwd() and not self.file.resolve().is_relative_to(place.resolve())
            for place in map(Path, places)
        )

    def refusal(self, name: str) -> UntrustedError:
        return UntrustedError(
            f"{self.file} needs the code {brief(name)}, which is not in the working folder. Run "
            "from the folder that holds it or, if you trust the file, pass --trust (trust=True)."
        )

    def _imported(self, where: str, name: str) -> ModuleType:
        if where == script_name():
            return sys.modules["__main__"]
        module = where.removesuffix(".py")
        if not (self.granted or self.is_own(module)):
            raise self.refusal(name)
        if module != where and not has_main_guard(Path(where)):
            raise UntrustedError(
                f"{self.file} needs {brief(name)}, and importing that script could train again. "
                'Keep it in the working folder, with its work under `if __name__ == "__main__":`.'
            )
        return import_users_module(module, f"{self.file} needs the module")


def has_main_guard(script: Path) -> bool:
    return script.is_file() and bool(_MAIN_GUARD.search(script.read_bytes()))


def load_tensors_only(raw: bytes) -> Any:
    """Read what ``torch.save`` wrote, without running any code."""
    return importlib.import_module("torch").load(io.BytesIO(raw), "cpu", weights_only=True)


def code_name(code: Any) -> str:
    """Return ``module:name`` for a class or a function, or ``script.py:name``."""
    module = code.__module__
    return (
        f"{script_name() if module in ('__main__', '__mp_main__') else module}:{code.__qualname__}"
    )


def is_gymnasiums(name: str) -> bool:
    """Whether a name is that of one of Gymnasium's wrappers, apart from one that writes files."""
    where, _, path = name.partition(":")
    is_listed = path in gym.wrappers.__all__ and path[0].isupper() and path != "RecordVideo"
    return name == code_name(gym.Wrapper) or (where.startswith("gymnasium.wrappers.") and is_listed)


def is_library_file(file: str) -> bool:
    """Whether a file is part of Python, of an installed package or of ninja-env."""
    path = Path(file)
    return not _LIBRARY_FOLDERS.isdisjoint(path.parts) or any(map(path.is_relative_to, _roots()))


def users_files(files: Iterable[str]) -> set[str]:
    """Return those of some files that are no library's."""
    if not (unknown := {file for file in files if not is_library_file(file)}):
        return unknown
    # These are the files that pip put elsewhere on the path, as `pip install --target` does.
    folders = [x for x in sys.path if isinstance(x, str) and not is_library_file(x)]
    installed = {
        Path(file.locate()).resolve()
        for distribution in distributions(path=folders)
        if distribution.read_text("RECORD")  # The .egg-info in a user's own project has none.
        for file in distribution.files or ()
    }
    return {file for file in unknown if Path(file).resolve() not in installed}


def users_modules() -> list[ModuleType]:
    """Return the imported modules that are no library's."""
    files = {
        module: file
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType and (file := vars(module).get("__file__") or "")
        if file.endswith(".py") and module.__name__ == name
    }
    own = users_files(files.values())
    return [module for module, file in files.items() if file in own]


@cache
def _roots() -> list[Path]:
    ours = [Path(importlib.import_module(name.rstrip(".")).__path__[0]) for name in OUR_PACKAGES]
    return [_STANDARD_LIBRARY, *ours]


def script_name(of_parent: str | None = None) -> str:
    """A notebook has no file. Nor has a worker, which is told that ``of_parent`` once."""
    main = vars(sys.modules["__main__"])
    if of_parent not in (None, Path(main.get("__file__") or "__main__").name):
        main[_PARENTS_SCRIPT] = of_parent
    return Path(main.get(_PARENTS_SCRIPT) or main.get("__file__") or "__main__").name


def _holds_data(found: Any) -> bool:
    if not isinstance(found, type):
        return False
    return issubclass(found, Copyable) or bool(_DATA_MODULES.fullmatch(found.__module__))
