"""Measures ``play --browser`` in a real Chromium, on this machine, in a window of 1920x1080."""

from __future__ import annotations

import asyncio
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
from playwright.sync_api import Page, sync_playwright
from websockets.asyncio.client import connect

from timing import answer

_KEYS = 40
_ARENA_S = 5
_TICK_S = 0.012  # As in canvas.js
# From a key's own time stamp to the first refresh of the screen after its picture is on the canvas.
_TIME_KEYS = """
window.delays = [];
addEventListener("keydown", (key) => addEventListener("frame", () =>
  requestAnimationFrame(() => delays.push(performance.now() - key.timeStamp)), {once: true}), true);
"""
# Two pictures between two refreshes count as one.
_COUNT_FRAMES = """
window.shown = new Set();
window.since = performance.now();
addEventListener("frame", () => requestAnimationFrame((time) => shown.add(time)));
"""


@contextmanager
def _serving(*options: str) -> Iterator[tuple[str, int]]:
    """Yield a server's address and its process id."""
    command = [sys.executable, "-m", "ninja_env", "play", "--browser", "--port=0", *options]
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "XDG_DATA_HOME": folder, "BROWSER": "true"}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as game:
            try:
                assert game.stdout is not None
                yield re.findall(r"http\S+", game.stdout.readline())[0], game.pid
            finally:
                game.terminate()
                game.communicate()


@contextmanager
def _playing(*options: str) -> Iterator[Page]:
    with _serving(*options) as (address, _), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1920, "height": 1080})
        page.goto(address)
        page.get_by_label("seed").wait_for()
        yield page


def key_delays() -> dict[str, float]:
    """The milliseconds until the first picture of a step shows, in Depths."""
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
        # The whole time counts, so a game that stalls or ends gets a low figure.
        return float(page.evaluate("1000 * shown.size / (performance.now() - since)"))


def whole_class(visitors: int) -> dict[str, float]:
    """The server's delay in milliseconds and its megabytes, if each visitor moves once a second."""
    delays: list[float] = []
    memory: list[float] = []

    async def visit(address: str, pid: int, number: int, everyone: asyncio.Barrier) -> None:
        async with connect(f"ws{address[4:]}&visitor={number}", proxy=None) as socket:

            async def ask(kind: str, **fields: object) -> float:
                await socket.send(json.dumps({"kind": kind, **fields}))
                wait = json.loads((await socket.recv(decode=False)).partition(b"\n")[0])["wait"]
                return 1 if wait is None else max(wait / 1000, _TICK_S)

            await ask("size", x=1366, y=768)
            await everyone.wait()
            await asyncio.sleep(number / visitors)
            for key in ("Left", "Right") * 4:
                pressed = time.perf_counter()
                await ask("down", key=key)
                delays.append(time.perf_counter() - pressed)
                wait = await ask("up", key=key)
                while wait < (left := pressed + 1 - time.perf_counter()):
                    await asyncio.sleep(wait)
                    wait = await ask("tick")
                await asyncio.sleep(left)
            memory.append(psutil.Process(pid).memory_info().rss)

    async def visit_all(address: str, pid: int) -> None:
        everyone = asyncio.Barrier(visitors)
        await asyncio.gather(*(visit(address, pid, each, everyone) for each in range(visitors)))

    with _serving("--env=Ninja/Maze-v0") as server:
        asyncio.run(visit_all(*server))
    return {"delay": 1000 * statistics.median(delays), "memory": max(memory) / 1e6}


if __name__ == "__main__":
    answer(key_delays, arena_frames, whole_class)
