"""The page in a real Chromium, and the widget in a real JupyterLab.

Set SCREENSHOTS to a folder to look at what they show.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import nbformat
import pytest

from ninja_agents.evaluation import evaluate
from ninja_env.engine import DOWN, LEFT, RIGHT, STAY, UP
from ninja_env.replays import Replay
from sessions import actions_of

pytestmark = [pytest.mark.slow, pytest.mark.posix]

DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {
    "viewport": {"width": 390, "height": 750},
    "device_scale_factor": 3,
    "has_touch": True,
    "is_mobile": True,
}
PICTURE = "document.querySelector('.ninja-env canvas').toDataURL()"
COUNT_SOUNDS = """
const start = AudioBufferSourceNode.prototype.start;
AudioBufferSourceNode.prototype.start = function () { window.heard = true; start.call(this); };
"""
# As in Colab, a reply comes 150 ms after its message.
SLOW_LINE = """
const send = WebSocket.prototype.send;
WebSocket.prototype.send = function (text) { setTimeout(() => send.call(this, text), 150); };
window.frames_ = 0;
addEventListener("frame", () => frames_++);
"""


@pytest.fixture(scope="module")
def chromium():
    if not (path := shutil.which("chromium")):
        pytest.skip("needs chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(chromium):
    contexts, errors = [], []

    def open_page(address, device=DESKTOP, script=""):
        contexts.append(chromium.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(90_000)
        page.on("pageerror", lambda error: errors.append(error))  # noqa: PLW0108
        page.add_init_script(script)
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def start(tmp_path):
    """Start a module of Python, and return its process and the first address that it prints."""
    processes = []

    def start_one(*command):
        process = subprocess.Popen(
            [sys.executable, "-m", *command],
            cwd=tmp_path,
            env={**os.environ, "BROWSER": "true", "HOME": str(tmp_path)},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        processes.append(process)
        addresses = (re.search(r"http://127\S+", line) for line in process.stdout)
        return process, next(filter(None, addresses))[0]

    yield start_one
    for process in processes:
        if process.returncode is None:
            with process:
                process.terminate()
                with suppress(subprocess.TimeoutExpired):  # JupyterLab sometimes hangs as it exits.
                    process.communicate(timeout=20)
                process.kill()


@pytest.fixture
def serve(start):
    return lambda command, port="--port=0": start(
        "ninja_env", *f"{command} --browser {port}".split()
    )


def stop(process, number=signal.SIGINT):
    process.send_signal(number)
    printed, _ = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in printed) == (0, False), printed


def shows(page, title):
    page.get_by_role("application", name=re.compile(title)).wait_for()


def press(page, keys, title=None):
    for key in keys.split():
        page.keyboard.press(key)
    if title is not None:
        shows(page, title)


def photograph(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.wait_for_timeout(300)
        page.screenshot(path=Path(folder, f"{name}.png"), scale="css")


def test_from_the_menu_through_a_reload_and_a_restart(serve, visit, tmp_path):
    process, address = serve("play --record run.json")
    page, requests = visit(address), []
    page.on("request", lambda request: requests.append(request.url))
    shows(page, "^ninja-env$")
    photograph(page, "menu")
    press(page, "s 4 2 Enter ArrowRight ArrowDown p", "Maze - seed 42 - Paused")
    page.reload()
    shows(page, "seed 42 - Paused")
    press(page, "Escape", "seed 42$")
    shows(visit(address), "^ninja-env$")

    stop(process, signal.SIGTERM)
    page.get_by_text("The connection is lost").wait_for()
    photograph(page, "lost")
    process, again = serve("play --record run.json", port="")
    page.get_by_text("The connection is lost").wait_for(state="hidden")
    plain = page.evaluate(PICTURE)
    page.mouse.move(400, 300)
    page.wait_for_function(f"plain => {PICTURE} !== plain", arg=plain)
    photograph(page, "tooltip")
    press(page, "ArrowUp Escape", "Leave")
    press(page, "y", "^ninja-env$")
    stop(process)
    assert (again, set(requests)) == (address, {address})
    assert Replay.load(tmp_path / "run.json").actions == (RIGHT, DOWN, UP)


def test_a_win_is_heard_and_enters_the_best_results(serve, visit):
    page = visit(serve("play --env Ninja/Tiny-v0 --seed 5")[1], script=COUNT_SOUNDS)
    shows(page, "seed 5")
    ways = ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight")
    press(page, " ".join(ways[x] for x in actions_of("optimal", "Ninja/Tiny-v0", 5)), "Victory")
    page.wait_for_function("() => window.heard")
    press(page, "b", "Best of Tiny")
    press(page, "Enter", "seed 5$")


def test_watching_steps_both_ways_and_takes_over(serve, visit, tmp_path):
    process, address = serve("watch beeline --seed 3 --set enemies=0 --set traps=0 --record a.json")
    page = visit(address)
    shows(page, "seed 3")
    press(page, "ArrowUp ArrowUp ArrowUp", "Victory")
    press(page, "ArrowLeft", "seed 3$")
    photograph(page, "watch")
    press(page, "r ArrowRight ArrowRight t ArrowDown ArrowLeft p", "Paused")
    stop(process)
    assert Replay.load(tmp_path / "a.json").actions[2:] == (DOWN, LEFT)
    page = visit(serve("replay a.json")[1])
    shows(page, "Unfinished")


def test_the_arena_goes_on_over_a_slow_line_and_pauses_without_the_focus(serve, visit, tmp_path):
    process, address = serve("play --env Ninja/Arena-v0 --seed 1 --set lives=9 --record a.json")
    page = visit(address, script=SLOW_LINE)
    shows(page, "seed 1")
    page.keyboard.down("w")
    page.wait_for_function("() => frames_ > 30")
    page.evaluate("document.activeElement.blur()")
    shows(page, "Paused")
    page.mouse.click(300, 300)
    page.evaluate("frames_ = 0")
    page.wait_for_function("() => frames_ > 30")
    stop(process)
    shots = [action % 5 for action in Replay.load(tmp_path / "a.json").actions]
    assert (shots[0], set(shots[-5:])) == (UP, {STAY})


def test_a_phone_plays_by_touch(serve, visit, tmp_path):
    process, address = serve("play --record run.json")
    page = visit(address, PHONE)

    def tap(keys, title, name):
        for key in keys.split():
            page.get_by_role("button", name=key, exact=True).tap()
        shows(page, title)
        photograph(page, f"phone-{name}")
        size = page.viewport_size
        for box in (each.bounding_box() for each in page.locator("button, canvas").all()):
            assert 0 <= box["x"] <= size["width"] - box["width"]
            assert 0 <= box["y"] <= size["height"] - box["height"]

    tap("", "ninja-env", "menu")
    tap("S 4 2 7 Backspace", "Seed", "seed")
    tap("Enter Right Down", "Maze - seed 42", "maze")
    tap("Esc Y Down Down Down Down Down Enter w", "Arena", "arena")
    assert Replay.load(tmp_path / "run.json").actions == (RIGHT, DOWN)
    page.set_viewport_size({"width": 750, "height": 340})
    tap("d", "Arena", "arena-wide")
    tap("Esc Y Down Enter", "Depths", "depths-wide")
    page.set_viewport_size(PHONE["viewport"])
    tap("Right", "Depths", "depths")
    stop(process)


CELLS = [
    """import gymnasium as gym, ninja_agents, pathlib
