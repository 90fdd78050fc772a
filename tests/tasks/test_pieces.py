"""A task's own pieces: their state, their hooks, and tiles that open and shut."""

from collections import deque
from types import SimpleNamespace

import numpy as np
import pytest

from floors import DrawnFloor
from maps import assert_consistent, of_type
from ninja_agents.solver import solve
from ninja_env import SettingError
from ninja_env.engine import (
    DOWN,
    LEFT,
    RIGHT,
    UP,
    Buff,
    Creature,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Keyword,
    Player,
    Tile,
    TrapTile,
)
from ninja_env.engine.events import Attacked, Injured, Missed
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import Blade, Guard, Ninja
from tasks.trials import TWINS, Trial, Yard, make, variant

twins = pytest.mark.parametrize("twin_of", TWINS.values(), ids=TWINS)


class Gate(Tile):
    """Opens at a knock.

    It stays on its plane.
    """

    name, sign, solid = "gate", "G", True

    def on_bump(self, creature):
        self.solid = False


class Curtain(FloorTile):
    name, sign, opaque = "curtain", "C", True


class Pillar(Tile):
    name, sign, solid = "pillar", "P", True


class Statue(Creature):
    name, sign, base_health = "statue", "S", 2

    def update(self):
        pass


class Court(Yard):
    pieces = (Ninja, Gate, Curtain, Pillar, Statue, Guard, Blade, TrapTile)


class DarkCourt(Court):
    keywords = {"sight": Keyword(8, low=1, high=64)}


@twins
def test_new_attributes_on_any_piece_are_copied_and_not_shared(twin_of):
    def holders(env):
        dungeon = env.dungeon
        pieces = [dungeon.find(kind)[0] for kind in (Player, Guard, Blade, TrapTile, Gate)]
        return [env.game, *pieces]

    env = Trial(Court, f"@^{Blade.sign}Gg").env
    for holder in holders(env):
        holder.notes, holder.friend = {"seen": [1]}, env.dungeon.enemies[0]
    twin = twin_of(env)
    for holder in holders(env):
        holder.notes["seen"].append(2)
    for holder in holders(twin):
        assert holder.notes == {"seen": [1]}
        assert holder.friend is twin.dungeon.enemies[0] is not env.dungeon.enemies[0]


@twins
def test_state_of_any_usual_type_is_copied(twin_of):
    task = Trial(Yard, "@.")
    bag = SimpleNamespace(keys={1}, trail=deque([1]), counts=np.zeros(1), pair=([], 1))
    task.player.bag = bag
    theirs = twin_of(task.env).dungeon.player.bag
    bag.keys.add(2)
    bag.trail.append(2)
    bag.counts += 2
    bag.pair[0].append(2)
    assert theirs == SimpleNamespace(keys={1}, trail=deque([1]), counts=np.zeros(1), pair=([], 1))


def test_restoring_forgets_attributes_that_came_later():
    task = Trial(Yard, "@.")
    snapshot = task.env.snapshot()
    task.player.has_key = task.game.alarm = True
    task.env.restore(snapshot)
    assert (hasattr(task.player, "has_key"), hasattr(task.game, "alarm")) == (False, False)


def test_an_opened_tile_lets_the_player_through_and_stays_on_its_plane():
    task = Trial(Court, "@G.G").press("R")
    task.shows("@G.G")
    assert [tile.solid for tile in (task.tile(1), task.tile(3), Gate, Gate())] == [False] + [
        True
    ] * 3
    task.press("RR").shows(".G@G")
    assert task.plane("gate") == [(1, 0), (3, 0)]
    assert_consistent(task.dungeon)


def test_a_removed_tile_leaves_floor():
    task = Trial(Court, "@P.")
    task.dungeon.remove(task.tile(1))
    task.press("RR").shows("..@")
    assert task.plane("pillar") == []


def test_paths_follow_a_tile_that_opens_and_shuts():
    task, steps = Trial(Court, "@.P.."), []
    for solid in (True, False, True):
        task.tile(2).solid = solid
        steps.append(task.dungeon.distances(task.cell(4)).steps(task.player.cell))
        assert task.dungeon.is_solid(task.cell(2)) == solid != task.dungeon.is_free(task.cell(2))
    assert steps == [-1, 4, -1]


