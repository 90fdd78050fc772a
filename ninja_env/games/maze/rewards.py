"""What the maze pays for."""

from __future__ import annotations

from typing import Final

from ninja_env.engine import COMMON_REWARDS, RewardTable

REWARDS: Final = RewardTable(COMMON_REWARDS)
EXPLORE: Final = REWARDS.declare("explore", 0.01)
COMPASS: Final = REWARDS.declare("compass", 0.0)
# Uses the walking distance to the exit, which the agent cannot see, so it is off unless asked for.
PROGRESS: Final = REWARDS.declare("progress", 0.0)
