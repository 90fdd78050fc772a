"""A user's own kinds are as good as the built-in ones, in either build."""

import gymnasium as gym
import pytest

from homebrew import PIECES, LoadedDice, Mushroom, Poison, Spring, Viper, many_items
from maps import DrawnGame, assert_consistent, kinds_in, maze_pieces
from ninja_env import COMPILED, SettingError
from ninja_env.engine import LEFT, Buff, Creature, Enemy, Item, Tile, TrapTile, WallTile
from ninja_env.engine.elements.kinds import MAX_PLANES, Kinds
from ninja_env.engine.events import Attacked, Missed
from ninja_env.engine.runtime.copying import clone
from ninja_env.games.maze import Guard, MazeGame, Ninja, Potion
from trajectories import COPIERS, IDS


def kind_of(base, **attributes):
    return type("Mine", (base,), {"name": "mine", "sign": "m", **attributes})


def test_a_tile_acts():
    game = DrawnGame("@~>", pieces=PIECES)
    game.dungeon.player.health = 1
    game.press("RUUUL")
    assert game.dungeon.player.health == 1 + Spring().water
    assert game.dungeon.get_tile((1, 0)).water == 0
    game.shows("@~>")


def test_a_solid_tile_blocks_the_player_and_turns_enemies():
    game = DrawnGame("@mg\n..>", pieces=maze_pieces(traps=[kind_of(Tile, solid=True)]))
    game.press("RRR")
    game.shows("@m.\ng.>")


def test_an_enemy_acts_and_its_buff_bites_from_the_next_turn():
    game = DrawnGame("@.v>", pieces=PIECES)
    ninja, viper = game.dungeon.creatures
    game.press("UU")
    game.shows("@v.>")
    assert (viper.health, viper.bitten) == (Viper.base_health, [ninja])
    assert ninja.health == Ninja.base_health - Viper.base_attack
    assert [type(event.source) for event in game.press("U")] == [Poison, Viper]


def test_an_item_acts_until_it_is_picked_up():
    game = DrawnGame("@.%.>", pieces=PIECES)
    (mushroom,) = game.dungeon.loose
    game.press("UURRR")
    assert mushroom.size == 3
    assert game.dungeon.player.attack_power == Ninja.base_attack + 3
    game.shows("...@>")


def test_a_player_and_a_trap_take_their_own_figures():
    hero = kind_of(Ninja, sign="@", name="hero", base_health=99)
    game = DrawnGame("@m>", pieces=maze_pieces(player=hero, traps=[kind_of(TrapTile, damage=9)]))
    game.press("R")
    assert game.dungeon.player.health == 90


def test_an_enemy_killed_in_the_middle_of_its_update_leaves_no_ghost():
    def charge(self):
        for _ in range(5):
            self.step(LEFT)

    game = DrawnGame("@...^m>", pieces=maze_pieces(enemies=[kind_of(Enemy, update=charge)]))
    game.press("U")
    game.shows("@...^.>")
    assert_consistent(game.dungeon)


def test_a_method_that_is_given_to_a_class_later_is_called():
    rug, entered = kind_of(TrapTile, damage=1), []
    game = DrawnGame("@m>", pieces=maze_pieces(traps=[rug]))
    game.press("RLRL")
    rug.on_enter = lambda self, creature: entered.append(creature)
    game.press("RL")
    del rug.on_enter
    game.press("RL")
    assert (entered, game.dungeon.player.health) == ([game.dungeon.player], Ninja.base_health - 3)


@pytest.mark.parametrize("name", ["on_enter", "update"])  # Only the first has a check around it.
def test_a_users_piece_inherits_a_method_that_replaces_ours(name, monkeypatch):
    game, calls = DrawnGame("@m>", pieces=maze_pieces(traps=[kind_of(TrapTile)])), []
    game.press("RL")
    ours = getattr(TrapTile, name)
    monkeypatch.setattr(TrapTile, name, lambda *given: calls.append(ours(*given)))
    game.press("R")
    assert calls


def test_dice_can_be_stood_in_for():
    game = DrawnGame("@v>", pieces=PIECES)
    game.dungeon.dice = LoadedDice(False, True)
    assert [type(event) for event in game.press("R")] == [Attacked, Missed]


def test_new_kinds_get_masks_and_shift_no_built_in_ones():
    game = DrawnGame("@~v%>", pieces=PIECES)
    grid = game.dungeon.grid
    for x, kind in enumerate([Spring, Viper, Mushroom], 1):
        assert grid.has(grid.cell_at((x, 0)), 1 << kinds_in(PIECES).planes.index(kind.name))
    assert "viper" not in kinds_in(MazeGame.pieces).planes


