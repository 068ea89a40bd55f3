"""Everything that a report is made from: finished scores, joined to the answer key.

Unless noted, an array has one row per judged candidate, in one order throughout.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np


@dataclass(frozen=True)
class SourceEvidence:
    """One source of shadows, on the unaltered candidates."""

    margins: np.ndarray  # (shadows, candidates)
    correct: np.ndarray  # (shadows, candidates), bool
    member: np.ndarray  # (shadows, candidates), bool: the shadows' own coins
    entropy_by_count: np.ndarray  # (shadows,) nats: mean entropy of the first 1, 2, ... shadows' mean output
    training_images: (
        int | None
    )  # passes of one record through training, all shadows together; None if unknown


@dataclass(frozen=True)
class ErosionEvidence:
    factors: tuple[int, ...]  # starts with 1, the original
    confidence: np.ndarray  # (candidates, factors): probability of the class predicted for the original
    examples: np.ndarray  # (examples, factors, height, width, channels), uint8
    examples_are_records: bool  # False: a test pattern stands in for private images


@dataclass(frozen=True)
class RoundEvidence:
    """The audit of an earlier global model."""

    number: int
    correct: np.ndarray
    attack: str
    scores: np.ndarray


@dataclass(frozen=True)
class Guarantee:
    """The accountant's upper bound, composed over all rounds."""

    unit: Literal["client", "record"]
    epsilon: float | None  # None where the accounting does not apply; `note` says why
    delta: float
    note: str = ""


@dataclass(frozen=True)
class Evidence:
    records: np.ndarray  # record numbers
    clients: np.ndarray  # indexes client_names
    labels: np.ndarray  # indexes class_names
    member: np.ndarray  # bool
    correct: np.ndarray  # bool: the target predicts the label
    margins: np.ndarray  # the target's, on the unaltered record
    scores: dict[str, np.ndarray]  # by attack name, in the order in which to show them
    headline: str
    client_names: tuple[str, ...]
    class_names: tuple[str, ...]
    fair_coins: bool  # each candidate was a member by its own independent coin of probability 1/2
    coin_guesses: tuple[np.ndarray, np.ndarray] | None = None  # scores and coins for ε; None: all the rows
    title: str = ""  # such as "resnet18 on digits, FedAvg, 10 clients"
    idle_clients: tuple[str, ...] = ()  # never trained; none of their records is among the rows
    record_names: tuple[str, ...] | None = None
    # For a model trained elsewhere: held-out records are weighted to the members' mix of clients and classes,
    # and a classifier that never sees the model tries to tell the two sides apart.
    match_classes: bool = False
    blind_scores: np.ndarray | None = None
    images: np.ndarray | None = None  # the data set's inputs by record number, only if the user asks to embed
    sources: dict[str, SourceEvidence] = field(default_factory=dict)
    erosion: ErosionEvidence | None = None
    rounds: tuple[RoundEvidence, ...] = ()
    guarantees: tuple[Guarantee, ...] = ()
    notes: tuple[str, ...] = ()  # sentences for the main report, such as why an attack was left out
    client_notes: dict[str, str] = field(default_factory=dict)  # by client name, such as planted wrong labels
    seconds: dict[str, float] = field(default_factory=dict)  # "federation", "shadows/SOURCE", "attacks", ...
    queries: int | None = None  # to the released model
    settings: dict[str, Any] = field(default_factory=dict)  # resolved, as in config.yaml
