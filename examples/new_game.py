"""A new game, written directly on Game: a small Sokoban. From this folder, run:

ninja-env play --env new_game:Example/Sokoban-v0
ninja-env evaluate search random --env new_game:Example/Sokoban-v0 --seeds 0:100
"""

import ninja_env
from ninja_env.engine import DIRECTIONS, Creature, FloorTile, Game, Keyword, offset


class Target(FloorTile):
    """Push a box onto it."""

    name, sign, sprite = "target", "x", "target"


class Box(Creature):
    """Slides when it is pushed, if the cell behind it is free."""

    name, sign, sprite = "box", "$", "box"

    def update(self):
        """A box does nothing by itself."""

    def on_bump(self, creature):
        way = creature.intent
        if self.dungeon.is_free(self.dungeon.grid.neighbour(self.cell, way)):
            self.step(way)
            creature.step(way)


class Sokoban(Game):
    aim = "Push every box onto a target."
    pieces = (Target, Box)
    actions = (*Game.actions, "give up")
    keywords = {"size": Keyword(7, low=6, high=12), "boxes": Keyword(2, low=1, high=3)}
    level_replaces = ("size", "boxes")
    rewards = {"box": 0.1}
    score_names = ("boxes_placed",)

    def draw(self, level):
        """Start from a solved level and pull the boxes away, so that pushing them back wins."""
        last = self.rules["size"] - 2
        level.room(1, 1, last, last)
        x, y = level.dice.choice(level.free_points())
        level.wall(x, y, x, y)
        targets = [level.put(Target()) for _ in range(self.rules["boxes"])]
        player = level.put_player()
        for target in targets:
            level.put(Box(), target.position)
        for _ in range(60):
            pull(player, level.dice.choice(DIRECTIONS))
        if count_placed(level.dungeon) == len(targets):
            level.retry()

    def begin(self, seed):
        super().begin(seed)
        self.scores["boxes_placed"] = count_placed(self.dungeon)

    def play(self, action):
        super().play(action)
        placed = count_placed(self.dungeon)
        self.earn("box", placed - self.scores["boxes_placed"])
        self.scores["boxes_placed"] = placed
        if placed == len(self.dungeon.find(Box)):
            self.win("Every box is in its place.")
        elif self.actions[action] == "give up":
            self.lose("The boxes stay where they are.")

    def report(self, sheet):
        sheet.put("placed", self.scores["boxes_placed"] / len(self.dungeon.find(Box)))

    def status(self):
        status = super().status()
        status.add_figure("Placed", self.scores["boxes_placed"])
        return status


def count_placed(dungeon):
    return sum(isinstance(target.creature, Box) for target in dungeon.find(Target))


def pull(player, way):
    """Take a step, and drag along a box that stands behind: the reverse of a push."""
    dungeon, origin = player.dungeon, player.cell
    east, south = offset(way)
    box = dungeon.get_tile((player.x - east, player.y - south)).creature
    if dungeon.is_free(dungeon.grid.neighbour(origin, way)):
        player.step(way)
        if box is not None:
            box.step(way)


def search(game):
    """A baseline: the first move of a shortest solution, by breadth-first search."""
    dungeon, ahead = game.dungeon, game.dungeon.grid.neighbour
    targets = {target.cell for target in dungeon.find(Target)}
    start = (dungeon.player.cell, frozenset(box.cell for box in dungeon.find(Box)))
    first_moves, queue = {start: None}, [start]
    for here, boxes in queue:
        for way in DIRECTIONS:
            there, beyond = ahead(here, way), ahead(ahead(here, way), way)
            moved = boxes - {there} | {beyond} if there in boxes else boxes
            is_blocked = any(map(dungeon.is_solid, {there, *moved})) or len(moved) < len(boxes)
            if not is_blocked and (there, moved) not in first_moves:
                first = first_moves[here, boxes]
                first_moves[there, moved] = way if first is None else first
                if moved <= targets:
                    return first_moves[there, moved]
                queue.append((there, moved))
    return "give up"


ninja_env.register_game(
    "Example/Sokoban-v0",
    Sokoban,
    max_episode_steps=100,
    view="full",
    controls={"g": "give up"},
    baselines={"search": search},
)
