"""What a caller asks the window to show besides the game, as plain data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ninja_env.engine import DungeonElement
from ninja_env.ui.art.theme import Tone


class KeyHint(NamedTuple):
    """A key, as it is labelled, and what it does."""

    key: str
    effect: str


@dataclass(frozen=True)
class Banner:
    """A message over the map, with key hints. It dims the map, or else sits at the map's edge."""

    title: str
    text: str = ""
    tone: Tone = Tone.NEUTRAL
    keys: tuple[KeyHint, ...] = ()
    dims: bool = True


@dataclass(frozen=True)
class Playback:
    """The name, speed and progress of the episode that is being watched."""

    name: str
    pace: str
    step: int
    length: int | None


@dataclass(frozen=True)
class PolicyReadout:
    """An agent's output for the step shown: a probability for each action, and a value.

    Attributes:
        chosen: The index of the action that it takes next. It and ``value`` are ``None`` when the
            episode has ended.
    """

    actions: tuple[str, ...]
    probabilities: tuple[float, ...]
    chosen: int | None
    value: float | None

    def blank(self) -> PolicyReadout:
        """Return a readout with the same actions and no values."""
        return PolicyReadout(self.actions, (0.0,) * len(self.actions), None, None)


@dataclass(frozen=True)
class MenuItem:
    """One row of a menu.

    Attributes:
        value: A setting's state or a price, shown on the right.
        note: A sentence that is shown while the row is selected.
        icon: The piece whose picture is shown before the label.
        choose: What choosing it does.
        closes: Whether choosing it closes the menu.
        adjust: For a setting, what the left (-1) and right (1) keys do.
    """

    label: str
    value: str = ""
    note: str = ""
    icon: DungeonElement | None = None
    choose: Callable[[], object] = field(default=lambda: None, compare=False)
    closes: bool = True
    adjust: Callable[[int], object] = field(default=lambda _way: None, compare=False)


@dataclass(frozen=True)
class Menu:
    """A list of items to choose from, below some text. With ``cover``, its title is a logo.

    Attributes:
        icon: The piece that the menu is about, if any.
        centre: The item that a list which scrolls is centred on, if not the selected one.
    """

    title: str
    items: Sequence[MenuItem] = ()
    selected: int = 0
    text: str = ""
    keys: tuple[KeyHint, ...] = ()
    cover: bool = False
    icon: DungeonElement | None = None
    centre: int | None = None


@dataclass(frozen=True, eq=False)
class AgentView:
    """What an agent observes: named planes and stats, or else a picture.

    Attributes:
        window: The column and row of the view's top left corner, and its width and height.
    """

    window: tuple[int, int, int, int]
    planes: dict[str, NDArray[np.bool_]]
    stats: dict[str, float]
    picture: NDArray[np.uint8] | None = None


@dataclass(frozen=True)
class Look:
    """The user's settings for the picture.

    Attributes:
        zoom: How many sizes larger than the automatic one the map is drawn.
    """

    zoom: int = 0
    animation: bool = True
    damage_text: bool = True
    minimap: bool = True


@dataclass(frozen=True)
class Overlay:
    """All that the window shows besides the game itself.

    Attributes:
        keys: The few keys that the sidebar has room for.
        help: Every key, while the help panel is open.
        prompt: A message in place of the log, where it hides nothing of the map.
        counters: What the status shows in place of the step count and the seed.
        bare: Whether the map is only a backdrop, which fills the window and has no panes.
    """

    keys: tuple[KeyHint, ...] = ()
    banner: Banner | None = None
    playback: Playback | None = None
    readout: PolicyReadout | None = None
    menu: Menu | None = None
    help: tuple[KeyHint, ...] | None = None
    agent_view: AgentView | None = None
    look: Look = Look()
    prompt: str = ""
    counters: tuple[tuple[str, str], ...] = ()
    bare: bool = False
