"""A server strategy: go only part of the way to the clients' mean.

fedprobe run demo --set federation.strategy=examples/cautious.py:Cautious
"""

from flwr.app import Array, ArrayRecord
from flwr.serverapp.strategy import FedAvg


class Cautious(FedAvg):
    def __init__(self, step=0.5, **options):
        super().__init__(**options)
        self.step = step

    def configure_train(self, server_round, arrays, config, grid):
        self.before = {name: array.numpy() for name, array in arrays.items()}
        return super().configure_train(server_round, arrays, config, grid)

    def aggregate_train(self, server_round, replies):
        mean, metrics = super().aggregate_train(server_round, replies)
        moved = {name: old + self.step * (mean[name].numpy() - old) for name, old in self.before.items()}
        return ArrayRecord({name: Array(values) for name, values in moved.items()}), metrics
