"""The built-in pieces, by the names under which a user's piece can borrow their pictures."""

from __future__ import annotations

from ninja_env.engine import DungeonElement, FloorTile, WallTile
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import MazeGame

# A user's piece with one of these names gets that piece's pixel icon, and trained weights depend
# on it. So a later game must not be added here.
_PIECES: list[type[DungeonElement]] = [WallTile, FloorTile]
_PIECES += [kind for game in (MazeGame, ArenaGame, DepthsGame) for kind in game.pieces]

BUILT_IN_PIECES: dict[str, type[DungeonElement]] = {kind.name: kind for kind in _PIECES[::-1]}
"""Of two pieces with one name, this has the earlier."""
