"""What ``ninja-env play`` says about a finished game. None of it needs torch."""

from __future__ import annotations

import sys
from contextlib import closing, suppress
from typing import Any

import gymnasium as gym

from ninja_env.app import Clip, Remark
from ninja_env.engine import SettingError
from ninja_env.envs import STEP_LIMIT, find_preset, ninja_env_of
from ninja_env.replays import Replay, headline, make_env
from ninja_env.replays.films import AgentController, ReplayController, Timeline
from ninja_env.ui import Journal, KeyHint, PolicyReadout

_LEAST_COST = 0.001


def review(replay: Replay) -> list[Remark]:
    """Compare a game with the shipped agent's and with perfect play, as far as that is quick."""
    game = find_preset(replay.setup.env_id).game
    remarks = []
    if not game.long_game:
        with suppress(SettingError):  # No agent is shipped, or none that fits these settings.
            remarks.append(_rival(replay))
    if game.measures_regret and replay.setup.is_usual:
        with suppress(SettingError):  # A user's game may be beyond the solver.
            remarks.append(_costliest_move(replay))
    return remarks


def _rival(replay: Replay) -> Remark:
    """Play the episode that ``ninja-env watch pretrained`` would show."""
    from ninja_agents.sources import find_agent
    from ninja_agents.trained import PRETRAINED, pretrained_path

    env_id = replay.setup.env_id
    source = find_agent(pretrained_path(env_id), env_id)
    keywords = {**source.observation, **replay.setup.keywords, STEP_LIMIT: None}

    def controller(env: gym.Env[Any, Any]) -> AgentController:
        return AgentController(PRETRAINED, source.build(env), env, deterministic=False)

    with closing(make_env(env_id, keywords)) as env:
        timeline = Timeline(env, replay.seed, controller(env), Journal())
        timeline.seek(sys.maxsize)
    return Remark(
        f"The trained agent {headline(timeline.game)}.",
        KeyHint("W", "watch the agent"),
        Clip(env_id, keywords, replay.seed, controller),
    )


def _costliest_move(replay: Replay) -> Remark:
    from ninja_agents.solver import solve

    env = ninja_env_of(replay.setup.make_env())
    env.reset(seed=replay.seed)
    solution, names = solve(env), env.layout.actions
    readouts, costs = [], []
    for action in replay.actions:
        if (state := solution.table.find_state(env.game)) is None:
            raise SettingError("The game reached a state that the solver did not foresee.")
        chances = tuple(solution.q_values[state].tolist())
        readouts.append(PolicyReadout(names, chances, action, max(chances)))
        costs.append(max(chances) - chances[action])
        env.game.step(action)
    if max(costs) < _LEAST_COST:
        return Remark("You made no costly move.")
    step = costs.index(max(costs))
    action, chances = replay.actions[step], readouts[step].probabilities
    text = (
        f'Your costliest move was "{names[action]}" at step {step + 1}. It cut your chance of '
        f"winning from {max(chances):.1%} to {chances[action]:.1%}."
    )
    clip = Clip(
        replay.setup.env_id,
        replay.setup.keywords,
        replay.seed,
        lambda _env: ReplayController("Chance to win", replay.actions, readouts),
        moment=(step, f'{text} The best move was "{names[chances.index(max(chances))]}".'),
    )
    return Remark(text, KeyHint("C", "see that move"), clip)
