"""A visit and the server, with a Python stand-in for the page. test_browser.py has the real one."""

import asyncio
import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import zlib
from contextlib import asynccontextmanager
from types import ModuleType

import numpy as np
import pygame
import pytest
from websockets import ConnectionClosed, InvalidStatus
from websockets.asyncio.client import connect
from websockets.sync.client import connect as connect_and_wait

from ninja_agents.evaluation import evaluate
from ninja_agents.notebooks import run_cells
from ninja_env import SettingError, episodes
from ninja_env.app import Clip, notebook, open_game, open_menu, server, show_film
from ninja_env.app.server import Server
from ninja_env.app.stack import Visitor
from ninja_env.app.visit import Visit
from ninja_env.cli import main
from ninja_env.cli.options import Display
from ninja_env.engine import DOWN, LEFT, RIGHT
from ninja_env.envs import NinjaEnv
from ninja_env.replays import Replay, data_folder, make_env, usual_save
from ninja_env.replays.films import Timeline, Turns, function_controller, replay_controller
from ninja_env.ui import Journal, Message
from processes import TESTS

MAZE, DEPTHS, ARENA = "Ninja/Maze-v0", "Ninja/Depths-v0", "Ninja/Arena-v0"


def game_of(env_id=MAZE, seed=None, record=None, **keywords):
    return lambda app: open_game(
        app, env_id, keywords, seed, critic=lambda *_: [], record=record, mark=app.resumed
    )


def menu(app):
    open_menu(app, lambda *_: [])


def replay(app):
    Clip(MAZE, {}, None, lambda _: replay_controller("run", [LEFT] * 9)).watch(app, None)


class Page:
    """Does what canvas.js does with a reply."""

    def __init__(self, program, name=""):
        self.visit = Visit(program, Visitor(name), Visitor(name).folder / "bookmark.json")
        self.send("size", x=400, y=330)

    def send(self, kind, **fields):
        header, _, packed = self.visit.answer(Message(kind, **fields)).partition(b"\n")
        self.news = news = json.loads(header)
        pixels = np.frombuffer(zlib.decompress(packed) if packed else b"", np.uint8)
        if kind == "size" and "size" in news:
            self.canvas = np.zeros((*news["size"][::-1], 4), np.uint8)
        for x, y, width, height in news.get("rects", ()):
            part, pixels = np.split(pixels, [4 * width * height])
            self.canvas[y : y + height, x : x + width] = part.reshape(height, width, 4)
        return news

    def tap(self, keys):
        for key in keys.split():
            news = self.send("down", key=key)
            self.send("up", key=key)
        return news

    @property
    def scene(self):
        return self.visit._app.scenes[-1]

    @property
    def moment(self):
        game = self.scene.game
        return type(self.scene), game.seed, game.steps, game.dungeon.to_text()


def test_the_patches_add_up_to_the_picture():
    page = Page(game_of(seed=3))
    page.tap("ArrowRight ArrowDown p ArrowDown Escape")
    plain = page.canvas.copy()
    rects = page.send("point", x=100, y=100)["rects"]
    assert (page.canvas != plain).any()
    assert sum(width * height for *_, width, height in rects) < 400 * 330 / 2
    assert page.canvas.tobytes() == pygame.image.tobytes(page.visit._panel._surface, "RGBA")
    assert (page.canvas[..., 3] == 255).all()


@pytest.mark.parametrize("size", [(0, -5), (100_000, 1), (100_000, 100_000), (3840, 2160)])
def test_no_size_makes_a_picture_too_small_or_huge(size):
    width, height = Page(game_of()).send("size", x=size[0], y=size[1])["size"]
    assert min(width, height) > 320
    assert width * height < 2_000_000


def test_a_sound_is_sent_once_and_then_named():
    page = Page(game_of(level="#@//.>#"))
    first, second, muted = page.tap("Right"), page.tap("Right"), page.tap("v Right Right")
    assert (first["sounds"], list(first["waves"])) == (["pick up"], ["pick up"])
    assert (second["sounds"], "waves" in second, muted["sounds"]) == (["pick up"], False, [])


def test_a_busy_server_does_not_take_a_tap_for_a_held_key():
    page = Page(game_of(level="#@....>#"))
    page.send("down", key="Right", at=5.0)
    time.sleep(0.3)
    page.send("tick", at=5.05)
    assert page.scene.game.steps == 1
    page.send("tick", at=5.3)
    assert page.scene.game.steps == 2


