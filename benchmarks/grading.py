"""How the CPU time of ``ninja-env grade`` grows from a class of 30 to one of 300."""

import os
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path


def cpu_seconds(students: int) -> float:
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(Path(folder, "class.zip"), "w") as download:
            for n in range(students):
                download.writestr(f"student_{n}_{n}1_agent.py", "from utils import act")
                download.writestr(f"student_{n}_{n}2_utils.py", f"act = lambda obs: {n % 4}")
        options = "grade class.zip --seeds 0:2 --set max_episode_steps=2 --move-seconds 20"
        before = os.times()
        command = [sys.executable, "-m", "ninja_env", *options.split()]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        return sum(os.times()[2:4]) - sum(before[2:4])


if __name__ == "__main__":
    small, large = cpu_seconds(30), cpu_seconds(300)
    print(f"30 students: {small:.0f} s, 300 students: {large:.0f} s, ratio {large / small:.1f}")
