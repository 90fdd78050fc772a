"""One process's model and envs, a rollout at a time."""

from __future__ import annotations

import gc
import io
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import EvalCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import ConstantSchedule, set_random_seed
from torch.nn.utils import parameters_to_vector

from ninja_agents.agent import limited_threads
from ninja_agents.environments import make_known
from ninja_agents.trained import (
    MASKABLE,
    OBSERVATION_ATTRIBUTE,
    Call,
    RunRecord,
    Statistics,
    Weights,
    callbacks_in,
    changes_in,
    digests_of,
    layers_of,
    restore_statistics,
    statistics_of,
)
from ninja_agents.trained.policies import (
    POLICIES,
    buffers_of,
    load_tensors,
    policy_keywords,
    tensors_of,
)
from ninja_agents.training.checkpoint import OptimizerState
from ninja_agents.training.envs import EnvGroup, make_many
from ninja_agents.training.folder import versions
from ninja_agents.training.hardware import checked_device
from ninja_agents.training.hooks import Deal, HookRunner
from ninja_agents.training.muon import Muon
from ninja_agents.training.plan import RunPlan, Stage
from ninja_agents.training.ppo import SCHEDULES, LeanPPO
from ninja_agents.training.rollout import Inputs, SparseInputs
from ninja_agents.training.team import ALONE, LocalGroup, ProcessGroup
from ninja_agents.trust import Trust, UntrustedError
from ninja_env import SettingError
from ninja_env.engine import ACHIEVEMENT_PREFIX, WIN_RATE, clone, copy_into, later_seed
from ninja_env.processes import dumps_by_name

_RECENT_EPISODES = 1000
_MOST_TABULATED = 100_000
# The attributes that a model keeps from one rollout to the next, besides its policy and its envs.
_CARRIED = (
    "ep_info_buffer",
    "ep_success_buffer",
    "_last_episode_starts",
    "_last_obs",
    "_n_updates",
)


