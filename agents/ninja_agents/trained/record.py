"""The record of how a run was made, which travels with its weights."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import gymnasium as gym

from ninja_agents.agent import each_env
from ninja_agents.trained.network import WINDOW, Network
from ninja_agents.trained.own_code import UNKNOWN, Call
from ninja_agents.trained.wrappers import Statistics, Wrapper, Wrapping
from ninja_agents.trust import Trust
from ninja_env.engine import WIN_RATE, Game, SettingError
from ninja_env.envs import (
    NO_LIMIT,
    PRESETS,
    SPACES_OF,
    STEP_LIMIT,
    NinjaEnv,
    Preset,
    find_preset,
    has_text_levels,
    is_level_text,
    migrated,
    ninja_env_of,
    step_limit_for,
)
from ninja_env.files import decode_text, fingerprint_of, read_limited, require_version

RECORD_VERSION = 4
CONFIG_FILE = "config.json"
MAX_CONFIG_FILE_BYTES = 100_000_000  # A configuration holds the run's text levels.
ZIPPED_RECORD = "ninja-env.json"
"""The record's name within a ``model.zip``. SB3 ignores it, and drops it if it saves anew."""
OBSERVATION_ATTRIBUTE = "ninja_observation"
"""The attribute in which a model keeps its ``obs_mode``, ``view`` and ``hide`` even then."""
NO_STATISTICS = "none"
OMITTED_OPTIONS = {
    "optimizer": "adam",
    "ent_decay": 1.0,
    "cores": 1,
    "validation_share": 0.0,
    "curriculum_measure": WIN_RATE,
    "init": None,
    "curriculum": {},
    "curriculum_threshold": 0.8,
    "suite": None,
    "validate_on": {},
    "network": WINDOW,
}
"""What a run meant that is older than these options."""
RUNTIME_OPTIONS = ("device", "cores", "threads", "checkpoint_seconds")
"""The options that say how a run is executed, and not what it learns."""


@dataclass(frozen=True)
class OwnCode:
    """What a user added to a run. The wrappers of an id from ``gym.register`` come first."""

    wrappers: list[Wrapping] = field(default_factory=list)
    features_extractor: Call | None = None
    callbacks: list[Call] = field(default_factory=list)
    hooks: Call | None = None

    @classmethod
    def in_config(cls, document: Mapping[str, Any]) -> OwnCode:
        """Read it from a run's ``config.json``. Version 1 says only which parts there were."""
        import msgspec

        if document["version"] > 1:
            return msgspec.convert(document["own_code"], cls)
        had = document.get("own_code", [])
        extractor = Call(UNKNOWN) if "features_extractor" in had else None
        return cls([Wrapping(Call(UNKNOWN))] * ("wrappers" in had), extractor)


