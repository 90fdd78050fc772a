"""The real window of ``play`` and ``watch`` on a private Xvfb, driven with real keys."""

import ctypes
import os
import shutil
import signal
import subprocess
import sys
import time

import gymnasium as gym
import pytest
from PIL import ImageGrab

from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP
from ninja_env.games.depths import ACTIONS
from ninja_env.replays.replay import Replay
from ninja_env.ui.art import theme
from ninja_env.ui.data.screen_layout import arrange

pytestmark = pytest.mark.slow

KEYS = {"Up": (0, -1), "Down": (0, 1), "Left": (-1, 0), "Right": (1, 0)}
PATIENCE_S = 30
CROWD = {"size": 9, "enemies": 8, "miss_chance": 0}


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


class Window:
    """A running ``ninja-env`` command."""

    def __init__(self, display, folder, command, env_id, seed, settings):
        self.display = display
        self.environment = {**os.environ, "DISPLAY": display, "SDL_VIDEODRIVER": "x11"}
        self.xdotool("mousemove", 640, 500)  # Where the window opens, over a row of its menu.
        self.out, self.err = folder / "out.txt", folder / "err.txt"
        options = [f"--set={name}={value}" for name, value in settings.items()]
        options += [f"--env={env_id}", f"--seed={seed}"] if env_id else []
        with self.out.open("w") as out, self.err.open("w") as err:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "ninja_env", *command.split(), *options],
                env=self.environment,
                cwd=folder,
                stdout=out,
                stderr=err,
            )

    def find(self):
        self.id = eventually(
            lambda: self.xdotool("search", "--onlyvisible", "--pid", self.process.pid)
        )
        eventually(lambda: "seed" in self.title or self.title == "ninja-env")
        self.xdotool("windowmove", self.id, 0, 0, "windowfocus", "--sync", self.id)

    def xdotool(self, *words):
        return subprocess.run(
            ["xdotool", *map(str, words)],
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=PATIENCE_S,
            check=False,
        ).stdout.strip()

    @property
    def title(self):
        return self.xdotool("getwindowname", self.id)

    @property
    def log(self):
        return self.out.read_text().splitlines()

    def picture(self, size):
        return ImageGrab.grab((0, 0, *size), xdisplay=self.display)

    def ending(self):
        return self.process.wait(PATIENCE_S), self.err.read_text().strip()

    def click_close_button(self):
        """Send what a window manager would: Xvfb has none."""
        pointer, word = ctypes.c_void_p, ctypes.c_ulong
        x11 = ctypes.CDLL("libX11.so.6")
        x11.XOpenDisplay.restype, x11.XInternAtom.restype = pointer, word
        display = pointer(x11.XOpenDisplay(self.display.encode()))
        protocols = x11.XInternAtom(display, b"WM_PROTOCOLS", 0)
        delete = x11.XInternAtom(display, b"WM_DELETE_WINDOW", 0)
        client_message, window = 33, int(self.id)
        event = (word * 24)(client_message, 0, 0, 0, window, protocols, 32, delete)
        x11.XSendEvent(display, word(window), 0, word(0), event)
        x11.XCloseDisplay(display)


