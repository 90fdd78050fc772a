"""What a fresh process has to import, and what it is spared."""

import pytest

from processes import python
from trajectories import IDS, OBS_MODES

HEAVY = ("matplotlib", "pygame", "scipy", "stable_baselines3", "torch")


def heavy_modules_after(code):
    report = f"print(*[name for name in {HEAVY} if name in sys.modules])"
    return python("-c", f"import sys\n{code}\n{report}", PYGAME_HIDE_SUPPORT_PROMPT="1").split()


def test_a_heavy_import_would_be_noticed():
    assert heavy_modules_after("import ninja_env.ui") == ["pygame"]


def test_importing_and_stepping_load_nothing_heavy():
    code = f"""
import gymnasium as gym, ninja_agents, ninja_env
for env_id in {IDS}:
    for mode in {OBS_MODES}:
        for env in gym.make(env_id, obs_mode=mode), gym.make_vec(env_id, 2, obs_mode=mode):
            obs, _ = env.reset(seed=0)
            env.step(ninja_agents.load("random", env).predict(obs)[0])
"""
    assert heavy_modules_after(code) == []


@pytest.mark.parametrize(("maker", "seed"), [("make", "42"), ("make_vec", "[42]")])
def test_the_prefixed_id_needs_no_import(maker, seed):
    code = f"""
import gymnasium as gym
env = gym.{maker}("ninja_env:Ninja/Maze-v0")
print(env.spec.id, env.reset(seed=42)[1]["seed"])
"""
    assert python("-W", "error", "-c", code).split() == ["Ninja/Maze-v0", seed]


def test_listing_the_commands_loads_nothing_heavy():
    code = """
import contextlib, io
from ninja_env.cli import main
with contextlib.redirect_stdout(io.StringIO()) as printed:
    main(["--help"])
assert "solve" in printed.getvalue()
"""
    assert heavy_modules_after(code) == []


def test_episodes_can_be_reached_from_the_package_alone():
    assert (
        python("-c", "import ninja_env; print(ninja_env.episodes.Replay.__name__)").strip()
        == "Replay"
    )
