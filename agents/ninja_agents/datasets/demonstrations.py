"""The episodes that go into a data set, and getting them from an agent."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ninja_agents.environments import portable_settings
from ninja_agents.evaluation import evaluate
from ninja_agents.spec import find_agent
from ninja_env.envs import STEP_LIMIT
from ninja_env.replays import PRESENTATION_KEYWORDS

_EPISODES_AT_A_TIME = 200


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

    def play() -> Iterator[Demonstration]:
        for start in range(0, len(seeds), _EPISODES_AT_A_TIME):
            evaluation = evaluate(
                source,
                env_id,
                seeds=seeds[start : start + _EPISODES_AT_A_TIME],
                split=keywords["split"],
                settings=settings,
                greedy=greedy,
                regret=False,
            )
            for row in evaluation.rows:
                yield Demonstration(row.seed, row.actions, keywords.get(STEP_LIMIT))

    player = f"{name} (greedy)" if greedy else name
    return Demonstrations(env_id, keywords, player, len(seeds), play(), {})
