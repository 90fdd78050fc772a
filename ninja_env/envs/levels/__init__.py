"""From the keywords ``level``, ``level_set`` and ``legend`` to checked maps in the game's signs."""

from ninja_env.envs.levels.keywords import (
    changed_rules,
    chosen_keywords,
    has_text_levels,
    starting_level,
    stated_rules,
    with_levels_read,
)
from ninja_env.envs.levels.reading import is_level_text, level_names
