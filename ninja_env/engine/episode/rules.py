"""The keywords that set a game's rules."""

from __future__ import annotations

from typing import Any

from mypy_extensions import mypyc_attr

from ninja_env.engine.runtime.copying import Constant


@mypyc_attr(allow_interpreted_subclasses=True)
class Rules(Constant):
    """A game's checked settings. A subclass takes each keyword, with a default, in ``__init__``.

    Attributes:
        keywords: The plain values that would build these rules again.
        unused: Those of them that have no effect beside the others.
    """

    def __init__(self, keywords: dict[str, Any]) -> None:
        self.keywords = keywords
        self.unused: tuple[str, ...] = ()
