"""The configuration of a training run. Its fields are also the flags and the TOML keys."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import InitVar, dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any

from ninja_agents.trained import (
    ALGORITHMS,
    GENERALIST,
    OMITTED_OPTIONS,
    PRETRAINED,
    ROUTES,
    RUNTIME_OPTIONS,
    WINDOW,
    TrainedModel,
    Wrapper,
    checked_widths,
    pretrained_path,
)
from ninja_agents.training.envs import EnvFactory, suits_routes
from ninja_agents.training.keywords import (
    by_stage,
    checked_settings,
    checked_validations,
    map_names,
    portable,
)
from ninja_agents.trust import Trust
from ninja_env.engine import (
    WIN_RATE,
    SettingError,
    brief,
    is_ours,
    known_names,
    one_of,
    real_number,
    whole_number,
)
from ninja_env.envs import (
    DEFAULT_ID,
    SPACES_OF,
    STEP_LIMIT,
    find_suite,
    former_limit_for,
    has_text_levels,
    overlaid,
    step_limit_for,
)

AUTO = "auto"
MOST_DEFAULT_CORES = 4
_USUAL_STEPS = 12_000_000
# The usual options differ for the network that reads routes, which learns from fewer steps.
_USUAL_FOR_ROUTES = {
    **{"steps": 5_000_000, "validate_every": 500_000, "num_envs": 512, "n_steps": 16},
    **{"hidden": (192, 64), "batch_size": 2048, "learning_rate": 0.006},
    **{"gae_lambda": 0.82, "ent_coef": 0.004},
}
_MAX_ROLLOUT = 2**22
# What RL Zoo and Stable-Baselines3 call our options.
_OTHER_NAMES = {
    "n_timesteps": "steps",
    "total_timesteps": "steps",
    "n_envs": "num_envs",
    "n_epochs": "epochs",
    "net_arch": "hidden",
    "env_kwargs": "settings",
}


def _option(usual: Any, text: str, low: float | None = None, high: float | None = None) -> Any:
    """An option whose default is ``usual``, unless the id has its own."""
    metadata = {"usual": usual, "help": text, "low": low, "high": high}
    return field(default=..., metadata=metadata)


class _Stating:
    """Notes which arguments a caller has stated, so that the others can follow a change.

    ``dataclasses.replace`` passes on every field. But it passes the changes first, and then the
    fields in their order, of which ``_stated`` is the first.
    """

    def __new__(cls, *values: Any, **keywords: Any) -> Any:
        names = list(keywords)[: list(keywords).index("_stated") if "_stated" in keywords else None]
        stated = dict(zip((each.name for each in dataclasses.fields(cls)), values, strict=False))  # type: ignore[arg-type]
        stated |= {**(keywords.get("_stated") or {}), **{name: keywords[name] for name in names}}
        vars(self := super().__new__(cls))["_stated"] = stated
        return self


@dataclass(frozen=True)
class TrainConfig(_Stating):
    """A run's whole configuration. The constructor fills in the id's defaults, and checks it.

    Attributes:
        env: The id to train on.
        settings: The env's keywords.
        curriculum: The values through which some of those keywords step.
        validate_on: Further keywords to validate with, as a list of tables, or as a table of them
            by the names of their curves. If there are any, their mean chooses the best weights.
        map_names: The file that each map of a ``level_set`` was read from, by its text's hash.
    """

    _stated: InitVar[Any] = field(default=None, kw_only=True)
    env: str = DEFAULT_ID
    settings: Mapping[str, Any] = field(default_factory=dict)
    steps: int = _option(_USUAL_STEPS, "Env steps, rounded up to whole rollouts.", 1, 10**12)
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
    device: str = _option(
        AUTO, "The torch device: cpu, cuda, cuda:1 or mps. auto takes a CUDA GPU for pixels."
    )
    threads: int = _option(1, "Torch's CPU threads in each process.", 1, 1024)
    cores: int | None = _option(
        None,
        "Processes that train the policy together. The default is one for each core, up to "
        f"{MOST_DEFAULT_CORES}.",
        1,
        1024,
    )
    optimizer: str = _option("muon", "muon, which leaves the small layers to Adam, or adam.")
    init: str | None = _option(None, "A trained agent to start from: pretrained, a run or a file.")
    curriculum: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    curriculum_threshold: float = _option(
        0.8, "The measure in validation at which the curriculum moves on.", -1e12, 1e12
    )
    ent_decay: float = _option(
        1.0, "The share of --ent-coef that is left at the end. It falls exponentially.", 0.0001, 1
    )
    curriculum_measure: str | None = _option(
        None, "What that threshold is for: win_rate, or by default the game's own measure."
    )
    validation_share: float = _option(
        0.1, "The share of a level_set's maps that only validation plays.", 0, 0.9
    )
    suite: Any = _option(  # noqa: RUF009
        None, "Train one agent on several ids, in place of --env: skills, or a list with commas."
    )
    validate_on: Any = field(default_factory=dict)
    network: str = _option(
        WINDOW, "What the MLP reads: the whole window, or routes where the env allows that."
    )
    map_names: Mapping[str, str] = field(default_factory=dict, compare=False, kw_only=True)

    def __post_init__(self, _stated: Any) -> None:
        stated = vars(self)["_stated"]
        if not isinstance(stated.setdefault("settings", {}), Mapping):
            raise SettingError(f"settings={brief(self.settings)}: use a table of env keywords.")
        factory, values = _with_defaults(stated)
        settings, curriculum = portable(factory.preset, values["settings"], values["curriculum"])
        stated["map_names"] = values["map_names"] = map_names(
            factory.preset, values, settings, curriculum
        )
        if not has_text_levels(curriculum):  # A later change must not need the maps' files.
            read = {name: settings[name] for name in ("level", "level_set") if name in settings}
            kept = {k: read.get(k, x) for k, x in stated["settings"].items() if k in settings}
            stated["settings"] = kept
        values |= {
            "env": factory.reference,
            "settings": settings,
            "algorithm": _choice(values, "algorithm", ALGORITHMS),
            "optimizer": _choice(values, "optimizer", ("muon", "adam")),
            "hidden": checked_widths(values["hidden"]),
            "device": _device_name(values["device"]),
            "curriculum": curriculum,
            "validate_on": checked_validations(factory.preset, values),
        }
        if any(SPACES_OF in each for each in (curriculum, *values["validate_on"].values())):
            raise SettingError(f"{SPACES_OF} is the same for a whole run: put it in settings.")
        for option in dataclasses.fields(self):
            value, usual = values[option.name], option.metadata.get("usual")
            if option.metadata.get("low") is not None and not (value is None and usual is None):
                check: Any = real_number if isinstance(usual, float) else whole_number
                value = check(option.name, value, option.metadata["low"], option.metadata["high"])
            object.__setattr__(self, option.name, value)
        if "batch_size" not in stated:
            object.__setattr__(self, "batch_size", min(self.batch_size, self.rollout))
        self._check_sizes()
        self._check_threshold(factory)

    @property
    def rollout(self) -> int:
        """The steps collected between two updates."""
        return self.num_envs * self.n_steps

    @property
    def final_steps(self) -> int:
        """The step at which the run ends: `steps`, rounded up to whole rollouts."""
        return -(-self.steps // self.rollout) * self.rollout

    @property
    def ids(self) -> list[str]:
        """The ids that the run trains on."""
        return list(self.suite or [self.env])

    def states(self, option: str) -> bool:
        """Whether the caller gave an option, which is otherwise a default."""
        return option in vars(self)["_stated"]

    def tasks(self) -> list[list[dict[str, Any]]]:
        """Return the keywords of each of the `ids`, at each stage of the curriculum."""
        own = [overlaid(self.settings, each) for each in (self.suite or {self.env: {}}).values()]
        return [[overlaid(each, stage) for each in own] for stage in by_stage(self.curriculum)]

    def factories(self) -> list[EnvFactory]:
        """Return those of the `ids` and of ``spaces_of``, which every process must know."""
        return [EnvFactory.find(x) for x in (*self.ids, *(self.settings.get(SPACES_OF) or ()))]

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any], trust: bool = False) -> TrainConfig:
        """Make a configuration from plain values. An unknown key raises `SettingError`.

        With ``trust``, the id of the agent that ``init`` names may come from any module.
        """
        _require_options(values)
        if trust and values.get("init") != PRETRAINED and isinstance(values.get("init"), str):
            start = read_start(values["init"], DEFAULT_ID, trust)
            if start.record:
                shared = start.record.network.layout.spaces_of
                start.trust.import_id(*(shared if "env" in values else start.record.ids))
        return cls(**values)

    @classmethod
    def from_stored(cls, values: Mapping[str, Any], trust: Trust) -> TrainConfig:
        """Make a run's recorded configuration. What it omits keeps its meaning of that time."""
        values = {"env": DEFAULT_ID, "settings": {}, **OMITTED_OPTIONS, **values}
        suite, settings = values["suite"], values["settings"]
        shared = settings.get(SPACES_OF) if isinstance(settings, Mapping) else None
        if not (isinstance(suite, dict | None) and isinstance(shared, list | None)):
            raise SettingError(f"{trust.file} has a damaged list of ids: restore it.")
        trust.import_id(*map(str, [values["env"], *(suite or ()), *(shared or ())]))
        factory = EnvFactory.find(values["env"])
        if suite:
            values["suite"] = {x: _as_then(EnvFactory.find(x), own) for x, own in suite.items()}
        else:
            values["settings"] = _as_then(factory, settings)
        with suppress(KeyError, TypeError):  # A batch was never larger than the rollout.
            values["batch_size"] = min(values["batch_size"], values["num_envs"] * values["n_steps"])
        return cls.from_mapping(values).with_limit_stated(is_stored=True)

    def with_limit_stated(self, is_stored: bool = False) -> TrainConfig:
        """State a step limit if the default one has grown. To omit it means that it does not."""
        preset = EnvFactory.find(self.env).preset
        can_grow = preset.grows or preset.grows_with_text
        if can_grow and STEP_LIMIT not in self.settings and not self.suite:
            with suppress(SettingError):  # The run's plan reports any mistake.
                stages = [each for (each,) in self.tasks() if STEP_LIMIT not in each]
                former = [former_limit_for(preset.id, each) for each in stages]
                if former != [step_limit_for(preset.id, each) for each in stages]:
                    limit = former[0] if is_stored else None
                    return self.fixed(settings={**self.settings, STEP_LIMIT: limit})
        return self

    def suited_to(self, extractor: Any, wrappers: Sequence[Wrapper]) -> TrainConfig:
        """Take the window and its defaults, if a user's code rules out the id's own routes."""
        if self.network != ROUTES or self.init is not None or self.states("network"):
            return self
        factory = dataclasses.replace(EnvFactory.find(self.env), wrappers=tuple(wrappers))
        if extractor is not None or _lacks_routes(factory, self.tasks()[0][0], self.algorithm):
            return dataclasses.replace(self, network=WINDOW)
        return self

    def to_mapping(self) -> dict[str, Any]:
        """Return the configuration as plain values that JSON can hold."""
        return {**dataclasses.asdict(self), "hidden": list(self.hidden)}

    def fixed(self, **changes: Any) -> TrainConfig:
        """Return it with some changes, and with all else as it is, even if that was a default."""
        return self.from_mapping({**self.to_mapping(), **changes})

    def resumed_with(self, changes: Mapping[str, Any]) -> TrainConfig:
        """Apply the changes that a resume asks for, refusing any that would make it another run."""
        _require_options(changes)
        changed = self.fixed(**overlaid({"settings": self.settings}, changes))
        for name in changes.keys() - {"steps", "map_names", *RUNTIME_OPTIONS}:
            if getattr(changed, name) != getattr(self, name):
                raise SettingError(
                    f"{name}={brief(getattr(changed, name))} differs from the run's "
                    f"{brief(getattr(self, name))}: leave it out to resume, or start a new run."
                )
        return changed

    def applied_to(self, run: TrainConfig) -> TrainConfig:
        """Return a begun run's configuration with what this one states, but not its defaults."""
        stated = {name: x for name, x in vars(self)["_stated"].items() if x or name != "curriculum"}
        steps, cores = max(run.steps, self.steps), self.cores or run.cores
        return run.resumed_with({**stated, "seed": run.seed, "steps": steps, "cores": cores})

    def _check_threshold(self, factory: EnvFactory) -> None:
        own = WIN_RATE if self.suite else factory.preset.game.measure
        measure = one_of("curriculum_measure", self.curriculum_measure or own, {WIN_RATE, own})
        name = "curriculum_threshold"
        if self.curriculum and measure == WIN_RATE:
            real_number(name, self.curriculum_threshold, 0, 1)
        elif self.curriculum and not (self.states(name) or name in defaults_of(factory)):
            raise SettingError(
                f"{self.env} is measured by {measure}: state the curriculum_threshold of that at "
                "which a stage ends."
            )

    def _check_sizes(self) -> None:
        is_uneven = self.rollout < self.batch_size or self.rollout % self.batch_size == 1
        if self.rollout > _MAX_ROLLOUT or is_uneven:
            raise SettingError(
                f"num_envs={self.num_envs} and n_steps={self.n_steps} make a rollout of "
                f"{self.rollout} steps: keep it to {_MAX_ROLLOUT}, and to a multiple of "
                f"batch_size={self.batch_size}."
            )
        if self.num_envs < len(self.suite or ()):
            raise SettingError(f"num_envs={self.num_envs}: give each id of the suite an env.")
        if (self.cores or 1) > min(self.num_envs, self.batch_size):
            raise SettingError(
                f"cores={self.cores} is more than num_envs={self.num_envs} or "
                f"batch_size={self.batch_size}: each process needs a part of both."
            )


