"""Minari data sets, from an agent's play or from replays. docs/offline.md is the manual."""

from __future__ import annotations

import re
import signal
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import gymnasium as gym
import minari
import numpy as np
from minari.data_collector import EpisodeBuffer
from minari.dataset.minari_dataset import parse_dataset_id
from minari.dataset.minari_storage import MinariStorage
from minari.namespace import create_namespace, list_local_namespaces
from minari.storage import get_dataset_path

from ninja_agents.environments import portable_settings
from ninja_agents.evaluation import evaluate
from ninja_agents.spec import agent_words, find_agent
from ninja_agents.trained import LAST_WEIGHTS
from ninja_env import __version__
from ninja_env.engine import DIED, WON, SettingError, brief
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, find_preset, ninja_env_of, overlaid
from ninja_env.replays import (
    PRESENTATION_KEYWORDS,
    Replay,
    ReplayMismatchError,
    Setup,
    transitions_of,
)
from ninja_env.signals import handle_signals

_EPISODES_AT_A_TIME = 200
_PLAYERS_NAMED = 5


class Demonstration(NamedTuple):
    """What decides an episode. ``step_limit`` is the value of ``max_episode_steps``."""

    seed: int
    actions: Sequence[int]
    step_limit: int | None


@dataclass(frozen=True)
class Demonstrations:
    """Episodes of one env.

    Attributes:
        keywords: The env's keywords, none of which names a file.
        player: Who played, in words.
        episodes: They are played or read on demand, so that few are in memory at a time.
        left_out: How many replays were left out, for each reason.
    """

    env_id: str
    keywords: Mapping[str, Any]
    player: str
    count: int
    episodes: Iterable[Demonstration]
    left_out: Mapping[str, int]


def played_by(
    name: str, env_id: str | None, asked: Mapping[str, Any], seeds: range, greedy: bool, trust: bool
) -> Demonstrations:
    """The episodes that an agent plays in `evaluate`, by default on the train split."""
    source, env_id, asked = find_agent(name, env_id, {"split": "train", **asked}, trust)
    keywords = portable_settings(env_id, asked)
    # A trained agent sees what it was trained on, whichever observation the data set stores.
    not_passed = ("split", *(PRESENTATION_KEYWORDS if source.observation else ()))
    settings = {key: value for key, value in keywords.items() if key not in not_passed}
    options = {"split": keywords["split"], "greedy": greedy, "regret": False}

    def play() -> Iterator[Demonstration]:
        for start in range(0, len(seeds), _EPISODES_AT_A_TIME):
            some = seeds[start : start + _EPISODES_AT_A_TIME]
            for row in evaluate(source, env_id, seeds=some, settings=settings, **options).rows:
                yield Demonstration(row.seed, row.actions, keywords.get(STEP_LIMIT))

    player = f"{name} (greedy)" if greedy else name
    return Demonstrations(env_id, keywords, player, len(seeds), play(), {})


def names_replays(source: str, env_id: str) -> bool:
    """Whether a name stands for a replay or a folder of them, and not for an agent."""
    path = Path(source)
    if not source or source in agent_words(env_id):
        return False
    return not (path / LAST_WEIGHTS).exists() if path.is_dir() else path.suffix.lower() == ".json"


def recorded_in(
    sources: Sequence[str], env_id: str | None, asked: Mapping[str, Any], most: int | None
) -> Demonstrations:
    """The replays in some files and folders that have the id and the keywords that are asked.

    They must agree in all else but the step limit, since a data set has one env.
    """
    paths = [path for source in sources for path in _files_in(Path(source))]
    preset = find_preset(env_id or _load(paths[0]).setup.env_id)
    asked = portable_settings(preset.id, asked)
    chosen: list[Path] = []
    left_out: Counter[str] = Counter()
    shared: Setup | None = None
    limits = set()
    for path in paths:
        replay = _load(path)
        setup = _with_asked(replay.setup, asked)
        is_other_id = setup.env_id != preset.id
        if is_other_id and env_id is None:
            raise SettingError(
                f"{paths[0]} is of {preset.id}, but {path} is of {setup.env_id}. "
                "A data set has one env: choose it with --env."
            )
        if is_other_id or _differences(setup.of_episode(replay.seed), replay.setup):
            left_out["of another id, split or setting"] += 1
        elif not replay.actions:
            left_out["without a step"] += 1
        else:
            shared = shared or setup
            chosen.append(path)
            _require_alike(chosen[0], shared, path, setup)
            limits.add(replay.setup.settings.get(STEP_LIMIT))
        if len(chosen) == most:
            break
    if shared is None:
        reasons = ", and ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        raise SettingError(
            f"No replay is left, after {reasons}. `ninja-env replay FILE --verify` prints a "
            "file's settings: ask for those, or record more games."
        )
    # A person may play past the step limit, but an agent in the recovered env must stop.
    limit = max(limits - {NO_LIMIT, None}, default=None)  # type: ignore[type-var]
    keywords = {**asked, **shared.keywords, STEP_LIMIT: asked.get(STEP_LIMIT, limit)}
    episodes = map(_verified, chosen)
    return Demonstrations(preset.id, keywords, _players(chosen), len(chosen), episodes, left_out)


