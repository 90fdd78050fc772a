"""The games in words, for language models: ``obs_mode="text"``, the rules, and reading replies."""

from ninja_env.envs.text.instructions import instructions_for
from ninja_env.envs.text.observer import TextObserver
from ninja_env.envs.text.replies import HOW_TO_REPLY, TEXT_VERSION, action_in
