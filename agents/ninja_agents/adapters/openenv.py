"""An OpenEnv server. Each websocket plays a session of its own."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from ninja_agents.extras import require_extra
from ninja_agents.text import GAME, TextSession, session_maker
from ninja_env.engine import SPLITS, known_names, whole_number
from ninja_env.envs import TINY_ID

require_extra("openenv")

import uvicorn
from openenv.core.env_server import Action, Environment, Observation, State, create_fastapi_app

_MOST_SESSIONS = 1024
_PLAYING = threading.Lock()  # Each session has a thread, but they share the solver and its memory.


class Reply(Action):  # type: ignore[misc]
    """What the model said, or ``null`` if it was cut off."""

    message: str | None


class Turn(Observation):  # type: ignore[misc]
    """``text`` is the next message of a chat, and ``prompt`` needs no earlier ones."""

    text: str
    prompt: str
    valid: bool = True
    won: bool = False


class NinjaEnvironment(Environment):  # type: ignore[misc]
    """A `TextSession`, as OpenEnv calls it."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, make_session: Callable[[str], TextSession], split: str) -> None:
        super().__init__()
        self._make_session, self._split = make_session, split
        self._episode_id: str | None = None
        with _PLAYING:
            self._session = make_session(split)

    def reset(self, seed: int | None = None, episode_id: str | None = None, **more: Any) -> Turn:
        known_names("keyword", more, ["split"])
        with _PLAYING:
            session = self._make_session(more.get("split", self._split))
            prompt = session.reset(seed)
        self._session, self._episode_id = session, episode_id
        return Turn(text=prompt, prompt=prompt)

    def step(self, action: Reply, timeout_s: float | None = None, **_: Any) -> Turn:
        session = self._session
        with _PLAYING:
            reward = session.step(action.message)
        return Turn(
            text=session.turn,
            prompt="" if session.done else session.prompt(),
            valid=session.transcript[-1]["valid"],
            won=session.won,
            reward=reward,
            done=session.done,
        )

    @property
    def state(self) -> State:
        return State(episode_id=self._episode_id, step_count=len(self._session.transcript))

    def list_splits(self) -> list[str]:
        return list(SPLITS)


def serve(
    env_id: str = TINY_ID,
    *,
    split: str = "train",
    settings: Mapping[str, Any] | None = None,
    reward: str = GAME,
    history: int = 4,
    host: str = "127.0.0.1",
    port: int = 8000,
) -> None:
    """Serve an id until Ctrl-C.

    Args:
        split: The levels of a ``reset`` that names no ``split``.
        settings: Env keywords.
        reward: ``"game"`` or ``"regret"``, as for a `TextSession`.
        history: How many earlier steps an observation's ``prompt`` holds.
        host: The address to listen on. Anybody who can reach it can play.
    """
    make = partial(NinjaEnvironment, session_maker(env_id, settings, reward, history), split)
    make()  # A bad split should stop us here, and not each client.
    app = create_fastapi_app(make, Reply, Turn, _MOST_SESSIONS, env_name="ninja")
    uvicorn.run(app, host=host, port=whole_number("port", port, 0, 65535))
