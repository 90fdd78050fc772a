"""Each rule holds whichever way a task reaches it, and what cannot be right is refused."""

import math

import pytest

from ninja_env import SettingError
from ninja_env.engine import (
    LEFT,
    RIGHT,
    STAY,
    Door,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Key,
    Player,
    StairsTile,
    TrapTile,
)
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import CampaignGame, Ninja
from ninja_env.replays.films import ending_banner
from tasks.trials import Trial, Yard, after_each_turn, variant


class Gem(Item):
    name, sign = "gem", "*"


class Post(Enemy):
    name, sign = "post", "p"

    def update(self):
        pass


class Gust(Post):
    """It blows after every tile has had its turn."""

    def update(self):
        self.dungeon.player.step(RIGHT)


class Belt(FloorTile):
    name, sign = "belt", "b"

    def update(self):
        if self.creature:
            self.creature.step(LEFT)


def blow(game):
    game.dungeon.player.step(RIGHT)


PUSHES = {
    "play": (after_each_turn(blow, pieces=(Ninja, ExitTile, TrapTile)), "@{}."),
    "enemy": (variant(pieces=(Ninja, Gust, ExitTile, TrapTile)), "p@{}."),
    "a later tile": (variant(pieces=(Ninja, Belt, ExitTile, TrapTile)), ".{}b@"),
}


@pytest.mark.parametrize("pusher", PUSHES)
def test_a_pushed_player_meets_the_exit_or_a_trap_in_that_step(pusher):
    game, level = PUSHES[pusher]
    key = "L" if "b" in level else "."
    task = Trial(game, level.format(">")).press(key)
    assert (task.over, task.paid) == (True, {"win": 1})
    task = Trial(game, level.format("^") + ".>").press(key)
    assert (task.player.health, task.paid) == (14, {"damage": -0.08})
    assert task.press(".").player.health == 14


def test_a_push_does_not_undo_a_loss():
    game = after_each_turn(lambda game: (game.lose(), blow(game)), pieces=(ExitTile,))
    assert Trial(game, "@>").press(".").info["outcome"] == "died"


@pytest.mark.parametrize("base", [CampaignGame, DepthsGame])
def test_a_player_who_is_pushed_onto_our_stairs_goes_on_to_the_next_level(base):
    def to_the_stairs(game):
        game.dungeon.move(game.dungeon.player, game.dungeon.find(StairsTile)[0].position)

    task = Trial(after_each_turn(to_the_stairs, base))
    task.env.step(task.env.action_masks().argmax())
    assert (task.dungeon.depth, task.game.over) == (1, False)


def test_a_piece_can_begin_the_next_level():
    class Portal(FloorTile):
        name, sign = "portal", "o"

        def on_enter(self, creature):
            self.dungeon.game.next_level()

    task = Trial(variant(pieces=(Portal,)), "@.o", view=9).press("RR")
    assert (task.dungeon.depth, task.player.time, task.over) == (1, 0, False)


def test_health_that_is_assigned_hurts_and_kills():
    def drain(game):
        game.dungeon.player.health -= 10

    task = Trial(after_each_turn(drain, pieces=(Ninja, ExitTile)), "@..>").press("R")
    assert (task.player.health, task.paid, task.over) == (8, {"damage": -0.2}, False)
    task.press("R")
    assert (task.player.health, task.info["outcome"]) == (0, "died")
    assert task.paid == {"damage": -0.36, "death": -0.2}
    assert task.log[-2:] == ["The ninja loses 8 health.", "The ninja dies."]


@pytest.mark.parametrize(
    ("base", "method"),
    [(FloorTile, "on_enter"), (Item, "apply"), (Post, "on_bump"), (Enemy, "attack")],
)
def test_a_player_whose_health_a_piece_lowers_is_not_its_own_killer(base, method):
    def hurt(self, creature):
        creature.health -= 1

    bane = type("Bane", (base,), {"name": "bane", "sign": "b", "base_health": 9, method: hurt})
    task = Trial(variant(pieces=(bane,)), "@b").press("R")
    assert (task.info["outcome"], task.dungeon.killer()) == ("died", None)
    assert ending_banner(task.dungeon.game).text == "Lost after 1 step."


