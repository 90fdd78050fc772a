"""Telling Gymnasium about our ids, and about users' own."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import gymnasium as gym
from gymnasium.envs.registration import ENV_ID_RE, get_env_id, parse_env_id
from gymnasium.error import RegistrationError

from ninja_env.engine import (
    NO_STEP_LIMIT,
    USUAL_STEP_LIMIT,
    Game,
    SettingError,
    brief,
    known_names,
    whole_number,
)
from ninja_env.envs.controls import bindings_of
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.gym_make import STEP_LIMIT
from ninja_env.envs.presets import FLAT, OUR_NAMESPACE, PRESETS, Preset, limit_grows


class _Unstated(int):
    """A default that can be told from the same number when a caller states it."""


_USUAL_LIMIT = _Unstated(USUAL_STEP_LIMIT)


def register_game(
    env_id: str,
    game: type[Game],
    *,
    max_episode_steps: int = _USUAL_LIMIT,
    summary: str = "",
    obs_mode: str = "grid",
    view: int | str = 9,
    controls: Mapping[str, Any] | None = None,
    baselines: Mapping[str, Any] | None = None,
    training: Mapping[str, Any] | None = None,
    **rules: Any,
) -> None:
    """Give your own game an id, for ``gym.make``, the vector envs and ``--env module:Id``.

    Call it at the top level of a module, so that worker processes can import that.

    Args:
        env_id: A name of Gymnasium's form, such as ``"Mine/Swamp-v0"``.
        game: A subclass of `Game`, or of one of our games.
        max_episode_steps: The id's step limit. By default the game's ``max_steps()`` gives it.
        summary: One line for ``ninja-env list``.
        obs_mode: The default mode of observation.
        view: The default width of the observed window, or ``"full"``.
        controls: The action of each key, such as ``{"u": "undo"}``, besides the game's own.
        baselines: Agents by name, besides the game's own. One can be a function of ``game``.
        training: Defaults for the options of ``ninja-env train``, such as ``{"gamma": 0.97}``.
        rules: Defaults for the game's keywords, such as ``size=21`` or a ``level``.
    """
    _check_new_id(env_id)
    if not (isinstance(game, type) and issubclass(game, Game) and game is not Game):
        raise SettingError(f"game={brief(game)}: pass a subclass of a game, such as MazeGame.")
    if not callable(game.max_steps):
        raise SettingError(
            f"{game.__name__}.max_steps is a method. Pass {STEP_LIMIT}= to register_game()."
        )
    limit = int(whole_number(STEP_LIMIT, max_episode_steps, 1, NO_STEP_LIMIT))
    is_games = max_episode_steps is _USUAL_LIMIT and game.max_steps is not Game.max_steps
    grows = is_games and limit_grows(game)
    caller: Any = inspect.currentframe()
    module = caller.f_back.f_globals.get("__name__", "").replace("__mp_main__", "__main__")
    preset = Preset(
        env_id,
        summary or game.title,
        game,
        None if is_games and not grows else limit,
        view,
        {},
        module or "__main__",
        _table("controls", controls),
        _table("baselines", baselines),
        _table("training", training),
        grows=grows,
        obs_mode=obs_mode,
    )
    for name, agent in {**game.baselines, **preset.baselines}.items():
        if not (agent is None or isinstance(agent, str) or callable(agent)):
            raise SettingError(f"baselines[{name!r}]={brief(agent)}: use a function of game.")
    known_names("rule", rules, preset.rule_names)
    # Making one reports a mistake here, and reads a level's file while the path still leads to it.
    sample = NinjaEnv(preset, **rules).game
    bindings_of(sample, preset.controls)
    preset = replace(preset, rules={name: sample.rules[name] for name in rules})
    gym.registry.pop(env_id, None)  # A notebook's cell may run twice.
    try:
        _tell_gymnasium(preset)
    except RegistrationError as error:
        raise SettingError(f"env_id={env_id!r}: use another name. {error}") from None
    PRESETS[env_id] = preset


def _table(name: str, given: Any) -> dict[str, Any]:
    if not isinstance(given, Mapping | None):
        raise SettingError(f"{name}={brief(given)}: use a dict.")
    return dict(given or {})


def _check_new_id(env_id: Any) -> None:
    well_formed = isinstance(env_id, str) and ENV_ID_RE.fullmatch(env_id) and ":" not in env_id
    # Gymnasium would file a version such as v01 under another name than the one given.
    if not well_formed or get_env_id(*parse_env_id(env_id)) != env_id:
        raise SettingError(f"env_id={brief(env_id)}: use a name such as 'Mine/Swamp-v0'.")
    taken = env_id in gym.registry and env_id not in PRESETS
    if taken or env_id.startswith(OUR_NAMESPACE):
        raise SettingError(f"env_id={env_id!r} is taken: use a namespace of your own, as in Mine/.")


def register_presets() -> None:
    """Tell Gymnasium about every id."""
    for preset in PRESETS.values():
        if preset.id not in gym.registry:
            _tell_gymnasium(preset)


def _tell_gymnasium(preset: Preset) -> None:
    _register(preset.id, preset)
    flat_id = preset.id.replace("/", f"{FLAT}/")
    twin = gym.registry.get(flat_id)
    is_free = twin is None or twin.kwargs.get("preset", "").rpartition(":")[2] == preset.id
    if flat_id != preset.id and is_free:
        gym.registry.pop(flat_id, None)
        _register(flat_id, preset, obs_mode="flat", info_mode="numeric")


def _register(env_id: str, preset: Preset, **keywords: Any) -> None:
    gym.register(
        env_id,
        entry_point="ninja_env.envs:NinjaEnv",
        vector_entry_point="ninja_env.envs:NinjaVectorEnv",
        max_episode_steps=preset.fixed_limit,
        # The env refuses a step before a reset itself, and makes only what its spaces hold.
        order_enforce=False,
        disable_env_checker=True,
        kwargs={"preset": preset.reference, **keywords},
    )
