"""The space of text observations."""

from __future__ import annotations

import string
from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import read_from_shared_memory

_ASCII = frozenset(string.ascii_letters + string.digits + string.punctuation + " \n")
_BLOCK = 128  # Unicode keeps the letters of an alphabet together, in about this many.


class TextSpace(spaces.Text):
    """A `Text` space that also works in an `AsyncVectorEnv` with shared memory."""

    @classmethod
    def for_writing(cls, sample: str, max_length: int) -> TextSpace:
        """The space of ASCII and of the other alphabets that ``sample`` uses."""
        blocks = {ord(each) // _BLOCK for each in sample}
        near = (chr(block * _BLOCK + place) for block in blocks for place in range(_BLOCK))
        own = {each for each in sample if not each.isspace()}
        characters = _ASCII | own | set(filter(str.isprintable, near))
        # The order numbers the characters, and that of a set differs from process to process.
        return cls(max_length, charset="".join(sorted(characters)))

    def escaped(self, text: str) -> str:
        """The text with an escape such as ``\\u2603`` for each character that is not allowed."""
        foreign = set(text) - self.character_set
        return text.translate({ord(each): ascii(each)[1:-1] for each in foreign})


class _SharedTexts(Sequence[str]):
    """The texts that are in shared memory now.

    An `AsyncVectorEnv` reads its memory once, and expects a live view, of which it returns a deep
    copy at each step. Gymnasium's own reader for `Text` gives strings, which never change.
    """

    def __init__(self, space: TextSpace, memory: Any, n: int) -> None:
        self._characters = space.character_list
        self._rows = np.frombuffer(memory.get_obj(), np.int32).reshape(n, -1)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return tuple(self)[index]
        row = self._rows[index]
        return "".join([self._characters[each] for each in row[row < len(self._characters)]])

    def __deepcopy__(self, memo: Any) -> tuple[str, ...]:
        return tuple(self)


@read_from_shared_memory.register(TextSpace)
def _read_texts(space: TextSpace, shared_memory: Any, n: int = 1) -> Any:
    return _SharedTexts(space, shared_memory, n)
