"""Strategies of Flower's older API (`flwr.server.strategy`), driven by the same round loop."""

import logging
from collections.abc import Iterable
from typing import Any, NoReturn

from flwr.app import ArrayRecord, ConfigRecord, Message, MessageType, MetricRecord, RecordDict
from flwr.common import (
    Code,
    EvaluateRes,
    FitRes,
    Parameters,
    Status,
    ndarrays_to_parameters,
    parameters_to_ndarrays,
)
from flwr.server import SimpleClientManager
from flwr.server.client_proxy import ClientProxy
from flwr.server.strategy import Strategy as OlderStrategy
from flwr.serverapp import Grid
from flwr.serverapp.strategy import Strategy

from fl.arrays import from_record, to_record
from fl.envelope import client_of, node_id
from fl.errors import RunError

logger = logging.getLogger(__name__)

OK = Status(Code.OK, "")


class Proxy(ClientProxy):
    def __init__(self, client: int) -> None:
        super().__init__(str(client))
        self.node_id = node_id(client)

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise RunError(
            "The strategy called a ClientProxy itself (fit, evaluate, get_parameters, get_properties or "
            "reconnect). Clients are reached only through what configure_fit and configure_evaluate return."
        )

    fit = evaluate = get_parameters = get_properties = reconnect = _refuse


class Clients(SimpleClientManager):
    """All clients are there from the start, so waiting for more would never end."""

    def __init__(self, clients: list[int]) -> None:
        super().__init__()
        for client in clients:
            self.register(Proxy(client))

    def wait_for(self, num_clients: int, timeout: int = 0) -> bool:
        if num_clients > len(self):
            raise RunError(
                f"The strategy waits for {num_clients} clients, but only {len(self)} have records."
            )
        return True

    def __reduce__(self) -> tuple[Any, ...]:
        return Clients, ([int(cid) for cid in self.clients],)  # the base class holds a lock


class LegacyStrategy(Strategy):
    def __init__(self, older: OlderStrategy) -> None:
        self.older = older
        self._clients = Clients([])
        self._names: list[str] = []

    def begin(self, arrays: ArrayRecord, clients: list[int]) -> ArrayRecord:
        self._clients, self._names = Clients(clients), list(arrays)
        own = self.older.initialize_parameters(self._clients)
        arrays = arrays if own is None else self._record(own)
        self.evaluate_centrally(0, arrays)
        return arrays

    def evaluate_centrally(self, server_round: int, arrays: ArrayRecord) -> None:
        if result := self.older.evaluate(server_round, to_parameters(arrays)):
            logger.info("round %d, central evaluation: %s", server_round, result)

    def configure_train(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> list[Message]:
        return self._messages(
            self.older.configure_fit(server_round, to_parameters(arrays), self._clients), MessageType.TRAIN
        )

    def aggregate_train(
        self, server_round: int, replies: Iterable[Message]
    ) -> tuple[ArrayRecord | None, Any]:
        results = []
        for reply in replies:
            proxy, examples, metrics = self._open(reply)
            results.append(
                (proxy, FitRes(OK, to_parameters(reply.content.array_records["arrays"]), examples, metrics))
            )
        parameters, summary = self.older.aggregate_fit(server_round, results, [])
        return None if parameters is None else self._record(parameters), summary

    def configure_evaluate(
        self, server_round: int, arrays: ArrayRecord, config: ConfigRecord, grid: Grid
    ) -> list[Message]:
        instructions = self.older.configure_evaluate(server_round, to_parameters(arrays), self._clients)
        return self._messages(instructions, MessageType.EVALUATE)

    def aggregate_evaluate(self, server_round: int, replies: Iterable[Message]) -> MetricRecord | None:
        results = [
            (
                proxy,
                EvaluateRes(OK, metrics["eval_loss"], examples, metrics | {"accuracy": metrics["eval_acc"]}),
            )
            for proxy, examples, metrics in map(self._open, replies)
        ]
        loss, metrics = self.older.aggregate_evaluate(server_round, results, []) if results else (None, {})
        logger.info("round %d, evaluation metrics: %s", server_round, metrics)
        return None if loss is None else MetricRecord({"eval_loss": float(loss)})

    def summary(self) -> None:
        logger.info("%r", self.older)

    def _record(self, parameters: Parameters) -> ArrayRecord:
        arrays = parameters_to_ndarrays(parameters)
        if len(arrays) != len(self._names):
            raise RunError(f"The strategy was given {len(self._names)} arrays and returned {len(arrays)}.")
        return to_record(dict(zip(self._names, arrays, strict=True)))

    def _messages(self, instructions: list[tuple[ClientProxy, Any]], message_type: str) -> list[Message]:
        distinct = {id(sent.parameters): sent.parameters for _, sent in instructions}
        records = {key: self._record(parameters) for key, parameters in distinct.items()}
        return [
            Message(
                RecordDict(
                    {"arrays": records[id(sent.parameters)], "config": ConfigRecord(dict(sent.config))}
                ),
                proxy.node_id,
                message_type,
            )
            for proxy, sent in instructions
        ]

    def _open(self, reply: Message) -> tuple[ClientProxy, int, dict[str, Any]]:
        metrics: dict[str, Any] = dict(reply.content.metric_records["metrics"])
        proxy = self._clients.all()[str(client_of(reply.metadata.src_node_id))]
        return proxy, int(metrics.pop("num-examples")), metrics


def to_parameters(arrays: ArrayRecord) -> Parameters:
    return ndarrays_to_parameters(list(from_record(arrays).values()))
