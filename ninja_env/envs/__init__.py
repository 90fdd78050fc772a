"""The Gymnasium layer: the env, the vector env, the observation modes and the ids."""

from ninja_env.engine import Snapshot
from ninja_env.envs.checker import check_game
from ninja_env.envs.controls import WAIT, Binding, bindings_of
from ninja_env.envs.env import (
    SPACES_OF,
    NinjaEnv,
    former_limit_for,
    keywords_of,
    level_in,
    ninja_env_of,
    self_contained,
    step_limit_for,
)
from ninja_env.envs.gym_make import NO_LIMIT, STEP_LIMIT, step_limit_of
from ninja_env.envs.layout import FULL_VIEW, Layout, checked_view, copy_of, masks_of
from ninja_env.envs.levels import has_text_levels, is_level_text, level_names
from ninja_env.envs.observers import CELL_PIXELS, DISCRETE, OBSERVERS, TEXT
from ninja_env.envs.presets import (
    DEFAULT_ID,
    PRESETS,
    SKILL_IDS,
    TABULAR_ID,
    TINY_ID,
    Preset,
    find_preset,
    find_suite,
    overlaid,
    short_names,
)
from ninja_env.envs.registry import register_game, register_presets
from ninja_env.envs.symmetries import action_groups, bearings_in, migrated, parts_of
from ninja_env.envs.vector import NinjaVectorEnv, make_batch

__all__ = ["Layout", "NinjaEnv", "NinjaVectorEnv", "Snapshot"]
