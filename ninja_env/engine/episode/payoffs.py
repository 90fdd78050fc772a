"""The reward terms that every game has."""

from __future__ import annotations

from typing import Final

from ninja_env.engine.elements.dungeon import Dungeon
from ninja_env.engine.episode.rewards import Ledger, RewardTable
from ninja_env.engine.events import Died, Escaped, Injured, PickedUp

COMMON_REWARDS: Final = RewardTable()
WIN: Final = COMMON_REWARDS.declare("win", 1.0)
DEATH: Final = COMMON_REWARDS.declare("death", -0.2)
DAMAGE: Final = COMMON_REWARDS.declare("damage", -0.02)
STEP: Final = COMMON_REWARDS.declare("step", -0.001)
KILL: Final = COMMON_REWARDS.declare("kill", 0.0)
PICKUP: Final = COMMON_REWARDS.declare("pickup", 0.0)


def reward_events(dungeon: Dungeon, ledger: Ledger) -> None:
    """Enter the last turn's events in the ledger."""
    player = dungeon.player
    for event in dungeon.events:
        if isinstance(event, Injured):
            if event.target is player:
                ledger.earn(DAMAGE, float(event.damage))
        elif isinstance(event, Died):
            if event.creature is player:
                ledger.earn(DEATH, 1.0)
            elif event.killer is player:
                ledger.earn(KILL, 1.0)
        elif isinstance(event, PickedUp):
            ledger.earn(PICKUP, 1.0)
        elif isinstance(event, Escaped):
            ledger.earn(WIN, 1.0)
