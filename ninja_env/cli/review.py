"""What ``ninja-env play`` says about a finished game. None of it needs torch."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import partial

from ninja_env.app import Clip, Remark
from ninja_env.cli.watch import controller_of
from ninja_env.engine import SettingError
from ninja_env.envs import STEP_LIMIT, find_preset, ninja_env_of
from ninja_env.replays import Setup, headline, make_env
from ninja_env.replays.films import replay_controller
from ninja_env.ui import KeyHint, PolicyReadout

_LEAST_COST = 0.001
_MOST_UNUSUAL_STATES = 4000  # The window waits, and the solver's own limit can take five seconds.


def review(setup: Setup, seed: int, actions: Sequence[int]) -> list[Remark]:
    """Compare a game with the shipped agent's and with perfect play, as far as that is quick."""
    game = find_preset(setup.env_id).game
    remarks = []
    if not game.long_game:
        with suppress(SettingError):  # No agent is shipped, or none that fits these settings.
            remarks.append(_rival(setup, seed))
    if game.measures_regret:
        with suppress(SettingError):  # A user's game or level may be beyond the solver.
            remarks.append(_costliest_move(setup, seed, actions))
    return remarks


def _rival(setup: Setup, seed: int) -> Remark:
    """Play the episode that ``ninja-env watch pretrained`` would show."""
    from ninja_agents.spec import locate_agent
    from ninja_agents.trained import PRETRAINED, pretrained_path

    env_id = setup.env_id
    spec = locate_agent(pretrained_path(env_id), env_id).opened(env_id)
    keywords = {**spec.observation, **setup.keywords, STEP_LIMIT: None}
    controller = partial(controller_of, PRETRAINED, spec, True)
    with closing(make_env(env_id, keywords)) as env:
        decide, (observation, _) = controller(env).decide, env.reset(seed=seed)
        ended = stopped = False
        while not (ended or stopped) and (decision := decide(observation)):
            observation, _, ended, stopped, _ = env.step(decision.action)
    return Remark(
        f"The trained agent {headline(ninja_env_of(env).game)}.",
        KeyHint("W", "watch the agent"),
        Clip(env_id, keywords, seed, controller),
    )


def _costliest_move(setup: Setup, seed: int, actions: Sequence[int]) -> Remark:
    from ninja_agents.solver import MAX_STATES, RegretMeter, SolutionMemory

    env = ninja_env_of(setup.make_env())
    env.reset(seed=seed)
    memory = SolutionMemory(MAX_STATES if setup.is_usual else _MOST_UNUSUAL_STATES)
    meter, names = RegretMeter(env.game, env.step_limit, memory), env.layout.actions
    readouts, costs = [], []
    for action in actions:
        chances = meter.q_values()
        readouts.append(PolicyReadout(names, chances, action, max(chances)))
        costs.append(max(chances) - chances[action])
        env.game.step(action)
    if max(costs) < _LEAST_COST:
        return Remark("You made no costly move.")
    step = costs.index(max(costs))
    action, chances = actions[step], readouts[step].probabilities
    text = (
        f'Your costliest move: "{names[action]}" at step {step + 1}. It cut your chance '
        f"to win from {max(chances):.1%} to {chances[action]:.1%}."
    )
    clip = Clip(
        setup.env_id,
        setup.keywords,
        seed,
        lambda _env: replay_controller("Chance to win", actions, readouts),
        moment=(step, f'{text} The best move was "{names[chances.index(max(chances))]}".'),
    )
    return Remark(text, KeyHint("C", "see that move"), clip)
