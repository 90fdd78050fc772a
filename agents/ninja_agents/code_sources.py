"""The sources of a user's own agents: an object, a ``module:callable`` or a Python file."""

from __future__ import annotations

import inspect
import os
import sys
from abc import abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, chdir, suppress
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, ClassVar

import gymnasium as gym

from ninja_agents.agent import Agent
from ninja_agents.agent_source import AgentSource
from ninja_agents.custom import (
    CustomAgent,
    callable_in,
    could_play,
    import_callable,
    is_agent,
    takes_env,
)
from ninja_agents.neighbours import NEIGHBOURS
from ninja_agents.text_agent import TextAgent
from ninja_env import SettingError
from ninja_env.envs import NinjaEnv
from ninja_env.files import fingerprint_of, printable, read_limited

_USUAL_NAMES = ("act", "agent", "Agent")
_MAX_SCRIPT_BYTES = 64 * 2**20
# Many a script begins by changing to its own folder, and it needs that again when it plays.
_FOLDERS_ENTERED: dict[str, Path] = {}


@dataclass(frozen=True, kw_only=True)
class CodeSource(AgentSource):
    """A user's function, class or object."""

    runs_code: ClassVar[bool] = True

    @abstractmethod
    def load_target(self) -> Callable[..., Any]:
        """Return the user's function, class or object."""

    def build(self, env: Any) -> Agent:
        return CustomAgent(env, self.load_target())

    def hidden_fields(self, env_id: str) -> dict[str, Any]:
        target = self.load_target()
        fields: dict[str, Any] = {"privileged": bool(getattr(target, "privileged", False))}
        if getattr(target, "obs_mode", None) == "text":
            fields["observation"] = {"obs_mode": "text"}
        if not takes_env(target) and any(map(_reads_an_env, _held_by(target))):
            fields["warning"] = (
                "It holds an env of its own, which is not the one that is played. To read that "
                "one, write a function or a class whose first parameter is env."
            )
        return fields


@dataclass(frozen=True, kw_only=True)
class ObjectSource(CodeSource):
    """Holds the function or class itself, so that a worker can run it without its file."""

    target: Callable[..., Any]

    def load_target(self) -> Callable[..., Any]:
        return self.target


@dataclass(frozen=True, kw_only=True)
class ModuleSource(CodeSource):
    """A ``module:callable`` that has not been imported yet."""

    reference: str

    def load_target(self) -> Callable[..., Any]:
        return import_callable(self.reference)

    def hidden_fields(self, env_id: str) -> dict[str, Any]:
        fields = super().hidden_fields(env_id)
        file = getattr(sys.modules[self.reference.partition(":")[0]], "__file__", None)
        if file is not None and Path(file).is_file():
            fields["fingerprint"] = fingerprint_of(Path(file).read_bytes())
        return fields

    def opened(self, env_id: str) -> AgentSource:
        fields = {**vars(self), **self.hidden_fields(env_id)}
        del fields["reference"]
        return ObjectSource(**fields, target=self.load_target())


@dataclass(frozen=True, kw_only=True)
class ScriptSource(CodeSource):
    """A Python file, and the name of the agent in it if the user gave that."""

    path: str
    code: bytes = field(repr=False)
    attribute: str | None

    @classmethod
    def read(cls, name: str, path: Path, attribute: str | None) -> ScriptSource:
        code = read_limited(path, _MAX_SCRIPT_BYTES, "a Python file with an agent")
        fields = {"path": str(path.absolute()), "code": code, "attribute": attribute}
        return cls(name=name, fingerprint=fingerprint_of(code), **fields)  # type: ignore[arg-type]

    def load_target(self) -> Callable[..., Any]:
        module = self._module()
        return callable_in(module, self.attribute or self._agent_name(module), self._file_name)

    def hidden_fields(self, env_id: str) -> dict[str, Any]:
        with working_folder_kept():
            return super().hidden_fields(env_id)

    @property
    def _file_name(self) -> str:
        return printable(Path(self.path).name)

    def _module(self) -> ModuleType:
        # Its own name would clash with another folder's agent.py, or with a library such as random.
        name = f"ninja_agent_{fingerprint_of(self.path.encode(errors='replace'), self.code)}"
        NEIGHBOURS.turn_to(str(Path(self.path).parent))
        if name not in sys.modules:
            sys.modules[name] = module = ModuleType(name)
            module.__file__ = self.path
            folder = Path.cwd()
            arguments, sys.argv = sys.argv, [self.path]  # Its argparse would refuse our options.
            try:
                exec(compile(self.code, self.path, "exec", dont_inherit=True), vars(module))
            except BaseException:
                del sys.modules[name]
                raise
            finally:
                sys.argv = arguments
            if Path.cwd() != folder:
                _FOLDERS_ENTERED[name] = Path.cwd()
        os.chdir(_FOLDERS_ENTERED.get(name, os.curdir))
        return sys.modules[name]

    def _agent_name(self, module: ModuleType) -> str:
        names = [name for name, thing in vars(module).items() if is_agent(thing)]
        own = [
            name
            for name in names
            if name[0] != "_" and getattr(vars(module)[name], "__module__", "") == module.__name__
        ]
        # The function that a `TextAgent` wraps is no agent itself.
        own = [name for name in names if isinstance(vars(module)[name], TextAgent)] or own
        own = [name for name in own if could_play(vars(module)[name])] or own
        usual = [name for name in _USUAL_NAMES if name in names]
        if usual or len(own) == 1:
            return (usual or own)[0]
        found = f"defines {', '.join(own)}" if own else "defines no function or class"
        raise SettingError(
            f"{self._file_name} {found}. Call your agent {' or '.join(_USUAL_NAMES)}, or name it "
            f"as in {self._file_name}:{(own or ['name'])[-1]}."
        )


def working_folder_kept() -> AbstractContextManager[None]:
    """Come back if an agent changes the folder, since the user's paths start from it."""
    return chdir(os.curdir)


def _held_by(target: Any) -> list[Any]:
    """Return an object and its attributes, or the variables that a function uses."""
    target = getattr(target, "__self__", target)
    if inspect.isfunction(target):
        with suppress(ValueError):  # A variable may not be set yet.
            variables = inspect.getclosurevars(target)
            return [*variables.nonlocals.values(), *variables.globals.values()]
    return [target, *getattr(target, "__dict__", {}).values()]


def _reads_an_env(thing: Any) -> bool:
    if isinstance(thing, Agent):
        return thing.privileged
    return isinstance(thing, gym.Env) and isinstance(thing.unwrapped, NinjaEnv)
