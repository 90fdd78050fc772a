"""The classes that a ``model.zip`` of ninja-env 0.1.0 names."""

from ninja_agents.trained.policies import MaskablePolicy as MaskablePolicy
from ninja_agents.trained.policies import PlainPolicy as PlainPolicy
from ninja_agents.trained.policies import RecurrentPolicy as RecurrentPolicy
from ninja_agents.trained.policies import Trunk as Trunk
