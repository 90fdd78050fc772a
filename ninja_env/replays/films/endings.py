"""The banner at the end of an episode."""

from __future__ import annotations

from ninja_env.engine import Game
from ninja_env.ui import Banner, KeyHint, Tone


def ending_banner(game: Game, keys: tuple[KeyHint, ...] = (), *, timed_out: bool = False) -> Banner:
    """Return the banner for an episode that was won, lost, timed out or left unfinished."""
    player = game.dungeon.player
    steps = f"{game.steps} step{'' if game.steps == 1 else 's'}"
    tally = game.tally()
    if not game.over:
        title = "Out of time" if timed_out else "Unfinished"
        return Banner(title, f"Stopped after {steps}.", Tone.NEUTRAL, keys)
    if game.won:
        health = f", with {player.health} health" if player.max_health > 1 else ""
        text = f"Won in {steps}{health}."
        return Banner("Victory!", tally or text, Tone.GOOD, keys)
    killer = game.dungeon.killer()
    cause = "Lost" if killer is None else f"Killed by the {killer.name}"
    return Banner("Defeat", f"{cause} after {steps}.\n{tally}".strip(), Tone.BAD, keys)
