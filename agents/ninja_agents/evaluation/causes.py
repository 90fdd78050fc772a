"""Why an episode was lost."""

from __future__ import annotations

from ninja_env.engine import Game, Tile

_LOOPING_SHARE = 0.25


class Footprints:
    """Follows the player, to know when it last stood somewhere new."""

    def __init__(self, game: Game) -> None:
        self.last_discovery = 0
        self._dungeon = game.dungeon
        self._visited = {game.dungeon.player.cell}

    def follow(self, game: Game) -> None:
        """Call after each step."""
        dungeon = game.dungeon
        if dungeon is not self._dungeon:
            self._dungeon, self._visited = dungeon, set()
        if dungeon.player.cell not in self._visited:
            self._visited.add(dungeon.player.cell)
            self.last_discovery = game.steps


def cause_of_death(game: Game) -> str:
    """What killed the player in the last step. It is ``lost`` if the game's rules ended it."""
    killer = game.dungeon.killer()
    if killer is None:
        return "lost" if game.dungeon.player.in_play else "died"
    return (
        "trapped" if isinstance(killer, Tile) and killer.hazardous else f"killed by {killer.name}"
    )


def cause_of_timeout(game: Game, footprints: Footprints) -> str:
    """An agent was looping if the last quarter of its episode reached no new cell."""
    steps = int(game.steps)
    stale_steps = steps - footprints.last_discovery
    return "looping" if stale_steps >= _LOOPING_SHARE * steps else "timed out"
