"""The checks that play an id at random."""

from __future__ import annotations

import copy
import itertools
import pickle
import random
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.utils.env_checker import data_equivalence

from ninja_env.engine import (
    DIRECTION_NAMES,
    KEEP_IN_ATTRIBUTES,
    SPLITS,
    STAY,
    Game,
    SettingError,
    brief,
    shared_state,
    state_key,
)
from ninja_env.envs.env import NinjaEnv
from ninja_env.envs.observers import OBSERVERS, TEXT
from ninja_env.envs.vector import NinjaVectorEnv

_SEEDS = range(4)
_STEPS = 150
_LEVELS_A_SPLIT = 20
_PARTS = ("observation", "reward", "end of the game", "info", "map")

Moment = tuple[Any, float, bool, dict[str, Any], str]
"""What an env shows after a step, in the order of `_PARTS`."""


class PlayChecker:
    """Each method checks one promise of an id, and raises `SettingError` if it is broken."""

    def __init__(self, env_id: str, keywords: dict[str, Any]) -> None:
        self._id = env_id
        self._keywords = keywords

    def check_global_randomness(self) -> None:
        before = _global_streams()
        self._play_episodes()
        if _global_streams() == before:
            return
        own_code = set(shared_state(type(self._make().game)).code)
        culprits, before = [], _global_streams()

        def watch(frame: FrameType, event: str, _argument: object) -> None:
            # The first of the task's functions to return after a roll is the one that made it.
            if event == "return" and frame.f_code in own_code and _global_streams() != before:
                code = frame.f_code
                culprits.append(f"{code.co_qualname} ({code.co_filename})")
                sys.setprofile(profiler)

        profiler = sys.getprofile()
        sys.setprofile(watch)
        try:
            self._play_episodes()
        finally:
            sys.setprofile(profiler)
        raise self._failure(
            f"{culprits[0] if culprits else 'It'} uses the global generator of `random` or of "
            "NumPy, so a seed does not name an episode. Roll the dice instead: `level.dice` in "
            "draw(), and `self.dungeon.dice` everywhere else."
        )

    def check_spaces(self) -> None:
        for mode in (*OBSERVERS, TEXT):
            env = self._make(obs_mode=mode)
            for _ in _episodes(env, _SEEDS[:2]):
                game = env.game
                before = _whole_state(game)
                stats, _info = game.stats(), game.info()
                if _whole_state(game) != before:
                    raise self._failure(
                        "report() or add_info() changes the game. They may only read it, since "
                        "they can run any number of times: make the change in play()."
                    )
                if tuple(stats) != env.layout.stats:
                    raise self._failure(
                        f"report() put the stats {brief(tuple(stats))}, and at first "
                        f"{brief(env.layout.stats)}. Always put the same names in the same order."
                    )
                if not (env.action_masks().any() or game.over):
                    raise self._failure("action_masks() forbade every action: allow at least one.")
                width, height = game.largest_map()
                if env.dungeon.width > width or env.dungeon.height > height:
                    raise self._failure(
                        f"a level is larger than {width}x{height}, so view='full' would cut it "
                        "off. Override largest_map()."
                    )

    def check_repeatability(self) -> None:
        used = self._make()
        for seed in _SEEDS:
            first = list(_episodes(self._make(), [seed]))
            self._compare(
                first,
                list(_episodes(self._make(), [seed])),
                f"two new envs with seed {seed}",
                "Take all randomness from the dice, and never depend on the time or on the order "
                f"of a set. {KEEP_IN_ATTRIBUTES}",
            )
            self._compare(
                first,
                list(_episodes(used, [seed])),
                f"a new env and a used one with seed {seed}",
                "Something is left over from an earlier episode: set it afresh in begin().",
            )

    def check_copies(self) -> None:
        for seed in _SEEDS:
            env = self._make()
            for _ in itertools.islice(_episodes(env, [seed]), 1 + 3 * seed):
                pass
            snapshot, twins = env.snapshot(), {"a deep copy": copy.deepcopy(env)}
            if _can_be_imported(env):
                twins["a pickled copy"] = self._pickled(env)
            expected = list(_steps(env, seed))
            env.restore(snapshot, seed=0)  # This refuses chance that new dice cannot replace.
            env.restore(snapshot)
            for name, twin in {"its restored snapshot": env, **twins}.items():
                what = f"an episode and {name}"
                self._compare(expected, list(_steps(twin, seed)), what, KEEP_IN_ATTRIBUTES)

    def check_vector_env(self) -> None:
        count, limit = len(_SEEDS), _STEPS // 4
        envs = [
            NinjaVectorEnv(count, preset=self._id, max_episode_steps=limit, **self._keywords),
            gym.vector.SyncVectorEnv([lambda: self._make().limited(limit)] * count),
        ]
        choices = len(self._make().layout.actions)
        actions = np.random.default_rng(0).integers(choices, size=(_STEPS, count))
        native, single = ([env.reset(seed=0), *map(env.step, actions)] for env in envs)
        for step, pair in enumerate(zip(native, single, strict=True)):
            if not data_equivalence(*pair, exact=True):
                raise self._failure(
                    f"the vector env differs from single envs at step {step}. Add to `info` "
                    f"through `score_names`, and not by overriding info(). {KEEP_IN_ATTRIBUTES}"
                )

    def check_splits(self) -> None:
        split_of: dict[str, str] = {}
        for split in SPLITS:
            env = self._make(split=split)
            # The engine keeps the splits apart itself, unless the game has taken that over.
            is_own_work = env.game.checks_split and not env.game.rules.text_levels
            for seed in range(_LEVELS_A_SPLIT):
                env.reset(seed=seed)
                if split_of.setdefault(env.to_text(), split) != split and is_own_work:
                    raise self._failure(
                        f"this level is in two splits:\n{env.to_text()}\nKeep only levels for "
                        "which level.in_split() is true, or leave out checks_split."
                    )

    def check_pictures(self) -> None:
        from ninja_env.ui import check_sprite

        env = self._make(render_mode="rgb_array")
        for kind in env.game.rules.kinds.classes:
            check_sprite(kind)
        for _ in itertools.islice(_episodes(env, _SEEDS), 2):
            env.render()

    def check_actions(self) -> None:
        """Other actions must make another episode. Enemies that move anyway do not count."""
        had_choice = has_changed = False
        for seed in _SEEDS:
            env, twin = self._make(), self._make()
            start = env.reset(seed=seed)[0], env.to_text()
            twin.reset(seed=seed)
            for one, other in zip(_steps(env, seed), _steps(twin, seed + len(_SEEDS)), strict=True):
                if not data_equivalence(one, other, exact=True):
                    return
                had_choice |= bool(env.action_masks().sum() > 1)
                has_changed |= one[2] or not data_equivalence((one[0], one[-1]), start, exact=True)
        if had_choice or not has_changed:
            raise self._failure(
                "no action makes any difference. Call super().play(action) in play(). That moves "
                "the player only for actions named up, down, left and right. For any other move, "
                "call self.play_turn(direction) instead."
            )

    def check_walking(self) -> None:
        """If actions are named for directions, something on the map must move."""
        env = self._make()
        if any(name.lower() in DIRECTION_NAMES[:STAY] for name in env.layout.actions):
            start = None
            for *_, text in _episodes(env, _SEEDS):
                start = start if env.game.steps else text
                if text != start or env.dungeon.player.intent != STAY:
                    return
            raise self._failure(
                "nothing ever moves. Call super().play(action) in play(), and name the moves "
                "up, down, left and right, in lower case."
            )

    def _make(self, **changes: Any) -> NinjaEnv:
        return NinjaEnv(self._id, **{**self._keywords, **changes})

    def _play_episodes(self) -> None:
        for _ in _episodes(self._make(), _SEEDS):
            pass

    def _pickled(self, env: NinjaEnv) -> NinjaEnv:
        try:
            twin: NinjaEnv = pickle.loads(pickle.dumps(env))
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise self._failure(
                f"it cannot be pickled ({error}), and a training checkpoint needs that. Keep no "
                "lambda, generator or open file in an attribute."
            ) from None
        return twin

    def _compare(self, ours: list[Moment], theirs: list[Moment], what: str, advice: str) -> None:
        for step, (one, other) in enumerate(zip(ours, theirs, strict=True)):
            for part, left, right in zip(_PARTS, one, other, strict=True):
                if not data_equivalence(left, right, exact=True):
                    raise self._failure(f"{what} differ in the {part} at step {step}. {advice}")

    def _failure(self, explanation: str) -> SettingError:
        return SettingError(f"{self._id}: {explanation}")


