"""Play a maze with the arrow keys. R retries the maze, N starts a new one, and Esc quits."""

import gymnasium as gym

from ninja_env.episodes import play

# Try "Ninja/Timed-v0", where the enemies do not wait for you, or add a keyword like size=21.
env = gym.make("Ninja/Maze-v0", render_mode="human")
play(env, seed=42)
