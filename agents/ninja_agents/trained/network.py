"""The architecture of a policy, as plain values that a weights file can record."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ninja_agents.trained.routes import RouteEncoder, has_routes
from ninja_agents.trained.symmetry import SymmetryEncoder
from ninja_env.engine import SettingError, brief, one_of, whole_number
from ninja_env.envs import OBSERVERS, Layout, checked_view

ALGORITHMS = PPO, MASKABLE, RECURRENT = ("ppo", "maskable", "recurrent")
KINDS = PLAIN, SYMMETRIC, ROUTES, OWN = ("plain", "symmetric", "routes", "own")
WINDOW = "window"
"""The training option that asks for a plain or a symmetric network, and not for `ROUTES`."""

_MAX_LAYERS = 8
_MAX_WIDTH = 2048


@dataclass(frozen=True)
class Network:
    """The architecture of a policy. The constructor checks the values.

    Attributes:
        layout: The env's actions, planes, stats and view.
        hidden: The widths of the layers that the actor and the critic share.
        kind: ``symmetric`` if it ends in a `Head`, and ``plain`` if in SB3's heads. ``routes`` is
            symmetric, and reads a `RouteEncoder`. A user's ``own`` needs its features extractor,
            or has SB3's usual one.
    """

    algorithm: str
    obs_mode: str
    layout: Layout
    hidden: tuple[int, ...]
    kind: str = PLAIN

    def __post_init__(self) -> None:
        one_of("kind", self.kind, KINDS)
        one_of("algorithm", self.algorithm, ALGORITHMS)
        one_of("obs_mode", self.obs_mode, OBSERVERS)
        checked_view(self.layout.view)
        object.__setattr__(self, "hidden", checked_widths(self.hidden))
        if self.kind == ROUTES and not has_routes(self.layout):
            raise SettingError("its observation does not suit a network that reads routes")

    @property
    def sees_pixels(self) -> bool:
        return self.obs_mode == "pixels"

    @property
    def option(self) -> str:
        """The ``--network`` that trains it."""
        return ROUTES if self.kind == ROUTES else WINDOW

    @property
    def observation(self) -> dict[str, Any]:
        """The env keywords that give the observation that this network expects."""
        lists = {name: list(getattr(self.layout, name)) for name in ("hide", "spaces_of")}
        stated = {name: each for name, each in lists.items() if each}
        return {"obs_mode": self.obs_mode, "view": self.layout.view, **stated}


def encoder_for(kind: str, layout: Layout) -> SymmetryEncoder:
    """Return what selects the inputs of one of our MLPs."""
    return RouteEncoder(layout) if kind == ROUTES else SymmetryEncoder(layout, kind == SYMMETRIC)


def checked_widths(widths: Any) -> tuple[int, ...]:
    """Check a list of layer widths, and return it as a tuple of plain integers."""
    is_list = isinstance(widths, Sequence) and not isinstance(widths, str)
    if not is_list or not 1 <= len(widths) <= _MAX_LAYERS:
        raise SettingError(f"hidden={brief(widths)}: list 1 to {_MAX_LAYERS} layer widths.")
    return tuple(whole_number("hidden", width, 1, _MAX_WIDTH) for width in widths)
