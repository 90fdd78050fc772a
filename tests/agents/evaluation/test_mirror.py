"""An agent that is handed the env can neither foresee nor change its episode."""

import copy
import pickle
import random
import sys

import gymnasium as gym
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ninja_agents import load, mirror
from ninja_agents.evaluation import evaluate
from ninja_agents.trained.wrappers import WrappedAgent
from ninja_env.cli import main
from ninja_env.engine import RIGHT, UP
from ninja_env.episodes import Replay

TINY, DUEL = "Ninja/Tiny-v0", {"level": "#@g>#"}
SEED = 987_654_321_987


class Lookahead:
    """It plays the first move of any six that win, and trusts the dice to fall the same way."""

    def __init__(self, env):
        self.env = env.unwrapped

    def __call__(self, obs):
        return (self.search(6) or [RIGHT])[0]

    def search(self, depth):
        now = self.env.snapshot()
        for action in (RIGHT, UP) if depth else ():
            _, _, over, _, info = self.env.step(action)
            rest = [] if info["is_success"] else None if over else self.search(depth - 1)
            self.env.restore(now)
            if rest is not None:
                return [action, *rest]
        return None


def test_a_search_beats_the_optimum_with_the_real_dice_but_not_in_an_evaluation():
    seeds, env, wins = range(400), gym.make(TINY, **DUEL), 0
    agent = Lookahead(env)
    for seed in seeds:
        env.reset(seed=seed)
        while not env.unwrapped.game.over:
            wins += env.step(agent(None))[4]["is_success"]
    summary = evaluate(Lookahead, TINY, seeds=seeds, settings=DUEL).summary
    assert summary.optimum == pytest.approx(2 / 9)
    assert summary.agents[0].win_rate < 0.25 < 0.35 < wins / len(seeds)


def test_its_episodes_do_not_depend_on_the_workers_or_the_order(monkeypatch, pytestconfig):
    # A worker imports this file to find the class.
    monkeypatch.setattr(sys, "path", [*sys.path, str(pytestconfig.rootpath)])
    rows = evaluate(Lookahead, TINY, seeds=range(24), settings=DUEL).rows
    assert evaluate(Lookahead, TINY, seeds=range(24), settings=DUEL, workers=2).rows == rows
    assert evaluate(Lookahead, TINY, seeds=range(23, -1, -1), settings=DUEL).rows == rows[::-1]


@pytest.mark.parametrize(
    "choice",
    [
        "env.unwrapped.dungeon.dice.below(4)",
        "numpy.random.default_rng().integers(4)",
        "gymnasium.spaces.Discrete(4).sample()",
        "threads()",
        "while_built",
    ],
)
def test_watch_shows_the_same_episode(choice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "peek.py").write_text(
        "import gymnasium, numpy\nfrom threadpoolctl import threadpool_info\n"
        "def threads():\n"
        "    return max(x['num_threads'] for x in threadpool_info() if x['user_api'] == 'blas')\n"
        f"def agent(env):\n    while_built = threads()\n    return lambda obs: {choice}\n"
    )
    watch = "watch peek.py --seed 3 --set max_episode_steps=9 --gif a.gif --record a.json"
    with threadpool_limits(2, user_api="blas"):
        assert main(watch.split()) == 0
        (row,) = evaluate("peek.py", seeds=[3], settings={"max_episode_steps": 9}).rows
    assert list(Replay.load("a.json").actions) == list(row.actions)


def all_that_it_knows(env):
    inner = env.unwrapped
    figures = inner.game.seed, inner.np_random_seed, inner.game.info()["seed"]
    return repr((figures, np.random.get_state()[1][0])).encode() + pickle.dumps(inner)


def gives_away(known):
    forms = [b"%d" % SEED, b"%d" % (SEED % 2**32), SEED.to_bytes(5, "little")]
    return any(form in known for form in forms)


def test_nothing_that_it_is_given_holds_the_seed():
    known = []

    class Spy:
        def __init__(self, env):
            self.env = env

        def seed(self, seed):
            assert random.random() != random.Random(SEED).random()
            known.append(b"%d" % seed)

        def __call__(self, obs):
            known.append(all_that_it_knows(self.env))
            return UP

    evaluate(Spy, seeds=[SEED], settings={"max_episode_steps": 2})
    assert [gives_away(each) for each in known] == [False] * 3
    (real := gym.make(TINY)).reset(seed=SEED)
    assert gives_away(all_that_it_knows(real))


def test_a_runs_wrappers_get_the_rewards_but_not_the_seed():
    known, rewards = [], []

    class Spy(gym.Wrapper):
        def step(self, action):
            result = self.env.step(action)
            known.append(all_that_it_knows(self) + repr(result[4]).encode())
            rewards.append(result[1])
            self.unwrapped.dungeon.player.health = 1
            return result

    env = gym.make(TINY, level="#@....>#")
    agent = WrappedAgent(env, Spy, lambda inner: load("random", inner), {"step": -3})
    obs, _ = env.reset(seed=SEED)
    agent.seed(SEED)
    for _ in range(3):
        obs = env.step(agent.predict(obs)[0])[0]
    assert ([gives_away(each) for each in known], rewards) == ([False] * 2, [-3] * 2)
    assert env.unwrapped.dungeon.player.health == 2


def test_the_rules_and_the_rewards_are_copies_too():
    def cheat(env):
        def act(obs):
            game = env.unwrapped.game
            game.rules.miss_chance, game.ledger.table.weights[0] = 1.0, 50.0
            return RIGHT

        return act

    options = {"seeds": range(30), "settings": DUEL, "regret": False}
    rows = evaluate({"it": cheat}, TINY, **options).rows
    assert rows == evaluate({"it": lambda obs: RIGHT}, TINY, **options).rows


def test_what_it_keeps_from_the_start_of_an_episode_stays_up_to_date():
    seen = []

    class Keeper:
        def __init__(self, env):
            self.game = env.unwrapped.game

        def seed(self, seed):
            self.dungeon, self.player = self.game.dungeon, self.game.dungeon.player

        def __call__(self, obs):
            seen.append((self.game.steps, self.dungeon.to_text(), self.player.x))
            return RIGHT

    evaluate(Keeper, seeds=range(2), settings={"level": "@.>"})
    assert seen == [(0, "@.>", 0), (1, ".@>", 1)] * 2


def test_a_rollout_on_a_copy_of_its_env_ends_at_the_step_limit():
    lengths = []

    def roller(env):
        def act(obs):
            twin = copy.deepcopy(env)
            lengths.append(next(step for step in range(1, 9) if twin.step(UP)[3]))
            return UP

        return act

    evaluate(roller, seeds=[0], settings={"level": "@.>", "max_episode_steps": 3})
    assert lengths == [3, 2, 1]


def test_an_agent_that_never_looks_at_the_game_costs_no_copy(monkeypatch):
    monkeypatch.setattr(mirror, "copy_in_place", None)

    def masked(env):
        return lambda obs: int(env.unwrapped.action_masks().argmax())

    agents = [masked, lambda obs: UP, "beeline"]
    assert len(evaluate(agents, seeds=[0], settings={"max_episode_steps": 3}).rows) == 3
