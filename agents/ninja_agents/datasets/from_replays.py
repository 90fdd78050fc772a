"""Finding the episodes of one env among replay files."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ninja_agents.datasets.demonstrations import Demonstration, Demonstrations
from ninja_agents.environments import portable_settings
from ninja_agents.spec import agent_words
from ninja_agents.trained import LAST_WEIGHTS
from ninja_env.engine import SettingError, brief
from ninja_env.envs import NO_LIMIT, STEP_LIMIT, find_preset, overlaid
from ninja_env.replays import PRESENTATION_KEYWORDS, Replay, ReplayMismatchError, Setup

_PLAYERS_NAMED = 5


def names_replays(source: str, env_id: str) -> bool:
    """Whether a name stands for a replay or a folder of them, and not for an agent."""
    path = Path(source)
    if not source or source in agent_words(env_id):
        return False
    return not (path / LAST_WEIGHTS).exists() if path.is_dir() else _is_json(path)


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
            limits.add(_step_limit(replay))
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


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _files_in(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    # An evaluation keeps its replays in a folder of their own.
    folder = source / "replays" if (source / "summary.json").exists() else source
    paths = [path for path in folder.glob("[!.]*") if _is_json(path)]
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
    return Demonstration(replay.seed, replay.actions, _step_limit(replay))


def _step_limit(replay: Replay) -> int | None:
    return replay.setup.settings.get(STEP_LIMIT)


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
