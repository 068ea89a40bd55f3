"""Pathway-choice routing: each record belongs to one pathway, at random and for good."""

import itertools

import numpy as np

from fl.training.batches import shuffled_batches
from pool.experts import Pathway

Schedule = list[tuple[Pathway, np.ndarray]]  # batches of record numbers, each with the pathway that it trains


def all_pathways(experts: int, stages: int) -> list[Pathway]:
    return list(itertools.product(range(experts), repeat=stages))


def route(
    records: np.ndarray, pathways: list[Pathway], rng: np.random.Generator
) -> dict[Pathway, np.ndarray]:
    return dict(zip(pathways, np.array_split(rng.permutation(records), len(pathways)), strict=True))


def routed_epoch(subsets: dict[Pathway, np.ndarray], batch_size: int, rng: np.random.Generator) -> Schedule:
    schedule = [
        (pathway, batch)
        for pathway, own in subsets.items()
        for batch in shuffled_batches(own, batch_size, rng)
    ]
    return [schedule[index] for index in rng.permutation(len(schedule))]


def choose_pathways(experts: int, stages: int, count: int, rng: np.random.Generator) -> list[Pathway]:
    """Distinct pathways, in sets of `experts` that share no expert, so that all experts are used evenly."""
    shifts = rng.permutation([pathway for pathway in all_pathways(experts, stages) if pathway[0] == 0])
    return [tuple(((shift + turn) % experts).tolist()) for shift in shifts for turn in range(experts)][:count]
