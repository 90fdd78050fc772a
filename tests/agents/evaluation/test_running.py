"""What decides an episode's row, and what must not."""

import random

import gymnasium as gym
import numpy as np
import pytest

from ninja_agents.evaluation import evaluate
from ninja_agents.spec import agent_words
from ninja_env import SettingError, register_game
from ninja_env.engine import RIGHT, FloorTile
from ninja_env.envs.presets import PRESETS
from tasks.trials import variant

SHORT = {"max_episode_steps": 30}
PEACEFUL = {"enemies": 0, "traps": 0}


def test_a_row_depends_on_neither_workers_nor_order_nor_other_agents(clumsy):
    agents = ["random", clumsy("clumsy"), lambda obs: random.randrange(4)]
    seeds = list(range(21))
    together = evaluate(agents, seeds=seeds, settings=SHORT)
    assert evaluate(agents, seeds=seeds, settings=SHORT, workers=2).rows == together.rows
    assert evaluate(agents[::-1], seeds=seeds[::-1], settings=SHORT).rows == together.rows[::-1]
    for agent, rows in zip(agents, together.rows_by_agent.values(), strict=True):
        assert evaluate(agent, seeds=[13], settings=SHORT).rows == (rows[13],)


def test_runs_that_came_out_the_same_are_pointed_out():
    def learner(env):
        moves = np.random.default_rng().integers(4, size=2)
        return lambda obs: np.random.choice(moves)

    agents = {"same": [learner] * 3, "apart": [lambda obs: 0, lambda obs: 1], "alone": learner}
    summary = evaluate(agents, seeds=range(3), settings=SHORT).summary
    warned = {x.name: x.warning.count("moves of same 1.") for x in summary.agents if x.warning}
    assert warned == {"same 2": 1, "same 3": 1}


def test_an_env_in_place_of_an_id_is_explained():
    with pytest.raises(SettingError, match="An env was given in place of an id"):
        evaluate("random", gym.make("Ninja/Tiny-v0"))


def test_action_sampling_differs_between_episodes():
    rows = evaluate("random", seeds=range(5), settings=SHORT | PEACEFUL).rows
    assert len({tuple(row.actions) for row in rows}) == 5


@pytest.mark.parametrize("split", ["train", "test"])
def test_a_row_is_the_episode_that_the_env_gives_for_its_seed(clumsy, split):
    env = gym.make("Ninja/Maze-v0", split=split, size=11)
    for row in evaluate(clumsy("clumsy"), seeds=range(6), split=split, settings={"size": 11}).rows:
        env.reset(seed=row.seed)
        _, rewards, terminated, truncated, infos = zip(*map(env.step, row.actions), strict=True)
        assert terminated[-1] or truncated[-1]
        assert row.outcome == infos[-1].get("outcome", "timeout")
        assert (row.steps, row.total_reward) == (len(rewards), pytest.approx(sum(rewards)))


@pytest.mark.parametrize("env_id", PRESETS)
def test_every_id_can_be_evaluated_with_each_of_its_agents(env_id):
    words = agent_words(env_id)
    summary = evaluate(words, env_id, seeds=[0, 1], settings=SHORT).summary
    assert summary.env_id == env_id
    assert [(agent.name, sum(agent.outcomes.values())) for agent in summary.agents] == [
        (word, 2) for word in words
    ]


@pytest.mark.parametrize(("greedy", "recorded"), [(False, "sampled"), (True, "greedy")])
def test_recurrent_state_and_the_sampling_flag_are_passed(greedy, recorded):
    calls = []

    class Recurrent:
        def predict(self, obs, state, episode_start, deterministic):
            calls.append((state, episode_start.tolist(), deterministic))
            return 0, (state or 0) + 1

    evaluation = evaluate(Recurrent, seeds=[0, 1], greedy=greedy, settings={"max_episode_steps": 3})
    assert calls == [(None, [True], greedy), (1, [False], greedy), (2, [False], greedy)] * 2
    assert evaluation.summary.sampling == recorded


def test_a_trained_agent_keeps_its_observation_and_the_others_follow_the_settings(clumsy):
    conditions = evaluate("random", seeds=[0], settings={"view": 7, **SHORT}).conditions
    for source, width in [(clumsy("trained", observation={"view": 5}), 5), (clumsy("other"), 7)]:
        assert conditions.make_env(source).observation_space["grid"].shape[1:] == (width, width)


