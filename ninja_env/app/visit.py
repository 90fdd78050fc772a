"""One person's program on a web page, which a server or a widget passes the messages of."""

from __future__ import annotations

import math
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from ninja_env.app.stack import App, Bookmark, Program, Visitor
from ninja_env.app.timing import REPEAT_DELAY_S, Metronome
from ninja_env.engine import SettingError
from ninja_env.files import printable, write_bytes
from ninja_env.replays import print_message, read_record
from ninja_env.ui import Message, RemotePanel

BOOKMARK_S = 2.0

_VERSION = 1
_MARGIN_S = 0.02
_AGAIN = "Press a key or click to come back."


class _BookmarkFile(msgspec.Struct):
    version: int
    bookmark: Bookmark


class Visit:
    """Runs a program for one visitor. An error ends only their game, and they can start again.

    If it has a ``path``, it keeps their bookmark there, and starts from the one that it finds.
    """

    def __init__(
        self, program: Program, visitor: Visitor, path: Path | None = None, *, coarse: bool = False
    ) -> None:
        self._program = program
        self._visitor = visitor
        self._path = path
        self._panel = RemotePanel(coarse)
        self._app: App | None = None
        self._notice: str | None = None  # Why the program has ended
        self._stored: Bookmark | None = None
        self._storing = Metronome(BOOKMARK_S, time.monotonic)
        self._pressed_at = math.nan, math.nan  # The last key, on the page's clock and on ours

    def answer(self, message: Message) -> bytes:
        """Return the reply to a page's message: a line of JSON, and then the pixels."""
        news: dict[str, Any] = {}
        pixels = b""
        with self._surviving():
            news, pixels = self._react(message)
        news |= {"view": message.view, "notice": self._notice}
        return msgspec.json.encode(news) + b"\n" + pixels

    def leave(self) -> None:
        """Pause and save, since the page has gone."""
        with self._surviving():
            if self._app is not None:
                for happening in self._panel.receive(Message("blur")):
                    self._app.handle(happening)
                self._app.scenes[-1].suspend()
                self._store(self._bookmark())
            self._panel.forget_page()

    def close(self) -> None:
        """Keep the bookmark and all that was played."""
        with self._surviving():
            if self._app is not None:
                self._store(self._bookmark())
            self._end()

    def _react(self, message: Message) -> tuple[dict[str, Any], bytes]:
        if self._app is None:
            if self._notice and message.kind not in ("down", "click", "size"):
                return {}, b""
            if message.kind != "size":  # The key that starts again is no move.
                message = Message("size", x=self._panel.size[0], y=self._panel.size[1])
            self._panel, self._notice = RemotePanel(self._panel.coarse), None
            self._app = App(self._panel, self._visitor, self._read())
            self._program(self._app)
        if message.kind == "down":
            self._pressed_at = message.at, time.monotonic()
        for happening in self._panel.receive(message):
            self._app.handle(happening)
        seconds = 0.0 if self._is_late(message) else self._app.advance()
        if self._panel.closed:
            self._end()
            self._store(None)
            self._notice = f"You have quit. {_AGAIN}"
            return {}, b""
        if self._storing.take_beat():
            self._store(self._bookmark())
        elif not self._storing.running and self._path and self._bookmark() != self._stored:
            self._storing.start()
        seconds = min(seconds, self._storing.time_left())
        return self._panel.reply(seconds, self._app.scenes[-1].buttons())

    def _is_late(self, message: Message) -> bool:
        """Whether a message from during a tap has waited so long that the key would seem held."""
        sent, received = self._pressed_at
        has_waited = time.monotonic() - received > REPEAT_DELAY_S - _MARGIN_S
        return (
            message.kind in ("tick", "point") and has_waited and message.at - sent < REPEAT_DELAY_S
        )

    def _end(self) -> None:
        app, self._app = self._app, None
        if app is not None:
            app.close()

    @contextmanager
    def _surviving(self) -> Iterator[None]:
        """End the program at an error, and say why."""
        is_starting = self._app is None
        try:
            yield
        except (Exception, SystemExit) as error:
            is_plain = isinstance(error, SettingError | OSError)
            print_message(f"Error: {error}" if is_plain else traceback.format_exc())
            # A reason can name the user's files.
            reason = "The server has printed why." if self._visitor.name else f"The reason: {error}"
            self._notice = printable(f"The game has stopped. {_AGAIN} {reason}")
            # A bookmark that fails at once would do so every time.
            mark = None if is_starting else self._bookmark()
            if mark or not isinstance(error, OSError):
                self._store(mark)
            with self._surviving():
                self._end()

    def _bookmark(self) -> Bookmark | None:
        scenes = self._app.scenes if self._app else []
        return next(filter(None, (scene.bookmark() for scene in scenes)), None)

    def _read(self) -> Bookmark | None:
        self._stored = None
        if self._path is not None and self._path.exists():
            try:
                self._stored = read_record(self._path, _BookmarkFile, _VERSION).bookmark
            except SettingError as error:
                print_message(f"The game in {self._path} cannot go on. {error}")
        return self._stored

    def _store(self, mark: Bookmark | None) -> None:
        self._storing.stop()
        if self._path is None or mark == self._stored:
            return
        self._stored = mark
        try:
            if mark is None:
                self._path.unlink(missing_ok=True)
            else:
                write_bytes(self._path, msgspec.json.encode(_BookmarkFile(_VERSION, mark)))
        except OSError as error:
            self._panel.say(f"The game could not be saved: {error.strerror}.")
