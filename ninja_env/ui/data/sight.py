"""How much of a game a person is shown. The picture, the log and the sounds all ask here."""

from __future__ import annotations

import pygame

from ninja_env.engine import DungeonElement, Game
from ninja_env.engine.events import Event

_LIMIT = "_sight_limit"
_ROLES = ("source", "killer")


def limit_sight(game: Game, radius: int) -> None:
    """Show a game only as far as ``radius`` cells from the player. No rule is changed."""
    setattr(game, _LIMIT, radius)


class Sight:
    """What a person sees at this step: what the fog leaves, within any light or limit.

    Attributes:
        status: The game's status, which is costly to make anew.
        window: The cells round the player beyond which nothing is shown, if there is such a limit.
    """

    def __init__(self, game: Game) -> None:
        self.game, self.dungeon, self.status = game, game.dungeon, game.status()
        self.window: pygame.Rect | None = None
        radius = getattr(game, _LIMIT, self.status.light_radius)
        if radius is not None and radius < max(game.dungeon.width, game.dungeon.height):
            x, y = game.dungeon.player.position
            self.window = pygame.Rect(x - radius, y - radius, 2 * radius + 1, 2 * radius + 1)

    def covers(self, point: tuple[int, int]) -> bool:
        return self.window is None or self.window.collidepoint(point)

    def shows(self, element: DungeonElement) -> bool:
        return self.dungeon.in_sight(element) and self.covers(element.position)

    def events(self) -> list[Event]:
        """Return the last step's events that a person may be told of."""
        events = self.dungeon.witnessed()
        is_free = self.window is None or self.game.over
        return events if is_free else [event for event in events if self._is_within(event)]

    def _is_within(self, event: Event) -> bool:
        """As in fog, an event that names no piece is for the player wherever they are."""
        roles = (event.subject(), *(getattr(event, role, None) for role in _ROLES))
        return all(self.covers(x.position) for x in roles if isinstance(x, DungeonElement))
