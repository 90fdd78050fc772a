"""Finding the agent among one student's files, without running any of them."""

from __future__ import annotations

import ast
import re
import warnings
from collections.abc import Collection, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ninja_agents.notebooks import NOTEBOOK, code_cells
from ninja_agents.scripts import SCRIPT_SUFFIXES, USUAL_NAMES
from ninja_env import SettingError

AGENT_SUFFIXES = (*SCRIPT_SUFFIXES, ".safetensors", ".zip")
DUPLICATE = re.compile(r"(?: ?\(\d+\))+(?=(?:\.\w+)+$)")
"""What a browser adds to the name of a file that it has saved before."""

_LISTED = 5


def choose_agent_file(
    files: dict[str, bytes], known: str, pattern: str | None, is_partly_late: bool, notes: list[str]
) -> str:
    """Return the agent's file, which may be ``known`` already. Add any doubts to ``notes``."""
    bound = {name: _agent_names_in(name, raw) for name, raw in files.items()}
    chosen = _agent_among({known: []} if known else bound, pattern)
    others = [x for x in files if x != chosen and {"act", "agent"} & {*bound[x]}]
    rivals = [x for x in others if not (_imports(files, chosen, x) or _imports(files, x, chosen))]
    if pattern is None and rivals:
        folder = PurePosixPath(chosen).parent
        if is_partly_late or not all(PurePosixPath(x).is_relative_to(folder) for x in rivals):
            raise SettingError(_unclear([chosen, *rivals]))
        notes.append(f"{chosen} played, though {_listed(rivals)} has an agent too.")
    if has_suffix(chosen, SCRIPT_SUFFIXES) and not bound[chosen]:
        notes.append(f"{chosen} does not seem to define act, agent or Agent.")
    if bound[chosen][:2] == ["act", "agent"]:
        notes.append(f"{chosen} defines both act and agent, and act comes first.")
    return chosen


def _agent_among(files: dict[str, list[str]], pattern: str | None) -> str:
    """Apply the manual's rules in turn. The first that fits any file must fit only one."""

    def called(wanted: str) -> list[str]:
        depth = wanted.count("/") + 1
        names = {x: "/".join(x.lower().split("/")[-depth:]) for x in files}
        return [x for x, name in names.items() if fnmatchcase(DUPLICATE.sub("", name), wanted)]

    if pattern is not None:
        found = called(pattern.lower())
        found = [x for x in found if PurePosixPath(x).name == pattern] or found
    elif found := called("agent.py") or called(f"agent{NOTEBOOK}"):
        # This agent.py may be only a class that another file trains.
        acting = [x for x, names in files.items() if "act" in names]
        found += [] if {*found} & {*acting} else acting
    else:
        agents = [name for name in files if has_suffix(name, AGENT_SUFFIXES)]
        has_code = any(has_suffix(name, SCRIPT_SUFFIXES) for name in files)
        of_run = [] if has_code else called("policy.safetensors")
        found = [x for x in files if files[x]] or of_run or agents or called("*.npy")
    if len(found) == 1:
        return found[0]
    if found:
        raise SettingError(_unclear(found))
    wanted = pattern or f"{', '.join(AGENT_SUFFIXES)} or .npy file"
    raise SettingError(f"It has no {wanted}" + (f", only {_listed(files)}." if files else "."))


def _imports(files: dict[str, bytes], user: str, module: str) -> bool:
    line = rf"(?m)^\s*(?:from|import|exec)\b.*\b{re.escape(PurePosixPath(module).stem)}\b"
    return bool(re.search(line, code_of({user: files[user]})))


def _unclear(names: Collection[str]) -> str:
    hint = " If this folder is a whole class, grade that folder." * (len(names) > 2)
    return f"It is unclear which file is the agent: {_listed(names)}.{hint}"


def _agent_names_in(file: str, raw: bytes) -> list[str]:
    """Return the usual names of an agent that a file's top level binds."""
    code = code_of({file: raw})
    if not any(name in code for name in USUAL_NAMES):
        return []
    try:
        with warnings.catch_warnings(action="ignore"):
            lines = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # It must still be found, so that its error is shown.
        return [x for x in USUAL_NAMES if re.search(rf"(?m)^((def|class) +)?{x} *[(:=]", code)]
    bound = [getattr(line, "name", "") for line in lines]
    for line in lines:
        if isinstance(line, ast.ImportFrom):
            bound += [alias.asname or alias.name for alias in line.names]
        elif isinstance(line, ast.Assign | ast.AnnAssign):
            parts = (x for x in ast.walk(line) if isinstance(x, ast.Name))
            bound += [x.id for x in parts if isinstance(x.ctx, ast.Store)]
    return [name for name in USUAL_NAMES if name in bound]


def code_of(files: dict[str, bytes]) -> str:
    """Return the text of the scripts and of the notebooks' code, only to search it."""
    texts: list[str] = []
    for name, raw in files.items():
        if has_suffix(name, (NOTEBOOK,)):
            with suppress(SettingError):
                texts += code_cells(raw, name).values()
        elif has_suffix(name, SCRIPT_SUFFIXES):
            texts.append(raw.decode("utf-8-sig", "replace"))
    return "\n".join(texts)


def mentions(code: str, name: str) -> bool:
    """Whether a string in some code has a file's or a folder's name as a part of a path."""
    return name in code and bool(re.search(rf"""["'/\\]{re.escape(name)}["'/\\]""", code))


def has_suffix(name: str, suffixes: tuple[str, ...]) -> bool:
    return name.lower().endswith(suffixes)


def _listed(names: Iterable[str]) -> str:
    listed = sorted(names)
    more = f" and {len(listed) - _LISTED} more" if len(listed) > _LISTED else ""
    return ", ".join(listed[:_LISTED]) + more