def test_keys_are_named_as_in_the_window():
    page = Page(game_of(DEPTHS, 1))
    for key, code in [(" ", "Space"), ("ю", "Period"), ("З", "KeyP")]:  # noqa: RUF001
        news = page.send("down", key=key, code=code)
    assert (page.scene.game.steps, news["title"].endswith("Paused")) == (2, True)


def test_leaving_the_tab_stops_the_arena_and_releases_its_keys():
    page = Page(game_of(ARENA, 1))
    assert ["w", "↑"] in page.send("down", key="w", code="KeyW")["buttons"]
    assert page.scene.time_left() < 1
    assert page.send("blur")["title"].endswith("Paused")
    assert page.scene.time_left() == float("inf")
    assert not page.visit._panel._held


@pytest.mark.parametrize(
    ("program", "keys"),
    [
        (game_of(), "Right Down"),
        (game_of(seed=3), "n Right"),
        (game_of(DEPTHS, 1), "Right Down"),
        (game_of(DEPTHS), "m"),
        (menu, "Down s 7 Enter Left"),
        (replay, "Right Right"),
        (replay, "Right t Down"),
    ],
)
def test_a_restart_goes_on_with_the_same_game(program, keys):
    page = Page(program)
    page.tap(keys)
    moment = page.moment
    page.visit.close()
    assert Page(program).moment == moment


def test_the_samples_open_and_a_damaged_bookmark_is_passed_over(capsys):
    assert server._read(TESTS / "samples" / "server-v1.json").token == "sample"
    data_folder().mkdir()
    path = shutil.copy(TESTS / "samples" / "bookmark-v1.json", data_folder() / "bookmark.json")
    assert Page(menu).moment[1:3] == (42, 2)
    path.write_text("{")
    assert Page(menu).news["title"] == "ninja-env"
    assert "cannot go on" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("content", "advice"),
    [
        ('{"version": 2, "token": []}', "used. It is in format version 2.*: upgrade ninja-env. "),
        ('{"version": 1}', r"It is damaged \(.*token.*\). Deleting it"),
        ("[" * 100_000, "It is damaged"),
        ("", "is empty: delete it"),
    ],
    ids=["newer", "incomplete", "nested", "empty"],
)
def test_a_servers_record_that_cannot_be_used_is_named_and_left_alone(content, advice):
    path = data_folder() / "servers" / "8000.json"
    path.parent.mkdir(parents=True)
    path.write_text(content)
    with pytest.raises(SettingError, match=f"8000.json .*{advice}"):
        Server(menu, "", "127.0.0.1", 0, False)
    assert path.read_text() == content


def test_a_game_that_was_quit_starts_again_at_a_key():
    page = Page(game_of(seed=3))
    assert "You have quit" in page.tap("Right Escape y")["notice"]
    assert "You have quit" in page.send("tick")["notice"]
    assert Page(game_of(seed=3)).moment[2] == 0
    assert (page.tap("Right")["notice"], page.moment[2]) == (None, 0)


def test_an_error_is_shown_and_the_game_is_kept(monkeypatch, capsys):
    page = Page(game_of(DEPTHS, 1))
    page.tap("Right")
    monkeypatch.setattr(page.scene, "advance", lambda: 1 / 0)
    assert "division by zero" in page.send("tick")["notice"]
    assert "Traceback" in capsys.readouterr().out
    assert Replay.load(usual_save(DEPTHS)).actions == (RIGHT,)


def test_a_guest_has_files_of_their_own(tmp_path):
    for name, key in (("", "Right"), ("ann", "Down")):
        page = Page(game_of(DEPTHS, 1, tmp_path / "run.json"), name)
        page.tap(f"{key} m" if name else key)
        page.visit.close()
    folder = data_folder() / "visitors" / "ann"
    files = usual_save(DEPTHS), usual_save(DEPTHS, folder), *sorted(tmp_path.iterdir())
    assert [Replay.load(file).actions[0] for file in files] == [RIGHT, DOWN, DOWN, RIGHT]
    assert list(data_folder().rglob("settings.json")) == [folder / "settings.json"]


@asynccontextmanager
async def serving(program, port=0, command="command"):
    served = Server(program, command, "127.0.0.1", port)
    task = asyncio.create_task(served.run())
    try:
        yield served
    finally:
        task.cancel()
        await asyncio.wait([task])
        served.close()


def visit(served, name, address=None, **options):
    address = (address or served.addresses[0]).replace("http", "ws", 1)
    return connect(f"{address}&visitor={name}", proxy=None, **options)


