"""All that a process needs to build a run's model and envs, checked before anything is made."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import gymnasium as gym
import numpy as np

from ninja_agents.agent import spaces_of
from ninja_agents.trained import (
    MASKABLE,
    MAX_WEIGHTS_BYTES,
    OWN,
    PLAIN,
    RECURRENT,
    ROUTES,
    SYMMETRIC,
    WINDOW,
    Call,
    Env,
    Network,
    OwnCode,
    Wrapper,
    Wrapping,
    callbacks_in,
    find_wrappers,
    needed_in,
    record_wrappings,
    wrapped,
)
from ninja_agents.training.config import AUTO, MOST_DEFAULT_CORES, TrainConfig
from ninja_agents.training.envs import EnvFactory, EnvGroup, Stage, stages_of, suits_routes
from ninja_agents.training.hooks import Hooks, overridden_by
from ninja_agents.training.team import torchrun_size
from ninja_agents.trust import Trust
from ninja_env.engine import OUR_PACKAGES, SettingError, brief
from ninja_env.envs import ninja_env_of

_FEWEST_ENVS_A_CORE = 64  # With fewer, a process waits for the others longer than it works.
_FLOAT_BYTES = 4
_COPIES_OF_WEIGHTS = 8  # Adam's two averages, the gradient, the checkpoint and scratch space
_COPIES_OF_ROLLOUT = 2  # It is joined into one array.
_READ_SHARE = 0.6  # A network has a row of weights for about this much of an observation.
_BYTES_A_CELL = 25  # A game's grid and its searches
_GIGABYTE = 10**9


@dataclass
class UserCode:
    """The objects that a user passes to `train`. A run records their names, as an `OwnCode`."""

    callback: Any = None
    extractor: Callable[..., Any] | None = None
    wrappers: Sequence[Wrapper] = ()
    hooks: Hooks | None = None

    def __post_init__(self) -> None:
        callback, extractor, wrappers = self.callback, self.extractor, self.wrappers
        listed = list(callback) if isinstance(callback, list | tuple) else [callback]
        if all(hasattr(each, "on_step") and not isinstance(each, type) for each in listed):
            self.callback = listed or None
        elif callback is not None and (isinstance(callback, type) or not callable(callback)):
            raise SettingError(
                f"callback={brief(callback)}: pass an SB3 callback object, or a list of them."
            )
        if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
            raise SettingError(f"wrappers={brief(wrappers)}: list classes or functions of an env.")
        if extractor is not None and (not callable(extractor) or hasattr(extractor, "_modules")):
            raise SettingError(
                f"features_extractor={brief(extractor)}: pass its class, or a function that makes "
                "one from the observation space."
            )

    def completed(self, recorded: OwnCode, config: TrainConfig, trust: Trust) -> UserCode:
        """Find the recorded network and wrappers by their names, unless some were passed."""
        extractor, wrappers = self.extractor, self.wrappers
        if extractor is None and recorded.features_extractor is not None:
            try:
                extractor = recorded.features_extractor.found(trust)
            except SettingError as error:
                raise SettingError(f"{error} Or pass it as features_extractor=.") from None
        if wrappers == () and recorded.wrappers:
            of_id = [each.call.outline for each in _wrappings(config, ())]
            others = [each for each in recorded.wrappers if each.call.outline not in of_id]
            wrappers = find_wrappers(others, trust)
        return replace(self, extractor=extractor, wrappers=wrappers)


@dataclass(frozen=True)
class RunPlan:
    """A configuration with its hardware chosen, the user's own code, and what follows from them.

    Attributes:
        factories: Those of `TrainConfig.factories`, for the other processes to register.
        used_hooks: What `overridden_by` gives.
    """

    config: TrainConfig
    code: UserCode
    own_code: OwnCode
    network: Network
    stages: list[Stage]
    factories: list[EnvFactory]
    used_hooks: frozenset[str]

    @classmethod
    def of(
        cls,
        config: TrainConfig,
        code: UserCode | None = None,
        earlier: Network | None = None,
        earlier_callbacks: Sequence[Call] = (),
    ) -> RunPlan:
        """Check every stage on one env. The network reads its inputs as an ``earlier`` one did."""
        code = code or UserCode()
        config = config.suited_to(code.extractor, code.wrappers).with_limit_stated()
        if "next_levels" in (used := overridden_by(code.hooks)) and config.suite:
            raise SettingError("next_levels() chooses the levels of one id: train without a suite.")
        stages, extractor = stages_of(config, code.wrappers), code.extractor
        envs = _alike([group for stage in stages for part in stage for group in part])
        env, inner = envs[0], ninja_env_of(envs[0])
        if not isinstance(env.action_space, gym.spaces.Discrete):
            raise SettingError(f"The env's actions are {env.action_space}: use a Discrete space.")
        layout = inner.layout
        if earlier is not None and not layout.differences(earlier.layout):
            layout = replace(earlier.layout, hide=layout.hide, spaces_of=layout.spaces_of)
        if extractor is not None or spaces_of(env) != spaces_of(inner):
            kind = OWN
        elif earlier is not None and earlier.kind == PLAIN:
            kind = PLAIN
        else:
            # An LSTM's memory would lose its meaning whenever the symmetry changed.
            is_mlp = inner.obs_mode != "pixels" and config.algorithm != RECURRENT
            kind = SYMMETRIC if is_mlp and layout.mirrored else PLAIN
        if config.network == ROUTES:
            if kind != SYMMETRIC or not suits_routes(env, config.algorithm):
                raise SettingError(
                    f"network={ROUTES} needs our MLP, a view round the player with walls in it, "
                    f"actions that turn with that view, and no item slots: use network={WINDOW}."
                )
            kind = ROUTES
        network = Network(config.algorithm, inner.obs_mode, layout, config.hidden, kind)
        config = _with_hardware(config, network, code)
        # A callback whose settings change in mid-run makes it a method of its own.
        given = map(Call.of, callbacks_in(code.callback))
        callbacks = [*earlier_callbacks, *(x for x in given if x not in earlier_callbacks)]
        described, hooks = (None if x is None else Call.of(x) for x in (extractor, code.hooks))
        own_code = OwnCode(_wrappings(config, code.wrappers), described, callbacks, hooks)
        plan = cls(config, code, own_code, network, stages, config.factories(), used)
        for each in envs[-len(stages[-1].validation) :]:
            _require_memory(config, each, plan.is_sparse)
        masks = envs[-1].get_wrapper_attr("action_masks")()
        if config.algorithm == MASKABLE and len(masks) != env.action_space.n:
            raise SettingError(
                f"The env has {env.action_space.n} actions and {len(masks)} masks: give your "
                "wrapper a method action_masks(), or use algorithm=ppo."
            )
        return plan

    @property
    def factory(self) -> EnvFactory:
        """That of its id, or of the first one of its suite."""
        return self.stages[0].training[0].factory

    @property
    def unseen_maps(self) -> set[str]:
        """The maps that only validation plays."""
        trained_on = {x for stage in self.stages for group in stage.training for x in group.maps}
        validated = {x for stage in self.stages for group in stage.validation for x in group.maps}
        return validated - trained_on

    @property
    def is_sparse(self) -> bool:
        """Whether the network reads planes that are sure to hold only 0 and 1, on a CPU."""
        is_ours = self.factory.is_plain and self.network.kind != OWN
        return is_ours and not self.network.sees_pixels and is_cpu(self.config.device)

    @property
    def modules(self) -> frozenset[str]:
        """The modules of the user's code, whose objects a checkpoint may hold."""
        wrappers = (getattr(each, "func", each) for each in self.code.wrappers)
        games = (factory.preset.game for factory in self.factories)
        hooks = Hooks if self.code.hooks is None else type(self.code.hooks)
        names = {each.__module__ for each in (*games, *wrappers, hooks)}
        return frozenset(x for x in names if not x.startswith((*OUR_PACKAGES, "gymnasium.")))


