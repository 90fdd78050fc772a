"""Regret: the probability of winning that an episode's moves lose, compared with perfect play."""

from __future__ import annotations

from dataclasses import replace

from ninja_agents.evaluation.episode import Episode, Mistake
from ninja_agents.solver import TIE, SolutionMemory
from ninja_env import SettingError
from ninja_env.envs import NinjaEnv


def with_regret(row: Episode, env: NinjaEnv, memory: SolutionMemory) -> Episode:
    """Replay an episode, and add up the win probability that each of its moves lost.

    In expectation, this sum is the optimal win probability minus the agent's own. Unlike a count of
    wins, it gives no credit for luck, so it needs fewer episodes.
    """
    game = env.game
    game.reset(row.seed)
    solution = memory.solve(game)
    state: int | None = solution.table.start
    mistakes = []
    for step, action in enumerate(row.actions, 1):
        move = Mistake(step, action, tuple(solution.q_values[state].tolist()))
        if move.cost > TIE:
            mistakes.append(move)
        game.step(action)
        state = solution.table.find_state(game)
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
