"""The web server of ``--browser``. It serves one page, and a socket for each visitor."""

from __future__ import annotations

import asyncio
import base64
import hashlib
import hmac
import ipaddress
import logging
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import msgspec
import psutil
from websockets import ConnectionClosed, Request, Response
from websockets.asyncio.server import ServerConnection, serve

from ninja_env.app.stack import App, Program, Visitor, interrupt_on_hangup
from ninja_env.app.visit import Visit
from ninja_env.engine import SettingError
from ninja_env.files import fingerprint_of, write_bytes
from ninja_env.replays import data_folder, print_message, read_record
from ninja_env.ui import SCRIPT, STYLE, Message, Panel

MAX_VISITORS = 256
MAX_MESSAGE_BYTES = 1024
USUAL_PORT = 8642

_VERSION = 1
_CLOSE_S = 1
_SAVING_S = 10
_SIGNAL_CHECK_S = 0.2
_CROWD = 10  # Any further visitors get coarser pictures.
# The page shows the reason for a code from 4000 on, and waits for a click.
_TAKEN_OVER = 4000, "This game is now open in another tab. Click to play it here."
_FULL = 4001, "The server has all the visitors that it can take. Click to try again."
_UNREADABLE = 4002, "The server cannot read this page's messages. Reload the page."

_MODULE = f"{SCRIPT}page();"
_PAGE = f"""<!doctype html><html lang="en"><meta charset="utf-8"><title>ninja-env</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>{STYLE}</style><body><script type="module">{_MODULE}</script></html>"""
_MODULE_HASH = base64.b64encode(hashlib.sha256(_MODULE.encode()).digest()).decode()
_HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": f"default-src 'none'; script-src 'sha256-{_MODULE_HASH}'; "
    "style-src 'unsafe-inline'; img-src data:; connect-src 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class _Record(msgspec.Struct):
    """What is remembered of a port, so that its address and its tabs outlast a restart.

    Attributes:
        token: The user's own, which is never given to others.
        command: The fingerprint of what it last served.
        owner: The visitor who has the user's own saves.
    """

    version: int
    token: str
    command: str = ""
    owner: str = ""


def run_in_browser(
    program: Program, command: str, host: str | None, port: int | None, has_saves: bool
) -> None:
    """Serve a program until Ctrl-C. A game goes on after a restart with the same ``command``."""
    program(App(Panel()))  # A mistake in the command is refused now, and not on the page.
    server = Server(program, command, host or "127.0.0.1", port, has_saves)
    print_message("Play at " + "\n  or at ".join(server.addresses))
    if server.is_private:
        print_message(f"That address is yours. Give others {server.shared_addresses[0]}")
        if "SSH_CONNECTION" in os.environ:
            print_message(f"Over SSH, connect with -L {server.port}:127.0.0.1:{server.port} first.")
    else:
        print_message("Anyone who can reach this machine and has that address can play.")
    print_message("Ctrl-C stops the server.")
    # Without a desktop, Python would start a text browser in this terminal.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
        threading.Thread(target=webbrowser.open, args=[server.ticket_address], daemon=True).start()
    try:
        with suppress(KeyboardInterrupt):
            asyncio.run(server.run())
    finally:
        server.close()


class _Worker:
    """Calls a visit's methods in order, in a thread of its own, until it has called `close`.

    An executor's thread would keep Python from exiting for as long as an agent thinks.
    """

    def __init__(self, visit: Visit) -> None:
        self._jobs = SimpleQueue[tuple[Future[Any], Callable[..., Any], tuple[object, ...]]]()
        threading.Thread(target=self._work, args=[visit], daemon=True).start()

    def submit(self, method: Callable[..., Any], *arguments: object) -> Future[Any]:
        future = Future[Any]()
        future.set_running_or_notify_cancel()
        self._jobs.put((future, method, arguments))
        return future

    def _work(self, visit: Visit) -> None:
        method = None
        while method is not Visit.close:
            future, method, arguments = self._jobs.get()
            try:
                future.set_result(method(visit, *arguments))
            except Exception as error:
                future.set_exception(error)


