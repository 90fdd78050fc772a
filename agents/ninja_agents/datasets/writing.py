"""Writing episodes as a Minari data set: whole, or not at all."""

from __future__ import annotations

import signal
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ninja_agents.datasets.demonstrations import Demonstrations
from ninja_env import SettingError, __version__
from ninja_env.engine import DIED, WON, brief
from ninja_env.envs import ninja_env_of
from ninja_env.replays import Transition, transitions_of
from ninja_env.signals import handle_signals


def free_path(name: str) -> Path:
    """The folder in which Minari would look for a new data set."""
    try:
        parse_dataset_id(name)
    except (TypeError, ValueError):
        is_usable = False
    else:
        # Minari would take the parent of any folder called data for a data set.
        is_usable = str(PurePosixPath(name)) == name and "data" not in name.split("/")
    if not is_usable:
        raise SettingError(
            f"--name {brief(name)}: use letters, digits, - and _, end with a version, and call no "
            "part of it data. What comes before the last / needs two or more characters. "
            "An example is ninja/maze/planner-v0."
        )
    path = Path(get_dataset_path(name))
    if path.exists():
        raise SettingError(
            f"The data set {name} exists already, in {path}: raise the version in --name, or "
            f"first run `minari delete {name}`."
        )
    for namespace in map(str, PurePosixPath(name).parents[:-1]):
        if Path(get_dataset_path(namespace), "data").exists():  # Minari would not list the new one.
            raise SettingError(f"--name {name} lies in the data set {namespace}: choose another.")
    return path


def write_dataset(
    name: str, demonstrations: Demonstrations, on_episode: Callable[[], None]
) -> Counter[str]:
    """Write a new data set, and return how many of its episodes ended in each way."""
    keywords = {**demonstrations.keywords, "info_mode": "numeric"}  # Minari needs the same keys.
    first = ninja_env_of(gym.make(demonstrations.env_id, **keywords))
    # The recovered env must stay this one, whatever the defaults are.
    keywords |= {name: first.settings[name] for name in first.preset.former_defaults}
    env = gym.make(demonstrations.env_id, **keywords)
    test_env = gym.make(demonstrations.env_id, **{**keywords, "split": "test"})
    assert test_env.spec is not None
    metadata = {
        "dataset_id": name,
        "algorithm_name": demonstrations.player,
        "description": f"Episodes of {demonstrations.env_id}, from {demonstrations.player}.",
        "eval_env_spec": test_env.spec.to_json(),
        "minari_version": minari.__version__,
        "ninja_env_version": __version__,
    }
    outcomes: Counter[str] = Counter()
    interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        raise KeyboardInterrupt

    def buffers() -> Iterator[EpisodeBuffer]:
        for seed, actions, step_limit in demonstrations.episodes:
            steps = list(transitions_of(ninja_env_of(env).limited(step_limit), seed, actions))
            outcomes[_outcome(steps[-1])] += 1
            yield _buffer(seed, steps)
            # h5py runs many finalisers, and Python drops an exception that is raised in one.
            if interrupted:
                raise KeyboardInterrupt
            on_episode()

    # Minari ignores hidden folders, so even a killed process leaves it no broken data set.
    with (
        handle_signals([signal.SIGINT, signal.SIGTERM], interrupt),
        TemporaryDirectory(prefix=".ninja-env-", dir=get_dataset_path()) as hidden,
    ):
        draft = Path(hidden, "draft")
        draft.mkdir()
        spaces = env.observation_space, env.action_space
        storage = MinariStorage.new(draft / "data", *spaces, env.spec, jpeg_encoding=False)
        storage.update_metadata(metadata)
        storage.update_episodes(buffers())
        namespace = parse_dataset_id(name)[0]
        if namespace not in (None, *list_local_namespaces()):
            create_namespace(namespace)
        draft.rename(free_path(name))
    return outcomes


def _outcome(last: Transition) -> str:
    if not last.terminated:
        return "truncated"
    return WON if last.next_info["is_success"] else DIED


def _buffer(seed: int, steps: Sequence[Transition]) -> EpisodeBuffer:
    return EpisodeBuffer(
        seed=seed,
        observations=_columns([steps[0].observation, *(step.next_observation for step in steps)]),
        actions=[step.action for step in steps],
        rewards=[step.reward for step in steps],
        terminations=[step.terminated for step in steps],
        truncations=[step.truncated for step in steps],
        infos=_columns([steps[0].info, *(step.next_info for step in steps)]),
    )


def _columns(values: list[Any]) -> Any:
    """Stack the values of an episode's steps. Minari's own way to do so needs JAX."""
    if isinstance(values[0], dict):
        return {key: _columns([value[key] for value in values]) for key in values[0]}
    return values if isinstance(values[0], str) else np.array(values)
