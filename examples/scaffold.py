"""SCAFFOLD: each client corrects its gradients by how far they usually are from everyone's.

fedprobe run examples/scaffold.yaml
"""

import torch
from flwr.app import ArrayRecord
from flwr.serverapp.strategy import FedAvg

from fl.update import ClientUpdate


class Scaffold(FedAvg):
    """The server keeps the mean of all clients' controls, and sends it along with the model."""

    control = None

    def configure_train(self, server_round, arrays, config, grid):
        if self.control is None:
            self.control = {name: torch.zeros(array.shape) for name, array in arrays.items()}
        self.clients = len(list(grid.get_node_ids()))
        messages, control = (
            super().configure_train(server_round, arrays, config, grid),
            ArrayRecord(self.control),
        )
        for message in messages:
            message.content["control"] = control
        return messages

    def aggregate_train(self, server_round, replies):
        replies = list(replies)
        for reply in replies:  # FedAvg accepts only one record of arrays, so this one is taken out first
            for name, change in reply.content.pop("control-change").to_torch_state_dict().items():
                self.control[name] += change / self.clients
        return super().aggregate_train(server_round, replies)


class ScaffoldUpdate(ClientUpdate):
    """A client's control is its mean gradient in its last round, which holds with momentum too."""

    def begin(self):
        self.parameters = {name: each for name, each in self.model.named_parameters() if each.requires_grad}
        shared = self.received["control"].to_torch_state_dict()
        kept = self.state["control"].to_torch_state_dict() if "control" in self.state else {}
        self.own = {name: kept.get(name, torch.zeros(each.shape)) for name, each in self.parameters.items()}
        self.correction = {
            name: (shared[name] - self.own[name]).to(each) for name, each in self.parameters.items()
        }
        self.total = {name: torch.zeros_like(each) for name, each in self.parameters.items()}
        self.steps = 0

    def adjust_gradients(self):
        self.steps += 1
        for name, parameter in self.parameters.items():
            self.total[name] += parameter.grad
            parameter.grad += self.correction[name]

    def finish(self, reply):
        new = {name: total.cpu() / self.steps for name, total in self.total.items()}
        self.state["control"] = ArrayRecord(new)
        reply["control-change"] = ArrayRecord({name: new[name] - self.own[name] for name in new})
