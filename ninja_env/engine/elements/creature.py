"""Whatever walks, fights and dies, and the one creature that the keys or the agent control."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, ClassVar

from ninja_env.engine.elements.element import DungeonElement
from ninja_env.engine.elements.events import Attacked, Died, Drained, Healed, Injured, Lost, Missed
from ninja_env.engine.map.geometry import STAY, Direction
from ninja_env.engine.runtime.actor import CREATURE_RANK, place_in
from ninja_env.engine.runtime.validation import SettingError, brief

if TYPE_CHECKING:
    from ninja_env.engine.elements.buff import Buff


class Creature(DungeonElement):
    """A piece that fills its cell, so that no other creature can enter.

    Attributes:
        base_health: The class's starting `health` and `max_health`.
        base_attack: The class's starting `attack_power`.
        base_defence: The class's starting `defence`.
        max_health: What healing can bring it back to.
        attack_power: The damage of a hit, before the target's defence.
        defence: Taken off each hit on it, down to one point of damage.
        buffs: The timed effects on it.
    """

    base_health: ClassVar[int] = 1
    base_attack: ClassVar[int] = 1
    base_defence: ClassVar[int] = 0

    stored_health: int
    max_health: int
    attack_power: int
    defence: int
    buffs: tuple[Buff, ...]

    def __init__(self) -> None:
        super().__init__()
        self.rank = CREATURE_RANK
        self.stored_health = self.max_health = self.base_health
        self.attack_power = self.base_attack
        self.defence = self.base_defence
        self.buffs = ()

    @property
    def health(self) -> int:
        """Its hit points. It dies at zero, however it gets there."""
        return self.stored_health

    @health.setter
    def health(self, health: int) -> None:
        health = max(0, health)
        is_dead = not (self.stored_health or self.in_play) and self.max_health > 0
        if health and is_dead and isinstance(self, Player):
            raise SettingError(f"{self!r} died at 0 health, and stays dead: spare it before that.")
        lost, self.stored_health = self.stored_health - health, health
        if lost <= 0 or not self.in_play:
            return
        dungeon = self.dungeon
        if self is dungeon.player and dungeon.in_step:
            dungeon.emit(Drained(self, self, lost))
        dungeon.changed = True
        if health == 0:
            is_players_deed = dungeon.in_step and not dungeon.scheduler.is_sweeping()
            self.die(dungeon.player if is_players_deed else self)

    @property
    def alive(self) -> bool:
        """Whether it has health left."""
        return self.stored_health > 0

    def step(self, direction: Direction) -> None:
        """Walk one cell. If a creature or a solid tile is there, call its `on_bump` instead."""
        if direction == STAY:
            return
        if not self.in_play:
            self.refuse_move()
            return
        dungeon = self.dungeon
        target = dungeon.grid.neighbour(self.cell, direction)
        if dungeon.is_free(target):
            dungeon.move(self, target)
            return
        other = dungeon.creature_at(target)
        if other is not None:
            other.on_bump(self)
        elif dungeon.grid.has(target, dungeon.kinds.bumpable):
            dungeon.tiles[target].on_bump(self)

    def can_step(self, direction: Direction) -> bool:
        """Whether `step` would do anything: move, attack, or bump into a piece that reacts."""
        dungeon = self.dungeon
        target = dungeon.grid.neighbour(self.cell, direction)
        if dungeon.is_free(target):
            return True
        other = dungeon.creature_at(target)
        if other is None:
            return dungeon.grid.has(target, dungeon.kinds.bumpable)
        return other is not self and (
            self.is_foe(other) or other.bits & dungeon.kinds.bumpable != 0
        )

    def on_bump(self, creature: Creature) -> None:
        """By default, a foe that walks into this creature attacks it."""
        if creature.is_foe(self):
            creature.attack(self)

    def is_foe(self, other: Creature) -> bool:
        """Whether it attacks ``other`` on meeting. By default it is the player against the rest."""
        player = self.dungeon.player
        return (self is player) != (other is player)

    def attack(self, other: Creature) -> None:
        """Strike at another creature, and perhaps miss."""
        if not (self.in_play and other.in_play):
            return
        dungeon = self.dungeon
        if dungeon.dice.chance(dungeon.miss_chance):
            dungeon.emit(Missed(self, other))
        else:
            other.suffer(Attacked(self, other, self.damage_to(other)))

    def damage_to(self, other: Creature) -> int:
        """The damage that one hit does to ``other``."""
        return max(1, self.attack_power - other.defence)

    def suffer(self, injury: Injured) -> None:
        """Report an injury, lose that much health, and die if none is left."""
        if not self.in_play:
            return
        self.dungeon.emit(injury)
        most = max(self.stored_health, self.max_health)  # A negative damage heals.
        self.stored_health = max(0, min(most, self.stored_health - injury.damage))
        if self.stored_health == 0:
            self.die(injury.source)

    def heal(self, amount: int) -> None:
        """Regain health, up to the maximum."""
        gained = min(amount, self.max_health - self.stored_health)
        if gained > 0 and self.in_play:
            self.stored_health += gained
            self.dungeon.emit(Healed(self, gained))

    def die(self, killer: DungeonElement | Buff) -> None:
        """Leave the map at once, and act no more."""
        if self.in_play:
            self.stored_health = 0
            self.dungeon.emit(Died(self, killer))
            self.dungeon.remove(self)

    def refuse_move(self) -> None:
        # It may have been killed earlier in the very update that moves it.
        events = self.dungeon.events if hasattr(self, "dungeon") else []
        if not any(isinstance(event, Died) and event.creature is self for event in events):
            super().refuse_move()

    def occupy_cell(self) -> None:
        if self.stored_health == 0 and self.max_health > 0:
            raise SettingError(f"{self!r} has no health: give it some before you place it.")
        self.dungeon.require_free(self, self.cell)
        self.dungeon.creatures.append(self)
        self.dungeon.grid.add(self.cell, self.bits)

    def vacate_cell(self) -> None:
        creatures = self.dungeon.creatures
        creatures.pop(place_in(creatures, self))
        self.dungeon.grid.clear(self.cell, self.bits)
        for buff in self.buffs:
            buff.end()


class Player(Creature):
    """The hero. The game is lost when it dies.

    Attributes:
        intent: The direction that it takes on its next turn.
    """

    name: ClassVar[str] = "player"
    sign: ClassVar[str] = "@"
    sprite: ClassVar[str] = """
        ................
        ......bbbb......
        .....bBBBbb.....
        .R..bBBbbbbn....
        ..RRRRRRRRRr....
        .R..bttkttkt....
        ....bTtkttkT....
        ....nbbbbbbn..w.
        .....nnnnnn..ws.
        ....bBBbbbbbws..
        ...bBnbBbbnty...
        ...ttRRRRRr.....
        .....bbbRbn.....
        .....bn..bn.....
        .....nnn.nnn....
        ................
    """

    intent: Direction

    def __init__(self) -> None:
        super().__init__()
        self.intent = STAY
        self.stored_carrying: Any = ()

    @property
    def carrying(self) -> Any:
        """A tuple of the items that it carries, unless a task keeps something else here."""
        return self.stored_carrying

    @carrying.setter
    def carrying(self, value: Any) -> None:
        self.stored_carrying = value

    def update(self) -> None:
        self.step(self.intent)

    def carry(self, item: DungeonElement) -> None:
        """Add an item to `carrying`, and take it off the map if it is there."""
        if not isinstance(self.carrying, tuple):
            raise SettingError(
                f"The player cannot carry {item!r}, since the task has set carrying="
                f"{brief(self.carrying)}: keep that value under another name."
            )
        self.dungeon.remove(item)
        self.stop_carrying(item)
        self.carrying = (*self.carrying, item)

    def items_taken_along(self) -> list[DungeonElement]:
        """The items that go with it to the next level. By default they are those of `carrying`."""
        carried = self.carrying if isinstance(self.carrying, tuple) else ()
        return [item for item in carried if isinstance(item, DungeonElement)]

    def carries_any(self, kind: type[DungeonElement]) -> bool:
        """Whether it carries an item of this class."""
        return any(isinstance(item, kind) for item in self.carrying)

    def stop_carrying(self, item: DungeonElement) -> None:
        """Take an item out of `carrying`. `Dungeon.place` does so too, and puts it on the map."""
        if isinstance(self.carrying, tuple) and any(each is item for each in self.carrying):
            self.carrying = tuple([each for each in self.carrying if each is not item])

    def occupy_cell(self) -> None:
        super().occupy_cell()
        creatures = self.dungeon.creatures
        if len(creatures) > 1:
            creatures.insert(0, creatures.pop())
        self.dungeon.player = self

    def vacate_cell(self) -> None:
        super().vacate_cell()
        if self.alive:
            self.dungeon.emit(Lost(f"The {self.name} is gone."))
        self.dungeon.finish(won=False)
