"""The places at which a user's method joins a run. docs/own-training.md is the manual."""

from __future__ import annotations

import difflib
import inspect
import pickle
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from ninja_agents.agent import joined
from ninja_agents.trust import Trust
from ninja_env.engine import SettingError, brief
from ninja_env.processes import dumps_by_name

# A copy of a network or an optimiser would no longer share its weights with the other.
_LINKED = b"torch.nn.modules", b"torch.optim", b"_rebuild_parameter"


@dataclass(frozen=True)
class Rollout:
    """The steps between two updates, from every process. Each array begins with (step, env).

    Attributes:
        actions: What the agent did.
        rewards: The env's, without any intrinsic reward.
        dones: Whether the step ended its episode.
        wins: Whether it won that.
        levels: The text of the step's level if `Hooks.next_levels` chose it, or else ``None``.
        values: The critic's, before the step.
        advantages: GAE's. For `Hooks.next_levels`, they include the intrinsic reward.
        observations: Those before each step. Only `Hooks.intrinsic_reward` gets them.
        next_observations: Those after it. At an episode's end, that is its last one.
    """

    actions: NDArray[np.int64]
    rewards: NDArray[np.float32]
    dones: NDArray[np.bool_]
    wins: NDArray[np.bool_]
    levels: NDArray[np.object_]
    values: NDArray[np.float32]
    advantages: NDArray[np.float32]
    observations: Any = None
    next_observations: Any = None


class Hooks:
    """Override some of these methods, and pass an object to `train` as ``hooks``.

    They run in the first process, and see only training's episodes. A checkpoint keeps the object's
    attributes, and uses ``state_dict`` for those that have one.
    """

    def on_start(self, env: gym.Env[Any, Any]) -> None:
        """Set up, with a spare env like training's. A resume calls this too, and then restores."""

    def intrinsic_reward(self, rollout: Rollout) -> Any:
        """Return an array like ``rollout.rewards``, which is added to them before the update."""

    def next_levels(self, rollout: Rollout | None) -> Sequence[str | None]:
        """Return some levels, which are dealt out to the episodes that begin in the next rollout.

        Each is a map's text, or ``None`` for the env's own choice. There is no rollout
        when all the envs start afresh.
        """
        return [None]

    def on_validation(self, figures: Mapping[str, Any]) -> Mapping[str, Any] | None:
        """Read a validation's row of ``progress.csv``, and return further columns if you like."""


def overridden_by(hooks: Hooks | None) -> frozenset[str]:
    """Return which of the methods that need rollouts a user's hooks have."""
    if not isinstance(hooks, Hooks | None):
        raise SettingError(f"hooks={brief(hooks)}: pass an object of a subclass of Hooks.")
    if hooks is None:
        return frozenset()
    known = [name for name in vars(Hooks) if not name.startswith("_")]
    unused = [name for name in known if inspect.getattr_static(hooks, name) is vars(Hooks)[name]]
    # A method that is never called would pass plain PPO off as the user's method.
    for name in sorted({*dir(hooks)} - {*known}):
        is_method = name[0] != "_" and inspect.isroutine(inspect.getattr_static(hooks, name, None))
        if is_method and (meant := difflib.get_close_matches(name.lower(), unused, 1, 0.8)):
            raise SettingError(
                f"{type(hooks).__name__}.{name} is no hook, so it would never run: call it "
                f"{meant[0]}, or _{name} if it is a helper."
            )
    if unused == known and type(hooks) is not Hooks:
        raise SettingError(f"{type(hooks).__name__} has no hook: define one of {', '.join(known)}.")
    return frozenset({"intrinsic_reward", "next_levels"} - {*unused})


def saved_hooks(hooks: Hooks | None, trust: Trust) -> bytes:
    """Pickle the attributes of some hooks, or refuse one that a resume could not bring back."""
    if hooks is None:
        return b""
    parts = {}
    for name, value in dict(hooks.__getstate__() or {}).items():  # type: ignore[call-overload]
        if isinstance(value, gym.Env) or inspect.isroutine(value):
            continue
        try:
            parts[name] = dumps_by_name(getattr(value, "state_dict", lambda x=value: x)())
            trust.loads(parts[name])
            is_whole = not any(word in parts[name] for word in _LINKED)
        except Exception:  # A user's object may raise anything.
            is_whole = False
        if not is_whole:
            raise SettingError(
                f"A checkpoint cannot keep {type(hooks).__name__}.{name}: hold plain data, arrays "
                "or an object with state_dict() there, or leave it out in __getstate__."
            )
    return pickle.dumps(parts)


def restore_hooks(hooks: Hooks, raw: bytes, trust: Trust) -> None:
    """The reverse of `saved_hooks`."""
    for name, part in trust.loads(raw).items():
        if hasattr(present := getattr(hooks, name, None), "load_state_dict"):
            present.load_state_dict(trust.loads(part))  # type: ignore[union-attr]
        else:
            setattr(hooks, name, trust.loads(part))


@dataclass
class Deal:
    """The chosen levels, and which of them each of one process's envs is playing and will play."""

    levels: list[str | None] = field(default_factory=list)
    dealt: int = 0
    playing: dict[int, str | None] = field(default_factory=dict)
    waiting: dict[int, str | None] = field(default_factory=dict)


