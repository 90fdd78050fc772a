"""Keys for a command that opens its own window."""

import pygame

from ninja_env.ui.window import start_video


def type_ahead(keys):
    """Queue taps that the next window reads all at once, before its clock can take a step."""
    start_video()
    pygame.event.clear()
    for name in [*keys.split(), "y"]:  # The answer, if a last Esc asks.
        for kind in (pygame.KEYDOWN, pygame.KEYUP):
            pygame.event.post(pygame.Event(kind, key=pygame.key.key_code(name), mod=0))