async def ask(socket, kind="size", **fields):
    await socket.send(json.dumps({"kind": kind, **fields}))
    return json.loads((await socket.recv()).partition(b"\n")[0])


async def get(served, address, **headers):
    reader, writer = await asyncio.open_connection("127.0.0.1", served.port)
    lines = [f"{name}: {x}" for name, x in {"Host": f"localhost:{served.port}", **headers}.items()]
    path = address.partition(str(served.port))[2]
    writer.write("\r\n".join([f"GET {path} HTTP/1.1", *lines, "", ""]).encode())
    response = (await reader.read()).decode()
    writer.close()
    return int(response.split()[1]), response


def in_a_loop(test):
    """Run an ``async`` test."""
    return functools.wraps(test)(lambda **given: asyncio.run(asyncio.wait_for(test(**given), 60)))


@in_a_loop
async def test_only_the_token_from_the_same_origin_gets_in():
    async with serving(menu) as served:
        [address] = served.addresses
        status, page = await get(served, address)
        assert (status, "no-referrer" in page) == (200, True)
        for wrong in (address[:-1], address.partition("?")[0], f"{address}%C3%A9"):
            assert (await get(served, wrong))[0] == 403
        for headers in ({"Origin": "http://localhost:1"}, {"Host": "game.example"}):
            assert (await get(served, address, **headers))[0] == 403
        assert [(await get(served, served.ticket_address))[0] for _ in range(2)] == [303, 403]
        with pytest.raises(InvalidStatus, match="403"):
            await visit(served, "ann", origin="null")
        served.addresses = [address[:-1]]
        with pytest.raises(InvalidStatus, match="403"):
            await visit(served, "ann")


@in_a_loop
async def test_a_restart_keeps_the_address_the_owner_and_each_game():
    rounds = []
    for port, names in ((0, ["ann", "bob"]), (None, ["bob", "ann"])):
        async with serving(game_of(), port) as served:
            titles = {}
            for name in names:
                async with visit(served, name) as socket:
                    titles[name] = (await ask(socket))["title"]
            rounds.append((served.addresses, served._record.owner, titles))
            with pytest.raises(SettingError, match="another --host or --port"):
                Server(menu, "", "127.0.0.1", served.port)
    assert rounds[0] == rounds[1]
    assert len(list(data_folder().glob("visitors/*"))) == 1


@in_a_loop
async def test_the_limits_and_a_second_tab(monkeypatch):
    monkeypatch.setattr(server, "MAX_VISITORS", 2)

    async def code_after(socket, text="{}"):
        with pytest.raises(ConnectionClosed) as closed:  # noqa: PT012
            await socket.send(text)
            await socket.recv()
        return closed.value.rcvd.code

    async with serving(game_of()) as served:
        ann, bob = await visit(served, "ann"), await visit(served, "bob")
        title = (await ask(ann))["title"]
        assert await code_after(await visit(served, "cat")) == 4001
        again = await visit(served, "ann")
        assert (await ask(again))["title"] == title
        assert await code_after(ann) == 4000
        assert await code_after(bob, " " * (server.MAX_MESSAGE_BYTES + 1)) == 1009
        assert await code_after(again, '{"kind": "click", "x": 1e99}') == 4002
        for name in ("cat", "dan", "ann"):  # The absent make room, and lose nothing.
            async with visit(served, name) as socket:
                last = (await ask(socket))["title"]
        assert (last, len(served._visits)) == (title, 2)


