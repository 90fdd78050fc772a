"""A game as a user would write it, with kinds and attributes that the engine has never seen."""

from ninja_env.engine import Buff, Dice, Enemy, ExitTile, FloorTile, Item, TrapTile
from ninja_env.engine.events import Injured
from ninja_env.envs.presets import Preset
from ninja_env.games.maze import Guard, MazeGame, Ninja, Potion


class Poison(Buff):
    name = "poison"
    duration = 3

    def __init__(self):
        super().__init__()
        self.calls = []

    def on_start(self):
        self.calls.append("start")

    def on_turn(self):
        self.calls.append("turn")
        self.bearer.suffer(Injured(self, self.bearer, 1))

    def on_end(self):
        self.calls.append("end")


class Spring(FloorTile):
    """Heals whoever stands in it, until it runs dry."""

    name = "spring"
    sign = "~"

    def __init__(self):
        super().__init__()
        self.water = 2

    def update(self):
        bather = self.creature
        if bather is not None and self.water and bather.health < bather.max_health:
            self.water -= 1
            bather.heal(1)


class Viper(Enemy):
    """Its bite is poisonous, and it remembers whom it has bitten."""

    name = "viper"
    sign = "v"
    base_health = 3
    speed = 1  # An int, where the engine declares a float.

    def __init__(self):
        super().__init__()
        self.bitten = []

    def attack(self, other):
        super().attack(other)
        self.bitten.append(other)
        Poison().start(other)


class Mushroom(Item):
    """Grows while it lies there, and adds its size to the attack of whoever eats it."""

    name = "mushroom"
    sign = "%"

    def __init__(self):
        super().__init__()
        self.size = 0

    def update(self):
        self.size += 1

    def apply(self, player):
        player.attack_power += self.size


class LoadedDice(Dice):
    """Gives these answers to `chance`, round and round."""

    def __init__(self, *answers):
        super().__init__(0)
        self.answers = list(answers)

    def chance(self, probability):
        self.answers.append(self.answers.pop(0))
        return self.answers[-1]


PIECES = (ExitTile, TrapTile, Spring, Ninja, Viper, Guard, Mushroom, Potion)


class HomebrewGame(MazeGame):
    pieces = PIECES

    def begin(self, seed):
        super().begin(seed)
        self.diary = []

    def play(self, action):
        super().play(action)
        self.diary.append(action)


PRESET = Preset("Homebrew-v0", "A user's own kinds", HomebrewGame, 50)


def many_items(count):
    """That many new kinds of item."""
    return [
        type(f"Gem{index}", (Item,), {"name": f"gem{index}", "sign": chr(0x100 + index)})
        for index in range(count)
    ]
