import gymnasium as gym
import numpy as np
import pytest
from PIL import Image, ImageSequence

from maps import DrawnGame
from ninja_env import SettingError
from ninja_env.engine import RIGHT, UP
from ninja_env.replays.films import film_episode
from ninja_env.replays.pictures import save_gif


def drawn_env(**keywords):
    env = gym.make("Ninja/Maze-v0", **keywords)
    env.unwrapped.game = DrawnGame("######\n#@.!>#\n######")
    return env


def test_a_film_has_the_start_each_step_and_the_ending_exactly(tmp_path):
    frames = list(film_episode(drawn_env(), 0, lambda _: RIGHT))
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


def test_a_film_stops_at_the_step_limit():
    frames = list(film_episode(drawn_env(max_episode_steps=2), 0, lambda _: UP))
    assert len(frames) == 4
    assert not np.array_equal(frames[-1], frames[-2])


def test_a_film_is_played_as_its_frames_are_taken():
    env = drawn_env()
    frames = film_episode(env, 0, lambda _: UP)
    next(frames), next(frames)
    assert env.unwrapped.game.steps == 1


def test_a_vector_env_cannot_be_filmed():
    with pytest.raises(SettingError, match="pass one env"):
        next(film_episode(gym.make_vec("Ninja/Maze-v0", 2), 0, lambda _: UP))
