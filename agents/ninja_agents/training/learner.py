"""One process's model and envs, a rollout at a time."""

from __future__ import annotations

import io
import pickle
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed

from ninja_agents.trained import Weights
from ninja_agents.trained.policies import (
    POLICIES,
    load_tensors,
    policy_keywords,
    tensors_of,
)
from ninja_agents.trained.zipped import OBSERVATION_ATTRIBUTE
from ninja_agents.training import validation
from ninja_agents.training.device import checked_device
from ninja_agents.training.inputs import RawInputs, SparseInputs
from ninja_agents.training.metrics import Metrics
from ninja_agents.training.model_state import pickled_state, restore_state
from ninja_agents.training.muon import Muon
from ninja_agents.training.plan import Plan
from ninja_agents.training.ppo import LeanPPO
from ninja_agents.training.process_settings import process_settings
from ninja_agents.training.share import ALONE, Share
from ninja_env import SettingError
from ninja_env.engine import brief, later_seed

_RECENT_EPISODES = 1000


class Learner:
    """An SB3 model, and this process's share of the envs.

    Every process of a run must call the methods that say so, which `Team.call` sees to.
    """

    def __init__(self, plan: Plan, share: Share = ALONE, callback: Any = None) -> None:
        self.plan = plan
        self._config = config = plan.config
        self._share = share
        self._given_callback = _checked_callback(callback)
        self._callback: Any = None
        self.stage = 1
        self._validation_env: Any = None
        device = checked_device(config.device)
        adam = {"eps": 1e-5, "fused": device.type in ("cpu", "cuda")}
        keywords = policy_keywords(plan.network, plan.extractor)
        if config.optimizer == "muon":
            keywords["optimizer_class"] = Muon
        with process_settings(config.threads):  # The initial weights depend on the threads too.
            self.model: Any = LeanPPO(
                POLICIES[config.algorithm],
                self._make_envs(),
                inputs=SparseInputs if plan.is_sparse else RawInputs,
                share=share,
                all_envs=config.num_envs,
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
                policy_kwargs={**keywords, "optimizer_kwargs": adam},
                seed=config.seed,
                device=device,
            )
        optimizer = self.model.policy.optimizer
        # Without a link, sending Muon's results would take longer than computing them.
        if isinstance(optimizer, Muon) and share.link:
            optimizer.share = share
        self.metrics = Metrics(self.model)
        setattr(self.model, OBSERVATION_ATTRIBUTE, plan.network.observation)
        self._seed()

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    def learn_rollout(self) -> bool:
        """Collect a rollout and learn from it, in every process. Say whether the run may go on."""
        model, config = self.model, self._config
        if self._callback is None:
            steps_left = config.final_steps - self.steps
            total, self._callback = model._setup_learn(steps_left, self._given_callback, False)
            self._callback.on_training_start({"self": model, "total_timesteps": total}, {})
        model.env.unwrapped.only_last_infos = not self._given_callback
        model._update_current_progress_remaining(self.steps, config.steps)
        model.lr_schedule = ConstantSchedule(
            config.learning_rate * model._current_progress_remaining
        )
        if config.ent_decay < 1:  # Otherwise a callback may be setting it.
            progress = 1 - model._current_progress_remaining
            model.ent_coef = config.ent_coef * config.ent_decay**progress
        going_on = model.collect_rollouts(
            model.env, self._callback, model.rollout_buffer, config.n_steps
        )
        model.train()
        return bool(going_on)

    def finish(self) -> None:
        """Tell the callbacks that training has ended."""
        if self._callback is not None:
            self._callback.on_training_end()

    def validate(self) -> dict[str, float]:
        """Return the mean results on the first seeds of the validation split, in every process."""
        episodes, totals = self._config.validation_episodes, Counter[str]()
        if seeds := self._share.of(episodes):
            if self._validation_env is None:
                envs = self.plan.task.make_many(
                    len(seeds), self.plan.stages[self.stage - 1], validating=True
                )
                self._validation_env = self.model._wrap_env(envs)
            self.model.policy.set_training_mode(False)
            scores = self.plan.task.preset.game.score_names
            totals = validation.play(self.model.actor, self._validation_env, seeds[0], scores)
        parts = self._share.from_everyone(totals)
        return {name: sum(part[name] for part in parts) / episodes for name in parts[-1]}

    def enter_stage(self, stage: int) -> None:
        """Start new episodes under a stage of the curriculum, in every process."""
        self.stage, self._validation_env = stage, None
        self.model.set_env(self._make_envs())
        self._seed()
        self.model._last_obs = self.model.env.reset()
        self.model._last_episode_starts = np.ones(self.model.n_envs, np.bool_)

    def weights(self, training: Mapping[str, Any]) -> Weights:
        """Return a copy of the policy's weights."""
        plan, tensors = self.plan, tensors_of(self.model.policy)
        settings = plan.all_settings[self.stage - 1]
        return Weights(self._config.env, settings, plan.network, tensors, training)

    def to_zip(self) -> bytes:
        """Return the model as Stable-Baselines3 saves it."""
        archive = io.BytesIO()
        self.model.save(archive)
        return archive.getvalue()

    def pickled_states(self) -> list[bytes]:
        """Pickle all but the weights, in every process: envs, optimiser and random generators."""
        return self._share.from_everyone(pickled_state(self.model, self.stage))

    def require_fit(self, weights: Weights) -> None:
        """Refuse weights that are for another observation or another network."""
        ours, theirs = self.plan.network, weights.network
        if differences := ours.layout.differences(theirs.layout):
            raise SettingError(f"it has {differences}")
        if extra := weights.tensors.keys() - tensors_of(self.model.policy).keys():
            raise SettingError(f"it has {min(extra)}")
        load_tensors(self.model.policy, weights)

    def restore(self, weights: Weights, steps: int, states: Sequence[bytes]) -> str | None:
        """Take these weights and go on from there, in every process.

        Without ``states``, the episodes and the optimiser start afresh. They also do if the states
        cannot be opened, and then the reason is returned.
        """
        model, state, problem = self.model, None, None
        load_tensors(model.policy, weights)
        model.actor.inputs.refresh()
        model.num_timesteps = steps
        if states and not all(states):
            problem = "its envs could not be saved"
        elif states:
            try:
                state = pickle.loads(states[self._share.rank])
            except (AttributeError, ImportError) as error:  # Perhaps a user's class was renamed.
                problem = f"the code changed ({error})"
        problem = next(filter(None, self._share.from_everyone(problem)), None)
        if state is None or problem:
            self._seed()
            return problem
        self.stage = restore_state(model, state)
        return None

    def _make_envs(self) -> Any:
        count = len(self._share.of(self._config.num_envs))
        return self.plan.task.make_many(count, self.plan.stages[self.stage - 1])

    def _seed(self) -> None:
        # Env i gets seed + i, so runs seeded 0 and 1 would otherwise share nearly all their levels.
        seed = later_seed(self._config.seed, self.steps) + self._share.of(self._config.num_envs)[0]
        self.model.env.seed(seed)
        set_random_seed(seed % 2**32)


def _checked_callback(callback: Any) -> Any:
    listed = list(callback) if isinstance(callback, list | tuple) else [callback]
    if all(isinstance(each, BaseCallback) for each in listed):
        return listed
    if callback is None or (callable(callback) and not isinstance(callback, type)):
        return callback
    raise SettingError(
        f"callback={brief(callback)}: pass an SB3 callback object, or a list of them."
    )
