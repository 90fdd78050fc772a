"""What an env's spaces are made from."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import (
    LAYER_BITS,
    Game,
    ObservationBuffer,
    SettingError,
    brief,
    clone,
    expand_planes,
    known_names,
    whole_number,
)
from ninja_env.envs.symmetries import ItemSlot, declared_by, migrated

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
        hide: The game's planes and stats that are left out.
        goal: The pair of stats, such as ``"exit"``, by which a network mirrors its view.
        heading: The pair by which it only rotates it, if it sees no goal.
        mirrored: What each action becomes when east and west are swapped. Empty if not known.
        transposed: What each becomes when east and south are swapped.
        item_slots: The stats that show items, and the actions on each.
    """

    actions: tuple[str, ...]
    planes: tuple[str, ...]
    stats: tuple[str, ...]
    view: int | str
    height: int
    width: int
    hide: tuple[str, ...] = ()
    goal: str = ""
    heading: str = ""
    mirrored: tuple[str, ...] = field(default=(), repr=False)
    transposed: tuple[str, ...] = field(default=(), repr=False)
    item_slots: tuple[ItemSlot, ...] = field(default=(), repr=False, hash=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrated(state))  # A model.zip pickles its layout.

    @classmethod
    def of(cls, game: Game, view: Any) -> Layout:
        """Measure the next episode of a game, on a copy. Unplayable rules fail here."""
        view = checked_view(view)
        sample = clone(game)
        sample.reset(0)
        width, height = (view, view) if isinstance(view, int) else sample.largest_map()
        actions, planes, stats = (
            sample.action_names(),
            sample.dungeon.kinds.planes,
            (*sample.stats(),),
        )
        if not (stats and actions):
            raise SettingError(
                f"{type(game).__name__} needs at least one action, and report() at least one stat."
            )
        return cls(actions, planes, stats, view, height, width, **declared_by(sample, stats))

    def without(self, hide: Any) -> Layout:
        """This layout without the planes and stats that a user's ``hide`` names."""
        listed = hide.split(",") if isinstance(hide, str) else hide
        patterns = list(listed) if isinstance(listed, Iterable) else [listed]
        if not all(isinstance(pattern, str) for pattern in patterns):
            raise SettingError(f'hide={brief(hide)}: list planes and stats, as in ["visited*"].')
        names = dict.fromkeys((*self.planes, *self.stats))
        hidden = set[str]()
        for pattern in map(str.strip, patterns):
            found = [pattern] if pattern in names else [x for x in names if fnmatchcase(x, pattern)]
            known_names("plane or stat", found or [pattern], names)
            hidden.update(found)
        planes, stats = (
            tuple(name for name in part if name not in hidden) for part in (self.planes, self.stats)
        )
        if not (planes and stats):
            raise SettingError(f"hide={brief(hide)} hides too much: leave a plane and a stat.")
        hide = tuple(name for name in names if name in hidden)
        return replace(self, planes=planes, stats=stats, hide=hide)

    def unpack(self, obs: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """The ``"grid"`` observation for a ``"packed"`` one, or for a batch of any shape."""
        shape = (len(self.planes), self.height, self.width)
        layers = -(-len(self.planes) // LAYER_BITS)
        size = layers * self.height * self.width
        is_whole = isinstance(obs, Mapping) and "grid" in obs and "stats" in obs
        packed = np.asarray(obs["grid"]) if is_whole else np.empty(0)
        if packed.dtype != np.uint8 or packed.shape[-1:] != (size,):
            raise SettingError(
                f"unpack() got a grid of {packed.dtype} {packed.shape}: pass an observation of "
                f"obs_mode='packed' for this layout, with stats and a grid of {size} bytes."
            )
        windows = np.ascontiguousarray(packed).reshape(-1, layers, self.height, self.width)
        grid = planes_of(windows, shape).reshape(*packed.shape[:-1], *shape)
        return {"grid": grid, "stats": np.array(obs["stats"])}

    def corner(self, game: Game) -> tuple[int, int]:
        """The column and row of the map at which a game's observation starts."""
        if self.view == FULL_VIEW:
            return 0, 0
        x, y = game.dungeon.player.position
        return x - self.width // 2, y - self.height // 2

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


def planes_of(
    layers: NDArray[np.uint8], shape: tuple[int, int, int], out: NDArray[np.int8] | None = None
) -> NDArray[np.int8]:
    """Binary planes of this shape, for each of some windows with eight planes to a byte.

    They are in ``out`` if the compiled engine can write them there, and otherwise new.
    """
    planes = np.empty((len(layers), *shape), np.int8) if out is None else out
    if expand_planes(layers, planes, shape[0], shape[1] * shape[2]):
        return planes
    return np.unpackbits(layers, axis=1, count=shape[0], bitorder="little").view(np.int8)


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