from ninja_env.episodes import play, show_film
env = gym.make("Ninja/Maze-v0", max_episode_steps=4)
show_film(env, ninja_agents.load("beeline", env), seed=3)""",
    "play(env, 42, lambda *game: pathlib.Path('kept').write_text(str(game)))\nenv.reset();",
]


def test_in_jupyterlab(start, visit, tmp_path):
    path = tmp_path / "game.ipynb"
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, CELLS)])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    nbformat.write(notebook, path)
    offline = (
        "--LabApp.news_url=None --LabApp.extension_manager=readonly "
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"
    )
    options = f"--no-browser --allow-root --ip=127.0.0.1 --expose-app-in-browser {offline}"
    _, address = start("jupyterlab", *options.split())
    page = visit(
        address.replace("/lab", "/lab/tree/game.ipynb"),
        {"viewport": {"width": 1366, "height": 1000}},
    )
    page.get_by_text("| Idle").wait_for()

    def command(name):
        page.evaluate("async name => { await jupyterapp.commands.execute(name) }", name)

    command("notebook:run-all-cells")
    shows(page, "seed 42")
    page.locator(".ninja-env canvas").click(position={"x": 5, "y": 5})
    # In JupyterLab these would add, delete and change cells, and then leave the output.
    press(page, "a b d d m x ArrowRight ArrowDown Escape", "Leave")
    photograph(page, "jupyterlab")
    press(page, "y")
    page.get_by_text("You have quit").wait_for()
    assert (tmp_path / "kept").read_text() == str((42, [RIGHT, DOWN]))
    command("docmanager:save")
    cells = nbformat.read(path, 4).cells
    assert [(cell.cell_type, cell.source) for cell in cells] == [("code", each) for each in CELLS]

    command("notebook:shutdown-kernel")
    page.reload()
    film = page.locator("img[src^='data:image/gif']")
    film.scroll_into_view_if_needed()
    assert film.evaluate("image => image.decode().then(() => image.naturalWidth)") == 800
    photograph(page, "film")


def test_a_study_keeps_visitors_apart_and_survives_a_killed_server(serve, visit, tmp_path):
    command = "play --env Ninja/Tiny-v0 --seeds 5,2 --out study --agent-view"
    process, address = serve(command)
    ada, bo = visit(address), visit(address, PHONE)
    ways = ("ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight")
    first, second = (actions_of("optimal", "Ninja/Tiny-v0", seed, split="test") for seed in (5, 2))
    for page in (ada, bo):
        shows(page, "^Ninja Tiny$")
        press(page, f"{ways[first[0]]} p", "Paused")
    press(bo, "Escape", "^Ninja Tiny$")
    photograph(bo, "study-phone")

    process.kill()
    process.communicate()
    process, _ = serve(command, port="")
    ada.reload()
    shows(ada, "^Ninja Tiny$")
    press(ada, " ".join(ways[x] for x in first[1:]), "Victory")
    photograph(ada, "study")
    press(ada, "Enter", "^Ninja Tiny$")
    press(ada, " ".join(ways[x] for x in second), "Victory")
    stop(process)
    results = evaluate(tmp_path / "study", regret=False)
    assert [list(row.actions) for row in results.rows] == [first, second]
    assert [(player.finished, player.begun) for player in results.unfinished] == [(0, 1)]
