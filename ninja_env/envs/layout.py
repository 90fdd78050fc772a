"""What an env's spaces are made from."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy import empty, frombuffer  # Python cannot cache a look-up in NumPy's module.
from numpy.typing import DTypeLike, NDArray

from ninja_env.engine import (
    LAYER_BITS,
    Game,
    ObservationBuffer,
    SettingError,
    action_masks,
    brief,
    clone,
    expand_planes,
    known_names,
    whole_number,
)
from ninja_env.envs.symmetries import ItemSlot, declared_by, migrated

FULL_VIEW = "full"
MAX_VIEW = 255
_NAMED_PARTS = ("actions", "planes", "stats")
_LONGEST_LIST = 100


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
        spaces_of: The ids that share these spaces, if the keyword of that name gave any.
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
    spaces_of: tuple[str, ...] = field(default=(), repr=False)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrated(state))  # A model.zip pickles its layout.

    @classmethod
    def of(cls, game: Game, view: Any) -> Layout:
        """Measure the next episode of a game, on a copy. Unplayable rules fail here."""
        view = checked_view(view)
        sample = clone(game)
        sample.reset(0)
        width, height = (view, view) if isinstance(view, int) else sample.largest_map()
        actions, stats = sample.action_names(), tuple(sample.stats())
        planes = sample.dungeon.kinds.planes
        if not (stats and actions):
            raise SettingError(
                f"{type(game).__name__} needs at least one action, and report() at least one stat."
            )
        return cls(actions, planes, stats, view, height, width, **declared_by(sample, stats))

    def for_sharing(self, game: Game) -> Layout:
        """This layout of a game, with the names that its stats have under ``spaces_of``."""
        return replace(self, stats=tuple(game.shared_names.get(name, name) for name in self.stats))

    @classmethod
    def shared(cls, by_id: Mapping[str, Layout]) -> Layout:
        """Every action, plane and stat of some layouts with one view, and what all declare."""
        first, *_ = layouts = list(by_id.values())
        fields: dict[str, Any] = {"spaces_of": tuple(by_id)}
        for part in _NAMED_PARTS:
            fields[part] = tuple(dict.fromkeys(x for each in layouts for x in getattr(each, part)))
        for part, unknown in (("goal", ""), ("heading", ""), ("item_slots", ())):
            if any(getattr(each, part) != getattr(first, part) for each in layouts):
                fields[part] = unknown
        for part in ("mirrored", "transposed"):
            pairs = {x for each in layouts for x in zip_longest(each.actions, getattr(each, part))}
            is_known = len(pairs) == len(images := dict(pairs)) and all(images.values())
            fields[part] = tuple(images[name] for name in fields["actions"] if is_known)
        return replace(first, **fields)

    @property
    def packed_shape(self) -> tuple[int, int, int]:
        """That of the planes, with eight to a byte."""
        return -(-len(self.planes) // LAYER_BITS), self.height, self.width

    def lacks(self, other: Layout) -> list[str]:
        """The actions, planes and stats of another layout that this one neither has nor hides."""
        known = {part: {*getattr(self, part), *self.hide} for part in _NAMED_PARTS}
        return [x for part in _NAMED_PARTS for x in getattr(other, part) if x not in known[part]]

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
        size = math.prod(self.packed_shape)
        is_whole = isinstance(obs, Mapping) and "grid" in obs and "stats" in obs
        packed = np.asarray(obs["grid"]) if is_whole else np.empty(0)
        if packed.dtype != np.uint8 or packed.shape[-1:] != (size,):
            raise SettingError(
                f"unpack() got a grid of {packed.dtype} {packed.shape}: pass an observation of "
                f"obs_mode='packed' for this layout, with stats and a grid of {size} bytes."
            )
        layers = np.ascontiguousarray(packed).reshape(packed.shape[:-1] + self.packed_shape)
        grid = planes_of(layers, (len(self.planes), self.height, self.width))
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
        return "; ".join(
            f"{name} {_difference(getattr(other, name), getattr(self, name))}"
            for name in (*_NAMED_PARTS, "view", "height", "width")
            if getattr(self, name) != getattr(other, name)
        )


def _difference(theirs: Any, ours: Any) -> str:
    if not isinstance(theirs, tuple):
        return f"{theirs} instead of {ours}"
    changes = [
        f"that {verb} {textwrap.shorten(names, _LONGEST_LIST, placeholder=' and more')}"
        for verb, one, other in (("add", theirs, ours), ("lack", ours, theirs))
        if (names := ", ".join(name for name in one if name not in other))
    ]
    return " and ".join(changes) or "in another order"


class ActionMap:
    """Translates between an env's actions and its game's, which differ only with ``spaces_of``.

    An action that the game lacks is masked, and stands for its ``wait``, or else for its first
    action. So every episode is one of the plain id, which replays and regret rely on.

    Attributes:
        to_game: The game's action for each of the env's.
    """

    def __init__(self, shown: tuple[str, ...], own: tuple[str, ...]) -> None:
        self._own = own
        places = {name: place for place, name in enumerate(own)}
        self.is_identity = shown == own
        self.to_game = tuple(places.get(name, places.get("wait", 0)) for name in shown)
        self._from_game = {action: place for place, action in enumerate(self.to_game)}
        self._from_game |= {places[x]: place for place, x in enumerate(shown) if x in places}
        self._padded = np.array([-1, *self.to_game, -1], np.int64)
        self._is_own = np.array([name in places for name in shown])

    def for_game(self, action: Any) -> Any:
        """The game's action for one of the env's."""
        if self.is_identity:
            return action
        return self.to_game[whole_number("action", action, 0, len(self.to_game) - 1)]

    def row_for_game(self, actions: NDArray[np.int64]) -> NDArray[np.int64]:
        """The game's action for each of the env's. One that is out of range stays so."""
        return actions if self.is_identity else self._padded.take(actions + 1, mode="clip")

    def from_game(self, action: int) -> int:
        """The env's action for one of the game's."""
        if self.is_identity:
            return action
        if action not in self._from_game:
            raise SettingError(f"spaces_of has no action {self._own[action]!r}: list this id too.")
        return self._from_game[action]

    def masks(self, own: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """The env's masks, from rows of the game's."""
        return own if self.is_identity else own.take(self.to_game, -1) & self._is_own

    def masks_in(self, game: Game) -> NDArray[np.bool_]:
        """The env's masks in one game."""
        return self.masks(copy_of(action_masks([game], len(self._own)), np.bool_))


def masks_of(games: Sequence[Game]) -> NDArray[np.bool_]:
    """A row of masks for each game's own actions."""
    masks = action_masks(list(games), len(games[0].action_names()))
    return copy_of(masks, np.bool_).reshape(len(games), -1)


def copy_of(column: Any, dtype: DTypeLike) -> NDArray[Any]:
    """A new array with the contents of one of the engine's ``vec``s."""
    return frombuffer(bytearray(column), dtype)


def planes_of(
    layers: NDArray[np.uint8], shape: tuple[int, int, int], out: NDArray[np.int8] | None = None
) -> NDArray[np.int8]:
    """Binary planes of this shape, for a window with eight planes to a byte, or for a batch.

    They are in ``out`` if the compiled engine can write them there, and otherwise new.
    """
    planes = empty(layers.shape[:-3] + shape, np.int8) if out is None else out
    if expand_planes(layers, planes, shape[0], shape[1] * shape[2]):
        return planes
    return np.unpackbits(layers, axis=-3, count=shape[0], bitorder="little").view(np.int8)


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
