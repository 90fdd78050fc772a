"""How much win probability an episode gives away, move by move, against the exact optimum."""

from __future__ import annotations

from dataclasses import replace

from ninja_agents.evaluation._episode import Episode, Mistake
from ninja_agents.solver import TooManyStatesError
from ninja_agents.solver._solution import TIE, remembered_solution
from ninja_env import SettingError
from ninja_env.envs import NinjaEnv


def with_regret(rows: list[Episode], env: NinjaEnv) -> list[Episode]:
    """The rows with their regrets, or as they are if a level is too large to solve."""
    try:
        return [_judged(row, env) for row in rows]
    except TooManyStatesError:
        return rows


def _judged(row: Episode, env: NinjaEnv) -> Episode:
    """Over the dice, the mean of this sum is the optimum less the agent's own chance of winning.

    Unlike a count of wins, it gives no credit for luck, so it needs fewer episodes.
    """
    game = env.game
    game.reset(row.seed)
    solution = remembered_solution(game)
    state: int | None = solution.table.start
    mistakes = []
    for step, action in enumerate(row.actions, 1):
        move = Mistake(step, action, tuple(solution.q_values[state].tolist()))
        if move.cost > TIE:
            mistakes.append(move)
        game.step(action)
        state = solution.table._find(game)
        if state is None:
            raise SettingError(
                f"Seed {row.seed} reached a state at step {step} that the solver did not foresee. "
                "Keep your pieces' state in their attributes, or pass --no-regret."
            )
    left_at_the_limit = float(solution.values[state])
    return replace(
        row,
        optimum=solution.win_probability,
        regret=sum(move.cost for move in mistakes) + left_at_the_limit,
        costliest=max(mistakes, key=lambda move: move.cost, default=None),
    )
