"""A private copy of a submission's files, and keeping its process away from all other files."""

from __future__ import annotations

import importlib
import os
import pickle
import re
import shutil
import site
import sys
import tempfile
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from importlib.machinery import PathFinder
from itertools import chain
from pathlib import Path

from ninja_env.engine import OUR_PACKAGES
from ninja_env.envs import Preset
from ninja_env.files import printable
from ninja_env.processes import dumps

_SYSTEM = (
    *("/usr", "/bin", "/lib", "/lib64", "/etc", "/sys", "/nix/store", "/var/cache/fontconfig"),
    *("/dev/random", "/dev/urandom", "/dev/zero", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
)
# Not the whole of Python's prefix, since a venv may be the very folder of a course.
_IN_PREFIX = ("bin", "lib", "lib64", "share", "etc", "ssl", "pyvenv.cfg")
# What Python and its libraries need to start.
_KEPT_VARIABLES = re.compile(
    r"PATH|PATHEXT|HOME|USER|USERNAME|USERPROFILE|APPDATA|SYSTEMROOT|SYSTEMDRIVE|WINDIR|COMSPEC"
    r"|LANG|LC_\w+|TZ|(DY)?LD_LIBRARY_PATH|PYTHON(HOME|USERBASE|UTF8)|WINE\w+|NINJA_ENV_\w+"
)
_SET_VARIABLES = {
    # The order of a set, and sums on several threads, would differ from run to run.
    "PYTHONHASHSEED": "0",
    **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    **dict.fromkeys(("SDL_VIDEODRIVER", "SDL_AUDIODRIVER"), "dummy"),
    "MPLBACKEND": "agg",
}
_HOME_VARIABLES = ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "TMP", "MPLCONFIGDIR")


class Sandbox:
    """What a submission's process may use.

    Attributes:
        copies: The folder in which the copies are made.
        preset: The pickled id, whose module may lie where the process cannot read.
        search_path: Its ``sys.path``.
        readable: The files and folders of the system and of Python. Without Landlock it is empty,
            and nothing is enforced.
        variables: Its whole environment.
    """

    def __init__(
        self, private: Collection[Path], copies: Path, preset: Preset, passed: Collection[str]
    ) -> None:
        """Hide some paths, the working folder and all temporary files, wherever they lie."""
        hidden = {path.resolve() for path in (*private, Path(), Path(tempfile.gettempdir()))}
        self.copies, self.preset = copies, dumps(preset)
        self.search_path = [path for path in sys.path if Path(path).resolve() not in hidden]
        roots: list[str | Path] = [
            *_SYSTEM,
            *self.search_path,
            *(Path(prefix, x) for prefix in (sys.prefix, sys.base_prefix) for x in _IN_PREFIX),
            *(importlib.import_module(name.rstrip(".")).__path__[0] for name in OUR_PACKAGES),
            *filter(None, os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)),
        ]
        readable = {path for root in roots for path in _without(Path(root).resolve(), hidden)}
        self.readable = readable if has_landlock() else set()
        kept = {k: x for k, x in os.environ.items() if k in passed or _KEPT_VARIABLES.fullmatch(k)}
        self.variables = kept | _SET_VARIABLES

    def own_modules(self) -> list[tuple[str, int]]:
        """Each module that a submission can import and no installer keeps, and when it changed."""
        kept = {sys.prefix, sys.base_prefix, site.getusersitepackages()}
        roots = [Path(x) for x in self.search_path if not any(map(Path(x).is_relative_to, kept))]
        packages = (x.parent for root in roots for x in root.glob("*/__init__.py"))
        files = chain(*(x.glob("*.py") for x in roots), *(x.rglob("*.py") for x in packages))
        return sorted((str(x), x.stat().st_mtime_ns) for x in files if x.exists())


class Copy:
    """A submission's files for one process, beside a folder for its temporary files and caches.

    Attributes:
        entrance: What the process calls to move in. It names no path but the copy and the readable.
    """

    def __init__(self, sandbox: Sandbox, files: Path, working_folder: Path) -> None:
        import matplotlib

        folder = tempfile.TemporaryDirectory(dir=sandbox.copies, ignore_cleanup_errors=True)
        self.remove, root = folder.cleanup, Path(folder.name).resolve()
        self._files, home = shutil.copytree(files, root / "files"), root / "home"
        home.mkdir()
        for fonts in Path(matplotlib.get_cachedir()).glob("fontlist-*.json"):  # It is slow to make.
            shutil.copy(fonts, home)
        paths = home, self._files / working_folder, sandbox.readable, sandbox.search_path
        self.entrance, self.variables = partial(_enter, *paths, sandbox.preset), sandbox.variables

    def without_path(self, text: str) -> str:
        """The copy's path means nothing to a student, and differs from run to run."""
        return text.replace(printable(f"{self._files}{os.sep}"), "")


def has_landlock() -> bool:
    """Whether the kernel can keep a process away from files."""
    if sys.platform == "linux":
        from landlockpy import supported

        with suppress(PermissionError):  # An old container's filter refuses the question.
            return supported()
    return False


def _without(root: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Yield paths that cover all of ``root`` but what is hidden. Landlock can only allow."""
    with suppress(OSError):
        if not any(path.is_relative_to(root) for path in hidden):
            yield from [root] * root.exists()
        elif root not in hidden:
            for child in root.iterdir():
                yield from () if child.is_symlink() else _without(child, hidden)


def _enter(
    home: Path, folder: Path, readable: set[Path], search_path: list[str], preset: bytes
) -> None:
    pickle.loads(preset)
    sys.path[:] = search_path
    PathFinder.find_spec("_")  # Python lists a folder once, and cannot later if it holds a secret.
    os.chdir(folder)
    os.environ.update(dict.fromkeys(_HOME_VARIABLES, str(home)))
    tempfile.tempdir = None
    if readable:
        from landlockpy import AccessFS, AccessNet, Ruleset, Scope

        read = AccessFS.READ_FILE | AccessFS.EXECUTE
        devices = AccessFS.MAKE_BLOCK | AccessFS.MAKE_CHAR
        scopes = Scope.SIGNAL | Scope.ABSTRACT_UNIX_SOCKET
        with Ruleset(handled_net=AccessNet.NONE, scoped=scopes) as rules:
            for path in filter(os.path.exists, (*readable, Path("/proc/self"))):
                rules.allow_path(path, read | AccessFS.READ_DIR if path.is_dir() else read)
            rules.allow_path(os.devnull, read | AccessFS.WRITE_FILE | AccessFS.TRUNCATE)
            rules.allow_path(home.parent, rules.handled_fs & ~devices)
            rules.restrict()
