"""The classes that a ``model.zip`` of ninja-env 0.1.0 names."""

from ninja_agents.trained.policies import MaskablePolicy, PlainPolicy, RecurrentPolicy, Trunk
