"""All that a process needs to build a run's model and envs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from ninja_agents.trained import OWN, PLAIN, RECURRENT, SYMMETRIC, Head, Network
from ninja_agents.training.config import TrainConfig
from ninja_agents.training.device import is_cpu
from ninja_agents.training.memory import require_memory
from ninja_agents.training.task import Task, Wrapper, step_limit_of
from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import STEP_LIMIT, ninja_env_of


@dataclass(frozen=True)
class Plan:
    """A configuration, the user's own code, and what follows from them.

    Attributes:
        stages: The keywords that the run states at each stage of its curriculum.
        all_settings: All the keywords of the env at each stage.
    """

    config: TrainConfig
    task: Task
    network: Network
    extractor: Callable[..., Any] | None
    stages: list[dict[str, Any]]
    all_settings: list[dict[str, Any]]

    @classmethod
    def of(
        cls,
        config: TrainConfig,
        extractor: Callable[..., Any] | None = None,
        wrappers: Sequence[Wrapper] = (),
        earlier: Network | None = None,
    ) -> Plan:
        """Check every stage on one env. The network is plain if an ``earlier`` one was."""
        if not isinstance(wrappers, Sequence) or not all(map(callable, wrappers)):
            raise SettingError(f"wrappers={brief(wrappers)}: list classes or functions of an env.")
        if extractor is not None and (not callable(extractor) or hasattr(extractor, "_modules")):
            raise SettingError(
                f"features_extractor={brief(extractor)}: pass its class, or a function that makes "
                "one from the observation space."
            )
        task = Task.find(config.env).wrapped_in(wrappers)
        stages = config.stages()
        envs = [task.make(settings) for settings in stages]
        for number, env in enumerate(envs, 1):
            if _spaces(env) != _spaces(envs[0]):
                raise SettingError(
                    f"Stage {number} of curriculum={brief(config.curriculum)} has other spaces "
                    "than the first: step only keywords that keep the observation and the actions."
                )
        env, inner = envs[0], ninja_env_of(envs[0])
        if not isinstance(env.action_space, gym.spaces.Discrete):
            raise SettingError(f"The env's actions are {env.action_space}: use a Discrete space.")
        if extractor is not None or _spaces(env) != _spaces(inner):
            kind = OWN
        elif earlier is not None and earlier.kind == PLAIN:
            kind = PLAIN
        else:
            # An LSTM's memory would lose its meaning whenever the symmetry changed.
            is_mlp = inner.obs_mode != "pixels" and config.algorithm != RECURRENT
            kind = SYMMETRIC if is_mlp and Head.fits(inner.layout) else PLAIN
        network = Network(config.algorithm, inner.obs_mode, inner.layout, config.hidden, kind)
        plan = cls(config, task, network, extractor, stages, [_settings_of(env) for env in envs])
        require_memory(config, envs[-1], plan.is_sparse)
        return plan

    @property
    def is_sparse(self) -> bool:
        """Whether the network reads planes that are sure to hold only 0 and 1, on a CPU."""
        is_ours = self.task.is_plain and self.network.kind != OWN
        return is_ours and not self.network.sees_pixels and is_cpu(self.config.device)


def _spaces(env: gym.Env[Any, Any]) -> tuple[Any, Any]:
    return env.observation_space, env.action_space


def _settings_of(env: gym.Env[Any, Any]) -> dict[str, Any]:
    return {**ninja_env_of(env).settings, STEP_LIMIT: step_limit_of(env)}