class HookRunner:
    """Gathers the rollouts for the leader's hooks, and brings each process their results."""

    def __init__(
        self, hooks: Hooks | None, used: frozenset[str], group: Any, unseen: set[str]
    ) -> None:
        self.deal = Deal()
        self._hooks: Any = hooks
        self._pays, self._chooses = "intrinsic_reward" in used, "next_levels" in used
        self._group = group
        self._unseen = unseen
        self._steps: list[dict[str, Any]] = []
        self._checked: dict[str, Any] = {}

    def reset(self, env: Any) -> Any:
        """In every process, begin new episodes, and return their observations."""
        if self._chooses:
            self._choose(env, None)
        obs = env.reset()
        self._began(env, range(env.num_envs))
        return obs

    def on_step(self, env: Any, obs: Any, actions: Any, *results: Any) -> None:
        """Note a step, given what SB3's vector env returned for it."""
        if not (self._pays or self._chooses):
            return
        after, rewards, dones, infos = results
        ended = np.flatnonzero(dones).tolist()
        wins, levels = np.zeros_like(dones), np.empty(len(dones), object)
        wins[ended] = [infos[slot].get("is_success", False) for slot in ended]
        levels[[*self.deal.playing]] = [*self.deal.playing.values()]
        step = {"actions": actions, "rewards": rewards.copy(), "dones": dones, "wins": wins}
        if self._pays:
            step |= {"observations": obs, "next_observations": _with_last(after, ended, infos)}
        self._steps.append(step | {"levels": levels})
        self._began(env, ended)

    def after_rollout(self, env: Any, buffer: Any) -> None:
        """In every process, add the intrinsic reward to the buffer, and choose further levels."""
        steps, self._steps = self._steps, []
        if not steps:
            return
        own = joined(steps, np.stack) | {"values": buffer.values.copy()}
        if self._pays:
            rollout = self._gathered(own, buffer)
            bonus = self._group.broadcast(
                None if self._group.rank else self._checked_bonus(rollout)
            )
            share = self._group.share_of(bonus.shape[1])
            buffer.add_rewards(bonus[:, share.start : share.stop], own["dones"])
        if self._chooses:
            own = {name: each for name, each in own.items() if "observations" not in name}
            self._choose(env, self._gathered(own, buffer))

    def _choose(self, env: Any, rollout: Rollout | None) -> None:
        levels = self._group.broadcast(None if self._group.rank else self._checked_levels(rollout))
        self.deal.levels = levels
        self.deal.dealt = len(levels) * self._group.rank // self._group.size
        self._checked = {x: self._checked[x] for x in levels if x in self._checked}
        self._deal_to(env, range(env.num_envs))

    def _began(self, env: Any, slots: Sequence[int]) -> None:
        if self._chooses:
            self.deal.playing |= {slot: self.deal.waiting[slot] for slot in slots}
            self._deal_to(env, slots)

    def _deal_to(self, env: Any, slots: Sequence[int]) -> None:
        deal, envs = self.deal, env.unwrapped.envs
        for slot in slots:
            deal.waiting[slot] = level = deal.levels[deal.dealt % len(deal.levels)]
            deal.dealt += 1
            inner = envs[slot].unwrapped
            if level is not None and level not in self._checked:
                self._checked[level] = inner.checked_choice(level)
                if self._checked[level]["level"] in self._unseen:
                    raise SettingError(
                        f"next_levels() gave {brief(level)}, which is kept for validation: take "
                        "the maps from the env that on_start() gets."
                    )
            inner.game.next_level_keywords = None if level is None else self._checked[level]

    def _gathered(self, own: dict[str, Any], buffer: Any) -> Rollout:
        first, *others = self._group.all_gather(own | {"advantages": buffer.advantages.copy()})
        return Rollout(**joined([first, *others], np.hstack) if others else first)

    def _checked_bonus(self, rollout: Rollout) -> NDArray[np.float32]:
        given = self._hooks.intrinsic_reward(rollout)
        bonus = np.asarray(given.numpy(force=True) if hasattr(given, "numpy") else given)
        if bonus.shape != rollout.rewards.shape or bonus.dtype.kind not in "biuf":
            found = f"{bonus.dtype} {bonus.shape}"
        elif np.isfinite(bonus).all():
            return bonus.astype(np.float32)
        else:
            found = "numbers that are not finite"
        raise SettingError(
            f"intrinsic_reward() gave {found}: return finite numbers in an array of shape "
            f"{rollout.rewards.shape}."
        )

    def _checked_levels(self, rollout: Rollout | None) -> list[str | None]:
        given = self._hooks.next_levels(rollout)
        levels = list(given) if isinstance(given, list | tuple | np.ndarray) else []
        if not levels or not all(isinstance(each, str | None) for each in levels):
            raise SettingError(
                f"next_levels() gave {brief(given)}: return a list with some maps' texts, or None "
                "in place of a level that the env shall choose."
            )
        return [each and str(each) for each in levels]


def _with_last(obs: Any, ended: list[int], infos: Any, key: str | None = None) -> Any:
    """Copy a batch, with each ended episode's last observation in place of the next one's first."""
    if isinstance(obs, dict):
        return {name: _with_last(part, ended, infos, name) for name, part in obs.items()}
    obs = obs.copy()
    for slot in ended:
        last = infos[slot]["terminal_observation"]
        obs[slot] = last if key is None else last[key]
    return obs
