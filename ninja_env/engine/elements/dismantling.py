"""Freeing a level that will not be played again."""

from __future__ import annotations

from ninja_env.engine.elements.dungeon import Dungeon


def dismantle(dungeon: Dungeon) -> None:
    """Cut the links that lead back to a dungeon. It can then be read, but not played.

    Without those cycles it is freed at once, instead of by a pass of the garbage collector.
    """
    for tile in dungeon.tiles.values():
        del tile.dungeon
    for element in dungeon.loose:
        del element.dungeon
    for creature in dungeon.creatures:
        del creature.dungeon
    if not dungeon.player.in_play:
        del dungeon.player.dungeon
    dungeon.player.buffs = ()
    dungeon.scheduler.dismiss()
    dungeon.enemy_index.forget_the_dead()
    dungeon.crowd.drop_indexes()
    dungeon.events = []
    dungeon.game = None
