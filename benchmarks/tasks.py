"""Two tasks as users write them: in plain Python, on the public API, and with short episodes."""

import ninja_env
from ninja_env.engine import (
    DIRECTIONS,
    DOWN,
    Enemy,
    ExitTile,
    FloorTile,
    Game,
    Item,
    Keyword,
    Player,
    Tile,
)
from ninja_env.engine.events import Injured, Noted


class Drop(FloorTile):
    """Whoever steps here is lost."""

    name, sign, hazardous = "drop", "v", True

    def on_enter(self, creature):
        self.dungeon.game.lose("Over the edge.")


class Gust(FloorTile):
    """It may push the player toward the drop."""

    name, sign = "gust", "~"


class Parcel(Item):
    """The exit is of no use without it."""

    name, sign = "parcel", "p"

    def apply(self, player):
        player.carry(self)


class Portcullis(Tile):
    """It comes down when the time is up."""

    name, sign = "portcullis", "="


class Courier(Game):
    """Most of its time goes into `draw`, which picks from lists of points."""

    aim = "Carry the parcel along the ledge, and get out before the portcullis comes down."
    pieces = (Drop, Gust, Parcel, Portcullis, ExitTile)
    keywords = {"gustiness": Keyword(0.4, low=0, high=1), "time": Keyword(20, low=1, high=99)}

    def map_size(self, depth):
        return 12, 6

    def draw(self, level):
        level.room(1, 1, 8, 4)
        level.put_player((1, 4))
        for x in range(2, 9):
            level.put(Drop(), (x, 4))
        row = level.dice.choice((1, 2, 3))
        level.put(Portcullis(), (9, row))
        level.put(ExitTile(), (10, row))
        for kind in (Parcel, Gust, Gust, Gust, Gust):
            level.put(kind(), [(x, y) for y in (1, 2, 3) for x in range(2, 8)])

    def begin(self, seed):
        super().begin(seed)
        self.time_left = self.rules["time"]

    def play(self, action):
        super().play(action)
        dungeon = self.dungeon
        player = dungeon.player
        is_exposed = not self.over and isinstance(dungeon.get_tile(player.position), Gust)
        if is_exposed and dungeon.dice.chance(self.rules["gustiness"]):
            player.step(DOWN)
        if self.time_left == 1:
            dungeon.find(Portcullis)[0].solid = True
        self.time_left = max(0, self.time_left - 1)
        if self.won and not player.carries_any(Parcel):
            self.lose("You left the parcel behind.")

    def report(self, sheet):
        sheet.put("has_parcel", self.dungeon.player.carries_any(Parcel))
        sheet.put("time_left", self.time_left, low=0, high=self.rules["time"])


class Painter(Player):
    """It can take two stings."""

    name, base_health = "painter", 3


class Wasp(Enemy):
    """It rests after each sting."""

    name, sign, is_resting = "wasp", "w", False

    def update(self):
        player = self.dungeon.player
        if self.is_resting:
            self.is_resting = False
        elif self.gap_to(player) == 1:
            player.suffer(Injured(self, player, 1))
            self.is_resting = True
        else:
            self.step_toward(player)

    def on_bump(self, creature):
        self.dungeon.emit(Noted("The wasp dodges."))


class Painting(Game):
    """Most of its time goes into its turns, with enemies, marks, scores and its own action."""

    aim = "Paint twelve cells before the wasps have stung you three times."
    pieces = (Painter, Wasp)
    marks = ("paint",)
    actions = (*Game.actions, "splash")
    keywords = {"size": Keyword(8, low=6, high=31), "wasps": Keyword(2, low=0, high=4)}
    rewards = {"paint": 0.05}
    score_names = ("painted",)

    def draw(self, level):
        room = level.room(1, 1, level.width - 2, level.height - 2)
        walks = level.dungeon.distances(level.put_player(room).position)
        for _ in range(self.rules["wasps"]):
            level.put(Wasp(), walks.points(least=3, most=4))

    def play(self, action):
        dungeon = self.dungeon
        if self.actions[action] == "splash":
            for direction in DIRECTIONS:
                point = dungeon.grid.neighbour(dungeon.player.position, direction)
                if dungeon.is_free(point) and not dungeon.has_mark(point, "paint"):
                    dungeon.set_mark(point, "paint")
                    self.scores["painted"] += 1
                    self.earn("paint")
        super().play(action)
        if self.scores["painted"] >= 12:
            self.win()


ninja_env.register_game("Bench/Courier-v0", Courier, max_episode_steps=60)
ninja_env.register_game("Bench/Painting-v0", Painting, max_episode_steps=60)
