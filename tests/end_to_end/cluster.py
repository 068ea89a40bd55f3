"""Two Ray nodes on this machine, until the file `stop` appears. Their address goes to the file `address`."""

import os
import time
from pathlib import Path
from unittest.mock import patch

os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")

from ray.cluster_utils import Cluster

with patch("ray._private.node.Node.start_api_server"):
    cluster = Cluster()
    for _ in range(2):
        cluster.add_node(num_cpus=1, include_dashboard=False, object_store_memory=2**27)
    Path("address").write_text(cluster.address)
    while not Path("stop").exists():
        time.sleep(0.1)
    cluster.shutdown()
