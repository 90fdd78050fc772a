"""What a game says about the player, as plain data: to the window, and to a language model."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import final

from ninja_env.engine.elements.creature import Creature, Player
from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.enemy import Enemy


@final
class Figure:
    """A number or a word, with its label and the name of its icon, if it has one."""

    def __init__(self, label: str, value: object, icon: str = "") -> None:
        self.label = label
        self.value = str(value)
        self.icon = icon


@final
class Gauge:
    """An amount out of a most, shown as a bar."""

    def __init__(self, label: str, value: int, most: int, icon: str) -> None:
        self.label = label
        self.value = value
        self.most = most
        self.icon = icon


@final
class Slot:
    """A place in the bag: what is in it, a count to print on it, and whether it is worn."""

    def __init__(self, item: DungeonElement | None, count: str = "", worn: bool = False) -> None:
        self.item = item
        self.count = count
        self.worn = worn


@final
class Status:
    """What the window shows beside the map. A game adds to it in `Game.status`.

    Attributes:
        level: Which level this is, such as ``"2/5"``.
        level_label: What the game calls a level.
        goal: What the compass points at, if there is a compass.
        shows_lives: Whether health is shown as lives, a heart for each, and attack is left out.
        countdown_ms: What the timer shows, if there is one.
        score: What the score panel shows, if there is one.
        boss: A creature whose health gets a bar over the map, if any.
        hint: Advice for a beginner, if any.
        caption: Text that is shown over the map to players and watchers alike, such as a mission.
        light_radius: If it is set, the map is dark beyond this many cells from the player. Unlike
            fog, this changes no observation.
    """

    def __init__(self, player: Player) -> None:
        self._player = player
        self._gauges: list[Gauge] = []
        self._figures: list[Figure] = []
        self.level: str = str(player.dungeon.depth + 1)
        self.level_label: str = "Level"
        self.goal: DungeonElement | None = None
        self.shows_lives: bool = False
        self.countdown_ms: int | None = None
        self.score: int | None = None
        self.slots: list[Slot] = []
        self.boss: Creature | None = None
        self.hint: str = ""
        self.caption: str = ""
        self.light_radius: int | None = None

    def add_figure(self, label: str, value: object, icon: str = "") -> None:
        """Show a number or a word."""
        self._figures.append(Figure(label, value, icon))

    def add_gauge(self, label: str, value: int, most: int, icon: str = "") -> None:
        """Show a bar."""
        self._gauges.append(Gauge(label, value, most, icon))

    def add_slot(self, item: DungeonElement | None, count: str = "", worn: bool = False) -> None:
        """Show a slot of a bag, with a count printed on it and a frame if it is worn."""
        self.slots.append(Slot(item, count, worn))

    @property
    def gauges(self) -> list[Gauge]:
        """The player's health, and then the game's own gauges."""
        player = self._player
        label = "Lives" if self.shows_lives else "Health"
        return [Gauge(label, player.health, player.max_health, "heart"), *self._gauges]

    @property
    def figures(self) -> list[Figure]:
        """Attack and defence if the game has fights, and then the game's own figures."""
        player = self._player
        if self.shows_lives or not player.dungeon.kinds.bits_of(Enemy):
            return self._figures
        attack = Figure("Attack", player.attack_power, "sword")
        return [attack, Figure("Defence", player.defence, "shield"), *self._figures]


@final
class TextSheet:
    """Where `Game.report_text` puts its words. A stat that gets none is listed with its value.

    Attributes:
        stats: The observation's stats, without those that are hidden.
        lists_zeros: Whether a stat that gets no words is listed even while it is 0.
    """

    def __init__(self, stats: Mapping[str, float]) -> None:
        self.stats = stats
        self.lists_zeros = True
        self.facts: list[tuple[str, str, set[str], set[str]]] = []

    def put(self, text: str, *stats: str, line: str = "Stats", implied: Iterable[str] = ()) -> None:
        """Add words that stand for some stats, and so are left out if any of those is hidden.

        Args:
            stats: If there are none, the words might give away any stat that no other words do.
            line: The heading of the line that they go on.
            implied: Further stats that follow from the words, and need not be listed.
        """
        self.facts.append((line, text, {*stats}, {*stats, *implied}))

    @staticmethod
    def bearing(east: int, south: int) -> str:
        """An offset in words: ``2 east and 1 north``, or ``here``."""
        ways = [(east, "east" if east > 0 else "west"), (south, "south" if south > 0 else "north")]
        return " and ".join([f"{abs(cells)} {way}" for cells, way in ways if cells]) or "here"
