"""The Grid that a strategy sees: one federation's clients, with stable ids, in a stable order."""

import itertools
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import ray
from flwr.app import Message, MessageType, RecordDict
from flwr.serverapp import Grid
from flwr.supercore.run import Run

from fl.arrays import shared
from fl.envelope import Briefing, Debriefing, client_of, node_id
from fl.errors import RunError
from fl.link import Link
from fl.seeds import derive
from fl.settings import FederationSettings
from fl.training.weights import Arrays

MOST_WAITS = 10


@dataclass(frozen=True)
class Roster:
    names: tuple[str, ...]
    records: list[np.ndarray]  # what each client trains on
    planned_records: list[int]
    examples: list[int]


@dataclass
class Ledger:
    """What the clients have done so far."""

    states: dict[int, RecordDict] = field(default_factory=dict)
    trainings: dict[int, int] = field(default_factory=dict)  # per client
    images: int = 0


class ClientGrid(Grid):
    def __init__(
        self,
        link: Link,
        settings: FederationSettings,
        roster: Roster,
        ledger: Ledger,
        withheld: Arrays,
        seed: int,
    ) -> None:
        self._link, self._roster, self._ledger, self._seed = link, roster, ledger, seed
        self._settings, self.withheld = settings, withheld
        self._replies: dict[str, Message] = {}
        self._waits, self._last_asked = 0, time.monotonic()
        self.begin_round(0)

    def begin_round(self, number: int) -> None:
        self._round, self._sent = number, itertools.count()
        self._statistics: list[tuple[int, Arrays]] = []

    def average_statistics(self) -> None:
        """Replaces the withheld buffers by this round's mean, weighted by records."""
        total = sum(weight for weight, _ in self._statistics)
        averaged = {
            name: np.asarray(
                sum(own[name] * (weight / total) for weight, own in self._statistics), first.dtype
            )
            for name, first in (self._statistics[0][1].items() if self._statistics else ())
        }
        self.withheld = self.withheld | averaged
        self._statistics = []  # each would hold its client's whole reply in shared memory

    def get_node_ids(self) -> list[int]:
        nodes = [node_id(client) for client, records in enumerate(self._roster.records) if len(records)]
        # A strategy that waits for more nodes asks about once a second, and none will come.
        self._link.check_running()
        self._waits += time.monotonic() - self._last_asked > 0.5
        self._last_asked = time.monotonic()
        if self._waits > MOST_WAITS:
            raise RunError(f"The strategy waits for more than the {len(nodes)} clients that have members.")
        return nodes

    def send_and_receive(self, messages: Iterable[Message], *, timeout: float | None = None) -> list[Message]:
        messages = sorted(messages, key=lambda message: message.metadata.dst_node_id)
        self._waits = 0
        known = set(self.get_node_ids())
        contents: dict[int, Any] = {}  # strategies send one record to many clients, so it is stored once
        letters = []
        for message in messages:
            node, kind = message.metadata.dst_node_id, message.metadata.message_type
            if node not in known:
                raise RunError(f"The strategy sent a message to node {node}, which the grid does not list.")
            if kind not in (MessageType.TRAIN, MessageType.EVALUATE):
                raise RunError(
                    f"The strategy sent a '{kind}' message. Clients answer 'train' and 'evaluate'."
                )
            if id(message.content) not in contents:
                contents[id(message.content)] = ray.put(shared(message.content))
            who = f"Client {self._roster.names[client_of(node)]} in round {self._round}"
            letters.append((who, kind, self._briefing(client_of(node), contents[id(message.content)])))
        replies = []
        for message, envelope in zip(messages, self._link.exchange(letters), strict=True):
            self._note(message, envelope.enclosure)
            replies.append(Message(envelope.content, reply_to=message))
        return replies

    def push_messages(self, messages: Iterable[Message]) -> list[str]:
        messages = list(messages)
        for message in messages:
            vars(message.metadata)["_message_id"] = (
                f"{self._round}.{next(self._sent)}"  # as Flower's grids do
            )
        self._replies |= {
            reply.metadata.reply_to_message_id: reply for reply in self.send_and_receive(messages)
        }
        return [message.metadata.message_id for message in messages]

    def pull_messages(self, message_ids: Iterable[str]) -> list[Message]:
        return [self._replies.pop(key) for key in message_ids if key in self._replies]

    def create_message(
        self,
        content: RecordDict,
        message_type: str,
        dst_node_id: int,
        group_id: str,
        ttl: float | None = None,
    ) -> Message:
        return Message(content, dst_node_id, message_type, ttl=ttl, group_id=group_id)

    @property
    def run(self) -> Run:
        return self._link.grid.run

    def set_run(self, run: Run) -> None:
        raise RunError("A strategy cannot change the grid's run.")

    def _briefing(self, client: int, content: Any) -> Briefing:
        roster = self._roster
        return Briefing(
            content=content,
            client=client,
            clients=len(roster.names),
            records=roster.records[client],
            planned_records=roster.planned_records[client],
            examples=roster.examples[client],
            settings=self._settings,
            done=(self._round - 1) / self._settings.rounds,
            seed=derive(self._seed, "client", self._round, next(self._sent)),
            withheld=self.withheld,
            state=self._ledger.states.get(client, RecordDict()),
        )

    def _note(self, message: Message, debriefing: Debriefing) -> None:
        client = client_of(message.metadata.dst_node_id)
        self._ledger.states[client] = debriefing.state
        self._ledger.images += debriefing.images
        if message.metadata.message_type == MessageType.TRAIN:
            self._ledger.trainings[client] = self._ledger.trainings.get(client, 0) + 1
            if debriefing.statistics:
                self._statistics.append((len(self._roster.records[client]), debriefing.statistics))
