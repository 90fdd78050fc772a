"""Why an episode was lost."""

from __future__ import annotations

from ninja_env.engine import Game, Tile

_LOOPING_SHARE = 0.25


class Footprints:
    """Tracks the last step at which the player reached a new cell."""

    def __init__(self, game: Game) -> None:
        self.last_discovery = 0
        self._dungeon = game.dungeon
        self._visited = {game.dungeon.player.cell}

    def follow(self, game: Game) -> None:
        """Record the player's cell. Call this after each step."""
        dungeon = game.dungeon
        if dungeon is not self._dungeon:
            self._dungeon, self._visited = dungeon, set()
        if dungeon.player.cell not in self._visited:
            self._visited.add(dungeon.player.cell)
            self.last_discovery = game.steps


def cause_of_death(game: Game) -> str:
    """Return what killed the player, or ``lost`` if the rules ended the game with it alive."""
    killer = game.dungeon.killer()
    if killer is None:
        return "lost" if game.dungeon.player.in_play else "died"
    return (
        "trapped" if isinstance(killer, Tile) and killer.hazardous else f"killed by {killer.name}"
    )


def cause_of_timeout(game: Game, footprints: Footprints) -> str:
    """Return ``looping`` if the episode's last quarter reached no new cell, or ``timed out``."""
    steps = int(game.steps)
    stale_steps = steps - footprints.last_discovery
    return "looping" if stale_steps >= _LOOPING_SHARE * steps else "timed out"