def _wrappings(config: TrainConfig, wrappers: Sequence[Wrapper]) -> list[Wrapping]:
    """Describe the wrappers of the id, and then the user's."""
    factory, settings = EnvFactory.find(config.env), config.tasks()[0][0]
    if factory.is_plain and not wrappers:
        return []
    needed = needed_in(wrapped(factory.make(settings), wrappers))
    env, wrappings = record_wrappings(partial(factory.make, settings), None, needed)
    for wrapper in wrappers:
        env, added = record_wrappings(partial(wrapped, env, [wrapper]), wrapper, needed)
        wrappings += added
    return wrappings


def _alike(groups: Sequence[EnvGroup]) -> list[Env]:
    """Make an env of each group, and check that one network can play them all."""
    envs = [group.make() for group in groups]
    for group, env in zip(groups, envs, strict=True):
        differences = ninja_env_of(envs[0]).layout.differences(ninja_env_of(env).layout)
        if differences or spaces_of(env) != spaces_of(envs[0]):
            raise SettingError(
                f"{group.name or 'A stage of the curriculum'} has other spaces than the run begins "
                "with: change only keywords that keep the observation and the actions."
            )
    return envs


def _with_hardware(config: TrainConfig, network: Network, code: UserCode) -> TrainConfig:
    """State the device and the cores that a run has here. Nothing is timed, so that repeats."""
    device, cores = config.device, torchrun_size() or config.cores
    if device == AUTO:  # The usual MLP has a sparse first layer, which is made for a CPU.
        suits_gpu = network.sees_pixels or code.extractor is not None
        device = gpu_or_cpu() if suits_gpu and cores is None else "cpu"
    # Callbacks and hooks run in the leader alone, and a GPU is not one of the cores.
    if cores is None and code.callback is None and code.hooks is None and is_cpu(device):
        fitting = usable_cores() // config.threads, config.num_envs // _FEWEST_ENVS_A_CORE
        cores = min(MOST_DEFAULT_CORES, *fitting)
    return config.fixed(device=device, cores=cores or 1)


