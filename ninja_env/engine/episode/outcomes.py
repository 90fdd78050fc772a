"""The words for how an episode ended, as ``info``, replays and evaluations spell them."""

from typing import Final

WON: Final = "won"
DIED: Final = "died"
"""Any loss, even one that a game declares while the player lives."""
TIMEOUT: Final = "timeout"
UNFINISHED: Final = "unfinished"
"""The actions of a replay ran out before its episode ended."""