@pytest.fixture(scope="module")
def display():
    if not (shutil.which("Xvfb") and shutil.which("xdotool")):
        pytest.skip("needs Xvfb and xdotool")
    options = "-displayfd 1 -screen 0 1280x900x24 -nolisten tcp -noreset"
    with subprocess.Popen(
        ["Xvfb", *options.split()], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


@pytest.fixture
def start(display, tmp_path):
    windows = []

    def start_one(env_id="Ninja/Maze-v0", seed=3, command="play", **settings):
        window = Window(display, tmp_path, command, env_id, seed, settings)
        windows.append(window)
        window.find()
        return window

    yield start_one
    for window in windows:
        window.process.kill()
        window.process.wait()


def rehearse(choose_key, seed=3, **settings):
    """The keys and the log of an episode with the window's seed."""
    env = gym.make("Ninja/Maze-v0", **settings).unwrapped
    env.reset(seed=seed)
    keys, log = [], [f"New game: seed {seed}."]
    while not env.game.over:
        assert len(keys) < 500
        keys.append(choose_key(env.game))
        env.step(list(KEYS).index(keys[-1]))
        log += [event.describe() for event in env.dungeon.events]
    return keys, log


def deadly_seed(env_id, action):
    """A seed at which repeating one action soon gets the ninja killed."""
    env = gym.make(env_id, max_episode_steps=60, **CROWD)
    for seed in range(200):
        env.reset(seed=seed)
        ended = stopped = False
        while not (ended or stopped):
            _, _, ended, stopped, info = env.step(action)
        if info.get("outcome") == "died":
            return seed
    pytest.fail("No maze was deadly enough: make CROWD larger.")


def toward_the_exit(game):
    x, y = game.dungeon.player.position
    tiles = {key: game.dungeon.get_tile((x + dx, y + dy)) for key, (dx, dy) in KEYS.items()}
    ways = [key for key, tile in tiles.items() if not tile.solid]
    return min(ways, key=lambda key: game.steps_to_exit(tiles[key].cell))


def test_win_then_start_a_new_maze(start):
    keys, log = rehearse(toward_the_exit, enemies=0, traps=0)
    window = start(enemies=0, traps=0)
    window.xdotool("key", *keys)
    eventually(lambda: "Victory" in window.title)
    assert window.log == log
    window.xdotool("key", "n")
    eventually(lambda: "Victory" not in window.title)
    assert window.log[-1].startswith("New game")
    assert window.log[-1] != log[0]


def test_lose_then_retry_the_same_maze(start):
    seed = deadly_seed("Ninja/Maze-v0", UP)
    keys, log = rehearse(lambda _: "Up", seed, **CROWD)
    window = start(seed=seed, **CROWD)
    window.xdotool("key", *keys)
    eventually(lambda: "Defeat" in window.title)
    window.xdotool("key", "r", *keys, "Escape")
    assert window.ending() == (0, "")
    assert window.log == log * 2


def test_timed_enemies_attack_once_the_clock_is_started(start):
    window = start("Ninja/Timed-v0", deadly_seed("Ninja/Timed-v0", STAY), **CROWD)
    window.xdotool("key", "Return")
    assert eventually(lambda: [line for line in window.log if "hits the ninja" in line])


def test_losing_focus_stops_the_clock(start):
    window = start("Ninja/Timed-v0", enemies=0)
    window.xdotool("key", "Return")
    root = window.xdotool("search", "--maxdepth", 0, "--name", "")
    window.xdotool("mousemove", 1279, 899, "windowfocus", root)
    eventually(lambda: "Paused" in window.title)
    stopped = window.picture((800, 620))
    time.sleep(0.5)
    assert window.picture((800, 620)) == stopped
    window.xdotool("windowfocus", window.id)
    eventually(lambda: "Paused" not in window.title)


@pytest.mark.parametrize("size", [(420, 330), (1250, 700)])
def test_a_resized_window_is_laid_out_again(start, size):
    window = start()
    window.xdotool("windowsize", window.id, *size)
    sidebar = arrange(size).sidebar
    corners = [sidebar.topleft, (sidebar.right - 1, sidebar.bottom - 1)]
    assert eventually(lambda: set(map(window.picture(size).getpixel, corners)) == {theme.BORDER})


@pytest.mark.parametrize(
    ("close", "ending"),
    [
        (lambda window: window.xdotool("key", "Escape"), (0, "")),
        (lambda window: window.xdotool("key", "ctrl+c"), (0, "")),
        (Window.click_close_button, (0, "")),
        (lambda window: window.process.send_signal(signal.SIGINT), (130, "Interrupted.")),
    ],
    ids=["escape", "ctrl-c in the window", "close button", "ctrl-c in the terminal"],
)
def test_it_closes_cleanly(start, close, ending):
    window = start()
    close(window)
    assert window.ending() == ending


def test_watch_an_agent_win_then_step_back_and_take_over(start, tmp_path):
    window = start(command="watch beeline --record run.json", enemies=0, traps=0)
    window.xdotool("key", "Up", "Up", "Up")
    eventually(lambda: "Victory" in window.title)
    window.xdotool("key", "Left")
    eventually(lambda: "Victory" not in window.title)
    window.xdotool("key", "Right")
    eventually(lambda: "Victory" in window.title)
    window.xdotool("key", "r", "Right", "Right", "t", "Down", "Left", "Escape", "y")
    assert window.ending() == (0, "")
    assert "You take over after step 2." in window.log
    replay = Replay.load(tmp_path / "run.json")
    assert (replay.verify().steps, replay.actions[2:]) == (4, (DOWN, LEFT))


def test_choose_from_the_start_menu_then_pause_and_ask_for_help(start):
    window = start(env_id=None)
    for keys, title in [
        ("Down Down Return", "Ninja Fog"),
        ("p", "Paused"),
        ("Escape h", "Help"),
        ("h p Up Up Return", "ninja-env"),
    ]:
        window.xdotool("key", *keys.split())
        eventually(lambda title=title: title in window.title)
    window.xdotool("key", "Escape")
    assert window.ending() == (0, "")


def test_the_mouse_brings_a_tooltip(start):
    window = start(enemies=0)
    plain = window.picture((800, 640))
    window.xdotool("mousemove", 250, 250)
    assert eventually(lambda: window.picture((800, 640)) != plain)


def test_in_the_arena_run_one_way_and_shoot_another_until_the_timer_wins(start, tmp_path):
    window = start("Ninja/Arena-v0", command="play --record run.json", levels=1, seconds=6, lives=9)
    window.xdotool("keydown", "Left", "keydown", "w", "sleep", 1.5, "keyup", "Left", "keyup", "w")
    eventually(lambda: "Victory" in window.title)
    window.xdotool("key", "Escape")
    assert window.ending() == (0, "")
    replay = Replay.load(tmp_path / "run.json")
    assert replay.verify()[:2] == ("won", 60)
    moves, shots = zip(*(divmod(action, 5) for action in replay.actions), strict=True)
    assert (set(moves), set(shots)) == ({LEFT, STAY}, {UP, STAY})
    assert min(moves.count(LEFT), shots.count(UP)) > 1
    assert (moves[-1], shots[-1]) == (STAY, STAY)


def test_the_depths_by_key_and_mouse_then_saved_and_continued(start, tmp_path):
    window = start("Ninja/Depths-v0", 1, "play --save game.json")
    window.xdotool("key", "i")
    eventually(lambda: "Bag" in window.title)
    window.xdotool("key", "Up", "Up", "Return", "Return")
    eventually(lambda: "The ninja eats the rice ball." in window.log)
    stage = arrange((800, 646)).stage
    window.xdotool("mousemove", stage.centerx + 32, stage.centery, "click", 1, "key", "Escape")
    assert window.ending() == (0, "")
    assert Replay.load(tmp_path / "game.json").actions == (ACTIONS["use 3"], RIGHT)
    window = start(None, command="play --env Ninja/Depths-v0 --save game.json")
    window.xdotool("key", "Down", "Escape")
    assert window.ending() == (0, "")
    assert Replay.load(tmp_path / "game.json").actions == (ACTIONS["use 3"], RIGHT, DOWN)


def test_a_killed_game_of_depths_goes_on(start, tmp_path):
    window = start("Ninja/Depths-v0", 1, "play --save game.json")
    window.xdotool("key", "Right", "Down")
    save = tmp_path / "game.json"
    eventually(lambda: save.exists() and len(Replay.load(save).actions) == 2)
    window.process.kill()
    window = start(None, command="play --env Ninja/Depths-v0 --save game.json")
    assert "At step 2: seed 1." in window.log


@pytest.mark.parametrize("layout", ["fr", "ru", "gr"])
def test_other_layouts(start, tmp_path, layout):
    window = start("Ninja/Depths-v0", 1, "play --save game.json")
    full_stop, pause = 60, 33  # X11's codes for the places of these keys on a US keyboard
    try:
        subprocess.run(["setxkbmap", layout], env=window.environment, check=True)
        window.xdotool("key", full_stop, pause)
        eventually(lambda: "Paused" in window.title)
        window.xdotool("key", "Escape", "Escape")
    finally:
        subprocess.run(["setxkbmap", "us"], env=window.environment, check=True)
    assert window.ending() == (0, "")
    assert Replay.load(tmp_path / "game.json").actions == (STAY,)