class Learner:
    """An SB3 model, and this process's share of the envs.

    Every process of a run must call the methods that say so, which `call_all` sees to. Only the
    leader has the ``callback`` and the ``hooks``.
    """

    def __init__(
        self, plan: RunPlan, group: ProcessGroup = ALONE, callback: Any = None, hooks: Any = None
    ) -> None:
        for preset in plan.presets if group.rank else ():
            make_known(preset)
        self.plan = plan
        self.stage_number = 1
        self._config = config = plan.config
        self._group = group
        self.hooks = hooks
        self._hook_runner = HookRunner(hooks, plan.hooks, group, plan.unseen_maps)
        self._versions = versions()
        self._given_callback = callback
        self._callback: Any = None
        self._callbacks = [(each, digests_of(each)) for each in callbacks_in(callback)]
        self._calls = [Call.of(each).outline for each, _ in self._callbacks]
        if config.algorithm == MASKABLE and any(_lacks_masks(x) for x, _ in self._callbacks):
            raise SettingError(
                "EvalCallback would score this policy without its action masks: use sb3-contrib's "
                "MaskableEvalCallback."
            )
        self._begun: dict[str, Any] = {}
        self._resumed: dict[str, Any] | None = None
        self._rollout_start: dict[str, Any] | None = None
        device = checked_device(config.device)
        adam = {"eps": 1e-5, "fused": device.type in ("cpu", "cuda")}
        keywords = policy_keywords(plan.network, plan.extractor)
        if config.optimizer == "muon":
            keywords["optimizer_class"] = Muon
        with self.process_settings():  # The initial weights depend on the threads too.
            self.model: Any = LeanPPO(
                POLICIES[config.algorithm],
                self._make_envs(),
                inputs=SparseInputs if plan.is_sparse else Inputs,
                group=group,
                record=self.record,
                on_step=self._hook_runner.on_step,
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
        self._scheduled = {name: getattr(self.model, name) for name in ("lr_schedule", "ent_coef")}
        self.model.has_callback = bool(callback)
        self.model.set_logger(Logger(None, []))
        setattr(self.model, OBSERVATION_ATTRIBUTE, plan.network.observation)
        self._seed()
        if hooks is not None:
            with self.process_settings():
                hooks.on_start(self.stage.training[0].make())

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
        model, config, steps = self.model, self._config, self.steps
        has_callback = bool(self.plan.own_code.callbacks)
        before = self._beyond_callbacks() if has_callback else None
        if self._callback is None:
            self._begin()
        model.env.unwrapped.only_last_infos = not model.has_callback
        self._follow_schedules()
        # A stop comes in mid-rollout, and the run can go on exactly only from a rollout's start.
        start = self._state() if has_callback else None
        going_on = model.collect_rollouts(
            model.env, self._callback, model.rollout_buffer, config.n_steps
        )
        model._update_current_progress_remaining(self.steps, config.final_steps)
        if has_callback:
            going_on = self._share_callbacks_work(going_on, before)
        if going_on:
            self._hook_runner.after_rollout(model.env, model.rollout_buffer)
            model.train()
        else:
            self.finish()
            model.num_timesteps, self._rollout_start = steps, start
        return bool(going_on)

    def finish(self) -> None:
        """Tell the callbacks that training has ended."""
        if self._callback is not None:
            self._callback, callback = None, self._callback
            callback.on_training_end()
            if self.model.has_callback:
                self.model.logger.dump(self.steps)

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
        self._restore_statistics(envs, self._statistics())
        env = self.model._wrap_env(envs)
        self.model.policy.set_training_mode(False)
        rng, memory = np.random.default_rng(seeds[0]), runner.blank_memory(len(seeds))
        env.seed(seeds[0])
        obs, playing = env.reset(), np.ones(len(seeds), np.bool_)
        while playing.any():
            outputs = runner.run(runner.inputs.encode(obs), runner.masks_of(env), memory, ~playing)
            obs, _, dones, infos = env.step(outputs.sample(rng.random(len(seeds))))
            for slot in np.flatnonzero(playing & dones):
                for key, name in names.items():
                    totals[name] += int(infos[slot].get(key, 0))
            memory, playing = outputs.memory, playing & ~dones
        return totals

    def enter_stage(self, number: int) -> None:
        """Start new episodes under a stage of the curriculum, in every process."""
        statistics = self._statistics()
        self.stage_number = number
        self.model.set_env(self._make_envs())
        self._restore_statistics(self.model.env, statistics)
        self._seed()
        self.model._last_obs = None
        self._begin_episodes()

    def record(self, kept_as: str = "last") -> RunRecord:
        plan, stage = self.plan, self.stage
        training = {"config": self._config.to_mapping(), "versions": self._versions}
        training |= {"steps": self.steps, "measure": stage.measure.name, "kept_as": kept_as}  # type: ignore[dict-item]
        return RunRecord(
            *(plan.factory.preset.reference, stage.training[0].settings, plan.network, training),
            *(plan.own_code, self._statistics(), [*stage.validation[0].pool.maps]),
        )

    def weights(self, kept_as: str = "last") -> Weights:
        """Return a copy of the policy's weights."""
        return Weights(self.record(kept_as), tensors_of(self.model.policy))

    def optimizer_state(self) -> OptimizerState:
        state = self._optimizer.state_dict()["state"]
        return {place: _arrays(tensors) for place, tensors in state.items()}

    def to_zip(self) -> bytes:
        """Return the model as Stable-Baselines3 saves it."""
        self.model.save(archive := io.BytesIO())
        return archive.getvalue()

    def pickled_states(self) -> list[bytes]:
        """Pickle the envs and the random generators, in every process."""
        raw = b""  # This stays if a user's wrapper holds something such as an open file.
        with suppress(SettingError):
            if state := self._rollout_start or self._state():
                raw = dumps_by_name({**state, "curves": self._tabulated(state["curves"])})
        return self._group.all_gather(raw)

    def require_fit(self, weights: Weights, source: str, fix: str) -> None:
        """Refuse weights that are for another observation or another network."""
        try:
            if differences := self.plan.network.layout.differences(weights.record.network.layout):
                raise SettingError(f"it has {differences}")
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
    ) -> str | None:
        """Take these weights and go on from there, in every process.

        Without ``states``, the episodes start afresh. They also do if the states cannot be opened,
        and then the reason is returned.
        """
        model, state, problem = self.model, None, None
        load_tensors(model.policy, weights)
        model.runner.inputs.refresh()
        model.num_timesteps = steps
        arrays = {place: _tensors(each) for place, each in (optimizer or {}).items()}
        self._optimizer.load_state_dict({**self._optimizer.state_dict(), "state": arrays})
        try:
            state = trust.loads(states[self._group.rank]) if states and all(states) else None
        except (AttributeError, ImportError) as error:  # Perhaps a user's class was renamed.
            problem = f"the code changed ({error})"
        except UntrustedError as error:
            problem = error  # type: ignore[assignment]
        problem = next(filter(None, self._group.all_gather(problem)), None)
        if isinstance(problem, UntrustedError):
            if self._group.rank == 0:
                raise problem
        elif state is not None and not problem:
            self._set_state(state)
            return None
        recorded = [x.call.outline for x in weights.record.needed_wrappers]
        if recorded == [x.call.outline for x in self.plan.own_code.wrappers if x.needed]:
            self._restore_statistics(model.env, weights.record.statistics)
        self._seed()
        return problem or (None if all(states) else "its envs could not be saved")

    def _begin(self) -> None:
        model, steps_left = self.model, self._config.final_steps - self.steps
        self._begin_episodes()
        total, self._callback = model._setup_learn(steps_left, self._given_callback, False)
        model._update_current_progress_remaining(self.steps, total)
        resumed, self._resumed = self._resumed or {}, None
        kept = resumed.get("hyperparameters")
        if kept:
            kept |= {k: partial(np.interp, xp=x, fp=y) for k, (x, y) in resumed["curves"].items()}
            model.set_hyperparameters(kept)
        self._callback.on_training_start({"self": model, "total_timesteps": total}, {})
        self._begun = {name: getattr(model, name) for name in SCHEDULES}
        if kept and resumed["calls"] == self._calls:  # Other callbacks may start in their own way.
            # A schedule that is set at each start may follow its callback, which no table can.
            model.set_hyperparameters({k: x for k, x in kept.items() if k not in resumed["begun"]})
        saved = zip(self._callbacks, resumed.get("callbacks", ()), strict=False)
        for (each, _), (name, state) in saved:
            vars(each).update(state if name == type(each).__name__ else {})

    def _begin_episodes(self) -> None:
        if (model := self.model)._last_obs is None:
            model._last_obs = self._hook_runner.reset(model.env)
            model._last_episode_starts = np.ones(model.n_envs, np.bool_)

    def _follow_schedules(self) -> None:
        """Lower the learning rate and the entropy bonus, unless a callback has set them."""
        config, left = self._config, 1.0 - self.steps / self._config.steps
        values = {
            "lr_schedule": ConstantSchedule(config.learning_rate * left),
            "ent_coef": config.ent_coef * config.ent_decay ** (1 - left),
        }
        for name, value in values.items():
            if getattr(self.model, name) is self._scheduled[name]:
                setattr(self.model, name, value)
                self._scheduled[name] = value

    def _beyond_callbacks(self) -> dict[str, Any]:
        """Return what a callback must not change. With several processes it reaches only one."""
        model = self.model
        fixed = {"n_steps": model.n_steps, "the optimizer": model.policy.optimizer}
        if self._group.size > 1:
            buffer = model.rollout_buffer
            fixed["the discount"] = model.gamma, buffer.gamma, buffer.gae_lambda
            (game,) = model.env.get_attr("game", [0])
            fixed["the env"] = game.next_rules.values, game.ledger.next_table.named_weights()
        return fixed

    def _share_callbacks_work(self, going_on: bool, before: Any) -> bool:
        """Give every process the weights and the hyperparameters that the callbacks have left."""
        model, group = self.model, self._group
        for name, value in self._beyond_callbacks().items():
            if value != before[name] and model.has_callback:
                fix = (
                    "use cores=1"
                    if name in ("the discount", "the env")
                    else "set it in TrainConfig"
                )
                raise SettingError(
                    f"A callback changed {name}, which this run cannot follow: {fix}."
                )
        model.logger.dump(self.steps)
        going_on, values = group.broadcast((going_on, model.hyperparameters()))
        if group.size > 1:
            with torch.no_grad():
                weights = parameters_to_vector(model.policy.parameters()) * (group.rank == 0)
                group.all_reduce(weights)
                parameters = list(model.policy.parameters())
                parts = torch.split(weights, [each.numel() for each in parameters])
                for parameter, part in zip(parameters, parts, strict=True):
                    parameter.copy_(part.view_as(parameter))
            model.runner.inputs.refresh()
        if group.rank:
            model.set_hyperparameters(values)
        return bool(going_on)

    def _state(self) -> dict[str, Any] | None:
        """Copy what a resume needs besides the weights and the optimiser, if that can be done."""
        model, envs = self.model, self.model.env.unwrapped
        gpu = None if model.device.type == "cpu" else torch.get_device_module(model.device)
        taken = {name for name, x in self._scheduled.items() if getattr(model, name) is x}
        hyperparameters = {k: x for k, x in model.hyperparameters().items() if k not in taken}
        names = hyperparameters.keys() & SCHEDULES if model.has_callback else ()
        curves = {name: each for name in names if callable(each := getattr(model, name))}
        state = {
            "carried": {name: getattr(model, name) for name in _CARRIED},
            "memory": [each.numpy(force=True) for each in model.last_memory or ()],
            "stage": self.stage_number,
            "deal": vars(self._hook_runner.deal),
            "envs": envs.state if self.plan.factory.is_plain else [*map(self._state_of, envs.envs)],
            "buffers": _arrays(buffers_of(model.policy)),  # Each process has its own statistics.
            "random": random.getstate(),
            "numpy": np.random.get_state(),
            "torch": torch.get_rng_state().numpy(),
            "cuda": gpu and gpu.get_rng_state(model.device).numpy(),  # or any other GPU's
            "hyperparameters": hyperparameters if model.has_callback else None,
            "calls": self._calls,
            "begun": [name for name, each in curves.items() if each is self._begun.get(name)],
        }
        with suppress(TypeError):
            callbacks = [
                (type(x).__name__, _data_in(x, then, model.policy)) for x, then in self._callbacks
            ]
            return clone(state) | {"curves": curves, "callbacks": callbacks}
        return None

    def _tabulated(self, schedules: Mapping[str, Any]) -> dict[str, Any]:
        """A checkpoint holds no code, so it has a schedule's value at the end of each rollout."""
        total = self._config.final_steps
        count = min(total // self._config.rollout, _MOST_TABULATED)
        left = 1.0 - np.linspace(total, 0, count + 1) / total
        return {name: (left, np.array([*map(each, left)])) for name, each in schedules.items()}

    def _state_of(self, env: Any) -> tuple[Any, ...]:
        layers = [*map(changes_in, layers_of(env), self._new_wrappers)]
        return env.unwrapped.game, env.unwrapped.np_random, layers

    def _set_state(self, state: Mapping[str, Any]) -> None:
        model = self.model
        self.stage_number, self._resumed = state["stage"], dict(state)
        model.set_env(envs := self._make_envs())
        if self.plan.factory.is_plain:
            envs.restore(state["envs"])
        else:  # The wrappers are those that the user has given now, with the state of the old ones.
            for env, (game, rng, changes) in zip(envs.envs, state["envs"], strict=True):
                copy_into(game, env.unwrapped.game)
                env.unwrapped.np_random = rng
                for layer, changed in zip(layers_of(env), changes, strict=True):
                    vars(layer).update(changed)
        vars(model).update(state["carried"])
        self._hook_runner.deal = Deal(**state.get("deal", {}))
        model.last_memory = tuple(torch.tensor(x).to(model.device) for x in state["memory"]) or None
        for name, buffer in buffers_of(model.policy).items():
            buffer.copy_(torch.tensor(state["buffers"][name]))
        random.setstate(state["random"])
        np.random.set_state(state["numpy"])
        torch.set_rng_state(torch.tensor(state["torch"]))
        if state["cuda"] is not None:
            gpu = torch.get_device_module(model.device)
            gpu.set_rng_state(torch.tensor(state["cuda"]), model.device)

    def _make_envs(self) -> Any:
        envs = make_many(self.stage.training, self._group.share_of(self._config.num_envs))
        self._new_wrappers = [*map(digests_of, layers_of(envs.envs[0]))]
        return envs

    def _statistics(self) -> Statistics:
        """Each env has its own, and the first one's stand for all."""
        return statistics_of(self.model.env.unwrapped.envs[0], self._new_wrappers)

    def _restore_statistics(self, envs: Any, statistics: Statistics) -> None:
        for env in envs.unwrapped.envs if statistics else ():
            restore_statistics(env, statistics)

    def _seed(self) -> None:
        # Env i gets seed + i, so runs seeded 0 and 1 would otherwise share nearly all their levels.
        first = self._group.share_of(self._config.num_envs)[0]
        self.model.env.seed(seed := later_seed(self._config.seed, self.steps) + first)
        set_random_seed(seed % 2**32)


def _lacks_masks(callback: Any) -> bool:
    return isinstance(callback, EvalCallback) and not isinstance(callback, MaskableEvalCallback)


def _data_in(callback: Any, initial: Mapping[str, str | None], policy: Any) -> dict[str, Any]:
    """Copy what has changed in a callback, as far as it can be read back without trust."""
    live = *policy.modules(), *policy.parameters(), policy.optimizer, *policy.optimizer.param_groups
    copies, linked = {}, {*map(id, live)}  # A copy of these would no longer reach the model.
    for name, value in changes_in(callback, initial).items():
        if linked.isdisjoint(map(id, [value, *gc.get_referents(value)])):
            with suppress(Exception):  # A user's object may raise anything.
                copies[name] = Trust(Path()).loads(dumps_by_name(value))
    return copies


def _arrays(tensors: Mapping[str, Any]) -> dict[str, Any]:
    return {name: tensor.numpy(force=True).copy() for name, tensor in tensors.items()}


def _tensors(arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {name: torch.tensor(np.asarray(array)) for name, array in arrays.items()}
