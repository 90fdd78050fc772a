"""Planning: a box can only be pushed, so one careless push can put the win out of reach."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Final, final

from librt.vecs import append, vec
from mypy_extensions import i64

from ninja_env.engine import (
    DIRECTIONS,
    Cell,
    Creature,
    Dungeon,
    DungeonElement,
    FloorTile,
    Game,
    Keyword,
    Level,
    Player,
    SettingError,
    StatSheet,
    Status,
)

ROOMS_A_DRAWING: Final = 100
LONGEST_PULL: Final = 3
PULLS_A_BOX: Final = 6
UNREACHED: Final = -1
BLOCKED: Final = -2


class Target(FloorTile):
    """Push a box onto it."""

    name: ClassVar[str] = "target"
    sign: ClassVar[str] = "."
    sprite: ClassVar[str] = "target"
    pixel_icon: ClassVar[str] = (
        "cccccccc cffffffc cffffffc cffccffc cffccffc cffffffc cffffffc cccccccc"
    )

    def on_enter(self, creature: Creature) -> None:
        self._count(creature, 1)

    def on_leave(self, creature: Creature) -> None:
        self._count(creature, -1)

    def _count(self, creature: Creature, change: int) -> None:
        if isinstance(creature, Box):
            game: Game = self.dungeon.game
            game.scores["boxes_placed"] += change
            game.earn("box", float(change))


class Box(Creature):
    """Walk into it to push it. It moves only if the cell behind it is free."""

    name: ClassVar[str] = "box"
    sign: ClassVar[str] = "$"
    sprite: ClassVar[str] = "box"
    pixel_icon: ClassVar[str] = (
        "........ .oooooo. .oyooyo. .ooyyoo. .ooyyoo. .oyooyo. .oooooo. ........"
    )

    def update(self) -> None:
        """A box does nothing by itself."""

    def on_bump(self, creature: Creature) -> None:
        dungeon = self.dungeon
        way = dungeon.player.intent
        if creature is dungeon.player and dungeon.is_free(dungeon.grid.neighbour(self.cell, way)):
            self.step(way)
            creature.step(way)

    def glows(self) -> bool:
        return self.in_play and isinstance(self.dungeon.tiles.get(self.cell), Target)


@final
class BoxCount(Keyword):
    """More boxes would leave a small level no room to move them."""

    def check(self, name: str, value: Any, earlier: Mapping[str, Any]) -> Any:
        return Keyword(self.default, 1, min(earlier["size"] - 4, 6)).check(name, value, earlier)


class SokobanGame(Game):
    """Cover every target with a box.

    Attributes:
        targets: How many targets the level has.
    """

    title: ClassVar[str] = "Sokoban"
    aim: ClassVar[str] = "Push a box onto every target. You cannot pull."
    pieces: ClassVar[Sequence[type[DungeonElement]]] = (Target, Box)
    keywords: ClassVar[Mapping[str, Keyword | None]] = {
        "size": Keyword(8, 6, 12),
        "boxes": BoxCount(2, 1, 6),
    }
    rewards: ClassVar[Mapping[str, float]] = {"death": 0, "damage": 0, "step": -0.01, "box": 0.1}
    score_names: ClassVar[tuple[str, ...]] = ("boxes_placed",)
    controls: ClassVar[Mapping[str, Any]] = {way: (way, "move, push") for way in Game.actions}
    baselines: ClassVar[Mapping[str, Any]] = {"planner": "ninja_agents.baselines:SokobanPlanner"}
    training: ClassVar[Mapping[str, Any]] = {
        **{"steps": 20_000_000, "validate_every": 2_000_000, "num_envs": 512, "batch_size": 4096},
        **{"hidden": (256, 128), "gamma": 0.97},
    }
    text_signs: ClassVar[Mapping[str, Sequence[Any]]] = {
        "-": (FloorTile,),
        "*": (Target, Box),
        "+": (Target, Player),
    }
    level_format: ClassVar[str] = "xsb"
    level_replaces: ClassVar[Sequence[str]] = ("size", "boxes")
    checks_split: ClassVar[bool] = True

    targets: int

    @staticmethod
    def check_text_level(text: str) -> None:
        placed, bare, loose = text.count("*"), text.count(".") + text.count("+"), text.count("$")
        if not placed + bare:
            raise SettingError("the map has no target. Put a . in it.")
        if loose < bare:
            raise SettingError(
                f"the map has fewer boxes ({placed + loose}) than targets ({placed + bare}). Add "
                "a $ for each that is missing. A . is a target, and floor is a space or a -."
            )
        if not bare:
            raise SettingError("the map is solved already. Move a box off its target.")

    def max_steps(self) -> int:
        return step_limit(self.rules)

    def draw(self, level: Level) -> None:
        # With many boxes only one room in a hundred will do, and `retry` gives up after a thousand.
        for _ in range(ROOMS_A_DRAWING):
            floor = dig(level)
            if floor and self._furnish(level, floor):
                return
        level.retry()

    def _furnish(self, level: Level, floor: list[int]) -> bool:
        """Start from a solved level and pull the boxes away, so that pushing them back wins."""
        dungeon, dice = level.dungeon, level.dice
        dice.shuffle(floor)
        here, targets = floor[0], floor[1 : 1 + self.rules["boxes"]]
        boxes, steps_left = targets[:], self.max_steps() * 3 // 4
        best: list[int] = []
        farthest = 0
        for _ in range(PULLS_A_BOX * len(boxes)):
            walks = walks_from(dungeon, here, boxes)
            pulls = pulls_among(dungeon, boxes, walks)
            if not pulls:
                break
            number, way = dice.choice(pulls)
            here = dungeon.grid.neighbour(boxes[number], way)
            steps_left -= int(walks[here])
            for _cell in range(int(dice.between(1, LONGEST_PULL))):
                back: int = dungeon.grid.neighbour(here, way)
                if dungeon.is_free(back) and back not in boxes:
                    boxes[number], here, steps_left = here, back, steps_left - 1
            spread = spread_of(dungeon, boxes, targets)
            if steps_left >= 0 and spread > farthest:
                best, farthest = [steps_left, here, *boxes], spread
        if not best:
            return False
        steps_left, here, boxes = best[0], best[1], best[2:]
        for cell in targets:
            level.put(Target(), cell)
        # Where the last pull ended would give the first push away.
        walks = walks_from(dungeon, here, boxes)
        level.put_player(
            dice.choice([cell for cell in floor if 0 <= int(walks[cell]) <= steps_left])
        )
        for cell in sorted(boxes):
            level.put(Box(), cell)
        return True

    def begin(self, seed: int) -> None:
        super().begin(seed)
        targets = self.dungeon.find(Target)
        self.targets = len(targets)
        self.scores["boxes_placed"] = sum([isinstance(each.creature, Box) for each in targets])

    def play(self, action: i64) -> None:
        super().play(action)
        if self.scores["boxes_placed"] == self.targets:
            self.win("Every target has its box.")

    def report(self, sheet: StatSheet) -> None:
        super().report(sheet)
        sheet.put("placed", self.scores["boxes_placed"] / self.targets)

    def status(self) -> Status:
        status = super().status()
        status.add_gauge("Placed", self.scores["boxes_placed"], self.targets)
        return status


@functools.lru_cache(maxsize=64)
def step_limit(rules: Any) -> int:
    """A puzzle that a person made can take far more steps than one of ours."""
    limits: list[int] = [
        5 * (text.count("$") + text.count("*")) * (len("".join(text.split())) - text.count("#"))
        for text in rules.texts
    ]
    return max(limits) if limits else 20 + 25 * int(rules["boxes"])


def dig(level: Level) -> list[int]:
    """Draw a room with scattered walls. Return its floor, if that is connected and in the split."""
    dungeon, dice, side = level.dungeon, level.dice, level.width - 2
    level.room(1, 1, side, side)
    for _ in range(dice.between(side * side // 6, side * side // 3)):
        x, y = dice.between(1, side), dice.between(1, side)
        level.wall(x, y, x, y)
    floor = [cell for cell in range(int(dungeon.grid.size)) if dungeon.is_free(cell)]
    return floor if level.in_split() and dungeon.distances(floor[0]).count == len(floor) else []


def walks_from(dungeon: Dungeon, start: Cell, boxes: list[int]) -> vec[i64]:
    """The steps to each cell without moving a box. They are negative where there is no way."""
    steps, queue = vec[i64]([UNREACHED] * dungeon.grid.size), vec[i64]([start])
    for box in boxes:
        steps[box] = BLOCKED
    steps[start] = 0
    done: i64 = 0
    while done < len(queue):
        cell = queue[done]
        done += 1
        for way in range(i64(len(DIRECTIONS))):
            other = dungeon.grid.neighbour(cell, way)
            if steps[other] == UNREACHED and dungeon.is_free(other):
                steps[other] = steps[cell] + 1
                queue = append(queue, other)
    return steps


def pulls_among(dungeon: Dungeon, boxes: list[int], walks: vec[i64]) -> list[tuple[int, int]]:
    """Each box that the player can walk to and pull, and the direction."""
    pulls: list[tuple[int, int]] = []
    for number, box in enumerate(boxes):
        for way in DIRECTIONS:
            stand = dungeon.grid.neighbour(box, way)
            if walks[stand] >= 0 and walks[dungeon.grid.neighbour(stand, way)] >= 0:
                pulls.append((number, way))
    return pulls


def spread_of(dungeon: Dungeon, boxes: list[int], targets: list[int]) -> int:
    """How far the boxes are from their nearest targets in all, or 0 if any is on one."""
    if any(box in targets for box in boxes):
        return 0
    points, total = [dungeon.grid.point(cell) for cell in targets], 0
    for box in boxes:
        x, y = dungeon.grid.point(box)
        total += min([abs(x - point.x) + abs(y - point.y) for point in points])
    return total
