"""Worker processes that never outlive their parent, and that do not run its script again."""

from ninja_env.processes.memory import SharedMemory
from ninja_env.processes.messages import pack_request, scripts_code_in, unpack_reply
from ninja_env.processes.worker import Worker
