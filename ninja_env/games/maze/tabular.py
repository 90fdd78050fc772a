"""One small level for tabular methods, with FrozenLake's actions, pits and slips."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final

from mypy_extensions import i64

from ninja_env.engine import (
    DOWN,
    LEFT,
    RIGHT,
    STAY,
    UP,
    Creature,
    Direction,
    DungeonElement,
    ExitTile,
    FloorTile,
    Game,
    Keyword,
    Level,
)
from ninja_env.engine.events import Noted
from ninja_env.games.maze.creatures import Brute, Guard, Hound
from ninja_env.games.maze.items import Armour, Blade, Potion
from ninja_env.games.maze.tiny import BluntTrap, Novice

LEVEL: Final = """\
@....
..#..
..##O
/...O
##.g>
"""


class Pit(FloorTile):
    """Whoever steps into it dies."""

    name: ClassVar[str] = "pit"
    sign: ClassVar[str] = "O"
    hazardous: ClassVar[bool] = True
    sprite: ClassVar[str] = """
        ................
        ....kkkkkkkk....
        ..kkSSSSSSSSkk..
        .kSSzzzzzzzzSSk.
        .kSzzuuuuuuzzSk.
        kSzuukkkkkkuuzSk
        kSzukkkkkkkkuzSk
        kSzkkkkkkkkkkzSk
        kSkkkkkkkkkkkkSk
        kSkkkkkkkkkkkkSk
        kskkkkkkkkkkkksk
        .kskkkkkkkkkksk.
        .ksskkkkkkkkssk.
        ..kksssssssskk..
        ....kkkkkkkk....
        ................
    """
    pixel_icon: ClassVar[str] = (
        "ffmmmmff fmkkkkmf mkkkkkkm mkkkkkkm mkkkkkkm mkkkkkkm fmkkkkmf ffmmmmff"
    )

    def on_enter(self, creature: Creature) -> None:
        creature.die(self)


class TabularGame(Game):
    """Reach the exit, and keep out of the pits.

    Attributes:
        slip: The chance of that. As a field it is part of a state, like the chance of a miss.
    """

    title: ClassVar[str] = "Ninja Tabular"
    aim: ClassVar[str] = "Reach the exit, and keep out of the pits."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (
        *(ExitTile, Pit, BluntTrap, Novice),
        *(Guard, Hound, Brute),
        *(Potion, Blade, Armour),
    )
    marks: ClassVar[Sequence[str]] = ("wounded", "resting")
    actions: ClassVar[Sequence[str]] = ("left", "down", "right", "up")
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "slip": Keyword(0.0, 0.0, 1.0),
        "miss_chance": Keyword(0.5, 0.0, 1.0),
    }
    rewards: ClassVar[Mapping[str, float]] = {"death": 0, "damage": 0, "step": 0}
    controls: ClassVar[Mapping[str, Any]] = {way: (way, "move, attack") for way in Game.actions}
    baselines: ClassVar[Mapping[str, Any]] = {"optimal": "ninja_agents.baselines:Optimal"}
    training: ClassVar[Mapping[str, Any]] = {"steps": 1_000_000, "settings": {"obs_mode": "grid"}}
    measures_regret: ClassVar[bool] = True

    slip: float

    def map_size(self, depth: int) -> tuple[int, int]:
        rows = LEVEL.split()
        return len(rows[0]), len(rows)

    def draw(self, level: Level) -> None:
        level.paste(LEVEL)

    def begin(self, seed: int) -> None:
        super().begin(seed)
        self.slip = float(self.rules["slip"])

    def play_turn(self, direction: Direction = STAY) -> None:
        dungeon = self.dungeon
        if direction != STAY and dungeon.dice.chance(self.slip):
            sides = (LEFT, RIGHT) if direction in (UP, DOWN) else (UP, DOWN)
            direction = i64(dungeon.dice.choice(sides))
            dungeon.emit(Noted(f"The {dungeon.player.name} slips.", dungeon.player))
        super().play_turn(direction)

    def explain_actions(self) -> str:
        slip = self.slip
        return (
            f"With a chance of {slip:.3g}, a move slips to one side or the other." if slip else ""
        )
