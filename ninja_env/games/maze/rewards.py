"""What the maze pays for."""

from __future__ import annotations

from typing import Final

from ninja_env.engine.episode.payoffs import COMMON_REWARDS
from ninja_env.engine.episode.rewards import RewardTable

REWARDS: Final = RewardTable(COMMON_REWARDS)
EXPLORE: Final = REWARDS.declare("explore", 0.01)
COMPASS: Final = REWARDS.declare("compass", 0.0)
# Uses the walking distance to the exit, which the agent cannot see, so it is off unless asked for.
PROGRESS: Final = REWARDS.declare("progress", 0.0)
