"""A level for one episode: at a reset, or as a vector env's next."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.vector import AutoresetMode

from ninja_agents import load, make_vec_env
from ninja_env import SettingError, register_game
from ninja_env.engine import ExitTile, Game, Item, LevelPool, Player
from ninja_env.envs import DEFAULT_ID, PRESETS, TABULAR_ID, NinjaEnv
from ninja_env.episodes import Replay
from trajectories import IDS, assert_same, batches, rollout

NEAR, FAR, FIGHT = "@>\n", "@..>\n", "#####\n@.g.>\n#####\n"
RIGHT = 3
TEXT_IDS = [x for x in IDS if "level" in PRESETS[x].game.keywords and x != TABULAR_ID]


@pytest.mark.parametrize("env_id", TEXT_IDS)
def test_a_level_is_read_back_and_played_just_as_the_keyword_plays_it(env_id):
    env = NinjaEnv(env_id, split="test")
    env.reset(seed=3)
    start = env.to_text()
    env.step(0), env.step(1)
    level = env.level
    assert level == start + "\n"
    obs, info = env.reset(seed=5, options={"level": level})
    assert (env.level, info.pop("level_text")) == (level, level)
    twin = NinjaEnv(env_id, level=level)
    assert_same((obs, info), twin.reset(seed=5))
    assert env.step_limit == twin.step_limit
    assert {**env.settings, "split": "train"} == twin.settings
    for action in (0, 3, 1, 2):
        if not twin.game.over:
            assert_same(env.step(action)[:4], twin.step(action)[:4])


@pytest.mark.parametrize(
    "keywords",
    [{"size": 9, "split": "test"}, {"level_set": [FAR, "@.....>"], "scatter": True, "enemies": 1}],
)
def test_the_replay_of_an_edited_level_verifies_and_later_episodes_are_untouched(
    keywords, tmp_path
):
    env, plain = gym.make(DEFAULT_ID, **keywords), gym.make(DEFAULT_ID, **keywords)
    env.reset(seed=1)
    edited = env.unwrapped.level.replace(".", "!", 1)
    env.reset(seed=2, options={"level": edited})
    assert env.unwrapped.to_text().split() == edited.split()
    agent, actions, total, is_over = load("beeline", env), [], 0.0, False
    while not is_over:
        actions.append(int(agent.predict(None)[0]))
        _, reward, is_over, _, info = env.step(actions[-1])
        total += reward
    Replay.record(DEFAULT_ID, env.unwrapped.settings, 2, actions).save(tmp_path / "run.json")
    assert Replay.load(tmp_path / "run.json").verify() == (
        info["outcome"],
        len(actions),
        round(total, 6),
    )
    plain.reset(seed=2)
    assert_same(env.reset(), plain.reset())
    assert env.unwrapped.settings == plain.unwrapped.settings
    assert_same(rollout(env, 30), rollout(plain, 30))


@pytest.mark.parametrize(
    ("env_id", "keywords"),
    [("Ninja/Rooms-v0", {"rooms": 24}), ("Ninja/Crossing-v0", {"rivers": 40})],
)
def test_a_large_level_that_is_read_back_keeps_the_steps_that_it_needs(env_id, keywords):
    env = NinjaEnv(env_id, **keywords)
    env.reset(seed=0)
    limit = env.step_limit
    env.reset(options={"level": env.level})
    assert env.step_limit == limit > env.game.path_length() > NinjaEnv(env_id).step_limit
    env.reset(options={"level": FAR})
    assert env.step_limit == NinjaEnv(env_id).step_limit


def test_a_piece_under_another_is_never_dropped_from_a_level_that_is_read_back():
    class Coin(Item):
        name, sign = "coin", "c"

    class Hoard(Game):
        pieces = (ExitTile, Coin)

        def map_size(self, depth):
            return 3, 1

        def draw(self, level):
            level.paste("@.>")
            level.dungeon.place(Coin(), level.dungeon.player.cell)

    register_game("Mine/Hoard-v0", Hoard)
    env = NinjaEnv("Mine/Hoard-v0")
    env.reset(seed=0)
    with pytest.raises(SettingError, match=r"has player on coin.* add one to Hoard.text_signs"):
        _ = env.level
    signs = {"text_signs": {"&": (Coin, Player)}}
    register_game("Mine/Hoard-v0", type("Signed", (Hoard,), signs))
    env = NinjaEnv("Mine/Hoard-v0")
    obs, _ = env.reset(seed=0)
    assert env.level == "&.>\n"
    assert_same(env.reset(options={"level": env.level})[0], obs)


def test_a_text_level_is_read_back_whatever_the_dice():
    env = NinjaEnv(level_set=[NEAR, FAR, FIGHT])
    env.reset(seed=1)
    env.restore(env.snapshot(), 3)
    assert env.level == FAR


def test_it_is_never_taken_for_a_map_of_the_set():
    env = NinjaEnv(level_set=[NEAR, FAR, FIGHT], info_mode="numeric")
    env.game.__setstate__({"pool": LevelPool(maps=(2,))})  # as in training
    assert env.reset(seed=0, options={"level": FAR})[1]["level"] == -1
    assert (env.reset()[1]["level"], env.level) == (2, FIGHT)


def test_the_next_level_outlasts_configure_and_restore():
    env = NinjaEnv(view="full", size=7)
    env.reset(seed=0)
    before = env.snapshot()
    env.set_next_level(FAR)
    env.configure(miss_chance=0.0)
    assert env.level != FAR
    env.restore(before)
    env.configure(miss_chance=0.25)
    assert env.reset()[0] in env.observation_space
    assert (env.level, env.dungeon.miss_chance) == (FAR, 0.25)


@pytest.mark.parametrize(("split", "seed"), [("train", 4), ("test", None)])
def test_a_level_that_its_seed_no_longer_draws_is_not_made_up(split, seed):
    source, env = NinjaEnv(), NinjaEnv(split=split)
    source.reset(seed=0)
    env.restore(source.snapshot(), seed)
    with pytest.raises(SettingError, match="no longer draws its level"):
        _ = env.level


@pytest.mark.parametrize(
    ("keywords", "options", "message"),
    [
        ({}, {"level": "@..\n"}, "level, line 1, column 1: the map that starts here has no exit"),
        ({}, {"level": NEAR, "size": 9}, "takes no options but {'level'"),
        ({"view": "full", "size": 7}, {"level": "@......>"}, "8x1 does not fit .* 7x7"),
        ({"preset": "Ninja/Keys-v0"}, {"level": NEAR}, "Ninja/Keys-v0 has no text levels"),
        ({"preset": TABULAR_ID}, {"level": NEAR}, "would change the table P"),
    ],
)
def test_an_unfit_level_is_refused_and_changes_nothing(keywords, options, message):
    env, twin = NinjaEnv(**keywords), NinjaEnv(**keywords)
    env.reset(seed=0), twin.reset(seed=0)
    with pytest.raises(SettingError, match=message):
        env.reset(seed=1, options=options)
    assert_same(env.reset(), twin.reset())


@pytest.mark.parametrize(
    ("mode", "workers"),
    [(AutoresetMode.NEXT_STEP, 1), (AutoresetMode.SAME_STEP, 1), (AutoresetMode.NEXT_STEP, 2)],
)
def test_the_vector_env_plays_next_levels_as_single_envs_do(mode, workers):
    native = gym.make_vec(DEFAULT_ID, 3, autoreset_mode=mode, workers=workers, max_episode_steps=4)
    single = gym.vector.SyncVectorEnv(
        [lambda: gym.make(DEFAULT_ID, max_episode_steps=4)] * 3, autoreset_mode=mode
    )
    assert_same(*[envs.reset(seed=0, options={"level": FAR}) for envs in (native, single)])
    native.set_next_levels(levels := [NEAR, None, FIGHT])
    for env, level in zip(single.envs, levels, strict=True):
        env.unwrapped.set_next_level(level)
    played = set()
    for row in batches(native, 12):
        assert_same(result := native.step(row), single.step(row))
        played |= {*result[-1].get("level_text", ())}
    assert played == {NEAR, FAR, FIGHT, None}
    assert "level_text" not in result[-1]

    before = native.get_attr("level")
    mask = np.array([False, True, True])
    with pytest.raises(SettingError, match="Env 2: level, line 1"):
        native.reset(options={"level": [None, NEAR, "@\n"]})
    with pytest.raises(SettingError, match="give one for each of 3 envs"):
        native.set_next_levels([NEAR])
    assert native.get_attr("level") == before
    native.reset(options={"level": [NEAR, None, FAR], "reset_mask": mask})
    first, second, third = native.get_attr("level")
    assert (first, len(second.split()), third) == (before[0], 15, FAR)
    assert "level_text" not in native.reset()[1]
    native.close()


@pytest.mark.parametrize("workers", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_sb3s_vector_env_tells_which_level_has_ended(workers):
    envs = make_vec_env(DEFAULT_ID, 2, seed=0, workers=workers)
    envs.set_options([{"level": FAR}, {"level": NEAR}])
    envs.reset()
    envs.set_next_levels([None, FIGHT])
    *_, dones, infos = envs.step(np.array([RIGHT, RIGHT]))
    assert (dones.tolist(), infos[1]["level_text"]) == ([False, True], NEAR)
    assert (envs.get_attr("level"), envs.reset_infos[1]["level_text"]) == ([FAR, FIGHT], FIGHT)
    envs.reset()
    assert [len(level.split()) for level in envs.get_attr("level")] == [15, 15]
    envs.close()


@pytest.mark.parametrize("count", [2, 3])
def test_a_vector_env_does_not_take_rows_for_levels(count):
    with pytest.raises(SettingError, match="looks like the rows of one map"):
        gym.make_vec(DEFAULT_ID, count).reset(options={"level": ["#####", "#@.>#", "#####"]})
