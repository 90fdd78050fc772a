import os
import pickle
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pygame
import pytest

import ninja_env
from maps import DrawnGame
from ninja_env.envs import rendering

MAZE = "Ninja/Maze-v0"
CROWD = {"size": 9, "enemies": 8}


def run_python(code, tmp_path, **environment):
    hidden = ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "PYGAME_HIDE_SUPPORT_PROMPT")
    kept = {name: value for name, value in os.environ.items() if name not in hidden}
    return subprocess.run(
        [sys.executable, "-c", f"import sys, gymnasium as gym, ninja_env\n{code}"],
        env={**kept, "XDG_RUNTIME_DIR": str(tmp_path), **environment},
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=60,
        check=False,
    )


def make(mode, **keywords):
    env = gym.make(MAZE, render_mode=mode, **keywords).unwrapped
    env.metadata = {**env.metadata, "render_fps": 10_000}
    return env


def make_ambush(mode):
    env = make(mode)
    env.game = DrawnGame("#######\n#h@.g>#\n#######", miss_chance=0.5)
    return env


def test_ansi_is_the_map_and_a_status_line():
    with make("ansi") as env:
        env.reset(seed=7)
        env.step(0)
        *rows, status = env.render().splitlines()
        player = env.dungeon.player
        assert "\n".join(rows) == env.to_text()
    assert status.startswith(f"health {player.health}/{player.max_health} ")
    assert status.endswith("steps 1  seed 7")


def test_only_pictures_load_pygame_and_they_need_no_display(tmp_path):
    done = run_python(
        f"""
gym.make("{MAZE}", render_mode="human")
env = gym.make("{MAZE}", render_mode="ansi")
env.reset()
env.render()
assert not {{"pygame", "torch"}} & set(sys.modules)
env = gym.make("{MAZE}", render_mode="rgb_array")
env.reset()
env.render()
assert not sys.modules["pygame"].display.get_init()
""",
        tmp_path,
    )
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("environment", [{}, {"SDL_VIDEODRIVER": "x11"}])
def test_human_mode_explains_a_missing_display(tmp_path, environment):
    done = run_python(f'gym.make("{MAZE}", render_mode="human").reset()', tmp_path, **environment)
    message = done.stderr.splitlines()[-1]
    assert "SettingError: No display" in message
    assert "rgb_array" in message


@pytest.mark.parametrize("driver", ["dummy", "offscreen"])
def test_a_blind_driver_chosen_on_purpose_is_accepted(tmp_path, driver):
    code = f'gym.make("{MAZE}", render_mode="human").reset(seed=5)'
    done = run_python(code, tmp_path, SDL_VIDEODRIVER=driver)
    assert (done.returncode, done.stdout) == (0, "New game: seed 5.\n")


@pytest.mark.parametrize("size", [7, 16, 33, 512])
def test_frames_are_fresh_even_bounded_and_of_one_shape(size):
    with make("rgb_array", size=size, enemies=2, traps=2, items=2) as env:
        env.reset(seed=0)
        first = env.render()
        env.step(0)
        second = env.render()
    height, width, channels = first.shape
    assert (second.shape, second.dtype, channels) == (first.shape, np.uint8, 3)
    assert height % 2 == width % 2 == 0
    assert (height, width) == (646, 800)
    assert first.flags.writeable
    assert not np.shares_memory(first, second)
    assert not np.array_equal(first, second)


def test_a_frame_depends_on_the_game_alone():
    with make_ambush("rgb_array") as env:
        env.reset(seed=1)
        env.step(0)
        snapshot, frame = env.snapshot(), env.render()
        while not env.step(0)[2]:
            env.render()
        env.restore(snapshot)
        assert np.array_equal(env.render(), frame)


@pytest.mark.parametrize("mode", rendering.RENDER_MODES)
def test_rendering_never_changes_the_game(mode):
    with make(mode, **CROWD) as shown, make(None, **CROWD) as unseen:
        for env in (shown, unseen):
            env.reset(seed=2)
        for action in [0, 2, 1, 3] * 5:
            before = pickle.dumps(shown.game)
            shown.render()
            assert pickle.dumps(shown.game) == before
            assert shown.step(action)[1:] == unseen.step(action)[1:]
            assert shown.to_text() == unseen.to_text()
            if shown.game.over:
                break


def test_human_mode_prints_each_event_once(capsys):
    expected = []
    with make_ambush("human") as env:
        for _ in range(2):
            env.reset(seed=3)
            env.render()
            expected.append("New game: seed 3.")
            while not env.game.over and env.game.steps < 30:
                env.step(0)
                env.render()
                expected += [event.describe() for event in env.dungeon.events]
    assert len(expected) > 2
    assert capsys.readouterr().out.splitlines() == expected


def test_a_step_played_again_after_a_restore_is_printed_again(capsys):
    with make_ambush("human") as env:
        env.reset(seed=3)
        while not env.dungeon.events:
            snapshot = env.snapshot()
            capsys.readouterr()
            env.step(0)
        printed = capsys.readouterr().out
        env.restore(snapshot)
        env.step(0)
    assert capsys.readouterr().out == printed != ""


def test_each_step_is_paced_once(monkeypatch):
    class FakeTime:
        now = 100.0

        def monotonic(self):
            return self.now

    def wait(seconds):
        clock.now += max(0, seconds)
        return []

    clock = FakeTime()
    monkeypatch.setattr(rendering, "time", clock)
    with gym.make(MAZE, render_mode="human", enemies=0, traps=0) as env:
        monkeypatch.setattr(env.unwrapped.renderer.panel, "wait", wait)
        env.reset(seed=0)
        for _ in range(5):
            env.step(0)
            env.render()
        assert clock.now == pytest.approx(100 + 5 / env.metadata["render_fps"])


def test_closing_one_env_leaves_the_others_working():
    first, second, film = make("human"), make("human"), make("rgb_array")
    for env in (first, second, film):
        env.reset(seed=0)
    frame = film.render()
    first.close()
    first.close()
    second.step(0)
    assert not second.renderer.panel.closed
    second.close()
    assert np.array_equal(film.render(), frame)


def test_an_agent_plays_on_after_the_user_closes_the_window():
    with make("human") as env:
        env.reset(seed=0)
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE, mod=0))
        env.step(0)
        env.step(0)
        assert env.renderer.panel.closed
        assert env.game.steps == 2


def test_only_human_mode_has_a_window():
    with pytest.raises(ninja_env.SettingError, match='render_mode="human"'):
        _ = make("ansi").renderer.panel
