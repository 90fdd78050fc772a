"""One process's model and envs, a rollout at a time."""

from __future__ import annotations

import gc
import os
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed

from ninja_agents.agent import limited_threads
from ninja_agents.trained import (
    MASKABLE,
    OBSERVATION_ATTRIBUTE,
    ROUTES,
    Call,
    RunRecord,
    Statistics,
    Weights,
    callbacks_in,
    changes_in,
    digests_of,
    restore_statistics,
)
from ninja_agents.trained.policies import (
    POLICIES,
    buffers_of,
    load_tensors,
    policy_keywords,
    tensors_of,
)
from ninja_agents.training.envs import EnvGroup, Stage
from ninja_agents.training.folder import OptimizerState, versions
from ninja_agents.training.hooks import Deal, HookRunner
from ninja_agents.training.muon import Muon
from ninja_agents.training.plan import RunPlan
from ninja_agents.training.ppo import SCHEDULES, LeanPPO
from ninja_agents.training.rollout import Inputs, SparseInputs, each_array
from ninja_agents.training.team import ALONE, LocalGroup, ProcessGroup, cause_of
from ninja_agents.training.vec_envs import make_many
from ninja_agents.trust import Trust, UntrustedError
from ninja_env.engine import ACHIEVEMENT_PREFIX, WIN_RATE, SettingError, brief, clone, later_seed
from ninja_env.processes import dumps_by_name

_RECENT_EPISODES = 1000
_NARROWEST_SHARED = 8
_MOST_TABULATED = 100_000
# The attributes that a model keeps from one rollout to the next, besides its policy and its envs.
_CARRIED = (
    *("recent", "ep_info_buffer", "ep_success_buffer"),
    *("_last_episode_starts", "_last_obs", "_n_updates"),
)


