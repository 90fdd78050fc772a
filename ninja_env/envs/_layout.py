"""A ``model.zip`` of ninja-env 0.1.0 pickles `Layout` under this module's name."""

from ninja_env.envs.layout import Layout