def _files_in(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    # An evaluation keeps its replays in a folder of their own.
    folder = source / "replays" if (source / "summary.json").exists() else source
    paths = [path for path in folder.glob("[!.]*") if path.suffix.lower() == ".json"]
    if not paths:
        raise SettingError(
            f"{source} has neither replays nor a run's {LAST_WEIGHTS}: give a folder of .json "
            "files from `play --record` or `evaluate --replays`, or one that `train` wrote."
        )
    return sorted(paths, key=lambda path: (len(path.name), path.name))  # run-2 before run-10


def _load(path: Path) -> Replay:
    # These are a user's own games, and all of them are about to be played anyway.
    return Replay.load(path, allow_long=True)


def _verified(path: Path) -> Demonstration:
    replay = _load(path)
    try:
        replay.verify()
    except ReplayMismatchError as error:
        raise SettingError(f"{path} does not verify: leave it out.\n{error}") from None
    return Demonstration(replay.seed, replay.actions, replay.setup.settings.get(STEP_LIMIT))


def _with_asked(setup: Setup, asked: Mapping[str, Any]) -> Setup:
    rules = {name: value for name, value in asked.items() if name not in PRESENTATION_KEYWORDS}
    settings = overlaid(setup.keywords, rules)
    if rules.get("level_set"):  # A replay holds only the level that its seed picks.
        settings["level"] = None
    return Setup(setup.env_id, settings.pop("split"), settings)


def _differences(first: Setup, second: Setup) -> dict[str, tuple[Any, Any]]:
    """Both values of each keyword that differs. A replay leaves out some switches while off."""
    names = sorted({*first.keywords, *second.keywords} - {STEP_LIMIT})
    pairs = {n: (first.keywords.get(n, False), second.keywords.get(n, False)) for n in names}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}


def _require_alike(first_path: Path, first: Setup, path: Path, setup: Setup) -> None:
    differences = _differences(first, setup)
    if "level" in differences:
        raise SettingError(
            f"{first_path} and {path} are on different maps, and a data set has one env: give "
            "the --level that they were played with, or name the files that you want."
        )
    for name, (one, other) in differences.items():
        option = "--split" if name == "split" else f"--set {name}=VALUE"
        raise SettingError(
            f"{first_path} has {name}={brief(one)}, but {path} has {brief(other)}. "
            f"A data set has one env: choose it with {option}, or name the files that you want."
        )


def _players(paths: Sequence[Path]) -> str:
    """A replay does not say who played it, but its name does: 1-planner-seed-7, or anna-12."""
    names = Counter(re.sub(r"(-seed)?-\d+$", "", path.stem) for path in paths)
    listed = [f"{name} ({count:,})" for name, count in names.most_common(_PLAYERS_NAMED)]
    return f"the replays {', '.join(listed)}" + " and others" * (len(names) > len(listed))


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
            buffer = _buffer(ninja_env_of(env).limited(step_limit), seed, actions)
            ending = WON if buffer.infos["is_success"][-1] else DIED
            outcomes[ending if buffer.terminations[-1] else "truncated"] += 1
            yield buffer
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


def _buffer(env: gym.Env[Any, Any], seed: int, actions: Sequence[int]) -> EpisodeBuffer:
    steps = list(transitions_of(env, seed, actions))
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
