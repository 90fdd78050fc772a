"""The configuration of a training run. Its fields are also the flags and the TOML keys."""

from __future__ import annotations

import dataclasses
import enum
import json
import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from typing import Any

from ninja_agents.environments import portable_settings
from ninja_agents.trained import ALGORITHMS, checked_widths
from ninja_agents.training.curriculum import checked_curriculum, stages_of
from ninja_agents.training.defaults import defaults_of
from ninja_agents.training.start import read_start
from ninja_agents.training.task import Task
from ninja_env.engine import (
    SettingError,
    brief,
    known_names,
    one_of,
    real_number,
    whole_number,
)
from ninja_env.envs import DEFAULT_ID, Preset, has_text_levels, overlaid

CONFIG_VERSION = 1
MAX_CONFIG_BYTES = 100_000
MOST_DEFAULT_CORES = 4
_MAX_ROLLOUT = 2**22
_RUNTIME_OPTIONS = ("device", "cores", "threads", "checkpoint_seconds")
_MAY_CHANGE_ON_RESUME = ("steps", *_RUNTIME_OPTIONS)
# What RL Zoo and Stable-Baselines3 call our options.
_OTHER_NAMES = {
    "n_timesteps": "steps",
    "total_timesteps": "steps",
    "n_envs": "num_envs",
    "n_epochs": "epochs",
    "net_arch": "hidden",
    "env_kwargs": "settings",
}


class _Default(enum.Enum):
    OF_THE_ID = enum.auto()

    def __repr__(self) -> str:
        return "<the id's default>"