def test_an_enemy_comes_once_the_way_is_open():
    task = Trial(Court, "@.Pg").press("..")
    task.shows("@.Pg")
    task.tile(2).solid = False
    task.press("..").shows("@gP.")


@pytest.mark.parametrize(("sign", "flag"), [("C", "opaque"), ("P", "solid"), ("#", "solid")])
def test_sight_follows_a_tile_that_opens_and_shuts(sign, flag):
    task = Trial(DarkCourt, f"@.{sign}..")
    assert task.plane("unknown") == [(3, 0), (4, 0)]
    setattr(task.tile(2), flag, False)
    assert task.press(".").plane("unknown") == task.plane("remembered") == []
    setattr(task.tile(2), flag, True)
    assert task.press(".").plane("remembered") == [(3, 0), (4, 0)]


def test_one_plain_wall_opens_and_one_plain_floor_shuts():
    task = Trial(Court, "@#..#")
    task.tile(1).solid, task.tile(3).solid = False, True
    task.press("RRRR").shows(".#@.#")
    assert [task.tile(x).solid for x in range(5)] == [False, False, False, True, True]


def test_a_tile_can_be_switched_before_it_is_placed():
    task, pillar, curtain = Trial(Court, "@...."), Pillar(), Curtain()
    pillar.solid, curtain.solid = False, True
    task.dungeon.place(pillar, task.cell(1))
    task.dungeon.place(curtain, task.cell(3))
    task.press("RRRR").shows(".P@C.")
    assert_consistent(task.dungeon)


def test_a_switched_tile_keeps_its_state_when_it_is_moved():
    task = Trial(Court, "@.P.")
    pillar = task.tile(2)
    pillar.solid = False
    task.dungeon.remove(pillar)
    task.dungeon.place(pillar, task.cell(1))
    task.press("RRR").shows(".P.@")


@twins
def test_a_switch_is_copied_and_reaches_no_other_game(twin_of):
    task = Trial(Court, "@P#.")
    shut = twin_of(task.env)
    task.tile(1).solid = task.tile(2).solid = False
    opened = twin_of(task.env)
    task.env.reset(seed=0)
    for env in (shut, opened, task.env):
        for _ in range(3):
            env.step(RIGHT)
    assert [env.to_text() for env in (shut, opened, task.env)] == ["@P#.", ".P#@", "@P#."]


def test_a_computed_solid_is_refused():
    with pytest.raises(TypeError, match="solid cannot be computed"):
        variant(Tile, solid=property(lambda self: True))


def test_a_text_level_counts_a_solid_tile_as_a_door_but_not_a_wall():
    game = variant(pieces=(Gate, Pillar, ExitTile))
    assert solve(Trial(game, "@G>").env).expected_steps == pytest.approx(3)
    assert solve(Trial(game, "@P>").env).win_probability == 0
    with pytest.raises(SettingError, match="cannot reach this exit"):
        make(game, level="@#>")


def test_a_step_counts_if_it_moves_attacks_or_meets_a_tile_that_reacts():
    ways = (UP, DOWN, LEFT, RIGHT)
    player = Trial(Court, ".G.\nP@S\n.#.").player
    assert [player.can_step(way) for way in ways] == [True, False, False, True]
    player = Trial(Court, "@.").player
    assert [player.can_step(way) for way in ways] == [False, False, False, True]


def test_a_bump_attacks_a_creature_and_does_nothing_to_a_tile():
    task = Trial(Court, "P@S", rewards={"kill": 0.5}).press("L")
    assert task.events == []
    task.press("R").shows("P@.")
    assert (len(of_type(task.events, Attacked)), task.paid) == (1, {"kill": 0.5})


def test_a_door_in_the_depths_is_not_masked_and_opens():
    class Vaults(DrawnFloor):
        pieces = (*DepthsGame.pieces, Gate, Pillar)

    floor = Vaults("P@G.")
    assert (floor.allows("left"), floor.allows("right")) == (False, True)
    floor.press("RRR")
    floor.shows("P.G@")


def test_the_turn_goes_to_the_player_then_tiles_then_items_then_creatures():
    def update(self):
        order.append(self.name)

    order, bases = [], {"c": Creature, "i": Item, "t": FloorTile, "@": Player}
    pieces = [variant(base, name=sign, sign=sign, update=update) for sign, base in bases.items()]
    Trial(variant(pieces=pieces), "cit@").press("..")
    assert "".join(order) == "@tic@tic"


