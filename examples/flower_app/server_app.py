"""Federated averaging, and the release of its model."""

import torch
from flwr.app import ArrayRecord, Context
from flwr.serverapp import Grid, ServerApp
from flwr.serverapp.strategy import FedAvg
from task import CLINICS, Net

app = ServerApp()


@app.main()
def main(grid: Grid, context: Context) -> None:
    strategy = FedAvg(fraction_evaluate=0, min_train_nodes=len(CLINICS), min_available_nodes=len(CLINICS))
    result = strategy.start(grid, ArrayRecord(Net().state_dict()), num_rounds=10)
    torch.save(result.arrays.to_torch_state_dict(), "release/model.pt")
