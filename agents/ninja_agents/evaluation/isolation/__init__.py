"""Running a user's agent in a process that gets only observations and masks.

It guards against mistakes and shortcuts. It is no sandbox: the process has the user's own rights.
"""

from ninja_agents.evaluation.isolation.agent import IsolatedSource, isolated
from ninja_agents.evaluation.isolation.spare import Spare
