"""What ``watch`` and ``replay`` both do with an episode: show it or film it, and record it."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ninja_env.app.hangup import interrupt_on_hangup
from ninja_env.app.viewer import view
from ninja_env.engine import SettingError
from ninja_env.files import is_same_file
from ninja_env.replays import Recorder, make_env
from ninja_env.replays.films import Controller, film_to_gif


class Showing:
    """Shows one episode in the window, or films it if ``gif`` is a path.

    Attributes:
        env: The env. It is made first, because building an agent needs it.
    """

    def __init__(
        self, env_id: str, settings: Mapping[str, Any], gif: Path | None, record: Path | None
    ) -> None:
        if gif and record and is_same_file(gif, record):
            raise SettingError(f"--gif and --record are both {gif}: give each its own file.")
        self.env = make_env(env_id, settings, None if gif else "human")
        self._gif = gif
        self._keep = Recorder(record, env_id, settings).keep if record else None

    def run(self, seed: int | None, controller: Controller) -> None:
        """Play the episode, and return when the window closes or the GIF is written."""
        with interrupt_on_hangup():
            if self._gif is None:
                view(self.env, seed, controller, self._keep)
            else:
                ending = film_to_gif(self.env, seed, controller, self._gif, self._keep)
                print(f"Wrote {self._gif}: {ending}")
