"""Following instructions: a sentence names some of the things in a room, in an order."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import (
    Creature,
    DungeonElement,
    Game,
    Item,
    Keyword,
    Level,
    StatSheet,
    Status,
    TextSheet,
)
from ninja_env.engine.events import Noted

COLOURS: Final = ["red", "blue", "green", "yellow"]
HELD_OUT: Final = ["blue lantern", "green hound"]
"""These occur only in the test split. Each of their words also occurs in the others."""
MOST_CLAUSES: Final = 6
DECOYS: Final = 3
ACT: Final = 4
"""The action that follows the four directions."""


class Thing(Item):
    """Something that a mission can name. Its colour is a mark on its cell."""

    verb: ClassVar[str] = ""

    def __init__(self, colour: str = "yellow") -> None:
        super().__init__()
        self.colour = colour

    def label(self) -> str:
        return f"{self.colour} {self.name}"

    def clause(self) -> str:
        return f"{self.verb} the {self.label()}"

    def on_enter(self, creature: Creature) -> None:
        """Walking over it does nothing."""


class Key(Thing):
    """Stand on it and act to take it."""

    name: ClassVar[str] = "key"
    sign: ClassVar[str] = "k"
    verb: ClassVar[str] = "take"
    sprite: ClassVar[str] = "key"
    pixel_icon: ClassVar[str] = (
        "........ ........ .sss.... .s.ssss. .sss.s.. .....s.. ........ ..s....."
    )


class Lantern(Thing):
    """Stand on it and act to light it."""

    name: ClassVar[str] = "lantern"
    sign: ClassVar[str] = "l"
    verb: ClassVar[str] = "light"
    sprite: ClassVar[str] = """
        ................
        .......OO.......
        .....uuuuuu.....
        ....yyyyyyyY....
        ...ywwyyyyyyY...
        ...YYYYYYYYYY...
        ..ywwyyyyyyyyY..
        ..ywyyyyyyyyyY..
        ..YYYYYYYYYYYY..
        ..yyyyyyyyyyyY..
        ...YYYYYYYYYY...
        ....yyyyyyYY....
        .....uuuuuu.....
        .......OO.......
        .......OO.......
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ...ww... ..ssss.. ..ssss.. ..ssss.. ..ssss.. ...ww... ...ss..."
    )


class Hound(Thing):
    """It is fast asleep. Stand on it and act to defeat it."""

    name: ClassVar[str] = "hound"
    sign: ClassVar[str] = "h"
    verb: ClassVar[str] = "defeat"
    sprite: ClassVar[str] = """
        ................
        ..........www...
        ...........w....
        ..........www...
        ................
        ........Y..Y....
        ........yY.yY...
        ...yyyy.yyyyy...
        ..yyyyyYyyyyyy..
        .yyyyyyYykkyykk.
        .yyYYyyYyyyywwk.
        .yYyyyyyYywwww..
        .yYyyyyyyYYYY...
        .wyYYwwYyyyyww..
        ..wwyyyY........
        ................
    """
    pixel_icon: ClassVar[str] = (
        "........ ........ ....s.s. ....sss. .ssssks. .ssssss. .s..s... .....s.."
    )


KINDS: Final[list[type[Thing]]] = [Key, Lantern, Hound]
ALL_THINGS: Final = [(kind, colour) for kind in KINDS for colour in COLOURS]
USUAL_THINGS: Final = [each for each in ALL_THINGS if f"{each[1]} {each[0].name}" not in HELD_OUT]
WORDS: Final = [*COLOURS, *[kind.name for kind in KINDS]]
STATS: Final = [f"mission_{slot + 1}_{word}" for slot in range(MOST_CLAUSES) for word in WORDS]


