"""One game as a Gymnasium environment."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from gymnasium.error import ResetNeeded
from numpy.typing import NDArray

from ninja_env.engine import (
    CHOSEN_LEVEL,
    DRAWN_SEED_BITS,
    EPISODE_SEEDS,
    SPLITS,
    Dungeon,
    Game,
    LevelPool,
    RewardTable,
    Rules,
    SettingError,
    Snapshot,
    brief,
    check_fit,
    checked_seed,
    clone,
    known_names,
    one_of,
    rehearse,
    step_alone,
    whole_number,
)
from ninja_env.envs.controls import key_map_of
from ninja_env.envs.frozen_lake import FrozenLakeAttributes
from ninja_env.envs.gym_make import (
    NO_LIMIT,
    STEP_LIMIT,
    first_limit,
    first_split,
    refuse_unknown_keywords,
    with_plain_keywords,
)
from ninja_env.envs.layout import FULL_VIEW, ActionMap, Layout
from ninja_env.envs.levels import (
    changed_rules,
    chosen_keywords,
    has_text_levels,
    starting_level,
    stated_rules,
    with_levels_read,
)
from ninja_env.envs.observers import DISCRETE, OBS_MODES, OBSERVERS, Observer
from ninja_env.envs.observers.numeric_info import INFO_MODES, NUMERIC, NumericInfo
from ninja_env.envs.presets import DEFAULT_ID, Preset, find_preset, find_suite
from ninja_env.envs.rendering import RENDER_MODES, Renderer

SPACES_OF = "spaces_of"
_ENV_KEYWORDS = ("obs_mode", "view", "hide", SPACES_OF, "split", "num_levels", "rewards")
_OPTIONS = ("level", "minari_autoseed")  # Minari's `DataCollector` passes its own option on.


class NinjaEnv(FrozenLakeAttributes, gym.Env[Any, Any]):
    """The env behind every id. Make one with ``gym.make``; docs/environment.md has the keywords.

    Attributes:
        game: The engine's game.
        layout: The names of the actions, the planes and the stats.
        action_map: What each action is to the game.
        stated_limit: The limit of the `TimeLimit` round it, or ``None`` if the game sets its own.
    """

    metadata: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 10}  # noqa: RUF012
    _spec: EnvSpec | None = None

    def __init__(
        self,
        preset: str | Preset = DEFAULT_ID,
        *,
        render_mode: str | None = None,
        obs_mode: str | None = None,
        info_mode: str = "default",
        view: int | str | None = None,
        hide: Sequence[str] | str | None = None,
        spaces_of: Sequence[str] | str | None = None,
        split: str = "train",
        num_levels: int | None = None,
        rewards: Mapping[str, float] | None = None,
        **rules: Any,
    ) -> None:
        self.preset = preset = preset if isinstance(preset, Preset) else find_preset(preset)
        self.stated_limit = first_limit(preset.fixed_limit, preset.max_episode_steps, rules)
        known = ["render_mode", "info_mode", *_ENV_KEYWORDS, *preset.rule_names]
        refuse_unknown_keywords(rules, known)
        if render_mode is not None:
            one_of("render_mode", render_mode, RENDER_MODES)
        if num_levels is not None:
            num_levels = whole_number("num_levels", num_levels, 1, EPISODE_SEEDS - 1)
        pool = LevelPool(first_split(one_of("split", split, SPLITS)), num_levels)

        self.render_mode = render_mode
        self.sharing = [] if spaces_of is None else find_suite(spaces_of, SPACES_OF)
        if obs_mode is None:
            obs_mode = "grid" if self.sharing else preset.obs_mode
        self.obs_mode = one_of("obs_mode", obs_mode, OBS_MODES)
        self.info_mode = one_of("info_mode", info_mode, INFO_MODES)
        self.game = preset.game(changed_rules(preset.game, preset.rules, rules), pool, rewards)
        self.game.usual_step_limit = preset.max_episode_steps or self.game.usual_step_limit
        rehearse(self.game)
        if view is None:
            widths = [each.view for each in self.sharing if each.view != FULL_VIEW]
            view = max(widths, default=Preset.view if self.sharing else preset.view)
        whole = shown = Layout.of(self.game, view)
        if self.sharing:
            whole = whole.for_sharing(self.game)
            shown = self._shared_layout(whole)
        self.layout, self._whole_layout = shown.without(() if hide is None else hide), whole
        self.action_map = ActionMap(shown.actions, whole.actions)
        self.observer = self._make_observer(obs_mode)
        self.observation_space = self.observer.make_space()
        self.action_space = gym.spaces.Discrete(len(shown.actions))
        self._numeric_info = (
            NumericInfo(self.game, self.action_map) if info_mode == NUMERIC else None
        )

    @property
    def spec(self) -> EnvSpec | None:
        """What ``gym.make`` was asked for, in values that survive ``to_json()``."""
        return self._spec

    @spec.setter
    def spec(self, spec: EnvSpec | None) -> None:
        self._spec = spec and self.as_spec(with_plain_keywords(spec, self.settings))

    def as_spec(self, spec: EnvSpec) -> EnvSpec:
        """The spec, with the step limit as far as no `TimeLimit` will add it."""
        grown = self.step_limit if self.stated_limit is None and self.preset.grows else None
        # A spec has no field to say that the game's limit is off, so a keyword says it.
        is_off = self.stated_limit == NO_LIMIT and self.preset.fixed_limit is None
        keywords = {**spec.kwargs, STEP_LIMIT: NO_LIMIT} if is_off else spec.kwargs
        return replace(spec, kwargs=keywords, max_episode_steps=grown or spec.max_episode_steps)

    @property
    def step_limit(self) -> int:
        """The step at which the episode is truncated, or -1 if there is none."""
        return self.stated_limit or self.game.max_steps()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Any, dict[str, Any]]:
        """Start the episode that ``seed`` names, or else the next one of the last seed's series.

        With ``options={"level": level}``, this episode alone plays that level.
        """
        seed = checked_seed(seed)
        self.set_next_level(level_in(options))
        super().reset(seed=seed)
        self.game.reset(seed_to_start(self.game, seed, self.np_random))
        if self.render_mode == "human":
            self.render()
        return self.observe(), self.info_of(self.game)

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Take one action. It truncates only at a limit that the game sets."""
        to_game = self.action_map.to_game
        return self._step(to_game[whole_number("action", action, 0, len(to_game) - 1)])

    def step_game(self, action: int) -> None:
        """Take one of the game's own actions, as a person does, even if ``spaces_of`` lacks it."""
        self._step(whole_number("action", action, 0, len(self._whole_layout.actions) - 1))

    def _step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        game = self.game
        if (result := step_alone(game, action, self.stated_limit)) is None:
            self.started_game("step")
            raise ResetNeeded("The game has ended: call reset() before the next step().")
        reward, terminated, truncated = result
        if self.render_mode == "human":
            self.render()
        observation = self.observer.look(game)
        info = game.info() if self._numeric_info is None else self._numeric_info(game)
        return observation, reward, terminated, truncated, info

    def set_next_level(self, level: Any) -> None:
        """Have the next episode alone play a level, as it is drawn. ``None`` changes nothing."""
        if level is not None:
            self.game.next_level_keywords = self.checked_choice(level)

    def checked_choice(self, level: Any) -> dict[str, Any]:
        """The keywords that give an episode a level, if it is playable in these spaces."""
        if self.obs_mode == DISCRETE:
            raise SettingError(
                "Another level would change the table P, which is fixed with obs_mode='discrete': "
                "make a new env with level=."
            )
        self._require_text_levels()
        keywords = chosen_keywords(self.preset.game, self.preset.rules, level)
        rows, layout = keywords["level"].split(), self.layout
        if layout.view == FULL_VIEW and (len(rows) > layout.height or len(rows[0]) > layout.width):
            raise SettingError(
                f"A level of {len(rows[0])}x{len(rows)} does not fit this env's view='full' of "
                f"{layout.width}x{layout.height}: make the env with a larger map, or another view."
            )
        return keywords

    @property
    def level(self) -> str:
        """The episode's level as it was at the start, as text that `reset` can play."""
        self._require_text_levels()
        return starting_level(self.started_game("level"))

    def _require_text_levels(self) -> None:
        if "level" not in self.game.keywords:
            raise SettingError(f"{self.preset.id} has no text levels: choose its levels by seed.")

    def observe(self) -> Any:
        """The current observation, as after a `restore`."""
        return self.observer.look(self.started_game("observe"))

    def observe_as(self, obs_mode: str) -> Any:
        """The current observation in another mode. This is slow."""
        return self._make_observer(obs_mode).look(self.game)

    def instructions(self) -> str:
        """The rules in words, for a language model's prompt. They tell nothing of any episode."""
        from ninja_env.envs.text import instructions_for

        return instructions_for(self.game, self.layout, self.stated_limit)

    def parse_action(self, reply: str) -> int:
        """The action that a reply such as "I will go up." chooses.

        It raises `SettingError` if the reply names no action, or is ambiguous.
        """
        from ninja_env.envs.text import action_in

        return action_in(reply, self.layout.actions)

    def info_of(self, game: Game) -> dict[str, Any]:
        """The ``info`` of this env's game or of a copy, as ``info_mode`` says."""
        return game.info() if self._numeric_info is None else self._numeric_info(game)

    def limited(self, max_episode_steps: Any) -> gym.Env[Any, Any]:
        """This env with a step limit, as ``gym.make`` would give it."""
        self.stated_limit = limit = self.preset.step_limit(max_episode_steps)
        return self if limit is None or limit == NO_LIMIT else gym.wrappers.TimeLimit(self, limit)

    @property
    def left_out(self) -> list[str]:
        """The game's actions, planes and stats that ``spaces_of`` lacks, since it omits this id."""
        return self.layout.lacks(self._whole_layout)

    def _shared_layout(self, whole: Layout) -> Layout:
        if whole.view == FULL_VIEW:
            raise SettingError(f"view='full' differs from id to id: give {SPACES_OF} a width.")
        presets = sorted(self.sharing, key=lambda each: each.id)  # Any order gives the same spaces.
        envs = {x.reference: NinjaEnv(x, obs_mode="grid", view=whole.view) for x in presets}
        layouts = {name: env.layout.for_sharing(env.game) for name, env in envs.items()}
        shared = Layout.shared(layouts)
        if self.preset.reference in layouts and (added := shared.lacks(whole)):
            raise SettingError(
                f"These keywords give {self.preset.id} {brief(added)}, which no id of {SPACES_OF} "
                "has by default: register an id with those keywords, and list that."
            )
        return shared

    def _make_observer(self, obs_mode: str) -> Observer:
        arguments = self.game, self.layout, self._whole_layout
        if obs_mode in OBSERVERS:
            return OBSERVERS[obs_mode](*arguments)
        if self.sharing:
            raise SettingError(
                f"obs_mode={obs_mode!r} has no planes to share: leave out {SPACES_OF}, or use one "
                f"of {', '.join(OBSERVERS)}."
            )
        if obs_mode == DISCRETE:  # This and the text are imported on demand, for a quick start-up.
            from ninja_env.envs.states import DiscreteObserver

            if self.layout.hide or self.layout.view != self.preset.view:
                raise SettingError(
                    "A table, or obs_mode='discrete', always gets the whole state: leave out "
                    "view and hide. Other agents can have them with obs_mode='grid'."
                )
            return DiscreteObserver(*arguments)
        from ninja_env.envs.text import TextObserver

        return TextObserver(*arguments)

    def render(self) -> Any:
        """Draw the game as ``render_mode`` says."""
        if self.render_mode is None:
            gym.logger.warn("Nothing to render: pass render_mode to gym.make().")
            return None
        return self.renderer.render(self.started_game("render"))

    def close(self) -> None:
        """Close the window, if there is one."""
        if (renderer := vars(self).pop("renderer", None)) is not None:
            renderer.close()

    @functools.cached_property
    def renderer(self) -> Renderer:
        """What draws this env. It is made on first use, so an unused mode costs nothing."""
        return Renderer(str(self.render_mode), self.metadata["render_fps"], self.preset.title)

    @property
    def dungeon(self) -> Dungeon:
        """The level in play. Each `reset` and `restore` replaces it."""
        return self.started_game("dungeon").dungeon

    @property
    def reward_totals(self) -> dict[str, float]:
        """What each reward term has paid so far in this episode."""
        return self.game.ledger.totals()

    @property
    def settings(self) -> dict[str, Any]:
        """The keywords that would make an env like this one, as plain values.

        While it plays a chosen level they are that episode's, so that its replay has the level.
        """
        game = self.game
        rules, weights = game.next_rules, game.ledger.next_table
        if game.text_level_index == CHOSEN_LEVEL:
            rules, weights = game.rules, game.ledger.table
        usual = self.preset.fixed_limit or (game.max_steps() if rules is game.rules else None)
        # An env that was made without ``gym.make`` has no limit, though nobody asked for that.
        is_unasked = self.stated_limit == NO_LIMIT and self._spec is None
        is_usual = is_unasked or self.stated_limit in (None, usual)
        return {
            "obs_mode": self.obs_mode,
            "view": self.layout.view,
            "hide": list(self.layout.hide),
            **({SPACES_OF: list(self.layout.spaces_of)} if self.sharing else {}),
            "split": game.pool.split,
            "num_levels": game.pool.num_levels,
            "rewards": weights.named_weights(),
            **stated_rules(game, rules, self.preset.rules),
            **({} if is_usual else {STEP_LIMIT: self.stated_limit}),
        }

    def action_masks(self) -> NDArray[np.bool_]:
        """Which actions make sense now."""
        return self.action_map.masks_in(self.game)

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """The action of each combination of keys, for ``gymnasium.utils.play``."""
        keys = key_map_of(self.game, self.preset.controls)
        return {pressed: self.action_map.from_game(action) for pressed, action in keys.items()}

    def to_text(self) -> str:
        """The whole map, a character per cell."""
        return self.started_game("to_text").dungeon.to_text()

    def configure(self, **rules: Any) -> None:
        """Change the game's rules or ``rewards`` from the next reset on, but not its spaces."""
        self.game.configure(*self.checked_rules(rules))

    def checked_rules(self, rules: Mapping[str, Any]) -> tuple[Rules, RewardTable]:
        """The rules and the weights with these changes, if they are playable in these spaces."""
        if STEP_LIMIT in rules:
            raise SettingError(
                f"{STEP_LIMIT}={brief(rules[STEP_LIMIT])}: one env's step limit is fixed when it "
                "is made. Pass it to gym.make(), or to a native vector env's configure()."
            )
        if self.obs_mode == DISCRETE:
            raise SettingError(
                f"configure({', '.join(rules)}) would change the table P, which is fixed with "
                "obs_mode='discrete': make a new env with those keywords."
            )
        values, weights = self.game.next_rules.values, self.game.ledger.next_table
        known_names("rule", rules, [*values, "rewards"])
        keywords = dict(rules)
        if (rewards := keywords.pop("rewards", None)) is not None:
            weights = RewardTable(weights.named_weights(), rewards)
        changed = changed_rules(self.preset.game, values, keywords), weights
        trial = clone(self.game)
        trial.configure(*changed)
        trial.next_level_keywords = None
        rehearse(trial)
        layout = Layout.of(trial, self.layout.view)
        layout = layout.for_sharing(trial) if self.sharing else layout
        if differences := self._whole_layout.differences(layout):
            asked = ", ".join(f"{name}={brief(value)}" for name, value in rules.items())
            raise SettingError(
                f"configure({asked}) would change the spaces ({differences}): "
                "make a new env with those keywords."
            )
        return changed

    def snapshot(self) -> Snapshot:
        """Copy the game, its rules and its dice. A `TimeLimit`'s count is no part of it."""
        return Snapshot(self.started_game("snapshot"), self.layout).detach()

    def restore(self, snapshot: Snapshot, seed: int | None = None) -> None:
        """Go back to a snapshot of this env or a like one, as often as needed.

        With a ``seed`` the state gets new dice, so that a search cannot foresee the real rolls.
        """
        check_fit(snapshot, self.game, self.layout)
        snapshot.restored(self.game, checked_seed(seed), True)

    def sibling(self, game: Game) -> NinjaEnv:
        """An env over a copy of this one's game, which shares all that never changes."""
        twin = copy.copy(self)
        twin.game = game
        return twin

    def __getstate__(self) -> dict[str, Any]:
        # A window cannot be copied; the copy opens its own when asked to render.
        return {name: value for name, value in vars(self).items() if name != "renderer"}

    def started_game(self, wanted: str) -> Game:
        if not self.game.started:
            raise ResetNeeded(f"There is no game yet: call reset() before using {wanted}.")
        return self.game


