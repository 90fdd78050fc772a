"""Writing a run's files, even while another program has some of them open."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ninja_env.files import FileInUseError, free_name


class Outputs:
    """Puts off the writes that Windows refuses, as it does while Excel shows ``progress.csv``."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._put_off: dict[Path, Callable[[Path], None]] = {}

    def write(self, path: Path, save: Callable[[Path], None]) -> None:
        """Call ``save`` with the path now or, if the file is in use, later."""
        try:
            save(path)
        except FileInUseError:
            if path not in self._put_off:
                self._say(f"{path} is open in another program, so it will be written later.")
            self._put_off[path] = save
        else:
            self._put_off.pop(path, None)

    def retry(self) -> None:
        for path, save in [*self._put_off.items()]:
            self.write(path, save)

    def close(self) -> None:
        """Write what is left, under another name if need be."""
        self.retry()
        for path, save in self._put_off.items():
            save(other := free_name(path))
            self._say(f"{path} is still open in another program, so its last version is {other}.")
