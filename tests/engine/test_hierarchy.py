"""The classes of the hierarchy, and the dungeon that holds them."""

import numpy as np
import pytest

from homebrew import Poison
from maps import DrawnGame, assert_consistent, of_type
from ninja_env.engine import (
    LEFT,
    Actor,
    Buff,
    Creature,
    DungeonElement,
    Enemy,
    ExitTile,
    FloorTile,
    Item,
    Player,
    Tile,
    TrapTile,
    WallTile,
)
from ninja_env.engine.events import Died, Injured
from ninja_env.games.maze import Blade, Guard, Ninja, Potion

CHILDREN = {
    Actor: [DungeonElement, Buff],
    DungeonElement: [Tile, Creature, Item],
    Tile: [WallTile, FloorTile],
    FloorTile: [ExitTile, TrapTile],
    Creature: [Player, Enemy],
}


@pytest.mark.parametrize("parent", CHILDREN)
def test_the_family_tree(parent):
    assert all(kind.__bases__ == (parent,) for kind in CHILDREN[parent])


@pytest.mark.parametrize("base", [Actor, DungeonElement, Creature])
def test_update_is_abstract(base):
    class Idle(base):
        pass

    class Busy(base):
        def update(self):
            self.done = True

    for kind in (base, Idle):
        with pytest.raises(TypeError, match=rf"{kind.__name__} is abstract.*update\(\)"):
            kind()
    busy = Busy()
    busy.update()
    assert busy.done


class TestTiles:
    def test_get_tile_gives_each_kind_and_its_inhabitant(self):
        dungeon = DrawnGame("#@^>\n!g..").dungeon
        tiles = [dungeon.get_tile((x, 0)) for x in range(4)]
        assert [type(tile) for tile in tiles] == [WallTile, FloorTile, TrapTile, ExitTile]
        assert [tile.position for tile in tiles] == [(x, 0) for x in range(4)]
        assert [tile.creature for tile in tiles] == [None, dungeon.player, None, None]
        assert dungeon.get_tile((2, 0)) is tiles[2]
        assert type(dungeon.get_tile((0, 1))) is FloorTile
        assert dungeon.get_tile((1, 1)).creature is dungeon.enemies[0]

    @pytest.mark.parametrize("point", [[1, 0], np.array([1, 0]), (np.uint8(1), np.int64(0))])
    def test_get_tile_takes_any_pair_of_integers(self, point):
        assert type(DrawnGame("@>").dungeon.get_tile(point)) is ExitTile

    @pytest.mark.parametrize("point", [(-1, 0), (2, 0), (0, -1), (0, 1), (2**70, 0)])
    def test_a_point_off_the_map_is_refused(self, point):
        with pytest.raises(IndexError, match="outside the 2x1 map"):
            DrawnGame("@>").dungeon.get_tile(point)

    def test_creature_reads_through(self):
        game = DrawnGame("@.>")
        left, right = game.dungeon.get_tile((0, 0)), game.dungeon.get_tile((1, 0))
        game.press("R")
        assert (left.creature, right.creature) == (None, game.dungeon.player)

    def test_creature_writes_through(self):
        game = DrawnGame("@....>")
        dungeon = game.dungeon
        dungeon.get_tile((1, 0)).creature = dungeon.player
        dungeon.get_tile((4, 0)).creature = Guard()
        game.shows(".@..g>")
        game.press("U")
        game.shows(".@.g.>")
        dungeon.get_tile((3, 0)).creature = None
        assert game.press("UUU") == []
        game.shows(".@...>")
        assert_consistent(dungeon)

    @pytest.mark.parametrize("x", [1, 2])
    def test_a_solid_or_taken_tile_refuses_a_creature(self, x):
        game = DrawnGame("@#g>")
        for creature in (game.dungeon.player, Guard()):
            with pytest.raises(ValueError, match=rf"\({x}, 0\), which is solid or taken"):
                game.dungeon.get_tile((x, 0)).creature = creature
        game.shows("@#g>")
        assert_consistent(game.dungeon)

    def test_a_covered_tile_acts_no_more_and_cannot_take_its_cover_along(self):
        game = DrawnGame("@>..")
        game.dungeon.place(TrapTile(), game.exit.cell)
        game.dungeon.remove(game.exit)
        game.shows("@^..")
        game.press("R")
        assert not game.over

    def test_enemies_notice_a_wall_that_is_removed(self):
        game = DrawnGame("@#g\n.#.\n>#.")
        game.press("U")
        game.dungeon.remove(game.dungeon.get_tile((1, 2)))
        game.press("UUU")
        game.shows("@#.\n.#.\n>g.")


