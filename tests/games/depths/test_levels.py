"""The types of room, and what holds for every floor."""

import pytest

from floors import DrawnFloor, generated, shopkeeper_in
from maps import points, walk
from ninja_env.engine import Area, Level, LevelPool, WallTile
from ninja_env.engine.runtime.dice import Dice
from ninja_env.engine.runtime.seeding import SPLITS
from ninja_env.games.depths import Armor, DepthsGame, EquipableItem, Hero, MeleeWeapon, Scroll
from ninja_env.games.depths.levels import rooms
from ninja_env.games.depths.levels.rooms import Stock

SEEDS = range(12)
FLOORS = range(1, 11)


def painted(kind, seed, floor=5):
    """A 7x7 room after all of its stages, and its text."""
    dungeon = DrawnFloor(" ".join(["......."] * 7 + ["#######", "@#####>"]), 0).dungeon
    dungeon.dice = Dice(seed)
    level = Level(dungeon, Hero, LevelPool(), False)
    room = kind(level, Area(0, 0, 6, 6), Stock(DepthsGame.roster, floor))
    for stage in (room.terrain, room.items, room.monsters, room.traps):
        stage()
    rows = dungeon.to_text().splitlines()[:7]
    rim = rows[0] + rows[-1] + "".join(row[0] + row[-1] for row in rows)
    assert not set(rim) & set("^:|SK>_")
    return dungeon, "".join(rows)


def test_a_standard_room_has_a_mob_or_two_and_may_have_the_rest():
    plain = [painted(rooms.PlainRoom, seed) for seed in SEEDS]
    assert {len(dungeon.enemies) for dungeon, _ in plain} == {1, 2}
    assert set("".join(text for _, text in plain)) >= set('~"$^')


@pytest.mark.parametrize("seed", range(4))
class TestSpecialRooms:
    def test_the_exit_has_the_stairs(self, seed):
        assert painted(rooms.ExitRoom, seed)[1].count(">") == 1

    def test_a_shop_has_food_healing_a_weapon_and_armour(self, seed):
        wares = shopkeeper_in(painted(rooms.Shop, seed)[0]).wares
        assert [ware.name for ware in wares[:2]] == ["rice ball", "healing potion"]
        assert isinstance(wares[2], MeleeWeapon)
        assert isinstance(wares[3], Armor)
        assert None not in wares

    def test_a_treasury_has_gold_and_a_statue_with_equipment(self, seed):
        dungeon, _ = painted(rooms.Treasury, seed)
        (statue,) = dungeon.enemies
        assert [item.name for item in (statue, *dungeon.loose)] == ["statue", *["gold"] * 3]
        assert isinstance(statue.hoard[0], EquipableItem)

    def test_a_library_has_shelves_two_scrolls_and_a_reader(self, seed):
        dungeon, text = painted(rooms.Library, seed)
        assert [isinstance(item, Scroll) for item in dungeon.loose] == [True, True]
        assert (text.count("|"), len(dungeon.enemies)) == (5, 1)

    def test_a_trap_room_has_gear_amid_spikes_and_vents(self, seed):
        _, text = painted(rooms.TrapRoom, seed)
        assert text[24] in ")["
        assert set(text) >= set("^:")

    @pytest.mark.parametrize(("floor", "sign"), [(5, "T"), (10, "O")])
    def test_a_hall_has_its_boss_and_sealed_stairs(self, seed, floor, sign):
        _, text = painted(rooms.BossHall, seed, floor)
        assert sorted(text.replace(".", "")) == [sign, "_"]


def check_floor(seed, floor):
    game = generated(seed, first_floor=floor)
    dungeon, text = game.dungeon, game.dungeon.to_text()
    (stairs,) = [tile for tile in dungeon.tiles.values() if "stairs" in tile.name]
    assert (stairs.name == "sealed stairs") == (floor in (5, 10))
    assert (shopkeeper_in(dungeon) is not None) == (floor in (4, 8))
    assert "rice ball" in [item.name for item in dungeon.loose]
    assert not any(dungeon.in_sight(mob) for mob in dungeon.enemies)
    harmless = walk(text.translate(str.maketrans("|^:KS", "#####")), game.hero.position)
    bosses = points(text, "TO")
    assert len(bosses) == (floor in (5, 10))
    assert {tuple(stairs.position), *bosses, *points(text, "+")} <= set(harmless)
    at_a_price = walk(text.translate(str.maketrans("|K>", "###")), game.hero.position)
    assert {tuple(item.position) for item in dungeon.loose} <= set(at_a_price)


@pytest.mark.parametrize("floor", FLOORS)
def test_every_floor_can_be_completed_without_a_trap(floor):
    for seed in SEEDS:
        check_floor(seed, floor)


@pytest.mark.slow
@pytest.mark.parametrize("floor", FLOORS)
def test_so_can_many_more(floor):
    for seed in range(100, 400):
        check_floor(seed, floor)


@pytest.mark.parametrize("split", SPLITS)
def test_a_floors_rock_puts_it_in_one_split_at_any_depth(split):
    for seed in range(4):
        game = generated(seed, split)
        for floor in FLOORS:
            assert game.floor == floor
            rock = game.dungeon.grid.fingerprint(game.dungeon.kinds.bit(WallTile))
            assert SPLITS[rock % len(SPLITS)] == split
            game.dungeon.finish(won=True)
            game.step(4)
