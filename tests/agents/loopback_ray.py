"""Runs a one-node Ray that contacts no other host. Prints its address, and ends when stdin does."""

import os
import sys
from unittest import mock

import ray
from ray._private import node, ray_constants

# Otherwise Ray finds the node's address by connecting a socket to a public DNS server.
assert not ray_constants.ENABLE_RAY_CLUSTER
assert os.environ["RAY_USAGE_STATS_ENABLED"] == "0"

# The API server asks three clouds' metadata hosts where it runs, even with the dashboard and the
# usage statistics off, and no setting stops it. Jobs do not need it.
with mock.patch.object(node.Node, "start_api_server"):
    context = ray.init(
        "local",
        num_cpus=2,
        num_gpus=1,  # Ray only counts GPUs, so none has to exist.
        resources={"TPU": 0},  # a TPU's kind is looked up on a metadata host too
        object_store_memory=100 * 2**20,
        include_dashboard=False,
        log_to_driver=False,
        _node_ip_address="127.0.0.1",
        _temp_dir=sys.argv[1],
    )
try:
    print(context.address_info["gcs_address"], flush=True)
    sys.stdin.read()
finally:
    ray.shutdown()