class Learner:
    """An SB3 model, and this process's share of the envs.

    Every process of a run must call the methods that say so, which `call_all` sees to. Only the
    leader's plan has the callback and the hooks.
    """

    def __init__(self, plan: RunPlan, group: ProcessGroup = ALONE) -> None:
        self.plan = plan
        self.stage_number = 1
        self._config = config = plan.config
        self._group = group
        self._slots = group.share_of(config.num_envs)
        self._hooks = HookRunner(plan.code.hooks, plan.used_hooks, group, plan.unseen_maps)
        self._stopped_at: dict[str, Any] | None = None
        device = _checked_device(config.device)
        adam = {"eps": 1e-5, "fused": device.type in ("cpu", "cuda")}
        keywords = policy_keywords(plan.network, plan.code.extractor)
        if config.optimizer == "muon":
            keywords["optimizer_class"] = Muon
            if plan.network.kind == ROUTES:  # Each of its rows stands for eight.
                adam["narrowest"] = _NARROWEST_SHARED
        with self.process_settings():  # The initial weights depend on the threads too.
            self.model: Any = LeanPPO(
                POLICIES[config.algorithm],
                make_many(self.stage.training, self._slots),
                inputs=SparseInputs if plan.is_sparse else Inputs,
                group=group,
                record=self.record,
                on_step=self._hooks.on_step,
                all_envs=config.num_envs,
                learning_rate=config.learning_rate,
                n_steps=config.n_steps,
                batch_size=config.batch_size,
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
            self._optimizer = self.model.policy.optimizer
            # Without shared memory, sending Muon's results would take longer than computing them.
            if isinstance(self._optimizer, Muon) and isinstance(group, LocalGroup):
                self._optimizer.processes = group
            self._callbacks = _Callbacks(plan, self.model, group)
            self.model.set_logger(Logger(None, []))
            setattr(self.model, OBSERVATION_ATTRIBUTE, plan.network.observation)
            self._seed()
            if plan.code.hooks is not None:
                plan.code.hooks.on_start(self.stage.training[0].make())

    @property
    def steps(self) -> int:
        return int(self.model.num_timesteps)

    @property
    def stage(self) -> Stage:
        return self.plan.stages[self.stage_number - 1]

    @contextmanager
    def process_settings(self) -> Iterator[None]:
        """Apply the process-wide settings that make learning fast, and undo them afterwards."""
        with limited_threads(self._config.threads), ExitStack() as stack:
            # Adam's averages for rare inputs decay into denormals, which are very slow.
            torch.set_flush_denormal(True)
            stack.callback(torch.set_flush_denormal, False)
            gc.freeze()  # Or each full collection would search torch's modules and all the games.
            stack.callback(gc.unfreeze)
            yield

    def call_all(self, method: str, *arguments: Any) -> Any:
        """As the leader, call a method in every process, and return our own result."""
        self._group.broadcast((method, arguments))
        return getattr(self, method)(*arguments)

    def learn_rollout(self) -> bool:
        """In every process, collect a rollout and learn from it, unless a callback stops."""
        model, config, callbacks, steps = self.model, self._config, self._callbacks, self.steps
        has_callback = bool(self.plan.own_code.callbacks)
        before = callbacks.out_of_reach() if has_callback else {}
        self._begin_episodes()
        callback = callbacks.started()
        left = 1.0 - steps / config.steps
        callbacks.set_unless_changed(
            lr_schedule=ConstantSchedule(config.learning_rate * left),
            ent_coef=config.ent_coef * config.ent_decay ** (1 - left),
        )
        model.env.unwrapped.only_last_infos = not model.has_callback
        # A stop comes in mid-rollout, and the run can go on exactly only from a rollout's start.
        start = self._state() if has_callback else None
        going_on = model.collect_rollouts(model.env, callback, model.rollout_buffer, config.n_steps)
        model._update_current_progress_remaining(self.steps, config.final_steps)
        if has_callback and not callbacks.share(going_on, before):
            self.finish()
            model.num_timesteps, self._stopped_at = steps, start
            return False
        self._hooks.after_rollout(model.env, model.rollout_buffer)
        model.train()
        return True

    def finish(self) -> None:
        """Tell the callbacks that training has ended."""
        self._callbacks.end()

    def validate(self) -> list[dict[str, float]]:
        """Return the mean results of each group on its first seeds, in every process.

        They are the ``win_rate`` and the game's scores, of which the achievements count as one.
        """
        episodes, results = self._config.validation_episodes, []
        for group in self.stage.validation:
            parts = self._group.all_gather(self._play(group, self._group.share_of(episodes)))
            results.append({name: sum(x[name] for x in parts) / episodes for name in parts[0]})
        return results

    @torch.no_grad()
    def _play(self, group: EnvGroup, seeds: range) -> Counter[str]:
        scores = group.factory.preset.game.score_names
        names = {"is_success": WIN_RATE} | {name: name for name in scores}
        names |= {name: "achievements" for name in scores if name.startswith(ACHIEVEMENT_PREFIX)}
        totals = Counter(dict.fromkeys(names.values(), 0))
        if not seeds:
            return totals
        # They are made anew each time, so that no validation depends on those before.
        envs, runner = make_many([group], seeds, validating=True), self.model.runner
        envs.only_last_infos = True
        _give_statistics(envs, self._statistics)
        env = self.model._wrap_env(envs)
        self.model.policy.set_training_mode(False)
        rng, memory = np.random.default_rng(seeds[0]), runner.blank_memory(len(seeds))
        env.seed(seeds[0])
        obs, playing = env.reset(), np.arange(len(seeds))
        while len(playing):
            encoded = runner.inputs.encode(each_array(itemgetter(playing), obs))
            actions = np.zeros(len(seeds), np.int64)  # An env whose episode has ended must act too.
            if (masks := runner.masks_of(env)) is not None:  # A wrapper may refuse a masked action.
                actions, masks = masks.numpy(force=True).argmax(1), masks[playing]
            outputs = runner.run(encoded, masks, memory, [False] * len(playing))
            actions[playing] = outputs.sample(rng.random(len(seeds))[playing])
            obs, _, dones, infos = env.step(actions)
            for slot in playing[dones[playing]]:
                for key, name in names.items():
                    totals[name] += int(infos[slot].get(key, 0))
            memory = outputs.memory and tuple(part[~dones[playing]] for part in outputs.memory)
            playing = playing[~dones[playing]]
        return totals

    def enter_stage(self, number: int) -> None:
        """Start new episodes under a stage of the curriculum, in every process."""
        statistics, self.stage_number = self._statistics, number
        self.model.set_env(make_many(self.stage.training, self._slots))
        _give_statistics(self.model.env, statistics)
        self._seed()
        self._begin_episodes()

    def record(self, kept_as: str = "last") -> RunRecord:
        plan, stage = self.plan, self.stage
        training: dict[str, Any] = {"config": self._config.to_mapping(), "versions": versions()}
        training |= {"steps": self.steps, "measure": stage.measure.name, "kept_as": kept_as}
        return RunRecord(
            *(plan.factory.preset.reference, stage.training[0].settings, plan.network, training),
            *(plan.own_code, self._statistics, [*stage.validation[0].pool.maps]),
        )

    def weights(self, kept_as: str = "last") -> Weights:
        """Return a copy of the policy's weights."""
        return Weights(self.record(kept_as), tensors_of(self.model.policy))

    def optimizer_state(self) -> OptimizerState:
        return {place: _arrays(x) for place, x in self._optimizer.state_dict()["state"].items()}

    def pickled_states(self) -> list[bytes]:
        """Pickle the envs and the random generators, in every process."""
        raw = b""  # This stays if a user's wrapper holds something such as an open file.
        with suppress(SettingError):
            if state := self._stopped_at or self._state():
                raw = dumps_by_name({**state, "curves": self._callbacks.tabulated(state["curves"])})
        return self._group.all_gather(raw)

    def require_fit(self, weights: Weights, source: str, fix: str) -> None:
        """Refuse weights that are for another observation or another network."""
        try:
            if differences := self.plan.network.layout.differences(weights.record.network.layout):
                raise SettingError(f"it has {differences}")
            if (network := weights.record.network.option) != self.plan.config.network:
                raise SettingError(f"it has --network {network}")
            if extra := weights.tensors.keys() - tensors_of(self.model.policy).keys():
                raise SettingError(f"it has {min(extra)}")
            load_tensors(self.model.policy, weights)
        except SettingError as error:
            raise SettingError(f"{source} does not fit this run ({error}): {fix}.") from None

    def restore(
        self,
        weights: Weights,
        trust: Trust,
        steps: int = 0,
        optimizer: OptimizerState | None = None,
        states: Sequence[bytes] = (),
    ) -> str | UntrustedError | None:
        """Take these weights and go on from there, in every process.

        Without ``states``, the episodes start afresh. They also do if any process cannot open its
        state, and then the reason is returned.
        """
        model = self.model
        load_tensors(model.policy, weights)
        model.runner.inputs.refresh()
        model.num_timesteps = steps
        arrays = {place: _tensors(each) for place, each in (optimizer or {}).items()}
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": arrays})
        problem: str | UntrustedError | None = (
            None if all(states) else "its envs could not be saved"
        )
        try:
            state = trust.loads(states[self._group.rank]) if states and not problem else None
        except (AttributeError, ImportError) as error:  # Perhaps a user's class was renamed.
            problem = f"the code changed ({error})"
        except UntrustedError as error:
            problem = error
        problem = next(filter(None, self._group.all_gather(problem)), None)
        if states and not problem:
            self._set_state(state)
            return None
        recorded = [x.call.outline for x in weights.record.needed_wrappers]
        if recorded == [x.call.outline for x in self.plan.own_code.wrappers if x.needed]:
            _give_statistics(model.env, weights.record.statistics)
        self._seed()
        return problem

    def _state(self) -> dict[str, Any] | None:
        """Copy what a resume needs besides the weights and the optimiser, if that can be done."""
        model = self.model
        gpu = None if model.device.type == "cpu" else torch.get_device_module(model.device)
        state = {
            "carried": {name: getattr(model, name) for name in _CARRIED},
            "memory": [each.numpy(force=True) for each in model.last_memory or ()],
            "stage": self.stage_number,
            "deal": vars(self._hooks.deal),
            "envs": model.env.unwrapped.state,
            "buffers": _arrays(buffers_of(model.policy)),  # Each process has its own statistics.
            "random": random.getstate(),
            "numpy": np.random.get_state(),
            "torch": torch.get_rng_state().numpy(),
            "cuda": gpu and gpu.get_rng_state(model.device).numpy(),  # or any other GPU's
        }
        with suppress(TypeError):
            return clone(state) | self._callbacks.state()
        return None

    def _set_state(self, state: Any) -> None:
        model = self.model
        self.stage_number, self._callbacks.saved = state["stage"], state
        model.set_env(envs := make_many(self.stage.training, self._slots))
        envs.restore(state["envs"])
        vars(model).update(state["carried"])
        self._hooks.deal = Deal(**state["deal"])
        model.last_memory = tuple(torch.tensor(x).to(model.device) for x in state["memory"]) or None
        for name, buffer in buffers_of(model.policy).items():
            buffer.copy_(torch.tensor(state["buffers"][name]))
        random.setstate(state["random"])
        np.random.set_state(state["numpy"])
        torch.set_rng_state(torch.tensor(state["torch"]))
        if state["cuda"] is not None:
            gpu = torch.get_device_module(model.device)
            gpu.set_rng_state(torch.tensor(state["cuda"]), model.device)

    @property
    def _statistics(self) -> Statistics:
        return {} if self.plan.factory.is_plain else self.model.env.unwrapped.statistics

    def _seed(self) -> None:
        # Env i gets seed + i, so runs seeded 0 and 1 would otherwise share nearly all their levels.
        self.model.env.seed(seed := later_seed(self._config.seed, self.steps) + self._slots[0])
        set_random_seed(seed % 2**32)

    def _begin_episodes(self) -> None:
        """Reset the envs if they are new."""
        if (model := self.model)._last_obs is None:
            model._last_obs = self._hooks.reset(model.env)
            model._last_episode_starts = np.ones(model.n_envs, np.bool_)


class _Callbacks:
    """A user's SB3 callbacks, and what they do to the model. The other processes follow that.

    Attributes:
        saved: The `state` from which they start, in a resumed run.
    """

    def __init__(self, plan: RunPlan, model: Any, group: ProcessGroup) -> None:
        self.saved: Mapping[str, Any] = {}
        self._given, self._config = plan.code.callback, plan.config
        self._model, self._group = model, group
        self._running: Any = None
        self._each = callbacks_in(self._given)
        self._initial = [*map(digests_of, self._each)]
        self._calls = [Call.of(each).outline for each in self._each]
        self._ours = {name: getattr(model, name) for name in ("lr_schedule", "ent_coef")}
        self._at_start: dict[str, Any] = {}
        model.has_callback = self._given is not None
        for each in self._each if plan.config.algorithm == MASKABLE else ():
            if isinstance(each, EvalCallback) and not isinstance(each, MaskableEvalCallback):
                raise SettingError(
                    "EvalCallback would score this policy without its action masks: use "
                    "sb3-contrib's MaskableEvalCallback."
                )

    def started(self) -> Any:
        """Return SB3's one callback for them all. The first call starts it."""
        if self._running is not None:
            return self._running
        model, saved, total = self._model, self.saved, self._config.final_steps
        _, self._running = model._setup_learn(total - model.num_timesteps, self._given, False)
        model._update_current_progress_remaining(model.num_timesteps, total)
        if kept := saved.get("hyperparameters"):
            kept |= {k: partial(np.interp, xp=x, fp=y) for k, (x, y) in saved["curves"].items()}
            model.set_hyperparameters(kept)
        self._running.on_training_start({"self": model, "total_timesteps": total}, {})
        self._at_start = {name: getattr(model, name) for name in SCHEDULES}
        if kept and saved["calls"] == self._calls:  # Other callbacks may start in their own way.
            # A schedule that is set at each start may follow its callback, which no table can.
            model.set_hyperparameters({k: x for k, x in kept.items() if k not in saved["begun"]})
        for each, (name, state) in zip(self._each, saved.get("callbacks", ()), strict=False):
            vars(each).update(state if name == type(each).__name__ else {})
        self.saved = {}
        return self._running

    def end(self) -> None:
        running, self._running = self._running, None
        if running is not None and self._model.has_callback:
            running.on_training_end()
            self._model.logger.dump(self._model.num_timesteps)

    def set_unless_changed(self, **values: Any) -> None:
        """Set those attributes of the model that no callback has taken over."""
        for name in self._unchanged(self._ours):
            setattr(self._model, name, values[name])
            self._ours[name] = values[name]

    def out_of_reach(self) -> dict[tuple[str, str], Any]:
        """Return what a callback must not change, by its name and the remedy."""
        model, buffer, fix = self._model, self._model.rollout_buffer, "set it in TrainConfig"
        fixed = {("n_steps", fix): model.n_steps, ("the optimizer", fix): model.policy.optimizer}
        if self._group.size > 1:  # It reaches only the leader.
            (game,), fix = model.env.get_attr("game", [0]), "use cores=1"
            fixed["the discount", fix] = model.gamma, buffer.gamma, buffer.gae_lambda
            fixed["the env", fix] = game.next_rules.values, game.ledger.next_table.named_weights()
        return fixed

    def share(self, going_on: bool, before: Mapping[tuple[str, str], Any]) -> bool:
        """Give every process the verdict, weights and hyperparameters that the callbacks left."""
        model, group = self._model, self._group
        for (name, fix), value in self.out_of_reach().items():
            if value != before[name, fix] and model.has_callback:
                raise SettingError(f"A callback changed {name}, which a run cannot follow: {fix}.")
        model.logger.dump(model.num_timesteps)
        weights = _arrays(dict(model.policy.named_parameters())) if group.size > 1 else {}
        going_on, values, weights = group.broadcast((going_on, model.hyperparameters(), weights))
        if group.rank:
            model.set_hyperparameters(values)
            model.policy.load_state_dict(_tensors(weights), strict=False)
            model.runner.inputs.refresh()
        return bool(going_on)

    def state(self) -> dict[str, Any]:
        """Copy what they have changed. Its ``curves`` are still functions."""
        model, ours = self._model, self._unchanged(self._ours)
        values = model.hyperparameters() if model.has_callback else {}
        values = {name: value for name, value in values.items() if name not in ours}
        curves = {k: x for k in SCHEDULES if k in values and callable(x := getattr(model, k))}
        return {
            "hyperparameters": clone(values),
            "curves": curves,
            "begun": curves.keys() & self._unchanged(self._at_start),
            "calls": self._calls,
            "callbacks": [*map(self._data_in, self._each, self._initial)],
        }

    def tabulated(self, curves: Mapping[str, Any]) -> dict[str, Any]:
        """A checkpoint holds no code, so it has a schedule's value at the end of each rollout."""
        total = self._config.final_steps
        count = min(total // self._config.rollout, _MOST_TABULATED)
        left = 1.0 - np.linspace(total, 0, count + 1) / total
        return {name: (left, np.array([*map(each, left)])) for name, each in curves.items()}

    def _unchanged(self, values: Mapping[str, Any]) -> list[str]:
        return [name for name, value in values.items() if getattr(self._model, name) is value]

    def _data_in(self, callback: Any, initial: Any) -> tuple[str, dict[str, Any]]:
        """Copy what has changed in a callback, as far as it can be read back without trust."""
        policy, optimizer = self._model.policy, self._model.policy.optimizer
        live = *policy.modules(), *policy.parameters(), optimizer, *optimizer.param_groups
        copies, linked = {}, {*map(id, live)}  # A copy of these would no longer reach the model.
        for name, value in changes_in(callback, initial).items():
            if linked.isdisjoint(map(id, [value, *gc.get_referents(value)])):
                with suppress(Exception):  # A user's object may raise anything.
                    copies[name] = Trust(Path()).loads(dumps_by_name(value))
        return type(callback).__name__, copies


def _checked_device(name: str) -> torch.device:
    """Refuse a missing GPU, where SB3 would silently use the CPU."""
    try:
        device = torch.device(name)
        if device == torch.device("cuda") and "LOCAL_RANK" in os.environ:  # Under torchrun
            device = torch.device("cuda", int(os.environ["LOCAL_RANK"]))
        torch.zeros(1, device=device).cpu()
    except (RuntimeError, AssertionError, ImportError) as error:
        raise SettingError(
            f"device={brief(name)} is not available to this torch ({cause_of(error)}): use cpu, "
            "auto, cuda for an NVIDIA GPU, or mps on a Mac."
        ) from None
    return device


def _give_statistics(envs: Any, statistics: Statistics) -> None:
    for env in envs.unwrapped.envs if statistics else ():
        restore_statistics(env, statistics)


def _arrays(tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def _tensors(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}