def _option(usual: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    """An option whose default is ``usual``, unless the id has its own."""
    metadata = {"usual": usual, "help": text, "low": low, "high": high}
    return field(default=_Default.OF_THE_ID, metadata=metadata)


@dataclass(frozen=True)
class TrainConfig:
    """A run's whole configuration. The constructor fills in the id's defaults, and checks it.

    Attributes:
        env: The id to train on.
        settings: The env's keywords.
        curriculum: The values through which some of those keywords step.
    """

    env: str = DEFAULT_ID
    settings: Mapping[str, Any] = field(default_factory=dict)
    steps: int = _option(12_000_000, "Env steps, rounded up to whole rollouts.", 1, 10**12)
    seed: int = _option(0, "The training seed.", 0, 2**32 - 1)
    algorithm: str = _option("ppo", "ppo, maskable (MaskablePPO) or recurrent (RecurrentPPO).")
    num_envs: int = _option(1024, "Envs stepped together, over all cores.", 1, 65_536)
    n_steps: int = _option(32, "Steps of each env in a rollout.", 2, 65_536)
    batch_size: int = _option(4096, "Steps in a gradient update.", 2, _MAX_ROLLOUT)
    epochs: int = _option(1, "Passes over each rollout.", 1, 1000)
    learning_rate: float = _option(4e-3, "The first learning rate; it falls evenly to zero.", 0, 1)
    gamma: float = _option(0.985, "The discount.", 0, 1)
    gae_lambda: float = _option(0.88, "GAE's lambda.", 0, 1)
    clip_range: float = _option(0.2, "PPO's clipping range.", 1e-6, 10)
    ent_coef: float = _option(0.015, "The weight of the entropy bonus.", 0, 10)
    vf_coef: float = _option(0.5, "The weight of the value loss.", 0, 1000)
    max_grad_norm: float = _option(0.5, "The limit on a gradient's norm.", 1e-6, 1e6)
    hidden: tuple[int, ...] = _option((128, 128), "The widths of the shared layers.")
    validate_every: int = _option(2_000_000, "Steps between validations.", 1, 10**12)
    validation_episodes: int = _option(500, "Episodes in each validation.", 1, 100_000)
    checkpoint_seconds: float = _option(
        30.0, "The most time between checkpoints. Each validation writes one too.", 0, 10**6
    )
    device: str = _option("cpu", "The torch device: cpu, cuda, cuda:1, mps or auto.")
    threads: int = _option(1, "Torch's CPU threads in each process.", 1, 1024)
    cores: int | None = _option(
        None,
        "Processes that train the policy together. The default is one for each core, up to "
        f"{MOST_DEFAULT_CORES}, or just one if --threads is given.",
        1,
        1024,
    )
    optimizer: str = _option("muon", "muon, which leaves the small layers to Adam, or adam.")
    init: str | None = _option(None, "A trained agent to start from: pretrained, a run or a file.")
    curriculum: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    curriculum_threshold: float = _option(
        0.8, "The validation win rate at which the curriculum moves on.", 0, 1
    )
    ent_decay: float = _option(
        1.0, "The share of --ent-coef that is left at the end. It falls exponentially.", 0.0001, 1
    )

    def __post_init__(self) -> None:
        task = Task.find(self.env)
        values = {name: x for name, x in vars(self).items() if x is not _Default.OF_THE_ID}
        if not isinstance(self.settings, Mapping):
            raise SettingError(f"settings={brief(self.settings)}: use a table of env keywords.")
        object.__setattr__(self, "_stated", values)
        values = _with_defaults(values, task)
        settings, curriculum = _portable(task.preset, values["settings"], values["curriculum"])
        values |= {
            "env": task.reference,
            "settings": settings,
            "algorithm": one_of("algorithm", values["algorithm"], ALGORITHMS),
            "optimizer": one_of("optimizer", values["optimizer"], ("muon", "adam")),
            "hidden": checked_widths(values["hidden"]),
            "device": str(values["device"]),
            "curriculum": curriculum,
        }
        for option in dataclasses.fields(self):
            value, usual = values[option.name], option.metadata.get("usual")
            if option.metadata.get("low") is not None and not (value is None and usual is None):
                check: Any = real_number if isinstance(usual, float) else whole_number
                value = check(option.name, value, option.metadata["low"], option.metadata["high"])
            object.__setattr__(self, option.name, value)
        self._check_sizes()

    @property
    def rollout(self) -> int:
        """The steps collected between two updates."""
        return self.num_envs * self.n_steps

    @property
    def final_steps(self) -> int:
        """The step at which the run ends: `steps`, rounded up to whole rollouts."""
        return -(-self.steps // self.rollout) * self.rollout

    def stages(self) -> list[dict[str, Any]]:
        """Return the env's keywords at each stage of the curriculum."""
        return [overlaid(self.settings, stage) for stage in stages_of(self.curriculum)]

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> TrainConfig:
        """Make a configuration from plain values. An unknown key raises `SettingError`."""
        _require_options(values)
        return cls(**values)

    @classmethod
    def from_stored(cls, values: Mapping[str, Any]) -> TrainConfig:
        """Make a run's recorded configuration. What it omits keeps its meaning of that time."""
        settings = values.get("settings", {})
        shaped = defaults_of(Task.find(values.get("env", DEFAULT_ID))).get("settings", {})
        if "rewards" in shaped and isinstance(settings, Mapping):
            settings = {"rewards": None, **settings}
        then = {"optimizer": "adam", "ent_decay": 1}
        return cls.from_mapping({**then, **values, "settings": settings})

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

    def applied_to(self, run: TrainConfig) -> TrainConfig:
        """Return a begun run's configuration with what this one states, but not its defaults."""
        stated = {name: x for name, x in vars(self)["_stated"].items() if x or name != "curriculum"}
        kept = {
            "seed": run.seed,
            "steps": max(run.steps, self.steps),
            "cores": self.cores or run.cores,
        }
        return run.resumed_with({**overlaid({"settings": run.settings}, stated), **kept})

    def _check_sizes(self) -> None:
        if self.rollout > _MAX_ROLLOUT or self.rollout % self.batch_size == 1:
            raise SettingError(
                f"num_envs={self.num_envs} and n_steps={self.n_steps} make a rollout of "
                f"{self.rollout} steps: keep it to {_MAX_ROLLOUT}, and to a multiple of "
                f"batch_size={self.batch_size}."
            )
        if (self.cores or 1) > min(self.num_envs, self.batch_size):
            raise SettingError(
                f"cores={self.cores} is more than num_envs={self.num_envs} or "
                f"batch_size={self.batch_size}: each process needs a part of both."
            )


def method_of(config: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that define a method: all but the seed and how the run is executed."""
    return {
        name: value for name, value in config.items() if name not in ("seed", *_RUNTIME_OPTIONS)
    }


def _require_options(names: Collection[str]) -> None:
    for name in names:
        if name in _OTHER_NAMES:
            raise SettingError(
                f"Unknown training option {name!r}. Did you mean {_OTHER_NAMES[name]!r}?"
            )
    known_names("training option", names, [each.name for each in dataclasses.fields(TrainConfig)])


def _with_defaults(stated: dict[str, Any], task: Task) -> dict[str, Any]:
    """Fill in options from the starting weights, then from the id, and then as usual."""
    own = defaults_of(task)
    try:
        _require_options(own)
    except SettingError as error:
        raise SettingError(f"The training options of {task.preset.id}: {error}") from None
    values = {each.name: each.metadata.get("usual") for each in dataclasses.fields(TrainConfig)}
    if "threads" in own or "threads" in stated:  # It has always been all the cores of a run.
        values["cores"] = 1
    settings = {**own.get("settings", {})}
    values |= own
    init = stated.get("init", values["init"])
    if init is not None:
        if not isinstance(init, str | os.PathLike):
            raise SettingError(f"init={brief(init)}: give an agent's name or path.")
        stated = {**stated, "init": os.fspath(init)}
        # A run's recorded configuration states it all, so a resume needs no other file.
        observed = task.spec or stated["settings"].keys() >= {"obs_mode", "view"}
        if not (observed and stated.keys() >= {"hidden", "algorithm"}):
            network = read_start(stated["init"], task.reference).network
            values |= {"hidden": network.hidden, "algorithm": network.algorithm}
            settings |= {} if task.spec else network.observation
    curriculum = stated["curriculum"] or own.get("curriculum", stated["curriculum"])
    return (
        values | stated | {"settings": {**settings, **stated["settings"]}, "curriculum": curriculum}
    )


def _portable(
    preset: Preset, settings: Mapping[str, Any], curriculum: Any
) -> tuple[dict[str, Any], dict[str, list[Any]]]:
    """Check the settings and the curriculum, and read the levels that either names."""
    curriculum = checked_curriculum(curriculum)
    reading = {name: settings[name] for name in ("legend", "scatter") if name in settings}
    stages = [
        _checked_settings(preset, reading | stage if has_text_levels(stage) else stage)
        for stage in stages_of(curriculum)
    ]
    if has_text_levels(curriculum) and not has_text_levels(settings):
        settings = {name: value for name, value in settings.items() if name != "legend"}
    # A legend is used up by reading the levels.
    paths = {name: name.split(".", 1) for name in curriculum if name != "legend"}
    return _checked_settings(preset, settings), {
        name: [reduce(getitem, path, stage) for stage in stages] for name, path in paths.items()
    }


def _checked_settings(preset: Preset, settings: Mapping[str, Any]) -> dict[str, Any]:
    if settings.get("split", "train") != "train":
        raise SettingError(
            f"split={brief(settings['split'])}: training uses the train split, which keeps the "
            "other two unseen. Leave it out."
        )
    settings = portable_settings(preset.id, settings)
    try:
        # Convert the values to what a run's JSON files will hold. NumPy's numbers are valid
        # keywords, but JSON needs plain ones.
        return dict(json.loads(json.dumps(dict(settings), default=lambda number: number.item())))
    except (AttributeError, TypeError, ValueError):
        raise SettingError(
            f"settings={brief(settings)}: use only numbers, text and tables of them."
        ) from None