@pytest.mark.parametrize("key", "R.")
def test_a_player_who_lowers_a_foes_health_has_killed_it_once(key):
    class Boxer(Player):
        def attack(self, other):
            other.health -= 5
            other.die(self)

    class Sack(Post):
        def die(self, killer):
            self.dungeon.game.earn("pickup")
            super().die(killer)

    def punch(game):
        for enemy in game.dungeon.enemies:
            game.dungeon.player.attack(enemy)

    game = after_each_turn(punch, pieces=(Boxer, Sack), rewards={"kill": 0.5, "pickup": 1})
    task = Trial(game, "@p").press(key)
    task.shows("@.")
    assert task.paid == {"kill": 0.5, "pickup": 1}


def test_a_player_can_have_another_life():
    class Cat(Player):
        def die(self, killer):
            self.health = self.max_health

    task = Trial(variant(pieces=(Cat, TrapTile)), "@^.").press("RR")
    assert (task.over, task.player.health) == (False, 1)


def test_a_dead_player_cannot_be_given_health():
    player = Trial(Yard).player
    player.health -= 1
    with pytest.raises(SettingError, match="stays dead"):
        player.health = 1


def test_the_rules_hold_on_a_level_that_has_just_begun():
    def descend(game):
        game.next_level()
        game.dungeon.player.health -= 1

    assert Trial(after_each_turn(descend, pieces=(Ninja,))).press(".").paid == {"damage": -0.02}


def test_health_above_the_maximum_is_refused_and_not_hidden():
    with pytest.raises(SettingError, match="has 5 health, and its max_health is 1"):
        Trial(after_each_turn(lambda game: setattr(game.dungeon.player, "health", 5))).press(".")


def test_removing_the_player_is_a_loss_that_is_paid():
    task = Trial(after_each_turn(lambda game: game.dungeon.remove(game.dungeon.player))).press(".")
    assert (task.info["outcome"], task.paid) == ("died", {"death": -0.2})


EXPLORING = {"marks": ("visited",), "rewards": {"explore": 0.25}}


def test_every_move_is_visited_and_earns_explore():
    class Dasher(Yard):
        def play(self, action):
            blow(self)
            blow(self)
            self.play_turn(STAY)

    task = Trial(variant(Dasher, **EXPLORING), "@...").press(".")
    assert (task.plane("visited"), task.paid) == ([(0, 0), (1, 0), (2, 0)], {"explore": 0.5})


def test_a_move_in_begin_moves_the_start_of_the_trail():
    def begin(self, seed):
        Yard.begin(self, seed)
        self.dungeon.move(self.dungeon.player, (2, 1))

    task = Trial(variant(begin=begin, **EXPLORING), "@...\n....")
    assert task.plane("visited") == [(2, 1)]
    assert task.press("RL").paid == {"explore": 0.25}


def test_an_enemy_goes_where_its_own_direction_to_says():
    class Coward(Enemy):
        name, sign = "coward", "c"

        def direction_to(self, target):
            return RIGHT

    Trial(variant(pieces=(Coward,)), "@.c..").press("..").shows("@...c")


@pytest.mark.parametrize("where", [(-1, 0), (4, 0), (0, 1), (99, 0), 0, 9999, -3])
def test_nothing_goes_off_the_map(where):
    task = Trial(variant(pieces=(Gem,)), "@*..")
    dungeon, (gem,) = task.dungeon, task.dungeon.find(Gem)
    for method, piece in [
        (dungeon.move, task.player),
        (dungeon.shift, gem),
        (dungeon.place, Gem()),
    ]:
        with pytest.raises(SettingError, match=rf"{type(piece).__name__}\(.*outside the 4x1 map"):
            method(piece, where)
    task.shows("@*..")


def test_a_cell_beyond_the_edge_does_not_wrap_round():
    task = Trial(Yard, "@.\n..")
    with pytest.raises(SettingError, match="outside"):
        task.dungeon.move(task.player, task.dungeon.grid.cell(3, 0))


