"""``obs_mode="text"``: what it says, and that every kind of env gives it."""

import gymnasium as gym
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode

from homebrew import PRESET
from maps import tidy
from ninja_agents import load, make_vec_env
from ninja_env.app.driver import agent_view_of
from ninja_env.engine import DOWN, RIGHT, ExitTile, Game, Item
from ninja_env.engine.events import Noted
from ninja_env.envs import DEFAULT_ID, NinjaEnv, NinjaVectorEnv
from ninja_env.envs.presets import Preset
from trajectories import BUSY, COPIERS, IDS, assert_same, batches, busy, guided, rollout

TEXT = {"obs_mode": "text"}


def test_a_whole_observation():
    level = ["#######", "#@.h..#", "#.!^..#", "#....>#"]
    env = NinjaEnv(level=level, view=5, miss_chance=0.0, **TEXT)
    env.reset(seed=0)
    assert env.step(DOWN)[0] == tidy("""
        Map:
        #####
        ##...
        ##@!^
        ##...
        #####
        Legend: ! potion; # wall; . floor; @ you; ^ trap
        Marks:
        .....
        ..1..
        ..1..
        .....
        .....
        Legend: 1 visited_last_2
        Next to you: up, floor; down, floor; left, wall; right, potion
        Near: a potion, 1 east; a trap, 2 east
        Stats: health 18/18; attack 2; defence 0; exit 4 east and 1 south
        Just now: The hound steps on a trap and takes 4 damage. The hound dies, killed by the trap.
        Actions: up; down; left; right
    """)


def test_it_tells_what_happened_and_how_the_game_ended():
    env = NinjaEnv(level="@^>", **TEXT)
    env.reset(seed=0)
    hurt, last = env.step(RIGHT)[0], env.step(RIGHT)[0]
    assert "a trap, here" in hurt
    assert "health 14/18" in hurt
    assert "Just now: The ninja steps on a trap and takes 4 damage.\n" in hurt
    assert last.endswith("Just now: The ninja reaches the exit. Victory!\nYou have won.")


def test_the_depths_give_the_bag_and_only_the_actions_that_make_sense():
    env = NinjaEnv("Ninja/Depths-v0", **TEXT)
    lines = env.reset(seed=0)[0].splitlines()
    assert "Bag: 0 kunai, worn; 1 tunic, worn; 2 shuriken (3); 3 rice ball; 4 guidebook" in lines
    pairs = zip(env.layout.actions, env.action_masks(), strict=True)
    assert lines[-1] == "Actions: " + "; ".join(name for name, is_allowed in pairs if is_allowed)
    assert "buy 0" not in lines[-1]


def test_the_mission_and_the_key_in_hand_are_named():
    obs, info = NinjaEnv("Ninja/Mission-v0", **TEXT).reset(seed=0)
    assert f"Mission: {info['mission']}." in obs
    env = NinjaEnv("Ninja/Keys-v0", **TEXT)
    obs, planner = env.reset(seed=0)[0], load("planner", env)
    assert "Bag: no key" in obs
    while not env.game.held:
        obs = env.step(planner.predict(obs)[0])[0]
    assert f"Bag: the {env.game.held} key" in obs


@pytest.mark.parametrize("env_id", [*IDS, PRESET], ids=lambda each: getattr(each, "id", each))
@pytest.mark.parametrize("view", [None, "full"])
def test_it_is_in_its_space_and_the_episode_is_that_of_the_grid(env_id, view):
    text, grid = (NinjaEnv(env_id, view=view, obs_mode=mode) for mode in ("text", "grid"))
    assert isinstance(text.observation_space, gym.spaces.Text)
    assert text.reset(seed=0)[0] in text.observation_space
    grid.reset(seed=0)
    for (ours, _), (theirs, _) in zip(rollout(text, 12), rollout(grid, 12), strict=True):
        assert ours[0] in text.observation_space
        assert ours[1:] == theirs[1:]


def test_gymnasiums_checker_accepts_it():
    check_env(gym.make(DEFAULT_ID, **TEXT).unwrapped, skip_render_check=True)


@pytest.mark.parametrize("episodes", [20, pytest.param(1000, marks=pytest.mark.slow)])
def test_a_maze_observation_is_under_a_thousand_characters(episodes):
    env = gym.make(DEFAULT_ID, **TEXT)
    agents = [load(name, env) for name in ("random", "beeline")]
    for seed in range(episodes):
        obs, is_over, agent = env.reset(seed=seed)[0], False, agents[seed % 2]
        agent.seed(seed)
        while not is_over:
            obs, _, terminated, truncated, _ = env.step(agent.predict(obs)[0])
            assert len(obs) < 1000
            is_over = terminated or truncated