class MissionGame(Game):
    """Act on the things that the mission names, in its order. Acting on any other thing loses.

    Attributes:
        mission: The episode's sentence.
        targets: The things that are still to be acted on, the next one first.
    """

    title: ClassVar[str] = "Mission"
    aim: ClassVar[str] = "Do as the mission says. Stand on a thing to act on it."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = tuple(KINDS)
    marks: ClassVar[Sequence[str]] = tuple(COLOURS)
    actions: ClassVar[Sequence[str]] = (*Game.actions, "act")
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "clauses": Keyword(2, 1, MOST_CLAUSES),
        "level": None,
    }
    # With a penalty for a mistake, an agent would learn never to act.
    rewards: ClassVar[Mapping[str, float]] = {"death": 0.0, "clause": 0.0}
    score_names: ClassVar[tuple[str, ...]] = ("clauses_done", "clauses_held_out")
    controls: ClassVar[Mapping[str, Any]] = {"space": "act"}
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:SubgoalPlanner"}
    training: ClassVar[Mapping[str, Any]] = {
        **{"steps": 3_000_000, "validate_every": 500_000, "num_envs": 512, "batch_size": 2048},
        "gamma": 0.95,
    }
    symmetries: ClassVar[Mapping[str, Any]] = {"actions": ["act"]}

    mission: str
    targets: list[Thing]
    _numbers: list[float]

    def max_steps(self) -> int:
        clauses: int = self.rules["clauses"]
        return 20 + 30 * clauses

    def map_size(self, depth: int) -> tuple[int, int]:
        return 7, 7

    def draw(self, level: Level) -> None:
        room = level.room(1, 1, 5, 5)
        level.put_player(room)
        things = list(ALL_THINGS if level.split == "test" else USUAL_THINGS)
        level.dice.shuffle(things)
        for kind, colour in things[: self.rules["clauses"] + DECOYS]:
            level.dungeon.set_mark(level.put(kind(colour), room).cell, colour)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        # The mission is rolled after the map is final, so the map says nothing about it.
        things = self.dungeon.find(Thing)
        self.dungeon.dice.shuffle(things)
        self._aim_at(things[DECOYS:])
        self.mission = ", then ".join([thing.clause() for thing in self.targets])
        self.scores["clauses_held_out"] = sum(each.label() in HELD_OUT for each in self.targets)

    def play(self, action: i64) -> None:
        super().play(action)
        if action == ACT:
            for thing in self.dungeon.loose_at(self.dungeon.player.cell):
                self._act_on(thing)

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        for place, name in enumerate(STATS):
            sheet.put(name, self._numbers[place])

    def report_text(self, sheet: TextSheet) -> None:
        super().report_text(sheet)
        coming = f" Next: {self.targets[0].clause()}." if self.targets else ""
        names = [name for name in self.stats() if name.startswith("mission_")]
        sheet.put(f"{self.mission}.{coming}", *names, line="Mission")

    def add_info(self, info: dict[str, Any]) -> None:
        info["mission"] = self.mission

    def status(self) -> Status:
        status = super().status()
        status.caption = f"{self.mission.capitalize()}."
        status.add_gauge("Done", self.scores["clauses_done"], self.rules["clauses"])
        return status

    def tally(self) -> str:
        return f"Parts done: {self.scores['clauses_done']} of {self.rules['clauses']}."

    def subgoal(self) -> DungeonElement:
        """Where ``planner`` goes next."""
        return self.targets[0]

    def _act_on(self, thing: DungeonElement) -> None:
        dungeon, target = self.dungeon, self.targets[0]
        if thing is not target:
            self.lose(f"That was the {thing.label()}, but you were to {target.clause()}.")
            return
        dungeon.set_mark(target.cell, target.colour, False)
        dungeon.remove(target)
        dungeon.emit(Noted(f"You {target.clause()}."))
        self.earn("clause")
        self.scores["clauses_done"] += 1
        self._aim_at(self.targets[1:])
        if not self.targets:
            self.win("The mission is complete.")

    def _aim_at(self, targets: list[Thing]) -> None:
        """Spell out the clauses that are left, with a 1 for the colour and the noun of each."""
        self.targets = targets
        self._numbers = [0.0] * len(STATS)
        for slot, thing in enumerate(targets):
            for word in (thing.colour, thing.name):
                self._numbers[slot * len(WORDS) + WORDS.index(word)] = 1.0
