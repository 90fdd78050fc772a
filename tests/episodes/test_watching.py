import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

from maps import DrawnGame
from ninja_env import SettingError
from ninja_env.engine import RIGHT, UP
from ninja_env.episodes.gif import save_gif
from ninja_env.episodes.watching import film_episode, watch_episode
from ninja_env.ui import KeyPressed


def drawn_env(mode, level="######\n#@.!>#\n######", **keywords):
    env = gym.make("Ninja/Maze-v0", render_mode=mode, **keywords)
    env.unwrapped.game = DrawnGame(level)
    env.unwrapped.metadata = {**env.metadata, "render_fps": 10_000}
    return env


def test_a_film_has_the_start_each_step_and_the_ending_exactly(tmp_path):
    frames = list(film_episode(drawn_env("rgb_array"), 0, lambda _: RIGHT))
    path = tmp_path / "new folder" / "win.gif"
    save_gif(iter(frames), path, frame_ms=100)
    with Image.open(path) as gif:
        saved = [
            (np.array(image.convert("RGB")), image.info["duration"])
            for image in ImageSequence.Iterator(gif)
        ]
    assert [duration for _, duration in saved] == [100, 100, 100, 100, 2500]
    for frame, (picture, _) in zip(frames, saved, strict=True):
        assert np.array_equal(frame, picture)


@pytest.mark.parametrize(
    "frames",
    [
        [],
        [None],
        [np.zeros((4, 4, 3))],
        [np.zeros((4, 4, 3), np.uint8), np.zeros((4, 6, 3), np.uint8)],
    ],
)
def test_bad_frames_leave_an_old_file_alone(tmp_path, frames):
    path = tmp_path / "old.gif"
    path.write_bytes(b"old")
    with pytest.raises(SettingError, match="frame"):
        save_gif(frames, path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


@pytest.mark.parametrize(
    ("level", "action", "title"),
    [
        ("#####\n#@.>#\n#####", RIGHT, "Victory!"),
        ("#####\n#@B>#\n#####", UP, "Defeat"),
        ("#####\n#@.>#\n#####", UP, "Out of time"),
    ],
)
def test_watching_shows_the_ending_until_the_user_quits(monkeypatch, level, action, title):
    env = drawn_env("human", level, max_episode_steps=30)
    panel = env.unwrapped.renderer.panel
    overlays = []
    monkeypatch.setattr(panel, "set_overlay", overlays.append)
    monkeypatch.setattr(
        panel, "wait", lambda *_: [KeyPressed("escape")] if overlays[-1].banner else []
    )
    watch_episode(env, 0, lambda _: action)
    assert overlays[-1].banner.title == title
    assert panel.closed


def test_closing_the_window_stops_the_episode():
    env = drawn_env("human")

    def close_and_wait(_):
        env.unwrapped.renderer.panel.close()
        return UP

    watch_episode(env, 0, close_and_wait)
    assert env.unwrapped.game.steps == 1