def _as_then(factory: EnvFactory, settings: Any) -> Any:
    """Return an id's stored keywords, with what they meant by those that they omit."""
    if not isinstance(settings, Mapping):
        return settings
    settings = {**factory.former_defaults, **settings}
    if shaped := defaults_of(factory).get("settings", {}).get("rewards"):
        own, usual = settings.get("rewards"), factory.preset.game.rewards
        settings["rewards"] = {**{term: usual[term] for term in shaped}, **own} if own else None
    return settings


def read_start(name: str, env_id: str, trust: bool = False) -> TrainedModel:
    """Read the agent that ``init`` names."""
    is_shipped = name in (PRETRAINED, GENERALIST)
    path = pretrained_path(EnvFactory.find(env_id).preset.id, name) if is_shipped else Path(name)
    if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a very long text)
        raise SettingError(
            f"init={name!r:.300} is not a trained agent for {env_id}: give a run folder, its "
            f".safetensors file or model.zip, or {PRETRAINED} for one of our ids."
        )
    return TrainedModel.read(path, trust)


def _require_options(names: Collection[str]) -> None:
    for name in names:
        if name in _OTHER_NAMES:
            raise SettingError(
                f"Unknown training option {name!r}. Did you mean {_OTHER_NAMES[name]!r}?"
            )
    known_names("training option", names, [each.name for each in dataclasses.fields(TrainConfig)])