def ninja_env_of(env: gym.Env[Any, Any]) -> NinjaEnv:
    """The env inside any wrappers."""
    inner = getattr(env, "unwrapped", env)
    if not isinstance(inner, NinjaEnv):
        raise SettingError(f'env={brief(inner)}: pass one env, as gym.make("Ninja/Maze-v0") gives.')
    return inner


def keywords_of(env_id: str) -> list[str]:
    """The keywords that set an id's episodes and observations."""
    return [*_ENV_KEYWORDS, *find_preset(env_id).rule_names]


def self_contained(env_id: str, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The same keywords with each level's text for its path, so that they work anywhere."""
    preset = find_preset(env_id)
    return with_levels_read(preset.game, preset.rules, settings)


def step_limit_for(env_id: str, settings: Mapping[str, Any]) -> int:
    """The step limit that ``gym.make`` gives an id with these keywords, or `NO_LIMIT`."""
    keywords = dict(settings)
    limit = find_preset(env_id).step_limit(keywords.pop(STEP_LIMIT, None))
    return limit or NinjaEnv(env_id, **keywords).game.max_steps()


def former_limit_for(env_id: str, settings: Mapping[str, Any]) -> int:
    """The step limit that stored data means by omitting it: large levels did not raise it then."""
    preset = find_preset(env_id)
    is_text = preset.grows_with_text and has_text_levels({**preset.rules, **settings})
    generated = {"level": None, "level_set": None}
    return preset.max_episode_steps or step_limit_for(env_id, generated if is_text else settings)


def seed_to_start(game: Game, seed: int | None, entropy: np.random.Generator) -> int | None:
    """What to reset a game with: an unseeded first episode begins a random series."""
    if seed is None and not game.started:
        return int(entropy.integers(2**DRAWN_SEED_BITS))
    return seed


def level_in(options: Any) -> Any:
    """The level in the options of a reset, if any. Ignoring another option would hide a mistake."""
    if options and not (isinstance(options, Mapping) and options.keys() <= {*_OPTIONS}):
        raise SettingError(
            f"options={brief(options)}: reset() takes no options but {{'level': ...}}. Change "
            "rules with configure()."
        )
    return options.get("level") if options else None
