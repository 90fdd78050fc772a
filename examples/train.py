"""Train Stable-Baselines3's PPO on the native vector env, in about a minute.

`ninja-env train` does the same, but its network learns faster and it writes checkpoints.
"""

from pathlib import Path

from stable_baselines3 import PPO

from ninja_agents import make_vec_env
from ninja_agents.evaluation import evaluate

RULES = {"size": 9}

envs = make_vec_env("Ninja/Maze-v0", 64, seed=0, view=7, **RULES)
model = PPO("MultiInputPolicy", envs, n_steps=32, batch_size=256, n_epochs=2, learning_rate=1e-3)
model.learn(500_000)
Path("runs").mkdir(exist_ok=True)
model.save("runs/ppo.zip")

evaluate(["runs/ppo.zip", "random"], seeds=range(200), settings=RULES).show()
