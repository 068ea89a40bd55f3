"""Runs the app on this machine, and writes what an audit needs to release/."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
from task import CLINICS, load_clinic


def save_records():
    """Each side as one file: the images, their labels, and the clinic that each comes from."""
    clinics = [load_clinic(number) for number in range(len(CLINICS))]
    for side, name in enumerate(("members", "held_out")):
        images, labels = zip(*(clinic[side] for clinic in clinics), strict=True)
        clients = np.repeat(CLINICS, [len(own) for own in labels])
        np.savez(f"release/{name}.npz", x=np.concatenate(images), y=np.concatenate(labels), client=clients)


def simulate(scratch):
    # Flower and Ray call outside hosts unless these are set before they are imported.
    os.environ.update(
        FLWR_TELEMETRY_ENABLED="0",
        FLWR_DISABLE_UPDATE_CHECK="1",
        FLWR_HOME=scratch,
        RAY_USAGE_STATS_ENABLED="0",
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # listen on loopback alone, on Linux too
    )
    import client_app
    import server_app
    from flwr.simulation import run_simulation

    backend = {
        "init_args": {"address": "local", "num_cpus": 1},
        "client_resources": {"num_cpus": 1, "num_gpus": 0},
    }
    # Ray's dashboard process queries cloud metadata hosts, even with the dashboard off.
    with patch("ray._private.node.Node.start_api_server"):
        run_simulation(server_app.app, client_app.app, len(CLINICS), backend_config=backend)


if __name__ == "__main__":
    Path("release").mkdir(exist_ok=True)
    save_records()
    with tempfile.TemporaryDirectory() as scratch:
        simulate(scratch)
    print("Wrote release/. Audit it with: fedprobe run audit.yaml")
