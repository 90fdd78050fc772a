"""The running log of a game's events."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from typing import NamedTuple

from ninja_env.engine import Dungeon, Game, events
from ninja_env.ui.art.theme import Tone
from ninja_env.ui.data.sight import Sight

_LINES_KEPT = 16


class Line(NamedTuple):
    """One sentence of the log, and the step at which it happened."""

    text: str
    tone: Tone
    step: int


class Journal:
    """Collects a game's events as log lines. Recording the same step twice adds nothing.

    Attributes:
        lines: The episode's latest lines, oldest first.
    """

    def __init__(self) -> None:
        self.lines: deque[Line] = deque(maxlen=_LINES_KEPT)
        self._dungeon: Dungeon | None = None
        self._seed: int | None = None
        self._step = 0

    def record(self, game: Game) -> list[Line]:
        """Note what has happened since the last call, and return those lines."""
        dungeon = game.dungeon
        # Compare the dungeon too, because a reset can keep the same seed and step.
        if dungeon is self._dungeon and game.steps == self._step:
            return []
        news = []
        if game.steps == 0 or game.seed != self._seed:
            self.lines.clear()
            opening = f"At step {game.steps}" if game.steps else "New game"
            news.append(Line(f"{opening}: seed {game.seed}.", Tone.NEUTRAL, 0))
        elif game.steps <= self._step:
            # A snapshot was restored, so the later lines have not happened.
            self.lines = deque((line for line in self.lines if line.step < game.steps), _LINES_KEPT)
        news += step_lines(game)
        self.lines.extend(news)
        self._dungeon, self._seed, self._step = dungeon, game.seed, game.steps
        return news

    def note(self, text: str) -> None:
        """Add a line of one's own, unless it has just been added."""
        if (line := Line(text, Tone.NEUTRAL, self._step)) not in self.lines:
            self.lines.append(line)

    def rewind(self, game: Game, lines: Iterable[Line]) -> None:
        """Restore the lines that the journal held when the game was last at this step."""
        self.lines = deque(lines, _LINES_KEPT)
        self._dungeon, self._seed, self._step = game.dungeon, game.seed, game.steps


def step_lines(game: Game) -> list[Line]:
    """Return the log lines of the last step only."""
    told = Sight(game).events()
    return [Line(event.log_line(), _tone(event, game.dungeon), game.steps) for event in told]


def _tone(event: events.Event, dungeon: Dungeon) -> Tone:
    player = dungeon.player
    if isinstance(event, events.Warned):
        return Tone.WARNING
    if isinstance(event, events.Injured) and event.target is player:
        return Tone.BAD
    if isinstance(event, events.Died):
        return Tone.BAD if event.creature is player else Tone.GOOD
    if isinstance(event, events.Escaped | events.Descended | events.Healed | events.PickedUp):
        return Tone.GOOD if event.creature is player else Tone.NEUTRAL
    return Tone.NEUTRAL