@pytest.mark.parametrize("copier", [*COPIERS.values(), clone], ids=[*COPIERS, "clone"])
def test_own_attributes_survive_copying(copier):
    game = DrawnGame("%~@v.>", pieces=PIECES)
    game.dungeon.dice = LoadedDice(False, True, False)
    game.press("UL")
    twin = copier(game)

    def state(dungeon):
        ninja, viper = dungeon.creatures
        assert viper.bitten == [ninja]
        assert ninja.buffs[0].bearer is ninja
        assert viper.dungeon is dungeon
        water = dungeon.get_tile((1, 0)).water
        return water, dungeon.loose[0].size, [*ninja.buffs[0].calls], [*dungeon.dice.answers]

    expected = (1, 2, ["start", "turn"], [True, False, False])
    assert state(game.dungeon) == expected
    future = [event.describe() for event in game.press("LRRR")]
    assert state(twin.dungeon) == expected
    assert [event.describe() for event in twin.press("LRRR")] == future


@pytest.mark.parametrize(
    ("base", "field", "owner"),
    [
        (Guard, "health", "Creature"),
        (Viper, "attack_power", "Creature"),
        (Item, "x", "DungeonElement"),
        (TrapTile, "victim", "TrapTile"),
        (Buff, "interval", "Actor"),
    ],
)
def test_shadowing_a_field_is_refused(base, field, owner):
    message = rf"Mine\.{field} would hide a field that each {owner} has.*self\.{field} in __init__"
    with pytest.raises(TypeError, match=message):
        kind_of(base, **{field: 99})


def test_shadowing_through_a_mixin_is_refused_and_names_the_figure():
    class Tough:
        health = 99

    with pytest.raises(TypeError, match=r"Ogre\.health would hide.*base_health"):
        type("Ogre", (Tough, Guard), {})


@pytest.mark.skipif(not COMPILED, reason="Python itself finds the methods of every base.")
def test_a_first_base_that_would_crash_compiled_code_is_refused():
    with pytest.raises(TypeError, match="Ogre derives from Enemy, but its first base only from Cr"):
        type("Ogre", (kind_of(Creature), Enemy), {})


def test_a_mixin_that_is_a_piece_too_is_welcome():
    assert type("Ogre", (kind_of(Enemy, base_health=99), Guard), {})().health == 99


def test_a_harmless_mixin_is_welcome():
    class Tough:
        base_health = 99

    assert type("Ogre", (Tough, Guard), {})().health == 99


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"sign": Potion.sign}, r"sign='!': give it one visible character of its own"),
        ({"sign": "ab"}, r"Mine\.sign='ab'"),
        ({"sign": " "}, r"Mine\.sign=' '"),
        ({"name": ""}, r"Mine\.name=''"),
        ({"name": "guard"}, r"Mine\.name='guard': give it a name of its own"),
        ({"name": "wounded"}, r"Mine\.name='wounded'"),
    ],
)
def test_a_kind_needs_its_own_name_and_sign(attributes, message):
    with pytest.raises(SettingError, match=message):
        kinds_in(maze_pieces(items=[Potion, kind_of(Item, **attributes)]))


def test_too_many_kinds_are_refused():
    room = MAX_PLANES - len(kinds_in(maze_pieces(items=[])).planes)
    assert len(kinds_in(maze_pieces(items=many_items(room))).planes) == MAX_PLANES == 60
    with pytest.raises(SettingError, match=r"61 kinds and marks .* at most 60"):
        kinds_in(maze_pieces(items=many_items(room + 1)))


def test_a_kind_that_is_not_in_the_table_is_refused():
    game = DrawnGame("@.>")
    with pytest.raises(SettingError, match="Viper is not one of this game's kinds"):
        game.dungeon.get_tile((1, 0)).creature = Viper()
    game.shows("@.>")
    with pytest.raises(SettingError, match="FloorTile is not one"):
        Kinds([WallTile])


def test_a_speed_of_zero_is_refused():
    with pytest.raises(SettingError, match=r"Mine\.speed=0: use a number above 0"):
        DrawnGame("@m>", pieces=maze_pieces(enemies=[kind_of(Enemy, speed=0)]))


@pytest.mark.parametrize("env_id", IDS)
def test_every_built_in_game_and_piece_can_be_subclassed(env_id):
    game = type(gym.make(env_id).unwrapped.game)
    assert issubclass(type("Mine", (game,), {}), game)
    for kind in game.pieces:
        assert isinstance(kind_of(kind)(), kind)


def test_a_piece_cannot_take_the_plane_of_a_base_that_does_not_offer_it():
    dungeon = DrawnGame("@.>").dungeon
    with pytest.raises(SettingError, match="Mine is not one of this game's kinds"):
        dungeon.place(kind_of(TrapTile, covers_subclasses=True)(), (1, 0))
