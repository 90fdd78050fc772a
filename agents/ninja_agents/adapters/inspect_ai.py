"""A task for Inspect AI, which brings the providers, the retries and the logs."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from ninja_agents.evaluation import checked_seeds
from ninja_agents.extras import require_extra
from ninja_agents.text import GAME, TextSession, session_maker
from ninja_env.envs import TINY_ID

require_extra("inspect")

from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageAssistant, ChatMessageSystem, ChatMessageUser, get_model
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver

_ROLES = {"system": ChatMessageSystem, "user": ChatMessageUser, "assistant": ChatMessageAssistant}
_CUT_OFF = ("max_tokens", "model_length", "content_filter")
_SCORES = ("won", "reward", "replies", "invalid_replies")


@task  # type: ignore[untyped-decorator]
def ninja(
    env_id: str = TINY_ID,
    *,
    seeds: Iterable[int] | str = "0:100",
    split: str = "test",
    settings: Mapping[str, Any] | None = None,
    reward: str = GAME,
    history: int = 4,
) -> Task:
    """Return the task, with a sample for each seed. The arguments are those of ``evaluate``.

    Args:
        reward: ``"game"`` or ``"regret"``, as for a `TextSession`.
        history: How many earlier steps the model is sent.
    """
    make_session = session_maker(env_id, settings, reward, history)
    make_session(split)
    samples = [
        Sample(f"{env_id}, {split} seed {seed}", id=f"{split}-{seed}", metadata={"seed": seed})
        for seed in checked_seeds(seeds)
    ]

    @solver  # type: ignore[untyped-decorator]
    def play() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            await _play(make_session(split), state)
            return state

        return solve

    return Task(samples, solver=play(), scorer=episode())


async def _play(session: TextSession, state: TaskState) -> None:
    session.reset(state.metadata["seed"])
    try:
        while not session.done:
            chat = [_ROLES[each["role"]](content=each["content"]) for each in session.messages()]
            state.output = output = await get_model().generate(chat)
            state.messages = [*chat, *(choice.message for choice in output.choices[:1])]
            is_whole = output.choices and output.stop_reason not in _CUT_OFF
            session.step(output.completion if is_whole else None)
    finally:  # Inspect scores a sample that has reached a limit, such as that of its tokens.
        won, valid = int(session.won), [each["valid"] for each in session.transcript]
        figures = won, session.finish(), len(valid), valid.count(False)
        state.metadata["scores"] = dict(zip(_SCORES, figures, strict=True))


@scorer(metrics={name: [mean(), stderr()] for name in _SCORES})  # type: ignore[untyped-decorator]
def episode() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        return Score(value=state.metadata["scores"])

    return score
