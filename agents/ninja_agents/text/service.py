"""Calling a model that may be slow, fail or cost money."""

from __future__ import annotations

import copy
import inspect
import json
import sys
import threading
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import cache, partial
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from ninja_agents.generators import seed_generators
from ninja_agents.text.session import checked_reply
from ninja_env.files import fingerprint_of, printable

Result = TypeVar("Result")

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0
_WAKE_SECONDS = 0.2  # On Windows, Ctrl-C does not end a wait.
_SEED_DIGITS = 8
_REFUSALS = (400, 401, 403, 404, 422)  # HTTP's answers to a wrong key, model or request
_IF_THE_PROMPT = (
    "If only this prompt is refused, as one that is too long is, have complete catch the error "
    "and return None, which counts as an invalid reply."
)
_STARTING = threading.Lock()


class ServiceError(ConnectionError):
    """A model's service has stayed down. That says nothing of its play, so no episode is lost."""


class RefusedError(ServiceError):
    """A call has failed in a way that waiting will not mend."""


class _Stopped(BaseException):
    """Ends an episode's thread, past all that catches an agent's failures."""


@dataclass
class _Turns:
    """Episodes in threads take turns, and overlap only in calls. So no game need be thread-safe."""

    lock: threading.Lock = field(default_factory=threading.Lock)
    stop: threading.Event = field(default_factory=threading.Event)
    _has_sampled: bool = False

    def has_sampled(self) -> bool:
        """Whether a call has ever been seen to draw from torch's generators after their seeding."""
        if torch := sys.modules.get("torch"):
            for used in (torch.default_generator, *torch.cuda.default_generators):
                fresh = torch.Generator(used.device).manual_seed(used.initial_seed())
                self._has_sampled |= not torch.equal(used.get_state(), fresh.get_state())
        return self._has_sampled

    @contextmanager
    def given_up(self) -> Iterator[None]:
        self.lock.release()
        try:
            yield
        finally:
            self.lock.acquire()


@dataclass
class Calls:
    """The calls of one episode of an evaluation.

    Attributes:
        known: The replies from before it was resumed, by a hash of the call.
        keep: Stores a new reply under that hash.
    """

    seed: int
    known: Mapping[str, str]
    keep: Callable[[str, str], None]
    count: int = 0


CALLS = ContextVar[Calls | None]("CALLS", default=None)
_TURNS = ContextVar[_Turns | None]("TURNS", default=None)


def ask(complete: Callable[[Any], Any], prompt: Any, retries: int) -> str:
    """Return the model's reply to a prompt, unless the evaluation has it already."""
    turns = _TURNS.get()
    stop = turns.stop if turns else threading.Event()
    call = partial(_with_retries, complete, prompt, retries, stop)
    if (calls := CALLS.get()) is None:
        return call()
    calls.count += 1
    key = fingerprint_of(json.dumps([calls.seed, calls.count, prompt]).encode())
    if key in calls.known:
        return calls.known[key]
    # A local model that samples must go on after a resume as it would have without one.
    seed_generators(int(key[:_SEED_DIGITS], 16))
    with turns.given_up() if turns else nullcontext():
        reply = call()
    if turns and turns.has_sampled():
        raise RefusedError(
            "The model samples from torch's global generator, so its replies would depend on the "
            "order of the threads: use concurrency=1."
        )
    calls.keep(key, reply)
    return reply


def _with_retries(complete: Any, prompt: Any, retries: int, stop: threading.Event) -> str:
    import tenacity

    def call() -> Any:
        if stop.is_set():
            raise _Stopped
        reply = complete(copy.deepcopy(prompt))  # It may well append to a list of messages.
        return _awaited(reply) if inspect.isawaitable(reply) else reply

    def report(state: Any) -> None:
        failure, pause = _described(state.outcome.exception()), state.upcoming_sleep
        sys.stderr.write(f"The model failed with {failure}. Trying again in {pause:g} s.\n")

    retrying = tenacity.Retrying(
        stop=tenacity.stop_after_attempt(1 + retries),
        wait=tenacity.wait_exponential(_FIRST_PAUSE, _LONGEST_PAUSE),
        retry=tenacity.retry_if_exception(_may_pass),
        sleep=stop.wait,  # type: ignore[arg-type]
        before_sleep=report,
        reraise=True,
    )
    try:
        reply = retrying(call)
    except Exception as error:  # A client's own exceptions may not survive a worker's pipe.
        count = retrying.statistics["attempt_number"]
        tries = f"{count} times in a row, last " if count > 1 else ""
        advice = f" {_IF_THE_PROMPT}" * _is_refusal(error)
        kind = ServiceError if _may_pass(error) else RefusedError
        raise kind(f"The model failed {tries}with {_described(error)}.{advice}") from error
    return checked_reply(reply)


def _may_pass(error: BaseException) -> bool:
    is_hopeless = isinstance(error, NameError | ImportError) or _is_refusal(error)
    return isinstance(error, Exception) and not is_hopeless


def _is_refusal(error: BaseException) -> bool:
    holders = error, getattr(error, "response", None)
    return any(getattr(x, y, None) in _REFUSALS for x in holders for y in ("status_code", "code"))


def _described(error: BaseException) -> str:
    return printable(f"{type(error).__name__}: {error}"[:500].rstrip(". :"))


def _awaited(reply: Awaitable[Any]) -> Any:
    import asyncio

    with _STARTING:  # The loop takes only coroutines, and `wait_for` makes one of any awaitable.
        future = asyncio.run_coroutine_threadsafe(asyncio.wait_for(reply, None), _event_loop())
    try:
        return future.result()
    finally:
        future.cancel()


@cache
def _event_loop() -> Any:
    """A client's connections belong to one loop, and a notebook's own is blocked while we play."""
    import asyncio

    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop


def play_at_once(
    players: Sequence[Callable[[int], Result]], seeds: Sequence[int]
) -> Generator[Result, None, None]:
    """Deal seeds out to players, with a thread for each of several, and yield their results."""
    if len(players) == 1:
        yield from map(players[0], seeds)
        return
    turns, waiting = _Turns(), deque(seeds)
    arrived = SimpleQueue[Result | BaseException]()

    def work(play: Callable[[int], Result]) -> None:
        _TURNS.set(turns)
        with turns.lock:
            try:
                while waiting and not turns.stop.is_set():
                    arrived.put(play(waiting.popleft()))
            except BaseException as error:
                arrived.put(error)

    threads = [threading.Thread(target=work, args=(play,), daemon=True) for play in players]
    try:
        for thread in threads:
            thread.start()
        left = len(seeds)
        while left:
            try:
                news = arrived.get(timeout=_WAKE_SECONDS)
            except Empty:
                continue
            if isinstance(news, BaseException):
                raise news
            left -= 1
            yield news
    except KeyboardInterrupt:
        print("\nKeeping the replies that are under way. Ctrl-C drops them.", file=sys.stderr)
        raise
    finally:
        turns.stop.set()
        for thread in threads:
            while thread.is_alive():
                thread.join(_WAKE_SECONDS)
