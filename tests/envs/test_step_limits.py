"""The reward term ``timeout``, and the step limit and ``info`` keys that a game can set."""

import sys

import gymnasium as gym
import numpy as np
import pytest

import ninja_agents
import ninja_env
from installing import CHECKOUT
from ninja_agents.evaluation import evaluate
from ninja_agents.training import TrainConfig
from ninja_agents.training.plan import RunPlan, UserCode
from ninja_agents.trust import Trust
from ninja_env.engine import ExitTile, Game, Keyword
from ninja_env.envs import DEFAULT_ID, PRESETS, NinjaEnv
from ninja_env.games.maze import MazeGame
from ninja_env.replays import Replay
from ninja_env.replays.setups import Setup
from trajectories import assert_same

UP, RIGHT = 0, 3
ONLY_TIMEOUT = {"step": 0, "explore": 0, "timeout": -1}
CORRIDOR = "Mine/Corridor-v0"


class Corridor(Game):
    pieces = (ExitTile,)
    keywords = {"length": Keyword(3, 2, 9)}
    rewards = {"step": 0, "timeout": -1}
    checks_split = True

    def map_size(self, depth):
        return self.rules["length"], 1

    def draw(self, level):
        level.paste("@" + "." * (level.width - 2) + ">")

    def max_steps(self):
        return 2 * self.rules["length"]

    def add_info(self, info):
        info["x"], info["word"] = self.dungeon.player.x, f"seed {self.seed}"
        info["share"], info["place"] = self.steps / 8, np.array([self.steps, 0])


@pytest.fixture(autouse=True)
def _corridor(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, str(CHECKOUT)])  # A worker imports this module.
    ninja_env.register_game(CORRIDOR, Corridor)


def rewards_until_the_end(env, action=UP, most=300):
    env.reset(seed=0)
    rewards = []
    for _ in range(most):
        _, reward, terminated, truncated, _ = env.step(action)
        rewards.append(reward)
        if terminated or truncated:
            break
    return rewards


@pytest.mark.parametrize(("limit", "steps"), [(None, 200), (4, 4), (250, 250)])
def test_timeout_is_paid_at_the_limit_of_gym_make(limit, steps):
    env = gym.make(DEFAULT_ID, level="@.>", rewards=ONLY_TIMEOUT, max_episode_steps=limit)
    assert rewards_until_the_end(env) == [0] * (steps - 1) + [-1]
    assert env.unwrapped.reward_totals["timeout"] == -1


@pytest.mark.parametrize("limit", [-1, np.int64(-1), sys.maxsize, 10**30])
def test_timeout_is_not_paid_without_a_limit(limit):
    env = gym.make(DEFAULT_ID, level="@.>", rewards=ONLY_TIMEOUT, max_episode_steps=limit)
    assert rewards_until_the_end(env) == [0] * 300
    assert rewards_until_the_end(NinjaEnv(level="@.>", rewards=ONLY_TIMEOUT)) == [0] * 300


def test_a_win_on_the_last_step_is_no_timeout():
    env = gym.make(DEFAULT_ID, level="@.>", rewards=ONLY_TIMEOUT, max_episode_steps=2)
    assert rewards_until_the_end(env, RIGHT) == [0, 1]
    assert "timeout" not in env.unwrapped.reward_totals


@pytest.mark.parametrize(
    ("keywords", "steps"),
    [({}, 6), ({"length": 5}, 10), ({"max_episode_steps": 2}, 2), ({"max_episode_steps": 40}, 40)],
)
def test_a_games_own_limit_holds_unless_one_is_stated(keywords, steps):
    expected = [0] * (steps - 1) + [-1]
    assert rewards_until_the_end(gym.make(CORRIDOR, **keywords)) == expected
    assert rewards_until_the_end(Setup.complete(CORRIDOR, keywords).make_env()) == expected
    plan = RunPlan.of(
        TrainConfig(env=CORRIDOR, settings=keywords), UserCode(wrappers=[gym.Wrapper])
    )
    assert rewards_until_the_end(plan.factory.make(keywords, validating=True)) == expected
    assert plan.stages[0].training[0].settings["max_episode_steps"] == steps
    results = evaluate([lambda obs: UP], CORRIDOR, seeds=[0], settings=keywords)
    assert results.summary.max_episode_steps == steps


def test_an_id_can_state_a_limit_in_place_of_the_games():
    ninja_env.register_game(CORRIDOR, Corridor, max_episode_steps=200)
    assert len(rewards_until_the_end(gym.make(CORRIDOR))) == 200
    with pytest.raises(ninja_env.SettingError, match="Pass max_episode_steps= to register_game"):
        ninja_env.register_game(CORRIDOR, type("Short", (Corridor,), {"max_steps": 10}))


def test_a_games_own_limit_follows_configure_and_can_be_switched_off():
    env = gym.make(CORRIDOR)
    env.unwrapped.configure(length=4)
    assert len(rewards_until_the_end(env)) == 8
    assert rewards_until_the_end(gym.make(CORRIDOR, max_episode_steps=-1)) == [0] * 300


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
@pytest.mark.parametrize("workers", [1, 2])
def test_the_vector_env_has_the_same_limits_rewards_and_infos(mode, workers):
    ours = gym.make_vec(CORRIDOR, 3, workers=workers, autoreset_mode=mode)
    theirs = gym.vector.SyncVectorEnv([lambda: gym.make(CORRIDOR)] * 3, autoreset_mode=mode)
    assert_same(ours.reset(seed=0), theirs.reset(seed=0))
    timeouts = 0
    for step in range(30):
        if step == 10:
            ours.configure(length=4)
            theirs.call("configure", length=4)
        result, expected = ours.step([UP, RIGHT, UP]), theirs.step([UP, RIGHT, UP])
        assert_same(result, expected)
        for key in ("x", "word", "share"):
            assert result[4][key].dtype == expected[4][key].dtype
        timeouts += np.count_nonzero(result[1] == -1)
    assert timeouts >= 6
    ours.close()