@pytest.mark.parametrize("fate", ["removed", "level above", "earlier episode", "other env"])
def test_a_piece_that_is_not_on_the_level_cannot_move(fate):
    task = Trial(variant(pieces=(Gem, Post)), "@*p.", view=9)
    (gem,), (post,) = task.dungeon.find(Gem), task.dungeon.find(Post)
    if fate == "removed":
        task.dungeon.remove(gem)
        task.dungeon.remove(post)
    elif fate == "level above":
        task.game.next_level()
    elif fate == "earlier episode":
        task.env.reset()
    else:
        task = Trial(task.env.preset.id, "@*p.")
    moves = [lambda: task.dungeon.move(post, (3, 0)), lambda: task.dungeon.shift(gem, (3, 0))]
    for move in moves + [lambda: post.step(RIGHT)] * (fate != "other env"):
        with pytest.raises(SettingError, match=r"(Post|Gem)\(x=., y=0\) cannot move.*in_play"):
            move()


def test_a_creature_that_has_just_died_stays_where_it_is():
    class Runner(Enemy):
        name, sign = "runner", "r"

        def update(self):
            for _ in range(3):
                self.step(RIGHT)

    Trial(variant(pieces=(Runner, TrapTile)), "@r^..").press(".").shows("@.^..")


def test_move_and_shift_each_take_their_own_kind_of_piece():
    task = Trial(variant(pieces=(Gem,)), "@*.")
    with pytest.raises(SettingError, match=r"use move\(\) for a creature"):
        task.dungeon.shift(task.player, (2, 0))
    with pytest.raises(SettingError, match="of type Gem: use a Creature"):
        task.dungeon.move(task.dungeon.find(Gem)[0], (2, 0))


@pytest.mark.parametrize("count", [math.nan, math.inf, -math.inf])
@pytest.mark.parametrize("term", ["win", "kill"])
def test_a_reward_must_be_finite(term, count):
    with pytest.raises(SettingError, match=f"Variant earned .* of '{term}'.*must be finite"):
        Trial(after_each_turn(lambda game: game.earn(term, count))).press(".")


@pytest.mark.parametrize(
    ("value", "limits", "message"),
    [
        (3, (), "'keys' is 3, outside its range of -1 to 1: .*low=0, high="),
        (-1, (0, 3), "outside its range of 0 to 3"),
        (math.nan, (), "is nan"),
        (0, (3, 0), "low below high"),
        (1, (0, math.inf), "finite numbers"),
    ],
)
def test_a_stat_outside_its_range_is_refused(value, limits, message):
    def report(self, sheet):
        sheet.put("keys", *((value, *limits) if self.steps else (0,)))

    task = Trial(variant(report=report))
    with pytest.raises(SettingError, match=message):
        task.press(".")


class Locks(Yard):
    pieces, marks, rewards = (Key, Door), ("red", "blue"), {"door": 0.5}

    def begin(self, seed):
        super().begin(seed)
        for x, piece in {0: Door("blue"), 2: Key("red"), 3: Door("red")}.items():
            self.dungeon.place(piece, (x, 0))


def test_a_key_opens_the_door_of_its_colour_once():
    task = Trial(Locks, ".@...")
    assert (task.plane("red"), task.plane("blue")) == ([(2, 0), (3, 0)], [(0, 0)])
    task.press("RLL").shows("D@.D.")
    assert (task.log[-1], task.plane("red")) == ("The blue door is locked.", [(3, 0)])
    assert task.player.carries_any(Key)
    task.press("RRR").shows("D..@.")
    assert (task.paid, task.player.carrying, task.plane("red")) == ({"door": 0.5}, (), [])


def test_a_keys_colour_goes_where_the_key_goes():
    task = Trial(Locks, ".@...").press("R")
    (key,) = task.player.carrying
    task.player.stop_carrying(key)
    task.dungeon.place(key, (1, 0))
    task.dungeon.shift(key, (4, 0))
    assert task.press(".").plane("red") == [(3, 0), (4, 0)]


def test_a_key_that_is_placed_is_no_longer_carried():
    def drop(game):
        for key in game.dungeon.player.carrying:
            game.dungeon.place(key, (4, 0))

    task = Trial(after_each_turn(drop, Locks), ".@...").press("R")
    assert (task.player.carrying, task.plane("key")) == ((), [(4, 0)])


def test_a_task_can_keep_its_own_value_in_carrying():
    class Parcel(Gem):
        def apply(self, player):
            player.carrying = True

    task = Trial(variant(pieces=(Parcel, Door, Key)), "D@*k").press("LR")
    assert task.player.carrying is True
    with pytest.raises(SettingError, match="carrying=True: keep that value under another name"):
        task.press("R")
