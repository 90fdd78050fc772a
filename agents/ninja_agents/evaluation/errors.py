"""An agent's failure, as the text that its episode keeps."""

from __future__ import annotations

import traceback
from asyncio import CancelledError
from itertools import dropwhile

import ninja_agents
import ninja_env
from ninja_env import SettingError
from ninja_env.files import printable

NOT_LOADED = "not loaded"
AGENT_FAILURES = (Exception, SystemExit, CancelledError, GeneratorExit)
"""What an agent may raise. Ctrl-C is the user's."""

_LONGEST_TEXT = 4000
_PLUMBING = (*ninja_agents.__path__, *ninja_env.__path__, "<frozen")


class AgentError(RuntimeError):
    """A failure that is known only as text, since it happened earlier or in another process.

    Attributes:
        cause: A few words for the episode's ``cause``.
    """

    def __init__(self, cause: str, text: str) -> None:
        super().__init__(cause, text)
        self.cause, self.text = cause, text

    def __str__(self) -> str:
        return self.text

    @classmethod
    def of(cls, error: BaseException) -> AgentError:
        """Describe what an agent raised. The traceback begins in the agent's own code."""
        if isinstance(error, AgentError):
            return error
        report = traceback.TracebackException.from_exception(error)
        report.stack[:] = dropwhile(lambda line: line.filename.startswith(_PLUMBING), report.stack)
        if isinstance(error, SettingError) and not report.stack:
            return cls("refused", _shortened(str(error)))
        return cls(
            f"raised {printable(type(error).__name__)}", _shortened("".join(report.format()))
        )


def _shortened(text: str) -> str:
    text, half = printable(text.rstrip()), _LONGEST_TEXT // 2
    return text if len(text) <= _LONGEST_TEXT else f"{text[:half]}\n...\n{text[-half:]}"
