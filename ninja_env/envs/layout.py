"""What an env's spaces are made from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ninja_env.engine import Game, ObservationBuffer, SettingError, brief, clone, whole_number

FULL_VIEW = "full"
MAX_VIEW = 255


@dataclass(frozen=True)
class Layout:
    """The names and sizes behind an env's spaces.

    Attributes:
        actions: What each action does.
        planes: What each plane of ``grid`` shows.
        stats: What each entry of ``stats`` is.
        view: The window's width, or ``"full"``.
        height: The observation's rows of cells.
        width: Its columns of cells.
    """

    actions: tuple[str, ...]
    planes: tuple[str, ...]
    stats: tuple[str, ...]
    view: int | str
    height: int
    width: int

    @classmethod
    def of(cls, game: Game, view: Any) -> Layout:
        """Measure the next episode of a game, on a copy. Unplayable rules fail here."""
        view = checked_view(view)
        sample = clone(game)
        sample.reset(0)
        width, height = (view, view) if isinstance(view, int) else sample.largest_map()
        planes = sample.dungeon.kinds.planes
        if not (sample.stats() and sample.action_names()):
            raise SettingError(
                f"{type(game).__name__} needs at least one action, and report() at least one stat."
            )
        return cls(sample.action_names(), planes, tuple(sample.stats()), view, height, width)

    def make_buffer(self, slots: int) -> ObservationBuffer:
        """Room for the engine to record this many games."""
        centred = self.view != FULL_VIEW
        return ObservationBuffer(
            slots, self.width, self.height, centred, len(self.planes), len(self.stats)
        )

    def differences(self, other: Layout) -> str:
        """How another layout's spaces differ, in words; empty if they do not."""
        if other is self:
            return ""
        return "; ".join(
            f"{name} {getattr(other, name)} instead of {getattr(self, name)}"
            for name in ("actions", "planes", "stats", "view", "height", "width")
            if getattr(self, name) != getattr(other, name)
        )


def checked_view(view: Any) -> int | str:
    """A user's ``view``, as a plain value."""
    if isinstance(view, str) and view == FULL_VIEW:
        return FULL_VIEW
    try:
        width = whole_number("view", view, 3, MAX_VIEW)
    except SettingError:
        width = 0
    if width % 2 == 0:
        raise SettingError(
            f"view={brief(view)}: use an odd width from 3 to {MAX_VIEW}, or {FULL_VIEW!r}."
        )
    return width
