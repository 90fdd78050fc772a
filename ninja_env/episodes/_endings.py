"""The banner at the end of an episode."""

from __future__ import annotations

from ninja_env.engine import Game
from ninja_env.engine.events import Died
from ninja_env.ui._overlay import Banner, KeyHint, Tone


def ending_banner(game: Game, keys: tuple[KeyHint, ...] = (), *, timed_out: bool = False) -> Banner:
    """How the episode ended. A game that is not over has timed out, or was left unfinished."""
    player = game.dungeon.player
    steps = f"{game.steps} step{'' if game.steps == 1 else 's'}"
    tally = game.tally()
    if not game.over:
        title = "Out of time" if timed_out else "Unfinished"
        return Banner(title, f"Stopped after {steps}.", Tone.NEUTRAL, keys)
    if game.won:
        text = f"Won in {steps}, with {player.health} health."
        return Banner("Victory!", tally or text, Tone.GOOD, keys)
    for event in game.dungeon.events:
        if isinstance(event, Died) and event.creature is player:
            text = f"Killed by the {event.killer.name} after {steps}.\n{tally}".strip()
            return Banner("Defeat", text, Tone.BAD, keys)
    return Banner("Defeat", f"Lost after {steps}.", Tone.BAD, keys)
