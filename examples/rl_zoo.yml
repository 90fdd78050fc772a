# Hyperparameters for RL Zoo (pip install rl_zoo3 requests):
#
#   python -m rl_zoo3.train --algo ppo --env Ninja/Maze-v0 --gym-packages ninja_env \
#       --conf-file examples/rl_zoo.yml --eval-freq 250000 --eval-episodes 100 \
#       --eval-env-kwargs "split:'validation'"
#   ninja-env evaluate logs/ppo/Ninja-Maze-v0_1/Ninja-Maze-v0.zip
#
# There is no normalize or frame_stack, since a .zip does not hold those wrappers. Give the env's
# keywords with --env-kwargs: RL Zoo would not pass those in this file to its evaluation env.
default:
  policy: MultiInputPolicy
  policy_kwargs: dict(net_arch=[128, 128])
  n_timesteps: !!float 1e6
  n_envs: 64
  n_steps: 64
  batch_size: 512
  n_epochs: 3
  learning_rate: lin_2e-3
  gamma: 0.98
  gae_lambda: 0.8
  ent_coef: 0.01
