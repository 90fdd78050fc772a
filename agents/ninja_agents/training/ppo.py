"""Stable-Baselines3's PPO with a quicker collector and buffer, on one process or several."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import FloatSchedule, explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from ninja_agents.training.acting import Actor
from ninja_agents.training.inputs import Inputs, each_array
from ninja_agents.training.rollout import EncodedRollout, Minibatch
from ninja_agents.training.share import Share
from ninja_agents.vec_env import TIMEOUT
from ninja_env import SettingError

_FIGURES = ("policy_gradient_loss", "value_loss", "entropy_loss", "approx_kl", "clip_fraction")


class _CutOff(NamedTuple):
    """An episode that the step limit ended."""

    step: int
    slot: int
    observation: Any
    memory: Any


class LeanPPO(PPO):
    """Computes the same update as PPO. It also trains MaskablePPO's and RecurrentPPO's policies.

    The env holds this process's ``share`` of ``all_envs``. The batch size and the step count are
    those of all the processes together. What it saves opens with the stock classes.
    """

    rollout_buffer: EncodedRollout

    def __init__(
        self,
        policy: Any,
        env: VecEnv,
        *,
        inputs: type[Inputs],
        share: Share,
        all_envs: int,
        n_steps: int,
        batch_size: int,
        **options: Any,
    ) -> None:
        # PPO would hold the batch size against this process's envs alone, and warn.
        super().__init__(
            policy,
            env,
            batch_size=env.num_envs * n_steps,
            n_steps=n_steps,
            _init_setup_model=False,
            **options,
        )
        self.batch_size = batch_size
        self._share = share
        self._all_envs = all_envs
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        self.clip_range = FloatSchedule(self.clip_range)
        both_spaces = self.observation_space, self.action_space
        self.policy = policy(*both_spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.actor = Actor(self.policy, inputs(self.policy))
        self.last_memory = self.actor.blank_memory(self.n_envs)
        self.rollout_buffer = EncodedRollout(
            self.actor.inputs,
            self._sequence_length(),
            self.n_steps,
            action_space=self.action_space,
            device=self.device,
            gae_lambda=self.gae_lambda,
            gamma=self.gamma,
            n_envs=self.n_envs,
        )

    def predict(self, *arguments: Any, **keywords: Any) -> Any:
        """As in SB3. A maskable policy also takes ``action_masks``."""
        return self.policy.predict(*arguments, **keywords)

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int
    ) -> bool:
        """Fill the buffer. If a callback asks to stop, it is still filled, but without callbacks.

        Callbacks find this method's variables in their ``locals``, so those have SB3's names.
        """
        actor, going_on, cut_off = self.actor, True, []
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        actor.inputs.refresh()
        for n_steps in range(n_rollout_steps):
            starts, memory = self._last_episode_starts, self.last_memory
            encoded, action_masks = actor.inputs.encode(self._last_obs), actor.masks_of(env)
            with torch.no_grad():
                outputs = actor.run(encoded, action_masks, memory, starts)
            actions = clipped_actions = outputs.sample(np.random.random(env.num_envs))
            chosen = torch.from_numpy(actions).to(self.device)
            log_probs, values = outputs.log_probs.gather(0, chosen[None])[0], outputs.values
            new_obs, rewards, dones, infos = env.step(clipped_actions)
            self.num_timesteps += self._all_envs
            if going_on:
                callback.update_locals(locals())
                going_on = callback.on_step()
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
            self.last_memory = outputs.memory
            ended = np.flatnonzero(dones).tolist()
            self._update_info_buffer([infos[slot] for slot in ended], dones[ended])
            for slot in ended:
                if infos[slot].get(TIMEOUT):
                    final = infos[slot]["terminal_observation"]
                    kept = outputs.memory and [part[slot] for part in outputs.memory]
                    cut_off.append(_CutOff(n_steps, slot, final, kept))
            results = actions, rewards, starts, values, log_probs
            rollout_buffer.add_step(encoded, action_masks, memory, *results)
        with torch.no_grad():
            values = actor.run(actor.inputs.encode(new_obs), None, self.last_memory, dones).values
            if cut_off:
                self._pay_for_the_rest(cut_off)
        rollout_buffer.compute_returns_and_advantage(values, dones)
        callback.update_locals(locals())
        callback.on_rollout_end()
        return going_on

    def train(self) -> None:
        """Learn from the buffer. Every process makes the same update, from their mean gradient."""
        buffer = self.rollout_buffer
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        gradient, figures = self._joined_gradient(), []
        with self.actor.inputs.products():
            for batch in buffer.minibatches(self.n_epochs, self.batch_size, self._all_envs):
                gradient.zero_()
                if batch is not None:
                    loss, its_figures = self._loss(batch)
                    loss.mul(self.n_envs / self._all_envs).backward()  # type: ignore[no-untyped-call]
                    figures.append(its_figures)
                self._descend(gradient)
        self.actor.inputs.refresh()
        self._n_updates += self.n_epochs
        for name, mean in zip(_FIGURES, torch.stack(figures).mean(0).tolist(), strict=True):
            self.logger.record(f"train/{name}", mean)
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        self.logger.record("train/explained_variance", explained)

    def _descend(self, gradient: Tensor) -> None:
        """Add up every process's gradient, clip it, and take the optimiser's step."""
        self._share.add_up(gradient)
        norm = gradient.dot(gradient).sqrt().item()
        if not math.isfinite(norm):
            raise SettingError(
                f"After {self.num_timesteps:,} steps the gradient is {norm}: check that the "
                "rewards and observations are finite, or lower learning_rate."
            )
        gradient *= min(self.max_grad_norm / (norm + 1e-6), 1)
        self.policy.optimizer.step()

    def _loss(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """Return PPO's loss, and the `_FIGURES`."""
        clip_range = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        outputs = self.actor.run(batch.inputs, batch.masks, batch.memory, batch.episode_starts)
        advantages = batch.advantages
        if len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_ratio = outputs.log_probs.gather(0, batch.actions[None])[0] - batch.log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        value_loss = torch.nn.functional.mse_loss(outputs.values, batch.returns)
        entropy_loss = (outputs.probabilities() * outputs.log_probs).sum() / len(ratio)
        loss = policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss
        with torch.no_grad():
            drift = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            figures = torch.stack((policy_loss, value_loss, entropy_loss, *drift))
        return loss, figures

    def _pay_for_the_rest(self, episodes: list[_CutOff]) -> None:
        """Add to each episode's last reward the value of the state in which it was cut off."""
        steps, slots, finals, memories = zip(*episodes, strict=True)
        encoded = self.actor.inputs.encode(each_array(lambda *parts: np.array(parts), *finals))
        memory: Any = memories[0] and tuple(map(torch.stack, zip(*memories, strict=True)))
        values = self.actor.run(encoded, None, memory, [False] * len(episodes)).values
        self.rollout_buffer.rewards[steps, slots] += self.gamma * values.numpy(force=True)

    def _joined_gradient(self) -> Tensor:
        """Make every parameter's gradient a part of one tensor, which is quick to send and clip."""
        parameters = list(self.policy.parameters())
        sizes = [parameter.numel() for parameter in parameters]
        joined = torch.zeros(sum(sizes), device=self.device)
        for parameter, part in zip(parameters, torch.split(joined, sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        return joined

    def _sequence_length(self) -> int:
        if self.actor.lstm is None:
            return 1
        longest = max(1, min(self.n_steps, self.batch_size // self._share.size))
        return next(length for length in range(longest, 0, -1) if self.n_steps % length == 0)

    def _excluded_save_params(self) -> list[str]:
        ours = ["actor", "last_memory", "_share", "_all_envs"]
        return [*super()._excluded_save_params(), *ours]
