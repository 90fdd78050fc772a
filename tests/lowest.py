"""Prints a pin for the lowest version of each dependency, for `make test-lowest`."""

import re
import tomllib
from pathlib import Path

# PyPI's Linux builds of torch bring several GB of CUDA. Its bound is that of Stable-Baselines3.
# The others are installed at their bounds already, and would not accept our oldest libraries.
LEFT_AS_INSTALLED = ("torch", "trl", "openenv", "inspect-ai")


def lowest_pins():
    text = (Path(__file__).resolve().parents[1] / "pyproject.toml").read_text("utf-8")
    project = tomllib.loads(text)["project"]
    groups = [project["dependencies"], *project["optional-dependencies"].values()]
    bounds = [re.match(r"(.+)>=([\d.]+)", each).groups() for group in groups for each in group]
    return [f"{name}=={version}" for name, version in bounds if name not in LEFT_AS_INSTALLED]


if __name__ == "__main__":
    print(*lowest_pins())
