"""Minari data sets, from an agent's play or from replays. docs/offline.md is the manual."""

from ninja_agents.datasets.demonstrations import played_by
from ninja_agents.datasets.from_replays import names_replays, recorded_in
from ninja_agents.datasets.writing import free_path, write_dataset
