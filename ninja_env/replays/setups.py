"""Everything that decides an episode before its first action."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from ninja_env.engine import SettingError, brief, known_names, picked_level
from ninja_env.envs import (
    DISCRETE,
    NO_LIMIT,
    SPACES_OF,
    STEP_LIMIT,
    NinjaEnv,
    find_preset,
    has_text_levels,
    is_level_text,
    ninja_env_of,
    step_limit_for,
)

PRESENTATION_KEYWORDS = ("obs_mode", "view", "hide", SPACES_OF, "info_mode")
"""The keywords that change what an agent is told about an episode, but not the episode."""


def make_env(
    env_id: str, settings: Mapping[str, Any], render_mode: str | None = None
) -> gym.Env[Any, Any]:
    """Make an env as ``gym.make`` does, but only from the ids registered with this package."""
    keywords = dict(settings)
    limit = keywords.pop(STEP_LIMIT, None)
    return NinjaEnv(env_id, **{**keywords, "render_mode": render_mode}).limited(limit)


@dataclass(frozen=True)
class Setup:
    """An id, a split and settings, none of which can name a file.

    Attributes:
        settings: Keywords for ``gym.make``, without the split and without those that change only
            the observation.
    """

    env_id: str
    split: str
    settings: dict[str, Any]

    @classmethod
    def complete(cls, env_id: str, keywords: Mapping[str, Any]) -> Setup:
        """Build a setup with every default filled in, so a replay survives changed defaults."""
        env = ninja_env_of(make_env(env_id, keywords))
        settings = {
            name: value for name, value in env.settings.items() if name not in PRESENTATION_KEYWORDS
        }
        settings[STEP_LIMIT] = step_limit_for(env_id, keywords)
        split = settings.pop("split")
        _refuse_free_text(env_id, settings)
        if env.obs_mode != env.preset.obs_mode == DISCRETE:
            make_env(env_id, settings)  # A replay opens in that mode, which not every level fits.
        return cls(env.preset.id, split, settings)

    @classmethod
    def untrusted(cls, env_id: str, split: str, settings: dict[str, Any]) -> Setup:
        """Build a setup from a file's values, checking them before they reach an env."""
        if ":" in env_id:
            raise SettingError(
                f"id={brief(env_id)} would import a module, which a replay may not do: "
                "use a plain id, such as Ninja/Maze-v0."
            )
        known = [*cls.complete(env_id, {}).settings, *find_preset(env_id).rule_names]
        known_names("setting", settings, dict.fromkeys(known))
        _refuse_free_text(env_id, settings)
        return cls(env_id, split, settings)

    @property
    def keywords(self) -> dict[str, Any]:
        """The settings with the split, and with those that an older file leaves out."""
        return {**find_preset(self.env_id).former_defaults, **self.settings, "split": self.split}

    @property
    def is_usual(self) -> bool:
        """Whether it has the id's default settings, apart from those that make no win easier."""
        return self.changes().keys() <= {STEP_LIMIT}

    def make_env(self) -> gym.Env[Any, Any]:
        """A new env, with its step limit."""
        return make_env(self.env_id, self.keywords)

    def of_episode(self, seed: int) -> Setup:
        """Return this setup without the levels of its set that a seed does not pick.

        It gives the same episode for that seed. The id's own set is simply left to the id.
        """
        settings = dict(self.settings)
        levels = settings.get("level_set")
        if levels and tuple(levels) != find_preset(self.env_id).rules.get("level_set"):
            settings["level"] = levels[picked_level(seed, settings.get("num_levels"), len(levels))]
        if has_text_levels(settings):
            settings.pop("level_set", None)
        return Setup(self.env_id, self.split, settings)

    def is_like(self, keywords: Mapping[str, Any], seed: int) -> bool:
        """Whether some keywords give a seed this setup's episode, whatever their step limit.

        A file lacks the keywords that came after it was written, and the rest of its level set.
        """
        ours, theirs = (
            Setup.complete(self.env_id, {**each, STEP_LIMIT: NO_LIMIT}).of_episode(seed)
            for each in (self.keywords, keywords)
        )
        return ours == theirs

    def allowing(self, steps: int) -> Setup:
        """Return this setup, without its step limit if ``steps`` exceeds that limit."""
        if steps <= step_limit_for(self.env_id, self.keywords):
            return self
        return Setup(self.env_id, self.split, {**self.settings, STEP_LIMIT: NO_LIMIT})

    def changes(self) -> dict[str, tuple[Any, Any]]:
        """Return the value and the default of each setting that differs from the id's default."""
        preset = find_preset(self.env_id)
        defaults = {name: each.default for name, each in preset.game.keywords.items() if each}
        defaults |= _flattened(Setup.complete(self.env_id, {}).settings)
        defaults[STEP_LIMIT] = step_limit_for(self.env_id, {**self.keywords, STEP_LIMIT: None})
        ours = _flattened(Setup.complete(self.env_id, self.keywords).settings)
        former = preset.former_defaults.items()  # These make no win easier.
        pairs = {name: (x, defaults.get(name)) for name, x in ours if (name, x) not in former}
        return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _flattened(settings: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """Yield each setting with the name that ``--set`` uses for it."""
    for name, value in settings.items():
        if name == "rewards" and isinstance(value, dict):
            yield from ((f"{name}.{term}", weight) for term, weight in value.items())
        else:
            yield name, value


def _refuse_free_text(env_id: str, settings: Mapping[str, Any]) -> None:
    keywords = find_preset(env_id).game.keywords
    for name, value in _flattened(settings):
        maps = value if name == "level_set" and isinstance(value, list) else [value]
        is_map = has_text_levels({name: value}) and all(map(is_level_text, maps))
        is_choice = value in getattr(keywords.get(name), "choices", ())
        if not (value is None or isinstance(value, int | float) or is_map or is_choice):
            raise SettingError(
                f"The setting {brief(name)} is {brief(value)}: a replay holds only numbers, "
                "null, a keyword's own choices and a level's rows, so that it can never name "
                "a file."
            )
