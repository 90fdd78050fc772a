"""The error that the solver raises for a level beyond its limits."""

from ninja_env import SettingError


class SolverLimitError(SettingError):
    """A level is too large, or its episodes too long, to solve exactly."""