@in_a_loop
async def test_a_visitor_does_not_wait_for_another():
    done = threading.Event()

    def program(app):
        game_of()(app)
        assert app.visitor.name or done.wait(30)

    async with serving(program) as served, visit(served, "a") as slow, visit(served, "b") as quick:
        waiting = asyncio.create_task(ask(slow))
        assert ("title" in await ask(quick), waiting.done()) == (True, False)
        done.set()
        assert "title" in await waiting


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("play --port 9", "for --browser"),
        ("play --browser --set size=2", "size=2"),
        ("watch random --browser --gif a.gif", "drop it or --browser"),
        ("replay a.json --browser --verify", "drop it or --browser"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_served(capsys, command, named):
    assert main(command.split()) == 2
    assert named in capsys.readouterr().err


async def title_for(served, name, address=None):
    async with visit(served, name, address) as socket:
        return (await ask(socket))["title"]


@in_a_loop
async def test_the_users_own_game_follows_their_address_and_never_the_shared_one():
    async with serving(game_of()) as served:
        await title_for(served, "ann", served.shared_addresses[0])  # She comes through a tunnel.
        assert served._record.owner == ""
        own = await title_for(served, "firefox")
    async with serving(game_of(), None) as served:
        titles = [await title_for(served, name) for name in ("ann", "chrome", "firefox")]
    assert [title == own for title in titles] == [False, True, False]


@in_a_loop
async def test_a_shared_address_does_not_open_a_later_command():
    async with serving(menu) as served:
        [shared] = served.shared_addresses
    async with serving(replay, None, "another command") as served:
        assert (await get(served, shared))[0] == 403


@in_a_loop
async def test_two_servers_of_one_command_keep_their_games_apart():
    rounds, ports = [], (0, 0)
    for _ in range(2):
        async with serving(game_of(), ports[0]) as one, serving(game_of(), ports[1]) as other:
            rounds.append([await title_for(served, "ann") for served in (one, other)])
            ports = one.port, other.port
    assert (len(set(rounds[0])), rounds[1]) == (2, rounds[0])


def test_a_full_disk_loses_no_game_and_a_guest_sees_no_path(monkeypatch):
    def fail(*_):
        raise OSError(28, "No space left on device", "/home/teacher/run.json")

    page = Page(game_of(), "ann")
    page.tap("Right Down")
    moment = page.moment
    monkeypatch.setattr(page.scene, "_keep", fail)
    notice = page.tap("Escape y")["notice"]
    page.visit.close()
    assert Page(game_of(), "ann").moment == moment
    assert ("has stopped" in notice, "teacher" in notice) == (True, False)


def test_choosing_another_game_asks_first():
    page = Page(menu)
    page.tap("Enter Right p Up Up")
    assert page.tap("Enter")["title"].endswith("Leave?")
    assert page.tap("y")["title"] == "ninja-env"


def test_a_film_outside_a_notebook_is_refused():
    with pytest.raises(SettingError, match="save_gif"):
        show_film(NinjaEnv(MAZE, level="#@>#"), lambda _: RIGHT)


def test_a_notebook_that_is_marked_shows_no_game_and_no_film():
    cell = (
        "import ninja_env.episodes\nfrom ninja_env.episodes import play\n"
        "play(None, seed=1)\nninja_env.episodes.show_film(None, None)\nagent = 3"
    )
    run_cells({"cell": cell}, module := ModuleType("work"))
    assert (module.agent, episodes.show_film) == (3, show_film)


@pytest.mark.slow
@pytest.mark.posix
def test_ctrl_c_does_not_wait_for_an_agent_that_thinks(tmp_path):
    (tmp_path / "agent.py").write_text(
        "import threading\n"
        "def act(obs):\n"
        "    if threading.current_thread() is not threading.main_thread():\n"
        "        print('thinking', flush=True)\n"
        "        threading.Event().wait()\n"
        "    return 0\n"
    )
    command = [sys.executable, "-m", "ninja_env", "watch", "agent.py", "--browser", "--port=0"]
    options = {"cwd": tmp_path, "env": {**os.environ, "BROWSER": "true"}, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            address = process.stdout.readline().split()[-1].replace("http", "ws")
            with connect_and_wait(address, proxy=None) as socket:
                socket.send('{"kind": "size"}')
                assert "thinking\n" in process.stdout
                process.send_signal(signal.SIGINT)
                assert process.wait(20) == 0
        finally:
            process.kill()


@pytest.mark.posix
def test_an_idle_server_stops_at_a_signal_that_reaches_another_thread():
    code = """
import signal, threading, time
from ninja_env.app.server import run_in_browser

def stop():
    while signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        time.sleep(0.01)
    time.sleep(0.1)  # The server is then waiting.
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)

threading.Thread(target=stop).start()
run_in_browser(lambda app: None, "idle", None, 0, False)
"""
    environment = {**os.environ, "BROWSER": "true"}
    subprocess.run([sys.executable, "-P", "-c", code], env=environment, check=True, timeout=60)


def test_a_restart_with_a_seed_does_not_take_up_another_game_from_the_save():
    page = Page(game_of(DEPTHS, 1))
    page.tap("Right")
    page.visit.close()
    window = Visit(game_of(DEPTHS, 2), Visitor())
    window.answer(Message("size"))
    window.answer(Message("down", key="Right"))
    window.close()
    assert Replay.load(usual_save(DEPTHS)).seed == 2
    assert Page(game_of(DEPTHS, 1)).moment[1] == 1


def test_a_game_that_raises_is_kept_up_to_that_step(tmp_path, monkeypatch, capsys):
    step = NinjaEnv.step_game
    monkeypatch.setattr(NinjaEnv, "step_game", lambda env, x: 1 / 0 if x == LEFT else step(env, x))
    page = Page(game_of(record=tmp_path / "run.json"))
    page.tap("Right Down")
    moment = page.moment
    assert "has stopped" in page.tap("Left")["notice"]
    assert capsys.readouterr().out.count("Traceback") == 1
    assert Replay.load(tmp_path / "run.json").actions == (RIGHT, DOWN)
    page.tap("Enter")
    assert page.moment == moment


def test_a_bookmark_that_cannot_be_drawn_is_dropped(monkeypatch):
    page = Page(game_of())
    page.tap("Right")
    page.visit.close()
    with monkeypatch.context() as patch:
        patch.setattr("ninja_env.ui.Screen.draw", lambda *_: 1 / 0)
        assert "has stopped" in Page(game_of()).news["notice"]
    assert Page(game_of()).moment[2] == 0


@pytest.mark.parametrize("row", ["Down", "Down Down", "Down Down Down", "Up"])
def test_the_pause_menu_asks_before_it_drops_a_game(row):
    page = Page(game_of())
    page.tap("Right")
    moment = page.moment
    assert page.tap(f"p {row} Enter")["title"].endswith("?")
    assert (page.tap("Enter")["notice"], page.moment) == (None, moment)


def test_a_seed_for_a_game_that_is_saved_asks_first():
    page = Page(game_of(DEPTHS, 1))
    assert "You have quit" in page.tap("Right p Up Enter")["notice"]
    page = Page(menu)
    titles = [page.tap(keys)["title"] for keys in ("Down " * 6 + "s", "y", "7 Enter")]
    assert (titles[:2], page.moment[1]) == (["New game?", "Seed"], 7)


def test_a_restart_keeps_a_viewer_paused():
    page = Page(replay)
    page.tap("Right")
    page.visit.close()
    assert Page(replay).scene.time_left() == float("inf")


def test_visitors_who_share_a_users_agent_see_the_episodes_of_evaluate(tmp_path, monkeypatch):
    (agent := tmp_path / "agent.py").write_text(
        "import random\n"
        "class Agent:\n"
        "    def seed(self, seed): global count; count = 0\n"
        "    def __call__(self, obs):\n"
        "        global count; count += 1\n"
        "        return (count + random.randrange(4)) % 4\n"
    )
    programs = []
    monkeypatch.setattr(Display, "run", lambda _, program, *what: programs.append(program))
    main(["watch", str(agent), "--browser", "--set=max_episode_steps=6"])
    pages = [Page(programs[0], name) for name in ("ann", "bob")]
    for page in pages * 6:
        page.tap("Right")
    seeds = [page.moment[1] for page in pages]
    rows = evaluate(agent, seeds=seeds, settings={"max_episode_steps": 6}).rows
    shown = {page.moment[1]: page.scene._timeline.actions_to(6) for page in pages}
    assert shown == {row.seed: [*row.actions] for row in rows}


def test_a_kernel_can_ask_for_the_window(monkeypatch):
    shown = []
    monkeypatch.setattr(notebook, "_in_notebook", lambda: True)
    monkeypatch.setattr(notebook, "_show_widget", lambda *_: shown.append("widget"))
    monkeypatch.setattr(notebook, "run_in_window", lambda *_: shown.append("window"))
    for window in (False, True):
        notebook.play(NinjaEnv(MAZE, render_mode="human"), window=window)
    assert shown == ["widget", "window"]


def test_taking_turns_plays_the_same_episode_under_shared_spaces():
    """Tabular numbers its moves otherwise than the spaces that it shares with the maze."""
    tabular = "Ninja/Tabular-v0"
    make = functools.partial(make_env, tabular, {"spaces_of": [MAZE, tabular]})

    def controller(env):
        return function_controller(lambda obs: zlib.crc32(obs["grid"].tobytes()) % 4, env)

    def actions(make_controller):
        timeline = Timeline(env := make(), 1, make_controller(env), Journal())
        timeline.seek(8)
        return list(timeline.actions_to(timeline.step))

    turns = Turns(make, controller)
    assert actions(functools.partial(turns.controller, "agent")) == actions(controller)
