"""What a game tells a person about the player, as plain data for the window to draw."""

from __future__ import annotations

from typing import final

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.player import Player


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
    """A place in the backpack: what is in it, a count to print on it, and whether it is worn."""

    def __init__(self, item: DungeonElement | None, count: str = "", worn: bool = False) -> None:
        self.item = item
        self.count = count
        self.worn = worn


@final
class Status:
    """The player's figures. A game adds to them in `Game.status`.

    Attributes:
        level: Which level this is, such as ``"2/5"``.
        goal: What the compass points at, if there is a compass.
        lives: A gauge to show as a heart for each point, beside the timer.
        countdown_ms: What the timer shows, if there is one.
        score: What the score panel shows, if there is one.
        slots: The backpack, if there is one.
        boss: The health of a boss that is being fought.
        hint: Advice for a beginner, if any.
    """

    def __init__(self, player: Player) -> None:
        self.gauges = [Gauge("Health", player.health, player.max_health, "heart")]
        self.figures = [
            Figure("Attack", player.attack_power, "sword"),
            Figure("Defence", player.defence, "shield"),
        ]
        self.level = str(player.dungeon.depth + 1)
        self.goal: DungeonElement | None = None
        self.lives: Gauge | None = None
        self.countdown_ms: int | None = None
        self.score: int | None = None
        self.slots: list[Slot] = []
        self.boss: Gauge | None = None
        self.hint = ""