def test_a_tile_hears_of_every_creature_that_comes_and_goes():
    class Plate(FloorTile):
        name, sign = "plate", "_"

        def on_enter(self, creature):
            heard.append(f"+{creature.name}")

        def on_leave(self, creature):
            heard.append(f"-{creature.name}")

    heard = []
    Trial(variant(pieces=(Ninja, Guard, Plate)), "_@.._g").press("LR")
    assert heard == ["+ninja", "+guard", "-ninja", "-guard"]


def test_an_item_is_picked_up_unless_it_overrides_on_enter():
    flag = variant(Item, name="flag", sign="f", on_enter=lambda self, creature: None)
    coin = variant(Item, name="coin", sign="c")
    task = Trial(variant(pieces=(flag, coin)), "@fc.", rewards={"pickup": 0.5}).press("RRR")
    task.shows(".f.@")
    assert task.paid == {"pickup": 0.5}


def test_a_fast_enemy_hunts_the_plain_player_and_kills_it_with_one_blow():
    wolf = variant(Enemy, name="wolf", sign="w", speed=2.0)
    task = Trial(variant(pieces=(wolf,)), "@....w").press("..")
    assert task.dungeon.enemies[0].x <= 2
    while not task.over:
        task.press(".")
    assert (task.info["outcome"], task.paid) == ("died", {"damage": -0.02, "death": -0.2})


def test_attacks_hit_unless_the_game_declares_a_chance_to_miss():
    clumsy = variant(Court, keywords={"miss_chance": Keyword(1.0, low=0, high=1)})
    assert len(of_type(Trial(clumsy, "@S").press("RRR").events, Missed)) == 3
    assert of_type(Trial(Court, "@g").press("UUUU").events, Missed) == []


def test_a_buff_needs_no_entry_in_pieces():
    class Poison(Buff):
        name, duration = "poison", 3

        def on_turn(self):
            self.bearer.suffer(Injured(self, self.bearer, 1))

    task = Trial(Court, "@.")
    Poison().start(task.player)
    assert (task.press(".....").player.health, task.player.buffs) == (15, ())


def test_the_dungeon_answers_in_cells_and_points():
    task = Trial(Court, f"@.{Blade.sign}\n#S.")
    dungeon, cell = task.dungeon, task.cell
    (statue,), (blade,) = dungeon.find(Statue), dungeon.find(Blade)
    assert (dungeon.game, dungeon.enemies, statue.position) == (task.game, [], (1, 1))
    assert dungeon.grid.point(dungeon.grid.neighbour(statue.cell, UP)) == (1, 0)
    assert (dungeon.creature_at(cell(1, 1)), dungeon.creature_at(cell(1))) == (statue, None)
    assert (dungeon.loose_at(cell(2)), dungeon.loose_at(cell(1))) == ([blade], [])
    assert (dungeon.is_free(statue.cell), dungeon.is_solid(statue.cell)) == (False, False)
    walks = dungeon.distances(task.player.cell)
    assert (walks.direction(statue.cell), walks.steps(cell(0, 1))) == (UP, -1)
    assert (walks.points(most=1), walks.points(least=3)) == ([(0, 0), (1, 0)], [(2, 1)])
    dungeon.move(task.player, cell(2, 1))
    statue.step(UP)
    task.shows(f".S{Blade.sign}\n#.@")


def test_the_tooltip_is_the_first_paragraph():
    assert Gate().description() == "Opens at a knock."


@pytest.mark.parametrize(
    ("pieces", "message"),
    [
        ([variant(Item, sign="x")], "give it a name of its own"),
        ([Gate, variant(Item, name="gate", sign="x")], "give it a name of its own"),
        ([variant(Item, name="x")], "one visible character of its own"),
        ([variant(Item, name="x", sign="#")], "one visible character of its own"),
        ([Gate()], "pieces"),
        (Gate, "use a list of classes"),
    ],
)
def test_a_badly_listed_piece_is_named(pieces, message):
    with pytest.raises(SettingError, match=message):
        make(variant(pieces=pieces))
