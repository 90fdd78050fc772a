"""Running an agent's Python file or notebook, and noticing what a user's code reads."""

from __future__ import annotations

import ast
import os
import re
import sys
import sysconfig
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager, suppress
from dataclasses import dataclass, field
from importlib.util import source_from_cache
from pathlib import Path
from types import ModuleType
from typing import Any, cast

from ninja_agents.custom import CustomAgent, callable_in, could_play, is_agent
from ninja_agents.generators import GeneratorStates
from ninja_agents.imports import ImportScope
from ninja_agents.notebooks import NOTEBOOK, code_cells, run_cells
from ninja_agents.text import TextAgent
from ninja_agents.trust import is_library_file
from ninja_env import SettingError
from ninja_env.files import fingerprint_of, printable

SCRIPT_SUFFIXES = (".py", NOTEBOOK)
USUAL_NAMES = ("act", "agent", "Agent")
_PREFIX = "ninja_agent_"
_LARGEST_HASHED_BYTES = 2**24
# A renewed key changes no move, and even its hash does not belong among results.
_CREDENTIAL = re.compile("(API_?KEY|(API|ACCESS|AUTH|HF)_TOKEN|SECRET|PASSWORD)$", re.IGNORECASE)
# With these, code can depend on a file without opening it where we would see that.
_UNSEEN_CALLS = {"exists", "is_file", "isfile", "is_dir", "isdir", "jit", "popen", "Popen"}
# These read their files through Python, where we see it. Of any other library we cannot be sure.
_OPEN_LIBRARIES = {
    *sys.stdlib_module_names
    - {"ctypes", "dbm", "multiprocessing", "shelve", "sqlite3", "subprocess"},
    *("ninja_env", "ninja_agents", "gymnasium", "numpy", "scipy", "torch", "stable_baselines3"),
    *("sb3_contrib", "transformers", "openai", "anthropic", "httpx", "requests"),
}