class Server:
    """Gives each visitor a `Visit`, in a thread of its own so that none waits for another.

    Attributes:
        is_private: Whether only this machine can reach it.
        addresses: Where the user plays. Only a private server's lead to their own saves.
        shared_addresses: Where others play, for as long as the command is the same.
        ticket_address: An address that leads to the real one, once. A browser is started with it,
            since other users can read a program's arguments.
    """

    def __init__(
        self, program: Program, command: str, host: str, port: int | None, has_saves: bool = True
    ) -> None:
        self._program = program
        self._has_saves = has_saves
        self._command = fingerprint_of(command.encode(errors="backslashreplace"))
        self._visits: dict[str, _Worker] = {}  # The longest absent come first.
        self._connections: dict[str, ServerConnection] = {}
        self._ticket: str | None = secrets.token_urlsafe()

        folder = data_folder() / "servers"
        folder.mkdir(0o700, parents=True, exist_ok=True)  # Only the user may read the tokens.
        records = {int(x.stem): _read(x) for x in folder.glob("*.json") if x.stem.isdecimal()}
        known = sorted(records, key=lambda each: (records[each].command != self._command, each))
        self._socket = _listen(host, [*known, USUAL_PORT, 0] if port is None else [port])
        bound, self.port = self._socket.getsockname()[:2]
        self._path = folder / f"{self.port}.json"
        self._record = records.get(self.port) or _Record(_VERSION, secrets.token_urlsafe(16))
        self._record.command = self._command
        write_bytes(self._path, msgspec.json.encode(self._record))

        self.is_private = _is_loopback(bound)
        self._host = host.lower()
        names = [host]
        if ipaddress.ip_address(bound).is_unspecified:
            # A phone seldom knows a machine's name, and we cannot tell which network it is on.
            found = (each for card in psutil.net_if_addrs().values() for each in card)
            names = [x.address for x in found if x.family == self._socket.family] or names
            names.sort(key=_is_loopback)
        starts = [f"http://{f'[{x}]' if ':' in x else x}:{self.port}/?token=" for x in names]
        shared = hmac.digest(self._record.token.encode(), self._command.encode(), "sha256")
        self._shared_token = shared[:16].hex()
        self._token = self._record.token if self.is_private else self._shared_token
        self.addresses = [start + self._token for start in starts]
        self.shared_addresses = [start + self._shared_token for start in starts]
        self.ticket_address = f"{starts[-1]}{self._ticket}"

    async def run(self) -> None:
        """Serve until this is cancelled, or the terminal is closed."""
        signals: list[object] = []
        server = await serve(
            self._talk,
            sock=self._socket,
            process_request=self._admit,
            max_size=MAX_MESSAGE_BYTES,
            compression=None,
            close_timeout=_CLOSE_S,
            server_header=None,
            logger=logging.Logger("unheard", logging.CRITICAL),  # Its lines could hold the token.
        )
        try:
            with interrupt_on_hangup(lambda number, _: signals.append(number)):
                while not signals:  # A signal does not always wake a loop that has other threads.
                    await asyncio.sleep(_SIGNAL_CHECK_S)
        finally:
            server.close()
            with suppress(TimeoutError):  # An agent may think for ever.
                await asyncio.wait_for(server.wait_closed(), 2 * _CLOSE_S)

    def close(self) -> None:
        """Save every visitor's game. One that stays busy keeps what it last saved."""
        self._socket.close()
        wait([visit.submit(Visit.close) for visit in self._visits.values()], _SAVING_S)

    def _admit(self, connection: ServerConnection, request: Request) -> Response | None:
        """Answer a request, unless it is for a socket that may be opened."""
        host = request.headers.get("Host", "")
        name = urlsplit(f"//{host}").hostname or ""
        origins = {f"{scheme}://{host}" for scheme in ("http", "https")}
        # A site can point its own name at this machine, and would then pass for the same origin.
        is_rebound = self.is_private and not (
            name in (self._host, "localhost") or _is_loopback(name)
        )
        if is_rebound or not origins.issuperset(request.headers.get_all("Origin")):
            return connection.respond(HTTPStatus.FORBIDDEN, "Another site may not use this game.\n")
        if self._ticket and _bears(request, self._ticket):
            self._ticket, response = None, connection.respond(HTTPStatus.SEE_OTHER, "")
            response.headers["Location"] = f"/?token={self._token}"
            return response
        if not (_bears(request, self._record.token) or _bears(request, self._shared_token)):
            advice = "Open the whole address that ninja-env printed, with its token.\n"
            return connection.respond(HTTPStatus.FORBIDDEN, advice)
        if "Upgrade" in request.headers:
            return None
        response = connection.respond(HTTPStatus.OK, _PAGE)
        del response.headers["Content-Type"]
        response.headers.update(_HEADERS)
        return response

    async def _talk(self, connection: ServerConnection) -> None:
        request = connection.request
        assert request is not None
        # The name shows in files, so it must not be enough to pass for the visitor.
        name = fingerprint_of((_query(request, "visitor") or secrets.token_hex()).encode())
        earlier = self._connections.get(name)
        if earlier is None and len(self._connections) >= MAX_VISITORS:
            return await connection.close(*_FULL)
        self._visits[name] = visit = self._visits.pop(name, None) or self._welcome(name, request)
        self._connections[name] = connection
        try:
            if earlier is not None:
                await earlier.close(*_TAKEN_OVER)
                visit.submit(Visit.leave)
            if len(self._visits) > MAX_VISITORS:
                absent = next(each for each in self._visits if each not in self._connections)
                await asyncio.wrap_future(self._visits.pop(absent).submit(Visit.close))
            async for text in connection:
                message = msgspec.json.decode(text, type=Message)
                reply = await asyncio.wrap_future(visit.submit(Visit.answer, message))
                await connection.send(reply)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            await connection.close(*_UNREADABLE)
        except ConnectionClosed:
            pass
        finally:
            if self._connections.get(name) is connection:
                del self._connections[name]
                visit.submit(Visit.leave)

    def _welcome(self, name: str, request: Request) -> _Worker:
        record, visitor = self._record, Visitor(name, name, self.port)
        is_users = _bears(request, record.token)
        # The user may have changed browser. A guest stays one, whoever comes back first.
        is_free = not record.owner or not (record.owner in self._visits or visitor.folder.exists())
        if is_users and is_free:
            record.owner = name
            write_bytes(self._path, msgspec.json.encode(record))
        if name == record.owner:
            visitor = visitor._replace(name="")
        visitor.folder.mkdir(parents=True, exist_ok=True)
        if self._has_saves:
            print_message(f"A visitor has come. Their saves and results are in {visitor.folder}.")
        if self._has_saves and visitor.name and is_users:
            print_message(f"If that is you, delete {self._path} and restart to get your own.")
        bookmark = visitor.folder / "bookmarks" / f"{self.port}-{self._command}.json"
        coarse = len(self._connections) >= _CROWD
        return _Worker(Visit(self._program, visitor, bookmark, coarse=coarse))


def _listen(host: str, ports: list[int]) -> socket.socket:
    """Listen on the first of the ports that is free."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for port in ports:
        try:
            return socket.create_server((host, port), family=family, backlog=MAX_VISITORS)
        except (OSError, TypeError) as error:
            problem = error
    raise SettingError(f"Cannot listen on {host} ({problem}): give another --host or --port.")


def _read(path: Path) -> _Record:
    try:
        return read_record(path, _Record, _VERSION)
    except SettingError as error:
        last_resort = "Deleting it gives that port a new address."
        raise SettingError(f"{path} cannot be used. {error} {last_resort}") from None


def _query(request: Request, name: str) -> str:
    return dict(parse_qsl(request.path.partition("?")[2])).get(name, "")


def _bears(request: Request, token: str) -> bool:
    return secrets.compare_digest(_query(request, "token").encode(), token.encode())


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
