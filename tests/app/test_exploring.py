"""The key that explores."""

import pytest

from ninja_env.engine import ExitTile
from ninja_env.games.depths import Loot
from sessions import Sitting

FOG, DEPTHS = "Ninja/Fog-v0", "Ninja/Depths-v0"
DONE = "There is nothing more to explore without passing a trap or an enemy."


def explore(sitting):
    sitting.tap("x")
    sitting.wait()
    return sitting.game.dungeon.player.x


def explore_all(sitting):
    for _ in range(100):
        explore(sitting)
        if sitting.log[-1] == DONE:
            return
    pytest.fail("Exploring never ended.")


@pytest.mark.parametrize("sign", "!/[>B")
def test_it_stops_when_something_comes_into_sight(sign):
    level = f"#@.........{sign}......{'.' if sign == '>' else '>'}#"
    with Sitting(FOG, 0, level=level, sight=3) as sitting:
        x = explore(sitting)
        things = [each for each in sitting.game.dungeon.known_text() if each == sign]
        assert things == [sign]
        assert 6 <= x <= 9


def test_it_refuses_while_an_enemy_hunts():
    with Sitting(FOG, 0, level="#@..B..........>#", sight=4) as sitting:
        explore(sitting)
        assert sitting.game.steps == 0
        assert sitting.log[-1] == "You cannot explore while the brute hunts you."


def test_it_crosses_no_trap():
    with Sitting(FOG, 0, level="#@....^......>#", sight=2) as sitting:
        explore_all(sitting)
        player = sitting.game.dungeon.player
        assert (player.x < 6, player.health) == (True, player.max_health)


@pytest.mark.parametrize("seed", range(3))
def test_it_uncovers_a_whole_maze_and_ends_beside_the_exit(seed):
    with Sitting(FOG, seed, size=15, enemies=0, traps=0) as sitting:
        explore_all(sitting)
        dungeon = sitting.game.dungeon
        assert dungeon.player.gap_to(sitting.game.exit) == 1
        truth, known = dungeon.to_text(), dungeon.known_text()
        hidden = [sign for sign, seen in zip(truth, known, strict=True) if seen == " "]
        assert hidden.count(".") < 0.1 * truth.count(".")  # Some may lie behind the exit.


def test_in_the_depths_it_collects_the_loot_and_stays_on_the_floor():
    with Sitting(DEPTHS, 1) as sitting:
        dungeon = sitting.game.dungeon
        for enemy in list(dungeon.enemies):
            dungeon.remove(enemy)
        loot = len(dungeon.find(Loot))
        explore_all(sitting)
        assert len(dungeon.find(Loot)) <= loot // 3
        assert sitting.game.dungeon is dungeon
        assert dungeon.player.gap_to(dungeon.find(ExitTile)[0]) == 1


def test_any_key_stops_it():
    with Sitting(FOG, 0, level="#@..............>#", sight=2) as sitting:
        sitting.tap("x", "z")
        sitting.wait()
        assert sitting.game.steps == 1
