"""Explains the errors that a mistake in a task causes deep inside the engine."""

from __future__ import annotations

import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from ninja_env.engine import SettingError

# Each pattern is searched for in "function: message". The two builds word some errors differently.
_HINTS = {
    r"None object expected": (
        "One of your methods returns a value, and the engine expects none. Pay a reward with "
        "self.earn(term), end the episode with self.win() or self.lose(), and give a stat with "
        "sheet.put(name, value)."
    ),
    r"i64 object expected": (
        "A cell and a direction are each one whole number. Use piece.cell or "
        "dungeon.grid.cell_at(point) for a cell, and UP, DOWN, LEFT or RIGHT for a direction."
    ),
    r"\bint object expected": "Scores, health and damage are whole numbers: convert with int().",
    r" object expected; got ": (
        "The compiled engine checks the type of all that you pass, assign or return to it. "
        "Convert the value to the type that it names."
    ),
    r"^cell_at: ('int' object is not iterable|cannot unpack non-iterable int)": (
        "This needs a point, and got a cell. Use piece.position or dungeon.grid.point(cell)."
    ),
    r"attribute 'in_play'": "The __init__ of a piece must call super().__init__() first.",
    r"attribute 'dungeon'": (
        "A piece has no dungeon until it is on the map. In begin(), call super().begin(seed) "
        "before you use the game's."
    ),
    r"'position' .*(not writable|no setter)": "Move a creature with dungeon.move(creature, cell).",
    r"'(won|over)' .*(not writable|no setter)": "End the episode with self.win() or self.lose().",
    r"\.reset\(\) takes": "The name reset is the engine's: set up an episode in begin(seed).",
}


@contextmanager
def errors_explained(env_id: str) -> Iterator[None]:
    """Turn an error with a known cause into a `SettingError`, and pass any other on as it is."""
    try:
        yield
    except (AttributeError, TypeError) as error:
        function = traceback.extract_tb(error.__traceback__)[-1].name
        for pattern, hint in _HINTS.items():
            if re.search(pattern, f"{function}: {error}"):
                raise SettingError(f"{env_id}: {error}. {hint}") from error
        raise