def test_the_path_length_is_what_an_unhindered_beeline_walks():
    rows = evaluate("beeline", seeds=range(5), settings=PEACEFUL).rows
    assert [(row.outcome, row.cause, row.steps) for row in rows] == [
        ("won", "", row.path_length) for row in rows
    ]


def test_a_death_is_blamed_on_its_killer():
    def causes(**settings):
        rows = evaluate("random", seeds=range(10), settings=settings).rows
        return {row.cause for row in rows if row.outcome == "died"}

    assert causes(enemies=0, traps=15) == {"trapped"}
    assert {cause.rpartition(" ")[0] for cause in causes(enemies=8, traps=0)} == {"killed by"}


def test_a_death_by_lowered_health_has_no_killer():
    class Lava(FloorTile):
        name, sign = "lava", "~"

        def on_enter(self, creature):
            creature.health = 0

    register_game("Mine/Lava-v0", variant(pieces=(Lava,)), level="@~\n", max_episode_steps=9)
    (row,) = evaluate(lambda obs: RIGHT, env_id="Mine/Lava-v0", seeds=[0]).rows
    assert (row.outcome, row.cause) == ("died", "died")


def test_a_timeout_is_looping_only_if_nothing_new_was_reached():
    def cause(agent, limit):
        settings = {**PEACEFUL, "max_episode_steps": limit}
        (row,) = evaluate(agent, seeds=[0], settings=settings).rows
        return row.outcome, row.cause, row.steps

    assert cause(lambda obs: 0, 40) == ("timeout", "looping", 40)
    assert cause("beeline", 4) == ("timeout", "timed out", 4)


def test_the_summary_pairs_agents_seed_by_seed(clumsy):
    evaluation = evaluate([clumsy("worse", 0.7), "beeline"], seeds=range(20))
    won = {
        name: {row.seed for row in rows if row.won}
        for name, rows in evaluation.rows_by_agent.items()
    }
    (pair,) = evaluation.summary.comparisons
    assert (pair.first, pair.second) == ("beeline", "worse")
    assert pair.only_first == len(won["beeline"] - won["worse"])
    assert pair.only_second == len(won["worse"] - won["beeline"])
    assert pair.win_rate_difference == pytest.approx(
        evaluation.win_rate("beeline") - evaluation.win_rate("worse")
    )
    assert [agent.privileged for agent in evaluation.summary.agents] == [False, True]


def test_runs_of_one_method_get_an_interquartile_mean(clumsy, capsys):
    runs = [clumsy(f"run{n}", n / 4, method="ppo") for n in range(4)]
    evaluation = evaluate([*runs, clumsy("lone", method="other"), "random"], seeds=range(8))
    rates = sorted(evaluation.win_rate(run.name) for run in runs)
    (method,) = evaluation.summary.methods
    assert method.runs == ["run0", "run1", "run2", "run3"]
    assert method.win_rate_iqm == pytest.approx((rates[1] + rates[2]) / 2)
    assert method.ci_over_runs[0] <= method.win_rate_iqm <= method.ci_over_runs[1]

    evaluation.show()
    _, pairs, methods, _, _ = capsys.readouterr().out.split("\n\n")
    assert pairs.count(" to ") == 5  # of 15 pairs, only neighbours in the ranking
    assert "4 of run*" in methods


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"agents": []}, "no agent to evaluate"),
        ({"agents": [3]}, "3 is no agent"),
        ({"agents": lambda obs: 9, "seeds": [4]}, "'<lambda>', seed 4, step 1"),
        ({"agents": lambda obs: None}, "seed 0, step 1.*None"),
        ({"agents": "random", "settings": {"split": "train"}}, "leave it out"),
        ({"agents": "random", "split": "exam"}, "exam"),
    ],
)
def test_mistakes_are_explained(arguments, message):
    with pytest.raises(SettingError, match=message):
        evaluate(**arguments)


def test_an_agent_is_never_spared_what_the_settings_hide():
    with pytest.raises(SettingError, match=r"hide=\[\] instead of \['visited'\]"):
        evaluate("pretrained", seeds=range(3), settings={"hide": ["visited"]})
