"""Trained agents: the record of their runs, their files, and running them.

The modules ``policies``, ``trunk``, ``torch_agent`` and ``zipped`` load torch, so they are imported
by name where they are needed.
"""

from ninja_agents.trained.loading import TrainedModel
from ninja_agents.trained.network import (
    ALGORITHMS,
    MASKABLE,
    OWN,
    PLAIN,
    RECURRENT,
    ROUTES,
    SYMMETRIC,
    WINDOW,
    Network,
    checked_widths,
)
from ninja_agents.trained.own_code import UNKNOWN, Call, callbacks_in, changes_in, digests_of
from ninja_agents.trained.record import (
    CONFIG_FILE,
    MAX_CONFIG_FILE_BYTES,
    OBSERVATION_ATTRIBUTE,
    OMITTED_OPTIONS,
    RUNTIME_OPTIONS,
    ZIPPED_RECORD,
    OwnCode,
    RunRecord,
    find_wrappers,
    maps_in,
    replaced_by,
)
from ninja_agents.trained.routes import has_routes
from ninja_agents.trained.symmetry import SYMMETRIES, SymmetryEncoder, as_flags
from ninja_agents.trained.weights import (
    GENERALIST,
    LAST_WEIGHTS,
    MAX_WEIGHTS_BYTES,
    PRETRAINED,
    Weights,
    pretrained_path,
)
from ninja_agents.trained.wrappers import (
    Env,
    Statistics,
    Wrapper,
    Wrapping,
    layers_of,
    needed_in,
    record_wrappings,
    restore_statistics,
    statistics_of,
    wrapped,
)