def _choice(values: Mapping[str, Any], name: str, choices: Collection[str]) -> str:
    value = values[name]
    return one_of(name, value.lower() if isinstance(value, str) else value, choices)


def _device_name(device: Any) -> str:
    if not (isinstance(device, str) or type(device).__module__ == "torch"):
        raise SettingError(f"device={brief(device)}: use a name such as cpu or cuda.")
    return str(device)


def defaults_of(factory: EnvFactory) -> dict[str, Any]:
    """Return the options in which an id differs from the usual ones. A user's keeps its rewards."""
    preset, options = factory.preset, dict(factory.preset.game.training)
    ours: Any = next(base for base in preset.game.__mro__ if is_ours(base))
    if preset.module and options.get("settings") is ours.training.get("settings"):
        options["settings"] = {}
    return {**overlaid(options, preset.training), **({"settings": {}} if factory.spec else {})}


def _with_defaults(stated: dict[str, Any]) -> tuple[EnvFactory, dict[str, Any]]:
    """Fill in options from the starting agent, then from the id, and then as usual."""
    env = stated.get("env", DEFAULT_ID)
    if not isinstance(env, str):
        raise SettingError(f"env={brief(env)}: use an id, such as {DEFAULT_ID}.")
    factory = EnvFactory.find(env)
    inherited = _from_start(stated, factory)
    factory = EnvFactory.find(inherited["env"]) if "env" in inherited else factory
    suite = {**inherited, **stated}.get("suite")
    factories = [] if suite is None else [EnvFactory(x.reference, x) for x in find_suite(suite)]
    if factories and "env" in stated and factory.reference != factories[0].reference:
        raise SettingError("--env and --suite both choose the id: drop one.")
    factory = next(iter(factories), factory)
    own = _defaults_of_suite(factories) if factories else defaults_of(factory)
    try:
        _require_options(own)
    except SettingError as error:
        raise SettingError(f"The training options of {factory.preset.id}: {error}") from None
    values = {each.name: each.metadata.get("usual") for each in dataclasses.fields(TrainConfig)}
    # A run states the defaults that have changed, since to omit them means the former ones.
    tables = [{} if factories else factory.changed_defaults]
    settings = reduce(overlaid, tables + [x.get("settings", {}) for x in (own, inherited, stated)])
    chosen = own | inherited | stated
    values |= chosen
    network = _choice(values, "network", (WINDOW, ROUTES))
    is_own = network == ROUTES and "network" not in inherited | stated
    seen = {k: x for k, x in settings.items() if k in ("obs_mode", "view", "hide", SPACES_OF)}
    if is_own and _lacks_routes(factory, seen, _choice(values, "algorithm", ALGORITHMS)):
        network = WINDOW
    values |= (_USUAL_FOR_ROUTES if network == ROUTES else {}) | chosen | {"network": network}
    values["init"] = values["init"] and os.fspath(values["init"])
    if settings.get(SPACES_OF) is not None:
        shared = sorted(x.reference for x in find_suite(settings[SPACES_OF], SPACES_OF))
        settings = {**settings, SPACES_OF: shared}
    if factories:
        tables = [*suite.values()] if isinstance(suite, Mapping) else [{}] * len(factories)
        tasks = zip(factories, tables, strict=True)
        values["suite"] = {x.reference: _task_settings(x, settings, table) for x, table in tasks}
    curriculum = stated.get("curriculum") or own.get("curriculum", {})
    return factory, values | {"settings": settings, "curriculum": curriculum}