class Key(Item):
    """Öffnet die Tür."""

    name, sign = "Schlüssel 鍵", "🔑"

    def apply(self, player):
        self.dungeon.emit(Noted(self.dungeon.game.news))


class Abroad(Game):
    title = "Ключ"
    pieces = (Key, ExitTile)
    actions = (*Game.actions, "ждать")
    news = "Größe ☃\tи\nлыжи"

    def map_size(self, depth):
        return 5, 5


def abroad(game=Abroad):
    return NinjaEnv(Preset("Abroad-v0", "", game, 9), level="@🔑.>", **TEXT)


def test_a_users_alphabets_are_kept_and_any_other_is_escaped():
    env = abroad()
    first, second = env.reset(seed=0)[0], env.step(RIGHT)[0]
    for words in ("@🔑.>", "a Schlüssel 鍵, 1 east", "right; ждать"):
        assert words in first
    assert "Größe \\u2603 и лыжи" in second
    assert first in env.observation_space
    assert second in env.observation_space


def test_a_very_long_line_is_cut_and_the_others_are_kept():
    env = abroad(type("Wordy", (Abroad,), {"news": "word " * 10_000}))
    env.reset(seed=0)
    obs = env.step(RIGHT)[0]
    assert obs in env.observation_space
    assert obs.endswith("...\nActions: up; down; left; right; ждать")


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
def test_a_copy_and_a_snapshot_give_the_same_texts(copier):
    env = gym.make(DEFAULT_ID, **TEXT, **BUSY)
    env.reset(seed=0)
    obs = env.step(RIGHT)[0]
    twin, snapshot = copier(env), env.unwrapped.snapshot()
    assert_same(rollout(twin, 15), rollout(env, 15))
    env.unwrapped.restore(snapshot)
    assert env.unwrapped.observe() == obs


@pytest.mark.parametrize(
    ("env_id", "mode", "workers"),
    [
        *((DEFAULT_ID, mode, 1) for mode in AutoresetMode),
        ("Ninja/Depths-v0", AutoresetMode.NEXT_STEP, 2),
        ("Ninja/Mission-v0", AutoresetMode.SAME_STEP, 2),
    ],
)
def test_the_vector_env_equals_sync(env_id, mode, workers):
    keywords = {**TEXT, **busy(env_id)}
    native = gym.make_vec(env_id, 3, autoreset_mode=mode, workers=workers, **keywords)
    sync = gym.make_vec(env_id, 3, "sync", {"autoreset_mode": mode}, **keywords)
    assert_same(native.reset(seed=5), sync.reset(seed=5))
    for row in guided(sync, 28):
        assert_same(result := native.step(row), sync.step(row))
        if mode is AutoresetMode.DISABLED and (ended := result[2] | result[3]).any():
            assert_same(*(env.reset(options={"reset_mask": ended}) for env in (native, sync)))
    assert result[0] in native.observation_space
    assert native.call("instructions") == sync.call("instructions")
    native.close()


def test_a_worker_describes_a_users_game():
    envs, env = NinjaVectorEnv(2, workers=2, preset=PRESET, **TEXT), NinjaEnv(PRESET, **TEXT)
    assert envs.reset(seed=0)[0][1] == env.reset(seed=1)[0]
    assert envs.step([DOWN, DOWN])[0][1] == env.step(DOWN)[0]
    envs.close()


def test_the_env_for_stable_baselines_gives_texts_too():
    ours = make_vec_env(DEFAULT_ID, 2, 5, **TEXT, **BUSY)
    theirs = gym.make_vec(DEFAULT_ID, 2, autoreset_mode="SameStep", **TEXT, **BUSY)
    assert ours.reset() == theirs.reset(seed=5 * 2**20)[0]
    for row in batches(ours, 13):
        assert ours.step(row)[0] == theirs.step(row)[0]


@pytest.mark.slow
def test_gymnasiums_async_env_gives_each_steps_texts():
    ours = gym.make_vec(DEFAULT_ID, 2, **TEXT)
    theirs = gym.make_vec(DEFAULT_ID, 2, "async", {"context": "spawn"}, **TEXT)
    assert ours.reset(seed=5)[0] == theirs.reset(seed=5)[0]
    for row in batches(ours, 5):
        assert ours.step(row)[0] == theirs.step(row)[0]
    theirs.close()


def test_the_window_shows_the_planes_that_the_text_is_made_from():
    envs = [NinjaEnv(obs_mode=mode, hide="trap") for mode in ("text", "grid")]
    for env in envs:
        env.reset(seed=0)
    assert_same(*(vars(agent_view_of(env)) for env in envs))