@dataclass(frozen=True)
class Script:
    """A Python file's or a notebook's contents, and the agent's name if the user gave that.

    Attributes:
        start: Where the generators stood when `load` ran it, if that did.
    """

    path: Path
    code: bytes = field(repr=False)
    attribute: str | None
    start: GeneratorStates | None = field(default=None, repr=False)

    def module(self) -> ModuleType:
        """Run the file, unless it has run already."""
        # Its own name would clash with another folder's agent.py, or with a library such as random.
        name = _PREFIX + fingerprint_of(os.fsencode(self.path), self.code)
        # It runs once for each start, but keeps its name, since its pickles hold that.
        draws = fingerprint_of(ascii(self.start and self.start.entropy).encode())
        if name + draws not in sys.modules:
            sys.modules[name + draws] = self._run(name)
        sys.modules[name] = module = sys.modules[name + draws]
        return module

    def scope(self) -> ImportScope:
        return cast(ImportScope, self.module().__scope__)

    def target(self) -> Any:
        module, file = self.module(), printable(self.path.name)
        # Many a script begins by changing to its own folder, and needs that again when it plays.
        os.chdir(module.__entered__)
        return callable_in(module, self.attribute or _agent_name(module, file), file)

    def build(self, env: Any) -> CustomAgent:
        """A worker runs the file itself, since it could not import the agent by its name."""
        with (scope := self.scope()).entered():
            return CustomAgent(env, self.target(), scope.entered)

    def _run(self, name: str) -> ModuleType:
        sys.modules[name] = module = ModuleType(name)
        module.__file__, folder = str(self.path), Path.cwd()
        vars(module)["__start__"] = GeneratorStates.now()
        arguments, sys.argv = sys.argv, [str(self.path)]  # Its argparse would refuse our options.
        vars(module)["__scope__"] = scope = ImportScope(self.path.parent)
        try:
            with scope.entered():
                if self.path.suffix.lower() == NOTEBOOK:
                    cells = code_cells(self.code, printable(self.path.name))
                    READS.note_source("\n".join(cells.values()).encode(), self.path.parent)
                    os.chdir(self.path.parent)  # as Jupyter does
                    run_cells(cells, module)
                else:
                    READS.note_source(self.code, self.path.parent)
                    exec(compile(self.code, self.path, "exec", dont_inherit=True), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
        finally:
            sys.argv = arguments
        if (reads := READS.current) is not None:
            reads.scopes.append(scope)
        vars(module)["__entered__"] = os.curdir if Path.cwd() == folder else Path.cwd()
        return module


def _agent_name(module: ModuleType, file: str) -> str:
    """Return the usual name, or else that of the only agent that the file defines."""
    things = {name: thing for name, thing in vars(module).items() if is_agent(thing)}
    own = [k for k, x in things.items() if getattr(x, "__module__", "") == module.__name__]
    # The function that a `TextAgent` wraps is no agent itself.
    models = [name for name, thing in things.items() if isinstance(thing, TextAgent)]
    own = models or [name for name in own if name[0] != "_"]
    own = [name for name in own if could_play(things[name])] or own
    usual = [name for name in USUAL_NAMES if name in things]
    if usual or len(own) == 1:
        return (usual or own)[0]
    raise SettingError(
        f"{file} defines {', '.join(own) or 'no function or class'}. Call your agent "
        f"{' or '.join(USUAL_NAMES)}, or name it as in {file}:{(own or ['name'])[-1]}."
    )


def working_folder_kept() -> AbstractContextManager[None]:
    """Come back if an agent changes the folder, since the user's paths start from it."""
    return chdir(os.curdir)


@dataclass
class _Reads:
    """What one agent's code has read in this process.

    Attributes:
        digests: What `digest_of` gave for each file or variable, when it was first read.
        imported: The top-level modules that the code names.
        opened: The files that we saw it open.
        scopes: Those of the scripts that it ran.
    """

    digests: dict[str, str] = field(default_factory=dict)
    imported: set[str] = field(default_factory=set)
    opened: set[str] = field(default_factory=set)
    scopes: list[ImportScope] = field(default_factory=list)
    is_unseen: bool = False

    def note(self, name: str) -> None:
        if name not in self.digests:
            self.digests[name] = digest_of(name)

    def note_file(self, file: Path) -> None:
        self.note(str(file))
        self.opened.add(str(file))
        if file.suffix == ".py":
            self.note_source(file.read_bytes(), file.parent)
        if file.name == "config.json":  # A model's weights beside it are read by compiled code.
            for weights in file.parent.glob("*.safetensors"):
                self.note(str(weights))

    def note_source(self, code: bytes, folder: Path) -> None:
        """Note the modules and the variables that some code names, even those that are missing."""
        self.note(sysconfig.get_path("purelib"))  # Its list changes with any library's version.
        reads_variables = b"environ" in code or b"getenv" in code
        with suppress(SyntaxError, ValueError):
            for node in ast.walk(ast.parse(code)):
                match node:
                    case ast.Import(names):
                        self.imported.update(each.name.partition(".")[0] for each in names)
                    case ast.ImportFrom(module=str(module), level=0):
                        self.imported.add(module.partition(".")[0])
                    case ast.Attribute(ast.Name("os"), "system") | ast.alias("system"):
                        self.is_unseen = True
                    case ast.Attribute(attr=name) | ast.alias(name=name):
                        self.is_unseen |= name in _UNSEEN_CALLS
                    case ast.Constant(str(text)) if reads_variables and text.isidentifier():
                        if not _CREDENTIAL.search(text):
                            self.note(f"${text}")
        for name in self.imported - _OPEN_LIBRARIES:
            self.note(str(folder / f"{name}.py"))

    def modules(self) -> set[str]:
        """Return the files of the modules that it has imported, apart from the open libraries'."""
        tops = self.imported - _OPEN_LIBRARIES
        places = [sys.modules, *(scope.modules for scope in self.scopes)] if tops else []
        loaded = [item for place in places for item in place.copy().items()]
        modules = [module for name, module in loaded if name.partition(".")[0] in tops]
        # A plain folder of modules has the file None, and a built-in module has no such attribute.
        return {file for x in modules if (file := getattr(x, "__file__", "")) is not None}


class _Watcher:
    """Notices what each agent reads, through Python's audit hook."""

    def __init__(self) -> None:
        self.by_agent: dict[str, _Reads] = {}
        self._running: _Reads | None = None
        self._thread = threading.local()
        self._is_hooked = False

    @property
    def current(self) -> _Reads | None:
        """The reads of the agent whose code is running, unless this thread runs our own."""
        return None if getattr(self._thread, "is_ours", False) else self._running

    @contextmanager
    def watching(self, agent: str | None) -> Iterator[None]:
        """Notice what is read within the block, unless ``agent`` is ``None``."""
        if agent is not None and not self._is_hooked:
            self._is_hooked = True
            sys.addaudithook(self._notice)
        before = self._running, sys.dont_write_bytecode
        was_ours, self._thread.is_ours = getattr(self._thread, "is_ours", False), agent is None
        if agent is not None:
            self._running = self.by_agent.setdefault(agent, _Reads())
            # Python would run stale bytecode after a quick edit that keeps a file's size.
            sys.dont_write_bytecode = True
        try:
            yield
        finally:
            self._thread.is_ours = was_ours
            if agent is not None:
                self._running, sys.dont_write_bytecode = before

    def note_source(self, code: bytes, folder: Path) -> None:
        if (reads := self.current) is not None:
            with self.watching(None):
                reads.note_source(code, folder)

    def variables(self, agent: str | None) -> list[tuple[str, str]]:
        """Return the digests of the variables that an agent names, whatever else it may read."""
        digests = self.by_agent.get(agent or "", _Reads()).digests
        return sorted(each for each in digests.items() if each[0].startswith("$"))

    def so_far(self, agent: str) -> dict[str, str] | None:
        """Return an agent's digests, or ``None`` if it may have read something out of our sight."""
        own = self.by_agent.setdefault(agent, _Reads())
        modules = own.modules()
        # A module is read only once, perhaps for another agent.
        reads = [own, *(x for x in self.by_agent.values() if modules & x.opened)]
        # They are copied in one go, since the agent's threads may be adding to them.
        opened = {file for each in reads for file in [*each.opened]}
        digests = {k: x for y in reads for k, x in y.digests.copy().items()}
        return None if any(x.is_unseen or x.modules() - opened for x in reads) else digests

    def _notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if (reads := self.current) is None or event not in ("open", "os.listdir", "os.scandir"):
            return
        if not isinstance(arguments[0], str | bytes | os.PathLike | None):
            return
        path = os.path.abspath(os.fsdecode(arguments[0] or os.curdir))  # noqa: PTH100
        reader = sys._getframe(1).f_globals.get("__name__", "")  # noqa: SLF001
        is_traceback = reader == "tokenize" and path.endswith(".py")
        if is_traceback or is_library_file(path) or path.startswith(("/proc/", "/sys/", "/dev/")):
            return
        with self.watching(None), suppress(OSError, ValueError):
            if event != "open" and "importlib" not in reader:
                reads.note(path)
            elif event == "open" and not arguments[2] & os.O_WRONLY:
                reads.note_file(Path(source_from_cache(path) if path.endswith(".pyc") else path))


def digest_of(name: str) -> str:
    """Return a hash of a file, of a folder's list or of a ``$VARIABLE``. It is empty if missing."""
    if name.startswith("$"):
        return fingerprint_of(os.fsencode(os.environ[name[1:]])) if name[1:] in os.environ else ""
    path = Path(name)
    with suppress(OSError, ValueError):
        if path.is_dir():
            names = {each.name for each in path.iterdir()} - {"__pycache__"}
            return fingerprint_of(*sorted(map(os.fsencode, names)))
        status = path.stat()
        if path.is_file() and status.st_size <= _LARGEST_HASHED_BYTES:
            return fingerprint_of(path.read_bytes())
        return f"{status.st_size} {status.st_mtime_ns}"
    return ""


def start_afresh(file: str | None = None) -> None:
    """Forget the scripts that have run, or only one, since their modules may have changed."""
    if READS.current is not None:  # An agent's own code is trying itself out.
        return
    for name, module in list(sys.modules.items()):
        if name.startswith(_PREFIX) and file in (None, module.__file__):
            del sys.modules[name]
    if file is None:
        READS.by_agent = {}


READS = _Watcher()
