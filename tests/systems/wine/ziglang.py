"""Under Wine, this stands in for PyPI's ziglang, and hands its arguments to Zig for Linux."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def for_linux(word):
    return str(word).replace("Z:\\", "/").replace("\\", "/")


with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
    log, status = Path(folder, "log"), Path(folder, "status")
    zig = shlex.join([os.environ["LINUX_ZIG"], *map(for_linux, sys.argv[1:])])
    script = f'cd "$1/.."; {zig} > "$1/log" 2>&1; echo $? > "$1/draft"; mv "$1/draft" "$1/status"'
    Path(folder, "run.sh").write_bytes(script.encode())
    # Wine can start a Linux program, but gives no handle with which to wait for it.
    start = ["start", "/unix", "/bin/sh", for_linux(Path(folder, "run.sh")), for_linux(folder)]
    subprocess.run(start, check=True)
    while not status.exists():
        time.sleep(0.2)
    print(log.read_text("utf-8"), end="", file=sys.stderr)
    sys.exit(int(status.read_text()))
