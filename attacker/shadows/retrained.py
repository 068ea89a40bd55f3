"""Shadows trained from the start on fresh coins: by the user's own federation, or centrally."""

import numpy as np

from attacker.shadows.settings import Count
from attacker.shadows.source import Knowledge, Shadow, ShadowSet
from fl.work import FederationWork, Work


def federated(knowledge: Knowledge, settings: Count) -> ShadowSet:
    return _in_pairs(knowledge, settings.count, "federated")


def central(knowledge: Knowledge, settings: Count) -> ShadowSet:
    return _in_pairs(knowledge, settings.count, "central")


def retrain(knowledge: Knowledge, kind: str, member: np.ndarray, seed: int) -> FederationWork:
    plan = knowledge.plan
    train = plan.federation if kind == "federated" else plan.central
    return FederationWork(train(member, seed, knowledge.stages, kind), plan.recipe)


def _in_pairs(knowledge: Knowledge, count: int, kind: str) -> ShadowSet:
    works: list[Work] = []
    shadows = []
    for pair in range(count // 2):
        for side, member in enumerate(knowledge.pair(kind, pair)):
            works.append(retrain(knowledge, kind, member, knowledge.seed(kind, pair, side)))
            shadows.append(Shadow(works[-1].path, member, pair))
    return ShadowSet({f"Training {kind} shadows": works}, shadows)
