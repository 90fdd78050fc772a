"""Language models: the text session, and the agent and the adapters that lie on it."""

from ninja_agents.text.agent import TextAgent
from ninja_agents.text.service import CALLS, Calls, RefusedError, ServiceError, play_at_once
from ninja_agents.text.session import GAME, TextSession, session_maker
