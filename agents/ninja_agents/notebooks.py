"""Running a Jupyter notebook's code without Jupyter."""

from __future__ import annotations

import ast
import json
import linecache
import re
import sys
import warnings
from types import ModuleType

from ninja_env import SettingError

NOTEBOOK = ".ipynb"
_SKIP_TAG = "skip-grading"
_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_RUN = re.compile(r"""(?:-[it] +)*(["']?)(?P<file>(?<=["'])[^"']+|[^\s"'#]+)\1 *(?:#.*)?""")
# An indent, perhaps an assignment, and then a magic, a shell command or a request for help.
_MAGIC = re.compile(
    r"(\s*+)([\w., ]+=\s*)?(?:%+(\w+)|!|\?|[\w.]+\?+$|(?:pip|conda) (?=install ))\s*(.*)", re.DOTALL
)


def code_cells(raw: bytes, name: str) -> dict[str, str]:
    """Return each code cell as plain Python, by a name for tracebacks."""
    try:
        return {
            f"{name}, cell {number}": _plain_python("".join(cell["source"]))
            for number, cell in enumerate(json.loads(raw)["cells"], 1)
            if cell["cell_type"] == "code"
            and _SKIP_TAG not in cell.get("metadata", {}).get("tags", ())
        }
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError, MemoryError):
        raise SettingError(f"{name} is not a notebook: save it from Jupyter again.") from None


def run_cells(cells: dict[str, str], module: ModuleType) -> None:
    """Run the cells in order. As in Jupyter, they are the main program."""
    from ninja_env import episodes  # on demand, since every import of ninja_agents comes here

    vars(module).update(__name__="__main__", display=_show_nothing)
    if "matplotlib.pyplot" not in sys.modules:
        import matplotlib

        matplotlib.use("agg")  # Otherwise plt.show() would wait for a window to be closed.
    main, sys.modules["__main__"] = sys.modules["__main__"], module
    vars(episodes).update(play=_show_nothing, show_film=_show_nothing)
    try:
        for name, code in cells.items():
            linecache.cache[name] = len(code), None, code.splitlines(keepends=True), name
            exec(compile(code, name, "exec", dont_inherit=True), vars(module))
    finally:
        sys.modules["__main__"] = main
        for name in ("play", "show_film"):
            vars(episodes).pop(name, None)  # The real ones are found on demand.


def _show_nothing(*_: object, **__: object) -> None:
    pass


def _plain_python(cell: str) -> str:
    """Keep what IPython's magics would run or define, and drop the rest."""
    if magic := _CELL_MAGIC.match(cell):
        body, words = cell[magic.end() :], magic[2].split()
        if magic[1] == "writefile" and words:
            file = f"open({words[-1]!r}, {'a' if '-a' in words else 'w'!r}, encoding='utf-8')"
            return f"with {file} as _file: _file.write({body!r})"
        return "\n" + _plain_python(body) if magic[1] in ("time", "capture", "prun") else ""
    lines = cell.split("\n")
    indent = re.match(r"[ \t]*", cell.lstrip("\r\n"))
    lines = [line.removeprefix(indent[0] if indent else "") for line in lines]
    while True:
        try:
            with warnings.catch_warnings(action="ignore"):  # Running the cell gives them.
                ast.parse("\n".join(lines))
            break
        except SyntaxError as error:
            # Only the parser can tell a magic from a line of a string, or from a remainder.
            at = min(error.lineno or 1, len(lines)) - 1
            if not (magic := _MAGIC.fullmatch(lines[at].rstrip())):
                break
        end = at + 1
        while lines[end - 1].rstrip().endswith("\\") and end < len(lines):
            end += 1
        start, rest = magic[1] + (magic[2] or ""), magic[4]
        if magic[3] == "time":
            lines[at] = start + rest
        elif magic[3] == "run":
            lines[at] = start + _running(rest)
        else:
            lines[at:end] = [f"{start}[]", *[""] * (end - at - 1)]
    return "\n".join(lines)


def _running(arguments: str) -> str:
    """Return what stands for ``%run``. To leave it out could leave an agent untrained."""
    if not (match := _RUN.fullmatch(arguments)) or match["file"].endswith(NOTEBOOK):
        message = f"%run {arguments} cannot be marked: run one .py file, with no arguments."
        return f"exec({f'raise RuntimeError({message!r})'!r})"
    file = f"{match['file'].removesuffix('.py')}.py"
    return f"exec(__import__('pathlib').Path({file!r}).read_bytes())"
