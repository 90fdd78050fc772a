"""What the rules report. Rewards, the log and the window all read these."""

from __future__ import annotations

from typing import TYPE_CHECKING, cast

from ninja_env.engine.map.geometry import Point
from ninja_env.engine.runtime.copying import Copyable

if TYPE_CHECKING:
    from ninja_env.engine.elements.buff import Buff
    from ninja_env.engine.elements.creature import Creature
    from ninja_env.engine.elements.dungeon import Dungeon
    from ninja_env.engine.elements.element import DungeonElement


class Event(Copyable):
    """Something that happened during a step."""

    def describe(self) -> str:
        """One sentence for the log."""
        raise NotImplementedError

    def log_line(self) -> str:
        """The window's sentence. It may be reworded, while `describe` is part of an observation."""
        return self.describe()

    def subject(self) -> DungeonElement | None:
        """The piece that it happened to. In fog, the log shows it only if that is in sight."""
        return None

    def is_witnessed(self, dungeon: Dungeon) -> bool:
        """Whether the player may be told of it."""
        subject = self.subject()
        return subject is None or dungeon.in_sight(subject)

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.describe()}>"


class Injured(Event):
    """``target`` loses ``damage`` health because of ``source``."""

    def __init__(self, source: DungeonElement | Buff, target: Creature, damage: int) -> None:
        self.source = source
        self.target = target
        self.damage = damage

    def describe(self) -> str:
        return f"The {self.source.name} hurts the {self.target.name} for {self.damage} damage."

    def subject(self) -> DungeonElement:
        return self.target


class Attacked(Injured):
    """An attack landed."""

    def describe(self) -> str:
        return f"The {self.source.name} hits the {self.target.name} for {self.damage} damage."


class Drained(Injured):
    """A rule lowered a creature's `health` directly."""

    def describe(self) -> str:
        return f"The {self.target.name} loses {self.damage} health."


class Trapped(Injured):
    """A creature stepped on a trap."""

    def describe(self) -> str:
        return (
            f"The {self.target.name} steps on a {self.source.name} and takes {self.damage} damage."
        )

    def is_witnessed(self, dungeon: Dungeon) -> bool:
        # A fast enemy can come from an unseen trap into sight within one turn.
        trap = cast("DungeonElement", self.source)
        return dungeon.in_sight(trap) and dungeon.in_sight(self.target)


class Missed(Event):
    """An attack by ``source`` on ``target`` went wide."""

    def __init__(self, source: Creature, target: Creature) -> None:
        self.source = source
        self.target = target

    def describe(self) -> str:
        return f"The {self.source.name} attacks the {self.target.name} and misses."

    def subject(self) -> DungeonElement:
        return self.target


class Died(Event):
    """``creature`` has no health left, because of ``killer``."""

    def __init__(self, creature: Creature, killer: DungeonElement | Buff) -> None:
        self.creature = creature
        self.killer = killer

    def describe(self) -> str:
        if self.killer is self.creature:
            return f"The {self.creature.name} dies."
        return f"The {self.creature.name} dies, killed by the {self.killer.name}."

    def subject(self) -> DungeonElement:
        return self.creature


class Healed(Event):
    """``creature`` regained ``amount`` health."""

    def __init__(self, creature: Creature, amount: int) -> None:
        self.creature = creature
        self.amount = amount

    def describe(self) -> str:
        return f"The {self.creature.name} regains {self.amount} health."

    def subject(self) -> DungeonElement:
        return self.creature


class PickedUp(Event):
    """``creature`` took ``item`` from the floor."""

    def __init__(self, creature: Creature, item: DungeonElement) -> None:
        self.creature = creature
        self.item = item

    def describe(self) -> str:
        return f"The {self.creature.name} picks up the {self.item.label()}."

    def subject(self) -> DungeonElement:
        return self.creature


class Escaped(Event):
    """``creature`` reached the exit."""

    def __init__(self, creature: Creature) -> None:
        self.creature = creature

    def describe(self) -> str:
        return f"The {self.creature.name} reaches the exit. Victory!"


class Won(Escaped):
    """The game has declared a win, in these words."""

    def __init__(self, creature: Creature, text: str) -> None:
        super().__init__(creature)
        self.text = text

    def describe(self) -> str:
        return self.text


class Lost(Event):
    """The game has declared a loss, in these words."""

    def __init__(self, text: str) -> None:
        self.text = text

    def describe(self) -> str:
        return self.text


class Descended(Event):
    """``creature`` took the stairs."""

    def __init__(self, creature: Creature) -> None:
        self.creature = creature

    def describe(self) -> str:
        return f"The {self.creature.name} takes the stairs."


class Announced(Event):
    """News for a banner as well as the log, such as a new level."""

    def __init__(self, title: str, text: str) -> None:
        self.title = title
        self.text = text

    def describe(self) -> str:
        return f"{self.title}. {self.text}"


class Noted(Event):
    """Any line for the log. If it is about a piece ``who``, fog hides it with that piece."""

    def __init__(self, text: str, who: DungeonElement | None = None) -> None:
        self.text = text
        self.who = who

    def describe(self) -> str:
        return self.text

    def subject(self) -> DungeonElement | None:
        return self.who


class Warned(Noted):
    """A line that the player must not miss. It stands out, and stops a held key."""


class Launched(Noted):
    """Something with this ``sprite`` flew from ``source`` as far as the point ``end``."""

    def __init__(self, text: str, source: Creature, end: Point, sprite: str) -> None:
        super().__init__(text, source)
        self.source = source
        self.end = end
        self.sprite = sprite
