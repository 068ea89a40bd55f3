"""Strategies, mods and updates as users write them, sound and broken."""

import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
from flwr.app import Array, ArrayRecord, ConfigRecord
from flwr.server import strategy as older
from flwr.serverapp.strategy import FedAvg

from fl.update import ClientUpdate


def note(line):
    with Path(os.environ["PLUG_IN_NOTES"]).open("a") as notes:
        notes.write(f"{line}\n")


class Recording(FedAvg):
    """Saves the first round's replies, for the test to average."""

    def aggregate_train(self, server_round, replies):
        for index, reply in enumerate(replies):
            arrays = {name: array.numpy() for name, array in reply.content["arrays"].items()}
            examples = reply.content["metrics"]["num-examples"]
            np.savez(f"{os.environ['PLUG_IN_NOTES']}-{server_round}-{index}", examples=examples, **arrays)
        return super().aggregate_train(server_round, replies)

    def aggregate_evaluate(self, server_round, replies):
        note(f"evaluated {server_round} by {len(list(replies))}")


class Older(older.FedAvg):
    def evaluate(self, server_round, parameters):
        note(f"older evaluated {server_round}")


class NotANumber(FedAvg):
    def aggregate_train(self, server_round, replies):
        arrays, metrics = super().aggregate_train(server_round, replies)
        return ArrayRecord({name: Array(array.numpy() * np.nan) for name, array in arrays.items()}), metrics


class Quits(FedAvg):
    def aggregate_train(self, server_round, replies):
        sys.exit(0)


class Waits(FedAvg):
    def configure_train(self, server_round, arrays, config, grid):
        while len(list(grid.get_node_ids())) < 100:
            time.sleep(0.51)


class Starts(FedAvg):
    def start(self, *arguments, **options):
        return super().start(*arguments, **options)


class SkipsFirstClient(FedAvg):
    def configure_train(self, server_round, arrays, config, grid):
        messages = super().configure_train(server_round, arrays, config, grid)
        return sorted(messages, key=lambda message: message.metadata.dst_node_id)[1:]


def counts_visits(message, context, call_next):
    if message.metadata.message_type == "train":
        visits = context.state.get("visits", {"count": 0})["count"] + 1
        context.state["visits"] = ConfigRecord({"count": visits})
        note(f"client {context.node_config['partition-id']} visit {visits}")
    return call_next(message, context)


def fails_always(message, context, call_next):
    if context.node_config["partition-id"] == 2:
        raise ValueError("the disk is on fire")
    return call_next(message, context)


def kills_its_actor_once(message, context, call_next):
    marker = Path(os.environ["PLUG_IN_NOTES"] + "-killed")
    if context.node_config["partition-id"] == 3 and not marker.exists():
        marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return call_next(message, context)


class Idle(ClientUpdate):
    def begin(self):
        self.epochs = 0
