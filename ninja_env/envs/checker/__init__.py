"""`check_game`: the contract tests that every id must pass, for users to run on their own."""

from __future__ import annotations

from typing import Any

from ninja_env.engine import SettingError
from ninja_env.envs.checker.names import check_names
from ninja_env.envs.checker.playing import PlayChecker
from ninja_env.envs.checker.writes import check_writes
from ninja_env.envs.presets import find_preset

# What some mistakes cause deep inside the engine, and how to mend them
_HINTS = {
    "attribute 'in_play'": "The __init__ of a piece must call super().__init__() first.",
    "attribute 'dungeon'": (
        "A piece has no dungeon until it is on the map. In begin(), call super().begin(seed) "
        "before you use the game's."
    ),
    ".reset() takes": "The name reset is the engine's: set up an episode in begin(seed).",
}


def check_game(env_id: str, **keywords: Any) -> None:
    """Play an id at random, and raise `SettingError` to explain the first mistake that it finds.

    docs/tasks.md lists what it checks. An exception in the game's own code keeps its traceback.

    Args:
        env_id: A registered id, or ``module:Id``.
        keywords: Keywords of ``gym.make`` to check it with.
    """
    try:
        preset = find_preset(env_id)
        check_names(preset)
        check_writes(preset)
        checker = PlayChecker(preset.id, keywords)
        checker.check_global_randomness()
        checker.check_spaces()
        checker.check_repeatability()
        checker.check_copies()
        checker.check_vector_env()
        checker.check_splits()
        checker.check_pictures()
        checker.check_actions()
        checker.check_walking()
    except (AttributeError, TypeError) as error:
        for symptom, hint in _HINTS.items():
            if symptom in str(error):
                raise SettingError(f"{env_id}: {error}. {hint}") from error
        raise
