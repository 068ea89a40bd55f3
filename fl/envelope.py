"""What travels beside a Flower message, out of a strategy's sight.

Nodes keep nothing between messages. So any node can serve any client of any federation, a killed actor
costs only the message that it held, and a checkpoint on the server is the whole state.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from flwr.app import Message, RecordDict

from fl.settings import FederationSettings
from fl.training.trainer import Trainer
from fl.training.weights import Arrays

Job = Callable[[Trainer], Any]
JOB = "query.job"


class Envelope(Message):
    enclosure: Any  # a Briefing or a Job on the way out; a Debriefing or the job's result on the way back


@dataclass(frozen=True)
class Briefing:
    content: Any  # Ray's reference to what the strategy sent
    client: int
    clients: int
    records: np.ndarray
    planned_records: int  # how many records the coin was expected to give this client
    examples: int  # what it reports as `num-examples`
    settings: FederationSettings
    done: float  # the share of the rounds before this one
    seed: int
    withheld: Arrays  # the part of the model that the strategy does not see
    state: RecordDict


@dataclass(frozen=True)
class Debriefing:
    statistics: Arrays
    state: RecordDict
    images: int  # passes of one record through training


def enclose(enclosure: Any, content: RecordDict, **address: Any) -> Envelope:
    envelope = Envelope(content, **address)
    envelope.enclosure = enclosure
    return envelope


def node_id(client: int) -> int:
    """A client's id as strategies and mods see it: the same in every run. Flower reserves 1."""
    return client + 1000


def client_of(node: int) -> int:
    return node - node_id(0)