def _episodes(env: NinjaEnv, seeds: Any) -> Iterator[Moment]:
    """Random play from each of some seeds."""
    for seed in seeds:
        observation, info = env.reset(seed=seed)
        yield observation, 0.0, False, info, env.to_text()
        yield from _steps(env, seed)


def _steps(env: NinjaEnv, seed: int) -> Iterator[Moment]:
    """Random steps that the masks allow, from where an env is, across the ends of episodes."""
    for liking in np.random.default_rng(seed).random((_STEPS, len(env.layout.actions))):
        if env.game.over or env.game.steps >= (env.preset.fixed_limit or env.game.max_steps()):
            env.reset()
        action = (liking + env.action_masks()).argmax()
        observation, reward, terminated, _, info = env.step(action)
        yield observation, reward, terminated, info, env.to_text()


def _whole_state(game: Game) -> Any:
    with suppress(SettingError):  # A task may hold values that have no key.
        return state_key(game), game.dungeon.dice.splitmix_state, game.ledger.totals()


def _global_streams() -> tuple[Any, ...]:
    numpy_state: Any = np.random.get_state()
    return random.getstate(), numpy_state[1].tobytes(), numpy_state[2]


def _can_be_imported(env: NinjaEnv) -> bool:
    """A class that is made inside a function, as in a test, can never be pickled."""
    kinds = (type(env.game), *env.game.rules.kinds.classes)
    return all(getattr(sys.modules[each.__module__], each.__name__, None) is each for each in kinds)
