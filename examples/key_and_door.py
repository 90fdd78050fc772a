"""A task of your own: take the key, open the door, and reach the exit. From this folder, run:

ninja-env play --env key_and_door:Example/KeyAndDoor-v0
ninja-env train --env key_and_door:Example/KeyAndDoor-v0 --steps 500000
"""

import ninja_env
from ninja_env.engine import Door, ExitTile, Game, Key, Keyword


class KeyAndDoor(Game):
    title = "Key and Door"
    aim = "Take the key, open the door and reach the exit."
    pieces = (Key, Door, ExitTile)
    keywords = {"size": Keyword(8, low=6, high=64)}
    rewards = {"door": 0.2}

    def draw(self, level):
        last = self.rules["size"] - 2
        wall = level.dice.between(2, last - 1)
        left, right = level.room(1, 1, wall - 1, last), level.room(wall + 1, 1, last, last)
        level.put(Door(), (wall, level.dice.between(1, last)))
        level.put_player(left)
        level.put(Key(), left)
        level.put(ExitTile(), right)

    def report(self, sheet):
        sheet.put("has_key", self.dungeon.player.carries_any(Key))


ninja_env.register_game("Example/KeyAndDoor-v0", KeyAndDoor, max_episode_steps=100)
