"""Stable-Baselines3's PPO, one rollout at a time, with all the state that a resume needs."""

from __future__ import annotations

import io
import pickle
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import stable_baselines3
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, get_device
from threadpoolctl import threadpool_limits
from torch.distributions import Distribution

from ninja_agents.environments import make_vec_env
from ninja_agents.trained import MASKABLE, PPO, RECURRENT, Network, Weights
from ninja_agents.trained.policies import POLICIES, load_tensors, policy_keywords, tensors_of
from ninja_agents.trained.zipped import OBSERVATION_ATTRIBUTE
from ninja_agents.training.config import TrainConfig
from ninja_env import SettingError
from ninja_env.engine import brief, later_seed
from ninja_env.envs import STEP_LIMIT

_ALGORITHMS: dict[str, Any] = {
    PPO: stable_baselines3.PPO,
    MASKABLE: MaskablePPO,
    RECURRENT: RecurrentPPO,
}
_RECENT_EPISODES = 1000
_LOSSES = ("value_loss", "entropy_loss", "approx_kl", "clip_fraction", "explained_variance")
# The attributes that a model keeps from one rollout to the next, besides its policy and its envs.
_ROLLOUT_STATE = (
    "ep_info_buffer",
    "ep_success_buffer",
    "_last_episode_starts",
    "_last_lstm_states",
    "_last_obs",
    "_n_updates",
)


class Learner:
    """An SB3 model and its envs. The constructor checks the env's keywords and the device."""

    def __init__(self, config: TrainConfig) -> None:
        self.config = config
        env = make_vec_env(config.env, config.num_envs, **config.settings)
        first = env.envs[0]
        self._settings = {**first.settings, STEP_LIMIT: env.env_batch.batch.step_limit}
        self._network = Network(config.algorithm, first.obs_mode, first.layout, config.hidden)
        device = _checked_device(config.device)
        adam = {"eps": 1e-5, "fused": device.type in ("cpu", "cuda")}
        with self.process_settings():  # The initial weights depend on the thread count too.
            self.model = _ALGORITHMS[config.algorithm](
                POLICIES[config.algorithm],
                env,
                learning_rate=config.learning_rate,
                n_steps=config.n_steps,
                batch_size=min(config.batch_size, config.rollout),
                n_epochs=config.epochs,
                gamma=config.gamma,
                gae_lambda=config.gae_lambda,
                clip_range=config.clip_range,
                ent_coef=config.ent_coef,
                vf_coef=config.vf_coef,
                max_grad_norm=config.max_grad_norm,
                stats_window_size=_RECENT_EPISODES,
                policy_kwargs={**policy_keywords(self._network), "optimizer_kwargs": adam},
                seed=config.seed,
                device=device,
            )
        self.model.set_logger(Logger(None, []))
        setattr(self.model, OBSERVATION_ATTRIBUTE, self._network.observation)
        self._seed_envs()

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    @contextmanager
    def process_settings(self) -> Iterator[None]:
        """Apply the process-wide settings that make learning fast, and restore them afterwards."""
        with ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            # NumPy's idle threads would spin on the cores that torch needs.
            stack.enter_context(threadpool_limits(1, user_api="blas"))
            torch.set_num_threads(self.config.threads)
            # Adam's averages for rare inputs decay into denormals, which are very slow.
            torch.set_flush_denormal(True)
            stack.callback(torch.set_flush_denormal, False)
            stack.callback(Distribution.set_default_validate_args, Distribution._validate_args)
            Distribution.set_default_validate_args(False)
            yield

    def learn_rollout(self) -> None:
        """Collect one rollout and learn from it."""
        remaining = 1 - self.steps / self.config.steps
        self.model.lr_schedule = ConstantSchedule(self.config.learning_rate * remaining)
        self.model.learn(self.config.rollout, reset_num_timesteps=False, log_interval=None)
        if self._network.sees_pixels:
            # Give the array the memory layout that it will have after a resume. A CNN rounds
            # differently when the strides differ.
            self.model._last_obs = np.ascontiguousarray(self.model._last_obs)

    def metrics(self) -> dict[str, float | None]:
        """Return statistics of the latest episodes and update. One with no data is ``None``."""
        model = self.model
        episodes, logged = model.ep_info_buffer or (), model.logger.name_to_value
        return {
            "train_win_rate": _mean(model.ep_success_buffer or ()),
            "train_return": _mean([episode["r"] for episode in episodes]),
            "train_length": _mean([episode["l"] for episode in episodes]),
            **{name: _mean([logged.get(f"train/{name}", np.nan)]) for name in _LOSSES},
        }

    def weights(self, training: Mapping[str, Any]) -> Weights:
        """Return a copy of the policy's weights."""
        tensors = tensors_of(self.model.policy)
        return Weights(self.config.env, self._settings, self._network, tensors, training)

    def to_zip(self) -> bytes:
        """Return the model as Stable-Baselines3 saves it."""
        archive = io.BytesIO()
        self.model.save(archive)
        return archive.getvalue()

    def pickled_state(self) -> bytes:
        """Pickle everything but the weights: the envs, the optimiser and the random generators."""
        model = self.model
        on_cuda = model.device.type == "cuda"
        return pickle.dumps(
            {
                "carried": {
                    name: vars(model)[name] for name in _ROLLOUT_STATE if name in vars(model)
                },
                "envs": model.env.unwrapped,  # SB3's wrapper for pictures cannot be pickled.
                "optimizer": model.policy.optimizer.state_dict(),
                "numpy": np.random.get_state(),
                "torch": torch.get_rng_state(),
                "cuda": torch.cuda.get_rng_state(model.device) if on_cuda else None,
            }
        )

    def restore(self, weights: Weights, steps: int, state: Mapping[str, Any] | None) -> None:
        """Restore a checkpoint. Without ``state``, the episodes and the optimiser start afresh."""
        model = self.model
        load_tensors(model.policy, weights)
        model.num_timesteps = steps
        if state is None:
            self._seed_envs()
            return
        model.set_env(state["envs"])
        vars(model).update(state["carried"])
        model.policy.optimizer.load_state_dict(state["optimizer"])
        np.random.set_state(state["numpy"])
        torch.set_rng_state(state["torch"])
        if state["cuda"] is not None:
            torch.cuda.set_rng_state(state["cuda"], model.device)

    def _seed_envs(self) -> None:
        # Env i gets seed + i, so runs seeded 0 and 1 would otherwise share nearly all their levels.
        self.model.env.seed(later_seed(self.config.seed, self.steps))


def _mean(values: Any) -> float | None:
    mean = float(np.mean(values)) if len(values) else np.nan
    return float(f"{mean:.5g}") if np.isfinite(mean) else None


def _checked_device(name: str) -> torch.device:
    try:
        # SB3 would silently use the CPU if the GPU were missing.
        device = get_device() if name == "auto" else torch.device(name)
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError):
        raise SettingError(
            f"device={brief(name)} is not available to this torch: use cpu, or auto."
        ) from None
    return device
