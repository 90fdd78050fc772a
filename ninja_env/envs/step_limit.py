"""Finding the step limit that ``gym.make`` is about to put round an env."""

from __future__ import annotations

import inspect
from typing import Any

import gymnasium as gym


def limit_asked_of_make() -> Any:
    """The limit of the ``gym.make`` call that is making an env, or ``None`` if there is none.

    Gymnasium keeps the limit from the env, and adds a `TimeLimit` afterwards. But the env must
    know it to pay ``timeout``, and to let it replace a limit that the game would set.
    """
    frame = inspect.currentframe()
    while frame is not None:
        function = frame.f_globals.get("__name__"), frame.f_code.co_name
        # Until it has a spec, it is only importing the module of ``module:Id``.
        if function == (gym.make.__module__, "make") and "env_spec" in frame.f_locals:
            asked = frame.f_locals["max_episode_steps"]
            return frame.f_locals["env_spec"].max_episode_steps if asked is None else asked
        frame = frame.f_back
    return None
