"""Splits an env's observation into named parts for the window."""

from __future__ import annotations

from ninja_env.envs import FULL_VIEW, TEXT, NinjaEnv
from ninja_env.ui import AgentView


def agent_view_of(env: NinjaEnv) -> AgentView:
    """Return the exact observation that an agent would get now."""
    layout, player, observation = env.layout, env.dungeon.player, env.observe()
    left, top = int(player.x) - layout.width // 2, int(player.y) - layout.height // 2
    if layout.view == FULL_VIEW:
        left = top = 0
    window = (left, top, layout.width, layout.height)
    if env.obs_mode == TEXT:  # The window shows the planes and stats that the text is made from.
        observation = env.observe_as("grid")
    if env.obs_mode == "pixels":
        return AgentView(window, {}, {}, observation)
    if env.obs_mode == "packed":
        observation = layout.unpack(observation)
    if env.obs_mode == "flat":
        grid, stats = observation[: -len(layout.stats)], observation[-len(layout.stats) :]
    else:
        grid, stats = observation["grid"], observation["stats"]
    planes = grid.reshape(-1, layout.height, layout.width) != 0
    return AgentView(
        window,
        dict(zip(layout.planes, planes, strict=True)),
        dict(zip(layout.stats, stats.tolist(), strict=True)),
    )
