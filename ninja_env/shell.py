"""Commands for the user to paste, quoted for the shell of this system."""

from __future__ import annotations

import re
import shlex
import sys
from collections.abc import Iterable

_PLAIN_FOR_CMD = re.compile(r"[\w+=:./\\-]+", re.ASCII)


def shell_command(words: Iterable[str]) -> str:
    """Join words for ``cmd.exe`` on Windows, and for a POSIX shell elsewhere."""
    if sys.platform == "win32":
        return " ".join(map(_quoted_for_cmd, words))
    return shlex.join(words)


def _quoted_for_cmd(word: str) -> str:
    """`subprocess.list2cmdline` is not enough: it leaves ``&``, ``|`` and ``%`` for the shell."""
    if _PLAIN_FOR_CMD.fullmatch(word):
        return word
    # cmd.exe expands %NAME% even in quotes, and only outside them does a caret escape.
    return "^%".join(_in_quotes(part) for part in word.split("%"))


def _in_quotes(text: str) -> str:
    # A backslash escapes only before a quote. A doubled quote keeps cmd.exe inside the quotes.
    escaped = re.sub(r'(\\+)(?="|\Z)', r"\1\1", text).replace('"', '""')
    return f'"{escaped}"'