def _lacks_routes(factory: EnvFactory, settings: Mapping[str, Any], algorithm: str) -> bool:
    with suppress(SettingError):  # The run's plan reports any mistake.
        return not suits_routes(factory.make(settings), algorithm)
    return False


def _defaults_of_suite(factories: Sequence[EnvFactory]) -> dict[str, Any]:
    """Return the options on which some ids agree, all their steps, and the algorithm they need."""
    first, *_ = tables = [defaults_of(factory) for factory in factories]
    algorithms = {each.get("algorithm") for each in tables}
    return {
        **{k: x for k, x in first.items() if all(each.get(k) == x for each in tables)},
        "steps": sum(each.get("steps", _USUAL_STEPS) for each in tables),
        "algorithm": next((x for x in reversed(ALGORITHMS) if x in algorithms), ALGORITHMS[0]),
        "settings": {SPACES_OF: [factory.reference for factory in factories]},
    }


def _task_settings(factory: EnvFactory, common: Mapping[str, Any], own: Any) -> dict[str, Any]:
    """Return the keywords of one id of a suite, apart from its spaces."""
    if not isinstance(own, Mapping) or SPACES_OF in own:
        raise SettingError(
            f"suite gives {factory.reference} {brief(own)}: use a table of its keywords, without "
            f"{SPACES_OF}."
        )
    tables = factory.changed_defaults, defaults_of(factory).get("settings", {}), common, own
    settings = {k: x for k, x in reduce(overlaid, tables).items() if k != SPACES_OF}
    try:
        return checked_settings(factory.preset, settings)
    except SettingError as error:
        raise SettingError(f"For {factory.reference}: {error}") from None


