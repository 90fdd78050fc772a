"""Measures ``play --browser`` in a real Chromium, on this machine, in a window of 1920x1080."""

from __future__ import annotations

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from timing import answer

_KEYS = 40
_ARENA_S = 5
# From a key's own time stamp to the first refresh of the screen after its picture is on the canvas.
_TIME_KEYS = """
window.delays = [];
addEventListener("keydown", (key) => addEventListener("frame", () =>
  requestAnimationFrame(() => delays.push(performance.now() - key.timeStamp)), {once: true}), true);
"""
# Two pictures between two refreshes count as one.
_COUNT_FRAMES = """
window.shown = new Set();
addEventListener("frame", () => requestAnimationFrame((time) => shown.add(time)));
"""


@contextmanager
def _playing(*options: str) -> Iterator[Page]:
    command = [sys.executable, "-m", "ninja_env", "play", "--browser", "--port=0", *options]
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        environment = {**os.environ, "XDG_DATA_HOME": folder, "BROWSER": "true"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as game:
            try:
                assert game.stdout is not None
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1920, "height": 1080})
                page.goto(re.findall(r"http\S+", game.stdout.readline())[0])
                page.get_by_label("seed").wait_for()
                yield page
            finally:
                game.terminate()


def key_delays() -> dict[str, float]:
    """The milliseconds until a step shows, in Depths, where each step scrolls the whole map."""
    with _playing("--env=Ninja/Depths-v0", "--seed=1") as page:
        page.evaluate(_TIME_KEYS)
        for press in range(_KEYS):
            page.wait_for_timeout(500)  # A frame of the last step's animation would count as this.
            page.keyboard.press("ArrowLeft" if press % 2 else "ArrowRight")
        page.wait_for_timeout(500)
        delays = sorted(page.evaluate("delays"))
    assert len(delays) == _KEYS
    return {"median": statistics.median(delays), "slow": delays[round(0.95 * _KEYS) - 1]}


def arena_frames() -> float:
    """The different pictures a second that reach the screen, while the wizard runs and shoots."""
    with _playing("--env=Ninja/Arena-v0", "--seed=1", "--set=lives=9") as page:
        page.keyboard.down("w")
        page.wait_for_timeout(3000)  # The first enemies come in.
        page.evaluate(_COUNT_FRAMES)
        for key in ("ArrowLeft", "ArrowRight") * _ARENA_S:
            page.keyboard.press(key, delay=500)
        times = page.evaluate("[...shown]")
    return float(1000 * (len(times) - 1) / (times[-1] - times[0]))


if __name__ == "__main__":
    answer(key_delays, arena_frames)