def usable_cores() -> int:
    """Return how many cores this process may use, by its affinity and its container's quota."""
    import loky

    return int(loky.cpu_count())


def gpu_or_cpu() -> str:
    """Return the device that Stable-Baselines3 would choose."""
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def is_cpu(device: str) -> bool:
    return device.partition(":")[0] == "cpu"


def _require_memory(config: TrainConfig, env: Any, sparse: bool) -> None:
    """Estimate a run's memory from one of its envs, before any is taken."""
    import psutil

    obs, _ = env.reset(seed=0)
    parts = [np.asarray(part) for part in (obs.values() if isinstance(obs, dict) else [obs])]
    entries, size = sum(part.size for part in parts), sum(part.nbytes for part in parts)
    set_inputs = sum(np.count_nonzero(part) for part in parts)
    stored = entries / 8 + _FLOAT_BYTES * len(env.unwrapped.layout.stats) if sparse else size
    widths = (entries * _READ_SHARE, *config.hidden)
    weights = _FLOAT_BYTES * sum(a * b for a, b in zip(widths, config.hidden, strict=False))
    a_sample = 3 * _FLOAT_BYTES * (sum(config.hidden) + (set_inputs if sparse else entries))
    dungeon = env.unwrapped.dungeon
    an_env = 3 * size + dungeon.width * dungeon.height * _BYTES_A_CELL
    needs = {
        "num_envs, n_steps or view": config.rollout * stored * _COPIES_OF_ROLLOUT,
        "hidden or view": weights * _COPIES_OF_WEIGHTS * (config.cores or 1),
        "batch_size, hidden or view": config.batch_size * a_sample,
        "num_envs, size or view": config.num_envs * an_env,
        "validation_episodes, size or view": config.validation_episodes * an_env,
    }
    needed, there = sum(needs.values()), psutil.virtual_memory().total
    if needed > there:
        raise SettingError(
            f"This run needs about {needed / _GIGABYTE:,.0f} GB of memory, and there are "
            f"{there / _GIGABYTE:,.0f} GB: lower {max(needs, key=needs.__getitem__)}."
        )
    if weights > MAX_WEIGHTS_BYTES:
        raise SettingError(
            f"The network would take about {weights / 10**6:,.0f} MB, and a weights file may have "
            f"{MAX_WEIGHTS_BYTES / 10**6:,.0f} MB: lower hidden or view."
        )
