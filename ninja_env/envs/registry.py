"""The table of registered ids."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import ENV_ID_RE, get_env_id, parse_env_id
from gymnasium.error import RegistrationError

from ninja_env.engine import NO_STEP_LIMIT, Game, SettingError, brief, known_names, whole_number
from ninja_env.games.arena import ArenaGame
from ninja_env.games.depths import DepthsGame
from ninja_env.games.maze import CampaignGame, FogGame, MazeGame, TinyGame
from ninja_env.importing import import_users_module

DEFAULT_ID = "Ninja/Maze-v0"
TINY_ID = "Ninja/Tiny-v0"
NO_LIMIT = -1
"""Gymnasium's way to switch the step limit off."""

_OUR_NAMESPACE = "Ninja/"


@dataclass(frozen=True)
class Preset:
    """An id: a game, and the defaults that set it apart from that game's other ids.

    Attributes:
        module: The module that registers a user's id. Empty for ours.
    """

    id: str
    summary: str
    game: type[Game]
    max_episode_steps: int
    view: int | str = 9
    rules: Mapping[str, Any] = field(default_factory=dict)
    module: str = ""

    @property
    def name(self) -> str:
        """The id without its namespace and its version, such as ``Maze``."""
        return parse_env_id(self.id)[1]

    @property
    def reference(self) -> str:
        """The name by which another process can find it."""
        return self.id if self.module in ("", "__main__") else f"{self.module}:{self.id}"

    @property
    def rule_names(self) -> list[str]:
        """The keywords that set its game's rules."""
        rules_class: Any = self.game.rules_class
        return list(rules_class().keywords)

    def step_limit(self, max_episode_steps: Any) -> int:
        """A user's limit, read as ``gym.make`` does: ``None`` is the id's own. Or `NO_LIMIT`."""
        if max_episode_steps is None:
            return self.max_episode_steps
        if isinstance(max_episode_steps, Integral) and int(max_episode_steps) == NO_LIMIT:
            return NO_LIMIT
        return whole_number("max_episode_steps", max_episode_steps, 1, NO_STEP_LIMIT)


PRESETS = {
    preset.id: preset
    for preset in (
        Preset(DEFAULT_ID, "Cross one 15x15 maze", MazeGame, 200),
        Preset("Ninja/Campaign-v0", "Five mazes, each larger and harder", CampaignGame, 1000),
        Preset("Ninja/Fog-v0", "Search a 31x31 maze by sight alone", FogGame, 1000),
        Preset(
            "Ninja/Timed-v0",
            "The maze with enemies on a timer",
            MazeGame,
            300,
            rules={"enemy_timer_ms": 300},
        ),
        Preset(TINY_ID, "A 7x7 maze, small enough to solve exactly", TinyGame, 100),
        Preset("Ninja/Arena-v0", "Dodge and shoot until the timer runs out", ArenaGame, 1000),
        Preset("Ninja/Depths-v0", "Ten floors of loot, shops and bosses", DepthsGame, 6000),
    )
}


def find_preset(env_id: str) -> Preset:
    """The preset of an id. For ``module:Id`` that module is imported first, if need be."""
    module, _, name = str(env_id).rpartition(":")
    if module and name not in PRESETS:
        import_users_module(str(env_id), "Environment")
    try:
        known_names("environment", [name], PRESETS)
    except SettingError as error:
        if module or name.startswith(_OUR_NAMESPACE) or "/" not in name:
            raise
        raise SettingError(f"{error} For a game of your own, pass --env module:Id.") from None
    return PRESETS[name]


def register_game(
    env_id: str,
    game: type[Game],
    *,
    max_episode_steps: int = 200,
    summary: str = "",
    view: int | str = 9,
    **rules: Any,
) -> None:
    """Give your own game an id, for ``gym.make``, the vector envs and ``--env module:Id``.

    Call it at the top level of a module, so that worker processes can import that.

    Args:
        env_id: A name of Gymnasium's form, such as ``"Mine/Swamp-v0"``.
        game: A subclass of `MazeGame` or of another game.
        max_episode_steps: The id's step limit.
        summary: One line for ``ninja-env list``.
        view: The default width of the observed window, or ``"full"``.
        rules: Defaults for the game's keywords, such as ``size=21`` or a ``level``.
    """
    from ninja_env.envs.env import NinjaEnv

    _check_new_id(env_id)
    if not (isinstance(game, type) and issubclass(game, Game) and hasattr(game, "rules_class")):
        raise SettingError(f"game={brief(game)}: pass a subclass of a game, such as MazeGame.")
    limit = whole_number("max_episode_steps", max_episode_steps, 1, NO_STEP_LIMIT)
    caller: Any = inspect.currentframe()
    module = caller.f_back.f_globals.get("__name__", "").replace("__mp_main__", "__main__")
    preset = Preset(env_id, summary or game.title, game, limit, view, {}, module or "__main__")
    known_names("rule", rules, preset.rule_names)
    # Making one reports a mistake here, and reads a level's file while the path still leads to it.
    checked = NinjaEnv(preset, **rules).game.rules.keywords
    preset = replace(preset, rules={name: checked[name] for name in rules})
    gym.registry.pop(env_id, None)  # A notebook's cell may run twice.
    try:
        _tell_gymnasium(preset)
    except RegistrationError as error:
        raise SettingError(f"env_id={env_id!r}: use another name. {error}") from None
    PRESETS[env_id] = preset


def _check_new_id(env_id: Any) -> None:
    well_formed = isinstance(env_id, str) and ENV_ID_RE.fullmatch(env_id) and ":" not in env_id
    # Gymnasium would file a version such as v01 under another name than the one given.
    if not well_formed or get_env_id(*parse_env_id(env_id)) != env_id:
        raise SettingError(f"env_id={brief(env_id)}: use a name such as 'Mine/Swamp-v0'.")
    taken = env_id in gym.registry and env_id not in PRESETS
    if taken or env_id.startswith(_OUR_NAMESPACE):
        raise SettingError(f"env_id={env_id!r} is taken: use a namespace of your own, as in Mine/.")


def register_presets() -> None:
    """Tell Gymnasium about every id."""
    for preset in PRESETS.values():
        if preset.id not in gym.registry:
            _tell_gymnasium(preset)


def _tell_gymnasium(preset: Preset) -> None:
    gym.register(
        preset.id,
        entry_point="ninja_env.envs:NinjaEnv",
        vector_entry_point="ninja_env.envs:NinjaVectorEnv",
        max_episode_steps=preset.max_episode_steps,
        kwargs={"preset": preset.reference},
    )