@dataclass(frozen=True)
class RunRecord:
    """All that is needed to play a policy as it was trained. It holds no code.

    Attributes:
        id: The id of ours, or of `register_game`, that it was trained on.
        settings: All the keywords of that env.
        training: The run's ``config`` and ``versions``, the ``steps`` taken, its ``measure``, and
            whether these weights were ``kept_as`` the best or the last.
        validation_maps: The places in the ``level_set`` of the maps that it did not train on.
    """

    id: str
    settings: Mapping[str, Any]
    network: Network
    training: Mapping[str, Any]
    own_code: OwnCode = field(default_factory=OwnCode)
    statistics: Statistics = field(default_factory=dict)
    validation_maps: list[int] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps({"version": RECORD_VERSION, **asdict(self)})

    @classmethod
    def from_json(cls, text: str | bytes, file: Path) -> RunRecord:
        import msgspec

        try:
            header = json.loads(text)
            version = header["version"]
        except (ValueError, KeyError, TypeError, RecursionError):
            raise SettingError(f"{file} has a damaged header: copy it again.") from None
        require_version(version, RECORD_VERSION, file)
        with suppress(KeyError, TypeError, ValueError, AttributeError):  # The next step reports it.
            header["network"]["layout"] = migrated(header["network"]["layout"])
        try:
            record = msgspec.convert(header, cls)
        except msgspec.ValidationError as error:
            raise SettingError(f"{file} has a damaged header ({error}): copy it again.") from None
        return record if version >= 3 else cls._with_code_beside(record, file)

    def _with_code_beside(self, file: Path) -> RunRecord:
        """Before version 3, only the run's folder told of a user's code."""
        path = file.with_name(CONFIG_FILE)
        with suppress(ValueError, KeyError, TypeError):
            raw = read_limited(path, MAX_CONFIG_FILE_BYTES, "a run's configuration")
            document = json.loads(decode_text(raw, path))
            if all(document["config"][key] == self.config[key] for key in ("env", "seed")):
                return replace(self, own_code=OwnCode.in_config(document))
        return self

    @property
    def config(self) -> Mapping[str, Any]:
        config = self.training.get("config")
        return config if isinstance(config, dict) else {}

    @property
    def suite(self) -> Mapping[str, Any]:
        """The keywords of each id of its suite. The `id` and the `settings` are the first one's."""
        suite = self.config.get("suite")
        return suite if isinstance(suite, dict) else {}

    @property
    def ids(self) -> list[str]:
        """Every id that it names."""
        return list(dict.fromkeys([self.id, *self.suite, *self.network.layout.spaces_of]))

    @property
    def method(self) -> str | None:
        """A key that is equal for runs that differ only in their training seed."""
        ignored = dict.fromkeys(("seed", "map_names", *RUNTIME_OPTIONS))
        options = {**OMITTED_OPTIONS, **self.config, **ignored}
        if isinstance(settings := options.get("settings"), dict):
            options["settings"] = {"winnable": False, **settings}  # See `Preset.former_defaults`.
        # The best weights of a run are comparable with the best of another. Its last weights are
        # comparable only with weights that were trained for as many steps.
        moment = "best" if self.training.get("kept_as") == "best" else self.training.get("steps")
        key = [options, asdict(self.own_code), asdict(self.network), moment]
        return json.dumps(key, sort_keys=True) if self.config else None

    def map_name(self, text: str) -> str:
        """The name of the file that a map of its set was read from, if it was."""
        names = self.config.get("map_names")
        return str(names.get(fingerprint_of(text.encode()), "")) if isinstance(names, dict) else ""

    @property
    def needed_wrappers(self) -> list[Wrapping]:
        """The wrappers that play needs."""
        name = self.id.rpartition(":")[2]
        if name in gym.registry and name not in PRESETS and not self.own_code.wrappers:
            return [Wrapping(Call(UNKNOWN))]  # Before version 3, this was an id of gym.register.
        return [each for each in self.own_code.wrappers if each.needed]

    def advice_for(self, env: Any) -> str:
        """Return the end of a refusal that suggests ``spaces_of``, if that makes the env fit."""
        preset, layout, settings = (each_env(env, x)[0] for x in ("preset", "layout", "settings"))
        name = self.id.rpartition(":")[2]  # With its module, the look-up would import that.
        with suppress(SettingError):
            if layout.differences(own := self.network.layout):
                shared = gym.make(preset.id, **{**settings, SPACES_OF: name})
                if not ninja_env_of(shared).layout.differences(own):
                    return f", or set spaces_of={self.id} to show it only what it knows"
        return ""

    def preset(self, trust: Trust) -> Preset:
        """Look up the id, importing its module if that is allowed."""
        trust.import_id(self.id)
        if self.id.rpartition(":")[2] in gym.registry.keys() - PRESETS.keys():
            raise _unrecorded_wrappers(trust.file)
        try:
            return find_preset(self.id)
        except SettingError as error:
            raise SettingError(f"{trust.file} was trained on another id. {error}") from None

    def rules(self, trust: Trust, stated: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rules in which it differs from its id, as far as ``stated`` leaves them."""
        preset = self.preset(trust)
        usual = {name: x.default for name, x in preset.game.keywords.items() if x is not None}
        usual |= {name: x for name, x in NinjaEnv(preset).settings.items() if name in usual}
        settings = {**preset.former_defaults, **self.settings}
        rules = {k: x for k, x in settings.items() if k in usual and x != usual[k]}
        maps = [rules.get("level") or "\n", *(rules.get("level_set") or ())]
        if not all(isinstance(each, str) and is_level_text(each) for each in maps):
            raise SettingError(f"{trust.file} names a file where a map should be: copy it again.")
        limit = self.settings.get(STEP_LIMIT)
        if limit not in (None, NO_LIMIT, step_limit_for(preset.id, rules)):
            rules[STEP_LIMIT] = limit
        replaced = {*stated, *replaced_by(preset.game, rules, stated)}
        return {name: value for name, value in rules.items() if name not in replaced}


def maps_in(settings: Mapping[str, Any]) -> list[str]:
    """Return the texts of the ``level_set``, or of the ``level``, among some keywords."""
    return [*(settings.get("level_set") or filter(None, [settings.get("level")]))]


def replaced_by(game: type[Game], rules: Mapping[str, Any], stated: Mapping[str, Any]) -> set[str]:
    """Return the keywords that lose their meaning if ``stated`` asks for other levels."""
    if has_text_levels(stated):
        kept = game.scatter_uses if {**rules, **stated}.get("scatter") else ()
        return {"level", "level_set", *game.level_replaces} - {*kept}
    asks_for_generated = stated.keys() & {"level", "level_set"}
    return {"level", "level_set", "scatter"} if asks_for_generated else set()


def find_wrappers(wrappings: Sequence[Wrapping], trust: Trust) -> list[Wrapper]:
    """Find the code of some of a run's wrappers."""
    for each in wrappings:
        if each.call.name == UNKNOWN:
            raise _unrecorded_wrappers(trust.file)
        if not each.call.is_whole:
            raise SettingError(
                f"{trust.file} was trained with the wrapper "
                f"{' and '.join(call.short_name for call in each.made)}, which no name and plain "
                "arguments can make again. Pass it to resume(), or wrap an env in it for load(). "
                "Next time, make it in a function of the env alone, at the top level of a module."
            )
    return [each.call.found(trust) for each in wrappings]


def damaged_model(file: Path, error: Exception) -> SettingError:
    return SettingError(
        f"{file} is cut short, or is not a model that this Stable-Baselines3 can open "
        f"({type(error).__name__}): copy it again, or give a .safetensors file."
    )


def _unrecorded_wrappers(file: Path) -> SettingError:
    return SettingError(
        f"{file} was trained with wrappers, which ninja-env 0.2.0 did not record. To record them, "
        "resume the run once from Python, and pass the wrappers that train() was given, if any."
    )
