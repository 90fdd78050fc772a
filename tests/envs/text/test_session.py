"""The text session and its rewards, and TRL's environment, which needs no TRL."""

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents import TextAgent, TextSession, load
from ninja_agents.adapters.trl import environment_factory
from ninja_agents.evaluation import evaluate
from ninja_agents.solver import solve
from ninja_env import SettingError
from ninja_env.envs import DEFAULT_ID, TINY_ID

# The exit is two steps to the right, and two steps to the left are deadly. Nothing is left to luck.
CORRIDOR = {"level": "#######\n#^^@.>#\n#######", "max_episode_steps": 4}
FIGHT = {"level": "######\n#@.g>#\n#....#\n######", "max_episode_steps": 6}


def started(reward="regret", env_id=TINY_ID, seed=0, **settings):
    session = TextSession(gym.make(env_id, obs_mode="text", **settings), reward=reward)
    session.reset(seed)
    return session


@pytest.mark.parametrize(
    ("replies", "rewards", "rest"),
    [
        ("right right", [0, 0], 0),
        ("up up right right", [0, 0, 0, 0], 0),
        ("up up up right", [0, 0, -1, 0], 0),
        ("left left", [0, -1], 0),
        ("right ?", [0, -1], 0),
        ("right", [0], -1),
        ("", [], -1),
    ],
)
def test_every_way_not_to_win_costs_the_same(replies, rewards, rest):
    session = started(**CORRIDOR)
    assert [session.step(reply) for reply in replies.split()] == rewards
    assert session.done == (not rest)
    assert session.finish() == sum(rewards) + rest == session.won - 1
    with pytest.raises(gym.error.ResetNeeded):
        session.step("up")


@pytest.mark.parametrize("plan", ["right", "right right ?", "down right right right up", "up"])
def test_whatever_the_policy_its_mean_reward_is_its_win_rate_less_the_optimum(plan):
    session, gaps = started(**FIGHT), []
    optimum = solve(session._env).win_probability
    for seed in range(60):
        session.reset(seed)
        for reply in (plan.split() * 6)[:6]:
            if not session.done:
                session.step(reply)
        gaps.append(session.finish() - (session.won - optimum))
    assert optimum > 0
    assert abs(np.mean(gaps)) <= 3 * np.std(gaps) / len(gaps) ** 0.5 + 1e-9


def test_the_optimum_has_no_regret_even_when_it_loses():
    session = started(level="#####\n#@g>#\n#####", max_episode_steps=6)
    env, outcomes = session._env, set()
    optimal = load("optimal", env)
    for seed in range(12):
        session.reset(seed)
        while not session.done:
            action, _ = optimal.predict(env.unwrapped.observe())
            assert session.step(env.unwrapped.layout.actions[action]) == pytest.approx(0)
        outcomes.add(session.won)
    assert outcomes == {True, False}


def test_a_session_plays_as_an_evaluation_does():
    def complete(prompt):
        return "?" if len(prompt) % 2 else "right"

    settings = {"max_episode_steps": 8, "rewards": {"timeout": -0.5}}
    (row,) = evaluate(TextAgent(complete), seeds=[3], settings=settings).rows
    session, prompts = started("game", DEFAULT_ID, 3, split="test", **settings), []
    while not session.done:
        prompts.append(session.prompt())
        session.step(complete(prompts[-1]))
    assert 0 < row.invalid_replies < row.steps
    assert [{"prompt": x, **y} for x, y in zip(prompts, session.transcript, strict=True)] == [
        *row.transcript
    ]
    assert session.finish() == row.total_reward


@pytest.mark.parametrize("method", ["prompt", "messages", "finish"])
def test_nothing_is_said_before_the_first_reset(method):
    with pytest.raises(gym.error.ResetNeeded):
        getattr(TextSession(gym.make(TINY_ID, obs_mode="text")), method)()


def test_stopping_early_saves_none_of_the_games_costs():
    session = started(
        "game", DEFAULT_ID, enemies=0, traps=0, max_episode_steps=5, rewards={"step": -1}
    )
    assert session.finish() <= -4.5


def test_an_evaluation_tells_the_regret_of_invalid_replies_from_that_of_moves(capsys):
    agents = {way: TextAgent(lambda _, way=way: way) for way in ("up", "?")}
    results = evaluate(agents, TINY_ID, seeds=range(8), settings=CORRIDOR)
    stubborn, mute = results.summary.agents
    assert (stubborn.regret, stubborn.invalid_regret, stubborn.invalid_replies) == (1, 0, 0)
    assert mute.regret == mute.invalid_regret == 1 - mute.win_rate > 0
    assert mute.replies == mute.invalid_replies
    assert {row.costliest for row in results.rows_by_agent["?"]} == {None}
    results.show()
    printed = " ".join(capsys.readouterr().out.split())
    assert "up 100.0" in printed
    assert f"{mute.replies} of the {mute.replies} replies of ? were invalid" in printed


def test_trls_environment_plays_the_split_and_the_seed_of_its_row():
    rollout = environment_factory(DEFAULT_ID)()
    for split, row in [("train", {}), ("validation", {"split": "validation"})]:
        observation, _ = gym.make(DEFAULT_ID, obs_mode="text", split=split).reset(seed=5)
        prompt = rollout.reset(seed=5, prompt=[], **row)
        assert observation in prompt
        assert '"Action:"' not in prompt


def test_trls_environment_pays_once_whatever_is_called_after_the_end():
    rollout = environment_factory(settings=CORRIDOR, reward="regret")()
    for calls, reward in [(["right"] * 3, 0), (["right"], -1), ([["right"], "right"], -1)]:
        rollout.reset(seed=0)
        for action in calls:
            rollout.play(action)
        assert rollout.get_reward() == rollout.get_reward() == reward


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: started("wins"), "reward='wins'"),
        (lambda: started("game", max_episode_steps=-1), "max_episode_steps"),
        (lambda: environment_factory(reward="wins"), "reward='wins'"),
        (lambda: environment_factory("Ninja/Depths-v0", reward="regret"), "cannot be solved"),
        (lambda: environment_factory(settings={"split": "test"}), "argument of its own"),
        (lambda: environment_factory()().reset(), "column 'seed'"),
        (lambda: environment_factory()().reset(0, "eval"), "split='eval'"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(SettingError, match=message):
        mistake()
