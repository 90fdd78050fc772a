"""Stepping env keywords through values as the agent gets better."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ninja_env import SettingError
from ninja_env.engine import brief
from ninja_env.envs import overlaid

MAX_STAGES = 100
STAGE = "stage"
"""The column of the progress table with the curriculum's stage, counted from 1."""


def checked_curriculum(curriculum: Any) -> dict[str, list[Any]]:
    """Check that each keyword has a value for every stage."""
    if isinstance(curriculum, Mapping):
        if isinstance(terms := curriculum.get("rewards"), Mapping):  # TOML reads a dot as a table.
            others = {name: values for name, values in curriculum.items() if name != "rewards"}
            curriculum = {**{f"rewards.{term}": values for term, values in terms.items()}, **others}
        lists = [v for v in curriculum.values() if isinstance(v, Sequence) and type(v) is not str]
        lengths = {len(values) for values in lists}
        even = len(lists) == len(curriculum) and len(lengths) <= 1
        if even and all(1 <= length <= MAX_STAGES for length in lengths):
            return {name: list(values) for name, values in curriculum.items()}
    raise SettingError(
        f"curriculum={brief(curriculum)}: list 1 to {MAX_STAGES} values for a keyword, such as "
        "size = [7, 11, 15], and as many for each further keyword."
    )


def stages_of(curriculum: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    """Return the keywords that each stage sets. Without a curriculum there is one, empty stage."""
    stages = []
    for values in zip(*curriculum.values(), strict=True):
        stage: dict[str, Any] = {}
        for name, value in zip(curriculum, values, strict=True):
            table, dot, term = str(name).partition(".")
            stage = overlaid(stage, {table: {term: value}} if dot else {name: value})
        stages.append(stage)
    return stages or [{}]


def stage_after(rows: Sequence[Mapping[str, Any]], threshold: float, stages: int) -> int:
    """Return the stage that follows these rows of progress, so that a resume finds it too."""
    if not rows:
        return 1
    passed: bool = rows[-1]["validation_win_rate"] >= threshold
    return min(int(rows[-1].get(STAGE, 1)) + passed, stages)
