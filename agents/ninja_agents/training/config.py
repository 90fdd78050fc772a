"""The configuration of a training run. Its fields are also the flags and the TOML keys."""

from __future__ import annotations

import dataclasses
import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ninja_agents.environments import portable_settings
from ninja_agents.trained import ALGORITHMS, checked_widths
from ninja_env.engine import (
    SettingError,
    brief,
    known_names,
    one_of,
    real_number,
    whole_number,
)
from ninja_env.envs import DEFAULT_ID, find_preset

CONFIG_VERSION = 1
MAX_CONFIG_BYTES = 100_000
_MAX_ROLLOUT = 2**22
_RUNTIME_OPTIONS = ("device", "threads", "checkpoint_seconds")
_MAY_CHANGE_ON_RESUME = ("steps", *_RUNTIME_OPTIONS)


def _option(default: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    return field(default=default, metadata={"help": text, "low": low, "high": high})


@dataclass(frozen=True)
class TrainConfig:
    """A run's whole configuration. The constructor checks the values.

    Attributes:
        env: The id to train on.
        settings: The env's keywords.
    """

    env: str = DEFAULT_ID
    settings: Mapping[str, Any] = field(default_factory=dict)
    steps: int = _option(12_000_000, "Env steps, rounded up to whole rollouts.", 1, 10**12)
    seed: int = _option(0, "The training seed.", 0, 2**32 - 1)
    algorithm: str = _option("ppo", "ppo, maskable (MaskablePPO) or recurrent (RecurrentPPO).")
    num_envs: int = _option(512, "Envs stepped together.", 1, 65_536)
    n_steps: int = _option(32, "Steps of each env in a rollout.", 2, 65_536)
    batch_size: int = _option(2048, "Steps in a gradient update.", 2, _MAX_ROLLOUT)
    epochs: int = _option(2, "Passes over each rollout.", 1, 1000)
    learning_rate: float = _option(2e-3, "Adam's first rate; it falls evenly to zero.", 0, 1)
    gamma: float = _option(0.985, "The discount.", 0, 1)
    gae_lambda: float = _option(0.8, "GAE's lambda.", 0, 1)
    clip_range: float = _option(0.2, "PPO's clipping range.", 1e-6, 10)
    ent_coef: float = _option(0.005, "The weight of the entropy bonus.", 0, 10)
    vf_coef: float = _option(0.5, "The weight of the value loss.", 0, 1000)
    max_grad_norm: float = _option(0.5, "The limit on a gradient's norm.", 1e-6, 1e6)
    hidden: tuple[int, ...] = _option((128, 128), "The widths of the shared layers.")
    validate_every: int = _option(1_000_000, "Steps between validations.", 1, 10**12)
    validation_episodes: int = _option(500, "Validation mazes played each time.", 1, 100_000)
    checkpoint_seconds: float = _option(
        30.0, "The most time between checkpoints. Each validation writes one too.", 0, 10**6
    )
    device: str = _option("cpu", "The torch device: cpu, cuda, cuda:1, mps or auto.")
    threads: int = _option(2, "Torch's CPU threads.", 1, 1024)

    def __post_init__(self) -> None:
        checked: dict[str, Any] = {
            "env": find_preset(self.env).reference,
            "settings": _checked_settings(self.env, self.settings),
            "algorithm": one_of("algorithm", self.algorithm, ALGORITHMS),
            "hidden": checked_widths(self.hidden),
            "device": str(self.device),
        }
        for option in dataclasses.fields(self):
            if option.metadata.get("low") is not None:
                check: Any = whole_number if isinstance(option.default, int) else real_number
                limits = option.metadata["low"], option.metadata["high"]
                checked[option.name] = check(option.name, getattr(self, option.name), *limits)
        for name, value in checked.items():
            object.__setattr__(self, name, value)
        if self.rollout > _MAX_ROLLOUT or self.rollout % self.batch_size == 1:
            raise SettingError(
                f"num_envs={self.num_envs} and n_steps={self.n_steps} make a rollout of "
                f"{self.rollout} steps: keep it to {_MAX_ROLLOUT}, and to a multiple of "
                f"batch_size={self.batch_size}."
            )

    @property
    def rollout(self) -> int:
        """The steps collected between two updates."""
        return self.num_envs * self.n_steps

    @property
    def final_steps(self) -> int:
        """The step at which the run ends: `steps`, rounded up to whole rollouts."""
        return -(-self.steps // self.rollout) * self.rollout

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> TrainConfig:
        """Make a configuration from plain values. An unknown key raises `SettingError`."""
        known_names("training option", values, [option.name for option in dataclasses.fields(cls)])
        return cls(**values)

    def to_mapping(self) -> dict[str, Any]:
        """Return the configuration as plain values that JSON can hold."""
        return {**dataclasses.asdict(self), "hidden": list(self.hidden)}

    def resumed_with(self, changes: Mapping[str, Any]) -> TrainConfig:
        """Apply the changes that a resume asks for, refusing any that would make it another run."""
        changed = self.from_mapping({**self.to_mapping(), **changes})
        for name in changes:
            if name not in _MAY_CHANGE_ON_RESUME and getattr(changed, name) != getattr(self, name):
                raise SettingError(
                    f"{name}={brief(getattr(changed, name))} differs from the run's "
                    f"{brief(getattr(self, name))}: leave it out to resume, or start a new run."
                )
        return changed


def method_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that define a method: all but the seed and how the run is executed."""
    return {
        name: value for name, value in config.items() if name not in ("seed", *_RUNTIME_OPTIONS)
    }


def _checked_settings(env_id: str, settings: Any) -> dict[str, Any]:
    if not isinstance(settings, Mapping):
        raise SettingError(f"settings={brief(settings)}: use a table of env keywords.")
    if settings.get("split", "train") != "train":
        raise SettingError(
            f"split={brief(settings['split'])}: training uses the train split, which keeps the "
            "other two unseen. Leave it out."
        )
    settings = portable_settings(env_id, settings)
    try:
        # Convert the values to what a run's JSON files will hold. NumPy's numbers are valid
        # keywords, but JSON needs plain ones.
        return dict(json.loads(json.dumps(dict(settings), default=lambda number: number.item())))
    except (AttributeError, TypeError, ValueError):
        raise SettingError(
            f"settings={brief(settings)}: use only numbers, text and tables of them."
        ) from None