class TestLeavingPlay:
    def test_an_element_cannot_be_in_play_twice(self):
        game = DrawnGame("@!.>")
        dungeon = game.dungeon
        (potion,) = dungeon.loose
        with pytest.raises(ValueError, match=r"Potion\(x=1, y=0\) is in play already"):
            dungeon.place(potion, dungeon.grid.cell_at((2, 0)))
        dungeon.remove(potion)
        dungeon.place(potion, dungeon.grid.cell_at((2, 0)))
        game.shows("@.!>")

    def test_items_share_a_cell(self):
        game = DrawnGame("@!>")
        dungeon = game.dungeon
        (first,) = dungeon.loose
        dungeon.place(Potion(), first.cell)
        dungeon.place(Blade(), first.cell)
        dungeon.remove(first)
        assert_consistent(dungeon)
        assert [type(event.item) for event in game.press("R")] == [Potion, Blade]

    def test_the_dead_cannot_be_made_to_move_fight_heal_or_die(self):
        game = DrawnGame("@..g>")
        dungeon = game.dungeon
        ninja, guard = dungeon.creatures
        guard.die(ninja)
        guard.step(LEFT)
        guard.attack(ninja)
        ninja.attack(guard)
        guard.heal(1)
        guard.die(ninja)
        Poison().start(guard)
        assert [type(event) for event in dungeon.events] == [Died]
        assert (guard.alive, guard.buffs) == (False, ())
        game.shows("@...>")

    def test_one_taken_off_the_map_escapes_its_trap_and_its_poison(self):
        game = DrawnGame("@..^g>")
        (guard,) = game.dungeon.enemies
        guard.health = 1
        game.press("U")
        Poison().start(guard)
        game.dungeon.get_tile(guard.position).creature = None
        assert game.press("UU") == []
        assert (guard.health, guard.buffs) == (1, ())

    def test_one_who_comes_back_takes_single_turns(self):
        game = DrawnGame("@.g...>")
        (guard,) = game.dungeon.enemies
        game.dungeon.remove(guard)
        game.dungeon.get_tile((5, 0)).creature = guard
        game.press("UU")
        game.shows("@..g..>")


class TestBuffs:
    def test_a_buff_runs_its_hooks_and_wears_off(self):
        game = DrawnGame("@>")
        ninja, poison = game.dungeon.player, Poison()
        poison.start(ninja)
        assert ninja.buffs == (poison,)
        assert [len(game.press("U")) for _ in range(5)] == [1, 1, 1, 0, 0]
        assert poison.calls == ["start", "turn", "turn", "turn", "end"]
        assert (ninja.buffs, ninja.health) == ((), Ninja.base_health - Poison.duration)

    def test_it_ends_once_when_it_kills_its_bearer(self):
        game = DrawnGame("@#g>")
        guard, poison = game.dungeon.enemies[0], Poison()
        guard.health = Poison.duration
        poison.start(guard)
        (death,) = of_type(game.press("UUUU"), Died)
        assert death.killer is poison
        assert poison.calls == ["start", "turn", "turn", "turn", "end"]

    def test_it_can_be_ended_early_but_not_started_twice(self):
        game = DrawnGame("@>")
        poison = Poison()
        poison.start(game.dungeon.player)
        with pytest.raises(ValueError, match="Poison has started already"):
            poison.start(game.dungeon.player)
        poison.end()
        assert game.press("U") == []
        assert poison.calls == ["start", "end"]

    def test_a_turn_goes_player_buffs_tiles_enemies(self):
        game = DrawnGame("@^g>")
        game.dungeon.player.health = 100
        Poison().start(game.dungeon.player)
        sources = [event.source.name for event in of_type(game.press("R"), Injured)]
        assert sources == ["poison", "trap", "guard"]


def test_events_say_who_did_what():
    game = DrawnGame("@^!.h>")
    ninja, hound = game.dungeon.creatures
    hound.health = 1
    lines = [event.describe() for event in game.press("R")[:1] + game.press("RRRRR")]
    assert lines[0] == f"The ninja steps on a trap and takes {TrapTile.damage} damage."
    assert f"The ninja hits the hound for {ninja.attack_power} damage." in lines
    assert "The hound dies, killed by the ninja." in lines
    assert "The ninja picks up the potion." in lines
    assert lines[-1] == "The ninja reaches the exit. Victory!"
