"""The measures of evaluation. Each runs in a process of its own."""

from __future__ import annotations

import subprocess
import sys
import time
from pathlib import Path

import ninja_env
from timing import answer

# It takes no time to think, so the cost of isolating it shows most.
_AGENT = Path(__file__).parents[1] / "examples" / "my_agent.py"


def seconds(*flags: str) -> float:
    """How long ``ninja-env evaluate`` takes for the default 1,000 episodes."""
    command = [sys.executable, "-P", "-m", "ninja_env", "evaluate", str(_AGENT), *flags]
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    if not ninja_env.COMPILED:
        sys.exit(f"This is the wrong build: {ninja_env.__file__}. Use `make bench`.")
    answer(seconds)
