"""The worker process behind vector envs, jobs, isolation and training, and what is sent to it."""

from ninja_env.processes.serialization import dumps, dumps_by_name, reply_to, unpack_reply
from ninja_env.processes.shared_memory import SharedMemory
from ninja_env.processes.worker import Worker, WorkerError, ask_parent