def _from_start(stated: Mapping[str, Any], factory: EnvFactory) -> dict[str, Any]:
    """Return the network of the agent that ``init`` names and, if no id is stated, its rules."""
    init, settings = stated.get("init", defaults_of(factory).get("init")), stated["settings"]
    if not isinstance(init, str | os.PathLike | None):
        raise SettingError(f"init={brief(init)}: give an agent's name or path.")
    # A run's recorded configuration states it all, so a resume needs no other file.
    is_observed = factory.spec or settings.keys() >= {"obs_mode", "view"}
    if init is None or (is_observed and stated.keys() >= {"env", "hidden", "algorithm", "network"}):
        return {}
    model = read_start(os.fspath(init), factory.reference)
    record = model.record or model.read_weights().record
    network = record.network
    inherited: dict[str, Any] = {"hidden": network.hidden, "algorithm": network.algorithm}
    inherited["network"] = network.option
    rules = {}
    is_free = "env" not in stated and stated.get("suite") is None and init != PRETRAINED
    model.trust.import_id(*(record.ids if is_free else network.layout.spaces_of))
    if is_free and record.suite:
        inherited["suite"] = {
            x: {k: value for k, value in own.items() if k not in settings}
            for x, own in record.suite.items()
        }
    elif is_free and record.id:
        preset, rules = record.preset(model.trust), record.rules(model.trust, settings)
        inherited["env"] = preset.reference
        # A new run takes today's default for a keyword that the old one left out.
        rules = {k: x for k, x in rules.items() if k in record.settings}
    return {**inherited, "settings": {} if factory.spec else {**rules, **network.observation}}
