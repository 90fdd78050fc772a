"""What each of the five skill tasks promises, from its lowest difficulty to its highest."""

import ast
import runpy

import gymnasium as gym
import pytest

import ninja_env
from ninja_env.engine import SPLITS
from ninja_env.envs import PRESETS
from processes import TESTS
from skills import DIFFICULTY, finish, make
from trajectories import assert_same, rollout

pytestmark = pytest.mark.parametrize("task", DIFFICULTY)


def settings(task):
    keyword = PRESETS[f"Ninja/{task}-v0"].game.keywords[DIFFICULTY[task]]
    return keyword.low, keyword.default, keyword.high


def test_the_planner_wins_every_level_within_the_step_limit(task):
    for difficulty, seeds in zip(settings(task), (15, 15, 1), strict=True):
        for split in SPLITS:
            env = make(task, difficulty, split=split)
            for seed in range(seeds):
                env.reset(seed=seed)
                *_, terminated, truncated, info = finish(env)[-1]
                assert (terminated, truncated, info["is_success"]) == (True, False, True)


def test_the_step_limit_grows_with_the_difficulty_and_the_spaces_do_not(task):
    env, limits = make(task), []
    for difficulty in settings(task):
        assert make(task, difficulty).layout == env.layout
        env.configure(**{DIFFICULTY[task]: difficulty})
        env.reset(seed=0)
        limits.append(env.game.max_steps())
    assert limits[0] < limits[1] < limits[2]


def test_no_map_is_in_two_splits_even_at_the_lowest_difficulty(task):
    def maps(split):
        env = make(task, settings(task)[0], split=split, view="full")
        # Memory's cue is no part of its map, and shows only beside the first column.
        return {env.reset(seed=seed)[0]["grid"][:, :, 1:].tobytes() for seed in range(200)}

    each = [maps(split) for split in SPLITS]
    assert min(map(len, each)) > 40
    assert len(set.union(*each)) == sum(map(len, each))


def test_a_difficulty_out_of_range_is_refused(task):
    low, _, high = settings(task)
    for difficulty in (low - 1, high + 1):
        with pytest.raises(ninja_env.SettingError, match=f"{DIFFICULTY[task]}={difficulty}"):
            make(task, difficulty)


def test_a_copy_of_its_file_is_the_same_task(task, tmp_path):
    game = PRESETS[f"Ninja/{task}-v0"].game
    source = (TESTS.parent / f"ninja_env/games/skills/{task.lower()}.py").read_text("utf-8")
    imported = {node.module for node in ast.walk(ast.parse(source)) if hasattr(node, "module")}
    ours = {name for name in imported if name.startswith("ninja_")}
    assert ours <= {"ninja_env.engine", "ninja_env.engine.events"}

    (tmp_path / "mine.py").write_text(source, "utf-8")
    copied = runpy.run_path(str(tmp_path / "mine.py"))[game.__name__]
    assert copied is not game
    ninja_env.register_game("Mine/Copy-v0", copied)
    envs = gym.make("Mine/Copy-v0"), gym.make(f"Ninja/{task}-v0")
    assert_same(*[env.reset(seed=4) for env in envs])
    assert_same(*[rollout(env, 200) for env in envs])


def test_it_has_no_trail_and_no_compass(task):
    layout = make(task).layout
    names = [*layout.planes, *layout.stats]
    for word in ("visited", "compass", "_east", "_south"):
        assert not any(word in name for name in names)
