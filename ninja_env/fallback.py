"""Telling the user why the engine is interpreted, since pip hides what a build prints."""

import sys
from contextlib import suppress
from pathlib import Path

NOTE = Path(__file__).with_name("not_compiled.txt")  # setup.py writes it when compiling fails.


def explain_once() -> None:
    """Print the build's note, unless this user has seen it since the package was installed."""
    if not NOTE.exists():
        return
    import platformdirs

    seen = platformdirs.user_cache_path("ninja-env", False) / f"seen-{NOTE.stat().st_mtime_ns}"
    with suppress(OSError):
        if seen.exists():
            return
        seen.parent.mkdir(parents=True, exist_ok=True)
        seen.touch()
    print(f"{NOTE.read_text('utf-8')}This is said once, and kept in {NOTE}.", file=sys.stderr)
