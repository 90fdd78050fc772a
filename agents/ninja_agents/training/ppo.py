"""Stable-Baselines3's PPO with a quicker collector and buffer, on one process or several."""

from __future__ import annotations

import io
import math
import zipfile
from collections import deque
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.save_util import open_path
from stable_baselines3.common.utils import FloatSchedule, explained_variance
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor

from ninja_agents.agent import joined
from ninja_agents.trained import ZIPPED_RECORD, RunRecord
from ninja_agents.training.rollout import (
    EncodedRollout,
    Inputs,
    Minibatch,
    PolicyRunner,
    on_device,
)
from ninja_agents.training.team import ProcessGroup
from ninja_agents.vec_env import TIMEOUT
from ninja_env import SettingError

FIGURES = (
    "policy_gradient_loss",
    "value_loss",
    "entropy_loss",
    "approx_kl",
    "clip_fraction",
    "loss",
)
SCHEDULES = ("lr_schedule", "clip_range", "clip_range_vf")
_OPTIONS = (
    *("ent_coef", "vf_coef", "max_grad_norm", "target_kl", "normalize_advantage"),
    *("n_epochs", "batch_size", "gamma"),
)
_KL_MARGIN = 1.5  # as in SB3


class LeanPPO(PPO):
    """Computes the same update as PPO. It also trains MaskablePPO's and RecurrentPPO's policies.

    The env holds this process's share of ``all_envs``. The batch size and the step count are
    those of all the processes together. What it saves opens with the stock classes.

    Attributes:
        figures: What the latest update has logged.
        recent: The win, return and length of the latest episodes of each id. SB3's buffers pool
            the ids, so one with short episodes would crowd out the others.
    """

    rollout_buffer: EncodedRollout

    def __init__(
        self,
        policy: Any,
        env: VecEnv,
        *,
        inputs: type[Inputs],
        group: ProcessGroup,
        record: Callable[[], RunRecord],
        on_step: Callable[..., None],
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
        self._group = group
        self._record = record
        self._on_step = on_step
        self.has_callback = False
        self.figures: dict[str, float] = {}
        self._ids = [each.unwrapped.preset.id for each in env.envs]  # type: ignore[attr-defined]
        self.recent = {each: deque[Any](maxlen=self._stats_window_size) for each in self._ids}
        self._all_envs = all_envs
        self._setup_lr_schedule()
        self.set_random_seed(self.seed)
        self.clip_range = FloatSchedule(self.clip_range)
        both_spaces = self.observation_space, self.action_space
        self.policy = policy(*both_spaces, self.lr_schedule, **self.policy_kwargs).to(self.device)
        self.runner = PolicyRunner(self.policy, inputs(self.policy))
        self.last_memory = self.runner.blank_memory(self.n_envs)
        self.rollout_buffer = EncodedRollout(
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

    def save(self, path: Any, *arguments: Any, **keywords: Any) -> None:
        """As in SB3, with the run's record."""
        super().save(raw := io.BytesIO(), *arguments, **keywords)
        with zipfile.ZipFile(raw, "a") as archive:
            archive.writestr(ZIPPED_RECORD, self._record().to_json())
        file: Any = open_path(path, "w", suffix="zip")
        with nullcontext() if file is path else file:
            file.write(raw.getvalue())

    def hyperparameters(self) -> dict[str, Any]:
        """Return what a callback may have set, with each schedule as its present value."""
        progress, groups = self._current_progress_remaining, self.policy.optimizer.param_groups
        schedules = {name: getattr(self, name) for name in SCHEDULES}
        return {
            **{name: getattr(self, name) for name in _OPTIONS},
            **{k: None if x is None else FloatSchedule(x)(progress) for k, x in schedules.items()},
            "learns": [each.requires_grad for each in self.policy.parameters()],
            "groups": [{k: x for k, x in group.items() if k != "params"} for group in groups],
        }

    def set_hyperparameters(self, values: Mapping[str, Any]) -> None:
        for name in values.keys() & {*_OPTIONS, *SCHEDULES}:
            is_schedule = name in SCHEDULES and values[name] is not None
            setattr(self, name, FloatSchedule(values[name]) if is_schedule else values[name])
        for parameter, learns in zip(self.policy.parameters(), values["learns"], strict=True):
            parameter.requires_grad_(learns)
        for group, options in zip(
            self.policy.optimizer.param_groups, values["groups"], strict=True
        ):
            group.update(options)

    def collect_rollouts(
        self, env: VecEnv, callback: BaseCallback, rollout_buffer: Any, n_rollout_steps: int
    ) -> bool:
        """Fill the buffer, unless a callback asks to stop.

        Callbacks find this method's variables in their ``locals``, so those have SB3's names.
        """
        runner, cut_off = self.runner, []
        self.policy.set_training_mode(False)
        rollout_buffer.reset()
        callback.on_rollout_start()
        runner.inputs.refresh()
        for n_steps in range(n_rollout_steps):
            starts, memory = self._last_episode_starts, self.last_memory
            encoded, action_masks = runner.inputs.encode(self._last_obs), runner.masks_of(env)
            with torch.no_grad():
                outputs = runner.run(encoded, action_masks, memory, starts)
            actions = clipped_actions = outputs.sample(np.random.random(env.num_envs))
            chosen = torch.from_numpy(actions).to(self.device)
            log_probs, values = outputs.log_probs.gather(0, chosen[None])[0], outputs.values
            new_obs, rewards, dones, infos = env.step(clipped_actions)
            self.num_timesteps += self._all_envs
            if self.has_callback:
                obs_tensor = on_device(self._last_obs, self.device)
                callback.update_locals(locals())
                if not self._call(callback.on_step, rewards):
                    return False
            self._on_step(env, self._last_obs, actions, new_obs, rewards, dones, infos)
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
            self.last_memory = outputs.memory
            ended = np.flatnonzero(dones).tolist()
            self._update_info_buffer([infos[slot] for slot in ended], dones[ended])
            for slot in ended:
                info, episode = infos[slot], infos[slot]["episode"]
                figures = info.get("is_success", False), episode["r"], episode["l"]
                self.recent[self._ids[slot]].append(figures)
                if info.get(TIMEOUT):
                    final = info["terminal_observation"]
                    kept = outputs.memory and [part[slot] for part in outputs.memory]
                    cut_off.append((n_steps, slot, final, kept))
            results = actions, rewards, starts, values, log_probs
            rollout_buffer.add_step(encoded, action_masks, memory, *results)
        with torch.no_grad():
            values = runner.run(runner.inputs.encode(new_obs), None, self.last_memory, dones).values
            if cut_off:
                self._bootstrap(cut_off)
        rollout_buffer.compute_returns_and_advantage(values, dones)
        if self.has_callback:
            callback.update_locals(locals())
            self._call(callback.on_rollout_end, rollout_buffer.advantages, rollout_buffer.returns)
        return True

    def train(self) -> None:
        """Learn from the buffer. Every process makes the same update, from their mean gradient."""
        buffer, options = self.rollout_buffer, self.hyperparameters()
        self.policy.set_training_mode(True)
        self._update_learning_rate(self.policy.optimizer)
        gradient, figures = self._joined_gradient(), list[Tensor]()
        with self.runner.inputs.products():
            for _ in range(self.n_epochs):
                self._n_updates += 1
                if not self._train_epoch(gradient, options, figures):
                    break
        self.runner.inputs.refresh()
        self.figures = dict(zip(FIGURES, torch.stack(figures).mean(0).tolist(), strict=True))
        explained = explained_variance(buffer.values.ravel(), buffer.returns.ravel())
        self.figures |= {"explained_variance": explained, "n_updates": self._n_updates}
        for name, value in {**self.figures, "clip_range": options["clip_range"]}.items():
            self.logger.record(f"train/{name}", value)

    def _train_epoch(
        self, gradient: Tensor, options: Mapping[str, Any], figures: list[Tensor]
    ) -> bool:
        """Take a step on each minibatch, and return false if ``target_kl`` ends the update."""
        weight = self.n_envs / self._all_envs
        for batch in self.rollout_buffer.minibatches(self.batch_size, self._all_envs):
            gradient.zero_()
            drift = gradient.new_zeros(1)
            if batch is not None:
                loss, its_figures = self._loss(batch, options)
                loss.mul(weight).backward()  # type: ignore[no-untyped-call]
                figures.append(its_figures)
                drift += weight * its_figures[FIGURES.index("approx_kl")]
            if self.target_kl is not None:
                self._group.all_reduce(drift)
                if drift.item() > _KL_MARGIN * self.target_kl:
                    return False
            self._descend(gradient)
        return True

    def _call(self, method: Callable[[], Any], *samples: Any) -> Any:
        """Call a callback, which may change the weights. It can reach only this process's steps."""
        before = [each.copy() for each in samples] if self._group.size > 1 else []
        result = method()
        if not all(map(np.array_equal, before, samples)):
            raise SettingError(
                "A callback changed the rewards, but it reaches only the first process's: use "
                "cores=1, or a wrapper."
            )
        self.runner.inputs.refresh()
        return result

    def _descend(self, gradient: Tensor) -> None:
        """Add up every process's gradient, clip it, and take the optimiser's step."""
        self._group.all_reduce(gradient)
        norm = gradient.dot(gradient).sqrt().item()
        if not math.isfinite(norm):
            raise SettingError(
                f"After {self.num_timesteps:,} steps the gradient is {norm}: check that the "
                "rewards and observations are finite, or lower learning_rate."
            )
        gradient *= min(self.max_grad_norm / (norm + 1e-6), 1)
        self.policy.optimizer.step()

    def _loss(self, batch: Minibatch, options: Mapping[str, Any]) -> tuple[Tensor, Tensor]:
        """Return PPO's loss, and the `FIGURES`."""
        clip_range, value_range = options["clip_range"], options["clip_range_vf"]
        outputs = self.runner.run(batch.inputs, batch.masks, batch.memory, batch.episode_starts)
        advantages, values = batch.advantages, outputs.values
        if self.normalize_advantage and len(advantages) > 1:
            advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        log_ratio = outputs.log_probs.gather(0, batch.actions[None])[0] - batch.log_probs
        ratio = log_ratio.exp()
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.min(advantages * ratio, advantages * clipped).mean()
        if value_range is not None:
            values = batch.values + (values - batch.values).clamp(-value_range, value_range)
        value_loss = torch.nn.functional.mse_loss(values, batch.returns)
        entropy_loss = (outputs.probabilities() * outputs.log_probs).sum() / len(ratio)
        loss = policy_loss + self.ent_coef * entropy_loss + self.vf_coef * value_loss
        with torch.no_grad():
            drift = (ratio - 1 - log_ratio).mean(), (ratio != clipped).float().mean()
            figures = torch.stack((policy_loss, value_loss, entropy_loss, *drift, loss))
        return loss, figures

    def _bootstrap(self, episodes: list[tuple[int, int, Any, Any]]) -> None:
        """Add to each episode's last reward the value of the state in which it was cut off."""
        steps, slots, finals, memories = zip(*episodes, strict=True)
        encoded = self.runner.inputs.encode(joined(finals, np.array))
        memory: Any = memories[0] and tuple(map(torch.stack, zip(*memories, strict=True)))
        values = self.runner.run(encoded, None, memory, [False] * len(episodes)).values
        self.rollout_buffer.rewards[steps, slots] += self.gamma * values.numpy(force=True)

    def _joined_gradient(self) -> Tensor:
        """Make every parameter's gradient a part of one tensor, which is quick to send and clip."""
        self.policy.zero_grad()  # A frozen parameter has no gradient, so the optimiser skips it.
        parameters = [each for each in self.policy.parameters() if each.requires_grad]
        if not parameters:
            raise SettingError(
                "Every weight is frozen, since features_extractor holds the head too: freeze only "
                "features_extractor.layers."
            )
        sizes = [parameter.numel() for parameter in parameters]
        joined = torch.zeros(sum(sizes), device=self.device)
        for parameter, part in zip(parameters, torch.split(joined, sizes), strict=True):
            parameter.grad = part.view_as(parameter)
        return joined

    def _sequence_length(self) -> int:
        if self.runner.lstm is None:
            return 1
        longest = max(1, min(self.n_steps, self.batch_size // self._group.size))
        return next(length for length in range(longest, 0, -1) if self.n_steps % length == 0)

    def _excluded_save_params(self) -> list[str]:
        ours = "runner", "last_memory", "has_callback", "figures", "_group", "_record", "_all_envs"
        return [*super()._excluded_save_params(), *ours, "_on_step", "_ids", "recent"]