def test_the_sb3_vector_env_has_each_games_own_keys():
    env = ninja_agents.make_vec_env(CORRIDOR, 2)
    env.seed(5)
    env.reset()
    infos = env.step(np.array([UP, RIGHT]))[3]
    assert [(info["x"], info["word"]) for info in infos] == [(0, "seed 5"), (1, "seed 6")]


EMPTY = {"enemies": 0, "traps": 0, "items": 0}
WINDING = "\n".join(["@" + "." * 30, *["#" * 30 + ".", "." * 31, "." + "#" * 30, "." * 31] * 6])


@pytest.mark.parametrize(
    ("env_id", "settings"),
    [
        (DEFAULT_ID, {"size": 201, **EMPTY}),
        (DEFAULT_ID, {"level": WINDING[:-1] + ">"}),
        ("Ninja/Campaign-v0", {"levels": 40, **EMPTY}),
    ],
)
def test_the_default_limit_lets_beeline_cross_a_large_empty_maze(env_id, settings):
    (row,) = evaluate("beeline", env_id, seeds=[1], settings=settings).rows
    assert (row.outcome, row.steps > PRESETS[env_id].max_episode_steps) == ("won", True)


def test_every_way_to_make_an_env_has_the_same_grown_limit():
    keywords = {"size": 27, **EMPTY, "rewards": ONLY_TIMEOUT}
    env, expected = gym.make(DEFAULT_ID, **keywords), [0] * 215 + [-1]
    assert (env.spec.max_episode_steps, env.unwrapped.step_limit) == (216, 216)
    plan = RunPlan.of(TrainConfig(settings=keywords), UserCode(wrappers=[gym.Wrapper]))
    (configured := gym.make(DEFAULT_ID)).unwrapped.configure(**keywords)
    others = Setup.complete(DEFAULT_ID, keywords).make_env(), plan.factory.make(keywords)
    for each in (env, gym.make(env.spec), configured, *others):
        assert rewards_until_the_end(each) == expected
    envs = gym.make_vec(DEFAULT_ID, 1, **keywords)
    envs.reset(seed=0)
    assert [envs.step([UP])[1][0] for _ in expected] == expected
    assert envs.get_attr("spec")[0].max_episode_steps == 216


def test_a_stated_limit_does_not_grow():
    assert gym.make(DEFAULT_ID, size=51, max_episode_steps=200).unwrapped.step_limit == 200
    for stated, limit in [({}, 408), ({"max_episode_steps": 200}, 200)]:
        ninja_env.register_game(CORRIDOR, type("Mine", (MazeGame,), {}), **stated)
        assert gym.make(CORRIDOR, size=51).spec.max_episode_steps == limit


LONG = "@" + "." * 150 + ">\n"


@pytest.mark.parametrize(
    ("earlier", "limits"),
    [
        (TrainConfig(settings={"size": 51}), (200, 408)),
        (TrainConfig("Ninja/Crossing-v0", {"level": LONG}), (130, 1150)),
        (TrainConfig("Ninja/Crossing-v0", {"rivers": 5}), (190, 190)),
        (TrainConfig("Ninja/Crossing-v0", curriculum={"level": [LONG, None]}), (130, 1150)),
    ],
)
def test_a_stored_run_keeps_the_limit_that_it_had(earlier, limits, tmp_path):
    def limit_of(config):
        stored = TrainConfig.from_stored(config.to_mapping(), Trust(tmp_path))
        return RunPlan.of(stored).stages[0].training[0].settings["max_episode_steps"]

    assert (limit_of(earlier), limit_of(earlier.with_limit_stated())) == limits


def test_an_evaluation_resumes_with_the_limit_that_it_began_with(tmp_path):
    options = {"env_id": "Ninja/Crossing-v0", "seeds": [0], "out": tmp_path / "out"}
    evaluate("random", settings={"level": LONG, "max_episode_steps": 130}, **options)
    assert evaluate("random", settings={"level": LONG}, resume=True, **options).rows[0].steps == 130


@pytest.mark.parametrize("env_id", [DEFAULT_ID, "Ninja/Tiny-v0", "Ninja/Rooms-v0"])
@pytest.mark.parametrize("limit", [3, -1, None])
def test_the_settings_have_a_stated_limit(env_id, limit):
    settings = gym.make(env_id, max_episode_steps=limit).unwrapped.settings
    assert settings.get("max_episode_steps") == limit
    result = Replay.record(env_id, settings, 5, [UP] * 3).verify()
    assert (result.outcome == "unfinished") == (limit != 3)


def test_a_gym_make_that_hides_its_limit_is_an_error(monkeypatch):
    monkeypatch.setattr(gym.envs.registration, "make", lambda name, limit=None: None)
    with pytest.raises(RuntimeError, match="cannot read the step limit"):
        NinjaEnv()
