"""`check_game`: the contract tests that every id must pass, for users to run on their own."""

from __future__ import annotations

from typing import Any

from ninja_env.envs.checker.hints import errors_explained
from ninja_env.envs.checker.names import check_names
from ninja_env.envs.checker.playing import PlayChecker
from ninja_env.envs.presets import find_preset


def check_game(env_id: str, **keywords: Any) -> None:
    """Play an id at random, and raise `SettingError` to explain the first mistake that it finds.

    It checks the names that the classes declare, that the actions have an effect, the stats, the
    spaces in every observation mode, the splits, the pictures, that a seed repeats its episode,
    that snapshots and pickles continue alike, and that the vector env equals single ones. An
    exception in the game's own code keeps its traceback.

    Args:
        env_id: A registered id, or ``module:Id``.
        keywords: Keywords of ``gym.make`` to check it with.
    """
    with errors_explained(env_id):
        preset = find_preset(env_id)
        check_names(preset)
        checker = PlayChecker(preset.id, keywords)
        checker.check_bookkeeping()
        checker.check_global_randomness()
        checker.check_spaces()
        checker.check_repeatability()
        checker.check_copies()
        checker.check_vector_env()
        checker.check_splits()
        checker.check_pictures()
        checker.check_stat_ranges()
        checker.check_actions()
