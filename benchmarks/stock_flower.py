"""The yardstick: a federation as Flower's PyTorch tutorial has it. `versus_stock` runs it.

A DataLoader with torchvision transforms, float32, and the model rebuilt for each message.
"""

import json
import math
import os
import sys
import time
from functools import cache
from pathlib import Path
from unittest.mock import patch

# Flower and Ray call outside hosts unless these are set before they are imported.
os.environ.update(
    FLWR_TELEMETRY_ENABLED="0", RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"
)

import numpy as np
import torch
from flwr.app import ArrayRecord, ConfigRecord, Context, Message, MetricRecord, RecordDict
from flwr.clientapp import ClientApp
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg
from flwr.simulation import run_simulation
from PIL import Image
from safetensors.torch import save_file
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from fl.models.build import build_model
from fl.settings import FederatedSettings


class Partition(Dataset):
    def __init__(self, images: np.ndarray, labels: np.ndarray) -> None:
        self.images, self.labels, self.transform = images, labels, transforms.ToTensor()

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        return self.transform(Image.fromarray(self.images[index])), self.labels[index]


@cache
def load(folder: str) -> tuple[FederatedSettings, dict[str, np.ndarray]]:
    settings = FederatedSettings.model_validate_json(Path(folder, "settings.json").read_text())
    return settings, dict(np.load(Path(folder, "members.npz")))


def new_model(folder: str) -> torch.nn.Module:
    settings, data = load(folder)
    return build_model(settings.model, (3, *data["x"].shape[1:3]), int(data["classes"]))


def train(message: Message, context: Context) -> Message:
    config = message.content["config"]
    settings, data = load(config["folder"])
    device = torch.device("cuda" if config["gpu"] else "cpu")
    model = new_model(config["folder"])
    model.load_state_dict(message.content["arrays"].to_torch_state_dict())
    model.to(device).train()
    own = data["client"] == context.node_config["partition-id"]
    size, training = int(own.sum()), settings.training
    # Evened out as in fedprobe: a last batch of a few records derails batch normalization.
    batch_size = math.ceil(size / math.ceil(size / training.batch_size))
    loader = DataLoader(Partition(data["x"][own], data["y"][own]), batch_size, shuffle=True)
    optimizer = torch.optim.SGD(model.parameters(), training.learning_rate, training.momentum)
    total = 0.0
    for _ in range(config["epochs"]):
        for images, labels in loader:
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(model(images.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()
            total += loss.item()
    metrics = MetricRecord({"train_loss": total, "num-examples": size})
    return Message(
        RecordDict({"arrays": ArrayRecord(model.state_dict()), "metrics": metrics}), reply_to=message
    )


def main(folder: str, actors: int, epochs: int) -> None:
    """Writes stock.safetensors, and the time at which each round ended to stock.json."""
    os.environ["FLWR_HOME"] = folder
    settings, data = load(folder)
    clients, gpu = len(set(data["client"])), settings.device != "cpu" and torch.cuda.is_available()
    client, server = ClientApp(), ServerApp()
    client.train()(train)

    @server.main()
    def serve(grid: Grid, _: Context) -> None:
        ends: list[float] = []
        strategy = FedAvg(fraction_evaluate=0, min_train_nodes=clients, min_available_nodes=clients)
        config = ConfigRecord({"folder": folder, "epochs": epochs, "gpu": gpu})
        first = ArrayRecord(new_model(folder).state_dict())
        result = strategy.start(
            grid,
            first,
            settings.federation.rounds,
            train_config=config,
            evaluate_fn=lambda *_: ends.append(time.time()),
        )
        save_file(result.arrays.to_torch_state_dict(), Path(folder, "stock.safetensors"))
        Path(folder, "stock.json").write_text(json.dumps(ends[1:]))

    resources = {"num_cpus": max(1, len(os.sched_getaffinity(0)) // actors), "num_gpus": gpu / actors}
    # Ray's dashboard process queries cloud metadata hosts, even with the dashboard off.
    with patch("ray._private.node.Node.start_api_server"):
        run_simulation(
            server,
            client,
            clients,
            backend_config={"client_resources": resources, "init_args": {"address": "local"}},
        )


if __name__ == "__main__":
    from benchmarks import stock_flower  # under this name, an actor keeps what `load` has read

    stock_flower.main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
