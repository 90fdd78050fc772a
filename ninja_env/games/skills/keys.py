"""Ordering subgoals: each vault holds the key to the next, and the last one holds the exit."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from ninja_env.engine import (
    Door,
    DungeonElement,
    ExitTile,
    Game,
    Key,
    Keyword,
    Level,
    StatSheet,
    Status,
    TextSheet,
)

COLOURS: Final = ["red", "blue", "green", "yellow", "purple", "cyan", "orange", "white"]
STATS: Final = [f"holds_{colour}" for colour in COLOURS]


class AlarmedDoor(Door):
    """Walk into it with the key of its colour. Without that key, you set off the alarm."""

    def open(self) -> None:
        self.dungeon.game.scores["doors_opened"] += 1
        super().open()

    def on_locked(self) -> None:
        self.dungeon.game.lose(f"Without the {self.colour} key, the door sets off the alarm.")


class KeysGame(Game):
    """Open the vaults along a hall in the one order that works."""

    title: ClassVar[str] = "Keys"
    aim: ClassVar[str] = "Reach the exit. Touch no door without its key."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (Key, AlarmedDoor, ExitTile)
    marks: ClassVar[Sequence[str]] = tuple(COLOURS)
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "doors": Keyword(3, 1, len(COLOURS)),
        "level": None,
    }
    # With a penalty for the alarm, an agent would learn to keep away from every door.
    rewards: ClassVar[Mapping[str, float]] = {"death": 0.0, "door": 0.1}
    score_names: ClassVar[tuple[str, ...]] = ("doors_opened",)
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:SubgoalPlanner"}
    training: ClassVar[Mapping[str, Any]] = {
        "steps": 3_000_000,
        "validate_every": 500_000,
        "num_envs": 512,
        "batch_size": 2048,
    }

    @property
    def held(self) -> str:
        """The colour of the key in the player's hand, or ``""``."""
        keys: tuple[Key, ...] = self.dungeon.player.carrying
        return keys[-1].colour if keys else ""

    def max_steps(self) -> int:
        doors: int = self.rules["doors"]
        return 20 + 30 * doors

    def map_size(self, depth: int) -> tuple[int, int]:
        return 4 * ((self.rules["doors"] + 1) // 2) + 1, 11

    def draw(self, level: Level) -> None:
        room = level.room(1, 4, level.width - 2, 6)
        sites = [(left, top) for left in range(1, level.width, 4) for top in (1, 8)]
        colours = COLOURS[: self.rules["doors"]]
        level.dice.shuffle(sites)
        level.dice.shuffle(colours)
        vaults = [level.room(left, top, left + 2, top + 1) for left, top in sites[: len(colours)]]
        level.put_player(room)
        for colour, vault in zip(colours, vaults, strict=True):
            doorway = level.dice.between(vault.left, vault.right), 3 if vault.top == 1 else 7
            level.put(Key(colour), room)
            level.put(AlarmedDoor(colour), doorway)
            room = vault
        level.put(ExitTile(), room)

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        colour = self.held
        held = COLOURS.index(colour) if colour else -1
        for number, name in enumerate(STATS):
            sheet.put(name, 1.0 if number == held else 0.0)

    def report_text(self, sheet: TextSheet) -> None:
        super().report_text(sheet)
        sheet.put(f"the {self.held} key" if self.held else "no key", *STATS, line="Bag")

    def status(self) -> Status:
        status = super().status()
        status.add_gauge("Doors", self.scores["doors_opened"], self.rules["doors"])
        status.add_figure("Key", self.held or "none")
        return status

    def subgoal(self) -> DungeonElement:
        """Where ``planner`` goes next. The keys were put in the order in which they are needed."""
        dungeon = self.dungeon
        if self.held:
            return next(door for door in dungeon.find(Door) if door.colour == self.held)
        return dungeon.loose[0] if dungeon.loose else dungeon.find(ExitTile)[0]
